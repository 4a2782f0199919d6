// Package vet finds code that can make two machines disagree about a game's
// state, in whatever a game's Init, Step and Guess can reach.
//
// Each package is reduced to a summary (scan.go): its functions, what they
// mention, what they write and which hazards they hold. Summaries travel to
// importers as analysis facts, and are joined and searched there (reach.go).
// The standard library and instep are not summarised: their functions are
// judged by name (hazards.go).
package vet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/unitchecker"
	"golang.org/x/tools/go/packages"
)

var analyzer = &analysis.Analyzer{
	Name:       "instep",
	Doc:        "report code that breaks determinism in what a game's Init, Step and Guess can reach",
	Run:        analyze,
	FactTypes:  []analysis.Fact{new(program)},
	ResultType: reflect.TypeFor[[]finding](),
}

// analyze returns the findings of every game in the package and below it, but
// reports only those in which the package has a part: a diagnostic must lie in
// the package, and the others were reported when their own was analysed.
func analyze(pass *analysis.Pass) (any, error) {
	if judgedByName(pass) {
		return []finding(nil), nil
	}
	known := importedSummaries(pass)
	known.Packages = append(known.Packages, scan(pass, known))
	pass.ExportPackageFact(known)

	findings := search(known)
	for _, f := range findings {
		switch at, ok := f.lastPlaceIn(pass.Pkg.Path()); {
		case !ok:
		case at == f.at:
			pass.Reportf(at.pos, "%s", f)
		default:
			pass.Reportf(at.pos, "in %s: %s", f.at, f)
		}
	}
	return findings, nil
}

// Run checks the games in the packages that match patterns (by default
// "./...") and in those that they import. It prints one line a finding, with
// paths relative to dir; an empty dir is the working directory.
func Run(dir string, patterns []string, out io.Writer) (findings int, err error) {
	dir, err = filepath.Abs(dir)
	if err != nil {
		return 0, err
	}
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	pkgs, err := load(dir, patterns)
	if err != nil {
		return 0, err
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{analyzer}, pkgs, nil)
	if err != nil {
		return 0, err
	}
	var all []finding
	for _, root := range graph.Roots {
		if root.Err != nil {
			return 0, fmt.Errorf("%s: %w", root.Package.PkgPath, root.Err)
		}
		all = append(all, root.Result.([]finding)...)
	}
	all = distinct(all)
	for _, f := range all {
		file := f.at.node.File
		if rel, err := filepath.Rel(dir, file); err == nil {
			file = rel
		}
		if _, err := fmt.Fprintf(out, "%s:%d:%d: %s\n", file, f.at.Line, f.at.Column, f); err != nil {
			return len(all), err
		}
	}
	return len(all), nil
}

func load(dir string, patterns []string) ([]*packages.Package, error) {
	pkgs, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.LoadAllSyntax | packages.NeedModule}, patterns...)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s (vet needs the go command and a module): %w", strings.Join(patterns, " "), err)
	}
	if len(pkgs) == 0 {
		return nil, fmt.Errorf("no Go package matches %s in %s", strings.Join(patterns, " "), dir)
	}
	var errs []error
	for pkg := range packages.Postorder(pkgs) {
		for _, e := range pkg.Errors {
			errs = append(errs, errors.New(strings.TrimPrefix(e.Error(), "-: ")))
		}
	}
	if len(errs) > 0 {
		const most = 10
		return nil, fmt.Errorf("vet needs code that builds:\n%w", errors.Join(errs[:min(len(errs), most)]...))
	}
	return pkgs, nil
}

// distinct sorts findings by position and keeps the first of each problem on a line.
func distinct(findings []finding) []finding {
	order := func(a, b finding) int {
		return cmp.Or(
			cmp.Compare(a.at.node.File, b.at.node.File),
			cmp.Compare(a.at.Line, b.at.Line),
			cmp.Compare(a.problem, b.problem),
		)
	}
	slices.SortStableFunc(findings, order)
	return slices.CompactFunc(findings, func(a, b finding) bool { return order(a, b) == 0 })
}

// ServeGoVet does the work of `go vet -vettool` and exits, if go vet started
// this process. Otherwise it returns at once. Call it first in main.
func ServeGoVet() {
	if fromGoVet(os.Args[1:]) {
		unitchecker.Main(analyzer)
	}
}

// fromGoVet recognises the three calls of go vet: for the tool's version, for
// its flags, and to check the package that a file named vet.cfg describes.
func fromGoVet(args []string) bool {
	if len(args) == 0 {
		return false
	}
	if first := args[0]; len(args) == 1 && (first == "-V=full" || first == "-flags") {
		return true
	}
	return filepath.Base(args[len(args)-1]) == "vet.cfg" && (len(args) == 1 || strings.HasPrefix(args[0], "-"))
}
