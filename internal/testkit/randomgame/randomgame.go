// Package randomgame makes games for instep's own tests. Each is a mix of the things
// that ordinary game code does, and that are hard to predict and to draw.
package randomgame

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/protocol/clock"
)

// Seats is how many seats every game has.
const Seats = 5

// Features say what happens in a game, beside its players walking about.
type Features uint16

// The features.
const (
	Cars       Features = 1 << iota // players take cars, from nobody or from each other, and leave them
	Shots                           // players spawn rows with Add
	Drones                          // and with AddFor
	Mines                           // a slice of things that stand still sheds its head and gains a tail
	Stream                          // and so does one of things that fly
	Tokens                          // keyed elements wander, and change places in their slice
	Slots                           // the slots of an array are used again
	Fog                             // Reveal removes rows and blanks slots
	Orders                          // players give orders, some with a ttl
	Bombs                           // a player's row causes an event much later
	Sparks                          // hundreds of events come in one tick
	Shared                          // a lift and loot are tagged predict
	Everything = Shared<<1 - 1
)

// The kinds of event.
const (
	EventShot  uint16 = iota + 1 // Subject is the seat
	EventBlast                   // Subject is the bomb
	EventSpark
)

// A Config describes one game.
type Config struct {
	Features Features
	TickRate int
	// OrdersUntil is the game time after which bots give no orders, so that all can land. 0 is never.
	OrdersUntil time.Duration
}

// Random returns the config of a seed.
func Random(seed uint64) Config {
	r := rand.New(rand.NewPCG(seed, 0x9a))
	return Config{Features: Features(r.Uint32())&Everything | Orders, TickRate: [...]int{10, 20, 30, 30, 60}[r.IntN(5)]}
}

// Game returns the game.
func (c Config) Game() instep.Game[State, Input] {
	g := instep.Game[State, Input]{
		Name: "random", Version: fmt.Sprintf("%012b at %d ticks", c.Features, c.TickRate), Seats: Seats, TickRate: c.TickRate,
		Init: c.start, Step: c.step, Bot: c.bot,
	}
	if c.has(Fog) {
		g.Reveal = reveal
	}
	return g
}

func (c Config) has(f Features) bool { return c.Features&f != 0 }

// ticks returns the ticks in some milliseconds, and at least one.
func (c Config) ticks(ms time.Duration) instep.Tick {
	return clock.Rate(c.TickRate).Ceil(ms * time.Millisecond)
}

// Input is what a player does in one tick.
type Input struct {
	X, Y    int8     `instep:"min=-1,max=1"`
	Door    bool     `instep:"press"`
	Fire    bool     `instep:"press"`
	Throw   bool     `instep:"press"`
	Orders  []uint16 `instep:"queue,max=2"`
	Hurried []uint16 `instep:"queue,max=2,ttl=1s"`
}

// State is a whole match.
type State struct {
	Tick    instep.Tick
	Walkers [Seats]Walker
	Cars    instep.Table[Thing]
	Shots   instep.Table[Thing]
	Drones  instep.Table[Thing]
	Bombs   instep.Table[Thing]
	Mines   []Thing
	Stream  []Thing
	Slots   [4]Thing
	Tokens  []Token
	Lift    Thing               `instep:"predict"`
	Loot    instep.Table[Thing] `instep:"predict"`
}

// A Walker is a player.
type Walker struct {
	Owner  instep.Seat `instep:"owner"`
	Pos    fixed.Vec2  `instep:"position"`
	Lives  uint8       `instep:"snap"`
	Drone  instep.ID   // the last that it made
	Orders uint32      // a hash of those that have landed, in their order
}

// A Thing moves in a straight line until its time is up.
type Thing struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position,precision=1/256"`
	Vel   fixed.Vec2
	Until instep.Tick
}

// A Token is known by its key.
type Token struct {
	Key uint32     `instep:"key"`
	Pos fixed.Vec2 `instep:"position"`
}

// bot changes its direction about twice a second, and does each other thing about once.
func (c Config) bot(s *State, seat instep.Seat, r *instep.Rand) (in Input) {
	course := instep.NewRand(uint64(s.Tick/c.ticks(450))<<8 | uint64(seat))
	in.X, in.Y = int8(course.Below(3)-1), int8(course.Below(3)-1)
	sometimes := func() bool { return r.Uint64()%uint64(c.TickRate) == 0 }
	in.Door, in.Fire, in.Throw = sometimes(), sometimes(), sometimes()
	in.Fire = in.Fire || sometimes()
	if !c.has(Orders) || c.OrdersUntil > 0 && clock.Rate(c.TickRate).At(s.Tick) > c.OrdersUntil {
		return in
	}
	for _, queue := range [...]*[]uint16{&in.Orders, &in.Hurried} {
		for n := r.Below(5); n > 0 && (len(*queue) > 0 || sometimes()); n-- {
			*queue = append(*queue, uint16(r.Below(50))) // few values, so that some are alike
		}
	}
	return in
}
