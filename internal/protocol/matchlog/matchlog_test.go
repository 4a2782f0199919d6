package matchlog

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A story writes a random log, and beside it, plainly, what the log should say.
type story struct {
	*Writer
	rand  *rand.Rand
	seats []storySeat
	keys  []Key
}

type storySeat struct {
	ticks   []rules.Entry // from tick 1
	missing rules.Entry   // what comes next without an input
}

func (s *storySeat) next() instep.Tick { return instep.Tick(len(s.ticks) + 1) }

func (s *storySeat) fill(before instep.Tick) {
	for s.next() < before {
		s.ticks = append(s.ticks, s.missing)
		if s.missing.Presence == instep.Joined {
			s.missing.Presence, s.missing.Player = instep.Present, instep.Player{}
		}
		if s.missing.Presence != instep.Empty {
			s.missing.Age++
		}
	}
}

func newStory(seed uint64, seats int) *story {
	return &story{Writer: NewWriter(seats), rand: rand.New(rand.NewPCG(seed, 0)), seats: make([]storySeat, seats), keys: []Key{{}}}
}

func (s *story) tell(steps int) {
	for range steps {
		seat := instep.Seat(s.rand.IntN(len(s.seats)))
		m := &s.seats[seat]
		tick := m.next() + instep.Tick(s.rand.IntN(12)/9*s.rand.IntN(5))
		switch op := s.rand.IntN(20); {
		case op < 5:
			s.seal(s.Final() + instep.Tick(s.rand.IntN(3)))
		case op < 6:
			s.keys = append(s.keys, Key{})
			s.Key(&s.keys[len(s.keys)-1])
		case m.missing.Presence == instep.Empty:
			p := instep.Player{ID: fmt.Sprint("p", tick), Data: s.noise(s.rand.IntN(3))}
			s.Join(seat, tick, p)
			m.fill(tick)
			m.missing = rules.Entry{Presence: instep.Joined, Age: 1, Player: p}
		case op < 7:
			s.SkipTo(seat, tick)
			m.fill(tick)
		case op < 9:
			if m.missing.Presence == instep.Joined {
				m.fill(m.next() + 1)
			}
			if op == 7 {
				s.Away(seat)
				m.missing.Presence = instep.Away
			} else {
				s.Leave(seat)
				m.ticks, m.missing = append(m.ticks, rules.Entry{Presence: instep.Left}), rules.Entry{}
			}
		default:
			s.input(seat, tick, s.noise([]int{len(m.missing.Input), s.rand.IntN(12)}[op/18]))
		}
	}
}

func (s *story) noise(n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(s.rand.IntN(2) * s.rand.IntN(256))
	}
	return b
}

func (s *story) input(seat instep.Seat, tick instep.Tick, input []byte) {
	s.Input(seat, tick, input)
	m := &s.seats[seat]
	m.fill(tick)
	e := rules.Entry{Presence: instep.Present, Input: input}
	if m.missing.Presence == instep.Joined {
		e.Presence, e.Player = instep.Joined, m.missing.Player
	}
	m.ticks, m.missing = append(m.ticks, e), rules.Entry{Presence: instep.Present, Input: input, Age: 1}
}

func (s *story) seal(final instep.Tick) {
	s.Seal(final)
	for i := range s.seats {
		s.seats[i].fill(final + 1)
	}
}

func (s *story) from(offset uint64) []byte { return s.Tape().Slice(offset, s.Tape().End()) }

// check reads blocks from a key, forgetting as it goes, and compares them with the story.
func (s *story) check(t fataler, key Key, blocks []byte) {
	t.Helper()
	r, err := NewReader(len(s.seats), key.Lanes)
	if err != nil || r.Final() != key.Final || r.Horizon() != key.Horizon {
		t.Fatalf("reader at key %+v: %+v, %v", key, r, err)
	}
	compare := func(tick instep.Tick, seat int, want rules.Entry) {
		got := r.Entry(tick, instep.Seat(seat))
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("from tick %d: seat %d at tick %d is %+v, want %+v", key.Horizon, seat, tick, got, want)
		}
	}
	for size := 0; len(blocks) > 0; blocks = blocks[size:] {
		size, err = r.ReadFrom(blocks)
		if size == 0 {
			t.Fatalf("after tick %d: %v", r.Final(), err)
		}
		for tick := max(r.First(), key.Horizon+1); tick <= r.Final(); tick++ {
			for seat, m := range s.seats {
				compare(tick, seat, m.ticks[tick-1])
			}
		}
		r.Forget(r.Final() - instep.Tick(s.rand.IntN(2)))
	}
	for seat, m := range s.seats {
		if r.Final() != s.Final() || r.Next(instep.Seat(seat)) != m.next() {
			t.Fatalf("final %d and next %d, want %d and %d", r.Final(), r.Next(instep.Seat(seat)), s.Final(), m.next())
		}
		from := max(r.Final(), key.Horizon) + 1
		m.ticks = slices.Clone(m.ticks)
		for m.fill(max(from, m.next()) + 3); from < m.next(); from++ {
			compare(from, seat, m.ticks[from-1])
		}
	}
}

func TestReaderAgreesWithWriterFromAnyKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStory(rapid.Uint64().Draw(t, "seed"), rapid.SampledFrom([]int{1, 2, 3, 5}).Draw(t, "seats"))
		s.tell(rapid.IntRange(0, 200).Draw(t, "steps"))
		s.seal(s.Final())
		for _, key := range s.keys {
			s.check(t, key, s.from(key.Offset))
		}
	})
}

func TestReopenGoesOnFromAnyKeyAndIgnoresACutBlock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStory(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 4).Draw(t, "seats"))
		s.tell(rapid.IntRange(0, 100).Draw(t, "steps"))
		s.seal(s.Final())
		key := rapid.SampledFrom(s.keys).Draw(t, "key")
		before := slices.Clone(s.Tape().Slice(0, key.Offset))
		var err error
		s.Writer, err = Reopen(len(s.seats), key, slices.Concat(s.from(key.Offset), []byte{5, 1, 2}))
		if err != nil {
			t.Fatal(err)
		}
		s.tell(100)
		s.seal(s.Final())
		s.check(t, Key{}, append(before, s.from(key.Offset)...))
	})
}

func TestLargestOfEverything(t *testing.T) {
	s := newStory(1, rules.MaxSeats)
	p := instep.Player{ID: string(make([]byte, MaxPlayerID)), Data: s.noise(MaxPlayerData)}
	for seat := range instep.Seat(rules.MaxSeats) {
		s.Join(seat, 1, p)
		s.seats[seat].missing = rules.Entry{Presence: instep.Joined, Age: 1, Player: p}
	}
	var key Key
	s.Key(&key)
	if len(key.Lanes) > MaxBlock {
		t.Errorf("a key of %d bytes", len(key.Lanes))
	}
	for tick := instep.Tick(1); tick < 12; tick++ { // more than a block holds
		for seat := range instep.Seat(rules.MaxSeats) {
			s.input(seat, tick, bytes.Repeat([]byte{byte(tick)}, schema.MaxInput))
		}
	}
	s.seal(2)
	s.check(t, key, s.from(key.Offset))
}

func TestFurthestReach(t *testing.T) {
	s := newStory(1, 2)
	s.Join(0, 1, instep.Player{})
	s.seats[0].missing = rules.Entry{Presence: instep.Joined, Age: 1}
	s.input(0, MaxReach, []byte{1})
	var key Key
	s.Key(&key)
	s.seal(3*MaxReach + 1) // further than one block can say
	s.check(t, Key{}, s.from(0))
	s.check(t, key, s.from(key.Offset))

	s.Input(0, s.Final()+MaxReach+1, nil)
	s.Seal(s.Final())
	if _, err := Reopen(2, Key{}, s.from(0)); err == nil {
		t.Error("an input beyond MaxReach was read")
	}
}

func TestIdleSeatCostsTwoBitsATick(t *testing.T) {
	w := NewWriter(10)
	var start uint64
	for tick := instep.Tick(1); tick <= 2; tick++ {
		start = w.Tape().End()
		for seat := range instep.Seat(10) {
			if tick == 1 {
				w.Join(seat, 1, instep.Player{})
			}
			w.Input(seat, tick, []byte{1, 2, 3})
		}
		w.Seal(tick)
	}
	if size := w.Tape().End() - start; size != 4 {
		t.Errorf("a tick of ten idle seats takes %d bytes, want 4", size)
	}
}

func TestCursorStopsBetweenBlocks(t *testing.T) {
	w := NewWriter(1)
	var ends []Cursor
	for _, final := range []instep.Tick{1, 3, 300} {
		w.Seal(final)
		ends = append(ends, Cursor{w.Tape().End(), final})
	}
	for _, c := range []struct {
		offset uint64
		last   instep.Tick
		want   Cursor
	}{
		{ends[2].Offset, 300, ends[2]}, {ends[2].Offset - 1, 300, ends[1]},
		{ends[2].Offset, 299, ends[1]}, {ends[2].Offset, 2, ends[0]}, {0, 300, Cursor{}},
	} {
		var got Cursor
		got.Advance(w.Tape(), c.offset, c.last)
		if got != c.want {
			t.Errorf("to offset %d and tick %d: %+v, want %+v", c.offset, c.last, got, c.want)
		}
	}
}

func FuzzLog(f *testing.F) {
	for seed := range uint64(4) {
		s := newStory(seed, 3)
		s.tell(80)
		key := s.keys[len(s.keys)/2]
		f.Add(key.Lanes, s.from(key.Offset))
	}
	f.Fuzz(func(t *testing.T, key, blocks []byte) {
		w, err := Reopen(3, Key{Lanes: key}, blocks)
		if err != nil {
			return
		}
		// What could be read can be read on from, and every entry is sound.
		var end Key
		w.Key(&end)
		if end.Final < 1<<47 {
			if _, err := NewReader(3, end.Lanes); err != nil {
				t.Fatalf("the key at the end: %v", err)
			}
		}
		r, _ := NewReader(3, key)
		for size := 1; size > 0; blocks = blocks[size:] {
			size, _ = r.ReadFrom(blocks)
			for tick := r.First(); tick < r.Final()+3; tick++ {
				if e := r.Entry(tick, instep.Seat(tick%3)); e.Age < 0 || len(e.Input) > schema.MaxInput {
					t.Fatalf("tick %d is %+v", tick, e)
				}
			}
			r.Forget(r.Final())
		}
	})
}
