package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// A local is a variable that a function declares.
type local struct {
	key    key
	owner  key
	param  bool
	values []value // all that is assigned to it, in the order of the source
}

// A value is an expression that is assigned to a local.
type value struct {
	ast.Expr
	result  int  // which one, if the expression has several
	element bool // the local gets the expression's elements, in a range
	// from and to enclose the code that runs only after this assignment has.
	from, to token.Pos
}

// A function is what is needed to find where a function's results point.
type function struct {
	key       key
	signature *types.Signature
	body      *ast.BlockStmt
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
			s.functions[k] = &function{k, sig, body}
			s.findLocals(body, k)
		}
	}
	posts := map[ast.Node]bool{} // of for statements, which stand before the body and run after it
	assign := func(statement ast.Node, lhs ast.Expr, values []ast.Expr, i int) {
		id, _ := lhs.(*ast.Ident)
		v, _ := s.ObjectOf(id).(*types.Var)
		if v == nil {
			return
		}
		if isGlobal(v) {
			if len(values) > 0 && owner == "" {
				if lit, ok := valueFor(values, i).(*ast.FuncLit); ok {
					s.functions[memberKey(v)] = &function{s.keyOf(lit), s.TypeOf(lit).(*types.Signature), lit.Body}
				}
			}
			return
		}
		if s.locals[v] == nil {
			s.locals[v] = &local{key: s.keyAt(v.Pos()), owner: owner}
		}
		if len(values) > 0 {
			e := valueFor(values, i)
			given := value{Expr: e, result: max(i-len(values)+1, 0), from: values[len(values)-1].End()}
			_, given.element = statement.(*ast.RangeStmt)
			if !posts[statement] {
				given.to = s.pass.Pkg.Scope().Innermost(lhs.Pos()).End()
			}
			s.locals[v].values = append(s.locals[v].values, given)
			if lit, ok := e.(*ast.FuncLit); ok {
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
				assign(x, lhs, x.Rhs, i)
			}
		case *ast.ForStmt:
			s.loops, posts[x.Post] = append(s.loops, x), true
		case *ast.RangeStmt:
			s.loops = append(s.loops, x)
			assign(x, x.Value, []ast.Expr{x.X}, 0)
		case *ast.ValueSpec:
			for i, name := range x.Names {
				assign(x, name, x.Values, i)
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
		s.store(l.key, value.Expr)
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
		byPointer, through := is[*types.Pointer](fn.Signature().Recv().Type()), !s.takesAddress(sel, fn)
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
	depth := 0
	if through {
		depth = 1
	}
	for _, t := range s.targets(e, depth, map[ast.Expr]bool{}) {
		w := write{Site: s.site(e.Pos()), To: t.Key, Name: t.Name, Global: t.Owner == "", If: onlyIf}
		if t.Owner != n.Key {
			w.Owner = t.Owner
		} else if !t.Param || t.Depth == 0 {
			continue // the function's own variable
		}
		waived, _ := s.waivers.covers(e.Pos())
		if !waived && !t.Waived && !slices.Contains(n.Writes, w) {
			n.Writes = append(n.Writes, w)
		}
	}
}
