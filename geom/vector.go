package geom

import (
	"math/bits"

	"github.com/instep/instep/fixed"
)

// tolerance is the most that rounding moves a result: 2^-28.
const tolerance fixed.Num = 16

func dot(a, b fixed.Vec2) fixed.Wide   { return fixed.Product(a.X, b.X).AddMul(a.Y, b.Y) }
func cross(a, b fixed.Vec2) fixed.Wide { return fixed.Product(a.X, b.Y).SubMul(a.Y, b.X) }
func sign(w fixed.Wide) int            { return w.Cmp(fixed.Wide{}) }
func negate(v fixed.Vec2) fixed.Vec2   { return fixed.Vec2{X: -v.X, Y: -v.Y} }

// An axis is a direction that is precise enough for long distances. A unit vector is not: its 32
// bits are off by 0.0001 after a million units. So an axis keeps a vector of 60 bits and its length.
type axis struct {
	v      fixed.Vec2
	length fixed.Num
}

func axisOf(v fixed.Vec2) axis {
	shift := max(60-bits.Len64(uint64(v.X.Abs()|v.Y.Abs())), 0)
	v = fixed.Vec2{X: v.X << shift, Y: v.Y << shift}
	if v.X == 0 || v.Y == 0 {
		return axis{v, (v.X + v.Y).Abs()}
	}
	return axis{v, v.Len()}
}

// outward returns the axis that points out of a shape, across its edge from a to b.
func outward(a, b fixed.Vec2) axis { return axisOf(fixed.Vec2{X: b.Y - a.Y, Y: a.X - b.X}) }

// along returns how far p lies in the direction of the axis.
func (a axis) along(p fixed.Vec2) fixed.Num { return dot(a.v, p).Div(a.length) }

// left returns how far p lies to the left of the axis.
func (a axis) left(p fixed.Vec2) fixed.Num { return cross(a.v, p).Div(a.length) }

// times returns the point at a distance along the axis.
func (a axis) times(distance fixed.Num) fixed.Vec2 {
	return fixed.Vec2{X: fixed.MulDiv(a.v.X, distance, a.length), Y: fixed.MulDiv(a.v.Y, distance, a.length)}
}

func (a axis) unit() fixed.Vec2 { return a.times(fixed.One) }
func (a axis) reversed() axis   { return axis{negate(a.v), a.length} }

// A rect is a bounding box.
type rect struct{ lo, hi fixed.Vec2 }

func (r rect) union(o rect) rect {
	return rect{
		fixed.Vec2{X: min(r.lo.X, o.lo.X), Y: min(r.lo.Y, o.lo.Y)},
		fixed.Vec2{X: max(r.hi.X, o.hi.X), Y: max(r.hi.Y, o.hi.Y)},
	}
}

// gap returns how far apart r and o are along the axis on which they are furthest apart. It is
// never more than their distance, and it is 0 if they touch or overlap.
func (r rect) gap(o rect) fixed.Num {
	return max(o.lo.X-r.hi.X, r.lo.X-o.hi.X, o.lo.Y-r.hi.Y, r.lo.Y-o.hi.Y, 0)
}

func (r rect) center() fixed.Vec2 {
	return fixed.Vec2{X: (r.lo.X + r.hi.X) / 2, Y: (r.lo.Y + r.hi.Y) / 2}
}
func (r rect) size() fixed.Vec2 { return fixed.Vec2{X: r.hi.X - r.lo.X, Y: r.hi.Y - r.lo.Y} }
