// Package moba is a small battle arena for five a side, and a model of an instep game that uses
// packages nav and geom, teams and fog of war.
//
// Even seats play from the left, and odd seats from the right. Waves of minions march down three
// lanes, past towers. A hero walks where it is sent, strikes what is in range when it stands, and
// has one skill: a blast that it must stand still to wind up. A bot plays every hero whose player
// is away or has not come. The team that destroys the other's core wins, and the match's result is
// {"winner": 0} or {"winner": 1}.
//
// Speeds are per tick, and times in ticks.
package moba

import (
	"errors"
	"fmt"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/geom"
	"github.com/instep/instep/nav"
)

// Heroes is the number of heroes, and so the most seats. The hero of a seat has the ID seat+1.
const Heroes = 10

// Game is the battle arena's rules.
var Game = instep.Game[State, Input]{
	Name:        "moba",
	Version:     "1",
	Seats:       Heroes,
	TickRate:    20,
	Mode:        instep.FrameSync,
	Init:        start,
	Step:        step,
	Team:        func(_ *State, seat instep.Seat) int { return int(teamOf(seat)) },
	Reveal:      reveal,
	RevealEvent: revealEvent,
	Bot:         func(s *State, seat instep.Seat, _ *instep.Rand) Input { return s.bot(seat) },
}

// Input is what a player does in one tick.
type Input struct {
	Orders []Order `instep:"queue,max=2,ttl=1s"`
}

// An Order sends a hero to a place or after an enemy, or aims its blast at a place.
type Order struct {
	Blast  bool
	Target instep.ID // 0 for none
	X      int16     `instep:"min=0,max=896"` // in eighths
	Y      int16     `instep:"min=0,max=512"`
}

// State is a whole match.
type State struct {
	Now    instep.Tick
	Units  instep.Table[Unit]
	Towers nav.Blocks // the cells on which towers and cores still stand
	Kills  [2]uint16  // of heroes, by team
	Names  [Heroes]string
	Dice   instep.Rand
	Waves  bool `instep:"secret"` // false in a StateSync view, which must not guess at new minions

	Field Field `instep:"const"`

	nearby  geom.Dynamic  `instep:"scratch"`
	nav     nav.Scratch   `instep:"scratch"`
	path    []fixed.Vec2  `instep:"scratch"`
	hit     []instep.ID   `instep:"scratch"`
	walkers []*nav.Walker `instep:"scratch"`
}

// The kinds of event. Subject is the unit that acts or falls.
const (
	EventStrike uint16 = iota + 1 // it strikes the unit Value, which is At a place
	EventBlast                    // its blast lands At a place; Value is its team
	EventFall                     // it falls At a place; Value is 2*Kind + Team
)

const (
	waveTicks   = 400
	waveMinions = 3 // for each lane of a team
)

type frame = instep.Frame[Input]

func teamOf(seat instep.Seat) uint8 { return uint8(seat % 2) }

func start(s *State, setup instep.Setup) error {
	if len(setup.Options) > 0 {
		return errors.New("moba: it takes no options")
	}
	s.Dice, s.Waves = instep.NewRand(setup.Seed), true
	if err := s.Field.layOut(); err != nil {
		return err
	}
	for seat := range instep.Seat(Heroes) {
		hero := Unit{Kind: Hero, Team: teamOf(seat), Owner: seat, Lane: uint8(seat / 2 % lanes)}
		hero.spawn()
		s.Units.Add(hero)
	}
	for team := range uint8(2) {
		s.build(Core, team, mirror(team, base))
		for _, site := range towerSites {
			s.build(Tower, team, mirror(team, site))
		}
	}
	return nil
}

func step(s *State, f *frame) {
	s.Now = f.Tick
	for seat := range instep.Seat(Heroes) {
		s.play(seat, f)
	}
	if s.Waves && f.Tick%waveTicks == 20 {
		s.sendWave()
	}

	s.nearby.Reset()
	for id, u := range s.Units.All() {
		if u.Health > 0 {
			s.nearby.Add(id, geom.Circle(u.Pos, kinds[u.Kind].size))
		}
	}
	ground := s.Field.Map.With(&s.Towers)
	s.walkers = s.walkers[:0]
	for id, u := range s.Units.All() {
		if u.Health > 0 {
			s.act(id, u, &ground, f)
		}
	}
	ground.Walk(len(s.walkers), func(i int) *nav.Walker { return s.walkers[i] }, &s.nav)
	// Nobody falls until all have acted, so that neither team has the first blow.
	for id, u := range s.Units.All() {
		s.settle(id, u, f)
	}
}

// play gives a hero its player's orders, or the bot's if no player is there.
func (s *State) play(seat instep.Seat, f *frame) {
	hero, presence := s.Units.Get(instep.ID(seat)+1), instep.Empty
	if int(seat) < len(f.Seats) {
		presence = f.Seats[seat]
	}
	if presence == instep.Joined {
		s.Names[seat] = f.Joiner(seat).ID
	}
	if hero == nil { // in the fog of a StateSync view
		return
	}
	hero.Bot = presence != instep.Joined && presence != instep.Present
	if !hero.Bot {
		for _, order := range f.Inputs[seat].Orders {
			hero.obey(order, f.Tick)
		}
	} else if order, ok := s.decide(seat); ok {
		hero.obey(order, f.Tick)
	}
}

func (s *State) sendWave() {
	for i := range 2 * lanes * waveMinions {
		minion := Unit{Kind: Minion, Team: uint8(i % 2), Owner: instep.NoSeat, Lane: uint8(i / 2 % lanes), Health: kinds[Minion].health}
		gate := base.Add(xy(4, 4*int64(minion.Lane)-4)).Add(fixed.Vec2{X: fixed.One}.Rotate(s.Dice.Angle()))
		minion.Pos = mirror(minion.Team, gate)
		s.Units.Add(minion)
	}
}

func (s *State) build(kind Kind, team uint8, at fixed.Vec2) {
	s.Units.Add(Unit{Kind: kind, Team: team, Owner: instep.NoSeat, Health: kinds[kind].health, Walker: nav.Walker{Pos: at}})
	lo, hi := footing(kind, at)
	s.Field.Map.Block(&s.Towers, lo, hi)
}

// settle deals with a unit that has fallen.
func (s *State) settle(id instep.ID, u *Unit, f *frame) {
	if u.Health > 0 || u.Returns > f.Tick {
		return
	}
	if u.Returns != 0 {
		u.spawn()
		return
	}
	f.Emit(instep.Event{Kind: EventFall, Subject: id, Value: int64(2*uint8(u.Kind) + u.Team), At: flat(u.Pos)})
	switch u.Kind {
	case Hero:
		s.Kills[1-u.Team]++
		u.Health, u.BlastLands, u.Returns = 0, 0, f.Tick+100+f.Tick/20
		return
	case Tower:
		lo, hi := footing(u.Kind, u.Pos)
		s.Field.Map.Unblock(&s.Towers, lo, hi)
	case Core:
		f.End(fmt.Appendf(nil, `{"winner": %d}`, 1-u.Team))
	}
	s.Units.Remove(id)
}

func flat(p fixed.Vec2) fixed.Vec3 { return fixed.Vec3{X: p.X, Y: p.Y} }
