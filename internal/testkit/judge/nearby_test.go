package judge

import (
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
)

func TestAGuessMayHaveAnotherCause(t *testing.T) {
	type body struct {
		Owner instep.Seat `instep:"owner"`
		Pos   fixed.Vec2  `instep:"position"`
	}
	type burst struct {
		Gun   body
		Shots instep.Table[body]
	}
	// Seat 0 fires at ticks 1 and 7. The shots end at X = 20, at ticks 20 and 26.
	game, err := rules.Of(instep.Game[burst, struct{}]{Name: "burst", Version: "1", Seats: 1, TickRate: 30,
		Step: func(s *burst, f *instep.Frame[struct{}]) {
			if f.Tick == 1 || f.Tick == 7 {
				s.Shots.Add(body{})
			}
			for id, shot := range s.Shots.All() {
				shot.Pos.X += fixed.One
				if shot.Pos.X == fixed.Int(20) {
					s.Shots.Remove(id)
				}
			}
		}})
	if err != nil {
		t.Fatal(err)
	}
	truth, state := NewTruth(game, match.Spec{Seats: 1, TickRate: 30}), game.State.New()
	runner, frame := game.NewRunner(1, 30), []rules.Entry{{Presence: instep.Present}}
	for tick := instep.Tick(1); tick < 40; tick++ {
		runner.Step(state, tick, frame, new(rules.Outcome))
		truth.After(tick, frame, state, nil)
	}
	at := func(x int64) instep.Event { return instep.Event{At: fixed.Vec3{X: fixed.Int(x)}} }
	for name, c := range map[string]struct {
		real, guess         instep.Event
		realTick, guessTick instep.Tick
		want                bool
	}{
		"the next shot":           {at(20), at(20), 20, 26, true},
		"the same shot, too soon": {at(20), at(17), 20, 17, false},
		"the same shot, too late": {at(20), at(21), 20, 21, false},
		"the gun, which stays":    {at(-1), at(-1), 2, 8, true},
		"events without a place":  {at(0), at(0), 20, 26, false},
	} {
		if got := truth.hasOtherCause(0, c.real, c.realTick, c.guess, c.guessTick); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
