package judge

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// history is how long final ticks are kept. What is drawn further behind is not judged.
const history = 6 * time.Second

// A Truth holds the latest final ticks of a match, for the judges of all its seats.
type Truth struct {
	rules     *rules.Rules
	rate      clock.Rate
	stateSync bool
	layout    *layout
	ticks     ring.Deque[finalTick]
	tracker   tracker
	causes    causes
	seats     []*Seat
}

// A finalTick is what really happened at one tick.
type finalTick struct {
	tick   instep.Tick
	groups []tracked
	events map[eventName]int // how many of each
}

// NewTruth returns the truth of a match that has not begun.
func NewTruth(r *rules.Rules, spec match.Spec) *Truth {
	return &Truth{
		rules: r, rate: clock.Rate(spec.TickRate), stateSync: spec.Mode == instep.StateSync, layout: newLayout(r.State),
		causes: causes{rules: r, runner: r.NewRunner(spec.Seats, spec.TickRate), before: r.State.New()},
	}
}

// Before takes the final state that is about to be stepped.
func (t *Truth) Before(state *schema.State) {
	for _, s := range t.seats {
		if len(s.events.early) > 0 {
			t.rules.State.Copy(t.causes.before, state)
			return
		}
	}
}

// After takes each final tick in turn: its inputs, its state and its events.
func (t *Truth) After(tick instep.Tick, frame []rules.Entry, state *schema.State, events []instep.Event) {
	final, last := finalTick{tick: tick}, t.at(tick-1)
	for g, rows := range t.layout.read(state) {
		before := new(tracked)
		if last != nil {
			before = &last.groups[g]
		}
		final.groups = append(final.groups, t.tracker.follow(&t.layout.groups[g], before, rows, tick))
	}
	if len(events) > 0 {
		final.events = map[eventName]int{}
	}
	for _, e := range events {
		final.events[nameOf(e)]++
	}
	if t.ticks.Len() > int(t.rate.Ceil(history)) {
		t.ticks.Drop(1)
	}
	*t.ticks.Push() = final

	for _, s := range t.seats {
		if s.events.awaits(final.events) {
			s.events.causedByOthers(tick, events, t.causes.without(s.seat, tick, frame))
		}
	}
}

// newest returns the last final tick.
func (t *Truth) newest() instep.Tick {
	if t.ticks.Len() == 0 {
		return 0
	}
	return t.ticks.Last().tick
}

// at returns a final tick, or nil if it is not held.
func (t *Truth) at(tick instep.Tick) *finalTick {
	i := t.ticks.Len() - 1 - int(t.newest()-tick)
	if i < 0 || i >= t.ticks.Len() {
		return nil
	}
	return t.ticks.At(i)
}
