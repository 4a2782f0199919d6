package geom

import (
	"math/big"

	"pgregory.net/rapid"

	"github.com/instep/instep/fixed"
)

func v(x, y float64) fixed.Vec2 { return fixed.Vec2{X: fixed.FromFloat(x), Y: fixed.FromFloat(y)} }
func n(x float64) fixed.Num     { return fixed.FromFloat(x) }

func exactDot(a, b fixed.Vec2) *big.Int {
	x, y := big.NewInt(int64(a.X)), big.NewInt(int64(a.Y))
	return x.Add(x.Mul(x, big.NewInt(int64(b.X))), y.Mul(y, big.NewInt(int64(b.Y))))
}

// reach returns how far the furthest of some points lies along a direction, times its length.
func reach(points []fixed.Vec2, way fixed.Vec2) *big.Int {
	far := exactDot(points[0], way)
	for _, p := range points[1:] {
		if d := exactDot(p, way); d.Cmp(far) > 0 {
			far = d
		}
	}
	return far
}

// exactDepth returns the depth of two rounded hulls, in ulp, by a method that shares nothing with
// the package: it projects both on every direction that could separate them, in big integers.
// Only the last root is rounded, to 300 bits.
func exactDepth(a, b []fixed.Vec2, radius fixed.Num) float64 {
	ways := []fixed.Vec2{{X: 1}}
	for _, points := range [][]fixed.Vec2{a, b} {
		for i, p := range points {
			for _, q := range points[:i] {
				ways = append(ways, fixed.Vec2{X: q.Y - p.Y, Y: p.X - q.X}, fixed.Vec2{X: p.Y - q.Y, Y: q.X - p.X})
			}
		}
	}
	for _, p := range a {
		for _, q := range b {
			ways = append(ways, p.Sub(q))
		}
	}
	var top, bottom *big.Int // the least depth is the root of top/bottom, with the sign of top
	for _, way := range ways {
		if way == (fixed.Vec2{}) {
			continue
		}
		d, length := reach(b, way), exactDot(way, way)
		d.Add(d, reach(a, negate(way)))
		d.Mul(d, new(big.Int).Abs(d))
		if top == nil || new(big.Int).Mul(d, bottom).Cmp(new(big.Int).Mul(top, length)) < 0 {
			top, bottom = d, length
		}
	}
	float := func(i *big.Int) *big.Float { return new(big.Float).SetPrec(300).SetInt(i) }
	depth := float(new(big.Int).Abs(top))
	depth.Sqrt(depth.Quo(depth, float(bottom)))
	if top.Sign() < 0 {
		depth.Neg(depth)
	}
	ulp, _ := depth.Add(depth, float(big.NewInt(int64(radius)))).Float64()
	return ulp
}

// depthOver returns the greatest depth of body in target, as it goes from one place to another.
func depthOver(body Shape, from, to fixed.Vec2, target Shape) float64 {
	corners := body.At(from).Corners(nil)
	if to != from {
		corners = body.At(to).Corners(corners)
	}
	return exactDepth(corners, target.Corners(nil), body.radius+target.radius)
}

// A scene draws coordinates from a coarse grid, so that touching, parallel edges and zero lengths
// are common. The grid is from one ulp to 100,000 units wide, and may lie far from the origin.
type scene struct {
	t           *rapid.T
	step, noise fixed.Num
	origin      fixed.Vec2
}

func newScene(t *rapid.T) scene {
	s := scene{t: t, step: rapid.SampledFrom([]fixed.Num{fixed.One, fixed.One / 3, 1, 1000, 100_000 * fixed.One}).Draw(t, "step")}
	s.noise = rapid.SampledFrom([]fixed.Num{0, 0, 2, s.step}).Draw(t, "noise")
	s.origin = rapid.SampledFrom([]fixed.Vec2{{}, v(1e6, -1e6), v(-9e6, 9e6)}).Draw(t, "origin")
	return s
}

func (s scene) num(lo, hi int64) fixed.Num {
	return s.step*fixed.Num(rapid.Int64Range(lo, hi).Draw(s.t, "steps")) + fixed.Num(rapid.Int64Range(0, int64(s.noise)).Draw(s.t, "ulp"))
}

func (s scene) vec(size int64) fixed.Vec2 {
	return fixed.Vec2{X: s.num(-size, size), Y: s.num(-size, size)}
}

func (s scene) place() fixed.Vec2 { return s.origin.Add(s.vec(6)) }

func (s scene) body() Shape {
	switch rapid.IntRange(0, 4).Draw(s.t, "kind") {
	case 0:
		return Circle(s.vec(1), s.num(0, 3))
	case 1:
		return Capsule(s.vec(3), s.vec(3), s.num(0, 2))
	case 2:
		return Box(s.vec(3), s.vec(3))
	case 3:
		return Box(s.vec(3), s.vec(3)).Rotate(fixed.Angle(rapid.Uint32().Draw(s.t, "angle")))
	}
	points := make([]fixed.Vec2, rapid.IntRange(3, MaxCorners).Draw(s.t, "corners"))
	for i := range points {
		points[i] = s.vec(3)
	}
	return hull(points, 0)
}

func (s scene) shape() Shape { return s.body().At(s.place()) }
