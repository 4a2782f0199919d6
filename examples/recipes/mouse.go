package recipes

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// Mouse is a game in which a mouse turns the player, and a click sets a target.
var Mouse = instep.Game[MouseState, MouseInput]{
	Name: "mouse", Version: "1", Seats: 2, TickRate: 30,
	Init: func(s *MouseState, _ instep.Setup) error {
		for seat := range s.Gunners {
			s.Gunners[seat].Owner = instep.Seat(seat)
		}
		return nil
	},
	Step: stepMouse,
}

// MouseState is the state of [Mouse].
type MouseState struct{ Gunners [2]Gunner }

// A Gunner is a player's piece in [Mouse].
type Gunner struct {
	Owner  instep.Seat `instep:"owner"`
	Facing fixed.Angle
	Target fixed.Vec2
	Shots  uint32
}

// MouseInput is the input of [Mouse].
type MouseInput struct {
	Turn  int16 `instep:"sum,min=-500,max=500"` // how far the mouse moved
	Click Click `instep:"press"`
}

// A Click is a press of the mouse button, with the place in the world that was under the pointer.
type Click struct {
	Down bool // without it, a click at 0, 0 would not count as a press
	At   fixed.Vec2
}

const turnPerCount = fixed.QuarterTurn / 1024

func stepMouse(s *MouseState, f *instep.Frame[MouseInput]) {
	for seat, in := range f.Inputs {
		g := &s.Gunners[seat]
		g.Facing += fixed.Angle(in.Turn) * turnPerCount
		if in.Click.Down {
			g.Target = in.Click.At
			g.Shots++
		}
	}
}
