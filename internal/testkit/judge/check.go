package judge

import (
	"time"

	"github.com/instep/instep"
)

const (
	// exact and nearly are how far a prediction and a picture may be from the truth, in
	// the game's units, beside what the tag precision allows.
	exact, nearly = 1e-6, 1e-3
	// maxComparisons bounds the search for the rows of one group in one picture. Rows
	// after that are not judged.
	maxComparisons = 1 << 15
)

// mistakes are how a source differs from the truth, in one group.
type mistakes struct {
	owners []uint8 // who have a row in a wrong place
	rows   bool    // it has other rows than the truth, or they have other owners
}

// excuses say until when a group's rows may be wrong for a good reason.
type excuses struct {
	all, reckoned, count time.Duration
	owners               [256]time.Duration
	// Rows that have changed their owner after the tick glideFrom may glide until then.
	glide     time.Duration
	glideFrom instep.Tick
}

// glideEnds returns until when a row may glide if it changes its timeline now, rightly
// or by a wrong prediction. It has the time between the two timelines to make up.
func (t *Truth) glideEnds(s *sample) time.Duration {
	return s.now + fadeTime + 2*t.rate.At(instep.Tick(s.own)-instep.Tick(s.others))
}

// rowCounts are what has been found in a seat's pictures.
type rowCounts struct {
	judged, twice, missing, misplaced int
	examples
}

// A groupCheck judges one group in one picture.
type groupCheck struct {
	*sample
	truth   *Truth
	seat    uint8
	excuses *excuses
	*rowCounts
	g                   int
	group               *group
	ownSpan, othersSpan span
	comparisons         int
}

// note counts the rows that have a fault.
func (c *groupCheck) note(count *int, rows int, fault string) {
	if rows > 0 && *count == 0 {
		c.add("a row of %s is %s, first at tick %.1f", c.group.path, fault, c.others)
	}
	*count += max(rows, 0)
}

// predicted reports whether the client draws a row from its own simulation, and not from views.
func (c *groupCheck) predicted(r *row) bool {
	return !c.truth.stateSync || c.predicting && (r.owner == c.seat || c.group.predict && r.owner == nobody)
}

// unused reports whether a row may be an empty or hidden slot.
func (c *groupCheck) unused(r *row) bool { return c.group.placed && r.pos == point{} }

// findExcuses notes what in the client's sources was not true.
func (c *groupCheck) findExcuses() {
	e, until := c.excuses, c.now+fadeTime
	glided := c.truth.glideEnds(c.sample)
	if since := c.othersSpan.from.tick; c.truth.stateSync && c.ownSpan.to.groups[c.g].handedAt > since {
		if c.now >= e.glide {
			e.glideFrom = since
		}
		e.glide = max(e.glide, glided)
	}
	excuse := func(m mistakes) {
		for _, owner := range m.owners {
			e.owners[owner] = until
		}
		if m.rows {
			e.all = max(e.all, glided)
		}
		if m.rows || len(m.owners) > 0 && !c.group.named {
			e.count = until
		}
	}
	excuse(c.compare(c.newest, true))
	excuse(mistakes{rows: c.rewrittenUnseen()})
	if !c.truth.stateSync {
		return
	}
	if c.to == nil {
		e.reckoned = until
	}
	for _, view := range [...]*source{c.from, c.to} {
		if view == nil {
			continue
		}
		if view.errors == nil {
			view.errors = make([]*mistakes, len(view.groups))
		}
		if view.errors[c.g] == nil {
			view.errors[c.g] = new(c.compare(view, false))
		}
		excuse(*view.errors[c.g])
	}
}

// rewrittenUnseen reports whether a rollback or a long frame has given the picture other rows than the
// truth. The judge sees only the newest predicted state, which may be right again.
func (c *groupCheck) rewrittenUnseen() bool {
	truth := &c.ownSpan.from.groups[c.g]
	if !c.unseen || !c.group.listed || c.predicting && truth.handedAt > c.othersSpan.from.tick {
		return false
	}
	count := func(rows []row) (n int) {
		for i := range rows {
			if c.predicted(&rows[i]) {
				n++
			}
		}
		return n
	}
	return count(c.drawn[c.g].rows) != count(truth.rows)
}

// compare holds a source against the truth of its tick. Of a prediction, only the
// predicted rows count, and all of them must be there. A view may leave rows out.
func (c *groupCheck) compare(s *source, prediction bool) (m mistakes) {
	truth, next := &c.truth.at(s.tick).groups[c.g], 0
	counts := func(r *row) bool { return (!prediction || c.predicted(r)) && (c.group.listed || !c.unused(r)) }
	var wrong [256]bool
	var tally uint64 // the same for the same rows and owners, in any order
	for k := range s.groups[c.g].rows {
		r := &s.groups[c.g].rows[k]
		if !counts(r) {
			continue
		}
		tally += c.tallyOf(r)
		if wrong[r.owner] || !prediction && c.unused(r) {
			continue
		}
		i := c.locate(truth, r, next)
		if i < 0 {
			wrong[r.owner], m.owners = true, append(m.owners, r.owner)
		} else {
			next = i + 1
		}
		if c.group.named && !prediction {
			i = truth.find(r.id, i)
			m.rows = m.rows || i < 0 || truth.rows[i].owner != r.owner
		}
	}
	for i := 0; prediction && i < len(truth.rows); i++ {
		if r := &truth.rows[i]; counts(r) {
			tally -= c.tallyOf(r)
		}
	}
	m.rows = m.rows || prediction && tally != 0
	return m
}

func (c *groupCheck) tallyOf(r *row) uint64 {
	if c.group.named && !c.truth.stateSync { // StateSync may give a predicted row another ID
		return mix(r.id, uint64(r.owner))
	}
	return mix(0, uint64(r.owner))
}

// locate returns the index of a true row that has r's place and owner, or -1.
func (c *groupCheck) locate(truth *tracked, r *row, likely int) int {
	if c.group.named {
		likely = max(0, truth.find(r.id, likely))
	}
	for k := range truth.rows {
		i := (likely + k) % len(truth.rows)
		if t := &truth.rows[i]; t.owner == r.owner && t.snap == r.snap && t.pos.distance(r.pos) <= c.group.precision+exact {
			return i
		}
	}
	return -1
}

// countRows looks for rows that are drawn twice or not at all.
func (c *groupCheck) countRows() {
	if !c.group.listed || c.now < c.excuses.count {
		return
	}
	drawn := &c.drawn[c.g]
	c.note(&c.twice, len(drawn.rows)-c.mostRows(), "drawn twice")

	// A thing that exists before the picture's times and after them must be in it.
	first, last := &c.othersSpan.from.groups[c.g], &c.ownSpan.to.groups[c.g]
	known := &first.list
	if c.truth.stateSync {
		known = &c.from.groups[c.g]
	}
	absent := 0
	if c.group.named {
		for i, r := range known.rows {
			if drawn.find(r.id, i) < 0 && c.newest.groups[c.g].find(r.id, i) >= 0 && last.find(r.id, i) >= 0 {
				absent++
			}
		}
	} else if len(known.rows) == len(first.rows) { // nothing is hidden
		for _, p := range last.pasts {
			if p.since <= c.othersSpan.from.tick {
				absent++
			}
		}
		absent -= len(drawn.rows)
	}
	c.note(&c.missing, absent, "missing")
}

// mostRows returns how many things the picture can show. In StateSync those are the
// seat's own at one time, the others at an earlier time, and any that went from one
// side to the other between the two, counted once.
func (c *groupCheck) mostRows() (most int) {
	late, early, since := &c.ownSpan.from.groups[c.g], &c.othersSpan.from.groups[c.g], c.othersSpan.from.tick
	if !c.truth.stateSync {
		return len(late.rows)
	}
	view := &c.from.groups[c.g]
	for i := range view.rows {
		r := &view.rows[i]
		if !c.predicted(r) || late.handedAt > since && c.group.named && late.find(r.id, i) < 0 {
			most++
		}
	}
	for j := range late.rows {
		r, p := &late.rows[j], &late.pasts[j]
		counted := false
		if c.group.named {
			i := view.find(r.id, j)
			counted = i >= 0 && !c.predicted(&view.rows[i])
		} else if i := early.find(r.id, j); i >= 0 && p.since <= since && len(view.rows) == len(early.rows) {
			counted = !c.predicted(&early.rows[i])
		}
		mayBeHanded := p.handedAt > since || !c.group.named && p.since > since
		if !counted && (c.predicted(r) || mayBeHanded) {
			most++
		}
	}
	return most
}

// checkPlaces looks for rows that are drawn where nothing was.
func (c *groupCheck) checkPlaces() {
	e, next := c.excuses, 0
	if c.now < e.all {
		return
	}
	for k := range c.drawn[c.g].rows {
		r, from := &c.drawn[c.g].rows[k], c.othersSpan
		if c.predicted(r) {
			from = c.ownSpan
		} else if c.now < e.reckoned {
			continue
		}
		if c.unused(r) || c.now < e.owners[r.owner] || c.gliding(r, k) {
			continue
		}
		found := !c.group.placed || c.explain(from, r, &next)
		if c.comparisons > maxComparisons {
			return
		}
		c.judged++
		if !found {
			c.note(&c.misplaced, 1, "drawn where it never was")
		}
	}
}

// gliding reports whether a row may be on its way from one timeline to the other.
func (c *groupCheck) gliding(r *row, likely int) bool {
	if c.now >= c.excuses.glide {
		return false
	}
	late := &c.ownSpan.to.groups[c.g]
	i := late.find(r.id, likely)
	return !c.group.named || i < 0 || late.pasts[i].handedAt > c.excuses.glideFrom
}

// explain reports whether a drawn row is where a true one was at either end of a span,
// or on the way from one to the other. It starts to search at next, and moves that on.
func (c *groupCheck) explain(s span, r *row, next *int) bool {
	a, b := &s.from.groups[c.g], &s.to.groups[c.g]
	near := func(p point, slack float64) bool {
		c.comparisons++
		return r.pos.distance(p) <= 2*c.group.precision+nearly+slack
	}
	onTheWay := func(i, j int) bool {
		if j < 0 || j >= len(b.rows) {
			return false
		}
		from, to := a.rows[i].pos, b.rows[j].pos
		return near(from.between(to, s.weight), nearly*from.distance(to)) && mayBlend(c.group, a, i, s.from.tick, b, j)
	}
	spent := c.comparisons
	if c.group.named {
		*next = max(0, a.find(r.id, *next))
	}
	for k := range a.rows {
		i := (*next + k) % len(a.rows)
		if near(a.rows[i].pos, 0) || onTheWay(i, i) || onTheWay(i, b.find(a.rows[i].id, i)) {
			if k == 0 {
				c.comparisons = spent // only searches count
			}
			*next = i + 1
			return true
		}
	}
	for j := range b.rows {
		if near(b.rows[j].pos, 0) {
			return true
		}
		for i := 0; !c.group.named && i < len(a.rows) && c.comparisons <= maxComparisons; i++ {
			if onTheWay(i, j) {
				return true
			}
		}
	}
	return false
}
