package nav

import (
	"math/bits"

	"github.com/instep/instep/fixed"
)

// An end is where a path starts or stops, and the open node by which it joins the others.
type end struct {
	at   fixed.Vec2
	node spot
}

// anchor returns a node of a region to which a walker at p can go straight.
func (m *Map) anchor(p fixed.Vec2, region uint32) (node spot, ok bool) {
	if !m.clear(p, p) {
		return spot{}, false
	}
	f, middle := &m.floor, m.nodeAt(p)
	if m.radius <= m.cell/2 { // the middle of a cell suits a small walker better than any other place in it
		return middle, region == anyRegion || f.region(middle) == region
	}
	for ring := range int32(4) {
		for y := max(middle.y-ring, 0); y <= min(middle.y+ring, m.height-1); y++ {
			for x := max(middle.x-ring, 0); x <= min(middle.x+ring, m.width-1); x++ {
				q, onRing := spot{x, y}, max(x-middle.x, middle.x-x, y-middle.y, middle.y-y) == ring
				if onRing && f.open(q) && (region == anyRegion || f.region(q) == region) && m.clear(p, m.place(q)) {
					return q, true
				}
			}
		}
	}
	return spot{}, false
}

// start returns where a walker at p sets out from: p itself if the walker fits there, and
// otherwise the nearest place where it does. It fails if the walker has nowhere to go.
func (m *Map) start(p fixed.Vec2) (e end, ok bool) {
	if node, ok := m.anchor(p, anyRegion); ok {
		return end{p, node}, true
	}
	if len(m.floor.regions) == 0 || m.clear(p, p) {
		return end{}, false
	}
	return m.nearest(p, anyRegion), true
}

// goal returns p if a walker in a region can get there, and otherwise the nearest place where it can.
func (m *Map) goal(p fixed.Vec2, region uint32) end {
	if node, ok := m.anchor(p, region); ok {
		return end{p, node}
	}
	return m.nearest(p, region)
}

// nearest returns the place in a region that is nearest to p. It looks at the runs in the rows
// around p, and only at those that are nearer than the best so far.
func (m *Map) nearest(p fixed.Vec2, region uint32) end {
	f, middle := &m.floor, m.nodeAt(p)
	var best spot
	var least fixed.Wide
	// nearer returns the square of the distance from p to the ground around a node.
	nearer := func(q spot) (distance fixed.Wide, ok bool) {
		d := m.place(q).Sub(p)
		distance = fixed.Vec2{X: max(d.X.Abs()-m.slack, 0), Y: max(d.Y.Abs()-m.slack, 0)}.LenSq()
		return distance, best == spot{} || distance.Cmp(least) < 0
	}
	// look goes along a row from the middle, and reports whether the row was near enough to matter.
	look := func(y int32) bool {
		if _, ok := nearer(spot{middle.x, y}); !ok || y < 1 || y > m.height-2 {
			return false
		}
		for _, dx := range [...]int32{1, -1} {
			for q, more := f.nextOpen(spot{middle.x, y}, dx); more; q, more = f.nextOpen(q, dx) {
				distance, ok := nearer(q)
				if !ok {
					break
				}
				if region == anyRegion || f.region(q) == region {
					best, least = q, distance
					break
				}
				q.x += dx * (f.closed.gap(q.x, q.y, dx) + 1)
			}
		}
		return true
	}
	for up, down, i := true, true, int32(0); up || down; i++ {
		up, down = up && look(middle.y+i), down && look(middle.y-1-i)
	}
	return end{m.approach(best, p), best}
}

// nextOpen returns the first open node of a row at or after p, in the direction dx.
func (f *floor) nextOpen(p spot, dx int32) (q spot, ok bool) {
	row := f.closed.words[p.y*f.closed.stride:][:f.closed.stride]
	for x := p.x; dx > 0 && x < f.closed.stride*64; x = (x | 63) + 1 {
		if w := ^row[x>>6] >> (x & 63); w != 0 {
			return spot{x + int32(bits.TrailingZeros64(w)), p.y}, true
		}
	}
	for x := p.x; dx < 0 && x >= 0; x = x&^63 - 1 {
		if w := ^row[x>>6] << (63 - x&63); w != 0 {
			return spot{x - int32(bits.LeadingZeros64(w)), p.y}, true
		}
	}
	return spot{}, false
}

// approach returns a place near a node, and in sight of it, that is as far towards p as the walker fits.
func (m *Map) approach(node spot, p fixed.Vec2) fixed.Vec2 {
	home := m.place(node)
	way := p.Sub(home)
	at := home.Add(fixed.Vec2{X: way.X.Clamp(-m.slack, m.slack), Y: way.Y.Clamp(-m.slack, m.slack)})
	for step := m.cell / 2; step > m.cell/512; step /= 2 {
		for _, axis := range [...]fixed.Vec2{{X: step}, {Y: step}} {
			way = p.Sub(at)
			next := at.Add(fixed.Vec2{X: way.X.Clamp(-axis.X, axis.X), Y: way.Y.Clamp(-axis.Y, axis.Y)})
			if next != at && m.clear(home, next) {
				at = next
			}
		}
	}
	return at
}
