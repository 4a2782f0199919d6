// Package storetest is the suite that every store passes.
package storetest

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/serve/store"
)

// Patience is how long a test waits for what should be quick.
const Patience = time.Minute

// Spec returns a match of two seats.
func Spec(id string) match.Spec {
	return match.Spec{
		ID: id, Instance: rand.Uint64(), Game: "test", Simulate: match.Off, TickRate: 30, Seats: 2,
		Options: []byte("options"), Settings: match.Defaults(),
	}
}

// A Match stands in for a room: it makes up a log, and journals it.
type Match struct {
	store.Journal
	Writer    *matchlog.Writer
	InputSize int

	t     testing.TB
	given uint64
}

// Create starts a match in a store.
func Create(t testing.TB, s store.Store, id string) *Match {
	t.Helper()
	j, err := s.Create(t.Context(), Spec(id))
	Check(t, err)
	m := &Match{Journal: j, Writer: matchlog.NewWriter(2), InputSize: 4, t: t}
	m.Writer.Join(0, 1, instep.Player{ID: "p"})
	return m
}

// Resume goes on with an orphan.
func Resume(t testing.TB, o store.Orphan) *Match {
	t.Helper()
	w, err := matchlog.Reopen(2, o.Saved.Base.Key, o.Saved.Log)
	Check(t, err)
	return &Match{Journal: o.Journal, Writer: w, InputSize: 4, t: t, given: w.Tape().End()}
}

// Play gives the journal some ticks as one group, and does not wait for it.
func (m *Match) Play(ticks int) {
	w, input := m.Writer, make([]byte, m.InputSize)
	for range ticks {
		for i := range input {
			input[i] = byte(rand.Uint32())
		}
		w.Input(0, w.Final()+1, input)
		w.Seal(w.Final() + 1)
	}
	m.Log(w.Tape().Slice(m.given, w.Tape().End()))
	m.given = w.Tape().End()
	m.Commit()
}

// Save plays some ticks, and waits until they are written.
func (m *Match) Save(ticks int) {
	m.t.Helper()
	m.Play(ticks)
	Check(m.t, m.Sync(m.t.Context()))
	if m.Written() != m.given {
		m.t.Fatalf("after Sync, %d of %d bytes are written", m.Written(), m.given)
	}
}

// Snap journals a made-up state at the final tick.
func (m *Match) Snap(packed []byte) match.Snapshot {
	s := match.Snapshot{Tick: m.Writer.Final(), Packed: packed}
	m.Writer.Key(&s.Key)
	m.Snapshot(s)
	return s
}

// End finishes the match and closes its journal.
func (m *Match) End() {
	m.t.Helper()
	m.Outcome(match.Outcome{Ending: match.Finished, Tick: m.Writer.Final(), Result: []byte("won")})
	Check(m.t, m.Close(m.t.Context()))
}

// Bytes returns the log since the match was made or resumed.
func (m *Match) Bytes() []byte {
	tape := m.Writer.Tape()
	return tape.Slice(tape.Start(), tape.End())
}

// Adopt lets a store adopt every match, and returns a function that waits for the next.
func Adopt(t testing.TB, s store.Store) func() store.Orphan {
	orphans := make(chan store.Orphan, 100)
	Check(t, s.Adopt(t.Context(), func(match.Spec) bool { return true }, func(o store.Orphan) { orphans <- o }))
	return func() store.Orphan {
		t.Helper()
		select {
		case o := <-orphans:
			return o
		case <-time.After(Patience):
			t.Fatal("no match was adopted")
			panic("unreachable")
		}
	}
}

// Replay reads a match's replay.
func Replay(t testing.TB, s store.Store, id string) *record.File {
	t.Helper()
	var b bytes.Buffer
	Check(t, s.Replay(t.Context(), id, &b))
	f, err := record.Read(b.Bytes())
	Check(t, err)
	return f
}

// Eventually waits until something is so.
func Eventually(t testing.TB, what string, so func() bool) {
	t.Helper()
	for began := time.Now(); !so(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > Patience {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
