package schema

import "unsafe"

// A Row is a row of a table, and its ID.
type Row struct {
	ID  uint32
	Ptr unsafe.Pointer
}

// Slots reaches the rows of a table by number, until the table changes. The slots
// are in order of ID, and some may hold removed rows.
type Slots struct {
	store *store
	elem  *Node
}

// Slots returns the slots of the Table at p.
func (n *Node) Slots(p unsafe.Pointer) Slots { return Slots{storeAt(p), n.Elem} }

// Len returns the number of slots.
func (s Slots) Len() int { return len(s.store.ids) }

// Live reports whether the row in a slot has not been removed.
func (s Slots) Live(slot int) bool { return s.store.live(slot) }

// ID returns the ID of the row in a slot.
func (s Slots) ID(slot int) uint32 { return s.store.ids[slot] }

// Row returns the row in a slot.
func (s Slots) Row(slot int) unsafe.Pointer { return s.store.row(s.elem, slot) }

// CopyChosen is Copy, except that a table tagged near gets only the rows that choose
// returns for it, which are in order of ID. choose gets the table's offset in the
// state. The rows left out cost nothing, however many they are.
func (p *Plan) CopyChosen(dst, src *State, choose func(offset uintptr) []Row) {
	dst.memory.recycle()
	dst.constHash, dst.err = src.constHash, src.err
	dst.copyChosen(p.Root, src, 0, choose)
}

func (s *State) copyChosen(n *Node, src *State, offset uintptr, choose func(uintptr) []Row) {
	to, from := unsafe.Add(s.Ptr, offset), unsafe.Add(src.Ptr, offset)
	switch {
	case n.Has&TagNear == 0:
		s.CopyNode(n, to, from)
	case n.Kind == Struct:
		for _, f := range n.Fields {
			if f.Size > 0 {
				s.copyChosen(f, src, offset+f.Offset, choose)
			}
		}
	case n.Kind == Array:
		for i := range uintptr(n.Count) {
			s.copyChosen(n.Elem, src, offset+i*n.Elem.Size, choose)
		}
	case *(**store)(from) == nil:
		n.Zero(to)
	default:
		rows := choose(offset)
		t := s.openTable(n, to, len(rows))
		t.issued.Include(n.Issued(from))
		for i, row := range rows {
			t.ids = append(t.ids, row.ID)
			s.CopyNode(n.Elem, n.Elem.nth(t.rows.data, i), row.Ptr)
		}
		t.rows.len = len(rows)
	}
}

// PositionIn returns a struct's position field, or else the first one in the structs
// inside it, and its offset in n. The field is nil if there is none.
func (n *Node) PositionIn() (field *Node, offset uintptr) {
	if n.PositionField != nil {
		return n.PositionField, n.PositionField.Offset
	}
	for _, f := range n.Fields {
		if inner, at := f.PositionIn(); inner != nil {
			return inner, f.Offset + at
		}
	}
	return nil, 0
}

// Places visits every node that has one fixed place in n: those outside all slices
// and tables. visit reports whether to look inside the node.
func (n *Node) Places(offset uintptr, visit func(n *Node, offset uintptr) bool) {
	if n.Size == 0 || !visit(n, offset) {
		return
	}
	for _, f := range n.Fields {
		f.Places(offset+f.Offset, visit)
	}
	for i := 0; n.Kind == Array && i < n.Count; i++ {
		n.Elem.Places(offset+uintptr(i)*n.Elem.Size, visit)
	}
}

// SameConst reports whether two states have equal const fields, by their hashes.
func (s *State) SameConst(other *State) bool { return s.constHash == other.constHash }

// ShareConst gives dst the const fields of src.
func (p *Plan) ShareConst(dst, src *State) {
	dst.constHash = src.constHash
	p.Root.Places(0, func(n *Node, offset uintptr) bool {
		if n.Const {
			n.Move(unsafe.Add(dst.Ptr, offset), unsafe.Add(src.Ptr, offset))
		}
		return !n.Const && n.Has&TagConst != 0
	})
}
