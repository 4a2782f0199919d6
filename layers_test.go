package instep_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/instep/instep"

// layers lists every package from the bottom up, as docs/architecture.md does. A
// name stands for the folders below it too, unless one has a line of its own.
var layers = []struct{ name, packages string }{
	{"base", "fixed internal/base/bits internal/base/ring internal/state/schema internal/base/hook"},
	{"vocabulary", "."},
	{"rules", "internal/state/rules"},
	{"parts", `internal/protocol/link internal/protocol/wire internal/protocol/match internal/protocol/matchlog internal/state/snapshot internal/core/timeline
		internal/protocol/clock internal/state/delta internal/state/view internal/state/owned`},
	{"cores", "internal/core/room internal/core/player"},
	{"I/O", `internal/serve/transport internal/play/dial internal/testkit/simnet internal/protocol/record internal/serve/store internal/serve/cluster
		internal/play/guess internal/play/trace internal/testkit/tomlfile internal/serve/token internal/serve/quota internal/tools/source`},
	{"drivers", `client internal/play/session server internal/serve/host internal/serve/api internal/serve/tunnel internal/serve/ledger
		internal/serve/webhook internal/serve/metrics internal/serve/dashboard replay internal/play/playback insteptest internal/testkit/sim
		internal/testkit/scenario internal/testkit/meter internal/testkit/report internal/testkit/check internal/testkit/bots internal/play/browser internal/tools/page`},
	{"commands", "cli internal/tools/command internal/tools/demo internal/tools/scaffold internal/tools/vet internal/tools/csharp"},
	{"programs", "cmd examples sdk internal/tools/scaffold/starter internal/e2e/portable internal/e2e/release internal/e2e/crashtest"},
}

// layerOf returns the index in layers of a package, or -1.
func layerOf(path string) int {
	for dir := "./" + strings.TrimPrefix(strings.TrimPrefix(path, module), "/"); ; {
		name := strings.TrimPrefix(strings.TrimSuffix(dir, "/"), "./")
		for i, l := range layers {
			if slices.Contains(strings.Fields(l.packages), name) {
				return i
			}
		}
		cut := strings.LastIndex(dir, "/")
		if cut <= 1 {
			return -1
		}
		dir = dir[:cut]
	}
}

func TestImportsPointDown(t *testing.T) {
	cores := layerOf(module + "/internal/core/room")
	for _, target := range [][]string{nil, {"GOOS=js", "GOARCH=wasm"}} {
		list := exec.Command("go", "list", "-e", "-json=ImportPath,Imports", "./...")
		list.Env = append(os.Environ(), target...)
		out, err := list.Output()
		if err != nil || len(out) == 0 {
			t.Fatalf("go list: %v", err)
		}
		for packages := json.NewDecoder(strings.NewReader(string(out))); packages.More(); {
			var p struct {
				ImportPath string
				Imports    []string
			}
			if err := packages.Decode(&p); err != nil {
				t.Fatal(err)
			}
			own := layerOf(p.ImportPath)
			if own < 0 {
				t.Errorf("%s is in no layer", p.ImportPath)
				continue
			}
			for _, path := range p.Imports {
				if strings.HasPrefix(path, module) && layerOf(path) > own {
					t.Errorf("%s (%s) imports %s (%s)", p.ImportPath, layers[own].name, path, layers[layerOf(path)].name)
				}
				if own <= cores && slices.Contains([]string{"os", "net", "net/http", "syscall", "crypto/rand", "math/rand", "math/rand/v2"}, path) {
					t.Errorf("%s imports %s: a core takes packets, time and randomness as arguments", p.ImportPath, path)
				}
			}
		}
	}
}
