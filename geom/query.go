package geom

import (
	"cmp"
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// overlaps calls visit for each item that body touches or overlaps at pos, in no fixed order.
func (t *tree) overlaps(body convex, pos fixed.Vec2, visit func(id instep.ID, depth fixed.Num, normal axis)) {
	bounds := body.bounds()
	bounds = rect{bounds.lo.Add(pos), bounds.hi.Add(pos)}
	t.search(bounds.gap, func(it *item) fixed.Num {
		if depth, normal := overlap(body, pos, t.shape(it)); depth >= 0 {
			visit(it.id, depth, normal)
		}
		return 0
	}, 0)
}

func (t *tree) overlapping(dst []instep.ID, s Shape) []instep.ID {
	start := len(dst)
	t.overlaps(s.convex(), fixed.Vec2{}, func(id instep.ID, _ fixed.Num, _ axis) { dst = append(dst, id) })
	slices.Sort(dst[start:])
	return dst[:start+len(slices.Compact(dst[start:]))]
}

// closest keeps the hit that is nearest. Ties go to the lowest ID, and then by all else that a hit
// holds, so the order in which hits are offered does not matter.
type closest struct {
	hit   Hit // until one is found, its Distance is the limit of the search
	found bool
}

func (c *closest) offer(h Hit) bool {
	order := cmp.Compare(h.Distance, c.hit.Distance)
	if c.found {
		order = cmp.Or(order, cmp.Compare(h.ID, c.hit.ID), compareYX(h.Normal, c.hit.Normal), compareYX(h.Point, c.hit.Point))
	}
	if order > 0 {
		return false
	}
	c.hit, c.found = h, true
	return true
}

func (c *closest) result() (Hit, bool) {
	if !c.found {
		return Hit{}, false
	}
	return c.hit, true
}

func (t *tree) nearest(p fixed.Vec2, within fixed.Num, accept Filter) (Hit, bool) {
	var point Shape
	best := closest{hit: Hit{Distance: within}}
	t.search(rect{p, p}.gap, func(it *item) fixed.Num {
		if accept == nil || accept(it.id) {
			depth, normal := overlap(point.convex(), p, t.shape(it))
			if gap := max(-depth, 0); gap <= best.hit.Distance {
				best.offer(Hit{it.id, gap, p.Sub(normal.times(gap)), normal.unit()})
			}
		}
		return best.hit.Distance
	}, within)
	return best.result()
}

func (t *tree) sweep(body Shape, from, to fixed.Vec2, accept Filter) (Hit, bool) {
	p, c := pathOf(from, to), body.convex()
	best := closest{hit: Hit{Distance: p.length}}
	lane := laneOf(p, c)
	t.search(lane.distance, func(it *item) fixed.Num {
		if accept == nil || accept(it.id) {
			if hit, ok := p.sweep(c, t.shape(it)); ok {
				hit.ID = it.id
				best.offer(hit)
			}
		}
		return best.hit.Distance
	}, p.length)
	return best.result()
}

// A lane is the area that the bounds of a body cover on a path.
type lane struct {
	bounds      rect
	start, size fixed.Vec2 // the center and the size of the body's bounds
	way         fixed.Vec2 // a unit vector
}

func laneOf(p path, body convex) lane {
	b := body.bounds()
	ends := rect{p.from, p.from}.union(rect{p.to, p.to})
	return lane{rect{ends.lo.Add(b.lo), ends.hi.Add(b.hi)}, b.center().Add(p.from), b.size(), p.way.unit()}
}

// distance returns at most how far the body goes before it touches r, or Max if it never does.
func (l *lane) distance(r rect) fixed.Num {
	if l.bounds.gap(r) > tolerance {
		return fixed.Max
	}
	center, size := r.center().Sub(l.start), r.size().Add(l.size)
	half := fixed.Vec2{X: size.X / 2, Y: size.Y / 2}
	// The unit vector's error grows with distance.
	margin := 2*tolerance + (center.X.Abs()+center.Y.Abs()+half.X+half.Y)>>31
	x, y := l.way.X.Abs(), l.way.Y.Abs()
	if l.way.Cross(center).Abs() > half.Dot(fixed.Vec2{X: y, Y: x})+margin {
		return fixed.Max
	}
	return l.way.Dot(center) - half.Dot(fixed.Vec2{X: x, Y: y}) - margin
}
