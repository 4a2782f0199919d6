package session

import (
	"io/fs"
	"syscall/js"
)

// A page keeps its ticket in sessionStorage, which outlives a reload and is each
// tab's own. That is too small for snapshots, and the server has those.
func keepSnapshots(*Config) {}

func storage(method, dir, name string, value ...any) (result js.Value, err error) {
	defer func() {
		if recover() != nil { // a worker has no storage, and a user may forbid it
			err = fs.ErrPermission
		}
	}()
	// Get would not survive the exception, and Call does.
	store := js.Global().Get("Reflect").Call("get", js.Global(), "sessionStorage")
	return store.Call(method, append([]any{dir + "/" + name}, value...)...), nil
}

func readFile(dir, name string) ([]byte, error) {
	text, err := storage("getItem", dir, name)
	if err != nil || text.IsNull() {
		return nil, fs.ErrNotExist
	}
	return []byte(text.String()), nil
}

// writeFile never fails: a page without storage can still play.
func writeFile(dir, name string, b []byte) error {
	_, _ = storage("setItem", dir, name, string(b))
	return nil
}

func removeFile(dir, name string) { _, _ = storage("removeItem", dir, name) }
