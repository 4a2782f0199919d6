// Package clib builds a game's rules and the Go client into one C library, and writes its header.
package clib

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/tools/source"
)

// A Target is what to build. The platform comes from GOOS, GOARCH and CC, as for the go command.
type Target struct {
	Program source.Program
	Rules   *rules.Rules
	Index   int  // of the game, among those that the program gives to cli.Main
	Archive bool // a static library, which iOS always gets
}

var unsafeInFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// Name returns the name of a game's library, without the platform's prefix and extension.
func Name(r *rules.Rules) string { return unsafeInFileName.ReplaceAllString(r.Name, "_") }

// Build writes the library and its header into a folder, and returns their paths.
func Build(ctx context.Context, t Target, folder string) (library, header string, err error) {
	dir, err := t.Program.Find(ctx)
	if err != nil {
		return "", "", err
	}
	env := []string{"CGO_ENABLED=1"}
	out, err := source.Go(ctx, dir, env, "env", "GOOS", "GOARCH", "CC")
	if err != nil {
		return "", "", err
	}
	settings := append(strings.Fields(out), "")
	system, arch, compiler := settings[0], settings[1], strings.Trim(settings[2], `"'`)
	if arch != "amd64" && arch != "arm64" {
		return "", "", fmt.Errorf("GOARCH is %s: the C library is for amd64 and arm64", arch)
	}
	if _, err := exec.LookPath(compiler); err != nil && !strings.ContainsAny(settings[2], `"'`) {
		return "", "", fmt.Errorf("build native needs a C compiler, and %q was not found: install gcc or clang, or set CC to the one for %s/%s. No other command needs one", compiler, system, arch)
	}

	name := Name(t.Rules)
	file, mode, linkFlags := libraryOf(name, system, t.Archive)
	work, err := os.MkdirTemp("", "instep-native-")
	if err != nil {
		return "", "", err
	}
	defer os.RemoveAll(work)
	_, err = source.Go(ctx, dir, env, "build", "-trimpath", "-buildvcs=false", "-buildmode="+mode,
		"-tags="+strings.TrimPrefix(t.Program.Tags+",instep_native", ","),
		fmt.Sprintf("-ldflags=-w -X github.com/instep/instep/internal/play/native.gameIndex=%d %s", t.Index, linkFlags),
		"-o", filepath.Join(work, file), ".")
	if err != nil {
		return "", "", fmt.Errorf("%w\nCC is %s: it must be a C compiler for %s/%s", err, compiler, system, arch)
	}
	built, err := os.ReadFile(filepath.Join(work, file))
	if err != nil {
		return "", "", err
	}
	library, header = filepath.Join(folder, file), filepath.Join(folder, name+".h")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", "", err
	}
	// An editor may have the old library loaded, and would crash if that file changed under it.
	if err := os.WriteFile(library+".new", built, 0o777); err != nil {
		return "", "", err
	}
	if err := os.Rename(library+".new", library); err != nil {
		return "", "", fmt.Errorf("%w: close the program that has it loaded", err)
	}
	return library, header, os.WriteFile(header, Header(t.Rules), 0o666)
}

// libraryOf returns a library's file name, Go's build mode for it, and the flags that give it the
// name by which programs will look for it.
func libraryOf(name, system string, archive bool) (file, mode, linkFlags string) {
	switch {
	case archive || system == "ios":
		return "lib" + name + ".a", "c-archive", ""
	case system == "windows":
		return name + ".dll", "c-shared", ""
	case system == "darwin":
		file = "lib" + name + ".dylib"
		return file, "c-shared", "-extldflags=-Wl,-install_name,@rpath/" + file
	}
	file = "lib" + name + ".so"
	return file, "c-shared", "-extldflags=-Wl,-soname," + file
}
