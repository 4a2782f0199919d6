package page

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instep/instep/internal/tools/source"
)

const (
	clientName = "client.wasm"
	loaderName = "wasm_exec.js"
	internals  = "github.com/instep/instep/internal/"
)

// A Client is this program compiled for a browser.
type Client struct {
	Wasm   []byte
	Loader []byte // the wasm_exec.js of the Go that compiled it
}

// Files returns the client as the JavaScript package loads it.
func (c Client) Files() Files { return Files{clientName: c.Wasm, loaderName: c.Loader} }

// OwnClient returns the running program's browser client. It is built from the
// program's source, unless that has gone and the program came with one.
func OwnClient(ctx context.Context, program source.Program) (Client, error) {
	exe, err := os.Executable()
	if err == nil {
		exe, err = filepath.EvalSymlinks(exe)
	}
	if err != nil {
		return Client{}, err
	}
	shipped := strings.TrimSuffix(exe, ".exe") + ".wasm"
	client, shippedErr := readClient(shipped, filepath.Join(filepath.Dir(exe), loaderName))
	if shippedErr == nil && (program.Dir == "" || !source.HaveGo()) {
		return client, nil
	}
	client, err = build(ctx, program)
	if err != nil && errors.Is(err, source.ErrMissing) {
		err = fmt.Errorf("%w; or put %s and %s beside the program", err, filepath.Base(shipped), loaderName)
	}
	if err != nil {
		return Client{}, fmt.Errorf("building the browser client: %w", err)
	}
	return client, nil
}

// PlayOnly returns the program whose client leaves out what a site never calls: see bridge.PlayOnly.
func PlayOnly(program source.Program) source.Program {
	program.Tags = strings.TrimPrefix(program.Tags+",instep_playonly", ",")
	return program
}

// build runs the go command every time. Only it can tell whether the cached file
// is out of date, and it takes a fraction of a second if it is not.
func build(ctx context.Context, program source.Program) (Client, error) {
	dir, err := program.Find(ctx)
	if err != nil {
		return Client{}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	wasm := filepath.Join(cache, "instep", fmt.Sprintf("%.8x.wasm", sha256.Sum256([]byte(dir+"\x00"+program.Tags))))
	args := slices.Concat([]string{"build", "-trimpath", "-buildvcs=false", "-tags=" + program.Tags, "-ldflags=-s -w"}, inlining(), []string{"-o", wasm, "."})
	_, err = source.Go(ctx, dir, []string{"GOOS=js", "GOARCH=wasm"}, args...)
	if err != nil {
		return Client{}, err
	}
	root, err := source.Go(ctx, dir, nil, "env", "GOROOT")
	if err != nil {
		return Client{}, err
	}
	return readClient(wasm, filepath.Join(root, "lib", "wasm", loaderName))
}

// inlining returns the flags that turn inlining off where it buys little speed, since it
// makes a client a tenth larger. It stays on in the game and in what runs for each entity.
func inlining() (flags []string) {
	for _, packages := range []string{"std", internals + "..."} {
		flags = append(flags, "-gcflags="+packages+"=-l")
	}
	for _, packages := range []string{
		"math/...", "cmp", "iter", "slices", "encoding/binary",
		internals + "base/...", internals + "state/...",
	} {
		flags = append(flags, "-gcflags="+packages+"=") // a later flag overrides an earlier one
	}
	return flags
}

func readClient(wasm, loader string) (c Client, err error) {
	c.Wasm, err = os.ReadFile(wasm)
	if err != nil {
		return c, err
	}
	c.Wasm, err = joinData(c.Wasm)
	if err != nil {
		return c, fmt.Errorf("%s: %w", wasm, err)
	}
	c.Loader, err = os.ReadFile(loader)
	return c, err
}
