package vet

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

const (
	instepPath = "github.com/instep/instep"
	fixedPath  = instepPath + "/fixed"
)

// Each problem ends by saying what to use.
const (
	floats     = "floats round differently on different processors; use fixed.Num"
	mapOrder   = "visits a map in random order; use a slice, an instep.Table or slices.Sorted(maps.Keys(m))"
	clock      = "depends on this machine's clock; use Frame.Tick and count time in ticks"
	randomness = "is random in a different way on each machine; use an instep.Rand kept in the state"
	scheduling = "depends on how goroutines are scheduled; use plain calls, in order"
	unstable   = "may put equal elements in any order; use slices.SortStableFunc"
	outside    = "is I/O, which differs between machines and is repeated by rollbacks; use Setup.Options to bring data in and Frame.Emit to send it out"
	product    = "* of two fixed.Num values multiplies their raw bits; use a.Mul(b), with fixed.Int(n) for a whole number"
	quotient   = "/ of two fixed.Num values divides their raw bits; use a.Div(b), with fixed.Int(n) for a whole number"
	notRewound = "which no rollback or snapshot restores; use a field of the state"
	changed    = "which the rules read; use a constant, or Setup.Options and a field of the state"
)

// drivers are instep's packages for the program around a game.
var drivers = []string{instepPath + "/cli", instepPath + "/client", instepPath + "/server", instepPath + "/replay", instepPath + "/insteptest"}

// judgedByName reports whether the package is instep's API or in the standard library.
func judgedByName(pass *analysis.Pass) bool {
	path := pass.Pkg.Path()
	if path == instepPath || path == fixedPath || slices.Contains(drivers, path) {
		return true
	}
	if m := pass.Module; m != nil && m.Path != "" {
		return m.Path == "std"
	}
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".") && path != "command-line-arguments"
}

// impure lists the functions and variables to avoid, by package and by a
// pattern for "Name" or "Type.Method". All others are taken to be pure.
var impure = []struct {
	pkgs    []string
	names   *regexp.Regexp
	problem string
}{
	{[]string{"maps"}, whole(`All|Keys|Values`), mapOrder},
	{[]string{"reflect"}, whole(`Value\.(MapKeys|MapRange)`), mapOrder},
	{[]string{"sync"}, whole(`Map\.Range`), mapOrder},
	{[]string{"time"}, whole(`Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local|LoadLocation|Time\.Local`), clock},
	{[]string{"context"}, whole(`With(Timeout|Deadline).*`), clock},
	{[]string{"math/rand", "math/rand/v2"}, whole(`(Int|Uint|Float|Norm|Exp)\w*|N|Perm|Shuffle|Read|Seed`), randomness},
	{[]string{"crypto/rand"}, whole(`.*`), randomness},
	{[]string{"hash/maphash"}, whole(`MakeSeed|Hash\.Sum.*`), randomness},
	{[]string{"sync"}, whole(`WaitGroup\.Go`), scheduling},
	{[]string{"sort"}, whole(`Slice|Sort`), unstable},
	{[]string{"slices"}, whole(`SortFunc|SortedFunc`), unstable},
	{[]string{"fmt"}, whole(`(Print|Scan).*`), outside},
	{[]string{"io/ioutil"}, whole(`(Read|Write|Temp)(File|Dir)`), outside},
	{[]string{"path/filepath"}, whole(`Abs|EvalSymlinks|Glob|Walk|WalkDir`), outside},
	{[]string{"runtime"}, whole(`Num.*|GOMAXPROCS|ReadMemStats`), outside},
	{[]string{"log/slog"}, whole(`(Logger\.)?(Debug|Info|Warn|Error|Log).*`), outside},
	{[]string{"os", "os/exec", "os/signal", "os/user", "syscall", "syscall/js", "log", "log/syslog", "flag", "plugin",
		"net", "net/http", "net/rpc", "net/smtp", "crypto/tls", "database/sql"}, whole(`.*`), outside},
	{drivers, whole(`.*`), outside},
}

// Of the functions that are judged by name, these write through their pointer
// receiver, through their first argument, and through any &x that they are given.
var (
	mutatingMethods = whole(`(Rand|PCG|ChaCha8)\..*|\w+\.(Add|Sub|Mul|And|Or|Store|Swap|CompareAnd|Delete|Clear|LoadOr|LoadAnd|Set|Write|Reset|Push|Remove|Put).*`)
	mutatingFuncs   = whole(`slices\.(Sort|SortFunc|SortStableFunc|Reverse|Delete.*|Compact.*)|sort\.(Slice|SliceStable|Sort|Stable|Ints|Strings)|maps\.(Copy|Insert|DeleteFunc)|heap\..*`)
	fillingFuncs    = whole(`(Unmarshal|Decode|Read|Add|Store|Swap|CompareAndSwap).*|.*(Var|[sS]can[a-z]*)`)
)

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile("^(" + pattern + ")$") }

// localName is shortName without the package.
func localName(obj types.Object) string {
	return strings.TrimPrefix(shortName(obj), obj.Pkg().Name()+".")
}

// problemOfUsing returns what is wrong with a function or package variable that is judged by name, if anything.
func problemOfUsing(obj types.Object) string {
	if _, ok := obj.(*types.Var); ok && strings.HasPrefix(obj.Name(), "Err") {
		return ""
	}
	for _, row := range impure {
		if slices.Contains(row.pkgs, obj.Pkg().Path()) && row.names.MatchString(localName(obj)) {
			return shortName(obj) + " " + row.problem
		}
	}
	return ""
}

// problemOf returns what is wrong with one piece of syntax, if anything.
func problemOf(info *types.Info, n ast.Node) string {
	switch n := n.(type) {
	case *ast.GoStmt:
		return "go statement " + scheduling
	case *ast.SelectStmt:
		return "select " + scheduling
	case *ast.RangeStmt:
		if n.Key != nil && mayBeMap(info.TypeOf(n.X)) { // with no key, it only counts
			return "range " + mapOrder
		}
	case *ast.Ident:
		if b, ok := info.Uses[n].(*types.Builtin); ok && strings.HasPrefix(b.Name(), "print") {
			return b.Name() + " " + outside
		}
	}
	// The compiler works out constants exactly, so fixed.FromFloat(0.25) is safe.
	if e, ok := n.(ast.Expr); ok {
		if tv := info.Types[e]; tv.IsValue() && tv.Value == nil && isFloat(tv.Type) {
			return floats
		}
	}
	return ""
}

func isFloat(t types.Type) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&(types.IsFloat|types.IsComplex) != 0
}

// mayBeMap looks through the constraints of type parameters.
func mayBeMap(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Map:
		return true
	case *types.Interface:
		return slices.ContainsFunc(slices.Collect(t.EmbeddedTypes()), mayBeMap)
	case *types.Union:
		return mayBeMap(t.Term(0).Type())
	}
	return false
}
