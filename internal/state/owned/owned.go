// Package owned finds one seat's part of a state by its owner tags, so that a
// StateSync client can check, keep and draw that part apart from the rest.
//
// The innermost owner wins, and a struct owned by NoSeat is nobody's. A struct
// that is all zero and not a row is an unused slot, although its owner reads as
// seat 0. What nobody owns under the tag predict counts as the seat's.
package owned

import (
	"reflect"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

// noSeat is instep.NoSeat.
const noSeat = 255

// A Part is one seat's part of a type of state. It holds scratch memory, so it
// belongs to one goroutine.
type Part struct {
	plan    *schema.Plan
	matcher *identity.Matcher
	seat    uint8
	root    *node
	shares  bool // what nobody owns under the tag predict counts as the seat's

	// Of the merge in progress.
	dst              *schema.State
	gap              identity.Gap
	grafting, failed bool

	crossing crossings
}

// New returns the part that a seat owns. NoSeat, a spectator, owns nothing.
func New(m *identity.Matcher, seat uint8) *Part {
	return &Part{plan: m.Plan(), matcher: m, seat: seat, root: compile(m, m.Plan().Root), shares: seat != noSeat}
}

// Unshared returns a new Part for the same seat, in which the tag predict does not count.
func (o *Part) Unshared() *Part {
	part := New(o.matcher, o.seat)
	part.shares = false
	return part
}

// Any reports whether the type has an owner or predict tag at all.
func (o *Part) Any() bool { return o.root.owners }

// A node is a schema.Node with what this package works out about it.
type node struct {
	*schema.Node
	fields []*node // without const ones, which are the same in every state
	elem   *node
	kind   *identity.Kind // if it is an element, or has an owner field
	owners bool           // it says whose it is, or something within it does
	nested bool           // something within it does
	plain  bool           // Same may compare it whole: no inner owner, secret, Rand or Table
	opaque bool           // a merge takes it whole: see isOpaque
	zero   unsafe.Pointer // a zero value, if it has an owner field

	// Scratch for a list. Types do not recurse, so a node is never entered again
	// while these are in use.
	lists  [3][]row
	merged []source
	counts []uint32
	spare  unsafe.Pointer
}

func compile(m *identity.Matcher, from *schema.Node) *node {
	n := &node{Node: from, plain: !from.Secret && from.Kind != schema.Rand && from.Kind != schema.Table}
	adopt := func(inner *schema.Node) *node {
		child := compile(m, inner)
		child.owners = child.owners || inner.Predict && !from.Predict
		n.nested = n.nested || child.owners
		n.plain = n.plain && child.plain && !child.owners
		return child
	}
	for _, f := range from.Fields {
		if f.Const {
			n.plain = false
		} else {
			n.fields = append(n.fields, adopt(f))
		}
	}
	if from.Elem != nil {
		n.elem = adopt(from.Elem)
		n.elem.kind = m.Of(from.Elem)
	}
	n.owners, n.opaque = n.nested, isOpaque(from)
	if from.OwnerField != nil {
		n.owners, n.zero, n.kind = true, n.newValue(), m.Of(from)
	}
	return n
}

// isOpaque reports whether a struct is of an exported type that exports no field, such as
// nav.Flow. Its package relies on those fields agreeing, so they must come from one state.
func isOpaque(n *schema.Node) bool {
	first, _ := utf8.DecodeRuneInString(n.Type.Name())
	if n.Kind != schema.Struct || !unicode.IsUpper(first) {
		return false
	}
	for i := range n.Type.NumField() {
		if n.Type.Field(i).IsExported() {
			return false
		}
	}
	return true
}

func (n *node) newValue() unsafe.Pointer { return reflect.New(n.Type).UnsafePointer() }

// A side says whose a value is.
type side uint8

const (
	nobodys side = iota
	theirs
	ours
)

// ownerOf reads the owner field of the struct at p. Without one it is noSeat.
func (n *node) ownerOf(p unsafe.Pointer) uint8 {
	if n.OwnerField == nil {
		return noSeat
	}
	return *(*uint8)(unsafe.Add(p, n.OwnerField.Offset))
}

// sideOf returns whose the value at p is, given whose the one around it is.
func (o *Part) sideOf(n *node, p unsafe.Pointer, around side) side {
	switch owner := n.ownerOf(p); {
	case n.OwnerField == nil && around != nobodys:
		return around
	case owner == noSeat && n.Predict && o.shares:
		return ours
	case owner == noSeat:
		return nobodys
	case owner == o.seat:
		return ours
	}
	return theirs
}

// unused reports whether the struct at p is seat 0's only by being all zero.
func (n *node) unused(p unsafe.Pointer) bool {
	return n.OwnerField != nil && n.ownerOf(p) == 0 && n.Equal(p, n.zero)
}

// holds reports whether there is anything of ours within a value that is not.
func (o *Part) holds(n *node, p unsafe.Pointer, whose side) bool {
	if !n.nested {
		return false
	}
	within := func(n *node, p unsafe.Pointer, isRow bool) bool {
		inner := o.sideOf(n, p, whose)
		if inner == ours {
			return isRow || !n.unused(p)
		}
		return o.holds(n, p, inner)
	}
	switch n.Kind {
	case schema.Struct:
		for _, f := range n.fields {
			if within(f, f.At(p), false) {
				return true
			}
		}
	case schema.Table:
		c := n.Rows(p)
		for c.Next() {
			if within(n.elem, c.Ptr, true) {
				return true
			}
		}
	default:
		for i := range n.Len(p) {
			if within(n.elem, n.Index(p, i), n.Kind == schema.Slice) {
				return true
			}
		}
	}
	return false
}

// A row is an element of a list.
type row struct {
	at    unsafe.Pointer
	id    uint32 // in a Table
	index int
	side  side
	holds bool // it is ours, or something within it is

	// For a merge.
	twin         *row           // the same thing in the other state
	guess        unsafe.Pointer // and in the guess, for a row of truth
	kept, placed bool           // a row of dst: it goes into the result, and has
	name         uint64         // see source
	quiet        bool
}

// list fills one of n's lists with the rows at p, or with none if p is nil.
func (o *Part) list(n *node, which int, p unsafe.Pointer, around side) []row {
	rows, elem := n.lists[which][:0], n.elem
	add := func(id uint32, at unsafe.Pointer) {
		s := o.sideOf(elem, at, around)
		holds := s == ours && (n.Kind != schema.Array || !elem.unused(at)) || s != ours && o.holds(elem, at, s)
		rows = append(rows, row{at: at, id: id, index: len(rows), side: s, holds: holds})
	}
	switch {
	case p == nil:
	case n.Kind == schema.Table:
		c := n.Rows(p)
		for c.Next() {
			add(c.ID, c.Ptr)
		}
	default:
		for i := range n.Len(p) {
			add(0, n.Index(p, i))
		}
	}
	n.lists[which] = rows
	return rows
}

// A queue hands out the rows of a list in order.
type queue []row

// next returns the next row that is wanted, or nil.
func (q *queue) next(wanted func(*row) bool) *row {
	for len(*q) > 0 {
		r := &(*q)[0]
		*q = (*q)[1:]
		if wanted(r) {
			return r
		}
	}
	return nil
}

// seek returns the row with an ID, or nil. IDs must be sought in rising order.
func (q *queue) seek(id uint32) *row {
	for len(*q) > 0 && (*q)[0].id < id {
		*q = (*q)[1:]
	}
	if len(*q) > 0 && (*q)[0].id == id {
		return &(*q)[0]
	}
	return nil
}

func holding(r *row) bool { return r.holds }
func isKept(r *row) bool  { return r.kept }
func isFree(r *row) bool  { return r.side == nobodys && !r.holds }

func count(rows []row, wanted func(*row) bool) (n int) {
	for i := range rows {
		if wanted(&rows[i]) {
			n++
		}
	}
	return n
}

// ptr returns the address of a row that may be missing.
func (r *row) ptr() unsafe.Pointer {
	if r == nil {
		return nil
	}
	return r.at
}
