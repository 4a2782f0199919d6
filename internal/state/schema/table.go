package schema

import (
	"bytes"
	"slices"
	"unsafe"
)

// store is what an instep.Table points to, without its row type; the root
// package explains the fields. It is nil exactly when no ID was ever given out.
type store struct {
	last           uint32
	removed, holes int
	ids            []uint32
	gone           []byte
	rows           sliceHeader
	spill          []unsafe.Pointer
}

// noRows is read in place of a nil store.
var noRows store

// storeAt returns the store of the Table at p, for reading.
func storeAt(p unsafe.Pointer) *store {
	if t := *(**store)(p); t != nil {
		return t
	}
	return &noRows
}

func (t *store) len() int { return len(t.ids) - t.removed }

func (t *store) live(slot int) bool { return slot >= len(t.gone) || t.gone[slot] == 0 }

func (t *store) row(elem *Node, slot int) unsafe.Pointer {
	if slot < t.rows.len {
		return elem.nth(t.rows.data, slot)
	}
	return t.spill[slot-t.rows.len]
}

// run finds the next live slots, from start on, whose rows are neighbours in
// memory. At the end, count is 0.
func (t *store) run(start int) (slot, count int) {
	for slot = start; slot < len(t.ids) && !t.live(slot); {
		slot++
	}
	if slot >= t.rows.len {
		return slot, min(1, len(t.ids)-slot)
	}
	count = t.rows.len - slot
	if slot < len(t.gone) {
		if next := bytes.IndexByte(t.gone[slot:], 1); next >= 0 {
			count = min(count, next)
		}
	}
	return slot, count
}

// reserve gives t new, empty arrays.
func (t *store) reserve(elem *Node, room int) {
	*t = store{
		ids:   make([]uint32, 0, room),
		gone:  make([]byte, 0, room),
		rows:  sliceHeader{data: elem.alloc(room), cap: room},
		spill: []unsafe.Pointer{},
	}
}

// Cursor walks the rows of a table in order of ID:
//
//	for c := n.Rows(p); c.Next(); { use(c.ID, c.Ptr) }
//
// In a hot loop declare c before the for, or Go copies it on each turn.
type Cursor struct {
	ID  uint32
	Ptr unsafe.Pointer

	store *store
	elem  *Node
	slot  int
}

// Rows returns a cursor before the first row of a Table.
func (n *Node) Rows(p unsafe.Pointer) Cursor { return Cursor{store: storeAt(p), elem: n.Elem} }

// Next moves to the next row. After the last, it sets Ptr to nil and ID to 0,
// and returns false.
func (c *Cursor) Next() bool {
	for t := c.store; c.slot < len(t.ids); {
		slot := c.slot
		c.slot++
		if t.live(slot) {
			c.ID, c.Ptr = t.ids[slot], t.row(c.elem, slot)
			return true
		}
	}
	c.ID, c.Ptr = 0, nil
	return false
}

// Packed returns a Table's IDs and the first of its rows, if the rows are one
// array with no gaps, as they are in normal form. ids must not be changed.
func (n *Node) Packed(p unsafe.Pointer) (ids []uint32, first unsafe.Pointer, ok bool) {
	if t := storeAt(p); t.removed == 0 && len(t.spill) == 0 {
		return t.ids, t.rows.data, true
	}
	return nil, nil, false
}

// Row returns the row of a Table that has an ID, or nil.
func (n *Node) Row(p unsafe.Pointer, id uint32) unsafe.Pointer {
	t := storeAt(p)
	if slot, ok := slices.BinarySearch(t.ids, id); ok && t.live(slot) {
		return t.row(n.Elem, slot)
	}
	return nil
}

// LastID returns the highest ID that a Table has given out; its next is one more.
func (n *Node) LastID(p unsafe.Pointer) uint32 { return storeAt(p).last }

// ResetTable empties the Table at p, which is in s, and sets its LastID. The old
// rows are left where they are, so a cursor made before the call still reads
// them: that is how to rebuild a table in place.
func (s *State) ResetTable(n *Node, p unsafe.Pointer, lastID uint32) {
	*(**store)(p) = nil
	if lastID != 0 {
		s.openTable(n, p, 0).last = lastID
	}
}

func (s *State) openTable(n *Node, p unsafe.Pointer, room int) *store {
	t := s.newStore(n, room)
	*(**store)(p) = t
	return t
}

// AppendRow adds a zero row to the Table at p, which is in s, and returns it.
// The caller makes sure that id is above 0 and above that of every row so far.
// LastID rises to id if it was lower. Earlier rows do not move.
func (s *State) AppendRow(n *Node, p unsafe.Pointer, id uint32) unsafe.Pointer {
	t := *(**store)(p)
	if t == nil {
		t = s.openTable(n, p, 1)
	}
	t.last = max(t.last, id)
	t.ids = append(t.ids, id)
	if t.rows.len == t.rows.cap {
		row := n.Elem.alloc(1)
		t.spill = append(t.spill, row)
		return row
	}
	row := n.Elem.nth(t.rows.data, t.rows.len)
	t.rows.len++
	n.Elem.Zero(row)
	return row
}
