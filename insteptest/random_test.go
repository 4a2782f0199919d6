package insteptest_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/internal/testkit/scenario"
)

var (
	firstSeed = flag.Uint64("first", 1, "the seed of the first random scenario")
	seeds     = flag.Uint64("seeds", byLength[uint64](60, 500), "how many random scenarios to play")
)

// randomScenario gives a quarter of the seeds to the swarm, which costs more.
func randomScenario(t testing.TB, seed uint64) (instep.AnyGame, insteptest.Scenario) {
	if seed%4 == 0 {
		return swarm.Game, scenario.Random(rulesOf(t, swarm.Game), []string{"Kills[0]", "Kills[7]"}, seed)
	}
	return arena.Game, scenario.Random(rulesOf(t, arena.Game), []string{"Ticks", "Ships[0].Score", "Ships[15].Health"}, seed)
}

func TestRandomScenariosAgree(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			game, s := randomScenario(t, seed)
			r := play(t, game, s)
			for _, d := range r.Desyncs {
				if !slices.ContainsFunc(s.Faults, func(f insteptest.Fault) bool { return f.Kind == scenario.Corrupt && f.Seat == d.Seat }) {
					t.Errorf("false alarm: %v", d)
				}
			}
			for _, seat := range r.Seats {
				if seat.PressesDoubled > 0 {
					t.Errorf("seat %d: %d presses doubled", seat.Seat, seat.PressesDoubled)
				}
			}
		})
	}
}

func TestRandomScenariosCoverEverything(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(500) {
		_, s := randomScenario(t, seed)
		seen[fmt.Sprint(s.Game, s.Mode, s.Simulate)] = true
		for _, f := range s.Faults {
			seen[fmt.Sprint(s.Mode, f.Kind)] = true
		}
	}
	const games, setups, modes, kinds = 2, 3*3 + 1, 4, 13
	if want := games*setups + modes*kinds; len(seen) != want {
		t.Errorf("%d combinations, want %d: %v", len(seen), want, seen)
	}
}
