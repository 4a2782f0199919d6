package delta

import (
	"math"
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
)

// noSeat is instep.NoSeat, which owns nothing.
const noSeat = 255

// Filter turns a copy of the state into what seat to may be sent. It blanks
// secret fields and every Rand, and rounds the precision fields that the seat
// does not predict. Const fields are not rounded, since they are sent only once.
// The view must come from Plan.Copy, so that its other fields share no memory.
func (c *Codec) Filter(view *schema.State, to uint8) {
	view.Past = view.Past[:0] // it has what the seat may not know
	c.root.filter(span{view.Ptr, 1}, to, noSeat)
	if c.hiddenConst {
		c.plan.ShareConst(view, c.blankedConst(view))
	}
}

// blankedConst returns a state whose const fields are those of view, without what is
// hidden in them. They are the same in every view of a match, so it is made once.
func (c *Codec) blankedConst(view *schema.State) *schema.State {
	if c.blanked == nil || !c.blankedFrom.SameConst(view) {
		c.blankedFrom, c.blanked = c.plan.New(), c.plan.New()
		c.plan.ShareConst(c.blankedFrom, view)
		c.plan.ShareConst(c.blanked, view)
		c.plan.Seal(c.blanked) // for a copy that the true state does not share
		blankHidden(c.plan.Root, c.blanked.Ptr)
		c.plan.Seal(c.blanked)
	}
	return c.blanked
}

// filter filters rows, a field at a time. around is the owner of the struct
// that holds them.
func (s *shape) filter(rows span, to uint8, around uint8) {
	at := func(i int) unsafe.Pointer { return unsafe.Add(rows.first, uintptr(i)*s.size) }
	ownerOf := func(row unsafe.Pointer, owner int) uint8 {
		if owner == inherited {
			return around
		}
		return *(*uint8)(unsafe.Add(row, owner))
	}
	for _, r := range s.rounded {
		for i := range rows.len {
			if owner := ownerOf(at(i), r.owner); to == noSeat || owner != to && (owner != noSeat || !r.predicted) {
				r.round(at(i))
			}
		}
	}
	for j := range s.lists {
		l := &s.lists[j]
		if l.node.Has&(schema.TagSecret|schema.TagPrecision) == 0 && l.node.Precision == 0 && !l.node.Holds(schema.Rand) {
			continue
		}
		for i := range rows.len {
			owner := ownerOf(at(i), l.owner)
			eachSpan(l.node, unsafe.Add(at(i), l.offset), func(elems span) { l.elem.filter(elems, to, owner) })
		}
	}
	for _, b := range s.blanks { // last, as an owner field may be among them
		for i := range rows.len {
			b.node.Zero(unsafe.Add(at(i), b.offset))
		}
	}
}

// round moves a Num or Angle to the nearest point of the grid that it can hold.
func (col column) round(row unsafe.Pointer) {
	p := unsafe.Add(row, col.offset)
	if col.width == 32 {
		step := uint32(1) << (col.grid & 31)
		*(*uint32)(p) = (*(*uint32)(p) + step/2) & -step
		return
	}
	step := int64(1) << (col.grid & 63)
	*(*int64)(p) = (min(*(*int64)(p), math.MaxInt64-step/2) + step/2) & -step
}

// blankHidden zeroes all that is hidden in a value, const or not.
func blankHidden(n *schema.Node, p unsafe.Pointer) {
	switch {
	case hidden(n):
		n.Zero(p)
	case n.Has&schema.TagSecret == 0 && !n.Holds(schema.Rand):
	case n.Kind.HasFields():
		for _, f := range n.Fields {
			blankHidden(f, f.At(p))
		}
	default:
		eachElement(n, p, func(elem unsafe.Pointer) { blankHidden(n.Elem, elem) })
	}
}

// eachSpan visits the elements of an array, slice or table, many at a time.
func eachSpan(n *schema.Node, p unsafe.Pointer, visit func(span)) {
	switch n.Kind {
	case schema.Array, schema.Slice:
		visit(spanOf(n, p))
	case schema.Table:
		if ids, first, ok := n.Packed(p); ok {
			visit(span{first, len(ids)})
			return
		}
		c := n.Rows(p)
		for c.Next() {
			visit(span{c.Ptr, 1})
		}
	}
}

func eachElement(n *schema.Node, p unsafe.Pointer, visit func(unsafe.Pointer)) {
	eachSpan(n, p, func(elems span) {
		for i := range elems.len {
			visit(unsafe.Add(elems.first, uintptr(i)*n.Elem.Size))
		}
	})
}
