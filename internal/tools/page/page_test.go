package page

import (
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/instep/instep/examples/arena"
)

func TestDrawingIsFoundAtTheTopOrInAFolder(t *testing.T) {
	for _, folder := range []string{"", "web/"} {
		files := fstest.MapFS{folder + "draw.js": {Data: []byte("drawing")}, folder + "art/ship.svg": {Data: []byte("ship")}}
		handler, err := New(Config{Game: Drawn{arena.Game, files}, Name: "</script>", Client: Client{Wasm: []byte("\x00asm")}})
		if err != nil {
			t.Fatal(err)
		}
		for path, want := range map[string][2]string{
			"/":                  {"text/html", "<canvas"},
			"/page.json":         {"application/json", `"drawing":"./game/draw.js"`},
			"/lib/index.js":      {"text/javascript", "loadGame"},
			"/client.wasm":       {"application/wasm", "\x00asm"},
			"/game/draw.js":      {"text/javascript", "drawing"},
			"/game/art/ship.svg": {"image/svg+xml", "ship"},
		} {
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, httptest.NewRequest("GET", path, nil))
			if kind := w.Header().Get("Content-Type"); !strings.HasPrefix(kind, want[0]) || !strings.Contains(w.Body.String(), want[1]) {
				t.Errorf("%s is %d %s %.80q, want %q", path, w.Code, kind, w.Body, want)
			}
		}
	}
}

func TestDrawingWithNoDrawJSIsRefused(t *testing.T) {
	_, err := New(Config{Game: Drawn{arena.Game, fstest.MapFS{"paint.js": {}}}, Name: "arena"})
	if err == nil || !strings.Contains(err.Error(), "no draw.js") {
		t.Errorf("got %v", err)
	}
}
