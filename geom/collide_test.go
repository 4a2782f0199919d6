package geom

import (
	"flag"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep/fixed"
)

// The properties run on one seed unless -rapid.seed gives another, or 0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// check runs a property on enough cases to meet the rare ones.
func check(t *testing.T, cases int, property func(t *rapid.T, s scene)) {
	rapid.Check(t, func(t *rapid.T) {
		for range cases {
			property(t, newScene(t))
		}
	})
}

func wantUnit(t *rapid.T, normal fixed.Vec2) {
	if (normal.Len() - fixed.One).Abs() > 2 {
		t.Fatalf("the normal %v does not have length 1", normal)
	}
}

func TestOverlapAgainstExactArithmetic(t *testing.T) {
	check(t, 10, func(t *rapid.T, s scene) {
		a, b := s.shape(), s.shape()
		c, ok := Overlap(a, b)
		want := depthOver(a, fixed.Vec2{}, fixed.Vec2{}, b)
		if math.Abs(float64(c.Depth)-want) > 1+math.Abs(want)/(1<<51) || ok != (c.Depth >= 0) || want == 0 && c.Depth != 0 {
			t.Fatalf("%v and %v: depth %d ulp, %v; want %v", a, b, c.Depth, ok, want)
		}
		wantUnit(t, c.Normal)
		// The normal has 32 bits, so a long move along it is a little off.
		move := c.Normal.Scale(c.Depth)
		if left := depthOver(a, move, move, b); math.Abs(left) > 3+c.Depth.Abs().Float64() {
			t.Fatalf("%v moved by %v is %v ulp inside %v, want 0", a, move, left, b)
		}
	})
}

func TestSweepAgainstExactArithmetic(t *testing.T) {
	const near = float64(tolerance)
	check(t, 10, func(t *rapid.T, s scene) {
		body, from, to, target := s.body(), s.place(), s.place(), s.shape()
		if rapid.Bool().Draw(t, "ray") {
			body = Shape{}
		}
		hit, ok := Sweep(body, from, to, target)
		start := depthOver(body, from, from, target)
		fail := func(why string) {
			t.Fatalf("%v from %v to %v at %v gave %+v, %v: %s", body, from, to, target, hit, ok, why)
		}
		switch {
		case !ok && start < -near:
			if depthOver(body, from, to, target) > near || s.noise == 0 && s.step == fixed.One && exact(body, target) && depthOver(body, from, to, target) >= 0 {
				fail("it went through")
			}
		case !ok:
			if depthOver(body, from, to, target) > 2*near {
				fail("it began on the outline and went in")
			}
		case start > near:
			if hit.Distance != 0 || hit.Point != from {
				fail("it began inside")
			}
		default:
			wantUnit(t, hit.Normal)
			if math.Abs(depthOver(body, hit.Point, hit.Point, target)) > near {
				fail("it does not touch there")
			}
			if depthOver(body, from, hit.Point, target) > near {
				fail("it touched earlier")
			}
			if exactDepth([]fixed.Vec2{hit.Point}, []fixed.Vec2{from, to}, 0) < -near || (hit.Point.Sub(from).Len()-hit.Distance).Abs() > tolerance {
				fail("the point is not that far along the path")
			}
			if out := hit.Point.Add(hit.Normal); s.noise == 0 && s.step == fixed.One && depthOver(body, out, out, target) > -0.999*float64(fixed.One) {
				fail("the normal does not point straight out")
			}
		}
	})
}

// exact reports whether all corners are whole numbers, so that touching must be found exactly.
func exact(a, b Shape) bool {
	return !slices.ContainsFunc(b.Corners(a.Corners(nil)), func(p fixed.Vec2) bool { return (p.X|p.Y)%fixed.One != 0 })
}

func TestRaysAtTheEdges(t *testing.T) {
	box, wire := Box(v(0, 0), v(2, 2)), Capsule(v(0, 0), v(2, 0), 0)
	miss := Hit{}
	for _, c := range []struct {
		name     string
		from, to fixed.Vec2
		target   Shape
		want     Hit
	}{
		{"along an edge", v(-1, 2), v(5, 2), box, Hit{0, n(1), v(0, 2), v(-1, 0)}},
		{"one ulp above an edge", v(-1, 2).Add(fixed.Vec2{Y: 1}), v(5, 2).Add(fixed.Vec2{Y: 1}), box, miss},
		{"ending on the outline", v(-1, 1), v(0, 1), box, Hit{0, n(1), v(0, 1), v(-1, 0)}},
		{"from the outline, inwards", v(0, 1), v(1, 1), box, Hit{0, 0, v(0, 1), v(-1, 0)}},
		{"from the outline, outwards", v(0, 1), v(-1, 1), box, miss},
		{"from a corner, outwards", v(0, 0), v(-1, 1), box, miss},
		{"no length, inside", v(1.5, 1), v(1.5, 1), box, Hit{0, 0, v(1.5, 1), v(1, 0)}},
		{"no length, outside", v(3, 1), v(3, 1), box, miss},
		{"on the line of a segment", v(5, 0), v(-5, 0), wire, Hit{0, n(3), v(2, 0), v(1, 0)}},
		{"a tangent from far away", v(-1e6, 1), v(1e6, 1), Circle(v(0, 0), n(1)), Hit{0, n(1e6), v(0, 1), v(0, 1)}},
		{"a segment from far away", v(1, 1e6), v(1, -1e6), wire, Hit{0, n(1e6), v(1, 0), v(0, 1)}},
	} {
		if got, ok := Ray(c.from, c.to, c.target); got != c.want || ok != (c.want != miss) {
			t.Errorf("%s: got %+v, %v; want %+v", c.name, got, ok, c.want)
		}
	}
}

// Two walls that share an end leave no gap, however the ray's numbers round.
func TestNoRayPassesBetweenJoinedWalls(t *testing.T) {
	check(t, 10, func(t *rapid.T, s scene) {
		joint, from := s.place(), s.place()
		a, b, to := s.place(), s.place(), joint.Add(joint.Sub(from)).Add(fixed.Vec2{X: fixed.Num(rapid.IntRange(-2, 2).Draw(t, "miss"))})
		way := to.Sub(from)
		if s.step < 1000 || sign(cross(way, a.Sub(from)))*sign(cross(way, b.Sub(from))) >= 0 ||
			depthOver(Shape{}, from, from, Capsule(a, joint, 100)) >= 0 || depthOver(Shape{}, from, from, Capsule(b, joint, 100)) >= 0 {
			return
		}
		crosses := depthOver(Shape{}, from, to, Capsule(a, joint, 0)) >= 0 || depthOver(Shape{}, from, to, Capsule(b, joint, 0)) >= 0
		walls := NewStatic([]Shape{Capsule(a, joint, 0), Capsule(b, joint, 0)})
		if _, ok := walls.Ray(from, to, nil); crosses && !ok {
			t.Fatalf("the ray from %v to %v passed the walls %v, %v, %v", from, to, a, joint, b)
		}
	})
}

func TestPolygonKeepsEveryCornerOrSaysWhyNot(t *testing.T) {
	check(t, 5, func(t *rapid.T, s scene) {
		points := make([]fixed.Vec2, rapid.IntRange(1, MaxCorners).Draw(t, "corners"))
		for i := range points {
			points[i] = s.place()
		}
		polygon, err := Polygon(points...)
		inside := 0.0
		for _, p := range points {
			inside = max(inside, exactDepth([]fixed.Vec2{p}, points, 0))
			if err == nil && depthOver(Shape{}, p, p, polygon) < 0 {
				t.Fatalf("%v leaves out %v", polygon, p)
			}
		}
		if err == nil && inside > 1 || err != nil && inside == 0 {
			t.Fatalf("%v, with a corner %v ulp inside: %v", points, inside, err)
		}
	})
	for want, corners := range map[string][]fixed.Vec2{
		"has 0": nil, "has 9": make([]fixed.Vec2, 9), "not convex at corner 2, (1, 1)": {v(0, 0), v(4, 0), v(1, 1), v(0, 4)},
	} {
		if _, err := Polygon(corners...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// Past the stated range a result may be wrong, but a server must not crash on it.
func TestHugeCoordinatesDoNotPanic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		vec := func() fixed.Vec2 {
			return fixed.Vec2{X: fixed.Num(rapid.Int64().Draw(t, "x")), Y: fixed.Num(rapid.Int64().Draw(t, "y"))}
		}
		shapes := []Shape{Box(vec(), vec()), Capsule(vec(), vec(), vec().X), hull([]fixed.Vec2{vec(), vec(), vec(), vec(), vec(), vec(), vec(), vec()}, 0)}
		walls := NewStatic(append(shapes, shapes...))
		for _, body := range shapes {
			if moved := (Mover{Body: body, Up: vec(), Snap: vec().X}).Move(vec(), vec(), &walls); len(moved.Touches()) > walls.Len() {
				t.Fatalf("%d touches of %d shapes", len(moved.Touches()), walls.Len())
			}
			walls.Nearest(vec(), fixed.Max, nil)
		}
	})
}
