package geom_test

import (
	"fmt"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/geom"
)

func at(x, y int64) fixed.Vec2 { return fixed.Vec2{X: fixed.Int(x), Y: fixed.Int(y)} }

func ExampleOverlap() {
	ball := geom.Circle(at(0, 3), fixed.Int(2))
	crate := geom.Box(at(-2, -2), at(2, 2))
	if contact, ok := geom.Overlap(ball, crate); ok {
		fmt.Println("move the ball by", contact.Normal.Scale(contact.Depth))
	}
	// Output: move the ball by {0 1}
}

func ExampleSweep() {
	bullet := geom.Circle(fixed.Vec2{}, fixed.Half)
	fence := geom.Capsule(at(10, -5), at(10, 5), 0)
	hit, ok := geom.Sweep(bullet, at(0, 0), at(1000, 0), fence)
	fmt.Println(ok, hit.Point, hit.Normal)
	// Output: true {9.5 0} {-1 0}
}

func ExampleDynamic() {
	var units geom.Dynamic // in a game, a field tagged scratch
	units.Reset()
	for id, pos := range []fixed.Vec2{at(0, 0), at(4, 0), at(0, 3), at(20, 20)} {
		units.Add(instep.ID(id), geom.Circle(pos, fixed.Half))
	}
	fmt.Println("in range:", units.Overlapping(nil, geom.Circle(at(0, 0), fixed.Int(5))))

	notMe := func(id instep.ID) bool { return id != 0 }
	nearest, _ := units.Nearest(at(0, 0), fixed.Int(10), notMe)
	shot, _ := units.Ray(at(0, 0), at(50, 0), notMe)
	fmt.Println("nearest:", nearest.ID, "shot:", shot.ID)
	// Output:
	// in range: [0 1 2]
	// nearest: 2 shot: 1
}

func ExampleMover() {
	level := []string{ // the first row is the lowest
		"######",
		".....#",
		".....#",
	}
	walls := geom.NewStatic(geom.Tiles(6, 3, fixed.One, func(x, y int) bool { return level[y][x] == '#' }))
	hero := geom.Mover{Body: geom.Circle(fixed.Vec2{}, fixed.Half), Up: at(0, 1)}

	pos, vel := at(1, 3), fixed.Vec2{}
	for range 30 {
		vel = fixed.Vec2{X: fixed.One / 4, Y: vel.Y - fixed.One/16}
		moved := hero.Move(pos, vel, &walls)
		pos, vel = moved.Pos, moved.Vel
	}
	moved := hero.Move(pos, at(1, -1), &walls)
	fmt.Println(moved.Pos, moved.OnGround, len(moved.Touches()))
	// Output: {4.5 1.5} true 2
}

func ExampleDynamic_AddLift() {
	plank := geom.Box(at(-2, -1), at(2, 0))
	hero := geom.Mover{Body: geom.Circle(fixed.Vec2{}, fixed.One), Up: at(0, 1)}

	var lifts geom.Dynamic
	lift, pos, vel := at(0, 0), at(0, 1), fixed.Vec2{}
	for range 10 {
		motion := at(1, -2)
		lift = lift.Add(motion)
		lifts.Reset()
		lifts.AddLift(1, plank.At(lift), motion)

		vel.Y -= fixed.One / 16
		moved := hero.Move(pos, vel, &lifts)
		pos, vel = moved.Pos, moved.Vel
	}
	fmt.Println(lift, pos)
	// Output: {10 -20} {10 -19}
}
