package event

import (
	"math"
	"slices"

	"github.com/instep/instep"
)

// smallBatch is the most events that are searched one by one, without an index.
const smallBatch = 8

// openEvents holds the events that are predicted and not yet final. The time to find
// one depends on how many ticks are open, and not on how many events they have.
type openEvents struct {
	batches []*batch // in the order in which they are searched
	spare   []*batch
	count   int
}

// A batch is the events that one simulation of one tick predicted.
type batch struct {
	tick   instep.Tick
	orphan bool // its tick was rolled back or is final, and these have not happened again
	events []openEvent
	first  int // all before it are taken
	// heads has the first event of each name, from which next leads to the others.
	// It stays empty while events are asked for in their order, as is usual.
	heads map[Name]int
}

type openEvent struct {
	Event
	taken bool
	next  int // len(events) for none
}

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

func (o *openEvents) newBatch(tick instep.Tick) *batch {
	if len(o.spare) == 0 {
		return &batch{tick: tick}
	}
	b := o.spare[len(o.spare)-1]
	o.spare = o.spare[:len(o.spare)-1]
	clear(b.heads)
	*b = batch{tick: tick, events: b.events[:0], heads: b.heads}
	return b
}

// A search says which open events may be taken.
type search struct {
	orphans bool        // and not standing predictions
	within  instep.Tick // so many ticks of the event, and within its drift
	same    likeness
}

const wholeDrift instep.Tick = math.MaxInt32

// A likeness says how much of two events must be the same.
type likeness uint8

const (
	sameName likeness = iota
	sameValue
	sameEvent
)

func (l likeness) holds(a, b *instep.Event) bool {
	return NameOf(a) == NameOf(b) && (l < sameValue || a.Value == b.Value) && (l < sameEvent || a.At == b.At)
}

// take removes and returns the first event that could be p. Its Key is 0 if there is none.
func (o *openEvents) take(p *pending, s search) Event {
	e, within := &p.Event.Event, min(s.within, p.drift)
	for _, b := range o.batches {
		if b.orphan != s.orphans || b.tick < p.Tick-within || b.tick > p.Tick+within {
			continue
		}
		i := b.find(NameOf(e))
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
func (b *batch) empty() bool {
	for b.first < len(b.events) && b.events[b.first].taken {
		b.first++
	}
	return b.first == len(b.events)
}

// find returns the place of the first event of a name that is not taken, or len(b.events).
func (b *batch) find(name Name) int {
	none := len(b.events)
	if b.empty() || NameOf(&b.events[b.first].Event.Event) == name {
		return b.first
	}
	if none-b.first <= smallBatch {
		for i := b.first; i < none; i++ {
			if e := &b.events[i]; !e.taken && NameOf(&e.Event.Event) == name {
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
func (b *batch) findAlike(e *instep.Event, i int, same likeness) int {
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

func (b *batch) index() {
	if b.heads == nil {
		b.heads = map[Name]int{}
	}
	for i := len(b.events) - 1; i >= b.first; i-- {
		e := &b.events[i]
		next, ok := b.heads[NameOf(&e.Event.Event)]
		if !ok {
			next = len(b.events)
		}
		e.next, b.heads[NameOf(&e.Event.Event)] = next, i
	}
}

// orphan notes that the predictions from one tick to another no longer stand. They go
// before the older orphans, which the last simulation has already failed to repeat.
func (o *openEvents) orphan(from, to instep.Tick) {
	front := 0
	for i, b := range o.batches {
		if !b.orphan && from <= b.tick && b.tick <= to {
			copy(o.batches[front+1:], o.batches[front:i])
			o.batches[front], b.orphan = b, true
			front++
		}
	}
}

// dropEmpty removes the batches whose events are all taken.
func (o *openEvents) dropEmpty() { o.drop(math.MinInt64, nil) }

// drop removes the events up to a tick, and passes each to dropped.
func (o *openEvents) drop(tick instep.Tick, dropped func(Event)) {
	o.batches = slices.DeleteFunc(o.batches, func(b *batch) bool {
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
