// Package geom finds collisions in the plane, with the same bits on every machine.
//
// A [Shape] is a circle, a capsule, a box or a convex polygon. [Overlap], [Ray] and [Sweep] test
// two of them. [Static] and [Dynamic] search many, and a [Mover] slides a body along them.
// All are plain values that a game's state can hold, and no query allocates.
//
// A shape includes its outline, so shapes that touch do overlap, with a depth of 0. That is why no
// ray slips between two tiles. Depths and points of impact are right to within 2^-28, as long as
// coordinates and sizes stay within ten million. Beyond that, results are the same on every
// machine but may be wrong.
package geom

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/instep/instep/fixed"
)

// MaxCorners is the most corners that a polygon may have.
const MaxCorners = 8

// Shape is a convex shape: all points within a radius of a point, a segment or a convex polygon.
// The zero Shape is the point at the origin.
type Shape struct {
	// The corners go from +X towards +Y, starting at the least Y and then the least X. No three are
	// on one line.
	corners [MaxCorners]fixed.Vec2
	radius  fixed.Num
	last    uint8 // the index of the last corner
}

// Circle returns a circle. With a radius of 0 or less, it is a point.
func Circle(center fixed.Vec2, radius fixed.Num) Shape {
	return Shape{corners: [MaxCorners]fixed.Vec2{center}, radius: max(radius, 0)}
}

// Capsule returns all points within radius of the segment from a to b. With a radius of 0 or
// less, it is that segment.
func Capsule(a, b fixed.Vec2, radius fixed.Num) Shape {
	return hull([]fixed.Vec2{a, b}, max(radius, 0))
}

// Box returns the box that has a and b as opposite corners, and sides along the axes.
// [Shape.Rotate] turns it.
func Box(a, b fixed.Vec2) Shape {
	if a.X == b.X || a.Y == b.Y {
		return Capsule(a, b, 0)
	}
	r := rect{a, a}.union(rect{b, b})
	return Shape{corners: [MaxCorners]fixed.Vec2{r.lo, {X: r.hi.X, Y: r.lo.Y}, r.hi, {X: r.lo.X, Y: r.hi.Y}}, last: 3}
}

// Polygon returns the convex polygon with these corners, which may come in any order. It refuses
// more than [MaxCorners], and a corner that lies inside the polygon of the others.
func Polygon(corners ...fixed.Vec2) (Shape, error) {
	if len(corners) == 0 || len(corners) > MaxCorners {
		return Shape{}, fmt.Errorf("geom: a polygon needs 1 to %d corners, but this one has %d: split a larger one into several", MaxCorners, len(corners))
	}
	s := hull(corners, 0)
	for i, p := range corners {
		if c, _ := Overlap(Circle(p, 0), s); c.Depth > 0 {
			return Shape{}, fmt.Errorf("geom: the polygon is not convex at corner %d, (%v, %v): split it into convex polygons", i, p.X, p.Y)
		}
	}
	return s, nil
}

// At returns s moved by pos. Make a body around the origin, and use At to put it in the world.
func (s Shape) At(pos fixed.Vec2) Shape {
	for i, p := range s.convex().corners {
		s.corners[i] = p.Add(pos)
	}
	return s
}

// Rotate returns s turned about the origin. Each call rounds, so always turn the original shape.
func (s Shape) Rotate(a fixed.Angle) Shape {
	corners := s.convex().corners
	for i, p := range corners {
		corners[i] = p.Rotate(a)
	}
	return hull(corners, s.radius)
}

// Radius returns how far s reaches beyond its corners. It is 0 for a box or a polygon.
func (s Shape) Radius() fixed.Num { return s.radius }

// Corners appends to dst a circle's center, a capsule's two ends, or the corners of a box or a
// polygon. They go round from +X towards +Y.
func (s Shape) Corners(dst []fixed.Vec2) []fixed.Vec2 { return append(dst, s.convex().corners...) }

// Bounds returns the least and the greatest coordinates of s.
func (s Shape) Bounds() (lo, hi fixed.Vec2) {
	r := s.convex().bounds()
	return r.lo, r.hi
}

func (s *Shape) convex() convex { return convex{s.corners[:s.last%MaxCorners+1], s.radius} }

// hull returns the least convex shape around 1 to MaxCorners points, by Andrew's monotone chain.
func hull(points []fixed.Vec2, radius fixed.Num) Shape {
	var space [MaxCorners]fixed.Vec2
	sorted := append(space[:0], points...)
	slices.SortStableFunc(sorted, compareYX)
	sorted = slices.Compact(sorted)

	var chain [2 * MaxCorners]fixed.Vec2
	n := 0
	for range 2 { // up the right side, then down the left
		start := n
		for _, p := range sorted {
			for n-start >= 2 && sign(cross(chain[n-1].Sub(chain[n-2]), p.Sub(chain[n-1]))) <= 0 {
				n--
			}
			chain[n] = p
			n++
		}
		n-- // the other side starts with this corner
		slices.Reverse(sorted)
	}
	s := Shape{radius: radius}
	s.last = uint8(copy(s.corners[:], chain[:max(n, 1)]) - 1)
	return s
}

func compareYX(a, b fixed.Vec2) int { return cmp.Or(cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X)) }
