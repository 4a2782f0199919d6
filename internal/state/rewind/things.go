package rewind

import (
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

// noOwner is instep.NoSeat.
const noOwner = 255

// A shape says where the fields to rewind lie in a struct, or in an element of a list.
type shape struct {
	node   *schema.Node
	name   uint64  // a hash of its path
	values []place // its own numbers and quaternions
	parts  []place // the structs and lists in it that hold more
}

type place struct {
	node   *schema.Node
	offset uintptr
	elem   *shape // of a part
}

func compile(n *schema.Node) *shape {
	s := &shape{node: n, name: xxhash.Sum64String(n.Path)}
	if n.Kind != schema.Struct {
		s.add(n, 0)
		return s
	}
	for _, f := range n.Fields {
		s.add(f, f.Offset)
	}
	return s
}

func (s *shape) add(n *schema.Node, offset uintptr) {
	switch {
	case !n.Rewinds() || n.Size == 0:
	case n.Kind.Scalar() || n.Kind == schema.Quat:
		s.values = append(s.values, place{node: n, offset: offset})
	case n.Kind == schema.Struct:
		s.parts = append(s.parts, place{n, offset, compile(n)})
	case n.Kind.HasFields():
		for _, f := range n.Fields {
			s.add(f, offset+f.Offset)
		}
	case n.Elem != nil:
		s.parts = append(s.parts, place{n, offset, compile(n.Elem)})
	}
}

// A thing is one struct or element of a state.
type thing struct {
	*shape
	at    unsafe.Pointer
	id    uint64 // the same at every tick: a hash of the fields, IDs, keys and indexes that lead to it
	snaps uint64 // a hash of the snap counters around it
	owner uint8
}

func mix(hash, v uint64) uint64 {
	hash = (hash ^ v) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

func load(field *schema.Node, parent unsafe.Pointer) uint64 { return field.Load(field.At(parent)) }

// each visits the things of a state that have values to rewind.
func (p *Plan) each(s *schema.State, visit func(thing)) {
	thing{owner: noOwner}.enter(p.root, s.Ptr, 0, visit)
}

// enter visits a thing inside t, and all inside that. name tells it from the others in its list.
func (t thing) enter(s *shape, at unsafe.Pointer, name uint64, visit func(thing)) {
	t.shape, t.at, t.id = s, at, mix(mix(t.id, s.name), name)
	if snap := s.node.SnapField; snap != nil {
		t.snaps = mix(t.snaps+1, load(snap, at))
	}
	if owner := s.node.OwnerField; owner != nil {
		t.owner = uint8(load(owner, at))
	}
	if len(s.values) > 0 {
		visit(t)
	}
	for _, part := range s.parts {
		switch inner := unsafe.Add(at, part.offset); part.node.Kind {
		case schema.Struct:
			t.enter(part.elem, inner, 0, visit)
		case schema.Table:
			for row := part.node.Rows(inner); row.Next(); {
				t.enter(part.elem, row.Ptr, uint64(row.ID), visit)
			}
		default:
			t.enterElements(part, inner, visit)
		}
	}
}

// enterElements names an element by its key. Without one it goes by its index, which in a slice is
// counted among the elements of its owner, so that one seat's leaving does not rename the others.
func (t thing) enterElements(list place, at unsafe.Pointer, visit func(thing)) {
	key, owner, isSlice := list.node.Elem.KeyField, list.node.Elem.OwnerField, list.node.Kind == schema.Slice
	var counts [256]uint32
	for i := range list.node.Len(at) {
		elem := list.node.Index(at, i)
		name := mix(1, uint64(i))
		if key != nil && (isSlice || load(key, elem) != 0) { // in an array, 0 marks an unused slot
			name = load(key, elem)
		} else if owner != nil && isSlice {
			seat := load(owner, elem)
			name = seat<<32 | uint64(counts[seat])
			counts[seat]++
		}
		t.enter(list.elem, elem, name, visit)
	}
}

// size returns how many words a value takes in a record.
func (v place) size() int { return max(len(v.node.Fields), 1) }

// blend sets the value to what lies a fraction of the way between two recorded ones, as a picture does.
func (v place) blend(parent unsafe.Pointer, from, to words, fraction fixed.Num) {
	at := unsafe.Add(parent, v.offset)
	if v.node.NoBlend {
		fraction = 0
	}
	switch v.node.Kind {
	case schema.Num:
		*(*fixed.Num)(at) = from.num(0).Lerp(to.num(0), fraction)
	case schema.Angle:
		*(*fixed.Angle)(at) = fixed.Angle(from.at(0)).Lerp(fixed.Angle(to.at(0)), fraction)
	case schema.Quat:
		q := from.quat()
		if fraction > 0 && q != to.quat() {
			q = q.Slerp(to.quat(), fraction)
		}
		*(*fixed.Quat)(at) = q
	default:
		v.node.Store(at, from.at(0))
	}
}
