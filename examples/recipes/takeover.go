package recipes

import (
	"cmp"

	"github.com/instep/instep"
)

// Takeover is a race for coins on a line. A bot plays each seat that has no player.
var Takeover = instep.Game[RaceState, RaceInput]{
	Name: "takeover", Version: "1", Seats: 2, TickRate: 30,
	Init: func(s *RaceState, _ instep.Setup) error {
		for seat := range s.Runners {
			s.Runners[seat] = Runner{Owner: instep.Seat(seat), Coin: 10}
		}
		return nil
	},
	Step: stepRace,
	Bot:  func(s *RaceState, seat instep.Seat, _ *instep.Rand) RaceInput { return chase(&s.Runners[seat]) },
}

// RaceState is the state of [Takeover].
type RaceState struct{ Runners [2]Runner }

// A Runner is a player's piece in [Takeover].
type Runner struct {
	Owner   instep.Seat `instep:"owner"`
	X, Coin int32       // where it is, and where its next coin is
	Score   uint32
	IsBot   bool // for the front end to show
}

// RaceInput is the input of [Takeover].
type RaceInput struct {
	Walk int8 `instep:"min=-1,max=1"`
}

// chase is the bot. Step calls it, so it must be deterministic.
func chase(r *Runner) RaceInput {
	return RaceInput{Walk: int8(cmp.Compare(r.Coin, r.X))}
}

func stepRace(s *RaceState, f *instep.Frame[RaceInput]) {
	for seat, in := range f.Inputs {
		r := &s.Runners[seat]
		r.IsBot = f.Seats[seat] != instep.Joined && f.Seats[seat] != instep.Present
		if r.IsBot {
			in = chase(r)
		}
		r.X += int32(in.Walk)
		if r.X == r.Coin {
			r.Score++
			r.Coin = -r.Coin
		}
	}
}
