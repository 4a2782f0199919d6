package judge

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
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
	event       instep.Event // as it was then
	tick        instep.Tick  // that it had then
	number      int          // of events that came before it
	own, others float64      // the picture's times
	timed       bool         // the client was in play, and not loading or catching up
}

// early reports whether the event came before the picture of others reached its tick.
func (h *handover) early() bool { return h.timed && h.own > h.others && float64(h.tick-1) > h.others }

type confirmation struct {
	last  instep.Event
	first handover
	count int
}

// A guess is an event that was cancelled.
type guess struct {
	handover
	until int // the number of the next event to be handed over after the cancellation
}

// events judges the events that one seat is handed.
type events struct {
	truth *Truth
	seat  uint8

	// Of the present process.
	open      map[uint64]handover // by key
	early     map[eventName]int   // how many of the open ones came early
	byOthers  map[timedName]bool  // for real events like those: whether they happen without this seat
	confirmed map[timedName]confirmation
	cancelled []guess     // that may yet prove to be repeats
	newest    instep.Tick // of the confirmed ones
	tidied    time.Duration

	handed, twice, unsettled, wrong int
	timed                           int
	offsets, earliest, latest       float64 // in ticks
	examples
}

func (v *events) take(e event.Event, h handover) {
	first, open := v.open[e.Key]
	switch {
	case e.Phase == event.Predicted && !open:
		h.event, h.tick, h.number = e.Event, e.Tick, v.handed
		v.open[e.Key], v.handed = h, v.handed+1
		if h.early() {
			v.early[nameOf(e.Event)]++
		}
		return
	case e.Phase == event.Predicted || !open:
		v.repeated(e.Event, e.Tick)
		return
	}
	delete(v.open, e.Key)
	if name := nameOf(first.event); first.early() {
		v.early[name]--
		if v.early[name] == 0 {
			delete(v.early, name)
		}
	}
	if e.Phase == event.Cancelled {
		v.cancelled, v.wrong = append(v.cancelled, guess{first, v.handed}), v.wrong+1
		return
	}
	name := timedName{nameOf(e.Event), e.Tick}
	count := v.confirmed[name].count + 1
	v.confirmed[name], v.newest = confirmation{e.Event, first, count}, max(v.newest, e.Tick)
	if t := v.truth.at(e.Tick); t != nil && count > max(1, t.events[name.eventName]) {
		v.repeated(e.Event, e.Tick)
	}
	if first.timed {
		v.measure(first, name, e.Value)
	}
}

func (v *events) repeated(e instep.Event, tick instep.Tick) {
	if v.twice == 0 {
		v.add("an event of kind %d and subject %d is handed over twice, first at tick %d", e.Kind, e.Subject, tick)
	}
	v.twice++
}

// measure notes how far the picture was from a real event when that was handed over.
// What a seat causes belongs to its own time, and the rest to the time of others.
func (v *events) measure(h handover, real timedName, value int64) {
	byOthers, known := v.byOthers[real]
	offset := ahead(real.tick, h.others)
	switch {
	case h.own == h.others:
		offset = ahead(h.tick, h.own)
	case h.early() && byOthers && h.event.Value != value:
		offset = ahead(h.tick, h.own) // the seat predicted its own hit, and another's took its place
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

// causedByOthers takes the events of a final tick, and those that it has without this seat.
// The cause stays unknown for a name whose events the seat only changes, or adds to.
func (v *events) causedByOthers(tick instep.Tick, real, without []instep.Event) {
	type tally struct{ count, values int64 }
	tallies := func(events []instep.Event) map[eventName]tally {
		byName := map[eventName]tally{}
		for _, e := range events {
			t := byName[nameOf(e)]
			byName[nameOf(e)] = tally{t.count + 1, t.values + e.Value}
		}
		return byName
	}
	others := tallies(without)
	for name, all := range tallies(real) {
		if t := others[name]; t.count == 0 || t == all {
			v.byOthers[timedName{name, tick}] = t == all
		}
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
	v.cancelled = slices.DeleteFunc(v.cancelled, func(g guess) bool {
		if g.tick <= until && v.isRepeat(g) {
			v.repeated(g.event, g.tick)
		}
		return g.tick <= until
	})
}

// isRepeat reports whether a cancelled event was a second copy of a real one. Of an event
// that comes again and again, such as a held trigger's, one too many is only a wrong guess.
// So may a similar one be, except in StateSync, which does not guess the inputs of others.
func (v *events) isRepeat(g guess) bool {
	window := v.truth.rate.Ceil(repeatWindow)
	around, repeat := 0, false
	for tick := g.tick - 2*window; tick <= g.tick+2*window; tick++ {
		real := v.confirmed[timedName{nameOf(g.event), tick}]
		around += real.count
		if real.count > 0 && max(tick-g.tick, g.tick-tick) <= window {
			repeat = real.last == g.event && real.first.tick == g.tick || v.truth.stateSync && v.resembles(g, real, tick)
		}
	}
	return repeat && around == 1
}

// resembles reports whether a guess can only have been a prediction of a real event at another
// tick. One that was taken back before the real event came is a wrong guess, and the game knew it.
func (v *events) resembles(g guess, real confirmation, tick instep.Tick) bool {
	if real.last.Value != g.event.Value || real.first.number >= g.until {
		return false
	}
	return v.byOthers[timedName{nameOf(real.last), tick}] || !v.truth.hasOtherCause(v.seat, real.last, tick, g.event, g.tick)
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
			v.add("an event of kind %d and subject %d is never settled, first at tick %d", h.event.Kind, h.event.Subject, h.tick)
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
