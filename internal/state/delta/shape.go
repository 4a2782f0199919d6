package delta

import (
	"bytes"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

const (
	// groupSize is the most rows that are coded together. It bounds scratch
	// memory to what the first-level cache holds.
	groupSize = 256
	// maxInline is the longest array of numbers that is taken as so many fields.
	// A short one is mostly a vector, whose elements behave differently.
	maxInline = 4
	// inherited stands for the offset of an owner field that lies outside the row.
	inherited = -1
)

// A shape is a row type with its structs flattened: the state itself, or the
// element of a list.
type shape struct {
	size    uintptr
	flat    bool
	least   int // bytes in the shortest canonical encoding, but at least 1
	columns []column
	lists   []list
	zero    unsafe.Pointer // the baseline of a new row
	memos   *memos         // nil unless a list of these may be the same for several seats

	// What Filter does to a row.
	rounded []rounded
	blanks  []place

	// Scratch for the one list of this shape that is being coded: types do not
	// recurse, so only one is coded at a time.
	group, kept, added []row
	ids, keptIDs       []uint32 // ids are those of the added rows
	counts             []uint32 // of rows by seat
	keys               identity.Keys
	sources            []int  // see keyed.go
	used               []bool // by place in the newer baseline: it is among the sources
	changed, removed   runs
	text               [3][]byte
}

// A place is a field somewhere within a row.
type place struct {
	node   *schema.Node
	offset uintptr
	owner  int // the offset of the owner field that governs it, or inherited
}

// A list is a field of many rows: an array, slice or table, or the bytes of a
// string or opaque value.
type list struct {
	place
	elem   *shape
	differ runs // scratch
}

type rounded struct {
	column
	owner     int
	predicted bool // by every seat, unless one owns it
}

// hidden reports whether a field never leaves the server. A Rand would give
// away every roll to come.
func hidden(n *schema.Node) bool { return n.Secret || n.Kind == schema.Rand }

func newShape(n *schema.Node) *shape {
	s := &shape{size: n.Size, flat: n.Flat, least: max(leastBytes(n), 1)}
	s.add(place{n, 0, inherited})
	return s
}

func newByteShape() *shape {
	return &shape{size: 1, flat: true, least: 1, columns: []column{{width: 8}}, zero: unsafe.Pointer(new(byte))}
}

func (s *shape) add(p place) {
	switch n := p.node; {
	case n.Size == 0 || n.Const:
	case hidden(n):
		s.blanks = append(s.blanks, p)
	case n.Kind.Scalar():
		col := newColumn(p)
		s.columns = append(s.columns, col)
		if col.grid > 0 {
			s.rounded = append(s.rounded, rounded{col, p.owner, n.Predict})
		}
	case n.Kind.HasFields():
		if n.OwnerField != nil {
			p.owner = int(p.offset + n.OwnerField.Offset)
		}
		for _, f := range n.Fields {
			s.add(place{f, p.offset + f.Offset, p.owner})
		}
	case n.Kind == schema.Array && n.Elem.Kind.Scalar() && n.Count <= maxInline:
		for i := range uintptr(n.Count) {
			s.add(place{n.Elem, p.offset + i*n.Elem.Size, p.owner})
		}
	case n.Elem == nil:
		s.lists = append(s.lists, list{place: p, elem: newByteShape()})
	default:
		elem := newShape(n.Elem)
		elem.memos = newMemos(n.Elem)
		if n.Kind != schema.Array {
			elem.zero = reflect.New(n.Elem.Type).UnsafePointer()
		}
		s.lists = append(s.lists, list{place: p, elem: elem})
	}
}

// newColumn takes for its grid the greatest power of two within the field's
// precision. So whole numbers stay whole, angles wrap, and nothing divides.
func newColumn(p place) column {
	n := p.node
	col := column{offset: p.offset, width: 8 * uint(n.Size)}
	switch {
	case n.Kind == schema.Bool:
		col.width = 1
	case n.Precision > 0 && (n.Kind == schema.Num || n.Kind == schema.Angle):
		col.grid = min(uint(bits.Len64(uint64(n.Precision))), col.width) - 1
	}
	return col
}

func leastBytes(n *schema.Node) (total int) {
	switch {
	case n.Kind.Scalar():
		return int(n.Size)
	case n.Kind == schema.Array:
		return n.Count * leastBytes(n.Elem)
	case !n.Kind.HasFields():
		return 4
	}
	for _, f := range n.Fields {
		total += leastBytes(f)
	}
	return total
}

// same reports whether two rows need no delta.
func (s *shape) same(a, b unsafe.Pointer) bool {
	if s.flat && sameBytes(a, b, s.size) {
		return true
	}
	// Memory that differs may be only padding.
	for _, col := range s.columns {
		if col.load(a) != col.load(b) {
			return false
		}
	}
	for i := range s.lists {
		if !s.lists[i].same(a, b) {
			return false
		}
	}
	return true
}

// same reports whether the list is equal in two rows.
func (l *list) same(a, b unsafe.Pointer) bool {
	return l.node.Equal(unsafe.Add(a, l.offset), unsafe.Add(b, l.offset))
}

func sameBytes(a, b unsafe.Pointer, size uintptr) bool {
	return bytes.Equal(unsafe.Slice((*byte)(a), size), unsafe.Slice((*byte)(b), size))
}
