package main

import (
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/insteptest"
)

// Bots play while every tick is rolled back and played again. If two machines
// could disagree, this names the tick and the field.
func TestDeterministic(t *testing.T) {
	insteptest.Deterministic(t, Game)
}

// Step is a plain function, so a test of the rules needs no network.
func TestRunningOntoTheCoinScores(t *testing.T) {
	var s State
	s.Coin.Pos = fixed.Vec2{X: reach + speed/2}
	step(&s, &instep.Frame[Input]{Tick: 1, Inputs: []Input{{X: 10}}, Seats: []instep.Presence{instep.Present}})
	if s.Runners[0].Score != 1 || s.Coin.Taken != 1 {
		t.Fatalf("the runner is %+v and the coin %+v: want it taken, for a point", s.Runners[0], s.Coin)
	}
}
