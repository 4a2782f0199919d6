package insteptest_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/internal/testkit/randomgame"
	"github.com/instep/instep/internal/testkit/report"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
)

var (
	firstSeed = flag.Uint64("first", 1, "the seed of the first random scenario")
	seeds     = flag.Uint64("seeds", byLength[uint64](60, 500), "how many random scenarios to play")
	pictures  = flag.Bool("pictures", true, "judge the pictures and events of random scenarios, which doubles the time")
	also      = flag.String("also", "", "rules that are off, to check too: names with commas between them, or all")
)

// A played seat is one seat of a random scenario, after the match.
type played struct {
	insteptest.SeatReport
	scenario insteptest.Scenario
	tick     time.Duration
	series   report.Series
}

// had reports whether the seat had a fault of one of these kinds.
func (p played) had(kinds ...scenario.Kind) bool {
	return slices.ContainsFunc(p.scenario.Faults, func(f insteptest.Fault) bool {
		return slices.Contains(kinds, f.Kind) && scenario.Concerns(f, p.Seat)
	})
}

// lastSecond returns the mean of a figure over the last second of play.
func (p played) lastSecond(figure func(report.Point) float64) time.Duration {
	var sum, count float64
	for _, point := range slices.Backward(p.series.Points) {
		if v := figure(point); !math.IsNaN(v) && count < float64(time.Second/p.series.Step) {
			sum, count = sum+v, count+1
		}
	}
	return time.Duration(sum / max(count, 1) * float64(ms))
}

// seatRules must hold for every seat of every random scenario, beside agreement, which
// includes that no order is lost or doubled. One that is off is checked only with -also.
var seatRules = []struct {
	name   string
	on     bool
	broken func(played) bool
}{
	{"presses-once", true, func(p played) bool { return p.PressesDoubled > 0 }},
	{"orders-land", true, func(p played) bool {
		// The random games' bots stop giving orders in time for all to land.
		return p.scenario.Game == "random" && p.OrdersPending > 0 && !p.had(scenario.Restart, scenario.NewDevice, scenario.Leave)
	}},
	{"events-settle", true, func(p played) bool { return p.Picture.EventsUnsettled > 0 }},
	{"rows-once", true, func(p played) bool { return p.Picture.RowsTwice+p.Picture.RowsMissing > 0 }},
	{"rows-in-place", true, func(p played) bool { return p.Picture.RowsMisplaced > 0 }},
	{"events-once", true, func(p played) bool {
		// A press that misses its tick is predicted again, and so is its event.
		return p.Picture.EventsTwice > 0 && p.InputsMissed == 0 && !p.had(scenario.Corrupt, scenario.CrashServer)
	}},
	{"events-on-time", true, func(p played) bool {
		return p.Picture.EventEarlyMS > 2*p.tick.Seconds()*1000
	}},
	{"picture-recovers", false, func(p played) bool {
		link := p.scenario.Network
		limit := link.RTT + 2*link.Jitter + link.Blip + p.scenario.Settings.LateWindow + 3*p.tick + 400*ms
		return p.lastSecond(func(point report.Point) float64 { return point.Behind }) > limit && !p.had(scenario.Leave)
	}},
}

// recordLinks writes two recorded links like cellular ones: their rates wander, and at
// times they carry nothing. They are the same in every run.
func recordLinks(t testing.TB) (names []string) {
	for seed := range uint64(2) {
		r, text := rand.New(rand.NewPCG(seed, 7)), []byte(nil)
		for at, gap := 0.0, 5.0; at < 7000; at += gap * r.ExpFloat64() {
			gap = min(max(gap*(0.9+0.2*r.Float64()), 1), 15)
			if r.IntN(500) == 0 {
				at += 300 * r.Float64()
			}
			text = fmt.Appendln(text, int(at))
		}
		names = append(names, filepath.Join(t.TempDir(), fmt.Sprint("link", seed)))
		if err := os.WriteFile(names[seed], text, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return names
}

// randomScenario gives most seeds to random games, and few to the swarm, which costs most.
func randomScenario(t testing.TB, seed uint64, links []string) (instep.AnyGame, insteptest.Scenario) {
	config := randomgame.Random(seed)
	config.OrdersUntil = scenario.DamageEnds - time.Second
	game, fields := instep.AnyGame(config.Game()), []string{"Walkers[0].Orders", "Walkers[4].Orders"}
	switch seed % 8 {
	case 0:
		game, fields = swarm.Game, []string{"Kills[0]", "Kills[7]"}
	case 2, 6:
		game, fields = arena.Game, []string{"Ticks", "Ships[0].Score", "Ships[15].Health"}
	}
	return game, scenario.Random(rulesOf(t, game), fields, seed, links...)
}

func TestRandomScenariosAgree(t *testing.T) {
	links := recordLinks(t)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			game, s := randomScenario(t, seed, links)
			w := newWorld(t, game, s, sim.Hooks{Judge: *pictures})
			r := finish(t, s, w)
			for _, d := range r.Desyncs {
				if !slices.ContainsFunc(s.Faults, func(f insteptest.Fault) bool { return f.Kind == scenario.Corrupt && f.Seat == d.Seat }) {
					t.Errorf("false alarm: %v", d)
				}
			}
			for _, seat := range r.Seats {
				p := played{seat, s, time.Second / time.Duration(w.Spec().TickRate), w.Series(seat.Seat)}
				for _, rule := range seatRules {
					checked := rule.on || *also == "all" || slices.Contains(strings.Split(*also, ","), rule.name)
					if checked && rule.broken(p) {
						t.Errorf("seat %d breaks the rule %s, in %v of %s %s", seat.Seat, rule.name, *s.Mode, s.Game, w.Spec().Version)
					}
				}
			}
		})
	}
}

func TestRandomScenariosCoverEverything(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(1000) {
		_, s := randomScenario(t, seed, []string{"link"})
		seen[fmt.Sprint(s.Game, s.Mode, s.Simulate)] = true
		seen[fmt.Sprint(s.Mode, s.Network.Down > 0, s.Network.Blip > 0, s.Network.DownTrace)] = true
		for _, f := range s.Faults {
			seen[fmt.Sprint(s.Mode, f.Kind)] = true
		}
	}
	const games, setups, modes, links, kinds = 3, 3*3 + 1, 4, 4, 15
	if want := games*setups + modes*(links+kinds); len(seen) != want {
		t.Errorf("%d combinations, want %d: %v", len(seen), want, seen)
	}
}
