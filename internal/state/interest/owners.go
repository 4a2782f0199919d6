package interest

import (
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

// A Point is a position in the game's units. A fixed.Vec2 has a third number of 0.
// Floats do no harm here, because only the server decides what is near.
type Point [3]float64

// PointAt reads a position field.
func PointAt(field *schema.Node, p unsafe.Pointer) Point {
	const unit = 1 / float64(fixed.One)
	if field.Kind == schema.Vec2 {
		v := (*fixed.Vec2)(p)
		return Point{float64(v.X) * unit, float64(v.Y) * unit}
	}
	v := (*fixed.Vec3)(p)
	return Point{float64(v.X) * unit, float64(v.Y) * unit, float64(v.Z) * unit}
}

// DistanceSquared returns the square of the distance to another point.
func (p *Point) DistanceSquared(q *Point) float64 {
	x, y, z := p[0]-q[0], p[1]-q[1], p[2]-q[2]
	return x*x + y*y + z*z
}

// outside stands for the offset of an owner field that lies outside a row.
const outside = -1

// A rowLayout says where a row has positions that a seat may own. A row is the
// state itself, or the element of an array, slice or table.
type rowLayout []site

// A site is a position, or a list with positions in it.
type site struct {
	node   *schema.Node
	offset uintptr
	owner  int       // the offset of the owner field that governs it, or outside
	elem   rowLayout // of a list
}

// add finds the sites in a node. ownable says that some struct around it has an owner.
func (l *rowLayout) add(n *schema.Node, offset uintptr, owner int, ownable bool) {
	switch {
	case n.Has&schema.TagPosition == 0 || !ownable && n.Has&schema.TagOwner == 0:
	case n.Position:
		*l = append(*l, site{node: n, offset: offset, owner: owner})
	case n.Elem != nil:
		s := site{node: n, offset: offset, owner: owner}
		s.elem.add(n.Elem, 0, outside, ownable)
		*l = append(*l, s)
	default:
		if n.OwnerField != nil {
			owner, ownable = int(offset+n.OwnerField.Offset), true
		}
		for _, f := range n.Fields {
			l.add(f, offset+f.Offset, owner, ownable)
		}
	}
}

// ownedPositions finds the positions that each seat owns, in one pass over a state.
type ownedPositions struct {
	root   rowLayout
	bySeat [][]Point
	found  bool // bySeat is of the present state
}

func newOwnedPositions(root *schema.Node, seats int) ownedPositions {
	o := ownedPositions{bySeat: make([][]Point, seats)}
	o.root.add(root, 0, outside, false)
	return o
}

func (o *ownedPositions) of(s *schema.State, seat instep.Seat) []Point {
	if !o.found {
		for i := range o.bySeat {
			o.bySeat[i] = o.bySeat[i][:0]
		}
		o.collect(o.root, s.Ptr, instep.NoSeat)
		o.found = true
	}
	return o.bySeat[seat]
}

// collect visits one row. around owns the struct that holds it.
func (o *ownedPositions) collect(layout rowLayout, row unsafe.Pointer, around instep.Seat) {
	for i := range layout {
		s, owner := &layout[i], around
		if s.owner != outside {
			owner = *(*instep.Seat)(unsafe.Add(row, s.owner))
		}
		switch p := unsafe.Add(row, s.offset); {
		case s.node.Position:
			if int(owner) < len(o.bySeat) {
				o.bySeat[owner] = append(o.bySeat[owner], PointAt(s.node, p))
			}
		case s.node.Kind == schema.Table:
			rows := s.node.Rows(p)
			for rows.Next() {
				o.collect(s.elem, rows.Ptr, owner)
			}
		default:
			for j := range s.node.Len(p) {
				o.collect(s.elem, s.node.Index(p, j), owner)
			}
		}
	}
}
