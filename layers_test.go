package instep_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/instep/instep"

// floors gives the height of each folder of internal/, as docs/internals/architecture.md draws them. A
// package may import from its own folder and from lower ones, so play and serve do not meet.
var floors = map[string]int{
	"base": 0, "state": 1, "protocol": 2, "core": 3, "play": 4, "serve": 4, "testkit": 5, "tools": 6, "e2e": 7,
}

// impure lists what core and the folders below it may not import.
var impure = []string{"os", "net", "net/http", "syscall", "crypto/rand", "math/rand", "math/rand/v2"}

type goPackage struct {
	ImportPath, Name string
	Imports, Deps    []string
}

func listPackages(t *testing.T, env ...string) (all []goPackage) {
	t.Helper()
	list := exec.Command("go", "list", "-e", "-json=ImportPath,Name,Imports,Deps", "./...")
	list.Env = append(os.Environ(), env...)
	out, err := list.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); {
		var p goPackage
		if err := packages.Decode(&p); err != nil {
			t.Fatal(err)
		}
		all = append(all, p)
	}
	return all
}

// folderOf returns the folder of internal/ that holds a package, or "" for any other package.
func folderOf(path string) string {
	rest, internal := strings.CutPrefix(path, module+"/internal/")
	if !internal {
		return ""
	}
	folder, _, _ := strings.Cut(rest, "/")
	return folder
}

func TestImportsPointDown(t *testing.T) {
	for _, p := range slices.Concat(listPackages(t), listPackages(t, "GOOS=js", "GOARCH=wasm")) {
		own := folderOf(p.ImportPath)
		if p.Name == "main" || own == "" {
			continue
		}
		if _, known := floors[own]; !known {
			t.Errorf("%s is not in one of the known folders of internal/", p.ImportPath)
		}
		// Deps also has what comes in through a public package.
		for _, path := range p.Deps {
			if other := folderOf(path); other != "" && other != own && floors[other] >= floors[own] {
				t.Errorf("%s depends on %s, which is not below it", p.ImportPath, path)
			}
		}
		for _, path := range p.Imports {
			if floors[own] <= floors["core"] && slices.Contains(impure, path) {
				t.Errorf("%s imports %s: a core takes packets, time and randomness as arguments", p.ImportPath, path)
			}
		}
	}
}

// A game's rules import these, so they must stay small and free of the outside world.
func TestRulesPackagesNeedOnlyBase(t *testing.T) {
	forRules := []string{module, module + "/fixed", module + "/geom", module + "/nav"}
	for _, p := range listPackages(t) {
		if !slices.Contains(forRules, p.ImportPath) {
			continue
		}
		for _, path := range p.Imports {
			ours := strings.HasPrefix(path, module)
			if slices.Contains(impure, path) || ours && folderOf(path) != "base" && !slices.Contains(forRules, path) {
				t.Errorf("%s imports %s", p.ImportPath, path)
			}
		}
	}
}
