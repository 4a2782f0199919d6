package vet

import (
	"fmt"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/analysis"
)

// A program is the fact about a package: its summary and those of all below
// it. It holds them all because go vet hands over only direct imports' facts.
type program struct{ Packages []*summary }

func (*program) AFact() {}

type summary struct {
	Path    string
	Nodes   []*node
	Results map[key][]target // what the results of its functions may point into
}

// A key names a function, a variable or a struct field alike in every package.
type key string

// A node is a piece of code. A function's key has one, its body. The key of a
// variable, parameter or field has one for each expression stored in it.
type node struct {
	Key       key
	Name      string // for reports; empty if it has none
	Pkg, File string
	Role      role
	Params    int

	Hazards []hazard
	Refs    []ref
	Writes  []write
	Types   []key    // the named types that it handles, which may end up in an interface
	Dynamic []method // the methods that it calls through an interface or a type parameter
}

type role uint8

const (
	body        role = iota // of a function
	initBody                // of a func init
	initialiser             // of a package variable
	stored                  // any other expression kept for later
)

// A site is a position in a node's file.
type site struct {
	Line, Column int
	pos          token.Pos // valid only while its own package is analysed
}

type hazard struct {
	Site    site
	Problem string // what is wrong, and what to use
	If      key    // when set, it counts only if this parameter is written through
}

// A ref is a mention of a function, a variable or a field.
type ref struct {
	Site  site
	To    key
	Call  bool // it runs here and now, rather than being kept for later
	Owner key  // of a captured variable, the function that declares it
}

type method struct {
	Site     site
	Selector string
}

// A write changes a package variable, a captured one, or what a parameter points to.
type write struct {
	Site   site
	To     key
	Name   string
	Global bool
	Owner  key // of a captured variable, the function that declares it
	If     key // when set, the variable is only passed as this parameter
}

func importedSummaries(pass *analysis.Pass) *program {
	all, seen := new(program), map[string]bool{}
	for _, pkg := range pass.Pkg.Imports() {
		var below program
		pass.ImportPackageFact(pkg, &below)
		for _, s := range below.Packages {
			if !seen[s.Path] {
				seen[s.Path] = true
				all.Packages = append(all.Packages, s)
			}
		}
	}
	return all
}

func memberKey(obj types.Object) key { return key(obj.Pkg().Path() + "." + obj.Name()) }

func funcKey(fn *types.Func) key {
	if recv := receiver(fn); recv != nil {
		return methodKey(memberKey(recv.Obj()), selector(fn))
	}
	return memberKey(fn)
}

// selector is what must match for a method to answer an interface's call.
// Types are left out, since those of generic code differ between instances.
func selector(fn *types.Func) string {
	return fmt.Sprintf("%s/%d/%d", fn.Name(), fn.Signature().Params().Len(), fn.Signature().Results().Len())
}

func methodKey(typ key, selector string) key { return typ + "." + key(selector) }

// fieldKey is shared by a package's fields of one name, since a field does not know its struct.
func fieldKey(pkg, name string) key { return key(pkg + ".{" + name + "}") }

const receiverIndex = -1

func paramKey(fn key, index int) key { return key(fmt.Sprintf("%s#%d", fn, index)) }

// receiver returns the named type of which fn is a method, or nil.
func receiver(fn *types.Func) *types.Named {
	if recv := fn.Signature().Recv(); recv != nil {
		return named(recv.Type())
	}
	return nil
}

// named returns the named type that t is or points to, or nil.
func named(t types.Type) *types.Named {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	n, _ := types.Unalias(t).(*types.Named)
	if n == nil || n.Obj().Pkg() == nil {
		return nil
	}
	return n
}

// shortName is a function's or variable's name as code outside its package writes it.
func shortName(obj types.Object) string {
	if fn, ok := obj.(*types.Func); ok && receiver(fn) != nil {
		return fn.Pkg().Name() + "." + receiver(fn).Obj().Name() + "." + fn.Name()
	}
	return obj.Pkg().Name() + "." + obj.Name()
}

// is reports whether t's underlying type is a T.
func is[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(T)
	return ok
}

// holdsCode reports whether a value of type t says what code runs: it is a function,
// an interface with methods, or a list or map of those. An error does not count.
func holdsCode(t types.Type) bool {
	const maxDepth = 4 // a type may hold itself
	for depth := 0; t != nil && depth < maxDepth; depth++ {
		switch u := t.Underlying().(type) {
		case *types.Signature:
			return true
		case *types.Interface:
			return u.NumMethods() > 0 && !types.Identical(t, types.Universe.Lookup("error").Type())
		case interface{ Elem() types.Type }:
			t = u.Elem()
		default:
			return false
		}
	}
	return false
}

func isGlobal(v *types.Var) bool { return v.Pkg() != nil && v.Parent() == v.Pkg().Scope() }
