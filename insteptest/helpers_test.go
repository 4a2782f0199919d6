package insteptest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/sim"
)

const ms = time.Millisecond

var typical = insteptest.Network{RTT: 100 * ms, Jitter: 20 * ms, Loss: 0.05}

// byLength chooses the size of a test: the full one only with INSTEP_LONG=1.
func byLength[T any](usual, long T) T {
	if os.Getenv("INSTEP_LONG") != "" {
		return long
	}
	return usual
}

func rulesOf(t testing.TB, game instep.AnyGame) *rules.Rules {
	t.Helper()
	r, err := rules.Of(game)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// realInputs returns recordings of people playing, if they are at hand. Without
// them the arena's Bot plays.
func realInputs() []string {
	names, _ := filepath.Glob("../../shared/traces/*.jsonl")
	return names
}

func newWorld(t testing.TB, game instep.AnyGame, s insteptest.Scenario, hooks sim.Hooks) *sim.World {
	t.Helper()
	w, err := sim.New(game, s, hooks)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// play fails the test unless all agree.
func play(t testing.TB, game instep.AnyGame, s insteptest.Scenario) *insteptest.Report {
	t.Helper()
	return finish(t, s, newWorld(t, game, s, sim.Hooks{Judge: true}))
}

// finish is play for a world that has begun. If the test fails, then or later,
// it logs the scenario as a file for the sim command.
func finish(t testing.TB, s insteptest.Scenario, w *sim.World) *insteptest.Report {
	t.Helper()
	r := w.Finish()
	s.Game = w.Spec().Game
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("\n%v\n%v", s, r)
		}
	})
	if !r.Agree {
		t.Fatalf("no agreement: %q", r.Problems)
	}
	return r
}

// eachSetup runs a test for every mode, and every simulate setting that it allows.
func eachSetup(t *testing.T, test func(*testing.T, insteptest.Scenario)) {
	for mode := range instep.StateSync + 1 {
		for _, simulate := range []match.Simulate{match.Off, match.OnDemand, match.Live} {
			if mode != instep.StateSync || simulate == match.Live {
				t.Run(fmt.Sprint(mode, "/", simulate), func(t *testing.T) {
					t.Parallel()
					test(t, insteptest.Scenario{Mode: &mode, Simulate: simulate, Seed: 1})
				})
			}
		}
	}
}

func eachMode(t *testing.T, test func(*testing.T, insteptest.Scenario), modes ...instep.Mode) {
	for _, mode := range modes {
		t.Run(mode.String(), func(t *testing.T) {
			t.Parallel()
			test(t, insteptest.Scenario{Mode: &mode, Seed: 1})
		})
	}
}

// smooth fails the test if a seat stalled, or lost or doubled a press.
func smooth(t testing.TB, seats ...insteptest.SeatReport) {
	t.Helper()
	for _, s := range seats {
		if s.Stalls+s.PressesLost+s.PressesDoubled > 0 {
			t.Errorf("seat %d: %d stalls, %d presses lost, %d doubled", s.Seat, s.Stalls, s.PressesLost, s.PressesDoubled)
		}
	}
}
