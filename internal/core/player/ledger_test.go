package player_test

import (
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/testkit/report"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/internal/testkit/simnet"
)

// The ledger is a game that only writes down what it is told.
type (
	ledger struct {
		Seats [3]account
		Total int64 // of every Move, so that a wrong guess shows
	}
	account struct {
		Jumps  uint32
		Orders []uint16
	}
	command struct {
		Move   int8
		Jump   bool     `instep:"press"`
		Orders []uint16 `instep:"queue,max=3"`
	}
)

const (
	jumped    = iota + 1
	milestone // Total passed a multiple of 100: a wrong guess moves it, or makes it up
)

var ledgerGame = instep.Game[ledger, command]{
	Name: "ledger", Version: "1", Seats: 3, TickRate: 30,
	Init: func(*ledger, instep.Setup) error { return nil },
	Step: func(s *ledger, f *instep.Frame[command]) {
		before := s.Total / 100
		for seat, in := range f.Inputs {
			a := &s.Seats[seat]
			a.Orders, s.Total = append(a.Orders, in.Orders...), s.Total+int64(in.Move)
			if in.Jump {
				a.Jumps++
				f.Emit(instep.Event{Kind: jumped, Subject: instep.ID(seat), Value: int64(a.Jumps)})
			}
		}
		if s.Total/100 > before {
			f.Emit(instep.Event{Kind: milestone, Value: int64(f.Tick)})
		}
	},
}

var (
	modes = []instep.Mode{instep.Rollback, instep.Lockstep, instep.FrameSync, instep.StateSync}
	rough = simnet.Conditions{RTT: 100 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05}
	awful = simnet.Conditions{RTT: 200 * time.Millisecond, Jitter: 90 * time.Millisecond, Loss: 0.3, Burst: 6, Duplicate: 0.05}
)

func eachMode(t *testing.T, test func(*testing.T, instep.Mode)) {
	for _, mode := range modes {
		t.Run(mode.String(), func(t *testing.T) { test(t, mode) })
	}
}

// world starts a scenario, and prints it if the test fails.
func world(t testing.TB, game instep.AnyGame, s scenario.Scenario, hooks sim.Hooks) *sim.World {
	t.Helper()
	w, err := sim.New(game, s, hooks)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d:\n%v", s.Seed, s)
		}
	})
	return w
}

// underway runs a world until its first two seats are playing.
func underway(t testing.TB, w *sim.World) {
	t.Helper()
	if !w.RunUntil(time.Minute, func() bool { _, tick := w.Final(); return tick > 45 && playing(w, 0) && playing(w, 1) }) {
		t.Fatal("the match did not start")
	}
}

func playing(w *sim.World, seat instep.Seat) bool {
	return w.Player(seat) != nil && w.Player(seat).Status().Stage == player.Playing
}

func finish(t testing.TB, w *sim.World) *report.Report {
	t.Helper()
	r := w.Finish()
	if !r.Agree {
		t.Fatalf("no agreement: %v", r.Problems)
	}
	return r
}

func finalLedger(w *sim.World) *ledger {
	state, _ := w.Final()
	return (*ledger)(state.Ptr)
}

func idle(instep.Seat, time.Duration, *player.Player) any { return nil }
