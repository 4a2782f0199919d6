package instep

import (
	"fmt"
	"iter"
	"math"
)

// Table holds entities, each under an [ID] that the table never gives out
// again. The zero value is an empty table.
//
// A pointer to a row stays valid until Step returns, whatever is added or
// removed meanwhile; to refer to a row for longer, keep its ID. Assigning a
// Table does not copy its rows: as with a map, both names reach the same ones,
// until Step returns.
type Table[T any] struct {
	store *store[T] // nil until the first Add
}

// store is laid out like its namesake in package schema, which copies it.
//
// No row moves during a Step: a removed row is only marked, and one that finds
// no room is allocated by itself. Between Steps the engine packs the live rows
// into one array with room to spare.
type store[T any] struct {
	last    ID     // the highest ID given out
	removed int    // marks in gone
	holes   int    // how many of those are in spill
	ids     []ID   // by slot, ascending
	gone    []byte // by slot: 1 if removed; slots past its end are live
	rows    []T    // the first slots
	spill   []*T   // the others
}

// Add adds a row and returns its ID. It panics once all 2^32-1 IDs are used.
func (t *Table[T]) Add(row T) ID {
	if t.store == nil {
		t.store = new(store[T])
	}
	s := t.store
	if s.last == math.MaxUint32 {
		panic("instep: a Table has used up its IDs")
	}
	s.last++
	s.ids = append(s.ids, s.last)
	if len(s.rows) < cap(s.rows) {
		s.rows = append(s.rows, row)
	} else {
		spilled := row // so that row escapes on this path only
		s.spill = append(s.spill, &spilled)
	}
	return s.last
}

// Get returns the row with an ID, or nil if there is none.
func (t *Table[T]) Get(id ID) *T {
	if slot, ok := t.store.find(id); ok {
		return t.store.row(slot)
	}
	return nil
}

// Remove removes the row with an ID, if there is one.
func (t *Table[T]) Remove(id ID) {
	s := t.store
	slot, ok := s.find(id)
	if !ok {
		return
	}
	for len(s.gone) <= slot {
		s.gone = append(s.gone, 0)
	}
	s.gone[slot] = 1
	s.removed++
	if slot >= len(s.rows) {
		s.holes++
		if s.holes > len(s.spill)/2 {
			s.sweep()
		}
	}
}

// Len returns the number of rows.
func (t *Table[T]) Len() int {
	if t.store == nil {
		return 0
	}
	return len(t.store.ids) - t.store.removed
}

// All yields the rows in order of ID. The loop may add and remove rows: it
// skips those added since it began, and those removed before it gets to them.
func (t *Table[T]) All() iter.Seq2[ID, *T] {
	return func(yield func(ID, *T) bool) {
		s := t.store
		if s == nil {
			return
		}
		for slot, last := 0, s.last; slot < len(s.ids) && s.ids[slot] <= last; slot++ {
			if !s.live(slot) {
				continue
			}
			id := s.ids[slot]
			if !yield(id, s.row(slot)) {
				return
			}
			if slot >= len(s.ids) || s.ids[slot] != id { // a sweep renumbered the slots
				slot = s.upTo(id) - 1
			}
		}
	}
}

// Format makes package fmt print the table like a map from ID to row.
func (t Table[T]) Format(f fmt.State, verb rune) {
	rows := make(map[ID]T, t.Len())
	for id, row := range t.All() {
		rows[id] = *row
	}
	fmt.Fprintf(f, fmt.FormatString(f, verb), rows)
}

func (s *store[T]) live(slot int) bool { return slot >= len(s.gone) || s.gone[slot] == 0 }

func (s *store[T]) row(slot int) *T {
	if slot < len(s.rows) {
		return &s.rows[slot]
	}
	return s.spill[slot-len(s.rows)]
}

// find returns the slot of a live row.
func (s *store[T]) find(id ID) (slot int, ok bool) {
	if s == nil {
		return 0, false
	}
	slot = s.upTo(id) - 1
	return slot, slot >= 0 && s.ids[slot] == id && s.live(slot)
}

// upTo counts the slots whose ID is at most id.
func (s *store[T]) upTo(id ID) int {
	ids := s.ids
	n := len(ids)
	if n == 0 || id < ids[0] {
		return 0
	}
	if id >= ids[n-1] {
		return n
	}
	// IDs rise by at least one a slot, so the distance to each end bounds the
	// answer. The search covers only as many slots as there are IDs missing.
	lo := n - int(min(ids[n-1]-id, ID(n)))
	hi := int(min(id-ids[0], ID(n-1))) + 1
	for left := hi - lo; left > 0; left /= 2 {
		// A mask in place of a branch, which would be mispredicted half the time.
		atMost := ^int((int64(id) - int64(ids[lo+left/2])) >> 63)
		lo += (left - left/2) & atMost
	}
	return lo
}

// sweep drops the removed rows of spill, so that a table which no engine packs
// (in a test, or a long Init) still takes memory only for its live rows.
func (s *store[T]) sweep() {
	packed, kept := len(s.rows), 0
	for i, row := range s.spill {
		if s.live(packed + i) {
			s.ids[packed+kept], s.spill[kept] = s.ids[packed+i], row
			kept++
		}
	}
	clear(s.spill[kept:])
	s.ids, s.gone, s.spill = s.ids[:packed+kept], s.gone[:packed], s.spill[:kept]
	s.removed, s.holes = s.removed-s.holes, 0
}
