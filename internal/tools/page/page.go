// Package page serves the web page on which any game can be played, and builds
// the WebAssembly that the page runs. Package browser is what goes into that.
package page

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/instep/instep"
)

//go:embed static
var static embed.FS

// Nothing but the page's own files may run, whatever a name in a match holds.
// Sockets are free, since WebTransport has a port of its own.
const policy = "default-src 'self' data: blob:; script-src 'self' 'unsafe-eval'; connect-src *; frame-ancestors 'self'"

// Drawn is a game with its drawing: draw.js, and whatever that loads.
type Drawn struct {
	instep.AnyGame
	Files fs.FS
}

// Config says what a page shows.
type Config struct {
	Game   instep.AnyGame // with a drawing if it is a Drawn
	Name   string
	Mode   instep.Mode // the one that the page starts in
	Client Client
	Replay []byte // if set, the page shows this file and joins no match
}

// New returns the page's handler. To play, the page also needs the routes of
// package server, and POST /match?mode=MODE to answer with a match's ID.
func New(c Config) (http.Handler, error) {
	mux := http.NewServeMux()
	settings := map[string]any{"game": c.Name, "mode": c.Mode, "replay": c.Replay != nil}
	if drawn, ok := c.Game.(Drawn); ok && drawn.Files != nil {
		files, err := folderOfDrawing(drawn.Files)
		if err != nil {
			return nil, fmt.Errorf("the drawing of %s: %w", c.Name, err)
		}
		settings["drawing"] = "./game/draw.js"
		mux.Handle("GET /game/", http.StripPrefix("/game", http.FileServerFS(files)))
	}
	settingsJSON, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	for name, data := range map[string][]byte{"page.json": settingsJSON, "client.wasm": c.Client.Wasm, "wasm_exec.js": c.Client.Loader, "replay": c.Replay} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
		})
	}
	files, _ := fs.Sub(static, "static")
	mux.Handle("GET /", http.FileServerFS(files))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cache-Control", "no-cache") // the next run may have other rules
		if strings.HasSuffix(r.URL.Path, ".js") {
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8") // Windows's registry may say otherwise
		}
		mux.ServeHTTP(w, r)
	}), nil
}

// folderOfDrawing returns the folder that holds draw.js. go:embed keeps the
// folder's own name in its paths, so that may be one level down.
func folderOfDrawing(files fs.FS) (fs.FS, error) {
	for _, pattern := range []string{"draw.js", "*/draw.js"} {
		if found, _ := fs.Glob(files, pattern); len(found) > 0 {
			return fs.Sub(files, path.Dir(found[0]))
		}
	}
	return nil, errors.New("it has no draw.js: embed that file, or the folder that holds it")
}
