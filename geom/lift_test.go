package geom

import (
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

var plank = Box(v(-2, -0.25), v(2, 0))

// The lift goes there and back, at times further in a tick than the body is high.
func TestARiderKeepsItsPlaceOnALift(t *testing.T) {
	for _, body := range walkers {
		for _, way := range []fixed.Vec2{v(0, 0.18), v(0.2, 0), v(0.1, 0.1), v(-0.3, 0.7), v(5, 3)} {
			for _, speed := range []float64{0, 0.03} {
				var lifts Dynamic
				var at fixed.Vec2
				moved := Moved{Pos: v(0, 0.5)}
				for tick := 1; tick <= 40; tick++ {
					if tick%10 == 0 {
						way = way.Scale(-fixed.One)
					}
					at = at.Add(way)
					lifts.Reset()
					lifts.AddLift(7, plank.At(at), way)
					moved = Mover{Body: body, Up: v(0, 1)}.Move(moved.Pos, fixed.Vec2{X: n(speed), Y: moved.Vel.Y - n(0.06)}, &lifts)
					if !near(moved.Pos.Sub(at), v(speed*float64(tick), 0.5)) || !moved.OnGround || moved.Vel != v(speed, 0) || moved.Carried != way {
						t.Fatalf("at tick %d the lift has moved by %v to %v, and its rider is %+v", tick, way, at, moved)
					}
				}
			}
		}
	}
}

func TestWhomALiftCarries(t *testing.T) {
	none, fall := static(), v(0, -0.06)
	for _, c := range []struct {
		name            string
		pos, vel, lift  fixed.Vec2
		walls           *Static
		refused         bool
		want            fixed.Vec2
		onGround, stuck bool
	}{
		{name: "above it", pos: v(0, 1), vel: fall, lift: v(1, 0), walls: none, want: v(0, 0.94)},
		{name: "beside it", pos: v(-2.5, 0), vel: fall, lift: v(1, 0), walls: none, want: v(-2.5, -0.06)},
		{name: "below it", pos: v(0, -0.75), vel: fall, lift: v(1, 0), walls: none, want: v(0, -0.81)},
		{name: "refused by Blocks", pos: v(0, 0.5), vel: fall, lift: v(1, 0), walls: none, refused: true, want: v(0, 0.44)},
		{name: "jumping", pos: v(0, 0.5), vel: v(0, 0.5), lift: v(1, 1), walls: none, want: v(1, 2)},
		{name: "at a wall", pos: v(0, 0.5), vel: fall, lift: v(1, 0), walls: static(Box(v(1, 0.1), v(2, 3))), want: v(0.5, 0.5), onGround: true},
		{name: "half on a ledge", pos: v(2, 0.5), vel: fall, lift: v(0, -1), walls: static(Box(v(2, -3), v(5, 0))), want: v(2, 0.5), onGround: true},
		{name: "crushed", pos: v(0, 0.5), vel: fall, lift: v(0, 0.25), walls: static(Box(v(-9, 1.125), v(9, 2))), want: v(0, 0.625), onGround: true, stuck: true},
	} {
		var lifts Dynamic
		lifts.AddLift(7, plank.At(c.lift), c.lift)
		m := Mover{Body: walkers[0], Up: v(0, 1), Blocks: func(Touch) bool { return !c.refused }}
		if got := m.Move(c.pos, c.vel, c.walls, &lifts); !near(got.Pos, c.want) || got.OnGround != c.onGround || got.Stuck != c.stuck {
			t.Errorf("%s: the body is %+v, want it at %v", c.name, got, c.want)
		}
	}
}

func TestOfTwoLiftsTheHigherCarriesInAnyOrder(t *testing.T) {
	motions := []fixed.Vec2{v(-0.25, 0), v(0.25, 0.125), v(0.5, 0.125)}
	var lifts Dynamic
	for first := range motions {
		var moved Moved
		allocs := testing.AllocsPerRun(1, func() {
			lifts.Reset()
			for i := range motions {
				id := (first + i) % len(motions)
				lifts.AddLift(instep.ID(id), plank.At(motions[id]), motions[id])
			}
			moved = Mover{Body: walkers[0], Up: v(0, 1)}.Move(v(0, 0.5), v(0, -0.06), &lifts)
		})
		if !near(moved.Carried, motions[1]) || allocs != 0 {
			t.Errorf("with lift %d added first, the body is carried by %v, with %v allocations", first, moved.Carried, allocs)
		}
	}
}
