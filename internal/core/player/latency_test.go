package player_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/internal/testkit/simnet"
)

const ms = time.Millisecond

// figures are the means over the seats of some matches, but for presses, which are sums.
type figures struct {
	latency, stalls, stalled, missed float64 // ms; a minute; ms a minute; percent
	up, down                         float64 // bytes a tick
	wrongPresses                     int
}

// measure plays arena with seeds from 1 on.
func measure(t *testing.T, s scenario.Scenario, seeds int, hooks sim.Hooks) (f figures) {
	t.Helper()
	s.Players, s.Duration = cmp.Or(s.Players, 2), cmp.Or(s.Duration, time.Minute)
	n, rate := float64(seeds*s.Players), float64(arena.Game.TickRate)
	for s.Seed = 1; s.Seed <= uint64(seeds); s.Seed++ {
		for _, seat := range finish(t, world(t, arena.Game, s, hooks)).Seats {
			f.latency += seat.InputLatencyMS / n
			f.stalls += float64(seat.Stalls) / s.Duration.Minutes() / n
			f.stalled += seat.StalledMS / s.Duration.Minutes() / n
			f.missed += 100 * float64(seat.InputsMissed) / (s.Duration.Seconds() * rate) / n
			f.up, f.down = f.up+seat.UpBytesPerS/rate/n, f.down+seat.DownBytesPerS/rate/n
			f.wrongPresses += seat.PressesLost + seat.PressesDoubled
		}
	}
	return f
}

// restless changes each seat's input in every third frame. A bot changes it once a tick,
// always in the frame before the tick or always in the one after, which is 8 ms luckier or unluckier.
func restless() func(instep.Seat, time.Duration, *player.Player) any {
	var frames [2]int
	return func(seat instep.Seat, _ time.Duration, _ *player.Player) any {
		frames[seat]++
		return &arena.Input{Forward: int8(frames[seat] / 3 % 50), Dash: frames[seat]%45 == 0}
	}
}

// cellular writes a made-up recording of a minute: service comes in bursts with gaps
// of a heavy-tailed length, and once stops for 1.5 s.
func cellular(t *testing.T, seed uint64) string {
	var file []byte
	random, stopped := rand.New(rand.NewPCG(seed, 0)), false
	for at := 1.0; at < 60_000; at += min(2*math.Pow(1-random.Float64(), -0.48), 300) {
		if at > 30_000+500*float64(seed) && !stopped {
			at, stopped = at+1500, true
		}
		file = fmt.Appendln(file, int(at))
	}
	name := filepath.Join(t.TempDir(), "link")
	if err := os.WriteFile(name, file, 0o666); err != nil {
		t.Fatal(err)
	}
	return name
}

// Each row is also one of docs/start/modes.md, whose figure may be a little off.
func TestLatencyIsNearTheLeastThatALinkAllows(t *testing.T) {
	page, err := os.ReadFile("../../../docs/start/modes.md")
	if err != nil {
		t.Fatal(err)
	}
	var cuts []scenario.Fault
	for at := 5 * time.Second; at < time.Minute; at += 10 * time.Second {
		cuts = append(cuts, scenario.Fault{At: at, Kind: scenario.Cut, For: 200 * ms}, scenario.Fault{At: at, Seat: 1, Kind: scenario.Cut, For: 200 * ms})
	}
	for _, row := range []struct {
		name   string
		mode   instep.Mode
		link   simnet.Conditions
		faults []scenario.Fault
		seeds  int
		most   figures
	}{
		{"30 ms", instep.FrameSync, simnet.Conditions{RTT: 30 * ms}, nil, 4, figures{latency: 60, up: 40}},
		{"60 ms, 5 ms jitter, 1% loss", instep.FrameSync, simnet.Conditions{RTT: 60 * ms, Jitter: 5 * ms, Loss: 0.01}, nil, 3, figures{latency: 115, stalls: 1, missed: 2, up: 42}},
		{"100 ms, 20 ms jitter, 5% loss", instep.FrameSync, rough, nil, 3, figures{latency: 190, stalls: 1, missed: 2, up: 80}},
		{"40 ms, cut for 200 ms every 10 s", instep.FrameSync, simnet.Conditions{RTT: 40 * ms}, cuts, 2, figures{latency: 110, stalls: 6.01, missed: 2.5, up: 42}},
		{"40 ms, a made-up cellular link", instep.FrameSync, simnet.Conditions{RTT: 40 * ms, UpTrace: cellular(t, 1), DownTrace: cellular(t, 2)}, nil, 2, figures{latency: 150, stalls: 6, missed: 8, up: 80}},
		{"100 ms, 20 ms jitter, 5% loss", instep.Lockstep, rough, nil, 3, figures{latency: 240, stalls: 2, up: 80}},
	} {
		t.Run(fmt.Sprint(row.mode, ", ", row.name), func(t *testing.T) {
			s := scenario.Scenario{Mode: &row.mode, Network: row.link, Faults: row.faults}
			got, most := measure(t, s, row.seeds, sim.Hooks{Input: restless()}), row.most
			t.Logf("%+v", got)
			if got.latency > most.latency || got.stalls > most.stalls || got.missed > most.missed || got.up > most.up || got.wrongPresses > 0 {
				t.Errorf("want at most %+v", most)
			}
			var said float64
			if cells := regexp.MustCompile(`(?mi)^\| .` + row.mode.String() + `. \| ` + row.name + ` \| \d+ \| (\d+) \|`).FindSubmatch(page); cells != nil {
				said, _ = strconv.ParseFloat(string(cells[1]), 64)
			}
			if math.Abs(got.latency-said) > said/10 {
				t.Errorf("docs/start/modes.md says %v ms", said)
			}
			s.Mode = new(instep.Rollback)
			if got := measure(t, s, 1, sim.Hooks{}); got.stalls > 0 && row.link.UpTrace == "" || got.wrongPresses > 0 {
				t.Errorf("in Rollback: %+v", got)
			}
		})
	}
}

// People hold a key for a while, which the game's bots do not.
func TestTenSeatsKeepToTheirBytes(t *testing.T) {
	person := sim.Hooks{Input: func(seat instep.Seat, now time.Duration, _ *player.Player) any {
		beat := uint64(now+time.Duration(seat)*37*ms) / uint64(250*ms)
		return &arena.Input{Forward: int8(beat%3) * 25, Turn: int8(beat / 2 % 2 * 5), Fire: beat%7 == 0}
	}}
	for _, mode := range modes[:3] {
		s := scenario.Scenario{Mode: &mode, Players: 10, Duration: 30 * time.Second, Network: simnet.Conditions{RTT: 60 * ms, Jitter: 5 * ms, Loss: 0.01}}
		if got := measure(t, s, 1, person); got.up > 40 || got.down > 64 {
			t.Errorf("%v: %.1f bytes up and %.1f down a tick", mode, got.up, got.down)
		}
	}
}

// Seat 1 has round trips of 1.5 s for 3 s, and presses all the time.
func TestASpikeLosesNoPressAndLeavesNoDelay(t *testing.T) {
	eachMode(t, func(t *testing.T, mode instep.Mode) {
		delayAfter := func(faults ...scenario.Fault) time.Duration {
			var last time.Duration
			s := scenario.Scenario{Mode: &mode, Players: 2, Duration: 20 * time.Second, Network: simnet.Conditions{RTT: 80 * ms}, Faults: faults}
			w := world(t, ledgerGame, s, sim.Hooks{Input: func(_ instep.Seat, now time.Duration, _ *player.Player) any {
				if now-last < 150*ms {
					return nil
				}
				last = now
				return &command{Jump: true}
			}})
			w.RunFor(13500 * ms) // the spike ends 8 s after the start, which takes half a second
			// From the input clock back to the playout: all that an input waits for, or that is predicted.
			// It is a mean, since the final tick moves in steps.
			var delay time.Duration
			for range 20 {
				_, others := w.Player(1).Shown()
				_, final := w.Final()
				delay += (w.Player(1).Stats().Lead + time.Duration((float64(final)-others)*float64(time.Second)/30)) / 20
				w.RunFor(7 * ms)
			}
			before := w.Player(1).Stats().InputsMissed
			w.RunFor(5 * time.Second)
			if missed := w.Player(1).Stats().InputsMissed - before; missed > 0 {
				t.Errorf("%d inputs are missed on a link that is calm again", missed)
			}
			for _, seat := range finish(t, w).Seats {
				if seat.PressesLost+seat.PressesDoubled > 0 {
					t.Errorf("seat %d lost %d presses and doubled %d", seat.Seat, seat.PressesLost, seat.PressesDoubled)
				}
			}
			return delay
		}
		calm := delayAfter()
		after := delayAfter(scenario.Fault{At: 5 * time.Second, For: 3 * time.Second, Seat: 1, Kind: scenario.Network, Network: simnet.Conditions{RTT: 1500 * ms}})
		if after > calm+30*ms {
			t.Errorf("5 s after the spike the delay is %v, and without one %v", after, calm)
		}
	})
}

// A game that loads its level has long frames at first.
func TestLongFramesLeaveNoMissedInputsBehind(t *testing.T) {
	eachMode(t, func(t *testing.T, mode instep.Mode) {
		s := scenario.Scenario{Mode: &mode, Players: 2, Duration: 8 * time.Second, Network: simnet.Conditions{RTT: 80 * ms}}
		for at := 100 * ms; at < 1500*ms; at += 280 * ms {
			s.Faults = append(s.Faults, scenario.Fault{At: at, For: 260 * ms, Seat: 1, Kind: scenario.Freeze})
		}
		w := world(t, arena.Game, s, sim.Hooks{})
		w.RunFor(3 * time.Second)
		before := w.Player(1).Stats()
		w.RunFor(3 * time.Second)
		if after := w.Player(1).Stats(); after.InputsMissed > before.InputsMissed || before.Lead < 0 {
			t.Errorf("with a lead of %v, %d inputs are missed on a calm link", before.Lead, after.InputsMissed-before.InputsMissed)
		}
	})
}

func TestLeaningTradesLatencyForSmoothness(t *testing.T) {
	wifi := simnet.Conditions{RTT: 40 * ms, Jitter: 15 * ms, Loss: 0.02, Blip: 150 * ms, BlipEvery: 5 * time.Second}
	var got [3]figures
	for i, lean := range []clock.Lean{clock.Quick, clock.Balanced, clock.Smooth} {
		got[i] = measure(t, scenario.Scenario{Mode: new(instep.FrameSync), Network: wifi, Lean: lean}, 1, sim.Hooks{})
		t.Logf("%v: %+v", lean, got[i])
	}
	if got[0].latency > got[1].latency-5 || got[1].latency > got[2].latency-5 || got[2].stalls >= got[0].stalls || got[2].missed >= got[0].missed {
		t.Error("each step towards smooth should cost latency, and smooth should save stalls and inputs")
	}
}

// While a tick is late the ships fly on, for 100 ms at most, and the game's state does not.
func TestALateTickIsDeadReckonedAndNeverSimulated(t *testing.T) {
	var moved, furthest float64
	var before fixed.Vec2
	s := scenario.Scenario{Mode: new(instep.FrameSync), Players: 2, Duration: 4 * time.Second, Network: simnet.Conditions{RTT: 40 * ms},
		Faults: []scenario.Fault{{At: 1500 * ms, Kind: scenario.Cut, For: 400 * ms}}}
	finish(t, world(t, arena.Game, s, sim.Hooks{
		Input: func(instep.Seat, time.Duration, *player.Player) any { return &arena.Input{Forward: 50, Turn: 5} },
		Updated: func(seat instep.Seat, _ time.Duration, p *player.Player, _ error) {
			if seat != 0 || p.View() == nil {
				return
			}
			_, final := p.Confirmed()
			_, head := p.Predicted()
			shown, _ := p.Shown()
			at := (*arena.State)(p.View().Ptr).Ships[0].Pos
			if shown > float64(final)+1 {
				moved += at.Sub(before).Len().Float64()
			}
			before, furthest = at, max(furthest, shown-float64(final))
			if head != final {
				t.Fatalf("tick %d is simulated when %d is final", head, final)
			}
		},
	}))
	if math.Abs(furthest-3) > 0.01 || moved < 0.1 {
		t.Errorf("the picture ran %.2f ticks past the last final one, and the ship moved by %.2f meanwhile", furthest, moved)
	}
}
