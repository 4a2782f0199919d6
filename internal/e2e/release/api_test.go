package release

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

// The public packages are recorded as Go's export data, after a line with the import path. The usual
// tool for this, apidiff, does not look inside a type that is an alias of an internal one, and takes
// the move of such a type for a break. Many of our public types are such aliases.
func TestGoAPIKeepsWorking(t *testing.T) {
	config := &packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: checkout}
	if *record {
		config.BuildFlags = []string{"-trimpath"} // so that a record holds no path of this machine
	}
	for _, now := range must(packages.Load(config, strings.Fields(read("internal/e2e/release/testdata/packages.txt"))...)) {
		if len(now.Errors) > 0 {
			t.Fatal(now.Errors)
		}
		file := filepath.Join("testdata/api", now.Name+".export")
		stored, err := os.ReadFile(file)
		if err == nil {
			path, data, _ := bytes.Cut(stored, []byte("\n"))
			released := must(gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), map[string]*types.Package{}, string(path)))
			for _, change := range breakingChanges(released, now.Types) {
				t.Errorf("%s.%s", now.Name, change)
			}
		} else if !*record {
			t.Errorf("%v: run .ci/api record", err)
		}
		if *record && !t.Failed() {
			data := bytes.NewBufferString(now.PkgPath + "\n")
			must(0, gcexportdata.Write(data, now.Fset, now.Types))
			must(0, os.WriteFile(file, data.Bytes(), 0o666))
		}
	}
}

// An apiDiff finds changes that would stop a user's program from compiling.
type apiDiff struct {
	became  map[*types.Named]*types.Named // for each of our released types, today's
	changes []string
}

func breakingChanges(released, now *types.Package) []string {
	d := &apiDiff{became: map[*types.Named]*types.Named{}}
	for _, name := range released.Scope().Names() {
		if token.IsExported(name) {
			d.object(name, released.Scope().Lookup(name), now.Scope().Lookup(name))
		}
	}
	return d.changes
}

func (d *apiDiff) report(format string, args ...any) {
	d.changes = append(d.changes, fmt.Sprintf(format, args...))
}

func (d *apiDiff) object(name string, old, now types.Object) {
	if now == nil {
		d.report("%s is gone", name)
	} else if fmt.Sprintf("%T", old) != fmt.Sprintf("%T", now) || !d.same(old.Type(), now.Type()) {
		d.report("%s was %v, and is %v", name, old, now)
	} else if c, ok := old.(*types.Const); ok && !constant.Compare(c.Val(), token.EQL, now.(*types.Const).Val()) {
		d.report("%s was %v, and is %v", name, c.Val(), now.(*types.Const).Val())
	}
}

func (d *apiDiff) same(old, now types.Type) bool {
	old, now = types.Unalias(old), types.Unalias(now)
	if fmt.Sprintf("%T", old) != fmt.Sprintf("%T", now) {
		return false
	}
	switch old := old.(type) {
	case *types.Named:
		return d.sameNamed(old, now.(*types.Named))
	case *types.TypeParam:
		now := now.(*types.TypeParam)
		return old.Index() == now.Index() && old.Constraint().Underlying().String() == now.Constraint().Underlying().String()
	case *types.Basic:
		return old.Kind() == now.(*types.Basic).Kind()
	case *types.Array:
		return old.Len() == now.(*types.Array).Len() && d.same(old.Elem(), now.(*types.Array).Elem())
	case *types.Map:
		return d.same(old.Key(), now.(*types.Map).Key()) && d.same(old.Elem(), now.(*types.Map).Elem())
	case *types.Chan:
		return old.Dir() == now.(*types.Chan).Dir() && d.same(old.Elem(), now.(*types.Chan).Elem())
	case interface{ Elem() types.Type }: // a pointer or a slice
		return d.same(old.Elem(), now.(interface{ Elem() types.Type }).Elem())
	case *types.Signature:
		now := now.(*types.Signature)
		return old.Variadic() == now.Variadic() && old.TypeParams().Len() == now.TypeParams().Len() &&
			d.same(old.Params(), now.Params()) && d.same(old.Results(), now.Results())
	case *types.Tuple:
		now := now.(*types.Tuple)
		return all(old.Len(), now.Len(), func(i int) bool { return d.same(old.At(i).Type(), now.At(i).Type()) })
	case *types.Struct:
		now := now.(*types.Struct)
		return all(old.NumFields(), now.NumFields(), func(i int) bool { return d.sameMember(old.Field(i), now.Field(i)) })
	case *types.Interface:
		now := now.(*types.Interface)
		return all(old.NumMethods(), now.NumMethods(), func(i int) bool { return d.sameMember(old.Method(i), now.Method(i)) })
	}
	return false
}

// all reports whether two lists have one length, and agree at each index.
func all(n, m int, agree func(i int) bool) bool {
	for i := 0; i < n && n == m; i++ {
		if !agree(i) {
			return false
		}
	}
	return n == m
}

func (d *apiDiff) sameMember(old, now types.Object) bool {
	return old.Name() == now.Name() && d.same(old.Type(), now.Type())
}

// sameNamed lets a type of ours move or change its name, as long as it does so everywhere.
func (d *apiDiff) sameNamed(old, now *types.Named) bool {
	a, b := old.TypeArgs(), now.TypeArgs()
	if !all(a.Len(), b.Len(), func(i int) bool { return d.same(a.At(i), b.At(i)) }) {
		return false
	}
	old, now = old.Origin(), now.Origin()
	if pkg := old.Obj().Pkg(); pkg == nil || !strings.HasPrefix(pkg.Path(), module) {
		return old.String() == now.String()
	}
	if d.became[old] == nil {
		d.became[old] = now
		d.members(old, now)
	}
	return d.became[old] == now && old.TypeParams().Len() == now.TypeParams().Len()
}

// members compares what a user can reach of a type. A struct may gain fields, and any type but an
// interface that users can implement may gain methods.
func (d *apiDiff) members(old, now *types.Named) {
	name := old.Obj().Name()
	if types.Comparable(old) && !types.Comparable(now) {
		d.report("%s can no longer be compared with ==", name)
	}
	member := func(m types.Object, in types.Type) {
		if m.Exported() {
			found, _, _ := types.LookupFieldOrMethod(in, false, nil, m.Name())
			d.object(name+"."+m.Name(), m, found)
		}
	}
	sealed := false
	for m := range types.NewMethodSet(old).Methods() {
		member(m.Obj(), now)
		sealed = sealed || !m.Obj().Exported()
	}
	for m := range types.NewMethodSet(types.NewPointer(old)).Methods() {
		member(m.Obj(), types.NewPointer(now))
	}
	if s, ok := old.Underlying().(*types.Struct); ok {
		for _, f := range fieldsOf(s) {
			member(f, now)
		}
	} else if (!types.IsInterface(old) || !sealed) && !d.same(old.Underlying(), now.Underlying()) {
		d.report("%s was %v, and is %v", name, old.Underlying(), now.Underlying())
	}
}

// fieldsOf also returns the fields that come from an unexported embedded struct.
func fieldsOf(s *types.Struct) (fields []*types.Var) {
	for f := range s.Fields() {
		fields = append(fields, f)
		if inner, ok := f.Type().Underlying().(*types.Struct); ok && f.Embedded() && !f.Exported() {
			fields = append(fields, fieldsOf(inner)...)
		}
	}
	return fields
}

func TestBreakingChangesAreSeen(t *testing.T) {
	const released = `type ticket struct{ Seat uint8; key int }; type Ticket = ticket; func (ticket) Valid() bool
		func Join[S any](*S, ...string) (Ticket, error); type Store interface{ Get() []byte }; const Most = 3`
	compile := func(source string) *types.Package {
		files := token.NewFileSet()
		file := must(parser.ParseFile(files, "", "package p; "+strings.Replace(source, "error);", "error) { panic(0) };", 1), 0))
		return must(new(types.Config).Check(module+"/p", files, []*ast.File{file}, nil))
	}
	for _, c := range []struct{ from, to, want string }{
		{"ticket", "moved", ""},
		{"key int", "Team int", ""},
		{"Seat uint8;", "", "ticket.Seat is gone"},
		{"uint8", "int", "ticket.Seat was"},
		{"key int", "key []int", "can no longer be compared"},
		{"(ticket) Valid", "(*ticket) Valid", "ticket.Valid is gone"},
		{"...string", "[]string", "Join was"},
		{"S any", "S comparable", "Join was"},
		{"Ticket = ticket", "Ticket struct{ ticket }", ""},
		{"(Ticket, error)", "(*Ticket, error)", "Join was"},
		{"[]byte }", "[]byte; Put() }", "Store was"},
		{"= 3", "= 4", "Most was 3"},
		{"Join", "Enter", "Join is gone"},
	} {
		got := strings.Join(breakingChanges(compile(released), compile(strings.ReplaceAll(released, c.from, c.to))), "\n")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q in place of %q: got %q, want %q", c.to, c.from, got, c.want)
		}
	}
}
