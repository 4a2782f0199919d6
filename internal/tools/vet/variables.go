package vet

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"
)

// A local is a variable that a function declares.
type local struct {
	key    key
	owner  key
	param  bool
	values []ast.Expr // all that is assigned to it
}

// findLocals fills s.locals from the code of the function owner.
func (s *scanner) findLocals(code ast.Node, owner key) {
	enter := func(fn ast.Node, sig *types.Signature, body *ast.BlockStmt) {
		k := s.keyOf(fn)
		if recv := sig.Recv(); recv != nil {
			s.locals[recv] = &local{key: paramKey(k, receiverIndex), owner: k, param: true}
		}
		for i := range sig.Params().Len() {
			s.locals[sig.Params().At(i)] = &local{key: paramKey(k, i), owner: k, param: true}
		}
		for v := range sig.Results().Variables() {
			s.locals[v] = &local{key: s.keyAt(v.Pos()), owner: k}
		}
		if body != nil {
			s.findLocals(body, k)
		}
	}
	assign := func(lhs ast.Expr, values []ast.Expr, i int) {
		id, _ := lhs.(*ast.Ident)
		v, _ := s.ObjectOf(id).(*types.Var)
		if v == nil || isGlobal(v) {
			return
		}
		if s.locals[v] == nil {
			s.locals[v] = &local{key: s.keyAt(v.Pos()), owner: owner}
		}
		if len(values) > 0 {
			value := valueFor(values, i)
			s.locals[v].values = append(s.locals[v].values, value)
			if lit, ok := value.(*ast.FuncLit); ok {
				s.called[lit] = true // unless the variable is handed on; see useLocal
			}
		}
	}
	ast.Inspect(code, func(x ast.Node) bool {
		switch x := x.(type) {
		case *ast.FuncDecl:
			enter(x, s.Defs[x.Name].Type().(*types.Signature), x.Body)
			return false
		case *ast.FuncLit:
			enter(x, s.TypeOf(x).(*types.Signature), x.Body)
			return false
		case *ast.AssignStmt:
			for i, lhs := range x.Lhs {
				if holdsCode(s.TypeOf(lhs)) {
					lhs = container(lhs)
				}
				assign(lhs, x.Rhs, i)
			}
		case *ast.RangeStmt:
			assign(x.Value, []ast.Expr{x.X}, 0)
		case *ast.ValueSpec:
			for i, name := range x.Names {
				assign(name, x.Values, i)
			}
		}
		return true
	})
}

// useLocal follows a variable to its values where n's own code does not show
// them: it is captured, or it holds a function that is being handed on.
func (s *scanner) useLocal(n *node, id *ast.Ident, l *local) {
	captured := l.owner != n.Key
	holdsFunc := !l.param && is[*types.Signature](s.TypeOf(id))
	switch {
	case holdsFunc && (captured || !s.called[id]):
		s.refer(n, id, l.key, "")
	case captured:
		s.refer(n, id, l.key, l.owner)
	default:
		return
	}
	for _, value := range l.values {
		s.store(l.key, value)
	}
}

// findWrites records what one piece of syntax writes, or lends to a function that may.
func (s *scanner) findWrites(n *node, x ast.Node) {
	if n.Role == stored {
		return // the function around it has them
	}
	switch x := x.(type) {
	case *ast.AssignStmt:
		for _, lhs := range x.Lhs {
			s.write(n, lhs, false, "")
		}
	case *ast.RangeStmt:
		if x.Tok == token.ASSIGN {
			s.write(n, x.Key, false, "")
			s.write(n, x.Value, false, "")
		}
	case *ast.IncDecStmt:
		s.write(n, x.X, false, "")
	case *ast.SendStmt:
		s.write(n, x.Chan, true, "")
	case *ast.UnaryExpr:
		if x.Op == token.ARROW {
			s.write(n, x.X, true, "")
		}
	case *ast.CallExpr:
		switch fn := typeutil.Callee(s.Info, x).(type) {
		case *types.Builtin:
			if name := fn.Name(); name == "copy" || name == "delete" || name == "clear" {
				s.write(n, x.Args[0], true, "")
			}
		case *types.Func:
			if fn.Pkg() != nil {
				s.lend(n, x, fn)
			}
		}
	}
}

// lend records the receiver and arguments of a call as written, if fn writes through them.
func (s *scanner) lend(n *node, call *ast.CallExpr, fn *types.Func) {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && s.Selections[sel] != nil && s.Selections[sel].Kind() == types.MethodVal {
		byPointer := is[*types.Pointer](fn.Signature().Recv().Type())
		through := !byPointer || s.Selections[sel].Indirect() || is[*types.Pointer](s.TypeOf(sel.X))
		if s.follows(fn) {
			s.write(n, sel.X, through, paramKey(funcKey(fn), receiverIndex))
		} else if byPointer && mutatingMethods.MatchString(localName(fn)) {
			s.write(n, sel.X, through, "")
		}
	}
	for i, arg := range call.Args {
		if is[*types.Basic](s.TypeOf(arg)) {
			continue
		}
		index, _ := s.parameter(fn, call, i)
		address, _ := ast.Unparen(arg).(*ast.UnaryExpr)
		switch {
		case s.follows(fn):
			s.write(n, arg, true, paramKey(funcKey(fn), index))
		case i == 0 && mutatingFuncs.MatchString(shortName(fn)),
			address != nil && address.Op == token.AND && fillingFuncs.MatchString(fn.Name()):
			s.write(n, arg, true, "")
		}
	}
}

// write records a write to e itself or, if through is set, to what e points to.
func (s *scanner) write(n *node, e ast.Expr, through bool, onlyIf key) {
	v, through := s.base(e, through, 0)
	if v == nil {
		return
	}
	w := write{Site: s.site(e.Pos()), Name: v.Name(), If: onlyIf}
	switch l := s.locals[v]; {
	case isGlobal(v):
		w.To, w.Name, w.Global = memberKey(v), shortName(v), true
	case l != nil && l.owner != n.Key:
		w.To, w.Owner = l.key, l.owner
	case l != nil && l.param && through:
		w.To = l.key
	default:
		return
	}
	waived, _ := s.waivers.covers(e.Pos())
	if !waived && v.Pkg() == s.pass.Pkg {
		waived, _ = s.waivers.covers(v.Pos())
	}
	if !waived {
		n.Writes = append(n.Writes, w)
	}
}

// base returns the variable that a write to e lands in, and whether it gets
// there through a pointer, slice or map. Hops counts the aliases followed.
func (s *scanner) base(e ast.Expr, through bool, hops int) (*types.Var, bool) {
	const maxHops = 8
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := s.Uses[e].(*types.Var)
		if l := s.locals[v]; through && l != nil && !l.param && len(l.values) == 1 && hops < maxHops {
			if alias, through := s.base(l.values[0], true, hops+1); alias != nil {
				return alias, through
			}
		}
		return v, through
	case *ast.SelectorExpr:
		if sel := s.Selections[e]; sel != nil {
			return s.base(e.X, through || sel.Indirect(), hops)
		}
		return s.base(e.Sel, through, hops)
	case *ast.IndexExpr:
		return s.base(e.X, through || !is[*types.Array](s.TypeOf(e.X)), hops)
	case *ast.SliceExpr:
		return s.base(e.X, !is[*types.Array](s.TypeOf(e.X)), hops)
	case *ast.StarExpr:
		return s.base(e.X, true, hops)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return s.base(e.X, false, hops)
		}
	}
	return nil, false
}
