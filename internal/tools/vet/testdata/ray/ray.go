// Package ray uses one query of package geom. The code of the others must not count as its own.
package ray

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/geom"
)

type State struct {
	Walls geom.Static `instep:"const"`
	Hit   bool
}

var Game = instep.Game[State, struct{}]{
	Step: func(s *State, _ *instep.Frame[struct{}]) {
		_, s.Hit = s.Walls.Ray(fixed.Vec2{}, fixed.Vec2{X: fixed.One}, nil)
	},
}
