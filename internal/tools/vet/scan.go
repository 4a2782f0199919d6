package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
)

// A scanner summarises one package.
type scanner struct {
	*types.Info
	pass     *analysis.Pass
	followed map[string]bool // packages that have a summary, this one included
	waivers  waivers
	out      *summary

	locals   map[*types.Var]*local
	scanned  map[ast.Node]bool // function literals and stored expressions that have their node
	called   map[ast.Node]bool // functions that run where they are mentioned
	deferred map[ast.Node]bool // functions that count where their field is read, not where it is set
	harmless map[ast.Node]bool // a field being set, maps.Keys inside slices.Sorted, and a quotient that is used as a count

	loops     []ast.Node
	functions map[key]*function // those that a name in this package stands for, and function literals
	results   map[key][]target  // what the results of each function may point into, here and below
}

func scan(pass *analysis.Pass, below *program) *summary {
	s := &scanner{
		Info:     pass.TypesInfo,
		pass:     pass,
		followed: map[string]bool{pass.Pkg.Path(): true},
		waivers:  waivers{pass.Fset, map[line]bool{}},
		out:      &summary{Path: pass.Pkg.Path(), Results: map[key][]target{}},
		locals:   map[*types.Var]*local{},
		scanned:  map[ast.Node]bool{},
		called:   map[ast.Node]bool{},
		deferred: map[ast.Node]bool{},
		harmless: map[ast.Node]bool{},

		functions: map[key]*function{},
		results:   map[key][]target{},
	}
	for _, p := range below.Packages {
		s.followed[p.Path] = true
		maps.Copy(s.results, p.Results)
	}
	// Tests are not part of the game, so they may set package variables.
	files := slices.DeleteFunc(slices.Clone(pass.Files), func(f *ast.File) bool {
		return strings.HasSuffix(pass.Fset.File(f.Pos()).Name(), "_test.go")
	})
	for _, file := range files {
		s.waivers.read(file)
		s.findLocals(file, "")
	}
	for _, file := range files {
		for _, decl := range file.Decls {
			s.declaration(decl)
		}
	}
	for _, k := range slices.Sorted(maps.Keys(s.functions)) {
		if targets := s.resultsOf(k); len(targets) > 0 {
			s.out.Results[k] = targets
		}
	}
	return s.out
}

func (s *scanner) declaration(decl ast.Decl) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Body == nil {
			return
		}
		fn := s.Defs[decl.Name].(*types.Func)
		n := &node{Key: s.keyOf(decl), Name: shortName(fn), Params: fn.Signature().Params().Len()}
		if isInit(decl) {
			n.Role = initBody
		}
		s.add(n, decl.Body)
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			spec, ok := spec.(*ast.ValueSpec)
			if !ok || decl.Tok != token.VAR || len(spec.Values) == 0 {
				continue
			}
			for i, name := range spec.Names {
				v := s.Defs[name]
				s.add(&node{Key: memberKey(v), Name: shortName(v), Role: initialiser}, valueFor(spec.Values, i))
			}
		}
	}
}

func isInit(decl *ast.FuncDecl) bool { return decl.Name.Name == "init" && decl.Recv == nil }

// valueFor returns the expression that gives the i'th name of an assignment its value.
func valueFor(values []ast.Expr, i int) ast.Expr { return values[min(i, len(values)-1)] }

// keyOf names a function declaration or literal.
func (s *scanner) keyOf(fn ast.Node) key {
	if decl, ok := fn.(*ast.FuncDecl); ok && !isInit(decl) {
		return funcKey(s.Defs[decl.Name].(*types.Func))
	}
	return s.keyAt(fn.Pos())
}

func (s *scanner) keyAt(pos token.Pos) key {
	return key(fmt.Sprint(s.pass.Fset.PositionFor(pos, false)))
}

func (s *scanner) site(pos token.Pos) site {
	p := s.pass.Fset.Position(pos)
	return site{p.Line, p.Column, pos}
}

func (s *scanner) follows(obj types.Object) bool {
	return obj.Pkg() != nil && s.followed[obj.Pkg().Path()]
}

// add fills in n from its code, and adds it to the summary.
func (s *scanner) add(n *node, code ast.Node) {
	n.Pkg, n.File = s.out.Path, s.pass.Fset.Position(code.Pos()).Filename
	s.out.Nodes = append(s.out.Nodes, n)
	ast.Inspect(code, func(x ast.Node) bool {
		return x != nil && (x == code || !s.deferred[x]) && s.visit(n, x)
	})
}

// store records that the variable or field k may hold e.
func (s *scanner) store(k key, e ast.Expr) *node {
	n := &node{Key: k, Role: stored}
	if !s.scanned[mark{e, k}] {
		s.scanned[mark{e, k}] = true
		s.add(n, e)
	}
	return n
}

// A mark is an expression as stored under one key.
type mark struct {
	ast.Expr
	key key
}

func (s *scanner) visit(n *node, x ast.Node) (descend bool) {
	if problem := problemOf(s.Info, x); problem != "" {
		s.hazard(n, x.Pos(), problem, "")
	}
	if problem := s.problemOfArithmetic(x); problem != "" {
		s.hazard(n, x.Pos(), problem, "")
	}
	if e, ok := x.(ast.Expr); ok {
		s.handles(n, s.TypeOf(e))
	}
	s.findWrites(n, x)

	switch x := x.(type) {
	case *ast.FuncLit:
		if !s.scanned[x] {
			s.scanned[x] = true
			s.add(&node{Key: s.keyOf(x)}, x.Body)
		}
		n.Refs = append(n.Refs, ref{Site: s.site(x.Pos()), To: s.keyOf(x), Call: s.called[x] && n.Role != stored})
		return false
	case *ast.Ident:
		s.identifier(n, x)
	case *ast.CallExpr:
		s.call(n, x)
	case *ast.CompositeLit:
		s.compositeLiteral(x)
	case *ast.AssignStmt:
		for i, lhs := range x.Lhs {
			if sel, ok := container(lhs).(*ast.SelectorExpr); ok && s.setField(s.Uses[sel.Sel], valueFor(x.Rhs, i)) {
				s.harmless[sel.Sel] = true
			}
		}
	}
	return true
}

func (s *scanner) hazard(n *node, pos token.Pos, problem string, onlyIf key) {
	waived, tried := s.waivers.covers(pos)
	if waived {
		return
	}
	if tried {
		problem += ", or give the waiver a reason"
	}
	h := hazard{s.site(pos), problem, onlyIf}
	if !slices.ContainsFunc(n.Hazards, func(old hazard) bool { return old.Site.Line == h.Site.Line && old.Problem == problem }) {
		n.Hazards = append(n.Hazards, h)
	}
}

func (s *scanner) refer(n *node, id *ast.Ident, to, owner key) {
	r := ref{Site: s.site(id.Pos()), To: to, Call: s.called[id], Owner: owner}
	waived, _ := s.waivers.covers(id.Pos())
	if !waived && !slices.ContainsFunc(n.Refs, func(old ref) bool { return old.To == to && old.Call == r.Call }) {
		n.Refs = append(n.Refs, r)
	}
}

func (s *scanner) identifier(n *node, id *ast.Ident) {
	if s.harmless[id] {
		return
	}
	for t := range s.Instances[id].TypeArgs.Types() {
		s.handles(n, t)
	}
	switch obj := s.Uses[id].(type) {
	case *types.Func:
		if recv := obj.Signature().Recv(); recv != nil && types.IsInterface(recv.Type()) {
			s.dynamic(n, id.Pos(), obj)
			return
		}
		s.member(n, id, obj, funcKey(obj))
	case *types.Var:
		if k, ok := s.codeField(obj); ok {
			s.refer(n, id, k, "")
		} else if isGlobal(obj) {
			s.member(n, id, obj, memberKey(obj))
		} else if l := s.locals[obj]; l != nil {
			s.useLocal(n, id, l)
		}
	}
}

func (s *scanner) dynamic(n *node, pos token.Pos, m *types.Func) {
	if waived, _ := s.waivers.covers(pos); !waived {
		n.Dynamic = append(n.Dynamic, method{s.site(pos), selector(m)})
	}
}

// member records the use of a function or a package variable.
func (s *scanner) member(n *node, id *ast.Ident, obj types.Object, k key) {
	if s.follows(obj) {
		s.refer(n, id, k, "")
	} else if problem := problemOfUsing(obj); problem != "" {
		s.hazard(n, id.Pos(), problem, "")
	}
}

// handles records that n has a value of type t, and so of the types that t embeds.
func (s *scanner) handles(n *node, t types.Type) {
	nt := named(t)
	if nt == nil || !s.follows(nt.Obj()) || slices.Contains(n.Types, memberKey(nt.Obj())) {
		return
	}
	n.Types = append(n.Types, memberKey(nt.Obj()))
	if st, ok := nt.Underlying().(*types.Struct); ok {
		for f := range st.Fields() {
			if f.Embedded() {
				s.handles(n, f.Type())
			}
		}
	}
}

func (s *scanner) call(n *node, call *ast.CallExpr) {
	s.called[head(call.Fun)] = true
	fn := typeutil.StaticCallee(s.Info, call)
	if fn == nil {
		return
	}
	for i, arg := range call.Args {
		index, param := s.parameter(fn, call, i)
		if s.follows(fn) {
			if holdsCode(s.TypeOf(arg)) || is[*types.Interface](param.Type()) && named(s.TypeOf(arg)) != nil {
				s.store(paramKey(funcKey(fn), index), arg)
			}
			continue
		}
		// Code that is not followed calls what it is given, as sort.Stable calls Less.
		s.called[head(arg)] = true
		if iface, ok := param.Type().Underlying().(*types.Interface); ok {
			for m := range iface.Methods() {
				s.dynamic(n, arg.Pos(), m)
			}
		}
		if inner, ok := arg.(*ast.CallExpr); ok && memberKey(fn) == "slices.Sorted" {
			if keys := typeutil.StaticCallee(s.Info, inner); keys != nil && keys.Pkg().Path() == "maps" {
				s.harmless[head(inner.Fun)] = true
			}
		}
	}
}

// parameter returns the parameter of fn that takes a call's i'th argument.
func (s *scanner) parameter(fn *types.Func, call *ast.CallExpr, i int) (int, *types.Var) {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && s.Selections[sel] != nil && s.Selections[sel].Kind() == types.MethodExpr {
		i--
		if i == receiverIndex {
			return i, fn.Signature().Recv()
		}
	}
	params := fn.Signature().Params()
	i = min(i, params.Len()-1)
	return i, params.At(i)
}

// head strips a function expression down to its name or its literal.
func head(e ast.Expr) ast.Node {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.IndexExpr:
		return head(e.X)
	case *ast.IndexListExpr:
		return head(e.X)
	default:
		return e
	}
}

// container strips the indexes from the target of an assignment.
func container(e ast.Expr) ast.Expr {
	if index, ok := ast.Unparen(e).(*ast.IndexExpr); ok {
		return container(index.X)
	}
	return ast.Unparen(e)
}

func (s *scanner) compositeLiteral(lit *ast.CompositeLit) {
	t := s.TypeOf(lit).Underlying()
	if p, ok := t.(*types.Pointer); ok { // an element of []*T{{...}}
		t = p.Elem().Underlying()
	}
	st, ok := t.(*types.Struct)
	if !ok {
		return
	}
	for i, e := range lit.Elts {
		if kv, ok := e.(*ast.KeyValueExpr); !ok {
			s.setField(st.Field(i), e)
		} else if s.setField(s.Uses[kv.Key.(*ast.Ident)], kv.Value) {
			s.harmless[kv.Key] = true
		}
	}
}

// codeField returns the key of a struct field that holds code. Those of
// instep.Game are where the search starts.
func (s *scanner) codeField(obj types.Object) (key, bool) {
	v, ok := obj.(*types.Var)
	if !ok || !v.IsField() || !holdsCode(v.Type()) || !s.follows(v) && v.Pkg().Path() != instepPath {
		return "", false
	}
	return fieldKey(v.Pkg().Path(), v.Name()), true
}

// setField records code under the key of the field that it is stored in. So a table of
// {Fire, Draw} does not bring Draw into reach of code that calls only Fire.
func (s *scanner) setField(field types.Object, value ast.Expr) bool {
	k, ok := s.codeField(field)
	if !ok {
		return false
	}
	n := s.store(k, value)
	s.deferFunctions(value)
	if sel, ok := ast.Unparen(value).(*ast.SelectorExpr); ok && field.Pkg().Path() == instepPath {
		if m := s.Selections[sel]; m != nil && m.Kind() == types.MethodVal && m.Obj().Pkg() != nil {
			problem := shortName(m.Obj()) + " writes to its receiver, " + notRewound
			s.hazard(n, sel.Pos(), problem, paramKey(funcKey(m.Obj().(*types.Func)), receiverIndex))
		}
	}
	return true
}

// deferFunctions marks a function, or those in a list or map of them. A call that
// returns a function is not marked, because the call itself runs at once.
func (s *scanner) deferFunctions(value ast.Expr) {
	switch e := ast.Unparen(value).(type) {
	case *ast.CallExpr:
	case *ast.KeyValueExpr:
		s.deferFunctions(e.Value)
	case *ast.CompositeLit:
		if !is[*types.Struct](s.TypeOf(e)) {
			for _, element := range e.Elts {
				s.deferFunctions(element)
			}
		}
	default:
		s.deferred[value] = is[*types.Signature](s.TypeOf(e))
	}
}
