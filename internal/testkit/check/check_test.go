package check

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
)

type state struct {
	Score      int64
	Deck, Hand []int32
	Orders     []uint8
	Units      instep.Table[unit]
	Divisor    int64   `instep:"secret"`
	Terrain    []int32 `instep:"const"`
	Limit      int32   `instep:"const"`
	World      world   `instep:"opaque"`
}

type unit struct{ Path []int32 }

// world forgets lost in its encoding.
type world struct{ kept, lost byte }

func (w *world) AppendBinary(b []byte) ([]byte, error) { return append(b, w.kept), nil }

func (w *world) UnmarshalBinary(b []byte) error {
	*w = world{kept: b[0]}
	return nil
}

type input struct {
	Move   int8
	Orders []uint8 `instep:"queue,max=3"`
}

type (
	frame = instep.Frame[input]
	game  = instep.Game[state, input]
)

// sound returns a game without faults, for the tests to add one to.
func sound() game {
	return game{
		Name: "test", Seats: 4, TickRate: 10,
		Init: func(s *state, _ instep.Setup) error {
			s.Deck, s.Terrain, s.Divisor = []int32{1, 2, 3}, []int32{4, 5, 6}, 1
			s.Units.Add(unit{})
			return nil
		},
		Step: func(s *state, f *frame) {
			s.Score += int64(f.Inputs[0].Move)
			f.Emit(instep.Event{Value: s.Score})
		},
	}
}

// from makes Step do more from a tick on.
func from(g *game, tick instep.Tick, more func(*state, *frame)) {
	step := g.Step
	g.Step = func(s *state, f *frame) {
		step(s, f)
		if f.Tick >= tick {
			more(s, f)
		}
	}
}

func afterInit(g *game, more func(*state, instep.Setup)) {
	start := g.Init
	g.Init = func(s *state, setup instep.Setup) error {
		defer more(s, setup)
		return start(s, setup)
	}
}

func run(t *testing.T, g game, o Options) error {
	t.Helper()
	r, err := rules.Of(g)
	if err != nil {
		t.Fatal(err)
	}
	return Run(r, o)
}

func TestFaults(t *testing.T) {
	const someTick = -1 // it depends on the bots
	var outside int64
	for _, c := range []struct {
		name         string
		spoil        func(g *game)
		fault        Fault
		tick         instep.Tick
		field, cause string
	}{
		{"counter outside the state", func(g *game) {
			from(g, 20, func(s *state, _ *frame) { outside++; s.Score = outside })
		}, Unrepeatable, 20, "Score", "package variable"},
		{"last tick's value kept outside", func(g *game) {
			from(g, 1, func(s *state, f *frame) { s.Deck[1], outside = int32(outside), int64(f.Tick/30) })
		}, Unrepeatable, 30, "Deck[1]", "package variable"},
		{"map order", func(g *game) {
			from(g, 20, func(s *state, _ *frame) {
				for k := range map[int32]bool{1: true, 2: true, 3: true, 4: true, 5: true, 6: true, 7: true, 8: true} {
					s.Deck[2] = k
				}
			})
		}, Unrepeatable, 20, "Deck[2]", "order of a map"},
		{"random Init", func(g *game) {
			afterInit(g, func(s *state, _ instep.Setup) { s.Score = rand.Int64() })
		}, Unrepeatable, 0, "Score", "Init gave two results"},
		{"random event", func(g *game) {
			from(g, 7, func(_ *state, f *frame) { f.Emit(instep.Event{Value: rand.Int64()}) })
		}, Unrepeatable, 7, "event 1", "global randomness"},
		{"result from outside", func(g *game) {
			from(g, 7, func(_ *state, f *frame) { outside++; f.End([]byte{byte(outside)}) })
		}, Unrepeatable, 7, "the result", "package variable"},
		{"random Guess", func(g *game) {
			g.Guess = func(*state, instep.Seat, input, int) input { return input{Move: int8(rand.Int())} }
		}, Unrepeatable, someTick, "Score", "Guess"},
		{"seed shared between matches", func(g *game) {
			afterInit(g, func(_ *state, setup instep.Setup) { outside = int64(setup.Seed) })
			from(g, 5, func(s *state, _ *frame) { s.Score += outside })
		}, Unrepeatable, 5, "Score", "second match"},
		{"two slices on one array from Init", func(g *game) {
			afterInit(g, func(s *state, _ instep.Setup) { s.Hand = s.Deck[1:] })
			from(g, 9, func(s *state, _ *frame) { s.Deck[2]++ })
		}, Aliased, 9, "Hand[1]", "Hand and Deck share"},
		{"two new slices on one array from Step", func(g *game) {
			from(g, 3, func(s *state, f *frame) {
				if f.Tick == 3 {
					s.Hand = make([]int32, 2)
					s.Units.Get(1).Path = s.Hand
				} else {
					s.Hand[0]++
				}
			})
		}, Aliased, 4, "Units[1].Path[0]", "Units[].Path and Hand share"},
		{"const slice", func(g *game) {
			from(g, 12, func(s *state, _ *frame) { s.Score++; s.Terrain[1] = 0 })
		}, ConstChanged, 12, "Terrain[1]", "take off the const tag"},
		{"const number", func(g *game) {
			from(g, 12, func(s *state, _ *frame) { s.Limit++ })
		}, ConstChanged, 12, "Limit", "const"},
		{"Guess writes", func(g *game) {
			g.Guess = func(s *state, _ instep.Seat, last input, _ int) input { s.Deck[0] = 9; return last }
		}, WroteState, someTick, "Deck[0]", "Guess changed the state"},
		{"Bot writes", func(g *game) {
			g.Bot = func(s *state, _ instep.Seat, _ *instep.Rand) input { s.Score++; return input{} }
		}, WroteState, 0, "Score", "Bot changed the state"},
		{"Reveal writes through a const slice", func(g *game) {
			g.Reveal = func(view *state, _ instep.Seat) { clear(view.Terrain) }
		}, WroteState, 0, "Terrain[0]", "Reveal changed a const field"},
		{"RevealEvent writes", func(g *game) {
			g.RevealEvent = func(s *state, _ instep.Event, _ instep.Seat) bool { s.Score++; return true }
		}, WroteState, 1, "Score", "RevealEvent changed the state"},
		{"opaque field loses data", func(g *game) {
			from(g, 6, func(s *state, _ *frame) { s.Score += int64(s.World.lost); s.World.lost++ })
		}, Unrestorable, 7, "Score", "AppendBinary"},
		{"Step needs a hidden row", func(g *game) {
			g.Reveal = func(view *state, to instep.Seat) {
				if to == 1 {
					view.Units.Remove(1)
				}
			}
			from(g, 15, func(s *state, _ *frame) { s.Units.Get(1).Path = nil })
		}, Panicked, 15, "", "seat 1's filtered view"},
		{"Step needs a secret", func(g *game) {
			from(g, 15, func(s *state, _ *frame) { s.Score /= s.Divisor })
		}, Panicked, 15, "", "blank secrets"},
		{"Reveal forgets spectators", func(g *game) {
			g.Reveal = func(_ *state, to instep.Seat) { _ = make([]bool, 4)[to] }
		}, Panicked, 0, "", "NoSeat"},
		{"Step panics when a seat leaves", func(g *game) {
			from(g, 1, func(_ *state, f *frame) {
				if slices.Contains(f.Seats, instep.Left) {
					panic("gone")
				}
			})
		}, Panicked, someTick, "", "Step panicked, which"},
		{"Init panics", func(g *game) {
			afterInit(g, func(*state, instep.Setup) { panic("no map") })
		}, Panicked, 0, "", "Init panicked"},
	} {
		t.Run(c.name, func(t *testing.T) {
			outside = 0
			g := sound()
			c.spoil(&g)
			err := run(t, g, Options{})
			e, ok := errors.AsType[*Error](err)
			if !ok {
				t.Fatalf("got %v, want a fault", err)
			}
			t.Log(e)
			if e.Fault != c.fault || e.Field != c.field || c.tick != someTick && e.Tick != c.tick || !strings.Contains(e.Cause, c.cause) {
				t.Errorf("got %q, want %q in %q at tick %d, with %q", e.Fault, c.fault, c.field, c.tick, c.cause)
			}
			if e.Field != "" && e.Got == e.Want {
				t.Errorf("both values are %q", e.Got)
			}
		})
	}
}

func TestNoFalseAlarm(t *testing.T) {
	for name, more := range map[string]func(*state, *frame){
		"sharing that is only read": func(s *state, _ *frame) { s.Hand = s.Deck[:2]; s.Score += int64(s.Hand[1]) },
		"append to a shared array":  func(s *state, f *frame) { s.Hand, s.Deck = append(s.Hand, int32(f.Tick))[:1], s.Deck[:2] },
		"an emptied slice is nil": func(s *state, _ *frame) {
			if s.Deck == nil {
				s.Deck = []int32{1, 2}
			}
			s.Deck = s.Deck[1:]
		},
		"orders kept from an input": func(s *state, f *frame) {
			if orders := f.Inputs[0].Orders; len(orders) > 0 && f.Tick%3 == 0 {
				s.Orders = orders
			}
		},
		"rows come and go": func(s *state, f *frame) { s.Units.Remove(s.Units.Add(unit{[]int32{1}}) - 3) },
		"an early end": func(_ *state, f *frame) {
			f.End(nil)
			if f.Tick > 1 {
				panic("stepped after the end")
			}
		},
	} {
		g := sound()
		from(&g, 1, more)
		if err := run(t, g, Options{Ticks: 200}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAForfeitDoesNotHideTheLateGame(t *testing.T) {
	g := sound()
	from(&g, 1, func(_ *state, f *frame) {
		if slices.Contains(f.Seats, instep.Left) || slices.Contains(f.Seats, instep.Away) {
			f.End(nil)
		}
	})
	from(&g, 590, func(s *state, _ *frame) { s.Score = rand.Int64() })
	if err := run(t, g, Options{}); err == nil || !strings.Contains(err.Error(), "seed 0, tick 590 of match 2: Score") {
		t.Errorf("got %v, want the fault at tick 590", err)
	}
}

func TestBotsMakeEveryKindOfFrame(t *testing.T) {
	g := sound()
	seen, oldest := map[instep.Presence]bool{}, 0
	from(&g, 1, func(_ *state, f *frame) { seen[f.Seats[3]] = true })
	g.Guess = func(_ *state, _ instep.Seat, last input, age int) input { oldest = max(oldest, age); return last }
	if err := run(t, g, Options{Ticks: 2000}); err != nil {
		t.Fatal(err)
	}
	if len(seen) != 5 || oldest < g.TickRate {
		t.Errorf("saw presences %v and inputs up to %d ticks old", seen, oldest)
	}
}

func TestBadOptionsAreNotFaults(t *testing.T) {
	g := sound()
	g.Init = func(_ *state, setup instep.Setup) error { return errors.New("no map " + string(setup.Options)) }
	for want, o := range map[string]Options{
		"takes 1 to 4": {Players: 5},
		"-1 ticks":     {Ticks: -1},
		"no map moon":  {Options: []byte("moon")},
	} {
		err := run(t, g, o)
		if _, fault := errors.AsType[*Error](err); err == nil || fault || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a plain error with %q", err, want)
		}
	}
}
