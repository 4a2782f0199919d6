package view

import (
	"unsafe"

	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

// noOwner is instep.NoSeat.
const noOwner = 255

// A shape is what pictures need to know of a struct or an element: where its
// fixed values lie, as offsets. Inner structs are folded into it unless they
// have an owner, a position or a snap counter of their own.
type shape struct {
	nums, angles, quats []uintptr      // what blends
	moving              []uintptr      // those of nums that are parts of a position
	positions           []position     // whether they blend or not
	owner, snap         *schema.Node   // its own fields, or nil
	parts               []part         // what could not be folded in
	kind                *identity.Kind // nil for a root without a position
	wanted              bool           // something in it blends or has an owner, at any depth
	infers              bool           // such a thing is in a list, and has no name
}

type position struct {
	at   uintptr
	axes int
}

// A part is an inner struct, array, slice or Table with a shape of its own.
type part struct {
	at   uintptr
	node *schema.Node
	elem *shape
}

// maxUnrolled is the longest array of numbers that is folded in element by element.
const maxUnrolled = 16

// compile returns the shape of a struct or an element, and files it under its node.
func (b *Blender) compile(n *schema.Node) *shape {
	s := &shape{owner: n.OwnerField, snap: n.SnapField}
	b.shapes[n] = s
	if n != b.plan.Root || n.PositionField != nil {
		s.kind = b.matcher.Of(n)
	}
	if n.Kind == schema.Struct {
		b.foldFields(s, n, 0)
	} else {
		b.fold(s, n, 0)
	}
	s.wanted = s.width() > 0 || s.owner != nil && !n.Const
	for _, p := range s.parts {
		s.wanted = s.wanted || p.elem.wanted
		s.infers = s.infers || p.elem.infers || p.elem.wanted && p.node.Elem != nil && !identity.Named(p.node)
	}
	return s
}

func (b *Blender) foldFields(s *shape, n *schema.Node, at uintptr) {
	for _, f := range n.Fields {
		b.fold(s, f, at+f.Offset)
	}
}

// fold adds the value that lies at bytes into the shape.
func (b *Blender) fold(s *shape, n *schema.Node, at uintptr) {
	if n.Position {
		s.positions = append(s.positions, position{at, len(n.Fields)})
	}
	blends := !n.Const && !n.NoBlend && (n.Holds(schema.Num) || n.Holds(schema.Angle))
	switch {
	case n.Size == 0:
	case n.Kind == schema.Struct && n.OwnerField == nil && n.SnapField == nil && n.PositionField == nil:
		b.foldFields(s, n, at)
	case n.Kind == schema.Struct:
		s.parts = append(s.parts, part{at, n, b.compile(n)})
	case !blends && (n.Elem == nil || n.Has&(schema.TagPosition|schema.TagOwner) == 0):
	case n.Kind == schema.Num:
		s.nums = append(s.nums, at)
	case n.Kind == schema.Angle:
		s.angles = append(s.angles, at)
	case n.Kind == schema.Quat:
		s.quats = append(s.quats, at)
	case n.Kind.HasFields():
		first := len(s.nums)
		b.foldFields(s, n, at)
		if n.Position {
			s.moving = append(s.moving, s.nums[first:]...)
		}
	case n.Kind == schema.Array && n.Count <= maxUnrolled && (n.Elem.Kind.Scalar() || n.Elem.Kind == schema.Quat):
		for i := range n.Count {
			b.fold(s, n.Elem, at+uintptr(i)*n.Elem.Size)
		}
	default:
		s.parts = append(s.parts, part{at, n, b.compile(n.Elem)})
	}
}

// width returns how many Nums it takes to hold the error of one such struct.
func (s *shape) width() int { return len(s.nums) + len(s.angles) + 4*len(s.quats) }

// anchor returns the address of a struct's first value that blends. It identifies
// the struct within a state. Its own address would not, since an inner struct may start there too.
func (s *shape) anchor(p unsafe.Pointer) unsafe.Pointer {
	switch {
	case len(s.nums) > 0:
		return unsafe.Add(p, s.nums[0])
	case len(s.angles) > 0:
		return unsafe.Add(p, s.angles[0])
	}
	return unsafe.Add(p, s.quats[0])
}

// snapped reports whether the struct's own snap counter differs.
func (s *shape) snapped(a, b unsafe.Pointer) bool {
	return s.snap != nil && s.snap.Load(s.snap.At(a)) != s.snap.Load(s.snap.At(b))
}
