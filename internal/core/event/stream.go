package event

import (
	"math"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/clock"
)

const (
	// Drift is how far a correction may move an event that is still the same one.
	Drift = 130 * time.Millisecond
	// Life is how far behind the picture an event may be and still be played. Older ones are CaughtUp.
	Life = 250 * time.Millisecond
	// maxEvents bounds the events that wait to be final, beyond which they are not
	// predicted, and those that wait to be read, beyond which the oldest are dropped.
	maxEvents = 4 * instep.MaxEvents
)

// A Stream takes the events of predicted and final ticks, and gives out their phases.
// Its methods take a drift, which is how many ticks a prediction may be off.
// The zero Stream is ready to use.
type Stream struct {
	// FirstRecent is the first tick whose events are not CaughtUp.
	FirstRecent instep.Tick

	open   openEvents
	final  instep.Tick
	keys   uint64
	unread ring.Deque[Event]

	// A frame's ticks are matched together, so that an event which has happened
	// again just as before keeps its key, whatever else of its name came before it.
	ticks []addedTick
	added []pending // their events

	waiting []pending // final, not known to be predicted, and ahead of the picture
	// rightValues counts for each kind the predictions that had the right Value, less those that had not.
	// If it is positive, an event with another Value at another tick is another event, such as another
	// seat's hit on the same target. If not, the Value may be a random number that the client cannot know.
	// It is nil outside StateSync, where the client knows the whole state.
	rightValues map[uint16]int
}

// An addedTick is a tick that has been simulated, or has become final.
type addedTick struct {
	tick, drift instep.Tick
	count       int // of its events
	final       bool
	ahead       bool // the picture may not have come to it
}

// A pending event is being matched. Its Key is that of its prediction, or 0.
type pending struct {
	Event
	drift          instep.Tick
	predictedValue int64
}

// Next takes the oldest unread event.
func (s *Stream) Next() (e Event, ok bool) {
	s.match()
	if s.unread.Len() > 0 {
		e, ok = *s.unread.At(0), true
		s.unread.Drop(1)
	}
	return e, ok
}

// Pass notes that the picture moves from one time to another in this frame. If it
// leaps, it shows none of the ticks between.
func (s *Stream) Pass(rate clock.Rate, from, to time.Duration) {
	if to-from > Life {
		s.FirstRecent = max(s.FirstRecent, rate.Floor(to)-1)
	}
}

// Rewind notes that the ticks after one will be simulated again.
func (s *Stream) Rewind(tick instep.Tick) {
	s.match()
	s.open.dropEmpty()
	s.open.orphan(tick+1, math.MaxInt64)
}

// Reopen lets the ticks after one become final again, after a server lost them.
func (s *Stream) Reopen(tick instep.Tick) {
	s.match()
	s.final = min(s.final, tick)
}

// Predict takes the events of a tick that has just been simulated.
func (s *Stream) Predict(tick instep.Tick, list []instep.Event, drift instep.Tick) {
	s.add(addedTick{tick: tick, drift: drift}, list)
}

// Confirm takes the events of a final tick.
func (s *Stream) Confirm(tick instep.Tick, list []instep.Event, drift instep.Tick) {
	s.add(addedTick{tick: tick, drift: drift, final: true}, list)
}

// ConfirmAhead is Confirm for a tick that the picture may not have come to. The
// events that were not clearly predicted wait for Release.
func (s *Stream) ConfirmAhead(tick instep.Tick, list []instep.Event, drift instep.Tick) {
	s.add(addedTick{tick: tick, drift: drift, final: true, ahead: true}, list)
}

// Release hands over all that is due when the picture has come to a tick.
func (s *Stream) Release(tick instep.Tick) {
	s.match()
	if len(s.waiting) > 0 && s.waiting[0].Tick <= tick {
		s.claim(s.waiting, search{orphans: true, within: wholeDrift, same: sameValue})
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(e pending) bool {
		if e.Key == 0 && e.Tick > tick {
			return false
		}
		s.confirm(e.Event)
		return true
	})
}

// End hands over all that is final, and cancels all that is not.
func (s *Stream) End() {
	s.Release(math.MaxInt64)
	s.cancel(math.MaxInt64)
}

func (s *Stream) add(t addedTick, list []instep.Event) {
	if len(s.added) >= maxEvents || len(s.ticks) >= maxEvents {
		s.match()
	}
	t.count = len(list)
	s.ticks = append(s.ticks, t)
	for _, e := range list {
		s.added = append(s.added, pending{Event: Event{Event: e, Tick: t.tick}, drift: t.drift})
	}
}

// announce gives a new event its key, and hands it over as predicted.
func (s *Stream) announce(e *Event) {
	s.keys++
	e.Key, e.CaughtUp = s.keys, e.Tick < s.FirstRecent
	s.emit(*e, Predicted)
}

// confirm hands over a final event, after announcing it if it has no key.
func (s *Stream) confirm(e Event) {
	if e.Key == 0 {
		s.announce(&e)
	}
	s.emit(e, Confirmed)
}

// cancel takes back the predictions up to a tick.
func (s *Stream) cancel(tick instep.Tick) {
	s.open.drop(tick, func(e Event) { s.emit(e, Cancelled) })
}

func (s *Stream) emit(e Event, phase Phase) {
	if s.unread.Len() == maxEvents {
		s.unread.Drop(1)
	}
	e.Phase = phase
	*s.unread.Push() = e
}
