package geom

import "github.com/instep/instep/fixed"

// A convex is a Shape whose corners are stored elsewhere, in the same order.
//
// Every test of two shapes becomes a test of one: their Minkowski difference, which is the set of
// places at which the one touches the other. An overlap is then a point in that shape, and a sweep
// is a ray that meets it.
type convex struct {
	corners []fixed.Vec2
	radius  fixed.Num
}

// edge returns the ends of the edge that starts at corner i. A segment has two edges, one for each
// side, and a point has one of no length.
func (c convex) edge(i int) (a, b fixed.Vec2) {
	if i+1 < len(c.corners) {
		return c.corners[i], c.corners[i+1]
	}
	return c.corners[i], c.corners[0]
}

func (c convex) bounds() rect {
	r := rect{c.corners[0], c.corners[0]}
	for _, p := range c.corners[1:] {
		r = r.union(rect{p, p})
	}
	margin := fixed.Vec2{X: c.radius, Y: c.radius}
	return rect{r.lo.Sub(margin), r.hi.Add(margin)}
}

// difference returns the offsets from pos at which body touches or overlaps c. It is exact: the
// edges of both shapes are merged in the order of their angles.
func (c convex) difference(space *[2 * MaxCorners]fixed.Vec2, body convex, pos fixed.Vec2) convex {
	// The body is mirrored, so its edges start at its greatest corner.
	top := 0
	for i, p := range body.corners {
		if compareYX(p, body.corners[top]) > 0 {
			top = i
		}
	}
	n, m := len(c.corners), len(body.corners)
	corners := space[:0]
	i, j := 0, 0
	if m == 1 {
		j = m // a point has no edge to merge
	} else if n == 1 {
		i = n
	}
	for i < n || j < m {
		a, b := c.edge(i % n)
		p, q := body.edge((top + j) % m)
		corners = append(corners, a.Sub(p).Sub(pos))
		turn := sign(cross(b.Sub(a), p.Sub(q)))
		switch {
		case j == m || i < n && turn > 0:
			i++
		case i == n || turn < 0:
			j++
		default:
			i, j = i+1, j+1
		}
	}
	return convex{corners, c.radius + body.radius}
}

// depth returns how far the origin is inside c, which is negative if it is outside, and the
// direction in which the outline is nearest to facing it.
func (c convex) depth() (fixed.Num, axis) {
	before := c.corners[len(c.corners)-1]
	for i := range c.corners {
		a, b := c.edge(i)
		edge := b.Sub(a)
		pastStart := sign(dot(edge, a)) < 0
		if !pastStart && sign(dot(a.Sub(before), a)) <= 0 && a != (fixed.Vec2{}) {
			return c.radius - a.Len(), axisOf(negate(a)) // the nearest point is this corner
		}
		if pastStart && sign(dot(edge, b)) > 0 && sign(cross(edge, a)) > 0 {
			normal := outward(a, b)
			return c.radius + normal.along(a), normal // the nearest point is on this edge
		}
		before = a
	}
	if len(c.corners) == 1 {
		return c.radius, axisOf(fixed.Vec2{Y: fixed.One}) // every way out is equally short
	}

	// The origin is among the corners, so the shortest way out crosses an edge.
	least, way := fixed.Max, axis{}
	for i := range c.corners {
		a, b := c.edge(i)
		normal := outward(a, b)
		if d := normal.along(a); d < least {
			least, way = d, normal
		}
	}
	return c.radius + least, way
}

// An entry is where a line through the origin goes into a convex.
type entry struct {
	distance fixed.Num // from the origin; negative if behind it
	corner   fixed.Vec2
	edge     axis // the normal of the edge that starts at corner; zero if the line meets the corner's arc
}

// enter finds where the line along way goes into c. The outline is the edges, moved out by the
// radius, with an arc at each corner. An edge's range and a corner's circle overlap or share their
// ends after rounding too, so no line passes between them.
func (c convex) enter(way axis) (first entry, ok bool) {
	first.distance = fixed.Max
	for i := range c.corners {
		a, b := c.edge(i)
		if sign(cross(b.Sub(a), way.v)) <= 0 {
			continue // the edge faces away
		}
		normal := outward(a, b)
		out := normal.times(c.radius)
		p, q := a.Add(out), b.Add(out)
		if left, right := way.left(p), -way.left(q); left >= 0 && right >= 0 {
			start, end := way.along(p), way.along(q)
			distance := min(start, end)
			if left+right > 0 {
				distance = start + fixed.MulDiv(end-start, left, left+right)
			}
			if distance < first.distance {
				first = entry{distance, a, normal}
			}
		}
	}
	for _, p := range c.corners {
		if side := way.left(p); side.Abs() <= c.radius {
			distance := way.along(p) - fixed.Product(c.radius, c.radius).SubMul(side, side).Sqrt()
			if distance < first.distance {
				first = entry{distance: distance, corner: p}
			}
		}
	}
	return first, first.distance != fixed.Max
}
