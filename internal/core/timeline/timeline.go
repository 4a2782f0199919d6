// Package timeline runs a game over a log that may still change: it keeps a run
// of states with the inputs that made them, and goes back when those prove wrong.
// Clients use it to predict, and a StateSync server to honour late inputs.
package timeline

import (
	"bytes"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// historyBytes bounds the final states that are kept only in case a repair needs them.
const historyBytes = 48 << 20

// A Source says what is known of each seat at each tick.
type Source interface {
	Entry(tick instep.Tick, seat instep.Seat) rules.Entry
}

// A Moment is one tick: what Step got, and what came of it.
type Moment struct {
	State *schema.State
	Frame []rules.Entry // with guesses filled in
	rules.Outcome
}

// A Timeline holds the ticks from First to Head. Those up to Final never change.
// Its methods let a panic in game code through; callers defer rules.Catch.
type Timeline struct {
	Runner *rules.Runner

	plan         *schema.Plan
	seats        int
	moments      ring.Deque[*Moment]
	spare        []*Moment
	first, final instep.Tick
	guess        []byte
	fit, sized   instep.Tick // how many states fit historyBytes, measured every 16 ticks
}

// New returns a timeline that is empty until Reset.
func New(r *rules.Rules, seats, tickRate int) *Timeline {
	return &Timeline{Runner: r.NewRunner(seats, tickRate), plan: r.State, seats: seats}
}

// Reset starts over from a copy of a state, which is final at a tick.
func (t *Timeline) Reset(tick instep.Tick, s *schema.State) {
	m := t.fresh()
	t.plan.Copy(m.State, s)
	m.Outcome = rules.Outcome{Events: m.Events[:0]}
	t.Rewind(t.first - 1)
	*t.moments.Push() = m
	t.first, t.final = tick, tick
}

// Empty reports whether Reset is yet to be called.
func (t *Timeline) Empty() bool { return t.moments.Len() == 0 }

// First returns the oldest tick held.
func (t *Timeline) First() instep.Tick { return t.first }

// Final returns the last confirmed tick.
func (t *Timeline) Final() instep.Tick { return t.final }

// Head returns the newest tick held.
func (t *Timeline) Head() instep.Tick { return t.first + instep.Tick(t.moments.Len()) - 1 }

// At returns a tick, or nil if it is not held.
func (t *Timeline) At(tick instep.Tick) *Moment {
	if tick < t.first || tick > t.Head() {
		return nil
	}
	return *t.moments.At(int(tick - t.first))
}

// Step runs the tick after Head. It reports false if the game ended at Head.
func (t *Timeline) Step(src Source) bool {
	prev, tick := *t.moments.Last(), t.Head()+1
	if prev.Ended {
		return false
	}
	m := t.fresh()
	for seat := range m.Frame {
		e := &m.Frame[seat]
		own := e.Input[:0]
		*e = src.Entry(tick, instep.Seat(seat))
		e.Input, e.Age = append(own, t.input(e, instep.Seat(seat), prev.State)...), 0
	}
	t.plan.Copy(m.State, prev.State)
	t.Runner.Step(m.State, tick, m.Frame, &m.Outcome)
	*t.moments.Push() = m
	return true
}

// input returns an entry's input, or the guess at it, which is good until the next call.
func (t *Timeline) input(e *rules.Entry, seat instep.Seat, before *schema.State) []byte {
	if e.Age == 0 {
		return e.Input
	}
	t.guess = t.Runner.Guess(t.guess[:0], before, seat, e.Input, e.Age)
	return t.guess
}

// Reconcile drops the first tick after Final whose inputs are no longer what src
// gives, and all after it. It returns how many ticks the caller must Step again.
func (t *Timeline) Reconcile(src Source) int {
	for tick, head := t.final+1, t.Head(); tick <= head; tick++ {
		before, frame := t.At(tick-1).State, t.At(tick).Frame
		for seat := range frame {
			e, had := src.Entry(tick, instep.Seat(seat)), &frame[seat]
			if e.Presence != had.Presence || !bytes.Equal(t.input(&e, instep.Seat(seat), before), had.Input) || e.Player.ID != had.Player.ID {
				t.Rewind(tick - 1)
				return int(head - tick + 1)
			}
		}
	}
	return 0
}

// Rewind drops the ticks after one, which is Final or later.
func (t *Timeline) Rewind(tick instep.Tick) {
	for t.Head() > tick {
		t.spare = append(t.spare, *t.moments.Last())
		t.moments.Keep(t.moments.Len() - 1)
	}
}

// Confirm makes the tick after Final final, and returns it. The caller must know
// that its inputs are the final ones.
func (t *Timeline) Confirm() *Moment {
	t.final++
	return t.At(t.final)
}

// Forget drops old ticks. It keeps all from needed on, and as many of the
// wanted ticks before Final as its bound on memory allows.
func (t *Timeline) Forget(needed instep.Tick, wanted instep.Tick) {
	if t.sized != t.final/16+1 {
		t.sized, t.fit = t.final/16+1, instep.Tick(historyBytes/max(1, t.plan.Size(t.At(t.final).State)))
	}
	wanted = min(wanted, t.fit)
	for ; t.first < min(needed, t.final-wanted); t.first++ {
		t.spare = append(t.spare, *t.moments.At(0))
		t.moments.Drop(1)
	}
}

func (t *Timeline) fresh() *Moment {
	if n := len(t.spare) - 1; n >= 0 {
		m := t.spare[n]
		t.spare = t.spare[:n]
		return m
	}
	return &Moment{State: t.plan.New(), Frame: make([]rules.Entry, t.seats)}
}
