package page

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/instep/instep/internal/tools/source"
)

func TestStrippedClientRunsAndKeepsTheGamesLines(t *testing.T) {
	if os.Getenv("INSTEP_WEB") == "" {
		t.Skip("it builds WebAssembly and runs it in Node: set INSTEP_WEB=1, as .ci/web does")
	}
	full, err := build(t.Context(), source.Program{Dir: "testdata/panics"})
	check(t, err)
	root, err := source.Go(t.Context(), "", nil, "env", "GOROOT")
	check(t, err)
	stripped, dir := full.Stripped("example.com/game"), t.TempDir()
	check(t, stripped.Files().Write(dir))

	node := exec.Command("node", filepath.Join(root, "lib/wasm/wasm_exec_node.js"), filepath.Join(dir, clientName))
	node.Env = []string{} // Go's WebAssembly has room for only a small one
	out, err := node.CombinedOutput()
	if want := "the game panicked: strings: negative Repeat count (at main.go:21 <nil> false"; err != nil || strings.TrimSpace(string(out)) != want {
		t.Errorf("%v: it printed\n%s\nwant\n%s", err, out, want)
	}
	if before, after := len(compress(full.Wasm)), len(compress(stripped.Wasm)); after > before*95/100 {
		t.Errorf("stripping took it from %d bytes to %d: has Go's version or its table changed?", before, after)
	}
}

func TestOnlyLibraryCodeOfAKnownGoIsStripped(t *testing.T) {
	for function, want := range map[string]bool{
		"runtime.gcStart": true, "encoding/json.(*decodeState).value": true, "slices.Sort[example.com/game.T]": true,
		internals + "core/player.New": true,
		"main.step":                   false, "coins/rules.Step": false, "coins.Step": false, "example.com/physics.Move": false,
		"github.com/instep/instep/fixed.Num.Div": false,
	} {
		if isLibrary(function, "coins") != want {
			t.Errorf("isLibrary(%q) is not %v", function, want)
		}
	}
	for _, module := range []string{"", versionLabel + "\x08go1.27.0" + tableMagic, versionLabel + "\x08go1.26.0" + tableMagic + "\xff"} {
		if got := (Client{Wasm: []byte(module)}).Stripped("coins"); !bytes.Equal(got.Wasm, []byte(module)) {
			t.Errorf("%q was changed to %q", module, got.Wasm)
		}
	}
}
