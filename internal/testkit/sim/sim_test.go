package sim_test

import (
	"context"
	"encoding/xml"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/meter"
	"github.com/instep/instep/internal/testkit/randomgame"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/internal/testkit/simnet"
)

const ms, second = time.Millisecond, time.Second

var game, _ = rules.Of(arena.Game)

// short is ten seconds of three players on a steady link.
func short(faults ...scenario.Fault) scenario.Scenario {
	return scenario.Scenario{Players: 3, Duration: 10 * second, Network: simnet.Conditions{RTT: 60 * ms}, Faults: faults}
}

func start(t *testing.T, game instep.AnyGame, s scenario.Scenario, hooks sim.Hooks) *sim.World {
	t.Helper()
	w, err := sim.New(game, s, hooks)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestOneSeedGivesOneMatch(t *testing.T) {
	for seed := range uint64(8) {
		s := scenario.Random(game, []string{"Ticks"}, seed)
		first, again := start(t, arena.Game, s, sim.Hooks{}).Finish(), start(t, arena.Game, s, sim.Hooks{}).Finish()
		if !reflect.DeepEqual(first, again) {
			t.Fatalf("seed %d:\n%v\n%v", seed, first, again)
		}
		s.Seed++
		if start(t, arena.Game, s, sim.Hooks{}).Finish().FinalHash == first.FinalHash {
			t.Errorf("seeds %d and %d give one hash", seed, s.Seed)
		}
	}
}

func TestDisagreementIsExplained(t *testing.T) {
	var steps uint32
	impure, panics := arena.Game, arena.Game
	impure.Step = func(s *arena.State, _ *instep.Frame[arena.Input]) { steps++; s.Ticks = steps }
	panics.Step = func(_ *arena.State, f *instep.Frame[arena.Input]) { _ = f.Seats[f.Tick] }
	for want, c := range map[string]struct {
		game  instep.AnyGame
		fault scenario.Fault
	}{
		"seat 1: it got to tick 90":         {arena.Game, scenario.Fault{At: 3 * second, Kind: scenario.Cut, Seat: 1}},
		"seat 1: it got to tick 270":        {arena.Game, scenario.Fault{At: 9 * second, Kind: scenario.Cut, Seat: 1, For: 12 * second}},
		"seat 2: its client is not running": {arena.Game, scenario.Fault{At: 3 * second, Kind: scenario.Restart, Seat: 2, For: time.Hour}},
		"the match stood still at tick":     {arena.Game, scenario.Fault{At: second, Kind: scenario.FreezeServer}},
		"seat 0: at tick 300, Ticks is":     {impure, scenario.Fault{Kind: scenario.Rebind}},
		"tick 16: ":                         {panics, scenario.Fault{Kind: scenario.Rebind}},
	} {
		if r := start(t, c.game, short(c.fault), sim.Hooks{}).Finish(); r.Agree || !strings.HasPrefix(r.Problems[0], want) {
			t.Errorf("want %q:\n%v", want, r)
		}
	}
}

func TestSeatsComeAndGoWhenTold(t *testing.T) {
	changes := map[instep.Presence][]int{} // of seat 0, in seconds
	r := start(t, arena.Game, short(
		scenario.Fault{At: 2 * second, Kind: scenario.Join},
		scenario.Fault{At: 5 * second, Kind: scenario.Leave},
		scenario.Fault{At: 7 * second, Kind: scenario.Join},
		scenario.Fault{At: 9 * second, Kind: scenario.Leave, Seat: 2},
		scenario.Fault{At: time.Minute, Kind: scenario.Leave, Seat: 1},
	), sim.Hooks{Final: func(tick instep.Tick, _ *schema.State, frame []rules.Entry) {
		if p := frame[0].Presence; p == instep.Joined || p == instep.Left {
			changes[p] = append(changes[p], int(tick/30))
		}
	}}).Finish()
	if !r.Agree || !slices.Equal(changes[instep.Joined], []int{2, 7}) || !slices.Equal(changes[instep.Left], []int{5}) ||
		len(r.Notes) != 1 || !strings.HasPrefix(r.Notes[0], "fault 5 (leave at 1m0s) did not happen") {
		t.Errorf("%v\n%v", changes, r)
	}
}

func TestAGameThatEndsFirstFixesTheFinalTick(t *testing.T) {
	ends := arena.Game
	ends.Step = func(s *arena.State, f *instep.Frame[arena.Input]) {
		arena.Game.Step(s, f)
		if f.Tick == 100 {
			f.End(nil)
		}
	}
	for mode := range instep.StateSync + 1 {
		s := short(scenario.Fault{Kind: scenario.Spectate, Delay: 20 * second})
		s.Mode = &mode
		w := start(t, ends, s, sim.Hooks{})
		if r := w.Finish(); !r.Agree || r.FinalTick != 100 || r.Seats[0].Stalls > 0 || w.Now() < 23*second {
			t.Errorf("%v, after %v:\n%v", mode, w.Now(), r)
		}
	}
}

func TestFiguresMatchWhatWasDone(t *testing.T) {
	s := short(
		scenario.Fault{At: 3 * second, Kind: scenario.Cut, Seat: 1, For: 3 * second},
		scenario.Fault{At: 3 * second, Kind: scenario.Freeze, Seat: 2, For: 3 * second})
	s.InputDelay = 3
	var sent float64
	w := start(t, arena.Game, s, sim.Hooks{Packet: func(p sim.Packet) []byte {
		if p.Up && p.Seat == 0 {
			sent += float64(len(p.Data))
		}
		return p.Data
	}})
	r := w.Finish()
	sound, cut, frozen := r.Seats[0], r.Seats[1], r.Seats[2]
	for name, c := range map[string]struct{ got, want, slack float64 }{
		"latency of three ticks' delay":   {sound.InputLatencyMS, 115, 20},
		"bytes":                           {sound.UpBytesPerS, sent / w.Now().Seconds(), 30},
		"no outage":                       {sound.RecoveredMS + float64(sound.InputsMissed+sound.Stalls), 0, 0},
		"a stall past the prediction":     {cut.StalledMS, 2500, 400},
		"inputs missed in a cut":          {float64(cut.InputsMissed), 100, 15},
		"inputs missed in a freeze":       {float64(frozen.InputsMissed), 95, 15},
		"no stall counted in a freeze":    {frozen.StalledMS, 0, 200},
		"a round trip or more to recover": {cut.RecoveredMS, 500, 440},
	} {
		if math.Abs(c.got-c.want) > c.slack {
			t.Errorf("%s: got %v, want %v ± %v", name, c.got, c.want, c.slack)
		}
	}
}

// On real sockets a meter has no log, and must come to the same figures.
func TestAMeterWithoutTheLogAgrees(t *testing.T) {
	for mode := range instep.StateSync + 1 {
		s := short(scenario.Fault{At: 3 * second, Kind: scenario.Cut, For: 3 * second})
		s.Mode = &mode
		m, frames := meter.New(game, 0, nil), 0
		var in arena.Input
		r := start(t, arena.Game, s, sim.Hooks{
			Player: func(seat instep.Seat, c *player.Config) {
				if seat == 0 {
					m.Watch(c)
				}
			},
			Input: func(seat instep.Seat, now time.Duration, _ *player.Player) any {
				if seat != 0 {
					return &arena.Input{Forward: 50, Turn: int8(now / (300 * ms) % 9)}
				}
				frames++
				in.Dash = frames%20 == 0
				m.Before(now, unsafe.Pointer(&in))
				return &in
			},
			Updated: func(seat instep.Seat, now time.Duration, p *player.Player, _ error) {
				if seat == 0 {
					m.After(now, p)
				}
			},
		}).Finish()
		got, want := m.Report(r.FinalTick), r.Seats[0]
		if mode == instep.StateSync {
			// The views of the cut never arrive, so only the log shows how wrong the picture was then.
			want.ViewError = min(want.ViewError, got.ViewError)
		}
		if got.PressesLost != want.PressesLost || want.PressesLost == 0 && mode != instep.Lockstep || got.PressesDoubled > 0 || got.Stalls != want.Stalls ||
			got.RecoveredFrom != want.RecoveredFrom || math.Abs(got.ViewError-want.ViewError) > max(want.ViewError/10, 0.25) {
			t.Errorf("%v:\n got %+v\nwant %+v", mode, got, want)
		}
	}
}

func TestAPauseHaltsTheMatchAndIsNoStall(t *testing.T) {
	for mode := range instep.StateSync + 1 {
		s := short(scenario.Fault{At: 3 * second, Kind: scenario.Pause, Seat: 1, For: 4 * second})
		s.Mode = &mode
		w := start(t, arena.Game, s, sim.Hooks{})
		w.RunFor(6 * second)
		status := w.Player(0).Status()
		if r := w.Finish(); !r.Agree || !status.Paused || status.PausedBy != 1 || r.Seats[0].StalledMS > 300 || (w.Now()-14500*ms).Abs() > 500*ms {
			t.Errorf("%v: %+v, over after %v:\n%v", mode, status, w.Now(), r)
		}
	}
}

func TestASlowJournalDelaysTicksAndACrashLosesThem(t *testing.T) {
	slow := scenario.Fault{At: 2 * second, Kind: scenario.SlowJournal, Delay: 300 * ms}
	for mode := range instep.StateSync + 1 {
		var at5 [2]instep.Tick
		for i, s := range []scenario.Scenario{short(), short(slow, scenario.Fault{At: 6 * second, Kind: scenario.CrashServer})} {
			s.Mode = &mode
			w := start(t, arena.Game, s, sim.Hooks{})
			w.RunFor(5 * second)
			_, at5[i] = w.Final()
			if r := w.Finish(); !r.Agree || len(r.Desyncs) > 0 {
				t.Errorf("%v:\n%v", mode, r)
			}
		}
		if at5[0]-at5[1] < 8 {
			t.Errorf("%v: after 5 s, tick %d is final with a fast journal and %d with a slow one", mode, at5[0], at5[1])
		}
	}
}

func TestOrdersThatDoNotMatchTheLogFailTheMatch(t *testing.T) {
	orders := randomgame.Config{Features: randomgame.Orders, TickRate: 30}.Game()
	// The meter does not hear of seat 1's inputs, so what lands is not what was made.
	r := start(t, orders, short(), sim.Hooks{Player: func(seat instep.Seat, c *player.Config) {
		if seat == 1 {
			c.OnInput = nil
		}
	}}).Finish()
	if r.Agree || len(r.Problems) != 1 || !strings.Contains(r.Problems[0], "seat 1: ") || r.Seats[1].OrdersDoubled == 0 {
		t.Error(r)
	}
}

func TestThePictureIsBehindByWhatTheLinkHoldsBack(t *testing.T) {
	s := short(scenario.Fault{At: 3 * second, Kind: scenario.Network, Seat: 1, Network: simnet.Conditions{RTT: 660 * ms}})
	s.Mode = new(instep.FrameSync)
	w := start(t, arena.Game, s, sim.Hooks{Judge: true})
	r := w.Finish()
	near, far := r.Seats[0].Picture, r.Seats[1].Picture
	if near.BehindMS < 30 || near.BehindP95MS > 200 || far.BehindP95MS < 330 || far.BehindMS < 230 || far.BehindMS >= far.BehindP95MS {
		t.Error(r)
	}
	var svg strings.Builder
	if err := w.WritePlot(&svg, 1); err != nil {
		t.Fatal(err)
	}
	var plot struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(svg.String()), &plot); err != nil || !slices.Contains(plot.Texts, "network") || strings.Contains(svg.String(), "NaN") {
		t.Errorf("%v in\n%s", err, &svg)
	}
	if points := w.Series(1).Points; math.Abs(points[20].RTT-60) > 10 || math.Abs(points[90].RTT-660) > 30 {
		t.Errorf("the round trip goes from %v to %v ms", points[20].RTT, points[90].RTT)
	}
}

func TestPlayStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := start(t, arena.Game, short(), sim.Hooks{})
	_, err := w.Play(ctx, func(done, total time.Duration) {
		if done > total/2 {
			cancel()
		}
	})
	if _, tick := w.Final(); err != context.Canceled || tick < 150 || tick > 160 {
		t.Errorf("%v at tick %d", err, tick)
	}
}
