// Package source finds the source that the running program was built from, and
// runs the go command on it.
package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
)

// ErrMissing is wrapped by the errors that are caused by a machine without Go, or
// without the source.
var ErrMissing = errors.New("it takes Go and the program's source")

// A Program tells where a main package came from.
type Program struct {
	Dir     string // where it was compiled, if that is known and still there
	Package string // its import path
	Module  debug.Module
	Tags    string // that it was built with
}

// Self describes the running program. Only a call from the main goroutine can tell its Dir.
func Self() Program {
	var p Program
	if info, ok := debug.ReadBuildInfo(); ok {
		p.Package, p.Module = info.Path, info.Main
		for _, s := range info.Settings {
			if s.Key == "-tags" {
				p.Tags = s.Value
			}
		}
	}
	stack := make([]uintptr, 64)
	frames := runtime.CallersFrames(stack[:runtime.Callers(0, stack)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if frame.Function == "main.main" {
			p.Dir = DirOf(frame.File)
		}
	}
	return p
}

// DirOf returns the folder of a file that the runtime names, or "" if it is not
// on this machine or the program was built with -trimpath.
func DirOf(file string) string {
	if _, err := os.Stat(file); err != nil || !filepath.IsAbs(file) {
		return ""
	}
	return filepath.Dir(file)
}

// Find returns the folder of the main package: where it was compiled, in the
// module that the working directory is in, or in the module cache.
func (p Program) Find(ctx context.Context) (string, error) {
	if p.Dir != "" {
		return p.Dir, nil
	}
	if p.Module.Sum == "" { // so it was not built from the module cache
		if dir, err := Go(ctx, "", nil, "list", "-find", "-f={{.Dir}}", p.Package); err == nil {
			return dir, nil
		}
	}
	m, err := Download(ctx, p.Module)
	if err != nil {
		return "", err
	}
	return filepath.Join(m.Dir, strings.TrimPrefix(p.Package, p.Module.Path)), nil
}

// A Module is one in the module cache.
type Module struct {
	Dir           string
	Sum, GoModSum string // its two lines of a go.sum
}

// Download finds a module in the module cache, or fetches it.
func Download(ctx context.Context, m debug.Module) (found Module, err error) {
	if !Published(m) {
		return found, fmt.Errorf("%w, and this build of %s has no version to fetch: run it in its module", ErrMissing, m.Path)
	}
	// Outside any module, so that nobody's go.sum is touched.
	out, err := Go(ctx, os.TempDir(), []string{"GOWORK=off"}, "mod", "download", "-json", m.Path+"@"+m.Version)
	if err != nil && !errors.Is(err, ErrMissing) {
		err = fmt.Errorf("%w, which could not be fetched: %w", ErrMissing, err)
	}
	if err != nil {
		return found, err
	}
	return found, json.Unmarshal([]byte(out), &found)
}

// Published reports whether a module has a version that the go command could fetch.
func Published(m debug.Module) bool {
	return strings.HasPrefix(m.Version, "v") && !strings.HasSuffix(m.Version, "+dirty")
}

// HaveGo reports whether the go command is on the PATH.
func HaveGo() bool {
	_, err := exec.LookPath("go")
	return err == nil
}

// Go runs the go command in dir with more environment, and returns what it printed.
func Go(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	if !HaveGo() {
		return "", fmt.Errorf("%w, and go is not on the PATH: see https://go.dev/dl", ErrMissing)
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, strings.TrimSpace(stderr.String()+string(out)))
	}
	return strings.TrimSpace(string(out)), nil
}
