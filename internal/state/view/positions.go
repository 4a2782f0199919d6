package view

import (
	"unsafe"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

// A Point is the value of one position field.
type Point struct {
	Key     uint64 // the same for one field in every state: a hash of its path, with row IDs, keys and indexes
	Owner   uint8  // the innermost owner around it, or 255
	Snap    uint64 // changes with any snap counter around it; with only one, it is that counter
	X, Y, Z float64
}

// Positions appends every position field of s, in an order that depends only on
// the type and on which rows exist.
func (b *Blender) Positions(dst []Point, s *schema.State) []Point {
	return b.root.appendPoints(dst, s.Ptr, scope{owner: noOwner})
}

// A scope is what a Point takes from the structs around it.
type scope struct {
	key, snap uint64
	owner     uint8
}

func (s *shape) appendPoints(dst []Point, ptr unsafe.Pointer, around scope) []Point {
	if s.owner != nil {
		around.owner = *field[uint8](ptr, s.owner.Offset)
	}
	if s.snap != nil {
		around.snap = around.snap*snapMixer + s.snap.Load(s.snap.At(ptr))
	}
	for i, pos := range s.positions {
		v, z := field[fixed.Vec2](ptr, pos.at), fixed.Num(0)
		if pos.axes == 3 {
			z = field[fixed.Vec3](ptr, pos.at).Z
		}
		dst = append(dst, Point{})
		point := &dst[len(dst)-1]
		point.Key, point.Owner, point.Snap = around.child(uint64(i)).key, around.owner, around.snap
		point.X, point.Y, point.Z = v.X.Float64(), v.Y.Float64(), z.Float64()
	}
	for i := range s.parts {
		p := &s.parts[i]
		if p.node.Has&schema.TagPosition == 0 {
			continue
		}
		at, inner := unsafe.Add(ptr, p.at), around.child(uint64(len(s.positions)+i))
		switch p.node.Kind {
		case schema.Struct:
			dst = p.elem.appendPoints(dst, at, inner)
		case schema.Table:
			c := p.node.Rows(at)
			for c.Next() {
				dst = p.elem.appendPoints(dst, c.Ptr, inner.child(uint64(c.ID)))
			}
		default:
			for j := range p.node.Len(at) {
				elem, name := p.node.Index(at, j), uint64(j)
				if key := p.node.Elem.KeyField; key != nil {
					name = key.Load(key.At(elem))
				}
				dst = p.elem.appendPoints(dst, elem, inner.child(name))
			}
		}
	}
	return dst
}

// snapMixer is an odd multiplier that joins the snap counters around a Point.
const snapMixer = 0x9e3779b97f4a7c15

// child returns s with the key of its nth field or row.
func (s scope) child(n uint64) scope {
	s.key = identity.Mix(s.key, n)
	return s
}
