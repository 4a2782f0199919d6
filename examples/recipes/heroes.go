package recipes

import (
	"slices"

	"github.com/instep/instep"
)

// HeroPick is the start of a match, in which each player takes a hero that nobody else has.
var HeroPick = instep.Game[PickState, PickInput]{
	Name: "heroes", Version: "1", Seats: 4, TickRate: 30, Step: stepPick,
}

const (
	heroes   = 8       // they are numbered from 1
	pickEnds = 10 * 30 // the tick at which the time to pick is over
)

// PickState is the state of [HeroPick].
type PickState struct {
	HeroOf  [4]uint8 // by seat; 0 is none yet
	Playing bool
}

// PickInput is the input of [HeroPick].
type PickInput struct {
	Pick []uint8 `instep:"queue,max=1"`
}

func stepPick(s *PickState, f *instep.Frame[PickInput]) {
	for seat, in := range f.Inputs {
		for _, hero := range in.Pick {
			s.take(seat, hero)
		}
		if f.Tick >= pickEnds {
			for hero := range uint8(heroes) {
				s.take(seat, hero+1)
			}
		}
	}
	s.Playing = !slices.Contains(s.HeroOf[:len(f.Seats)], 0)
}

// take gives a hero to a seat, if the hero exists and is free, and the seat has none.
func (s *PickState) take(seat int, hero uint8) {
	if hero >= 1 && hero <= heroes && s.HeroOf[seat] == 0 && !slices.Contains(s.HeroOf[:], hero) {
		s.HeroOf[seat] = hero
	}
}
