package sound

import (
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/geom"
)

var (
	walls = geom.NewStatic(geom.Tiles(4, 4, fixed.One, func(x, y int) bool { return x == y }))
	hero  = geom.Mover{Body: geom.Circle(fixed.Vec2{}, fixed.Half)}
)

// collide reaches all of package geom.
func collide(s *State) {
	var things geom.Dynamic
	things.Reset()
	shape, _ := geom.Polygon(walls.Shape(0).Rotate(1).Corners(nil)...)
	lo, hi := shape.Bounds()
	things.Add(1, geom.Capsule(lo, hi, shape.Radius()).At(lo))
	things.Overlapping(walls.Overlapping(nil, shape), shape)
	things.Nearest(lo, s.X, nil)
	things.Ray(lo, hi, nil)
	walls.Sweep(shape, lo, hi, nil)
	geom.Ray(lo, hi, shape)
	s.X = hero.Move(lo, hi, &walls, &things).Pos.X
}
