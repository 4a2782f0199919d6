package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// A target is a variable that a write may land in.
type target struct {
	Key    key
	Name   string
	Owner  key // the function that declares it; empty for a package variable
	Param  bool
	Depth  int // how many pointers, slices and maps lie between the variable and the write
	Waived bool
	Result int // among a function's results, the one that points there
}

// targets returns the variables that a write may land in, when it goes depth pointers on from e.
// followed holds the values that are being followed, which ends a cycle of aliases.
func (s *scanner) targets(e ast.Expr, depth int, followed map[ast.Expr]bool) []target {
	if depth < 0 {
		return nil
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := s.Uses[e].(*types.Var)
		return s.variableTargets(v, e.Pos(), depth, followed)
	case *ast.SelectorExpr:
		sel := s.Selections[e]
		if sel == nil {
			return s.targets(e.Sel, depth, followed)
		}
		if sel.Indirect() {
			depth++
		}
		return s.targets(e.X, depth, followed)
	case *ast.IndexExpr:
		return s.targets(e.X, depth+s.toElements(e.X), followed)
	case *ast.SliceExpr:
		return s.targets(e.X, depth-1+s.toElements(e.X), followed)
	case *ast.StarExpr:
		return s.targets(e.X, depth+1, followed)
	case *ast.TypeAssertExpr:
		return s.targets(e.X, depth, followed)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return s.targets(e.X, depth-1, followed)
		}
	case *ast.CompositeLit:
		return s.elementTargets(e, depth-s.toElements(e), followed)
	case *ast.CallExpr:
		return s.callTargets(e, 0, depth, followed)
	}
	return nil
}

// toElements returns the number of pointers between a container and its elements.
func (s *scanner) toElements(container ast.Expr) int {
	if is[*types.Array](s.TypeOf(container)) {
		return 0
	}
	return 1
}

// elementTargets looks into a literal list or map of pointers. Structs are left out, since the write
// may go through another field than the one that points to a variable.
func (s *scanner) elementTargets(lit *ast.CompositeLit, depth int, followed map[ast.Expr]bool) (all []target) {
	if depth <= 0 || is[*types.Struct](s.TypeOf(lit)) {
		return nil
	}
	for _, e := range lit.Elts {
		if kv, ok := e.(*ast.KeyValueExpr); ok {
			e = kv.Value
		}
		all = append(all, s.targets(e, depth, followed)...)
	}
	return all
}

func (s *scanner) variableTargets(v *types.Var, at token.Pos, depth int, followed map[ast.Expr]bool) (all []target) {
	l := s.locals[v]
	if l == nil && (v == nil || !isGlobal(v)) {
		return nil
	}
	self := target{Depth: depth}
	if v.Pkg() == s.pass.Pkg {
		self.Waived, _ = s.waivers.covers(v.Pos())
	}
	if l == nil {
		self.Key, self.Name = memberKey(v), shortName(v)
		return []target{self}
	}
	self.Key, self.Name, self.Owner, self.Param = l.key, v.Name(), l.owner, l.param
	if depth == 0 {
		return []target{self}
	}

	values, replaced := s.valuesAt(l, at)
	for _, given := range values {
		if followed[given.Expr] {
			continue
		}
		followed[given.Expr] = true
		call, isCall := ast.Unparen(given.Expr).(*ast.CallExpr)
		switch {
		case given.element:
			all = append(all, s.targets(given.Expr, depth+s.toElements(given.Expr), followed)...)
		case isCall:
			all = append(all, s.callTargets(call, given.result, depth, followed)...)
		default:
			all = append(all, s.targets(given.Expr, depth, followed)...)
		}
	}
	if len(all) == 0 && !l.param || l.param && !replaced {
		all = append(all, self)
	}
	return all
}

// valuesAt returns the values that a local may hold at a place in the code, and whether one of them
// has replaced the value that it began with, on every way there.
func (s *scanner) valuesAt(l *local, at token.Pos) (values []value, replaced bool) {
	since := token.NoPos // the latest assignment that is sure to have run
	for _, v := range l.values {
		if v.from <= at && at < v.to {
			since = v.from
		}
	}
	// A later assignment counts too if a loop leads back from it, or if this code is in a closure,
	// which may run at any time.
	until := at
	for _, loop := range s.loops {
		if loop.Pos() < at && at < loop.End() && since < loopBody(loop).Pos() {
			until = max(until, loop.End())
		}
	}
	for _, f := range s.functions {
		if f.key != l.owner && since < f.body.Pos() && f.body.Pos() < at && at < f.body.End() && s.functions[l.owner].body.Pos() < f.body.Pos() {
			until = s.functions[l.owner].body.End()
		}
	}
	for _, v := range l.values {
		if since <= v.from && v.from <= until {
			values = append(values, v)
		}
	}
	return values, since != token.NoPos
}

func loopBody(loop ast.Node) *ast.BlockStmt {
	if r, ok := loop.(*ast.RangeStmt); ok {
		return r.Body
	}
	return loop.(*ast.ForStmt).Body
}

// callTargets follows one result of a call, to the variables and the arguments that it points into.
func (s *scanner) callTargets(call *ast.CallExpr, result, depth int, followed map[ast.Expr]bool) (all []target) {
	if depth == 0 {
		return nil // a result itself is a copy
	}
	if s.Types[call.Fun].IsType() {
		if is[*types.Basic](s.TypeOf(call.Args[0])) {
			return nil // []byte(text) is a copy too
		}
		return s.targets(call.Args[0], depth, followed)
	}
	for _, callee := range s.callees(call) {
		for _, t := range s.resultsOf(callee) {
			if t.Result != result {
				continue
			}
			t.Depth += depth - 1
			if t.Param && (t.Owner == callee || s.functions[callee] != nil && t.Owner == s.functions[callee].key) {
				all = append(all, s.argumentTargets(call, t, followed)...)
			} else {
				all = append(all, t)
			}
		}
	}
	return all
}

// callees returns the functions that a call may run, as far as their names show.
func (s *scanner) callees(call *ast.CallExpr) (keys []key) {
	switch callee := typeutil.Callee(s.Info, call).(type) {
	case *types.Func:
		if callee.Pkg() != nil {
			keys = append(keys, funcKey(callee))
		}
	case *types.Var:
		if isGlobal(callee) {
			keys = append(keys, memberKey(callee))
		} else if l := s.locals[callee]; l != nil {
			for _, v := range l.values {
				keys = append(keys, s.keyAt(v.Pos()))
			}
		}
	case nil:
		keys = append(keys, s.keyAt(ast.Unparen(call.Fun).Pos()))
	}
	return keys
}

// argumentTargets follows a write through a parameter to what the call passes as that parameter.
func (s *scanner) argumentTargets(call *ast.CallExpr, param target, followed map[ast.Expr]bool) (all []target) {
	fn := typeutil.StaticCallee(s.Info, call)
	if param.Key == paramKey(param.Owner, receiverIndex) {
		if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && s.Selections[sel] != nil && s.Selections[sel].Kind() == types.MethodVal {
			if s.takesAddress(sel, fn) {
				param.Depth--
			}
			return s.targets(sel.X, param.Depth, followed)
		}
	}
	for i, arg := range call.Args {
		index, depth := i, param.Depth
		if fn != nil {
			index, _ = s.parameter(fn, call, i)
			if fn.Signature().Variadic() && index == fn.Signature().Params().Len()-1 && !call.Ellipsis.IsValid() {
				depth-- // the argument is an element of the parameter
			}
		}
		if depth > 0 && param.Key == paramKey(param.Owner, index) {
			all = append(all, s.targets(arg, depth, followed)...)
		}
	}
	return all
}

// takesAddress reports whether the call of a method x.m passes &x.
func (s *scanner) takesAddress(sel *ast.SelectorExpr, method *types.Func) bool {
	return is[*types.Pointer](method.Signature().Recv().Type()) && !s.Selections[sel].Indirect() && !is[*types.Pointer](s.TypeOf(sel.X))
}

// resultsByName says where the results point, for functions that are judged by name.
var resultsByName = map[key]struct{ param, depth int }{
	"cmp.Or":                      {0, 2},
	instepPath + ".Table.Get/1/1": {receiverIndex, 2},
}

// resultsOf returns the variables that a write through one of a function's results may land in.
func (s *scanner) resultsOf(k key) []target {
	if r, ok := resultsByName[k]; ok {
		return []target{{Key: paramKey(k, r.param), Owner: k, Param: true, Depth: r.depth}}
	}
	f := s.functions[k]
	if all, known := s.results[k]; known || f == nil {
		return all
	}
	s.results[k] = nil // for a function that calls itself
	var all []target
	ast.Inspect(f.body, func(x ast.Node) bool {
		if ret, ok := x.(*ast.ReturnStmt); ok {
			for i := range f.signature.Results().Len() {
				for _, t := range s.returned(f, ret, i) {
					t.Result = i
					if (t.Owner != f.key || t.Param && t.Depth > 0) && !slices.Contains(all, t) {
						all = append(all, t)
					}
				}
			}
		}
		_, nested := x.(*ast.FuncLit)
		return !nested
	})
	s.results[k] = all
	return all
}

func (s *scanner) returned(f *function, ret *ast.ReturnStmt, i int) []target {
	result, followed := f.signature.Results().At(i), map[ast.Expr]bool{}
	switch {
	case is[*types.Basic](result.Type()):
		return nil
	case len(ret.Results) == 0:
		return s.variableTargets(result, ret.Pos(), 1, followed)
	case len(ret.Results) < f.signature.Results().Len():
		return s.callTargets(ast.Unparen(ret.Results[0]).(*ast.CallExpr), i, 1, followed)
	}
	return s.targets(ret.Results[i], 1, followed)
}
