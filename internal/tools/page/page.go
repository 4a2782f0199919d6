// Package page makes the web pages on which any game can be played, and builds the
// WebAssembly that they run. The lab is the page of demo and replay watch. A site is what
// build web writes: the same game without the lab's panel. Both are built on sdk/js.
package page

import (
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
	"github.com/instep/instep/internal/play/impair"
	sdk "github.com/instep/instep/sdk/js"
)

//go:embed static
var embedded embed.FS

var static, _ = fs.Sub(embedded, "static")

// The lab runs only its own files, whatever a name in a match holds. It may connect
// anywhere, since WebTransport has a port of its own.
const policy = "default-src 'self' data: blob:; script-src 'self' 'unsafe-eval'; worker-src 'self' data:; connect-src *; frame-ancestors 'self'"

const settingsName = "page.json"

// Drawn is a game with its drawing: draw.js, and whatever that loads.
type Drawn struct {
	instep.AnyGame
	Files fs.FS
}

// Config says what a page shows.
type Config struct {
	Game   instep.AnyGame // with a drawing if it is a Drawn
	Name   string
	Client Client

	// For the lab only.
	Mode   instep.Mode // the one that it starts in
	Replay []byte      // if set, it shows this file and joins no match
}

// New returns the lab's handler. To play, the lab also needs the routes of package
// server, and POST /match?mode=MODE&id=ID to answer with a match's ID.
func New(c Config) (http.Handler, error) {
	files, drawing, err := c.common(map[string]any{"mode": c.Mode, "replay": c.Replay != nil, "presets": presets()})
	if err != nil {
		return nil, err
	}
	if err := files.add(static, "", "lab.html", "lab"); err != nil {
		return nil, err
	}
	files["index.html"], files["replay"] = files["lab.html"], c.Replay

	mux := http.NewServeMux()
	mux.Handle("GET /", files.Handler())
	if drawing != nil { // read at each request, since it may be a folder that is being edited
		mux.Handle("GET /game/", http.StripPrefix("/game", http.FileServerFS(drawing)))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cache-Control", "no-cache")
		if strings.HasSuffix(r.URL.Path, ".js") {
			w.Header().Set("Content-Type", javaScript)
		}
		mux.ServeHTTP(w, r)
	}), nil
}

// common returns the files of both pages, with some more settings in page.json, and the
// folder of the game's drawing, which may be nil.
func (c Config) common(settings map[string]any) (files Files, drawing fs.FS, err error) {
	settings["game"], settings["client"] = c.Name, clientName+"?v="+fingerprint(c.Client.Wasm)
	if drawn, ok := c.Game.(Drawn); ok && drawn.Files != nil {
		drawing, err = folderOfDrawing(drawn.Files)
		if err != nil {
			return nil, nil, fmt.Errorf("the drawing of %s: %w", c.Name, err)
		}
		settings["drawing"] = "./game/draw.js"
	}
	files = c.Client.Files()
	files[settingsName], err = json.Marshal(settings)
	return files, drawing, errors.Join(err, files.add(static, "", "icon.svg", "page"), files.add(sdk.Files, "", "lib"))
}

// presets returns the named links, in the form that the JavaScript package's impair takes.
func presets() (all []map[string]any) {
	ms := time.Duration.Milliseconds
	for _, p := range impair.Presets {
		all = append(all, map[string]any{"name": p.Name, "title": p.Title, "link": map[string]any{
			"rtt": ms(p.RTT), "jitter": ms(p.Jitter), "loss": p.Loss, "burst": p.Burst,
			"up": p.Up, "down": p.Down, "queue": p.Queue, "blip": ms(p.Blip), "blipEvery": ms(p.BlipEvery),
		}})
	}
	return all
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
