package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/instep/instep/internal/tools/source"
)

func TestNewModuleResolvesWithNoNetwork(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "My Game!")
	if ready, err := Write(t.Context(), dir, ""); err != nil || !ready {
		t.Fatalf("ready %v, error %v", ready, err)
	}
	for _, platform := range [][]string{nil, {"GOOS=js", "GOARCH=wasm"}} {
		deps, err := source.Go(t.Context(), dir, append(platform, "GOPROXY=off", "GOFLAGS=-mod=readonly"), "list", "-deps", ".")
		if err != nil || !strings.HasSuffix(deps, "example.com/my-game") {
			t.Fatalf("%v: %v\n%s", platform, err, deps)
		}
	}
	if game, _ := os.ReadFile(filepath.Join(dir, "game.go")); !strings.Contains(string(game), `"my-game"`) {
		t.Errorf("the game is not named after its folder:\n%s", game)
	}
}

func TestRefusalsWriteNothing(t *testing.T) {
	full := t.TempDir()
	file := filepath.Join(full, ".notes")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ dir, checkout, want string }{
		{full, "", "is not empty"},
		{file, "", "cannot be the game's folder"},
		{"", "", "name is empty"},
		{filepath.Join(full, "game"), full, "is not a checkout"},
		{filepath.Join(full, "game"), "no-such-folder", "is not a checkout"},
	} {
		if _, err := Write(t.Context(), c.dir, c.checkout); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Write(%q, %q) = %v, want %q", c.dir, c.checkout, err, c.want)
		}
	}
	if entries, _ := os.ReadDir(full); len(entries) != 1 {
		t.Errorf("the folder now holds %v", entries)
	}
}

func TestGameName(t *testing.T) {
	for folder, want := range map[string]string{"pong": "pong", `Space "Race" 2`: "space-race-2", "游戏": "game", "con": "game", "v1": "game", "-x-": "x"} {
		if got := gameName(folder); got != want {
			t.Errorf("gameName(%q) = %q, want %q", folder, got, want)
		}
	}
}

func TestPublishedLibraryIsRequiredByVersion(t *testing.T) {
	for _, lib := range []library{{version: "v1.2.3"}, {version: "v1.2.3", dir: checkoutAround("."), sums: "own sums\n"}} {
		files, err := lib.moduleFiles("example.com/x")
		mod := string(files["go.mod"])
		if err != nil || !strings.Contains(mod, modulePath+" v1.2.3") || strings.Contains(mod, "replace") || !strings.HasSuffix(string(files["go.sum"]), lib.sums) {
			t.Errorf("%+v: %v\n%s", lib, err, mod)
		}
	}
}
