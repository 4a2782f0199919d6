package geom

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// Filter tells a query which shapes count, for example only enemies. Nil accepts all. It must have
// no effects, because a query asks about some shapes only, and in no fixed order.
type Filter func(instep.ID) bool

// Static holds shapes that never move, such as a map's walls. Make it in Init, and keep it in a
// field tagged const. No query changes it. The zero Static is empty.
type Static struct{ tree tree }

// NewStatic returns a Static of up to [MaxShapes] shapes. Each one's ID is its index in shapes.
func NewStatic(shapes []Shape) Static {
	var s Static
	for i, shape := range shapes {
		s.tree.add(instep.ID(i), shape)
	}
	if len(shapes) > 0 {
		s.tree.build()
	}
	return s
}

// Len returns the number of shapes.
func (s *Static) Len() int { return len(s.tree.items) }

// Shape returns the shape with an ID, which must be less than [Static.Len].
func (s *Static) Shape(id instep.ID) Shape {
	c := s.tree.shape(&s.tree.items[id])
	shape := Shape{radius: c.radius}
	shape.last = uint8(copy(shape.corners[:], c.corners) - 1)
	return shape
}

// Overlapping appends to dst the IDs of all shapes that touch or overlap area, lowest first. With a
// circle as the area, it finds all that are in range of a point.
func (s *Static) Overlapping(dst []instep.ID, area Shape) []instep.ID {
	return s.tree.overlapping(dst, area)
}

// Nearest finds the shape whose outline is nearest to p, and no further than within. The hit's Point
// is the nearest point of that shape, which is p itself if p is inside. A tie goes to the lowest ID.
func (s *Static) Nearest(p fixed.Vec2, within fixed.Num, accept Filter) (Hit, bool) {
	return s.tree.nearest(p, within, accept)
}

// Ray finds the first shape that [Ray] would hit. A tie goes to the lowest ID.
func (s *Static) Ray(from, to fixed.Vec2, accept Filter) (Hit, bool) {
	return s.tree.sweep(Shape{}, from, to, accept)
}

// Sweep finds the first shape that [Sweep] would hit. A tie goes to the lowest ID.
func (s *Static) Sweep(body Shape, from, to fixed.Vec2, accept Filter) (Hit, bool) {
	return s.tree.sweep(body, from, to, accept)
}

func (s *Static) ready() *tree { return &s.tree }

// Dynamic holds shapes that move. Keep it in a field tagged scratch. In each Step, call
// [Dynamic.Reset], add the things where they are now, and then ask. It keeps its memory, so it
// allocates only when it holds more than ever before. The zero Dynamic is empty.
//
// A result depends only on the shapes and IDs added since Reset, and not on their order.
type Dynamic struct {
	tree  tree
	lifts []lift
}

// Reset removes all shapes.
func (d *Dynamic) Reset() {
	t := &d.tree
	t.items, t.corners, t.order = t.items[:0], t.corners[:0], t.order[:0]
	d.lifts = d.lifts[:0]
}

// Add adds a shape under an ID of the caller's choice: a row's ID, a seat or an index. Several
// shapes may share an ID. It panics when there are [MaxShapes] already.
func (d *Dynamic) Add(id instep.ID, s Shape) { d.tree.add(id, s) }

// Overlapping is like [Static.Overlapping]. It gives each ID once.
func (d *Dynamic) Overlapping(dst []instep.ID, area Shape) []instep.ID {
	return d.ready().overlapping(dst, area)
}

// Nearest is like [Static.Nearest].
func (d *Dynamic) Nearest(p fixed.Vec2, within fixed.Num, accept Filter) (Hit, bool) {
	return d.ready().nearest(p, within, accept)
}

// Ray is like [Static.Ray].
func (d *Dynamic) Ray(from, to fixed.Vec2, accept Filter) (Hit, bool) {
	return d.ready().sweep(Shape{}, from, to, accept)
}

// Sweep is like [Static.Sweep].
func (d *Dynamic) Sweep(body Shape, from, to fixed.Vec2, accept Filter) (Hit, bool) {
	return d.ready().sweep(body, from, to, accept)
}

// ready builds the tree again once enough shapes are outside it. Until then a query tests those one
// by one, so a game that adds and asks in turns does not pay for a build each time.
func (d *Dynamic) ready() *tree {
	t := &d.tree
	if loose := len(t.items) - len(t.order); loose*loose > 64+16*len(t.order) {
		t.build()
	}
	return t
}
