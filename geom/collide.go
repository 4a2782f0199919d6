package geom

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// Contact says how two shapes overlap.
type Contact struct {
	// Depth is the least distance that the first shape must move until it only touches the second.
	// For shapes that are apart, it is the gap between them, as a negative number.
	Depth fixed.Num
	// Normal is the direction of that move, from the second shape towards the first. Its length is 1.
	Normal fixed.Vec2
}

// Overlap reports whether a and b touch or overlap, and how. Shapes that only touch have a depth of
// exactly 0.
func Overlap(a, b Shape) (Contact, bool) {
	depth, normal := overlap(a.convex(), fixed.Vec2{}, b.convex())
	return Contact{depth, normal.unit()}, depth >= 0
}

func overlap(body convex, pos fixed.Vec2, target convex) (depth fixed.Num, normal axis) {
	var space [2 * MaxCorners]fixed.Vec2
	return target.difference(&space, body, pos).depth()
}

// Hit says where a ray or a moving body first touches a shape.
type Hit struct {
	// ID names the shape, if it was found in a Static or a Dynamic.
	ID instep.ID
	// Distance is how far the ray or the body went.
	Distance fixed.Num
	// Point is where the ray ends, or the position at which the body stops.
	Point fixed.Vec2
	// Normal points out of the shape where it was hit. Its length is 1.
	Normal fixed.Vec2
}

// Ray finds where the segment from one point to another first touches target. It is [Sweep] with a
// point as the body.
func Ray(from, to fixed.Vec2, target Shape) (Hit, bool) { return Sweep(Shape{}, from, to, target) }

// Sweep moves body in a straight line, from body.At(from) to body.At(to), and finds where it first
// touches target. It cannot pass through, however far it moves and however thin target is. If both
// shapes move, subtract the target's motion from to.
//
// A body that starts inside target hits at a distance of 0, with the normal of [Overlap]. A body
// that starts on its outline does too, unless it moves away. So a bounce can go on from a hit.
func Sweep(body Shape, from, to fixed.Vec2, target Shape) (Hit, bool) {
	return pathOf(from, to).sweep(body.convex(), target.convex())
}

// A path is a straight move.
type path struct {
	from, to fixed.Vec2
	way      axis
	length   fixed.Num
}

func pathOf(from, to fixed.Vec2) path {
	way := axisOf(to.Sub(from))
	return path{from, to, way, way.along(to.Sub(from))}
}

func (p path) sweep(body, target convex) (Hit, bool) {
	var space [2 * MaxCorners]fixed.Vec2
	c := target.difference(&space, body, p.from)
	if p.length > 0 {
		first, ok := c.enter(p.way)
		if !ok {
			return Hit{}, false
		}
		if first.distance > p.length {
			// Rounding must not hide a touch at the very end.
			depth, normal := overlap(body, p.to, target)
			if depth < 0 {
				return Hit{}, false
			}
			return Hit{Distance: p.length, Point: p.to, Normal: normal.unit()}, true
		}
		if first.distance > 0 {
			return p.hit(first, c.radius), true
		}
	}

	// The shape is around the start, or behind it.
	depth, normal := c.depth()
	if p.length == 0 && depth < 0 || p.length > 0 && depth <= tolerance && p.leaves(c, normal) {
		return Hit{}, false
	}
	return Hit{Point: p.from, Normal: normal.unit()}, true
}

// leaves reports whether p goes away from c, given that it starts outside c or on its outline.
func (p path) leaves(c convex, normal axis) bool {
	if sign(dot(p.way.v, normal.v)) > 0 {
		return true
	}
	// A sharp corner has many normals, so also look whether any of c lies ahead.
	exit, _ := c.enter(p.way.reversed())
	return exit.distance >= 0
}

func (p path) hit(e entry, radius fixed.Num) Hit {
	offset, normal := p.way.times(e.distance), e.edge
	switch {
	case normal != axis{}:
		// Take out the rounding across the edge, so that a body lands exactly on a level floor.
		offset = offset.Add(normal.times(radius - normal.along(offset.Sub(e.corner))))
	case radius > 0 && offset != e.corner:
		normal = axisOf(offset.Sub(e.corner))
	default:
		normal = p.way.reversed()
	}
	return Hit{Distance: e.distance, Point: p.from.Add(offset), Normal: normal.unit()}
}
