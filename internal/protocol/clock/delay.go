package clock

import (
	"slices"
	"time"
)

const (
	// slotTime is the least time that a slot covers. A server reports on inputs four times a second.
	slotTime = 240 * time.Millisecond
	// levelSlots is how many slots in a row must be slow before the link counts as slower.
	levelSlots = 3
	// keptSlots is the length of the history: about 20 seconds.
	keptSlots = 80
	// levelStep is the least change of level that is taken at once, and not smoothed.
	levelStep = 25 * time.Millisecond
)

// A price says how much delay it is worth adding to every tick, to save one slot of
// the history from being late, or from stalling.
type price struct {
	late  time.Duration
	stall time.Duration // 0 if being late cannot stall
	grace time.Duration // how late is a stall
}

// A delay estimates how long to wait for something that travels over a link.
//
// It keeps the worst sample of each slot of a quarter of a second, as two parts. The
// level is what even the best of the last three slots took: it follows a new route in
// under a second, up or down, and leaves no trace in the history. The excess is the
// rest: jitter, loss and blips. The margin covers as much of that as is worth its price.
type delay struct {
	price price

	worst    time.Duration // of the open slot
	open     bool
	closedAt time.Duration

	slots  int // closed so far
	recent [levelSlots]time.Duration
	excess [keptSlots]time.Duration // by slot, wrapping
	level  time.Duration
	margin time.Duration
}

// add takes a sample.
func (d *delay) add(now, sample time.Duration) {
	if !d.open || sample > d.worst {
		d.worst = sample
	}
	d.open = d.slots > 0 && now-d.closedAt < slotTime
	if !d.open {
		d.closedAt = now
		d.closeSlot()
	}
}

func (d *delay) closeSlot() {
	d.recent[d.slots%levelSlots] = d.worst
	if d.slots == 1 {
		// The first slot is one sample, and not the worst of many. If it set the level,
		// the next slots would look like jitter for as long as the history lasts.
		d.recent[0] = d.worst
	}
	d.slots++
	recent := min(d.slots, levelSlots)
	least := slices.Min(d.recent[:recent])
	// The excess is over the level that was in use, so it also covers a clock that drifts.
	// It is never negative: the end of a slow spell is no reason to wait less than the new level.
	d.excess[(d.slots-1)%keptSlots] = max(0, d.worst-d.level)
	switch step := least - d.level; {
	case d.slots <= levelSlots, step > levelStep:
		d.level = least
		for slot := d.slots - recent; slot < d.slots; slot++ { // these were a new level, and not jitter
			d.excess[slot%keptSlots] = d.recent[slot%levelSlots] - least
		}
	case step < -levelStep:
		d.level = least
	default:
		d.level += step / 4
	}

	all := d.excess
	sorted := all[:min(d.slots, keptSlots)]
	slices.Sort(sorted)
	want := cheapest(sorted, d.price.late)
	if d.price.stall > 0 {
		want = max(want, cheapest(sorted, d.price.stall)-d.price.grace)
	}
	if want > d.margin {
		d.margin += (want - d.margin) / 2
	} else {
		d.margin += (want - d.margin) / 4
	}
}

// shift moves all that has been measured.
func (d *delay) shift(by time.Duration) {
	d.worst, d.level = d.worst+by, d.level+by
	for i := range d.recent {
		d.recent[i] += by
	}
}

// cheapest returns the margin for which margin + price × (slots beyond it) is least.
// A short history stands for a whole one, but one slot never for more than two.
func cheapest(sorted []time.Duration, price time.Duration) time.Duration {
	price = price * keptSlots / time.Duration(max(len(sorted), keptSlots/2))
	best := sorted[len(sorted)-1]
	least := best
	for i, margin := range slices.Backward(sorted) {
		if cost := margin + price*time.Duration(len(sorted)-1-i); cost < least {
			best, least = margin, cost
		}
	}
	return best
}

// get returns the time to wait. Until the level is known, that is at least guess.
func (d *delay) get(guess time.Duration) time.Duration {
	if d.slots < levelSlots {
		return max(guess, d.level+d.margin)
	}
	return d.level + d.margin
}
