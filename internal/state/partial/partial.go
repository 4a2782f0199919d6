// Package partial lets some rows of a StateSync view wait when the view does not fit
// a connection. On the server, a Chooser gives the rows that wait their values in the
// baseline, so that they cost nothing in a delta, and lists them. On the client, a Merger
// takes those rows from earlier views instead, and moves each one smoothly.
package partial

import (
	"iter"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/schema"
)

// neverWaits are the tags whose fields a client needs at their true tick.
const neverWaits = schema.TagPredict | schema.TagRewind

// A table is one whose rows may wait: it has one place in the state, and its rows have a position.
type table struct {
	node       *schema.Node
	offset     uintptr
	position   *schema.Node
	positionAt uintptr
	owners     []uintptr // the offsets of the owner fields in a row
	around     []uintptr // and of those in the structs around the table, in the state
}

func findTables(tables []table, n *schema.Node, offset uintptr, around []uintptr) []table {
	if n.Size == 0 || n.Const || n.Secret || n.Predict || !n.Holds(schema.Table) {
		return tables
	}
	if n.OwnerField != nil {
		around = append(around[:len(around):len(around)], offset+n.OwnerField.Offset)
	}
	for _, f := range n.Fields {
		tables = findTables(tables, f, offset+f.Offset, around)
	}
	for i := 0; n.Kind == schema.Array && i < n.Count; i++ {
		tables = findTables(tables, n.Elem, offset+uintptr(i)*n.Elem.Size, around)
	}
	if n.Kind != schema.Table || n.Has&neverWaits != 0 || n.Rewind {
		return tables
	}
	t, ownersInLists := table{node: n, offset: offset, around: around}, false
	t.position, t.positionAt = n.Elem.PositionIn()
	n.Elem.Places(0, func(f *schema.Node, at uintptr) bool {
		if f.Owner {
			t.owners = append(t.owners, at)
		}
		hasOwner := f.Has&schema.TagOwner != 0
		ownersInLists = ownersInLists || hasOwner && (f.Kind == schema.Slice || f.Kind == schema.Table)
		return hasOwner
	})
	if t.position == nil || ownersInLists {
		return tables
	}
	return append(tables, t)
}

// names reports whether any of some owner fields holds a seat.
func names(p unsafe.Pointer, owners []uintptr, seat instep.Seat) bool {
	for _, at := range owners {
		if *(*instep.Seat)(unsafe.Add(p, at)) == seat {
			return true
		}
	}
	return false
}

func (t *table) rows(s *schema.State) schema.Cursor { return t.node.Rows(unsafe.Add(s.Ptr, t.offset)) }

// pairs yields each row of a state, with the row of the same ID in another, or nil.
func (t *table) pairs(s, other *schema.State) iter.Seq2[schema.Row, unsafe.Pointer] {
	return func(yield func(schema.Row, unsafe.Pointer) bool) {
		ours, theirs := t.rows(s), t.rows(other)
		for more := theirs.Next(); ours.Next(); {
			for more && theirs.ID < ours.ID {
				more = theirs.Next()
			}
			var match unsafe.Pointer
			if theirs.ID == ours.ID {
				match = theirs.Ptr
			}
			if !yield(schema.Row{ID: ours.ID, Ptr: ours.Ptr}, match) {
				return
			}
		}
	}
}
