package player

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/clock"
)

const (
	// maxEvents bounds the events that wait to be final, beyond which they are not
	// predicted, and those that wait to be read, beyond which the oldest are dropped.
	maxEvents = 4 * instep.MaxEvents
	// eventDrift is how far a correction may move an event that is still the same one.
	eventDrift = 130 * time.Millisecond
	// eventLife is how far behind the picture an event may be and still be news.
	eventLife = 250 * time.Millisecond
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
	// CaughtUp says that its tick was passed over, and not shown. It is the same in each phase.
	CaughtUp bool
}

// events tells the game of each event once, however often its tick is simulated.
type events struct {
	open  openEvents
	final instep.Tick
	keys  uint64
	queue ring.Deque[Event]
	old   instep.Tick // the ticks before it are too long ago to be shown

	// A frame's ticks are matched together, so that an event which has happened
	// again just as before keeps its key, whatever else of its name came before it.
	ticks []eventTick
	list  []Event // their events; the Key is that of a match, or 0

	waiting ring.Deque[Event] // final, not predicted, and ahead of the picture
}

// An eventTick is a tick that has been simulated, or has become final.
type eventTick struct {
	tick, drift instep.Tick
	count       int // of its events
	final       bool
	ahead       bool // the picture may not have come to it
}

// next takes the oldest unread event.
func (v *events) next() (e Event, ok bool) {
	v.match()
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

// announce gives a new event its key, and hands it over as predicted.
func (v *events) announce(e *Event) {
	v.keys++
	e.Key, e.CaughtUp = v.keys, e.Tick < v.old
	v.emit(*e)
}

func (v *events) emitConfirmed(e Event) {
	e.Phase = Confirmed
	v.emit(e)
}

// pass notes that the picture moves from one time to another in this frame. If it
// leaps, it shows none of the ticks between.
func (v *events) pass(rate clock.Rate, from, to time.Duration) {
	if to-from > eventLife {
		v.old = max(v.old, rate.Floor(to)-1)
	}
}

// rewind notes that the ticks after one will be simulated again.
func (v *events) rewind(tick instep.Tick) {
	v.match()
	v.open.orphanAfter(tick)
}

// reopen lets the ticks after one become final again, after a server lost them.
func (v *events) reopen(tick instep.Tick) {
	v.match()
	v.final = min(v.final, tick)
}

// predict takes the events of a tick that has just been simulated.
func (v *events) predict(tick instep.Tick, list []instep.Event, drift instep.Tick) {
	v.add(eventTick{tick: tick, drift: drift}, list)
}

// confirm takes the events of a final tick.
func (v *events) confirm(tick instep.Tick, list []instep.Event, drift instep.Tick) {
	v.add(eventTick{tick: tick, drift: drift, final: true}, list)
}

// confirmAhead is confirm for a tick that the picture may not have come to. The
// events that were not predicted wait for release.
func (v *events) confirmAhead(tick instep.Tick, list []instep.Event, drift instep.Tick) {
	v.add(eventTick{tick: tick, drift: drift, final: true, ahead: true}, list)
}

func (v *events) add(t eventTick, list []instep.Event) {
	if len(v.list) >= maxEvents {
		v.match()
	}
	t.count = len(list)
	v.ticks = append(v.ticks, t)
	for _, e := range list {
		v.list = append(v.list, Event{Event: e, Tick: t.tick})
	}
}

// match pairs the events of the ticks that have been added with those that are open.
func (v *events) match() {
	rest := v.list
	for _, t := range v.ticks {
		if !t.final && t.tick > v.final {
			v.claim(rest[:t.count], search{t.tick - t.drift, t.tick + t.drift, true, sameEvent})
		}
		rest = rest[t.count:]
	}
	rest = v.list
	for _, t := range v.ticks {
		if t.tick > v.final && t.final {
			v.matchFinal(t, rest[:t.count])
		} else if t.tick > v.final {
			v.matchPredicted(t, rest[:t.count])
		}
		rest = rest[t.count:]
	}
	v.ticks, v.list = v.ticks[:0], v.list[:0]
}

// claim gives the events without a key those of the open events that a search finds.
func (v *events) claim(list []Event, s search) {
	for i := 0; i < len(list) && v.open.count > 0; i++ {
		if e := &list[i]; e.Key == 0 {
			told := v.open.take(&e.Event, s)
			e.Key, e.CaughtUp = told.Key, told.CaughtUp
		}
	}
}

func (v *events) matchPredicted(t eventTick, list []Event) {
	v.claim(list, search{from: t.tick - t.drift, to: t.tick + t.drift, orphan: true})
	for i := range list {
		e := &list[i]
		if e.Key == 0 && v.open.count >= maxEvents {
			continue
		} else if e.Key == 0 {
			v.announce(e)
		}
		v.open.put(*e)
	}
}

// matchFinal cancels a prediction only when no tick that it could have moved to is
// open, so that it cannot come back as another.
func (v *events) matchFinal(t eventTick, list []Event) {
	v.claim(list, search{from: t.tick, to: t.tick, same: sameEvent})
	v.claim(list, search{from: t.tick, to: t.tick})
	near := t.drift
	if t.ahead {
		// StateSync's drift is long, and others' events fall within it. One with another
		// Value, such as another player's hit on the same target, is not the seat's own.
		v.claim(list, search{from: t.tick - t.drift, to: t.tick, same: sameValue})
		v.claim(list, search{from: t.tick - t.drift, to: t.tick + t.drift, orphan: true, same: sameValue})
		near = 0
	}
	// A later prediction that still stands is of another event, which is yet to come.
	v.claim(list, search{from: t.tick - near, to: t.tick})
	v.claim(list, search{from: t.tick - near, to: t.tick + near, orphan: true})
	for i := range list {
		e := &list[i]
		if e.Key == 0 && t.ahead && v.waiting.Len() < maxEvents {
			*v.waiting.Push() = *e
			continue
		} else if e.Key == 0 {
			v.announce(e)
		}
		v.emitConfirmed(*e)
	}
	v.final = t.tick
	v.cancel(t.tick - t.drift)
}

// release hands over all that is due when the picture has come to a tick.
func (v *events) release(tick instep.Tick) {
	v.match()
	for ; v.waiting.Len() > 0 && v.waiting.At(0).Tick <= tick; v.waiting.Drop(1) {
		v.announce(v.waiting.At(0))
		v.emitConfirmed(*v.waiting.At(0))
	}
}

// cancel gives up the predictions up to a tick.
func (v *events) cancel(tick instep.Tick) {
	v.open.drop(tick, func(e Event) {
		e.Phase = Cancelled
		v.emit(e)
	})
}
