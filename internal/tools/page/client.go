package page

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/instep/instep/internal/tools/source"
)

const loaderName = "wasm_exec.js"

// A Client is this program compiled for a browser.
type Client struct {
	Wasm   []byte
	Loader []byte // the wasm_exec.js of the Go that compiled it
}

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

// build runs the go command every time. That is the only judge of whether the
// cached file is stale, and takes a fraction of a second to find that it is not.
func build(ctx context.Context, program source.Program) (Client, error) {
	dir, err := program.Find(ctx)
	if err != nil {
		return Client{}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	wasm := filepath.Join(cache, "instep", fmt.Sprintf("%.8x.wasm", sha256.Sum256([]byte(dir))))
	_, err = source.Go(ctx, dir, []string{"GOOS=js", "GOARCH=wasm"},
		"build", "-buildvcs=false", "-tags="+program.Tags, "-ldflags=-s -w", "-o", wasm, ".")
	if err != nil {
		return Client{}, err
	}
	root, err := source.Go(ctx, dir, nil, "env", "GOROOT")
	if err != nil {
		return Client{}, err
	}
	return readClient(wasm, filepath.Join(root, "lib", "wasm", loaderName))
}

func readClient(wasm, loader string) (c Client, err error) {
	c.Wasm, err = os.ReadFile(wasm)
	if err == nil {
		c.Loader, err = os.ReadFile(loader)
	}
	return c, err
}
