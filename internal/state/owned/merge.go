package owned

import (
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
)

// Graft brings a prediction up to date without running Step. guess and truth
// are the client's and the server's state at one tick, and Same; dst is a later
// prediction that grew from guess.
//
// dst keeps the seat's own part, with whatever it has gained or lost since.
// What other seats own comes from truth. What nobody owns comes from truth
// where guess had it wrong, and stays as predicted where guess had it right.
//
// Own Table rows take the server's IDs, and those spawned since move above
// truth's last ID. renumbered reports that an own ID changed or is gone; fields
// that hold the old ID still do. dst ends in normal form.
func (o *Part) Graft(dst, guess, truth *schema.State) (renumbered bool) {
	o.dst, o.renumbered = dst, false
	o.merge(o.root, source{dst: dst.Ptr, guess: guess.Ptr, truth: truth.Ptr}, nobodys)
	o.plan.Tidy(dst)
	return o.renumbered
}

// Compose sets dst to the seat's own part of mine and all the rest of others.
// What the seat owns in only one of them is as mine has it. An own row whose ID
// names another row in others gets a new one. dst may be mine, but not others.
func (o *Part) Compose(dst, others, mine *schema.State) {
	if !o.Any() {
		o.plan.Copy(dst, others)
		return
	}
	o.plan.Copy(dst, mine)
	o.dst = dst
	o.merge(o.root, source{dst: dst.Ptr, truth: others.Ptr}, nobodys)
}

// A source is one value as each state of a merge has it. Composing is grafting
// with no guess, so that nothing was guessed right. A row may be missing from
// dst or from truth, and then the other is taken whole.
type source struct {
	dst, guess, truth unsafe.Pointer
	id                uint32 // for a row of a Table, in the result
}

// inner returns the source of a field or an element, which at locates.
func (s source) inner(at func(unsafe.Pointer) unsafe.Pointer) source {
	in := source{dst: at(s.dst), truth: at(s.truth)}
	if s.guess != nil {
		in.guess = at(s.guess)
	}
	return in
}

// merge updates s.dst in place.
func (o *Part) merge(n *node, s source, around side) {
	whose := o.settle(n, s, around)
	if !n.nested {
		switch {
		case whose == ours && (s.guess == nil || !n.Holds(schema.Table)):
			return
		case whose == ours: // its rows may need the server's IDs
		case whose == theirs || s.guess == nil:
			o.dst.CopyNode(n.Node, s.dst, s.truth)
			return
		case n.Equal(s.guess, s.truth):
			return
		}
	}
	switch n.Kind {
	case schema.Struct, schema.Vec2, schema.Vec3:
		for _, f := range n.fields {
			o.merge(f, s.inner(f.At), whose)
		}
	case schema.Array:
		o.mergeByIndex(n, s, whose)
	case schema.Slice:
		o.mergeSlice(n, s, whose)
	case schema.Table:
		o.mergeTable(n, s, whose)
	default: // nobody's, guessed wrong, and with no parts that mean anything alone
		o.dst.CopyNode(n.Node, s.dst, s.truth)
	}
}

// settle decides whose a value is when its owner may differ between the states.
// To gain or to lose it is part of the seat's own prediction.
func (o *Part) settle(n *node, s source, around side) side {
	now, then := o.sideOf(n, s.dst, around), o.sideOf(n, s.truth, around)
	switch {
	case now == then:
		return now
	case now == ours && !n.unused(s.dst), then == ours && !n.unused(s.truth):
		return ours
	}
	return theirs
}

func (o *Part) mergeByIndex(n *node, s source, whose side) {
	for i := range n.Len(s.dst) {
		o.merge(n.elem, s.inner(func(p unsafe.Pointer) unsafe.Pointer { return n.Index(p, i) }), whose)
	}
}

// place fills a new, zero row of the result.
func (o *Part) place(n *node, row unsafe.Pointer, s source, around side) {
	if s.dst == nil {
		o.dst.CopyNode(n.Node, row, s.truth)
		return
	}
	n.Move(row, s.dst)
	s.dst = row
	if s.truth != nil {
		o.merge(n, s, around)
	}
}

// alike reports whether two rows with different owners look like one row that
// changed hands, for when nothing else can tell: they are at one position, or
// most of the fields that either has set are equal.
func (n *node) alike(a, b unsafe.Pointer) bool {
	if n.OwnerField == nil {
		return false
	}
	votes := 0
	for _, f := range n.fields {
		switch {
		case f.Owner:
		case !f.Equal(f.At(a), f.At(b)):
			votes--
		case f.Equal(f.At(a), f.At(n.zero)):
		case f.Position:
			return true
		default:
			votes++
		}
	}
	return votes > 0
}
