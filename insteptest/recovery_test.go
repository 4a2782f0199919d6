package insteptest_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
)

var lossy = insteptest.Network{RTT: 100 * ms, Loss: 0.03}

func cheapestSource(s insteptest.Scenario, kind scenario.Kind) match.Source {
	switch {
	case *s.Mode == instep.StateSync:
		return match.FromServer
	case kind == scenario.Cut:
		return match.FromLog
	case kind == scenario.Restart:
		return match.FromDisk
	case s.Simulate == match.Off:
		return match.FromPeer
	}
	return match.FromServer
}

func TestBackInPlayWithinASecondAndAHalf(t *testing.T) {
	eachSetup(t, func(t *testing.T, s insteptest.Scenario) {
		for _, kind := range []scenario.Kind{scenario.Cut, scenario.Restart, scenario.NewDevice} {
			t.Run(string(kind), func(t *testing.T) {
				s.Duration, s.Inputs, s.Network = 19*time.Second, realInputs(), lossy
				s.Faults = []insteptest.Fault{{At: 12 * time.Second, Kind: kind, Seat: 1, For: 5 * time.Second}}
				r := play(t, arena.Game, s)
				if got, want := r.Seats[1], cheapestSource(s, kind); got.RecoveredMS <= 0 || got.RecoveredMS > 1500 || got.RecoveredFrom != want {
					t.Errorf("back after %v ms from %q, want 1500 ms from %q", got.RecoveredMS, got.RecoveredFrom, want)
				}
				if *s.Mode != instep.Lockstep {
					smooth(t, r.Seats[0], r.Seats[2], r.Seats[3])
				}
			})
		}
	})
}

func TestAFreezeLongerThanAnyHistory(t *testing.T) {
	eachSetup(t, func(t *testing.T, s insteptest.Scenario) {
		s.Players, s.Duration, s.FPS, s.Network = 2, 100*time.Second, 30, lossy
		s.Faults = []insteptest.Fault{{At: 3 * time.Second, Kind: "freeze", Seat: 1, For: 90 * time.Second}}
		if seat := play(t, arena.Game, s).Seats[1]; seat.RecoveredFrom == "" || seat.RecoveredMS > 2000 {
			t.Errorf("%+v", seat)
		}
	})
}

func TestALargeSwarmRejoinsWithinFiveSeconds(t *testing.T) {
	for _, s := range []insteptest.Scenario{
		{Mode: new(instep.FrameSync), Simulate: match.Live},
		{Mode: new(instep.FrameSync), Simulate: match.Off},
		{Mode: new(instep.StateSync), Simulate: match.Live},
	} {
		t.Run(fmt.Sprint(s.Mode, "/", s.Simulate), func(t *testing.T) {
			t.Parallel()
			s.Players, s.Options, s.Duration, s.Network = 2, `{"units": 3000}`, 18*time.Second, insteptest.Network{RTT: 100 * ms, Loss: 0.1}
			s.Faults = []insteptest.Fault{{At: 12 * time.Second, Kind: "new-device", Seat: 1}}
			if seat := play(t, swarm.Game, s).Seats[1]; seat.RecoveredMS > 5000 || seat.RecoveredFrom != cheapestSource(s, scenario.NewDevice) {
				t.Errorf("%+v", seat)
			}
		})
	}
}

func TestACrowdOfSpectatorsDoesNotSlowThePlayers(t *testing.T) {
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		s.Duration, s.Network = byLength(2*time.Second, time.Minute), insteptest.Network{RTT: 60 * ms}
		alone := play(t, arena.Game, s)
		s.Faults = []insteptest.Fault{{At: 500 * ms, Kind: "spectate", Count: byLength(100, 900)}, {At: time.Second, Kind: "spectate", Count: 100, Delay: time.Second}}
		watched := play(t, arena.Game, s)
		for i, seat := range watched.Seats {
			if was := alone.Seats[i]; seat.Stalls > was.Stalls || seat.InputsMissed > was.InputsMissed || seat.InputLatencyMS > was.InputLatencyMS+1 {
				t.Errorf("watched: %+v\nalone: %+v", seat, was)
			}
		}
	}, instep.Rollback, instep.StateSync)
}

func TestAMatchOutlivesTenCrashes(t *testing.T) {
	eachSetup(t, func(t *testing.T, s insteptest.Scenario) {
		s.Duration, s.Network = 20*time.Second, typical
		dice := rand.New(rand.NewPCG(s.Seed, 0))
		for i := range time.Duration(10) {
			s.Faults = append(s.Faults, insteptest.Fault{
				At: (2*i+1)*time.Second + time.Duration(dice.IntN(1000))*ms, Kind: "crash-server", For: time.Duration(dice.IntN(900)) * ms,
			})
		}
		// No tick that a client saw as final may change afterwards.
		plan, hashes := rulesOf(t, arena.Game).State, map[instep.Tick]uint64{}
		r := finish(t, s, newWorld(t, arena.Game, s, sim.Hooks{
			Final: func(tick instep.Tick, state *schema.State, _ []rules.Entry) { hashes[tick] = plan.Hash(state) },
			Player: func(seat instep.Seat, c *player.Config) {
				next := c.OnFinal
				c.OnFinal = func(f player.Final) {
					next(f)
					if f.State != nil && plan.Hash(f.State) != hashes[f.Tick] {
						t.Fatalf("seat %d saw tick %d as final, and the journal has another", seat, f.Tick)
					}
				}
			},
		}))
		if len(r.Desyncs)+len(r.Notes) > 0 || r.FinalTick != 600 {
			t.Error("want all ten crashes, no desync, and the whole match")
		}
	})
}

// BenchmarkRejoin plays one match to tick 400,000, and compares what a new device
// costs there with what it cost at tick 1,000: in the CPU time of server and
// clients together, in bytes, and in the player's wait.
func BenchmarkRejoin(b *testing.B) {
	for _, simulate := range []match.Simulate{match.Live, match.Off} {
		b.Run(string(simulate), func(b *testing.B) {
			for b.Loop() {
				w := newWorld(b, arena.Game, insteptest.Scenario{Simulate: simulate, Players: 2, FPS: 30, Duration: 5 * time.Hour, Network: lossy}, sim.Hooks{})
				early, late := rejoinCost(b, w, 1000), rejoinCost(b, w, 400_000)
				for i, unit := range [...]string{"cpu", "bytes", "wait"} {
					ratio := late[i] / early[i]
					b.ReportMetric(ratio, unit+"-late/early")
					if ratio > 1.5 {
						b.Errorf("a late rejoin costs %.2f times the %s, want at most 1.5", ratio, unit)
					}
				}
			}
		})
	}
}

func rejoinCost(b *testing.B, w *sim.World, from instep.Tick) (cost [3]float64) {
	w.RunUntil(5*time.Hour, func() bool { _, tick := w.Final(); return tick >= from })
	for range 30 {
		began, at := time.Now(), w.Now()
		w.Apply(insteptest.Fault{Kind: "new-device", Seat: 1})
		if !w.RunUntil(time.Minute, func() bool { return w.Player(1) != nil && w.Player(1).Status().Stage == player.Playing }) {
			b.Fatal("the player did not get back in")
		}
		cost[0] += time.Since(began).Seconds()
		cost[1] += float64(w.Player(1).Stats().Received.Bytes)
		cost[2] += (w.Now() - at).Seconds()
		w.RunFor(7 * time.Second) // until the last snapshot is stale
	}
	return cost
}
