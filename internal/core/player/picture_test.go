package player_test

import (
	"math"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
)

func TestNoRollbackWhileEveryGuessIsRight(t *testing.T) {
	w := world(t, ledgerGame, scenario.Scenario{Players: 3, Duration: 20 * time.Second, Network: rough}, sim.Hooks{Input: idle})
	underway(t, w)
	w.RunFor(time.Second)
	joins := w.Player(0).Stats().Rollbacks
	finish(t, w)
	if w.Player(0).Stats().Rollbacks != joins {
		t.Errorf("%d rollbacks", w.Player(0).Stats().Rollbacks-joins)
	}
}

func TestInterpDelayFixesHowFarBehindOthersAre(t *testing.T) {
	s := scenario.Scenario{Mode: new(instep.StateSync), Players: 2, InterpDelay: 400 * time.Millisecond, Network: rough}
	w := world(t, arena.Game, s, sim.Hooks{})
	underway(t, w)
	w.RunFor(5 * time.Second)
	_, newest := w.Player(0).Confirmed()
	if _, others := w.Player(0).Shown(); math.Abs(float64(newest)-others-12) > 3 {
		t.Errorf("others are drawn at tick %.1f, and the newest state is of tick %d", others, newest)
	}
}

func TestDeadReckoningIsBounded(t *testing.T) {
	w := world(t, arena.Game, scenario.Scenario{Mode: new(instep.StateSync), Players: 2, Network: rough}, sim.Hooks{})
	underway(t, w)
	w.Apply(scenario.Fault{Kind: scenario.Cut, For: 5 * time.Second})
	w.RunFor(3 * time.Second)
	_, newest := w.Player(0).Confirmed()
	if _, others := w.Player(0).Shown(); math.Abs(others-float64(newest)-7.5) > 0.01 {
		t.Errorf("others are drawn at tick %.1f, want 250 ms past tick %d", others, newest)
	}
}
