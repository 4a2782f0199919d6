package room_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/internal/testkit/simnet"
)

const (
	ms   = time.Millisecond
	beat = 10 * ms // between two turns of the puppets
)

// gallery is a shooting gallery whose target shows for one tick in every thirty.
type gallery struct {
	Players [8]struct {
		Owner instep.Seat `instep:"owner"`
		X     int32
		Hits  uint8
	}
	Hand uint64 // seat 0's, which Reveal hides from the others
	Deck uint64 `instep:"secret"`
	Rand instep.Rand
}

type move struct {
	By   uint8 `instep:"min=0,max=200"`
	Fire bool  `instep:"press"`
}

const eventHit, eventDraw = 1, 2

var game = instep.Game[gallery, move]{
	Name: "gallery", Version: "1", Seats: 8, TickRate: 30,
	Init: func(s *gallery, setup instep.Setup) error {
		for i := range s.Players {
			s.Players[i].Owner = instep.Seat(i)
		}
		s.Rand = instep.NewRand(setup.Seed)
		return nil
	},
	Step: func(s *gallery, f *instep.Frame[move]) {
		for i, in := range f.Inputs {
			p := &s.Players[i]
			p.X += int32(in.By)
			if in.Fire && f.Tick%30 == 0 {
				p.Hits++
				f.Emit(instep.Event{Kind: eventHit, Subject: instep.ID(i)})
			}
		}
		s.Hand, s.Deck = s.Deck, s.Rand.Uint64()
		if s.Hand%4 == 0 {
			f.Emit(instep.Event{Kind: eventDraw, Value: int64(s.Hand)})
		}
	},
	Reveal: func(view *gallery, to instep.Seat) {
		if to != 0 {
			view.Hand = 0
		}
	},
	RevealEvent: func(_ *gallery, e instep.Event, to instep.Seat) bool { return e.Kind != eventDraw || to == 0 },
}

var gameRules = must(rules.Of(game))

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A stage is a room with puppets in it, and perhaps a simulated world of honest players.
type stage struct {
	testing.TB
	*room.Room
	now     time.Duration
	puppets []*puppet
	gate    *link.Gate
	rand    *rand.ChaCha8
	scratch link.Scratch
	work    []func() func()

	world  *sim.World
	honest int
	states [][]byte        // the world's final ones, encoded, by tick
	sums   []uint16        // their checksums
	frames [][]rules.Entry // and what made them
}

func newStage(t testing.TB) *stage {
	return &stage{TB: t, gate: link.NewGate(nil), rand: rand.NewChaCha8([32]byte{}), states: [][]byte{nil}, sums: []uint16{0}, frames: [][]rules.Entry{nil}}
}

// emptyStage has only puppets.
func emptyStage(t testing.TB, mode instep.Mode, simulate match.Simulate, options ...func(*room.Config)) *stage {
	s := newStage(t)
	c := room.Config{
		Spec:  match.Spec{ID: "m", Game: game.Name, Mode: mode, Simulate: simulate, TickRate: 30, Seats: 4, Settings: match.Defaults()},
		Rules: gameRules, Rand: s.rand, Send: s.send, Go: func(work func() func()) { s.work = append(s.work, work) },
	}
	for _, option := range options {
		option(&c)
	}
	s.Room = must(room.New(0, c))
	return s
}

// peopledStage has three honest players who have played for a second of their ten.
func peopledStage(t testing.TB, mode instep.Mode, simulate match.Simulate, spec func(*match.Spec)) *stage {
	s := newStage(t)
	s.honest = 3
	s.world = must(sim.New(game, scenario.Scenario{
		Mode: &mode, Simulate: simulate, Players: s.honest, Duration: 10 * time.Second, Seed: 1, Network: simnet.Conditions{RTT: 60 * ms},
	}, sim.Hooks{
		Spec: spec,
		Room: func(c *room.Config) {
			toWorld := c.Send
			c.Send = func(to link.Addr, packet []byte) {
				if to.IsValid() {
					toWorld(to, packet)
				} else {
					s.send(to, packet)
				}
			}
		},
		Final: func(_ instep.Tick, state *schema.State, frame []rules.Entry) {
			frame = slices.Clone(frame)
			for i := range frame {
				frame[i].Input = slices.Clone(frame[i].Input)
			}
			s.states, s.frames = append(s.states, must(gameRules.State.Encode(nil, state))), append(s.frames, frame)
			s.sums = append(s.sums, uint16(gameRules.State.Hash(state)))
		},
	}))
	s.Room = s.world.Room()
	s.until("the first second", func() bool { return s.Info().Final >= 30 })
	return s
}

// send takes a packet for a puppet, whose address is its place in the list.
func (s *stage) send(to link.Addr, packet []byte) { s.puppets[to.Via].receive(packet) }

func (s *stage) step() {
	s.now += beat
	if s.world != nil {
		s.world.RunFor(beat)
	}
	for _, p := range s.puppets {
		p.turn()
	}
	for ; len(s.work) > 0; s.work = s.work[1:] {
		s.work[0]()()
	}
	if s.world == nil && s.now >= s.Next() {
		s.Advance(s.now)
		s.Flush(s.now)
	}
}

func (s *stage) run(d time.Duration) {
	for end := s.now + d; s.now < end; {
		s.step()
	}
}

func (s *stage) until(what string, done func() bool) {
	s.Helper()
	for end := s.now + 20*time.Second; !done(); s.step() {
		if s.now > end {
			s.Fatalf("waited in vain for %s", what)
		}
	}
}

// finish plays to the end, and fails if any honest player was the worse for the
// puppets. It returns the desyncs, which are all theirs.
func (s *stage) finish() []match.Desync {
	s.Helper()
	s.until("the end", func() bool { return s.Outcome() != nil })
	r := s.world.Finish()
	if !r.Agree || s.Outcome().Ending != match.Finished || s.Outcome().Hash != gameRules.State.Hash(s.final()) {
		s.Errorf("%+v\n%v", s.Outcome(), r)
	}
	for _, seat := range r.Seats {
		if seat.Stalls+seat.InputsMissed+seat.PressesLost+seat.PressesDoubled > 0 {
			s.Errorf("an honest seat suffered: %+v", seat)
		}
	}
	for _, d := range r.Desyncs {
		if int(d.Seat) < s.honest {
			s.Errorf("an honest seat was accused: %v", d)
		}
	}
	return r.Desyncs
}

func (s *stage) final() *schema.State {
	state, _ := s.world.Final()
	return state
}

func (s *stage) seatInfo(seat instep.Seat) room.SeatInfo {
	for _, info := range s.Info().Seats {
		if info.Seat == seat {
			return info
		}
	}
	return room.SeatInfo{}
}
