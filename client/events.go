package client

import (
	"iter"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
)

// A Phase is how sure an event is.
type Phase uint8

// In every mode an event comes once as Predicted, and then once as one of the
// other two. Play a sound on Predicted; announce a kill on Confirmed.
const (
	Predicted = Phase(event.Predicted)
	Confirmed = Phase(event.Confirmed)
	Cancelled = Phase(event.Cancelled)
)

// String returns the phase's name in lower case.
func (p Phase) String() string { return event.Phase(p).String() }

// An Event is one that Step emitted. One that a rollback moves by a few ticks is
// the same event, known by its Kind, its Subject and its order.
//
// It comes when the picture gets to it. In StateSync that is at once for what the
// seat causes, and at the tick at which others are drawn for the rest.
type Event struct {
	instep.Event
	Tick  instep.Tick
	Key   uint64 // the same in each phase
	Phase Phase
	// CaughtUp says that the event's tick was passed over and not shown, as after a
	// rejoin. Do not play its sound. It is the same in each phase. After a long outage
	// some events never come, so keep a score in the state.
	CaughtUp bool
}

// Events takes the unread events, of which the newest 16,384 are kept.
func (c *Client[S, I]) Events() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for {
			if e, ok := c.session.NextEvent(); !ok || !yield(Event{e.Event, e.Tick, e.Key, Phase(e.Phase), e.CaughtUp}) {
				return
			}
		}
	}
}
