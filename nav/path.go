package nav

import (
	"math"

	"github.com/instep/instep/fixed"
)

// Path appends the corners of a way, from itself first. The way goes at any angle, keeps the
// walker's radius from every wall, and is at most 2% longer than the shortest by eight-way moves
// between cells; it is usually shorter.
//
// If to is inside a wall or out of reach, the way ends as near to it as it can, and reached is
// false. If the walker does not fit at from, the way first goes to the nearest place where it does.
// The zero Scratch is ready.
func (m *Map) Path(dst []fixed.Vec2, from, to fixed.Vec2, s *Scratch) (path []fixed.Vec2, reached bool) {
	steps := math.MaxInt
	return m.PathWithin(dst, from, to, &steps, s)
}

// PathWithin is Path with a bound on its work. It takes what it spends from steps, and stops when
// none are left, so all the queries of a tick can share one count. A step is one corner of a wall
// looked at; a query takes at least one, and seldom more than a thousand.
//
// A query that is cut short leaves steps at 0. It gives the best way that it had found, or else one
// to the most promising corner. To spread a search over many ticks, use a [Flow].
func (m *Map) PathWithin(dst []fixed.Vec2, from, to fixed.Vec2, steps *int, s *Scratch) (path []fixed.Vec2, reached bool) {
	dst = append(dst, from)
	if *steps <= 0 {
		return dst, false
	}
	*steps--
	a, b := m.local(from), m.local(to)
	if m.clear(a, b) {
		return appendNew(dst, to), true
	}
	start, ok := m.start(a)
	if !ok {
		return dst, false
	}
	if s == nil {
		s = new(Scratch)
	}
	goal := m.goal(b, m.floor.region(start.node))
	bends := m.route(start, goal, steps, s)
	for _, bend := range bends {
		dst = appendNew(dst, bend.at.Add(m.origin))
	}
	return dst, bends[len(bends)-1].at == b
}

func appendNew(path []fixed.Vec2, p fixed.Vec2) []fixed.Vec2 {
	if path[len(path)-1] == p {
		return path
	}
	return append(path, p)
}

// A bend is a place on a path.
type bend struct {
	at   fixed.Vec2
	wall spot // the diagonal direction of the wall that the path goes round here, or zero
}

// route returns a path from one end to the other, or towards it if the steps run out.
func (m *Map) route(start, goal end, steps *int, s *Scratch) []bend {
	q := search{Scratch: s, floor: m.bareFloor(), graph: &m.graph, start: start.node, goal: goal.node, steps: *steps}
	defer func() { *steps = q.steps }()
	// Among thousands of small walls, many paths are about as short. A hasty search takes one of the
	// first that it finds, and that is nearly always short enough once it has been pulled tight.
	for q.hasty = m.graph.cluttered; ; q.hasty = false {
		m.hug(q.floor, start, goal, m.connect(&q), s)
		// Blocks only make paths longer, so the best without them is still the best if it misses them.
		if m.edition != 0 && !m.passable(s.bends) {
			break
		}
		bends := m.pull(s.bends)
		if !q.hasty || q.steps == 0 || len(bends) <= 2 || m.length(bends) <= int64(allow(q.least)) {
			return bends
		}
	}
	q.floor, q.graph, q.hasty = &m.floor, nil, false
	m.hug(q.floor, start, goal, m.connect(&q), s)
	return m.pull(s.bends)
}

// length returns the length of a path in the units of a search, rounded up.
func (m *Map) length(bends []bend) int64 {
	var length int64
	for i := 1; i < len(bends); i++ {
		length += m.inCells(bends[i].at.Sub(bends[i-1].at).Len())
	}
	return length*straight>>16 + 1
}

// connect runs a search, unless its ends see each other: a search finds only paths that pass a corner.
func (m *Map) connect(q *search) (whole bool) {
	if m.misses(&q.floor.walls, m.place(q.start), m.place(q.goal)) {
		q.route, q.hasty = append(q.route[:0], q.start, q.goal), false
		return true
	}
	return q.run()
}

func (m *Map) passable(bends []bend) bool {
	for i := 1; i < len(bends); i++ {
		if !m.clear(bends[i-1].at, bends[i].at) {
			return false
		}
	}
	return true
}

// hug turns the route into bends, each as near to the wall that it goes round as the walker fits.
// That needs no test: a line between nodes has room for the slack at both of its ends.
func (m *Map) hug(f *floor, start, goal end, whole bool, s *Scratch) {
	s.bends = append(s.bends[:0], bend{at: start.at})
	for i, p := range s.route {
		b := bend{at: m.place(p)}
		if m.slack > 0 && i > 0 && i < len(s.route)-1 {
			b.wall = f.wallInside(s.route[i-1], p, s.route[i+1])
			b.at = b.at.Add(fixed.Vec2{X: times(m.slack, b.wall.x), Y: times(m.slack, b.wall.y)})
		}
		s.bends = append(s.bends, b)
	}
	if whole {
		s.bends = append(s.bends, bend{at: goal.at})
	}
}

// wallInside returns the direction of a wall's corner that is inside the turn at p, or zero.
func (f *floor) wallInside(before, p, after spot) spot {
	u, v := spot{before.x - p.x, before.y - p.y}, spot{after.x - p.x, after.y - p.y}
	if u.x*v.y < u.y*v.x {
		u, v = v, u
	}
	for _, d := range diagonals {
		if u.x*d.y > u.y*d.x && d.x*v.y > d.y*v.x && u.x*v.y != u.y*v.x && f.wraps(p, d) {
			return d
		}
	}
	return spot{}
}

// pull draws a path tight like a string: it drops each bend whose neighbours see each other.
func (m *Map) pull(bends []bend) []bend {
	kept := bends[:1]
	for _, next := range bends[1:] {
		for len(kept) > 1 {
			before, last := kept[len(kept)-2].at, &kept[len(kept)-1]
			if last.holds(before, next.at) || !m.clear(before, next.at) {
				break
			}
			kept = kept[:len(kept)-1]
		}
		kept = append(kept, next)
	}
	return kept
}

// holds reports whether the bend's wall is inside the turn between two places, so that it is needed.
func (b *bend) holds(before, after fixed.Vec2) bool {
	u, v := before.Sub(b.at), after.Sub(b.at)
	first, second := times(u.X, b.wall.y)-times(u.Y, b.wall.x), times(v.Y, b.wall.x)-times(v.X, b.wall.y)
	switch {
	case first > 0 && second > 0:
		return cross(u, v).Cmp(fixed.Wide{}) > 0
	case first < 0 && second < 0:
		return cross(u, v).Cmp(fixed.Wide{}) < 0
	}
	return false
}
