// Package shooter is a top-down team shooter for up to 32 players, on a map several screens wide.
//
// A rifle hits at once, and it hits what its player saw: see fire in weapons.go. Grenades bounce
// off walls, and crates hold health or grenades. The first team to make RoundKills kills wins the
// round, and the next one starts at once.
//
// In StateSync a seat gets only the rows that are near its team, and only the enemies that its team
// can see: see the tags of State, and sight.go.
//
// The map runs from (0, 0) with Y up. Speeds are per tick, and times are in ticks.
package shooter

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/geom"
)

const (
	// Seats is the most players that a match can have. Even seats are team 0, and odd seats team 1.
	Seats = 32
	// RoundKills is the score that wins a round.
	RoundKills = 25
)

// Game is the shooter's rules.
var Game = instep.Game[State, Input]{
	Name:        "shooter",
	Version:     "1",
	Seats:       Seats,
	TickRate:    30,
	Mode:        instep.StateSync,
	Init:        start,
	Step:        step,
	Team:        func(_ *State, seat instep.Seat) int { return team(seat) },
	Reveal:      reveal,
	RevealEvent: revealEvent,
	Bot:         bot,
}

// Input is what a player does in one tick.
type Input struct {
	X, Y  int8    `instep:"min=-7,max=7"` // which way to run
	Face  uint8   // in 256ths of a turn, only for others to see
	Fire  Trigger `instep:"press"`
	Throw Trigger `instep:"press"`
}

// fullStick is the largest X or Y.
const fullStick = 7

// A Trigger is a press together with its aim, so both belong to the same picture.
type Trigger struct {
	Pulled bool
	At     fixed.Vec2 // the place under the crosshair
}

// State is a whole match.
type State struct {
	Soldiers instep.Table[Soldier] `instep:"near=30"`
	Grenades instep.Table[Grenade] `instep:"near=30"`
	Crates   instep.Table[Crate]   `instep:"near=30,predict"` // a crate goes as soon as it is touched

	Players [Seats]Player // by seat
	Score   [2]uint8      // by team, in this round
	Tick    instep.Tick

	Field   Field        `instep:"const"`
	targets geom.Dynamic `instep:"scratch"` // of the shot that is being tested
}

// A Player is a line of the scoreboard, which everyone gets.
type Player struct {
	Name          string
	Kills, Deaths uint16
}

// The kinds of event. Each one's Subject is the seat that caused it.
const (
	EventShot    uint16 = iota + 1 // a shot ended At
	EventHit                       // seat Value was hurt At
	EventKill                      // seat Value died At
	EventBlast                     // a grenade went off At
	EventPickUp                    // a crate of kind Value was taken At
	EventWin                       // the Subject's team won the round
	EventRewound                   // a shot was tested against seat Value as if it stood At
	EventActual                    // seat Value really stood At by then
)

type frame = instep.Frame[Input]

func step(s *State, f *frame) {
	s.Tick = f.Tick
	for seat := range instep.Seat(len(f.Seats)) {
		if f.Seats[seat] == instep.Joined {
			s.Players[seat] = Player{Name: f.Joiner(seat).ID}
			s.Soldiers.AddFor(seat, s.Field.spawn(seat, 0))
		}
	}
	for id, soldier := range s.Soldiers.All() {
		if f.Seats[soldier.Owner] == instep.Left {
			s.Players[soldier.Owner] = Player{}
			s.Soldiers.Remove(id)
			continue
		}
		s.move(soldier, f.Inputs[soldier.Owner])
	}
	// A soldier who is killed in this tick still shoots in it, so that no seat gains by going first.
	for _, soldier := range s.Soldiers.All() {
		if soldier.Down == 0 {
			s.fire(soldier, f)
			s.throw(soldier, f.Inputs[soldier.Owner].Throw)
		}
	}
	s.moveGrenades(f)
	s.openCrates(f)
}

func team(seat instep.Seat) int { return int(seat % 2) }

func emit(f *frame, kind uint16, by instep.Seat, value int64, at fixed.Vec2) {
	f.Emit(instep.Event{Kind: kind, Subject: instep.ID(by), Value: value, At: fixed.Vec3{X: at.X, Y: at.Y}})
}

func within(a, b fixed.Vec2, distance fixed.Num) bool {
	return a.Sub(b).LenSq().Cmp(fixed.Product(distance, distance)) <= 0
}
