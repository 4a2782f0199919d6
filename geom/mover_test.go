package geom

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// Each of these is 1 wide and stands 0.5 above the floor.
var walkers = []Shape{
	Box(v(-0.5, -0.5), v(0.5, 0.5)),
	Circle(fixed.Vec2{}, fixed.Half),
	Capsule(v(0, 0), v(0, 1), fixed.Half),
}

func near(a, b fixed.Vec2) bool { return a.Sub(b).Len() < n(0.001) }

func static(shapes ...Shape) *Static {
	s := NewStatic(shapes)
	return &s
}

func ramp(t *testing.T, corners ...fixed.Vec2) Shape {
	s, err := Polygon(corners...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// A body pressed against a row of tiles loses no speed along it, at any angle and in any place.
func TestMoverDoesNotCatchOnSeams(t *testing.T) {
	check(t, 2, func(t *rapid.T, s scene) {
		turn := rapid.SampledFrom([]fixed.Angle{0, fixed.QuarterTurn, fixed.QuarterTurn / 2, 123456789}).Draw(t, "turn")
		var tiles []Shape
		for x := -70.0; x < 70; x++ {
			tiles = append(tiles, Box(v(x, -1), v(x+1, 0)).Rotate(turn).At(s.origin))
		}
		floor := static(tiles...)
		m := Mover{Body: rapid.SampledFrom(walkers).Draw(t, "body").Rotate(turn)}
		if rapid.Bool().Draw(t, "gravity") {
			m.Up = v(0, 1).Rotate(turn)
		}
		speed := rapid.SampledFrom([]float64{0.25, -0.5, 1, 0.013, -2.9, 1e-6}).Draw(t, "speed")
		press := rapid.SampledFrom([]float64{0, 1e-6, 1e-4, 0.25, 1, 50}).Draw(t, "press")
		height := rapid.SampledFrom([]float64{0.5, 0.4, 1.5}).Draw(t, "height")
		pos := s.origin.Add(v(0, height).Rotate(turn))
		for tick := 1.0; tick <= 20; tick++ {
			pos = m.Move(pos, v(speed, -press).Rotate(turn), floor).Pos
			if got, want := pos.Sub(s.origin).Rotate(-turn), v(speed*tick, max(height-press*tick, 0.5)); got.Sub(want).Len() > n(0.001+press*tick/1e4) {
				t.Fatalf("after tick %v the body is at %v, want %v", tick, got, want)
			}
		}
	})
}

// In a closed room with thin walls and any furniture, a body stays in the room and out of the
// furniture at any speed. When it keeps pressing one way, it never goes back against that way.
func TestMoverStaysInTheRoom(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newScene(t)
		s.step, s.noise = fixed.One, min(s.noise, fixed.One)
		corners := Box(v(-20, -20), v(20, 20)).At(s.origin).Corners(nil)
		var shapes []Shape
		for i, p := range corners {
			shapes = append(shapes, Capsule(p, corners[(i+1)%4], 0), s.shape(), s.shape())
		}
		room := static(shapes...)
		m := Mover{Body: s.body(), Up: v(0, float64(rapid.IntRange(0, 1).Draw(t, "up")))}
		pos := s.origin.Add(v(-15, -15))
		for range 20 {
			vel := s.vec(3).Scale(rapid.SampledFrom([]fixed.Num{fixed.One / 10, fixed.One, 1000 * fixed.One}).Draw(t, "scale"))
			moved := m.Move(pos, vel, room)
			if m.Up.Y == 0 && len(room.Overlapping(nil, m.Body.At(pos))) == 0 && moved.Pos.Sub(pos).Dot(vel.Unit()) < n(-0.001) {
				t.Fatalf("%v moved by %v from %v went back to %v", m.Body, vel, pos, moved.Pos)
			}
			pos = moved.Pos
			if p := m.Body.At(pos).Corners(nil)[0].Sub(s.origin); max(p.X.Abs(), p.Y.Abs()) > n(20.001) {
				t.Fatalf("%v left the room, to %v", m.Body, pos)
			}
			for _, shape := range shapes {
				if c, _ := Overlap(m.Body.At(pos), shape); c.Depth > n(0.001) && !moved.Stuck {
					t.Fatalf("%v at %v is %v inside %v", m.Body, pos, c.Depth, shape)
				}
			}
		}
	})
}

func TestMoverFitsAGapOfItsOwnWidth(t *testing.T) {
	walls := static(Box(v(0, 0.5), v(5, 3)), Box(v(0, -3), v(5, -0.5)))
	for _, body := range walkers[:2] {
		if moved := (Mover{Body: body}).Move(v(-2, 0), v(9, 0), walls); moved.Pos != v(7, 0) || len(moved.Touches()) != 0 {
			t.Errorf("%v: got %+v", body, moved)
		}
	}
}

func TestMoverRestsInCorners(t *testing.T) {
	for _, end := range []fixed.Vec2{v(-10, 3), v(0, 10), v(7, 10)} { // sharp, square and wide
		walls := static(Capsule(v(-20, 0), v(0, 0), 0), Capsule(v(0, 0), end, 0))
		into := v(-1, 0).Add(end.Unit()).Unit().Scale(n(-0.3))
		for _, body := range walkers {
			m := Mover{Body: body}
			moved := Moved{Pos: v(-9, 0.6)}
			for range 400 {
				moved = m.Move(moved.Pos, into, walls)
			}
			again := m.Move(moved.Pos, into, walls)
			if again.Pos != moved.Pos || len(again.Touches()) != 2 || !near(again.Vel, fixed.Vec2{}) {
				t.Errorf("%v in the corner towards %v: at %v, then %+v", body, end, moved.Pos, again)
			}
		}
	}
}

// walk plays a platformer: the body falls, and walks at a speed.
func walk(m Mover, pos fixed.Vec2, speed float64, ticks int, obstacles ...Obstacles) (end Moved, inAir int) {
	end.Pos = pos
	for range ticks {
		end = m.Move(end.Pos, fixed.Vec2{X: n(speed), Y: end.Vel.Y - n(0.01)}, obstacles...)
		if !end.OnGround {
			inAir++
		}
	}
	return end, inAir
}

func TestMoverOnSlopes(t *testing.T) {
	floor := Box(v(-50, -1), v(50, 0))
	hill := static(floor, ramp(t, v(0, 0), v(10, 6), v(12, 6), v(22, 0)))
	cliff := static(floor, ramp(t, v(0, 0), v(4, 10), v(8, 0)))
	for _, body := range walkers {
		m := Mover{Body: body, Up: v(0, 1), Snap: fixed.Half}
		if end, inAir := walk(m, v(-5, 0.5), 0.25, 140, hill); !near(end.Pos, v(30, 0.5)) || inAir != 0 {
			t.Errorf("%v crossed the hill to %v, with %d ticks in the air; want (30, 0.5) and 0", body, end.Pos, inAir)
		}
		landed, _ := walk(m, v(5, 6), 0, 50, hill)
		if later, inAir := walk(m, landed.Pos, 0, 50, hill); later.Pos != landed.Pos || !near(later.Pos, fixed.Vec2{X: n(5), Y: later.Pos.Y}) || inAir != 0 {
			t.Errorf("%v landed at %v, and slid to %v", body, landed.Pos, later.Pos)
		}
		if jump := m.Move(landed.Pos, v(0, 0.2), hill); jump.OnGround || jump.Vel != v(0, 0.2) {
			t.Errorf("%v cannot jump: %+v", body, jump)
		}
		for _, from := range []fixed.Vec2{v(-5, 0.5), v(1, 8)} {
			if end, _ := walk(m, from, 0.05, 200, cliff); !near(end.Pos, fixed.Vec2{X: end.Pos.X, Y: fixed.Half}) || end.Pos.X > 0 {
				t.Errorf("%v from %v is at %v, want it at the foot of the cliff", body, from, end.Pos)
			}
		}
		m.Snap = 0
		if _, inAir := walk(m, v(-5, 0.5), 0.25, 140, hill); inAir == 0 {
			t.Errorf("%v stayed on the ground without Snap", body)
		}
	}
}

func TestMoverLandsExactlyAndSaysWhatItTouched(t *testing.T) {
	walls := static(Box(v(-9, -1), v(9, 0)), Box(v(3, 0), v(4, 9)))
	moved := Mover{Body: walkers[0], Up: v(0, 1)}.Move(v(0.1, 1.3), v(7, -5), walls)
	floor, wall := Touch{ID: 0, Normal: v(0, 1)}, Touch{ID: 1, Normal: v(-1, 0)}
	if got := moved.Touches(); moved.Pos != v(2.5, 0.5) || moved.Vel != (fixed.Vec2{}) || moved.Ground != floor || len(got) != 2 || got[0] != floor || got[1] != wall {
		t.Errorf("got %+v", moved)
	}
}

func TestMoverJumpsThroughAOneWayPlatform(t *testing.T) {
	platform := static(Box(v(-2, 2), v(2, 2.25)))
	m := Mover{Body: walkers[0], Up: v(0, 1), Blocks: func(t Touch) bool { return t.Normal.Y > 0 && t.Depth < n(0.01) }}
	moved := Moved{Pos: v(0, 0.5), Vel: v(0, 0.3)}
	for range 80 {
		before := moved
		moved = m.Move(moved.Pos, moved.Vel.Sub(v(0, 0.01)), platform)
		if moved.Vel.Y > 0 && !near(moved.Pos, before.Pos.Add(moved.Vel)) {
			t.Fatalf("on its way up the body went from %v to %v", before.Pos, moved.Pos)
		}
	}
	if moved.Pos != v(0, 2.75) || !moved.OnGround {
		t.Errorf("got %+v, want it on the platform", moved)
	}
}

func TestALiftCarriesABodyButNotThroughTheCeiling(t *testing.T) {
	const liftID instep.ID = 42
	ceiling := static(Capsule(v(-9, 4), v(9, 4), 0))
	var lifts Dynamic
	moved := Moved{Pos: v(0, 0.5)}
	for top := 0.125; top < 3.5; top += 0.125 {
		lifts.Reset()
		lifts.Add(liftID, Box(v(-5, top-3), v(5, top)))
		moved = Mover{Body: walkers[0], Up: v(0, 1)}.Move(moved.Pos, v(0, -0.01), ceiling, &lifts)
		if moved.Pos != v(0, min(top, 3)+0.5) || moved.Stuck != (top > 3) || moved.Ground.Set != 1 || moved.Ground.ID != liftID {
			t.Fatalf("with the lift at %v: %+v", top, moved)
		}
	}
}
