package sim_test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
)

var pin = flag.Bool("pin", false, "record testdata/pinned.txt")

// A change of structure must leave every packet and every report as it was.
func TestBehaviourIsPinned(t *testing.T) {
	var lines []string
	covered := map[string]bool{}
	for seed := range uint64(160) {
		g, fields := instep.AnyGame(arena.Game), []string{"Ticks"}
		if seed%4 == 3 {
			g, fields = swarm.Game, nil
		}
		r, _ := rules.Of(g)
		s := scenario.Random(r, fields, seed)
		packets := sha256.New()
		report, err := json.Marshal(start(t, g, s, sim.Hooks{Packet: func(p sim.Packet) []byte {
			fmt.Fprintln(packets, p.Seat, p.Up, int64(p.At), len(p.Data))
			packets.Write(p.Data)
			return p.Data
		}}).Finish())
		if err != nil {
			t.Fatal(err)
		}
		covered[fmt.Sprint(*s.Mode, s.Simulate)] = true
		lines = append(lines, fmt.Sprintf("%d %s %v %s packets=%.8x report=%.8x", seed, r.Name, *s.Mode, s.Simulate, packets.Sum(nil), sha256.Sum256(report)))
	}
	if len(covered) < 10 {
		t.Errorf("only these modes and settings were played: %v", covered)
	}
	if *pin {
		if err := os.WriteFile("testdata/pinned.txt", []byte(strings.Join(lines, "\n")), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	pinned, err := os.ReadFile("testdata/pinned.txt")
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range strings.Split(string(pinned), "\n") {
		if lines[i] != want {
			t.Errorf("got  %s\nwant %s", lines[i], want)
		}
	}
}
