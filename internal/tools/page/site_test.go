package page

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/instep/instep/examples/arena"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var wasm = bytes.Repeat([]byte("\x00asm"), 1000)

func writeSite(t *testing.T, dir string, set map[string]string) Files {
	t.Helper()
	check(t, CheckFolder(dir))
	files, err := Site(Config{Game: Drawn{arena.Game, arena.Drawing}, Name: "arena", Client: Client{Wasm: wasm}}, dir, set)
	check(t, err)
	check(t, files.Write(dir))
	return files
}

func TestSiteHasAllThatItLoadsAndNoLab(t *testing.T) {
	files := writeSite(t, filepath.Join(t.TempDir(), "new", "site"), nil)
	loads := regexp.MustCompile(`(?m)^(?:import|export) .* from "(.*)";|(?:src|href)="(.*?)"`)
	for name, text := range files {
		for _, m := range loads.FindAllSubmatch(text, -1) {
			if target := path.Join(path.Dir(name), string(m[1])+string(m[2])); files[target] == nil || bytes.HasPrefix(m[2], []byte("/")) {
				t.Errorf("%s loads %s, which is not in the folder", name, m[0])
			}
		}
		if strings.HasPrefix(name, "lab") {
			t.Errorf("it has %s", name)
		}
	}
	if files["game/draw.js"] == nil {
		t.Error("it has no drawing")
	}
}

func TestBuildingAgainKeepsTheConfig(t *testing.T) {
	dir := t.TempDir()
	config := filepath.Join(dir, configName)
	first := writeSite(t, dir, map[string]string{"server": "https://a.example", "tokenURL": `/t?"$1"`})
	check(t, os.WriteFile(config, append(first[configName], "// mine"...), 0o666))
	got := string(writeSite(t, dir, map[string]string{"server": "https://b.example"})[configName])
	for _, want := range []string{`server = "https://b.example";`, `tokenURL = "/t?\"$1\"";`, "// mine"} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in\n%s", want, got)
		}
	}

	check(t, os.WriteFile(config, []byte("export let server"), 0o666))
	if _, err := Site(Config{Game: arena.Game}, dir, map[string]string{"server": ""}); err == nil || !strings.Contains(err.Error(), "by hand") {
		t.Errorf("a flag that cannot be set gives %v", err)
	}
}

func TestHostedFolderIsCompressedAndCached(t *testing.T) {
	dir := t.TempDir()
	writeSite(t, dir, nil)
	check(t, Files{".env": []byte("secret"), ".git/config": []byte("secret")}.Write(dir))
	files, err := ReadFolder(dir)
	check(t, err)
	handler := files.Handler()
	get := func(url string, header ...string) *httptest.ResponseRecorder {
		w, r := httptest.NewRecorder(), httptest.NewRequest("GET", url, nil)
		for pair := range slices.Chunk(header, 2) {
			r.Header.Set(pair[0], pair[1])
		}
		handler.ServeHTTP(w, r)
		return w
	}

	var settings struct{ Client string }
	check(t, json.Unmarshal(get("/page.json").Body.Bytes(), &settings))
	w := get("/"+settings.Client, "Accept-Encoding", "br, gzip;q=0.8")
	unpacker, err := gzip.NewReader(w.Body)
	check(t, err)
	got, err := io.ReadAll(unpacker)
	if h := w.Header(); err != nil || !bytes.Equal(got, wasm) || h.Get("Content-Type") != "application/wasm" || !strings.Contains(h.Get("Cache-Control"), "immutable") {
		t.Errorf("%v: %v", h, err)
	}
	if w := get("/client.wasm?v=old", "Accept-Encoding", "gzip;q=0"); !bytes.Equal(w.Body.Bytes(), wasm) || w.Header().Get("Cache-Control") != "no-cache" {
		t.Errorf("without gzip, and for another version: %v", w.Header())
	}
	if w := get("/", "If-None-Match", get("/").Header().Get("ETag")); w.Code != http.StatusNotModified {
		t.Errorf("a second visit gets %d", w.Code)
	}
	for _, url := range []string{"/.env", "/.git/config", "/lib/", "/missing"} {
		if w := get(url); w.Code != http.StatusNotFound {
			t.Errorf("%s gets %d", url, w.Code)
		}
	}
}
