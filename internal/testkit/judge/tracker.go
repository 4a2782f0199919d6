package judge

import "github.com/instep/instep"

// jumpFactor is how many times longer than the steps before and after it a step
// must be, to show that a slot was given to another thing.
const jumpFactor = 8

// A tracked list is the rows of a group at a final tick, with their pasts. Here every
// row has an ID: the tracker gives one to the rows that the game does not name.
type tracked struct {
	list
	pasts    []past      // by row
	handedAt instep.Tick // when any row last changed its owner
}

type past struct {
	since    instep.Tick // from this tick on it is surely one thing
	handedAt instep.Tick // when it last changed its owner
	jumpedAt instep.Tick // when its slot was last given to another thing

	// For rows without names.
	stepped bool    // it was matched with a row of the tick before
	step    point   // its move since then
	pace    float64 // the length of the step before that, if it was a steady one
}

// A tracker follows rows from tick to tick. Without a name, a row is surely the same
// thing only if it stands still or repeats its last step exactly. Other rows are
// matched by their place in the list, which serves only to learn their steps.
type tracker struct {
	ids     uint64
	from    []int // for each new row, the index of the old one, or -1
	to      []int // and the other way round
	sure    []bool
	waiting map[row]int // old rows, by where they should be now
}

func (t *tracker) follow(g *group, old *tracked, rows list, tick instep.Tick) tracked {
	now := tracked{list: rows, pasts: make([]past, len(rows.rows)), handedAt: old.handedAt}
	t.from, t.to, t.sure = filled(t.from, len(now.rows), -1), filled(t.to, len(old.rows), -1), filled(t.sure, len(now.rows), false)
	if g.named {
		t.matchByName(old, &now)
	} else {
		if g.placed {
			t.matchByMotion(old, &now)
		}
		t.matchByPlace()
	}
	for j, i := range t.from {
		r, p := &now.rows[j], &now.pasts[j]
		if i < 0 {
			p.since = tick
			if !g.named {
				t.ids++
				r.id = t.ids
			}
			continue
		}
		was, before := &old.rows[i], &old.pasts[i]
		p.step, p.stepped = r.pos.minus(was.pos), true
		if length := before.step.distance(point{}); !g.snaps && before.pace > 0 && length > jumpFactor*max(before.pace, p.step.distance(point{})) {
			before.jumpedAt = tick - 1
		}
		r.id, p.since, p.handedAt, p.jumpedAt = was.id, before.since, before.handedAt, before.jumpedAt
		if !t.sure[j] {
			p.since = tick
			if before.since < tick-1 {
				p.pace = before.step.distance(point{})
			}
		}
		if r.owner != was.owner {
			p.handedAt, now.handedAt = tick, tick
		}
	}
	return now
}

func (t *tracker) match(i, j int, sure bool) { t.to[i], t.from[j], t.sure[j] = j, i, sure }

func (t *tracker) matchByName(old, now *tracked) {
	next := 0
	for j, r := range now.rows {
		if i := old.find(r.id, next); i >= 0 {
			t.match(i, j, true)
			next = i + 1
		}
	}
}

// matchByMotion matches the rows that are exactly where their last steps lead: at the
// same index, or else anywhere in the list, with the same owner.
func (t *tracker) matchByMotion(old, now *tracked) {
	if t.waiting == nil {
		t.waiting = map[row]int{}
	}
	clear(t.waiting)
	for i, r := range old.rows {
		r.id, r.pos = 0, r.pos.plus(old.pasts[i].step)
		switch {
		case !old.pasts[i].stepped:
		case i < len(now.rows) && now.rows[i].pos == r.pos && now.rows[i].snap == r.snap:
			t.match(i, i, true)
		case r.pos != (point{}): // unused slots are all alike
			t.waiting[r] = i
		}
	}
	for j, r := range now.rows {
		r.id = 0
		if i, ok := t.waiting[r]; ok && t.from[j] < 0 && t.to[i] < 0 {
			t.match(i, j, true)
		}
	}
}

// matchByPlace takes each remaining row to have moved in the list as far as the
// nearest matched row before it, or at the start as far as the first.
func (t *tracker) matchByPlace() {
	shift := 0
	for i, j := range t.to {
		if j >= 0 {
			shift = j - i
			break
		}
	}
	for i, j := range t.to {
		if j >= 0 {
			shift = j - i
		} else if j := i + shift; j >= 0 && j < len(t.from) && t.from[j] < 0 {
			t.match(i, j, false)
		}
	}
}

// mayBlend reports whether row i of an earlier tick can be the same thing as row j of a later one.
func mayBlend(g *group, a *tracked, i int, tick instep.Tick, b *tracked, j int) bool {
	from, to := &a.rows[i], &b.rows[j]
	switch {
	case from.snap != to.snap:
		return false
	case from.id == to.id:
		return b.pasts[j].jumpedAt <= tick
	case g.named || b.pasts[j].since <= tick:
		return false
	}
	later := b.find(from.id, i)
	return later < 0 || b.pasts[later].since > tick
}

func filled[T any](s []T, n int, value T) []T {
	s = s[:0]
	for range n {
		s = append(s, value)
	}
	return s
}
