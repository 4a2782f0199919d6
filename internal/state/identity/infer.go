package identity

import (
	"math"
	"slices"
)

// This file links the elements of two slices that have no keys. The nearest
// element is not good enough: in a steady stream of shots it is often the one
// behind, and the whole stream then seems to fly backwards. So each element is
// first looked for where its own motion takes it.

// maxSearch bounds the comparisons of one search. Past it, only elements that
// have kept their order are found.
const maxSearch = 1 << 15

// An expectation is where to look for a thing.
type expectation struct {
	step  vec
	slack int64
	rise  int // by how many places it may have moved towards the end of the slice
}

func (e expectation) allows(step vec) bool { return step.minus(e.step).size() <= e.slack }

// nowhere is an expectation that nothing meets.
var nowhere = expectation{slack: -1}

// A miss is a thing that was not found in order.
type miss struct {
	index int
	expectation
}

// byVelocity takes one of a thing's vectors for its step in each tick.
func byVelocity(a *thing, axes []uintptr, g *Gap) expectation {
	step := read(a.at, axes).times(g.ticks())
	if step.zero() {
		return nowhere
	}
	return expectation{step, step.size() / 8, math.MaxInt}
}

// byLastStep expects a thing to go on as it came, if that step was as sure as is asked.
func (k *Kind) byLastStep(a *thing, sure bool, g *Gap) expectation {
	if !a.known || a.last.sure != sure {
		return nowhere
	}
	step := a.last.step.times(g.ticks())
	e := expectation{step: step, slack: step.size() / 4}
	// A stream that grows at its end looks just like one that flies the other way
	// and grows at its start. Games mostly append, so the second needs evidence.
	if k.seenShort || a.last.sure && (g.Ticks == 1 || step.zero()) {
		e.rise = math.MaxInt
	}
	return e
}

// byNeighbour expects a new thing to move like one of its owner's beside it.
func (k *Kind) byNeighbour(i int) expectation {
	for _, n := range [...]int{i - 1, i - 2, i - 3, i - 4, i + 1, i + 2, i + 3, i + 4} {
		if n >= 0 && n < len(k.a) && k.a[n].match >= 0 && k.a[n].owner == k.a[i].owner && !k.a[i].last.sure {
			step := k.b[k.a[n].match].place.minus(k.a[n].place)
			return expectation{step, step.size() / 4, max(0, k.a[n].match-n)}
		}
	}
	return nowhere
}

// infer links the things of k.a with those of k.b, the most certain first.
func (k *Kind) infer(g *Gap) {
	still := expectation{rise: math.MaxInt}
	switch g.Relation {
	case Tracked:
		for _, axes := range k.vectors {
			k.seek(g, func(i int) expectation { return byVelocity(&k.a[i], axes, g) })
		}
		k.seek(g, func(i int) expectation { return k.byLastStep(&k.a[i], true, g) })
		k.seek(g, k.byNeighbour)
		still.rise = 0
	case Steps:
		still.rise = 0
	case Timelines:
		if k.handsOver && k.linkInPlace(g) {
			return
		}
	}
	k.seek(g, func(int) expectation { return still })
	if g.Relation == Tracked { // what looked like a leap may be the start of a motion
		k.seek(g, func(i int) expectation { return k.byLastStep(&k.a[i], false, g) })
		k.seek(g, k.byNeighbour)
	}
	k.linkNearest(g)
	k.noteOrder()
	for i := range k.a {
		if j := k.a[i].inOrder; k.a[i].match < 0 && j >= 0 {
			k.link(i, j)
		}
	}
}

// linkInPlace links two slices of one length by index, if nothing speaks against it.
func (k *Kind) linkInPlace(g *Gap) bool {
	if len(k.a) != len(k.b) {
		return false
	}
	for i := range k.a {
		if !k.inReach(k.b[i].place.minus(k.a[i].place), g) {
			return false
		}
	}
	for i := range k.a {
		k.link(i, i)
	}
	return true
}

// seek links each thing that is left with one that is where it is expected.
func (k *Kind) seek(g *Gap, expect func(i int) expectation) {
	k.missed = k.missed[:0]
	next, shift := 0, 0
	for i := range k.a {
		a := &k.a[i]
		if a.match < 0 {
			if e := expect(i); e.slack >= 0 {
				k.seekInOrder(miss{i, e}, [...]int{next, i + shift, i}, g)
			}
		}
		if a.match >= 0 {
			next, shift = a.match+1, a.match-i
		}
	}
	if len(k.missed) == 0 || len(k.missed)*len(k.listFree()) > maxSearch {
		return
	}
	for _, m := range k.missed {
		a, best := &k.a[m.index], -1
		for _, j := range k.free {
			if k.meets(m, j, g) && (best < 0 || k.b[best].owner != a.owner && k.b[j].owner == a.owner) {
				best = j
			}
		}
		// At the origin, one place for two owners says little: much is spawned there.
		if best >= 0 && (k.b[best].owner == a.owner || !a.place.zero() || a.known || len(k.place) == 0) {
			k.link(m.index, best)
			a.foreseen = true
		}
	}
}

// seekInOrder tries the likeliest places for a thing, and notes it as missed if it is at none.
func (k *Kind) seekInOrder(m miss, places [3]int, g *Gap) {
	a := &k.a[m.index]
	for _, j := range places {
		if j < len(k.b) && k.b[j].owner == a.owner && k.meets(m, j, g) {
			k.link(m.index, j)
			a.foreseen = true
			return
		}
	}
	k.missed = append(k.missed, m)
}

// meets reports whether a free thing is where another was expected, with no more marks changed than last time.
func (k *Kind) meets(m miss, j int, g *Gap) bool {
	a, b := &k.a[m.index], &k.b[j]
	return b.match < 0 && j-m.index <= m.rise && m.allows(b.place.minus(a.place)) &&
		!k.snapped(a.at, b.at) && k.changes(a.at, b.at, g) <= a.last.changes
}

func (k *Kind) listFree() []int {
	k.free = k.free[:0]
	for j := range k.b {
		if k.b[j].match < 0 {
			k.free = append(k.free, j)
		}
	}
	return k.free
}

// noteOrder sets inOrder for each run of unlinked things whose place in the
// other slice holds as many, or more at its end, with the same owners. A run of
// one may have changed its owner.
func (k *Kind) noteOrder() {
	for start := 0; start < len(k.a); start++ {
		end, low, high := start, 0, len(k.b)
		for ; end < len(k.a) && k.a[end].match < 0; end++ {
			k.a[end].inOrder = -1
		}
		if start > 0 {
			low = k.a[start-1].match + 1
		}
		if end < len(k.a) {
			high = k.a[end].match
		}
		run := k.a[start:end]
		fits := high-low == len(run) || end == len(k.a) && high-low > len(run)
		for i := 0; fits && i < len(run); i++ {
			b := &k.b[low+i]
			fits = b.match < 0 && (len(run) == 1 || b.owner == run[i].owner && !k.snapped(run[i].at, b.at))
		}
		for i := 0; fits && i < len(run); i++ {
			run[i].inOrder = low + i
		}
		start = end
	}
}

// linkNearest links the things that are left, where each is the other's best candidate.
func (k *Kind) linkNearest(g *Gap) {
	k.noteOrder()
	left := 0
	for i := range k.a {
		if k.a[i].match < 0 {
			left++
		}
	}
	if left == 0 {
		return
	}
	for _, j := range k.listFree() {
		k.b[j].best, k.b[j].cost = -1, math.MaxUint64
	}
	for i := range k.a {
		a := &k.a[i]
		if a.match >= 0 {
			continue
		}
		a.best, a.cost = -1, math.MaxUint64
		for _, j := range k.candidates(i, left) {
			b, cost := &k.b[j], k.cost(i, j, g)
			if cost < a.cost {
				a.best, a.cost = j, cost
			}
			if cost < b.cost {
				b.best, b.cost = i, cost
			}
		}
	}
	for i := range k.a {
		if a := &k.a[i]; a.match < 0 && a.best >= 0 && k.b[a.best].best == i {
			k.link(i, a.best)
		}
	}
}

// candidates returns the free things to compare with one of so many that are
// left: all of them, or if that takes too long, those just before its place.
func (k *Kind) candidates(i, left int) []int {
	most := max(maxSearch/left, 4)
	if len(k.free) <= most {
		return k.free
	}
	end, _ := slices.BinarySearch(k.free, i+1)
	return k.free[max(0, end-most):end]
}

// cost ranks a candidate. From the weightiest down, it counts a leap, changed
// marks, a change of order, and distance.
func (k *Kind) cost(i, j int, g *Gap) uint64 {
	a, b := &k.a[i], &k.b[j]
	if a.owner != b.owner || k.snapped(a.at, b.at) {
		return math.MaxUint64
	}
	step, changes := b.place.minus(a.place), k.changes(a.at, b.at, g)
	if j > i && j != a.inOrder && !k.mayRise(a, j-i, changes, g) {
		return math.MaxUint64
	}
	cost := uint64(min(step.size()>>8, 1<<40)) << 1
	if j != a.inOrder && g.Relation == Instants {
		cost |= 1 // things have hardly moved, so order only settles a tie
	} else if j != a.inOrder {
		cost |= 1 << 42
	}
	if g.Relation == Tracked {
		cost |= uint64(changes) << 43
		if !k.inReach(step, g) {
			cost |= 1 << 52
		}
	}
	return cost
}

// mayRise reports whether a thing can have moved so many places towards the end of its slice.
func (k *Kind) mayRise(a *thing, places int, changes uint8, g *Gap) bool {
	switch g.Relation {
	case Instants:
		return true
	case Tracked:
		return a.inOrder < 0 && k.seenShort && a.last.sure || a.inOrder >= 0 && changes < k.changes(a.at, k.b[a.inOrder].at, g)
	}
	return places <= len(k.b)-len(k.a)
}
