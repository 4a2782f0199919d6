package rewind_test

import (
	"strings"
	"testing"
	"time"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/rewind"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

type body struct {
	Owner    instep.Seat `instep:"owner"`
	Key      uint8       `instep:"key"`
	Jumps    uint8       `instep:"snap"`
	X        fixed.Num   `instep:"rewind"`
	Facing   fixed.Angle `instep:"rewind"`
	Crouched bool        `instep:"rewind"`
	Health   int32
}

type world struct {
	Table instep.Table[body]
	Slice []body
	Array [2]body
}

type input struct{ Unused bool }

// A match is at 25 ticks a second, so a tick is ten steps of a stamp.
type match struct {
	*rules.Rules
	runner *rules.Runner
	states []*schema.State // by tick
	during func(*world, *instep.Frame[input])
}

const tickTime = 40 * time.Millisecond

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newMatch() *match {
	m := new(match)
	m.Rules = must(rules.Of(instep.Game[world, input]{
		Name: "test", Seats: 1, TickRate: 25, MaxRewind: 5 * tickTime,
		Step: func(s *world, f *instep.Frame[input]) { m.during(s, f) },
	}))
	m.runner, m.states = m.NewRunner(1, 25), []*schema.State{must(m.Init(instep.Setup{}))}
	return m
}

func (m *match) step(stamp rewind.Stamp, during func(*world, *instep.Frame[input])) {
	in, next := m.Input.Encode(nil, unsafe.Pointer(&input{})), m.State.New()
	m.Rewind.Write(in, stamp)
	m.State.Copy(next, m.states[len(m.states)-1])
	m.during = during
	m.runner.Step(next, instep.Tick(len(m.states)), []rules.Entry{{Presence: instep.Present, Input: in}}, new(rules.Outcome))
	m.states = append(m.states, next)
}

// bodies returns all of them, by their keys.
func (w *world) bodies() map[uint8]*body {
	all := map[uint8]*body{254: &w.Array[0], 255: &w.Array[1]}
	for _, b := range w.Table.All() {
		all[b.Key] = b
	}
	for i := range w.Slice {
		all[w.Slice[i].Key] = &w.Slice[i]
	}
	return all
}

// Things come, go, move and jump. Seen has today's things, each where the picture had it, also
// after the state has been through a snapshot.
func TestSeenEqualsThePicture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, dice, key := newMatch(), instep.NewRand(rapid.Uint64().Draw(t, "seed")), uint8(0)
		change := func(s *world, f *instep.Frame[input]) {
			s.Table.Remove(instep.ID(dice.Below(12)))
			s.Slice = append(s.Slice[min(int(dice.Below(2)), len(s.Slice)):], body{Key: key + 1, Owner: instep.Seat(dice.Below(2))})
			s.Table.Add(body{Key: key + 2, Owner: instep.Seat(dice.Below(2))})
			s.Array[0].Key, s.Array[1].Key, key = 254, 255, key+2
			all := s.bodies()
			for k := range 256 {
				if b := all[uint8(k)]; b != nil {
					b.X, b.Facing, b.Crouched = b.X+dice.Num(), fixed.Angle(dice.Uint64()), dice.Below(2) == 0
					b.Health, b.Jumps = int32(f.Tick), b.Jumps+uint8(dice.Below(6)/5)
				}
			}
		}
		for range 12 {
			m.step(rewind.Stamp{}, change)
		}
		last := m.states[12]
		if restored := m.State.New(); m.State.Decode(restored, must(m.State.Encode(nil, last))) != nil || m.State.Hash(restored) != m.State.Hash(last) {
			t.Fatal("the snapshot differs")
		} else {
			m.states[12] = restored
		}

		steps, predicted := rapid.IntRange(0, 70).Draw(t, "steps"), rapid.Bool().Draw(t, "predicted")
		at := 130 - min(max(steps, 10), 50) // in tenths of a tick
		picture := m.State.New()
		view.New(m.State).Blend(picture, m.states[at/10], m.states[min(at/10+1, 12)], float64(at%10)/10)
		m.step(rewind.Stamp{Lag: time.Duration(steps) * tickTime / 10, Predicted: predicted}, func(s *world, f *instep.Frame[input]) {
			change(s, f)
			before, seen := s.bodies(), instep.Seen(s, f, 0).bodies()
			if len(seen) != len(before) {
				t.Fatalf("Seen has %d things, and the state %d", len(seen), len(before))
			}
			for k, now := range before {
				want, drawn := *now, (*world)(picture.Ptr).bodies()[k]
				if predicted && now.Owner == 0 {
					drawn = (*world)(last.Ptr).bodies()[k]
				}
				if drawn != nil {
					want.X, want.Facing, want.Crouched = drawn.X, drawn.Facing, drawn.Crouched
				}
				got := *seen[k]
				if (got.X-want.X).Abs() <= 2 && got.Facing-want.Facing+2 <= 4 {
					got.X, got.Facing = want.X, want.Facing
				}
				if got != want || seen[k] == now {
					t.Fatalf("thing %d is %+v, want %+v", k, got, want)
				}
			}
		})
	})
}

func TestThePastIsHashedAndCostsNoAllocation(t *testing.T) {
	m := newMatch()
	for range 8 {
		m.step(rewind.Stamp{}, func(s *world, _ *instep.Frame[input]) { s.Table.Add(body{X: 1}) })
	}
	s := m.State.New()
	m.State.Copy(s, m.states[8])
	s.Past[0] = s.Past[1]
	if m.State.Hash(s) == m.State.Hash(m.states[8]) {
		t.Error("a forged past has the same hash")
	}
	m.during = func(s *world, f *instep.Frame[input]) { instep.Seen(s, f, 0) }
	frame, out := []rules.Entry{{Presence: instep.Present, Input: []byte{50}}}, new(rules.Outcome)
	if allocs := testing.AllocsPerRun(200, func() { m.runner.Step(s, 9, frame, out) }); allocs > 0 {
		t.Errorf("a tick allocates %v times", allocs)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	type text struct {
		Name string `instep:"rewind"`
	}
	type large struct{ Data [1000]uint8 }
	for want, game := range map[string]instep.AnyGame{
		"MaxRewind is -1s":          instep.Game[world, input]{Name: "g", Seats: 1, TickRate: 1, MaxRewind: -time.Second, Step: func(*world, *instep.Frame[input]) {}},
		"tag rewind is on a string": instep.Game[text, input]{Name: "g", Seats: 1, TickRate: 1, Step: func(*text, *instep.Frame[input]) {}},
		"the most is 999":           instep.Game[world, large]{Name: "g", Seats: 1, TickRate: 1, Step: func(*world, *instep.Frame[large]) {}},
	} {
		if _, err := rules.Of(game); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A snapshot's past may hold any bytes, and an input any stamp.
func FuzzPast(f *testing.F) {
	m := newMatch()
	for range 3 {
		m.step(rewind.Stamp{}, func(s *world, _ *instep.Frame[input]) { s.Table.Add(body{X: 1}) })
	}
	f.Add(must(m.State.Encode(nil, m.states[3])), uint8(31))
	f.Fuzz(func(t *testing.T, snapshot []byte, stamp uint8) {
		s := m.State.New()
		if m.State.Decode(s, snapshot) != nil {
			return
		}
		m.during = func(s *world, f *instep.Frame[input]) {
			if seen := instep.Seen(s, f, 0); seen.Table.Len() != s.Table.Len() {
				t.Errorf("Seen has %d rows, and the state %d", seen.Table.Len(), s.Table.Len())
			}
		}
		m.runner.Step(s, 4, []rules.Entry{{Presence: instep.Present, Input: []byte{stamp}}}, new(rules.Outcome))
	})
}
