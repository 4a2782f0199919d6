package identity

import "unsafe"

// habits is what Tracked states have shown of a Kind.
type habits struct {
	watched bool
	// pace is the greatest step a tick that a thing has kept up for two gaps in a
	// row. It is all that is known of the game's scale: a much longer step is a
	// leap, and says that another thing has taken the place.
	pace int64
	// stood is the longest gap, in ticks, across which a thing has stood still.
	stood int64

	start            int64 // of the latest gap that Continues saw
	fastest, earlier int64 // the greatest steps a tick in that gap, and in the one before

	seenShort bool // a slice has had at most one element, so its steps were learnt beyond doubt
	handsOver bool // a thing has changed its owner, and gone on as before
	reuses    bool // a slot has changed its owner, with a leap
}

// reach returns how far apart one thing can be in the two states of a gap.
func (k *Kind) reach(g *Gap) int64 {
	reach := k.pace * g.ticks()
	if g.Relation == Instants { // the two may have gone opposite ways
		return 3 * reach
	}
	return reach + reach/2
}

// inReach reports whether a step is no leap. It is true if nothing is known.
func (k *Kind) inReach(step vec, g *Gap) bool {
	return !k.watched || g.Relation == Steps || step.size() <= k.reach(g)
}

// Continues reports whether the numbers of one thing run unbroken from a to b.
// They do not if Reveal has blanked it in one of them: then it is at the
// origin, and could not have got there.
func (k *Kind) Continues(a, b unsafe.Pointer, g *Gap) bool {
	if !k.spatial || g.Relation == Copies {
		return true
	}
	from, to := read(a, k.place), read(b, k.place)
	if g.Relation == Tracked {
		k.watched = true
	}
	if from.zero() == to.zero() {
		if g.Relation == Tracked {
			k.noteStep(to.minus(from).size(), g)
		}
		return true
	}
	if to.zero() {
		a, b = b, a
	}
	blank := k.watched && g.Relation != Steps && k.unmarked(a) && k.changes(a, b, g) > 0
	return !blank && k.inReach(to.minus(from), g)
}

// noteStep learns the pace from a step of a thing whose name is certain.
func (k *Kind) noteStep(size int64, g *Gap) {
	if g.Start != k.start {
		// Two timelines take turns here, so the gap before may be the other's.
		k.start, k.earlier, k.fastest = g.Start, k.fastest, 0
	}
	if size > k.fastest*g.ticks() {
		k.fastest = size / g.ticks()
		k.pace = max(k.pace, min(k.fastest, k.earlier))
	}
}

// follows judges two things without names, which are paired in Tracked states,
// and remembers the step between them.
func (k *Kind) follows(a, b *thing, g *Gap) bool {
	step, ticks := b.place.minus(a.place), g.ticks()
	before, changes := a.last.step.times(ticks), k.changes(a.at, b.at, g)
	steady, contradicted := a.foreseen || step.zero(), false
	for _, axes := range k.vectors {
		velocity := byVelocity(a, axes, g)
		steady = steady || velocity.allows(step)
		contradicted = contradicted || velocity.allows(before) && read(a.at, axes) == read(b.at, axes)
	}
	if steady {
		k.pace = max(k.pace, step.size()/ticks)
	} else if a.known && step.minus(before).size() <= step.size()/2 {
		steady, k.pace = true, max(k.pace, min(step.size(), before.size())/ticks)
	}
	// A turn back may be a bounce. It is a new thing if its marks have changed, if its
	// velocity has not, or if states are missing and much may have happened.
	reused := step.against(before) && (changes > 0 || contradicted || ticks > 2*int64(a.last.ticks))
	blank := b.place.zero() || a.slot && a.place.zero()
	same := steady || k.inReach(step, g) && !blank && !reused
	if a.slot && k.snap.node != nil && a.owner == b.owner { // the game says when it jumps, so a dash is no leap
		same = steady || !blank && (!contradicted || !step.against(before))
	}
	if a.owner != b.owner {
		same = k.changesHands(a, steady, k.inReach(step, g)) && same
	}
	if step.zero() {
		k.stood = max(k.stood, ticks)
	} else if !same && k.pace == 0 && 0 < k.stood && k.stood < ticks {
		// Things have only stood still so far, and none is known to last for so long. They may
		// all have been replaced, and two such gaps in a row would look like a steady motion.
		return false
	}
	k.history.at(g.Start + g.Ticks)[k.address(b)] = motion{step.over(ticks), uint16(ticks), changes, same}
	return same
}

// changesHands reports whether a thing with a new owner is still the same thing.
func (k *Kind) changesHands(a *thing, steady, inReach bool) bool {
	if a.slot && a.place.zero() { // an unused slot
		return false
	}
	k.reuses = k.reuses || a.slot && !steady && !inReach && k.pace > 0
	k.handsOver = k.handsOver || steady || a.known && a.last.step.zero()
	return k.handsOver
}

// A motion is how a thing came to its place.
type motion struct {
	step    vec    // a tick
	ticks   uint16 // over which it was measured
	changes uint8  // marks
	sure    bool   // false if the step looked like a leap
}

// history holds the motions of things without names, at a few recent ticks. It
// files them by where the thing was, and not by its index, so it stays right
// when a list shifts or a tick is simulated again.
type history struct {
	ticks [16]pastTick // most recently used first
}

type pastTick struct {
	tick    int64
	motions map[uint64]motion
}

// at returns the motions at a tick, in place of those that were used longest ago.
func (h *history) at(tick int64) map[uint64]motion {
	i := 0
	for i < len(h.ticks)-1 && h.ticks[i].tick != tick {
		i++
	}
	found := h.ticks[i]
	if found.motions == nil {
		found.motions = map[uint64]motion{}
	} else if found.tick != tick {
		clear(found.motions)
	}
	copy(h.ticks[1:], h.ticks[:i])
	h.ticks[0] = pastTick{tick, found.motions}
	return found.motions
}

// address returns where history files a thing.
func (k *Kind) address(t *thing) uint64 {
	return Mix(Mix(Mix(Mix(k.salt, uint64(t.owner)), uint64(t.place.x)), uint64(t.place.y)), uint64(t.place.z))
}

// Mix returns a hash of a name and one more part of it, such as a row's ID.
func Mix(name, part uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio: an odd multiplier that mixes well
	name = (name + part + 1) * golden
	return name ^ name>>32
}
