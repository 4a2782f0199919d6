package player

import (
	"slices"

	"github.com/instep/instep"
)

// smallBatch is the most events that are searched one by one, without an index.
const smallBatch = 8

// openEvents holds the events that are predicted and not yet final. The time to find
// one depends on how many ticks are open, and not on how many events they have.
type openEvents struct {
	batches []*eventBatch // oldest first
	spare   []*eventBatch
	count   int
}

// An eventBatch is the events that one simulation of one tick predicted.
type eventBatch struct {
	tick   instep.Tick
	orphan bool // its tick was rolled back, and these have not happened again
	events []openEvent
	first  int // all before it are taken
	// heads has the first event of each name, from which next leads to the others.
	// It stays empty while events are asked for in their order, as is usual.
	heads map[eventName]int
}

type openEvent struct {
	Event
	taken bool
	next  int // len(events) for none
}

// An eventName is what a prediction shares with the event that it turns out to be.
type eventName struct {
	kind    uint16
	subject instep.ID
}

func nameOf(e *instep.Event) eventName { return eventName{e.Kind, e.Subject} }

// put adds an event to the batch of its tick.
func (o *openEvents) put(e Event) {
	n := len(o.batches)
	if n == 0 || o.batches[n-1].tick != e.Tick || o.batches[n-1].orphan || len(o.batches[n-1].heads) > 0 {
		o.batches = append(o.batches, o.newBatch(e.Tick))
	}
	b := o.batches[len(o.batches)-1]
	b.events = append(b.events, openEvent{Event: e})
	o.count++
}

func (o *openEvents) newBatch(tick instep.Tick) *eventBatch {
	if len(o.spare) == 0 {
		return &eventBatch{tick: tick}
	}
	b := o.spare[len(o.spare)-1]
	o.spare = o.spare[:len(o.spare)-1]
	clear(b.heads)
	*b = eventBatch{tick: tick, events: b.events[:0], heads: b.heads}
	return b
}

// A search says which open events may be taken.
type search struct {
	from, to instep.Tick
	orphan   bool
	same     likeness
}

// A likeness says how much of two events must be the same.
type likeness uint8

const (
	sameName likeness = iota
	sameValue
	sameEvent
)

func (l likeness) holds(a, b *instep.Event) bool {
	return nameOf(a) == nameOf(b) && (l < sameValue || a.Value == b.Value) && (l < sameEvent || a.At == b.At)
}

// take removes and returns the oldest event that could be e. Its Key is 0 if there is none.
func (o *openEvents) take(e *instep.Event, s search) Event {
	for _, b := range o.batches {
		if b.orphan != s.orphan || b.tick < s.from || b.tick > s.to {
			continue
		}
		i := b.find(nameOf(e))
		if s.same > sameName {
			i = b.findAlike(e, i, s.same)
		}
		if i < len(b.events) {
			b.events[i].taken = true
			o.count--
			return b.events[i].Event
		}
	}
	return Event{}
}

// empty reports whether all its events are taken.
func (b *eventBatch) empty() bool {
	for b.first < len(b.events) && b.events[b.first].taken {
		b.first++
	}
	return b.first == len(b.events)
}

// find returns the place of the first event of a name that is not taken, or len(b.events).
func (b *eventBatch) find(name eventName) int {
	none := len(b.events)
	if b.empty() || nameOf(&b.events[b.first].Event.Event) == name {
		return b.first
	}
	if none-b.first <= smallBatch {
		for i := b.first; i < none; i++ {
			if e := &b.events[i]; !e.taken && nameOf(&e.Event.Event) == name {
				return i
			}
		}
		return none
	}
	if len(b.heads) == 0 {
		b.index()
	}
	i, ok := b.heads[name]
	if !ok {
		return none
	}
	for i < none && b.events[i].taken {
		i = b.events[i].next
	}
	b.heads[name] = i
	return i
}

// findAlike goes on from the first event of e's name to one that is more like e. It looks
// at only a few, so that the time stays linear when thousands share a name.
func (b *eventBatch) findAlike(e *instep.Event, i int, same likeness) int {
	for steps := 0; i < len(b.events) && steps < 4*smallBatch; steps++ {
		if open := &b.events[i]; !open.taken && same.holds(&open.Event.Event, e) {
			return i
		} else if len(b.heads) > 0 {
			i = open.next
		} else {
			i++
		}
	}
	return len(b.events)
}

func (b *eventBatch) index() {
	if b.heads == nil {
		b.heads = map[eventName]int{}
	}
	for i := len(b.events) - 1; i >= b.first; i-- {
		e := &b.events[i]
		next, ok := b.heads[nameOf(&e.Event.Event)]
		if !ok {
			next = len(b.events)
		}
		e.next, b.heads[nameOf(&e.Event.Event)] = next, i
	}
}

// orphanAfter notes that the ticks after one will be simulated again.
func (o *openEvents) orphanAfter(tick instep.Tick) {
	o.drop(0, nil) // only empty batches: no event has tick 0
	for _, b := range o.batches {
		b.orphan = b.orphan || b.tick > tick
	}
}

// drop removes the events up to a tick, and passes each to dropped.
func (o *openEvents) drop(tick instep.Tick, dropped func(Event)) {
	o.batches = slices.DeleteFunc(o.batches, func(b *eventBatch) bool {
		if !b.empty() && b.tick > tick {
			return false
		}
		for _, e := range b.events[b.first:] {
			if !e.taken {
				o.count--
				dropped(e.Event)
			}
		}
		o.spare = append(o.spare, b)
		return true
	})
}
