package judge

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/testkit/report"
)

const (
	// repeatWindow is how far from a real event its repeat may lie.
	repeatWindow = 500 * time.Millisecond
	// settleTime is how far behind the newest confirmed event another one must be settled.
	settleTime = 3 * time.Second
)

// An eventName is how a client knows an event again after a rollback.
type eventName struct {
	kind    uint16
	subject instep.ID
}

func nameOf(e instep.Event) eventName { return eventName{e.Kind, e.Subject} }

type timedName struct {
	eventName
	tick instep.Tick
}

// A handover is when an event first came to the game.
type handover struct {
	tick        instep.Tick // that it had then
	name        eventName
	own, others float64 // the picture's times
	timed       bool    // the client was in play, and not loading or catching up
}

// early reports whether the event came before the picture of others reached its tick.
func (h *handover) early() bool { return h.timed && h.own > h.others && float64(h.tick-1) > h.others }

type confirmation struct {
	last  instep.Event
	first instep.Tick // the tick that it had when it was handed over
	count int
}

// events judges the events that one seat is handed.
type events struct {
	truth *Truth

	// Of the present process.
	open      map[uint64]handover // by key
	early     map[eventName]int   // how many of the open ones came early
	byOthers  map[timedName]bool  // for real events like those: whether they happen without this seat
	confirmed map[timedName]confirmation
	cancelled []player.Event // that may yet prove to be repeats
	newest    instep.Tick    // of the confirmed ones
	tidied    time.Duration

	handed, twice, unsettled, wrong int
	timed                           int
	offsets, earliest, latest       float64 // in ticks
	examples
}

func (v *events) take(e player.Event, h handover) {
	first, open := v.open[e.Key]
	switch {
	case e.Phase == player.Predicted && !open:
		h.tick, h.name = e.Tick, nameOf(e.Event)
		v.open[e.Key], v.handed = h, v.handed+1
		if h.early() {
			v.early[h.name]++
		}
		return
	case e.Phase == player.Predicted || !open:
		v.repeated(e)
		return
	}
	delete(v.open, e.Key)
	if first.early() {
		v.early[first.name]--
		if v.early[first.name] == 0 {
			delete(v.early, first.name)
		}
	}
	if e.Phase == player.Cancelled {
		e.Tick = first.tick
		v.cancelled, v.wrong = append(v.cancelled, e), v.wrong+1
		return
	}
	name := timedName{nameOf(e.Event), e.Tick}
	count := v.confirmed[name].count + 1
	v.confirmed[name], v.newest = confirmation{e.Event, first.tick, count}, max(v.newest, e.Tick)
	if t := v.truth.at(e.Tick); t != nil && count > max(1, t.events[name.eventName]) {
		v.repeated(e)
	}
	if first.timed {
		v.measure(first, name)
	}
}

func (v *events) repeated(e player.Event) {
	if v.twice == 0 {
		v.add("an event of kind %d and subject %d is handed over twice, first at tick %d", e.Kind, e.Subject, e.Tick)
	}
	v.twice++
}

// measure notes how far the picture was from a real event when that was handed over.
// What a seat causes belongs to its own time, and the rest to the time of others.
func (v *events) measure(h handover, real timedName) {
	byOthers, known := v.byOthers[real]
	offset := ahead(real.tick, h.others)
	switch {
	case h.own == h.others:
		offset = ahead(h.tick, h.own)
	case !h.early() || byOthers:
	case known:
		offset = ahead(h.tick, h.own)
	default: // the cause is not known, so any time between the two is right
		offset = max(0, ahead(h.tick, h.own))
	}
	v.timed, v.offsets = v.timed+1, v.offsets+math.Abs(offset)
	v.earliest, v.latest = max(v.earliest, offset), max(v.latest, -offset)
}

// ahead returns how many ticks a tick lies ahead of a picture. A tick is being drawn
// from when the picture leaves the one before it.
func ahead(tick instep.Tick, shown float64) float64 {
	return max(0, float64(tick-1)-shown) + min(0, float64(tick)-shown)
}

// awaits reports whether any of a final tick's events may have been handed over early.
func (v *events) awaits(real map[eventName]int) bool {
	for name := range v.early {
		if real[name] > 0 {
			return true
		}
	}
	return false
}

// causedByOthers takes the events that a final tick has without this seat.
func (v *events) causedByOthers(tick instep.Tick, events []instep.Event) {
	for name := range v.truth.at(tick).events {
		v.byOthers[timedName{name, tick}] = false
	}
	for _, e := range events {
		v.byOthers[timedName{nameOf(e), tick}] = true
	}
}

// tidy judges the cancelled events that are old enough, and forgets older ones, once a second.
func (v *events) tidy(now time.Duration) {
	if now-v.tidied < time.Second {
		return
	}
	v.tidied = now
	old := v.newest - v.truth.rate.Ceil(settleTime)
	v.judgeCancelled(old)
	old -= v.truth.rate.Ceil(settleTime)
	maps.DeleteFunc(v.confirmed, func(name timedName, _ confirmation) bool { return name.tick < old })
	maps.DeleteFunc(v.byOthers, func(name timedName, _ bool) bool { return name.tick < old })
}

func (v *events) judgeCancelled(until instep.Tick) {
	v.cancelled = slices.DeleteFunc(v.cancelled, func(e player.Event) bool {
		if e.Tick <= until && v.isRepeat(e) {
			v.repeated(e)
		}
		return e.Tick <= until
	})
}

// isRepeat reports whether a cancelled event was a second copy of a real one. Of an event
// that comes again and again, such as a held trigger's, one too many is only a wrong guess.
// So may a similar one be, except in StateSync, which does not guess the inputs of others.
func (v *events) isRepeat(e player.Event) bool {
	window := v.truth.rate.Ceil(repeatWindow)
	around, repeat := 0, false
	for tick := e.Tick - 2*window; tick <= e.Tick+2*window; tick++ {
		real := v.confirmed[timedName{nameOf(e.Event), tick}]
		around += real.count
		if real.count > 0 && max(tick-e.Tick, e.Tick-tick) <= window {
			repeat = real.last == e.Event && real.first == e.Tick || v.truth.stateSync && real.last.Value == e.Value
		}
	}
	return repeat && around == 1
}

// restart closes the books of a process. One that finished had to settle every event.
func (v *events) restart(finished bool) {
	v.judgeCancelled(math.MaxInt32)
	for _, key := range slices.Sorted(maps.Keys(v.open)) {
		h := v.open[key]
		if !finished && h.tick >= v.newest-v.truth.rate.Ceil(settleTime) {
			continue
		}
		if v.unsettled == 0 {
			v.add("an event of kind %d and subject %d is never settled, first at tick %d", h.name.kind, h.name.subject, h.tick)
		}
		v.unsettled++
	}
	v.open, v.early, v.newest = map[uint64]handover{}, map[eventName]int{}, 0
	v.byOthers, v.confirmed = map[timedName]bool{}, map[timedName]confirmation{}
}

func (v *events) report(r *report.Picture) {
	milliseconds := func(ticks float64) float64 { return math.Round(ticks*10_000/float64(v.truth.rate)) / 10 }
	r.Events, r.EventsCancelled, r.EventsTwice, r.EventsUnsettled = v.handed, v.wrong, v.twice, v.unsettled
	r.EventOffsetMS, r.EventEarlyMS, r.EventLateMS = milliseconds(v.offsets/float64(max(v.timed, 1))), milliseconds(v.earliest), milliseconds(v.latest)
}

// examples describe the first fault of each kind, to show where to look.
type examples []string

func (e *examples) add(format string, args ...any) { *e = append(*e, fmt.Sprintf(format, args...)) }
