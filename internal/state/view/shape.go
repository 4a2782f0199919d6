package view

import (
	"slices"
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
)

// noOwner is instep.NoSeat.
const noOwner = 255

// A shape is what pictures need to know of a struct or an element: where its
// fixed values lie, as offsets. Inner structs are folded into it unless they
// have an owner or a snap counter of their own.
type shape struct {
	nums, angles, quats []uintptr    // what blends
	moving              []uintptr    // those of nums that are parts of a position
	positions           []position   // whether they blend or not
	owner, snap         *schema.Node // its own fields, or nil
	parts               []part       // what could not be folded in
	marks               []mark       // owners and snap counters, inner structs' too: what tells rows apart
	label               mark         // its own owner, or else the first of an inner struct
	probe               []uintptr    // the Nums by which rows are near or far
	blends              bool         // something in it does, at any depth
}

type position struct {
	at   uintptr
	axes int
}

type mark struct {
	at   uintptr
	node *schema.Node
}

// A part is an inner struct, array, slice or Table with a shape of its own.
type part struct {
	at   uintptr
	node *schema.Node
	elem *shape
	matcher
}

// maxUnrolled is the longest array that is folded in element by element.
const maxUnrolled = 16

func compile(n *schema.Node) *shape {
	s := &shape{owner: n.OwnerField, snap: n.SnapField}
	if n.Kind == schema.Struct {
		s.foldFields(n, 0)
	} else {
		s.fold(n, 0)
	}
	s.blends = s.width() > 0
	moving, nums := slices.Clone(s.moving), slices.Clone(s.nums)
	for _, p := range s.parts {
		s.blends = s.blends || p.elem.blends
		if p.node.Kind != schema.Struct {
			continue
		}
		for _, m := range p.elem.marks {
			s.marks = append(s.marks, mark{p.at + m.at, m.node})
		}
		for _, at := range p.elem.probe {
			if p.node.Has&schema.TagPosition != 0 {
				moving = append(moving, p.at+at)
			}
			nums = append(nums, p.at+at)
		}
	}
	if i := slices.IndexFunc(s.marks, func(m mark) bool { return m.node.Owner }); i >= 0 {
		s.label = s.marks[i]
	}
	s.probe = moving
	if len(moving) == 0 {
		s.probe = nums
	}
	return s
}

func (s *shape) foldFields(n *schema.Node, at uintptr) {
	for _, f := range n.Fields {
		s.fold(f, at+f.Offset)
	}
}

// fold adds the value that lies at bytes into the shape.
func (s *shape) fold(n *schema.Node, at uintptr) {
	if n.Owner || n.Snap {
		s.marks = append(s.marks, mark{at, n})
	}
	if n.Position {
		s.positions = append(s.positions, position{at, len(n.Fields)})
	}
	blends := !n.Const && !n.NoBlend && (n.Holds(schema.Num) || n.Holds(schema.Angle))
	switch {
	case n.Size == 0:
	case n.Kind == schema.Struct && n.OwnerField == nil && n.SnapField == nil:
		s.foldFields(n, at)
	case n.Kind == schema.Struct:
		s.parts = append(s.parts, part{at: at, node: n, elem: compile(n)})
	case !blends && (n.Elem == nil || n.Has&schema.TagPosition == 0):
	case n.Kind == schema.Num:
		s.nums = append(s.nums, at)
	case n.Kind == schema.Angle:
		s.angles = append(s.angles, at)
	case n.Kind == schema.Quat:
		s.quats = append(s.quats, at)
	case n.Kind.HasFields():
		first := len(s.nums)
		s.foldFields(n, at)
		if n.Position {
			s.moving = append(s.moving, s.nums[first:]...)
		}
	case n.Kind == schema.Array && n.Count <= maxUnrolled && n.Elem.Kind < schema.Struct:
		for i := range n.Count {
			s.fold(n.Elem, at+uintptr(i)*n.Elem.Size)
		}
	default:
		s.parts = append(s.parts, part{at: at, node: n, elem: compile(n.Elem)})
	}
}

// width returns how many Nums it takes to hold the error of one such struct.
func (s *shape) width() int { return len(s.nums) + len(s.angles) + 4*len(s.quats) }

// anchor returns the address of a struct's first value that blends. It names
// the struct within a state, as its own address, which an inner one may share, does not.
func (s *shape) anchor(p unsafe.Pointer) unsafe.Pointer {
	switch {
	case len(s.nums) > 0:
		return unsafe.Add(p, s.nums[0])
	case len(s.angles) > 0:
		return unsafe.Add(p, s.angles[0])
	}
	return unsafe.Add(p, s.quats[0])
}

// ownerOf returns the owner by which a row is known.
func (s *shape) ownerOf(p unsafe.Pointer) uint8 {
	if s.label.node == nil {
		return noOwner
	}
	return *field[uint8](p, s.label.at)
}

// snapped reports whether the struct's own snap counter differs.
func (s *shape) snapped(a, b unsafe.Pointer) bool {
	return s.snap != nil && mark{s.snap.Offset, s.snap}.differs(a, b)
}

func (m mark) differs(a, b unsafe.Pointer) bool {
	a, b = unsafe.Add(a, m.at), unsafe.Add(b, m.at)
	return *(*byte)(a) != *(*byte)(b) || m.node.Size > 1 && m.node.Load(a) != m.node.Load(b)
}

// rows appends the rows of the Table at ptr.
func (p *part) rows(dst []row, ptr unsafe.Pointer) []row {
	c := p.node.Rows(ptr) // in the for clause, it would be copied for each row
	for c.Next() {
		dst = append(dst, row{id: c.ID, owner: p.elem.ownerOf(c.Ptr), at: c.Ptr})
	}
	return dst
}
