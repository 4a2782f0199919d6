package main

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// Game is the rules. They run on every machine, and must give each the same
// state: so they use package fixed for floats, and instep.Rand for chance.
var Game = instep.Game[State, Input]{
	Name:     "starter",
	Version:  "1",
	Seats:    seats,
	TickRate: 30,
	Init:     start,
	Step:     step,
	Bot:      bot,
}

const (
	seats         = 4
	width, height = 32 * fixed.One, 20 * fixed.One
	speed         = fixed.One / 3 // a tick
	reach         = fixed.One * 3 / 2
)

// Input is what one player does in one tick.
type Input struct {
	X, Y int8 `instep:"min=-10,max=10"`
}

// State is the whole match. instep copies, sends and rewinds it.
type State struct {
	Runners [seats]Runner
	Coin    Coin
	Dice    instep.Rand
}

// A Runner is one seat's piece.
type Runner struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position"`
	Score uint16
	Here  bool
}

// A Coin is worth a point.
type Coin struct {
	Pos   fixed.Vec2 `instep:"position"`
	Taken uint16     `instep:"snap"` // so that it jumps to its next place, and does not glide
}

func start(s *State, setup instep.Setup) error {
	s.Dice = instep.NewRand(setup.Seed)
	s.Coin.Pos = s.anywhere()
	for seat := range s.Runners {
		s.Runners[seat] = Runner{Owner: instep.Seat(seat), Pos: s.anywhere()}
	}
	return nil
}

func step(s *State, f *instep.Frame[Input]) {
	for seat, in := range f.Inputs {
		runner := &s.Runners[seat]
		runner.Here = f.Seats[seat] == instep.Joined || f.Seats[seat] == instep.Present
		if f.Seats[seat] == instep.Joined {
			runner.Score = 0
		}

		way := fixed.Vec2{X: fixed.Ratio(int64(in.X), 10), Y: fixed.Ratio(int64(in.Y), 10)}
		if way.Len() > fixed.One {
			way = way.Unit()
		}
		to := runner.Pos.Add(way.Scale(speed))
		runner.Pos = fixed.Vec2{X: to.X.Clamp(0, width), Y: to.Y.Clamp(0, height)}

		if runner.Here && runner.Pos.Sub(s.Coin.Pos).Len() < reach {
			runner.Score++
			s.Coin = Coin{Pos: s.anywhere(), Taken: s.Coin.Taken + 1}
		}
	}
}

func (s *State) anywhere() fixed.Vec2 {
	return fixed.Vec2{X: s.Dice.Num().Mul(width), Y: s.Dice.Num().Mul(height)}
}

// bot jogs to the coin, so that people stand a chance.
func bot(s *State, seat instep.Seat, _ *instep.Rand) Input {
	way := s.Coin.Pos.Sub(s.Runners[seat].Pos).Unit()
	return Input{X: int8(7 * way.X / fixed.One), Y: int8(7 * way.Y / fixed.One)}
}
