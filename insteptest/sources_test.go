package insteptest_test

import (
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/testkit/sim"
)

func TestAnOnDemandServerPlaysOnlyWhenAskedAndFromItsLastSnapshot(t *testing.T) {
	var stepped []instep.Tick
	spied := arena.Game
	spied.Step = func(s *arena.State, f *instep.Frame[arena.Input]) {
		stepped = append(stepped, f.Tick)
		arena.Game.Step(s, f)
	}
	s := insteptest.Scenario{Simulate: match.OnDemand, Players: 2, Network: lossy}
	w := newWorld(t, arena.Game, s, sim.Hooks{Room: func(c *room.Config) {
		c.Rules = rulesOf(t, spied)
		background := c.Go
		c.Go = func(work func() func()) {
			background(func() func() {
				defer func() { stepped = append(stepped, 0) }() // marks the end of a job
				return work()
			})
		}
	}})
	next := instep.Tick(1)
	for range 2 {
		w.RunFor(20 * time.Second)
		if len(stepped) > 0 {
			t.Fatalf("unasked, it played ticks %v", stepped)
		}
		w.Apply(insteptest.Fault{Kind: "new-device", Seat: 1})
		w.RunFor(2 * time.Second)
		if len(stepped) < 500 || stepped[0] != next || stepped[len(stepped)-1] != 0 {
			t.Fatalf("want the ticks from %d, in the background; it played %v", next, stepped)
		}
		next, stepped = slices.Max(stepped)+1, nil
	}
}

func TestARelayWithNoPeerGivesTheLog(t *testing.T) {
	r := play(t, arena.Game, insteptest.Scenario{
		Simulate: match.Off, Players: 1, Duration: 100 * time.Second, FPS: 30, Network: lossy,
		Faults: []insteptest.Fault{{At: 90 * time.Second, Kind: "new-device"}},
	})
	if seat := r.Seats[0]; seat.RecoveredFrom != match.FromLog {
		t.Errorf("%+v", seat)
	}
}

func TestAClientSavesEveryTenSeconds(t *testing.T) {
	var timed, keys []instep.Tick
	s := insteptest.Scenario{Players: 1, Duration: 35 * time.Second, FPS: 30, Network: lossy}
	finish(t, s, newWorld(t, arena.Game, s, sim.Hooks{Player: func(_ instep.Seat, c *player.Config) {
		c.Save = func(s player.Snapshot) {
			if s.Key {
				keys = append(keys, s.Tick)
			} else {
				timed = append(timed, s.Tick)
			}
		}
	}}))
	if len(timed) != 4 || len(keys) < 4 {
		t.Fatalf("timed snapshots at ticks %v, and key ones at %v", timed, keys)
	}
	for i, tick := range timed[1:] {
		if gap := tick - timed[i]; gap < 290 || gap > 310 {
			t.Errorf("timed snapshots at ticks %v", timed)
		}
	}
}

// Whatever a spectator asks for, and whatever snapshots the server has by then.
func TestASpectatorNeverHasATickBeforeItsDelayIsOver(t *testing.T) {
	const delay = 4 * time.Second
	eachSetup(t, func(t *testing.T, s insteptest.Scenario) {
		s.Players, s.Duration, s.FPS, s.Network, s.Settings = 3, 20*time.Second, 30, lossy, insteptest.DefaultSettings()
		s.Settings.SpectatorDelay = delay
		s.Faults = []insteptest.Fault{
			{At: time.Second, Kind: "spectate"}, {At: 10 * time.Second, Kind: "new-device", Seat: 1}, {At: 11 * time.Second, Kind: "spectate"},
		}
		var w *sim.World
		newest := map[*player.Player]instep.Tick{}
		w = newWorld(t, arena.Game, s, sim.Hooks{Updated: func(seat instep.Seat, _ time.Duration, p *player.Player, _ error) {
			_, final := w.Final()
			if _, tick := p.Confirmed(); seat == instep.NoSeat && tick > 0 && final < 600 {
				// The delay counts from the match's clock, which is a little ahead of the final tick.
				newest[p] = tick
				if tick > final-4*30+10 {
					t.Fatalf("a spectator has tick %d when %d is final", tick, final)
				}
			}
		}})
		finish(t, s, w)
		for _, tick := range newest {
			if tick < 600-5*30 {
				t.Errorf("at the end a spectator had only tick %d", tick)
			}
		}
		if len(newest) != 2 {
			t.Errorf("%d spectators saw anything", len(newest))
		}
	})
}

func TestEveryoneSeesASeatChangeOnTheSameTick(t *testing.T) {
	type diary struct{ First [instep.Left + 1]instep.Tick } // of seat 2, by presence
	game := instep.Game[diary, struct{ Up bool }]{
		Name: "diary", Version: "1", Seats: 3, TickRate: 30,
		Step: func(s *diary, f *instep.Frame[struct{ Up bool }]) {
			if first := &s.First[f.Seats[2]]; *first == 0 {
				*first = f.Tick
			}
		},
	}
	eachSetup(t, func(t *testing.T, s insteptest.Scenario) {
		s.Duration, s.FPS, s.Network, s.Settings = 15*time.Second, 30, lossy, insteptest.DefaultSettings()
		s.Settings.LockstepWait = time.Second
		s.Faults = []insteptest.Fault{
			{At: time.Second, Kind: "join", Seat: 2}, {At: 3 * time.Second, Kind: "cut", Seat: 2, For: 6 * time.Second}, {At: 13 * time.Second, Kind: "leave", Seat: 2},
		}
		w := newWorld(t, game, s, sim.Hooks{})
		r := finish(t, s, w) // which compares every seat's state with the log's
		state, _ := w.Final()
		if at := (*diary)(state.Ptr).First; len(r.Desyncs) > 0 || at[instep.Joined] < 30 || at[instep.Away] <= at[instep.Joined] || at[instep.Left] <= at[instep.Away] {
			t.Errorf("first ticks by presence: %v", at)
		}
	})
}
