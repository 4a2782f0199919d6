package shooter

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// Sight is how far a soldier sees and shoots. It is less than the tables' near, so that a row has
// come before it is needed.
const Sight = 24 * fixed.One

// A client runs ahead of the server, and looks round a corner before the server has it there. So an
// enemy is sent early: it counts as peekWidth wider, and is also looked for from peekTicks ahead.
const (
	peekWidth = 2 * Radius
	peekTicks = 8
)

// reveal removes the enemies that are behind walls for a whole team. The tag near has already
// removed those that are far away.
func reveal(view *State, to instep.Seat) {
	for id, other := range view.Soldiers.All() {
		if to != instep.NoSeat && team(other.Owner) != team(to) && !view.spotted(other, team(to)) {
			view.Soldiers.Remove(id)
		}
	}
}

func (s *State) spotted(enemy *Soldier, by int) bool {
	for _, eye := range s.Soldiers.All() {
		if team(eye.Owner) != by || !within(eye.Pos, enemy.Pos, Sight+peekTicks*Speed) {
			continue
		}
		ahead := eye.Pos.Add(eye.Vel.Scale(fixed.Int(peekTicks)))
		side := enemy.Pos.Sub(eye.Pos).Unit().Rotate(fixed.QuarterTurn).Scale(peekWidth)
		for _, part := range [...]fixed.Vec2{enemy.Pos, enemy.Pos.Add(side), enemy.Pos.Sub(side)} {
			if s.Field.open(eye.Pos, part) || s.Field.open(ahead, part) {
				return true
			}
		}
	}
	return false
}

// revealEvent lets a team hear the fighting near it, also through walls.
func revealEvent(s *State, e instep.Event, to instep.Seat) bool {
	switch {
	case to == instep.NoSeat || e.Subject == instep.ID(to) || e.Kind == EventKill || e.Kind == EventWin:
		return true
	case e.Kind == EventPickUp || e.Kind == EventRewound || e.Kind == EventActual:
		return false
	}
	for _, ear := range s.Soldiers.All() {
		if team(ear.Owner) == team(to) && within(ear.Pos, fixed.Vec2{X: e.At.X, Y: e.At.Y}, Sight) {
			return true
		}
	}
	return false
}
