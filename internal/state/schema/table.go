package schema

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/instep/instep/internal/base/rowid"
)

// store is what an instep.Table points to, without its row type; the root
// package explains the fields. It is nil exactly when no ID was ever given out.
type store struct {
	issued               rowid.Issued
	removed, holes, lent int
	ids                  []uint32
	gone                 []byte
	rows                 sliceHeader
	spill                []unsafe.Pointer
}

// checkStore returns an error unless the root package's store has the layout of ours.
func checkStore(theirs reflect.Type) error {
	ours := reflect.TypeFor[store]()
	if theirs.Size() != ours.Size() || theirs.NumField() != ours.NumField() {
		return fmt.Errorf("bug in instep: %v and %v differ in size", theirs, ours)
	}
	for i := range ours.NumField() {
		if a, b := theirs.Field(i), ours.Field(i); a.Name != b.Name || a.Offset != b.Offset || !sameMemory(a.Type, b.Type) {
			return fmt.Errorf("bug in instep: %v has %s %v where %v has %s %v", theirs, a.Name, a.Type, ours, b.Name, b.Type)
		}
	}
	return nil
}

// sameMemory reports whether a value of one type can be used as one of our store's field types.
func sameMemory(theirs, ours reflect.Type) bool {
	switch {
	case ours == reflect.TypeFor[sliceHeader]():
		return theirs.Kind() == reflect.Slice
	case ours.Kind() == reflect.UnsafePointer:
		return theirs.Kind() == reflect.Pointer
	case ours.Kind() == reflect.Slice:
		return theirs.Kind() == reflect.Slice && sameMemory(theirs.Elem(), ours.Elem())
	case ours.Kind() == reflect.Struct:
		return theirs == ours
	}
	return theirs.Kind() == ours.Kind()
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
func (t *store) run(elem *Node, start int) (slot, count int) {
	for slot = start; slot < len(t.ids) && !t.live(slot); {
		slot++
	}
	if slot == len(t.ids) {
		return slot, 0
	}
	if slot >= t.rows.len {
		return slot, t.spilledRun(elem, slot)
	}
	count = t.rows.len - slot
	if slot < len(t.gone) {
		if next := bytes.IndexByte(t.gone[slot:], 1); next >= 0 {
			count = min(count, next)
		}
	}
	return slot, count
}

// spilledRun is run for a live slot of spill. Only rows that lie in the array
// of t.rows can be neighbours; each of the others is an allocation of its own.
func (t *store) spilledRun(elem *Node, slot int) (count int) {
	spill, size := t.spill[slot-t.rows.len:], uintptr(t.rows.cap)*elem.Size
	offset := func(i int) uintptr { return uintptr(spill[i]) - uintptr(t.rows.data) }
	for count = 1; count < len(spill) && t.live(slot+count); count++ {
		if offset(0) >= size || offset(count) >= size || offset(count) != offset(count-1)+elem.Size {
			break
		}
	}
	return count
}

// reserve gives t new, empty arrays.
func (t *store) reserve(elem *Node, room int) {
	*t = store{
		issued: rowid.Issued{BySeat: t.issued.BySeat[:0]},
		ids:    make([]uint32, 0, room),
		gone:   make([]byte, 0, room),
		rows:   sliceHeader{data: elem.alloc(room), cap: room},
		spill:  []unsafe.Pointer{},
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

// Issued returns which IDs a Table has given out. Its slice must not be changed.
func (n *Node) Issued(p unsafe.Pointer) rowid.Issued { return storeAt(p).issued }

// ResetTable empties the Table at p, which is in s, and sets which IDs it has
// given out. The old rows are left where they are, so a cursor made before the
// call still reads them: that is how to rebuild a table in place.
func (s *State) ResetTable(n *Node, p unsafe.Pointer, issued rowid.Issued) {
	*(**store)(p) = nil
	if !issued.Zero() {
		s.openTable(n, p, 0).issued.Include(issued)
	}
}

func (s *State) openTable(n *Node, p unsafe.Pointer, room int) *store {
	t := s.newStore(n, room)
	*(**store)(p) = t
	return t
}

// AppendRow adds a zero row to the Table at p, which is in s, and returns it.
// The caller makes sure that ResetTable was told of id, and that it is above the
// ID of every row so far. Earlier rows do not move.
func (s *State) AppendRow(n *Node, p unsafe.Pointer, id uint32) unsafe.Pointer {
	t := *(**store)(p)
	t.ids = append(t.ids, id)
	if t.rows.len == t.rows.cap || len(t.spill)+t.lent > 0 {
		row := n.Elem.alloc(1)
		t.spill = append(t.spill, row)
		return row
	}
	row := n.Elem.nth(t.rows.data, t.rows.len)
	t.rows.len++
	n.Elem.Zero(row)
	return row
}
