package rules_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

type input struct {
	Move   int8    `instep:"min=-5,max=5"`
	Fire   bool    `instep:"press"`
	Orders []uint8 `instep:"queue,max=4"`
}

// state keeps its last frame, as a game may: the slices themselves, not copies.
type state struct {
	Tick   instep.Tick
	Inputs []input
	Seats  []instep.Presence
	Joined string
}

type (
	game  = instep.Game[state, input]
	frame = instep.Frame[input]
)

func recorder() game {
	return game{Name: "recorder", Seats: 2, TickRate: 20, Step: func(s *state, f *frame) {
		*s = state{f.Tick, f.Inputs, f.Seats, f.Joiner(1).ID}
	}}
}

// match runs a game as a core would.
type match struct {
	*rules.Rules
	runner *rules.Runner
	now    *schema.State
	out    rules.Outcome
}

func start(t *testing.T, g instep.AnyGame) *match {
	t.Helper()
	r, err := rules.Of(g)
	if err != nil {
		t.Fatal(err)
	}
	s, err := r.Init(instep.Setup{})
	if err != nil {
		t.Fatal(err)
	}
	return &match{Rules: r, runner: r.NewRunner(2, 20), now: s}
}

func (m *match) step(tick instep.Tick, a, b rules.Entry) *state {
	next := m.State.New()
	m.State.Copy(next, m.now)
	m.now = next
	m.runner.Step(next, tick, []rules.Entry{a, b}, &m.out)
	return (*state)(next.Ptr)
}

func (m *match) entry(in input, age int) rules.Entry {
	return rules.Entry{Presence: instep.Present, Input: m.Input.Encode(nil, reflect.ValueOf(&in).UnsafePointer()), Age: age}
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOfRefuses(t *testing.T) {
	edited := func(edit func(*game)) *game {
		g := recorder()
		edit(&g)
		return &g
	}
	for want, g := range map[string]instep.AnyGame{
		"the game is nil":            nil,
		"pass an instep.Game":        (*game)(nil),
		"no Name":                    game{},
		"no Step":                    edited(func(g *game) { g.Step = nil }),
		"Seats is 0":                 edited(func(g *game) { g.Seats = 0 }),
		"Seats is 129: use 1 to 128": edited(func(g *game) { g.Seats = 129 }),
		"TickRate is 121":            edited(func(g *game) { g.TickRate = 121 }),
		"unknown mode 9":             edited(func(g *game) { g.Mode = 9 }),
		"field X: float64":           instep.Game[struct{ X float64 }, input]{Name: "g"},
		"input struct: field Y: int": instep.Game[state, struct{ Y int }]{Name: "g"},
		"tag min is for an input":    instep.Game[state, struct{}]{Name: "g"},
	} {
		if _, err := rules.Of(g); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPlansAreCached(t *testing.T) {
	g := recorder()
	if a, b := start(t, g), start(t, &g); a.State != b.State || a.Layout != b.Layout || a.Layout == 0 {
		t.Error("a game and a pointer to it have different plans")
	}
}

func TestInitFailures(t *testing.T) {
	bad := errors.New("bad options")
	for name, init := range map[string]func(*state, instep.Setup) error{
		"error": func(*state, instep.Setup) error { return bad },
		"panic": func(*state, instep.Setup) error { panic(bad) },
	} {
		g := recorder()
		g.Init = init
		r, _ := rules.Of(g)
		_, err := r.Init(instep.Setup{})
		p, panicked := errors.AsType[*rules.PanicError](err)
		if !errors.Is(err, bad) || panicked != (name == "panic") || panicked && !strings.Contains(string(p.Stack), "TestInitFailures") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAKeptFrameOutlivesTheNextStep(t *testing.T) {
	m := start(t, recorder())
	joiner := m.entry(input{Move: 9}, 0)
	joiner.Presence, joiner.Player = instep.Joined, instep.Player{ID: "ada"}
	first := m.step(1, m.entry(input{Fire: true, Orders: []uint8{1}}, 0), joiner)

	joiner.Presence = instep.Empty
	second := m.step(2, m.entry(input{Orders: []uint8{2}}, 0), joiner)

	expect(t, *first, state{1, []input{{Fire: true, Orders: []uint8{1}}, {Move: 5}}, []instep.Presence{instep.Present, instep.Joined}, "ada"})
	expect(t, *second, state{2, []input{{Orders: []uint8{2}}, {}}, []instep.Presence{instep.Present, instep.Empty}, ""})
}

func TestRawRunsKeepAliases(t *testing.T) {
	type twins struct{ A, B []int8 }
	r, err := rules.Of(instep.Game[twins, struct{}]{
		Name: "twins", Seats: 1, TickRate: 1,
		Init: func(s *twins, _ instep.Setup) error { s.A = []int8{0}; s.B = s.A; return nil },
		Step: func(s *twins, _ *instep.Frame[struct{}]) { s.A[0]++ },
	})
	if err != nil {
		t.Fatal(err)
	}
	raw, _ := r.InitRaw(instep.Setup{})
	sealed, _ := r.Init(instep.Setup{})
	runner := r.NewRunner(1, 1)
	runner.StepRaw(raw, 1, []rules.Entry{{}}, new(rules.Outcome))
	runner.Step(sealed, 1, []rules.Entry{{}}, new(rules.Outcome))
	expect(t, (*twins)(raw.Ptr).B[0], 1)
	expect(t, (*twins)(sealed.Ptr).B[0], 0)
}

func TestDefaultGuessHoldsFor250ms(t *testing.T) {
	m := start(t, recorder())
	last := input{Move: 3, Fire: true, Orders: []uint8{1}}
	expect(t, m.step(1, m.entry(last, 5), m.entry(last, 6)).Inputs, []input{{Move: 3}, {}})
}

func TestGuessIsStrippedAndClamped(t *testing.T) {
	g := recorder()
	g.Guess = func(s *state, seat instep.Seat, last input, age int) input {
		expect(t, last, input{Move: 1})
		expect(t, s.Tick, 0)
		return input{Move: last.Move + int8(age) - 10*int8(seat), Fire: true, Orders: []uint8{7}}
	}
	m := start(t, g)
	last := input{Move: 1, Fire: true, Orders: []uint8{1}}
	expect(t, m.step(1, m.entry(last, 50), m.entry(last, 7)).Inputs, []input{{Move: 5}, {Move: -2}})
}

func TestOutcomeIsOfOneTick(t *testing.T) {
	g := recorder()
	g.Step = func(_ *state, f *frame) {
		f.Emit(instep.Event{Value: int64(f.Tick)})
		if f.Tick == 1 {
			f.End([]byte("won"))
		}
	}
	m := start(t, g)
	m.step(1, rules.Entry{}, rules.Entry{})
	first := m.out
	m.out = rules.Outcome{}
	m.step(2, rules.Entry{}, rules.Entry{})
	expect(t, first, rules.Outcome{Events: []instep.Event{{Value: 1}}, Ended: true, Result: []byte("won")})
	expect(t, m.out, rules.Outcome{Events: []instep.Event{{Value: 2}}})
}

func TestOptionalFunctions(t *testing.T) {
	g := recorder()
	plain := start(t, g)
	g.Reveal = func(view *state, to instep.Seat) { view.Tick = instep.Tick(to) }
	g.RevealEvent = func(_ *state, e instep.Event, to instep.Seat) bool { return e.Subject == instep.ID(to) }
	g.Bot = func(_ *state, seat instep.Seat, _ *instep.Rand) input { return input{Move: int8(seat)} }
	full := start(t, g)

	for _, c := range []struct {
		*match
		tick  instep.Tick
		event bool
		moves int
	}{{plain, 0, true, 11}, {full, 1, false, 1}} {
		c.runner.Reveal(c.now, 1)
		expect(t, (*state)(c.now.Ptr).Tick, c.tick)
		expect(t, c.runner.RevealEvent(c.now, instep.Event{}, 1), c.event)
		in, rand, moves := c.Input.New(), instep.NewRand(1), map[int8]bool{}
		for range 2000 {
			c.runner.Bot(in, c.now, 1, &rand)
			moves[(*input)(in).Move] = true
		}
		expect(t, len(moves), c.moves)
	}
}

func TestStepAllocatesNothingOnceWarm(t *testing.T) {
	g := recorder()
	record := g.Step
	g.Step = func(s *state, f *frame) {
		record(s, f)
		f.Emit(instep.Event{})
	}
	g.Guess = func(_ *state, _ instep.Seat, last input, _ int) input { return last }
	m := start(t, g)
	entries := []rules.Entry{m.entry(input{Move: 1, Fire: true}, 0), m.entry(input{Move: 2}, 3)}
	next := m.State.New()
	expect(t, testing.AllocsPerRun(100, func() {
		m.State.Copy(next, m.now)
		m.runner.Step(next, 1, entries, &m.out)
		m.now, next = next, m.now
	}), 0)
}
