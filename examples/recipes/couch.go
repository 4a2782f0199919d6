package recipes

import "github.com/instep/instep"

// Couch is a game in which two players share each machine, and so each seat.
var Couch = instep.Game[CouchState, CouchInput]{
	Name: "couch", Version: "1", Seats: 2, TickRate: 30,
	Init: func(s *CouchState, _ instep.Setup) error {
		for seat := range s.Jumpers {
			for pad := range s.Jumpers[seat] {
				s.Jumpers[seat][pad].Owner = instep.Seat(seat)
			}
		}
		return nil
	},
	Step: stepCouch,
}

// CouchInput is the input of [Couch].
type CouchInput struct{ Pads [2]Pad }

// A Pad is one player's controls.
type Pad struct {
	Walk int8 `instep:"min=-1,max=1"`
	Jump bool `instep:"press"`
}

// CouchState is the state of [Couch].
type CouchState struct{ Jumpers [2][2]Jumper } // by seat, then by pad

// A Jumper is a player's piece in [Couch].
type Jumper struct {
	Owner instep.Seat `instep:"owner"`
	X     int32
	Jumps uint32
}

func stepCouch(s *CouchState, f *instep.Frame[CouchInput]) {
	for seat, in := range f.Inputs {
		for i, pad := range in.Pads {
			j := &s.Jumpers[seat][i]
			j.X += int32(pad.Walk)
			if pad.Jump {
				j.Jumps++
			}
		}
	}
}
