package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"golang.org/x/mod/modfile"

	"github.com/instep/instep/internal/tools/source"
)

const modulePath = "github.com/instep/instep"

// A library is the instep that a new game requires.
type library struct {
	dir     string // of its source; empty if that could not be had
	version string // empty if it has none
	sums    string // its own lines of go.sum; empty for a checkout
}

func findLibrary(ctx context.Context, checkout string) (library, error) {
	if checkout != "" {
		dir := checkoutAround(checkout)
		if _, err := os.Stat(checkout); err != nil || dir == "" {
			return library{}, fmt.Errorf("%s is not a checkout of instep: it has no go.mod for %s", checkout, modulePath)
		}
		return library{dir: dir}, nil
	}
	if dir := checkoutAround("."); dir != "" {
		return library{dir: dir}, nil
	}
	own := ownModule()
	if _, file, _, _ := runtime.Caller(0); own.Sum == "" && source.DirOf(file) != "" {
		return library{dir: checkoutAround(source.DirOf(file))}, nil
	}
	if !source.Published(own) {
		return library{}, nil
	}
	lib := library{version: own.Version}
	found, err := source.Download(ctx, own)
	if errors.Is(err, source.ErrMissing) {
		return lib, nil
	}
	lib.dir = found.Dir
	lib.sums = fmt.Sprintf("%[1]s %[2]s %[3]s\n%[1]s %[2]s/go.mod %[4]s\n", modulePath, own.Version, found.Sum, found.GoModSum)
	return lib, err
}

// checkoutAround returns the root of the checkout that dir is in, or "".
func checkoutAround(dir string) string {
	dir, _ = filepath.Abs(dir)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if text, _ := os.ReadFile(filepath.Join(dir, "go.mod")); modfile.ModulePath(text) == modulePath {
			return dir
		}
	}
	return ""
}

// ownModule returns the instep that this program was built with.
func ownModule() debug.Module {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == modulePath && m.Replace == nil {
				return *m
			}
		}
	}
	return debug.Module{Path: modulePath}
}

// moduleFiles returns a game's go.mod and go.sum. They take over the library's
// own requirements and sums, so no network is needed to make them.
func (lib library) moduleFiles(path string) (map[string][]byte, error) {
	files := map[string][]byte{}
	mod := new(modfile.File)
	err := mod.AddModuleStmt(path)
	var require []*modfile.Require
	if lib.dir != "" {
		theirs, sums, err := readModule(lib.dir)
		if err != nil {
			return nil, err
		}
		if err := mod.AddGoStmt(theirs.Go.Version); err != nil {
			return nil, err
		}
		for _, r := range theirs.Require {
			require = append(require, &modfile.Require{Mod: r.Mod, Indirect: true})
		}
		files["go.sum"] = append(sums, lib.sums...)
	}
	if own := (&modfile.Require{}); lib.dir != "" || lib.version != "" {
		own.Mod.Path, own.Mod.Version = modulePath, cmp.Or(lib.version, "v0.0.0")
		mod.SetRequireSeparateIndirect(append(require, own))
	}
	if lib.dir != "" && lib.version == "" {
		err = errors.Join(err, mod.AddReplace(modulePath, "", lib.dir, ""))
	}
	files["go.mod"] = modfile.Format(mod.Syntax)
	return files, err
}

func readModule(dir string) (mod *modfile.File, sums []byte, err error) {
	name := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(name)
	if err == nil {
		mod, err = modfile.Parse(name, text, nil)
	}
	if err == nil {
		sums, err = os.ReadFile(filepath.Join(dir, "go.sum"))
	}
	return mod, sums, err
}
