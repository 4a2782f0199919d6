package main

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

type marcher struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position"`
}

type street struct {
	Marchers instep.Table[marcher] `instep:"near=8"`
}

type cheer struct{ Wave bool }

// parade has a line of marchers, one unit apart, who pass seat 0 and its teammate, 100 units further on.
var parade = instep.Game[street, cheer]{
	Name: "parade", Seats: 2, TickRate: 30, Mode: instep.StateSync,
	Init: func(s *street, _ instep.Setup) error {
		s.Marchers.Add(marcher{Owner: 0})
		s.Marchers.Add(marcher{Owner: 1, Pos: fixed.Vec2{X: fixed.Int(100)}})
		for i := range int64(300) {
			s.Marchers.Add(marcher{Owner: instep.NoSeat, Pos: fixed.Vec2{X: fixed.Int(i - 150)}})
		}
		return nil
	},
	Step: func(s *street, _ *instep.Frame[cheer]) {
		for _, m := range s.Marchers.All() {
			if m.Owner == instep.NoSeat {
				m.Pos.X += fixed.One / 4
			}
		}
	},
	Team: func(*street, instep.Seat) int { return 0 },
}
