package judge

import "github.com/instep/instep"

// A thing is a row, through all its ticks.
type thing struct {
	group int
	id    uint64
}

// A neighbour is a thing near an event.
type neighbour struct {
	thing
	distance, step float64 // from the event, and since the tick before
}

// hasOtherCause reports whether a seat's guess can have had a cause of its own, apart from a real
// event. It takes the seat's nearest thing as the cause of the real event. If that is still there
// afterwards, it can act again. If not, another thing may be as near to the guess: the next shot of a burst.
func (t *Truth) hasOtherCause(seat uint8, real instep.Event, realTick instep.Tick, guess instep.Event, guessTick instep.Tick) bool {
	cause, found := t.nearest(seat, real, realTick, nil)
	if !found {
		return false
	}
	if after := t.at(realTick); after != nil && after.groups[cause.group].find(cause.id, -1) >= 0 {
		return true
	}
	other, found := t.nearest(seat, guess, guessTick, &cause.thing)
	return found && other.distance <= cause.distance+2*max(cause.step, other.step)
}

// nearest returns the seat's thing that was nearest to an event just before its tick. It finds none
// for an event without a place.
func (t *Truth) nearest(seat uint8, e instep.Event, tick instep.Tick, except *thing) (best neighbour, found bool) {
	before, place := t.at(tick-1), point{e.At.X, e.At.Y, e.At.Z}
	if before == nil || place == (point{}) {
		return best, false
	}
	for g, rows := range before.groups {
		for i, r := range rows.rows {
			it := neighbour{thing{g, r.id}, r.pos.distance(place), rows.pasts[i].step.distance(point{})}
			counts := t.layout.groups[g].placed && r.owner == seat && (except == nil || it.thing != *except)
			if counts && (!found || it.distance < best.distance) {
				best, found = it, true
			}
		}
	}
	return best, found
}
