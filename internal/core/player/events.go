package player

import (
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
	open  openEvents
	final instep.Tick
	keys  uint64
	queue ring.Deque[Event]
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

// announce hands over a new event as predicted, and returns its key.
func (v *events) announce(tick instep.Tick, e *instep.Event) uint64 {
	v.keys++
	v.emit(Event{Event: *e, Tick: tick, Key: v.keys})
	return v.keys
}

// rewind notes that the ticks after one will be simulated again.
func (v *events) rewind(tick instep.Tick) { v.open.orphanAfter(tick) }

// reopen lets the ticks after one become final again, after a server lost them.
func (v *events) reopen(tick instep.Tick) { v.final = min(v.final, tick) }

// predict takes the events of a tick that has just been simulated.
func (v *events) predict(tick instep.Tick, list []instep.Event, drift instep.Tick) {
	if tick <= v.final {
		return
	}
	for i := range list {
		key, ok := v.open.take(tick, &list[i], drift, true)
		if !ok && v.open.count >= maxEvents {
			continue
		} else if !ok {
			key = v.announce(tick, &list[i])
		}
		v.open.put(Event{Event: list[i], Tick: tick, Key: key})
	}
}

// confirm takes the events of a final tick. A prediction is cancelled only when no
// tick that it could have moved to is open, so that it cannot come back as another.
func (v *events) confirm(tick instep.Tick, list []instep.Event, drift instep.Tick) {
	if tick <= v.final {
		return
	}
	for i := range list {
		e := &list[i]
		key, ok := v.open.take(tick, e, 0, false)
		if !ok {
			key, ok = v.open.take(tick, e, drift, false)
		}
		if !ok {
			key, ok = v.open.take(tick, e, drift, true)
		}
		if !ok {
			key = v.announce(tick, e)
		}
		v.emit(Event{Event: *e, Tick: tick, Key: key, Phase: Confirmed})
	}
	v.final = tick
	v.cancel(tick - drift)
}

// cancel gives up the predictions up to a tick.
func (v *events) cancel(tick instep.Tick) {
	v.open.drop(tick, func(e Event) {
		e.Phase = Cancelled
		v.emit(e)
	})
}
