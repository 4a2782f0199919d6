package player

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
)

const (
	// maxEvents bounds the events that wait to be final, beyond which they are not
	// predicted, and those that wait to be read, beyond which the oldest are dropped.
	maxEvents = 4 * instep.MaxEvents
	// eventDrift is how far a correction may move an event that is still the same one.
	eventDrift = 130 * time.Millisecond
)

// A Phase is how sure an event is.
type Phase uint8

// Every event comes as Predicted, and then as one of the other two.
const (
	Predicted Phase = iota
	Confirmed
	Cancelled
)

func (p Phase) String() string { return [...]string{"predicted", "confirmed", "cancelled"}[p] }

// An Event is a game's event in one of its phases.
type Event struct {
	instep.Event
	Tick  instep.Tick
	Key   uint64 // the same in each phase
	Phase Phase
}

// events tells the game of each event once, however often its tick is simulated.
type events struct {
	open    []openEvent // predicted and not yet final, in order of prediction
	orphans int         // no orphan comes before this place in open
	final   instep.Tick
	keys    uint64
	queue   ring.Deque[Event]
}

type openEvent struct {
	Event
	orphan bool // its tick was rolled back, and it has not happened again
}

// next takes the oldest unread event.
func (v *events) next() (e Event, ok bool) {
	if q := &v.queue; q.Len() > 0 {
		e, ok = *q.At(0), true
		q.Drop(1)
	}
	return e, ok
}

func (v *events) emit(e Event) {
	if v.queue.Len() == maxEvents {
		v.queue.Drop(1)
	}
	*v.queue.Push() = e
}

func (v *events) add(tick instep.Tick, e instep.Event) *openEvent {
	v.keys++
	v.open = append(v.open, openEvent{Event: Event{Event: e, Tick: tick, Key: v.keys}})
	o := &v.open[len(v.open)-1]
	v.emit(o.Event)
	return o
}

// find returns the first open event that could be e, moved by at most drift.
func (v *events) find(tick instep.Tick, e instep.Event, drift instep.Tick, orphan bool) *openEvent {
	from := 0
	if orphan {
		for v.orphans < len(v.open) && !v.open[v.orphans].orphan {
			v.orphans++
		}
		from = v.orphans
	}
	for i := from; i < len(v.open); i++ {
		o := &v.open[i]
		if o.Kind == e.Kind && o.Subject == e.Subject && o.orphan == orphan && o.Phase == Predicted &&
			max(o.Tick-tick, tick-o.Tick) <= drift {
			return o
		}
	}
	return nil
}

// rewind notes that the ticks after one will be simulated again.
func (v *events) rewind(tick instep.Tick) {
	for i := range v.open {
		v.open[i].orphan = v.open[i].orphan || v.open[i].Tick > tick
	}
	v.orphans = 0
}

// reopen lets the ticks after one become final again, after a server lost them.
func (v *events) reopen(tick instep.Tick) { v.final = min(v.final, tick) }

// predict takes the events of a tick that has just been simulated.
func (v *events) predict(tick instep.Tick, list []instep.Event, drift instep.Tick) {
	if tick <= v.final {
		return
	}
	for _, e := range list {
		if o := v.find(tick, e, drift, true); o != nil {
			o.Event.Event, o.Tick, o.orphan = e, tick, false
		} else if len(v.open) < maxEvents {
			v.add(tick, e)
		}
	}
}

// confirm takes the events of a final tick. A prediction is cancelled only when no
// tick that it could have moved to is open, so that it cannot come back as another.
func (v *events) confirm(tick instep.Tick, list []instep.Event, drift instep.Tick) {
	if tick <= v.final {
		return
	}
	for _, e := range list {
		o := v.find(tick, e, 0, false)
		for orphan := 0; o == nil && orphan < 2; orphan++ {
			o = v.find(tick, e, drift, orphan == 1)
		}
		if o == nil {
			o = v.add(tick, e)
		}
		o.Event.Event, o.Tick, o.Phase = e, tick, Confirmed
		v.emit(o.Event)
	}
	v.final = tick
	v.cancel(tick - drift)
}

// cancel gives up the predictions up to a tick.
func (v *events) cancel(tick instep.Tick) {
	v.open, v.orphans = slices.DeleteFunc(v.open, func(o openEvent) bool {
		if o.Phase == Predicted && o.Tick <= tick {
			o.Phase = Cancelled
			v.emit(o.Event)
		}
		return o.Phase != Predicted
	}), 0
}
