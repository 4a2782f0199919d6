package moba

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/nav"
)

const sight = 12 * fixed.One

// sees reports whether a living unit of a team is near a place, with no trees between them.
func (s *State) sees(team uint8, p fixed.Vec2) bool {
	for _, u := range s.Units.All() {
		if u.Team == team && u.Health > 0 && within(u.Pos, p, sight) && s.Field.inSight(u.Pos, p) {
			return true
		}
	}
	return false
}

// knows reports whether a team may know of a unit. Buildings are known to all.
func (s *State) knows(team uint8, u *Unit) bool {
	return u.Team == team || u.Kind >= Tower || u.Health > 0 && s.sees(team, u.Pos)
}

// reveal cuts a copy of the state down to what a seat's team may know: the enemies that it sees,
// but not what they mean to do. A spectator sees all.
func reveal(view *State, to instep.Seat) {
	for id, u := range view.Units.All() {
		switch {
		case to == instep.NoSeat || u.Team == teamOf(to):
		case view.knows(teamOf(to), u):
			u.Walker, u.Target, u.BlastReady = nav.Walker{Pos: u.Pos}, 0, 0
		default:
			view.Units.Remove(id)
		}
	}
}

// revealEvent tells a team what happens in its sight, and which of its own units and of the buildings fall.
func revealEvent(s *State, e instep.Event, to instep.Seat) bool {
	known := e.Kind == EventFall && (uint8(e.Value%2) == teamOf(to) || Kind(e.Value/2) >= Tower)
	return to == instep.NoSeat || known || s.sees(teamOf(to), fixed.Vec2{X: e.At.X, Y: e.At.Y})
}
