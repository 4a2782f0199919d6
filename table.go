package instep

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/instep/instep/internal/base/rowid"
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

// store has the same layout as the store of package schema, which copies it.
// schema.Compile checks that.
//
// No row moves during a Step. A removed row is only marked, and a row that
// cannot go at the end of rows is reached through spill. Between Steps the
// engine packs the live rows into one array with room to spare.
type store[T any] struct {
	issued  rowid.Issued
	removed int    // marks in gone
	holes   int    // how many of those are in spill
	lent    int    // elements past the end of rows, in its array, that are in use through spill
	ids     []ID   // by slot, ascending
	gone    []byte // by slot: 1 if removed; slots past its end are live
	rows    []T    // the first slots
	spill   []*T   // the others
}

// Add adds a row and returns its ID, which is one more than that of the last
// Add. A client that predicts the row cannot know what others add before it, so
// a correction may give it another ID: use [Table.AddFor] for what a player
// spawns. Add panics once all 2^32-1 IDs are used, or 2^31-1 beside AddFor.
func (t *Table[T]) Add(row T) ID {
	issued := &t.open().issued
	if issued.Last == math.MaxUint32 || issued.Last == rowid.SeatBit-1 && len(issued.BySeat) > 0 {
		panic("instep: a Table has used up its IDs")
	}
	issued.Last++
	*t.store.insert(ID(issued.Last)) = row
	return ID(issued.Last)
}

// AddFor is Add for a row that a seat brings about. Its ID depends only on the
// seat and on how many that seat has added, so the ID under which it is
// predicted is the one that it keeps.
//
// These IDs are above 2^31, so All yields their rows after those of Add, seat by
// seat. For NoSeat it is the same as Add. It panics after 2^24-1 rows for one seat.
func (t *Table[T]) AddFor(seat Seat, row T) ID {
	if seat == NoSeat {
		return t.Add(row)
	}
	if seat >= rowid.Seats {
		panic(fmt.Sprintf("instep: AddFor got seat %d: use 0 to %d, or NoSeat", seat, rowid.Seats-1))
	}
	issued := &t.open().issued
	if issued.Last >= rowid.SeatBit || issued.Count(int(seat)) == rowid.MaxCount {
		panic(fmt.Sprintf("instep: a Table has used up its IDs for seat %d", seat))
	}
	for len(issued.BySeat) <= int(seat) {
		issued.BySeat = append(issued.BySeat, 0)
	}
	issued.BySeat[seat]++
	id := ID(rowid.For(int(seat), issued.BySeat[seat]))
	*t.store.insert(id) = row
	return id
}

func (t *Table[T]) open() *store[T] {
	if t.store == nil {
		t.store = new(store[T])
	}
	return t.store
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
		var counts [rowid.Seats]uint32
		began := rowid.Issued{Last: s.issued.Last, BySeat: counts[:copy(counts[:], s.issued.BySeat)]}
		for slot := 0; slot < len(s.ids); slot++ {
			id := s.ids[slot]
			if !s.live(slot) || uint32(id) > began.Last && !began.Has(uint32(id)) {
				continue
			}
			if !yield(id, s.row(slot)) {
				return
			}
			if slot >= len(s.ids) || s.ids[slot] != id { // the loop has moved the slots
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

// insert makes a slot for a new ID, and returns its row for the caller to set.
func (s *store[T]) insert(id ID) *T {
	slot := s.upTo(id)
	s.ids = slices.Insert(s.ids, slot, id)
	if slot == len(s.rows) && len(s.spill)+s.lent == 0 && slot < cap(s.rows) {
		s.rows = s.rows[:slot+1]
		return &s.rows[slot]
	}
	if slot < len(s.rows) {
		s.spillFrom(slot)
	}
	if slot < len(s.gone) {
		s.gone = slices.Insert(s.gone, slot, 0)
	}
	var row *T
	if free := len(s.rows) + s.lent; free < cap(s.rows) {
		row = &s.rows[:free+1][free]
		s.lent++
	} else {
		row = new(T)
	}
	s.spill = slices.Insert(s.spill, slot-len(s.rows), row)
	return row
}

// spillFrom hands the rows from a slot on over to spill. They stay where they are in memory.
func (s *store[T]) spillFrom(slot int) {
	n, had := len(s.rows)-slot, len(s.spill)
	s.spill = slices.Grow(s.spill, n)[:had+n]
	copy(s.spill[n:], s.spill[:had])
	for i := range n {
		s.spill[i] = &s.rows[slot+i]
		if !s.live(slot + i) {
			s.holes++
		}
	}
	s.rows, s.lent = s.rows[:slot], s.lent+n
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
