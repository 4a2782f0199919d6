package nav

import "github.com/instep/instep/fixed"

// A Walker is one of a crowd: a disc with its map's radius. The game sets Goal, Next and Speed, and
// [Map.Walk] moves it.
type Walker struct {
	Pos  fixed.Vec2 `instep:"position"`
	Goal fixed.Vec2 `instep:"noblend"` // where it is to come to rest
	Next fixed.Vec2 `instep:"noblend"` // where it heads for now: the goal, a corner of a path, or what a Flow gives

	// Speed is the furthest that it goes in a tick. At 0 it holds its ground, and others go round it.
	Speed fixed.Num `instep:"noblend"`

	// Arrived says that it is at rest: at Goal, or as near as the others who rest there let it come.
	Arrived bool

	delay    uint16   // how long it has been held up; see below
	drift    [2]int16 // the mean of its last few steps, in 4,096ths of its speed
	restGoal uint32   // while it is at rest: a hash of Goal, to notice a new one
}

// rounds is how often in a tick the bodies are pushed out of each other and out of the walls.
const rounds = 3

// A crowd is the working memory of Walk.
type crowd struct {
	bodies  []body
	pairs   []pair
	resting []uint32 // by a hash of a goal: how many rest there
	first   []uint32 // by bucket of a spatial hash: a body, counted from 1
}

// A pair is two bodies that are near each other.
type pair struct {
	a, b  uint32
	gap   fixed.Num // the distance to keep between their centres
	share fixed.Num // of a push, that a takes
}

// Walk moves n walkers on by one tick; walker returns each of them. They head for Next, and keep
// out of each other's way. None goes through a wall or faster than its Speed. Those at rest stand
// quite still, but make way for one that passes, and then return.
//
// Walkers are soft. They overlap a little when pressed together, and one that has been held up for
// long squeezes past the others, so two crowds that meet in a gap never lock. The work is
// proportional to n. The result depends on the walkers' order, so keep that fixed, as a Table does.
func (m *Map) Walk(n int, walker func(i int) *Walker, s *Scratch) {
	if m.width == 0 || n <= 0 {
		return
	}
	if s == nil {
		s = new(Scratch)
	}
	c := &s.crowd
	c.bodies = resize(c.bodies, n)
	for i := range c.bodies {
		c.bodies[i] = m.newBody(walker(i))
	}
	c.countResting()
	c.findPairs(m.radius)
	for i := range c.pairs {
		c.meet(&c.pairs[i], m.radius)
	}
	for i := range c.bodies {
		c.bodies[i].setOut(m.radius, *c.restingAt(c.bodies[i].Goal))
	}
	for range rounds {
		for _, p := range c.pairs {
			c.separate(p, m.radius)
		}
		for i := range c.bodies {
			m.confine(&c.bodies[i])
		}
	}
	for i := range c.bodies {
		b, w := &c.bodies[i], walker(i)
		m.move(b)
		if b.to != b.Pos {
			w.Pos = b.to.Add(m.origin)
		}
		w.Arrived, w.delay, w.drift, w.restGoal = b.Arrived, b.delay, b.drift, 0
		if w.Arrived {
			w.restGoal = hashOf(w.Goal)
		}
	}
}

func hashOf(p fixed.Vec2) uint32 { return uint32(mix(mix(uint64(p.X)) + uint64(p.Y))) }

func (c *crowd) countResting() {
	c.resting = resize(c.resting, 2*len(c.bodies))
	clear(c.resting)
	for i := range c.bodies {
		if c.bodies[i].Arrived {
			*c.restingAt(c.bodies[i].Goal)++
		}
	}
}

func (c *crowd) restingAt(goal fixed.Vec2) *uint32 {
	return &c.resting[hashOf(goal)%uint32(len(c.resting))]
}

// findPairs lists the bodies that are within two diameters of each other.
func (c *crowd) findPairs(radius fixed.Num) {
	const most = 24 // for one body, which bounds the work when very many are put in one place
	reach := max(4*radius, minCell*16)
	buckets := 4
	for buckets < 2*len(c.bodies) {
		buckets *= 2
	}
	c.first, c.pairs = resize(c.first, buckets), c.pairs[:0]
	clear(c.first)
	bucket := func(p spot) *uint32 { return &c.first[uint32(p.x+p.y*0x3779b1)&uint32(buckets-1)] }
	for i := range c.bodies {
		b, limit := &c.bodies[i], len(c.pairs)+most
		b.square = spot{int32(int64(b.Pos.X) / int64(reach)), int32(int64(b.Pos.Y) / int64(reach))}
		for _, d := range [...]spot{{0, 0}, {1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}} {
			square := b.square.add(d)
			for j := *bucket(square); j != 0 && len(c.pairs) < limit; j = c.bodies[j-1].next {
				if other := &c.bodies[j-1]; other.square == square && shorter(other.Pos.Sub(b.Pos), reach) {
					c.pairs = append(c.pairs, pair{a: j - 1, b: uint32(i)})
				}
			}
		}
		b.next, *bucket(b.square) = *bucket(b.square), uint32(i+1)
	}
}

// meet lets two bodies take note of each other, and decides how far apart they stay.
func (c *crowd) meet(p *pair, radius fixed.Num) {
	a, b := &c.bodies[p.a], &c.bodies[p.b]
	a.notice(b, radius)
	b.notice(a, radius)
	p.gap = 2 * radius
	together := !a.Arrived && !b.Arrived && a.heading.Dot(b.heading) > 0
	p.share = fixed.Half
	switch {
	case a.Speed == 0:
		p.share = 0
	case b.Speed == 0:
		p.share = fixed.One
	case together: // the one behind waits, or a long queue would crush its head
		p.share = fixed.One / 5
		if a.heading.Add(b.heading).Dot(b.Pos.Sub(a.Pos)) > 0 {
			p.share = fixed.One - p.share
		}
	}
	impatience := max(a.impatience(), b.impatience())
	if together {
		least := min(a.impatience(), b.impatience())
		impatience = least.Mul(least)
	}
	joinsHeap := (a.Arrived || b.Arrived) && shorter(a.Goal.Sub(b.Goal), radius)
	if a.Speed > 0 && b.Speed > 0 && !joinsHeap {
		p.gap -= p.gap.Mul(impatience)
	}
}

// separate pushes two bodies apart if they would overlap.
func (c *crowd) separate(p pair, radius fixed.Num) {
	a, b := &c.bodies[p.a], &c.bodies[p.b]
	way, gap := b.to.Sub(a.to), p.gap
	if a.pace == 0 && b.pace == 0 {
		gap -= radius / 4 // those at rest bear a slight overlap, so that pushes die out
	}
	if !shorter(way, gap) || a.Speed == 0 && b.Speed == 0 {
		return
	}
	depth := min(gap+radius/16, p.gap) - way.Len()
	if way == (fixed.Vec2{}) {
		way = fixed.Vec2{X: fixed.One}.Rotate(fixed.Angle(mix(uint64(p.a)<<32 | uint64(p.b))))
	}
	push := way.Unit().Scale(depth)
	share := push.Scale(p.share)
	a.to, b.to = a.to.Sub(share), b.to.Add(push.Sub(share))
}
