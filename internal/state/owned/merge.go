package owned

import (
	"unsafe"

	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

// Graft brings a prediction up to date without running Step. guess and truth
// are the client's and the server's state at one tick, and Same; dst is a
// prediction that grew from guess, ticks later.
//
// dst keeps the seat's own part, with whatever it has gained or lost since.
// What other seats own comes from truth. What nobody owns comes from truth
// where guess had it wrong, and stays as predicted where guess had it right.
//
// Graft reports false if it cannot be sure which thing is which. Then dst is
// fit only to be overwritten, and the caller must predict again from truth.
func (o *Part) Graft(dst, guess, truth *schema.State, ticks int64) bool {
	// What the seat has let go of is still drawn from the prediction, so that must stay whole.
	if o.crossing.releasing {
		return false
	}
	o.dst, o.grafting, o.failed = dst, true, false
	o.gap = identity.Gap{Relation: identity.Timelines, Ticks: ticks}
	o.merge(o.root, source{dst: dst.Ptr, guess: guess.Ptr, truth: truth.Ptr}, nobodys)
	o.plan.Tidy(dst)
	return !o.failed
}

// Rebased notes that the prediction now grows from a newer view.
func (o *Part) Rebased() { o.crossing.doubtIDs() }

// Views is the server's side of a picture.
type Views struct {
	Picture     *schema.State // of the views alone
	Tick, Ahead int64         // its tick, and the prediction's
	Base        *schema.State // the view that the prediction grew from; nil if it is not held
}

// Compose turns a picture of the prediction into the whole picture: the seat's
// own part stays, and all the rest comes from the views. Each thing is in it once.
//
// It returns the structs that have changed their timeline since the last call.
// They are valid while both pictures stay as they are.
func (o *Part) Compose(dst *schema.State, views Views) []Crossing {
	o.compose(dst, views, false)
	o.crossing.end()
	return o.crossing.found
}

// Recompose makes the last picture again after a correction. It leaves each
// thing on the timeline that it had, and any crossing for the next Compose.
func (o *Part) Recompose(dst *schema.State, views Views) { o.compose(dst, views, true) }

// Mix keeps the seat's own part of dst, and takes the rest from another state of the same
// timeline, a tick or two later. It must not be called on a Part that composes pictures.
func (o *Part) Mix(dst, rest *schema.State) {
	o.compose(dst, Views{Picture: rest, Ahead: 1}, true)
	o.plan.Tidy(dst)
}

func (o *Part) compose(dst *schema.State, views Views, frozen bool) {
	o.dst, o.grafting = dst, false
	o.gap = o.matcher.Forked(identity.Gap{Relation: identity.Timelines, Ticks: views.Ahead - views.Tick + 1}, views.Picture, views.Base)
	o.crossing.begin()
	o.crossing.frozen, o.crossing.own, o.crossing.others = frozen, views.Ahead, views.Tick
	o.merge(o.root, source{dst: dst.Ptr, truth: views.Picture.Ptr, same: true}, nobodys)
}

func (o *Part) composing() bool { return !o.grafting }

// A source is one value as each state of a merge has it. Composing is grafting
// with no guess, so that nothing was guessed right. A row may be missing from
// dst or from truth, and then the other is taken whole.
type source struct {
	dst, guess, truth unsafe.Pointer
	id                uint32 // for a row of a Table, in the result

	// For crossings.
	name  uint64 // the same in each picture
	same  bool   // dst and truth are one thing, and do not just share a slot
	quiet bool   // name may have been another thing's in the last picture
}

func (s source) field(f *node) source {
	s.dst, s.truth, s.name = f.At(s.dst), f.At(s.truth), identity.Mix(s.name, uint64(f.Offset))
	if s.guess != nil {
		s.guess = f.At(s.guess)
	}
	return s
}

func (s source) element(list *node, i int) source {
	s.dst, s.truth = list.Index(s.dst, i), list.Index(s.truth, i)
	if s.guess != nil {
		s.guess = list.Index(s.guess, i)
	}
	if key := list.elem.KeyField; key != nil {
		s.name = identity.Mix(s.name, key.Load(key.At(s.dst)))
	} else {
		s.name = identity.Mix(s.name, uint64(i))
	}
	return s
}

// merge updates s.dst in place.
func (o *Part) merge(n *node, s source, around side) {
	whose := o.settle(n, s, around)
	if !n.nested {
		switch {
		case whose == ours && (s.guess == nil || !n.Holds(schema.Table)):
			return
		case whose == ours: // its rows may have other IDs on the server
			o.failed = o.failed || !sameIDs(n, s.guess, s.truth)
			return
		case whose == theirs || s.guess == nil:
			o.dst.CopyNode(n.Node, s.dst, s.truth)
			return
		case n.Equal(s.guess, s.truth):
			return
		case n.opaque:
			o.dst.CopyNode(n.Node, s.dst, s.truth)
			return
		}
	}
	switch n.Kind {
	case schema.Struct, schema.Vec2, schema.Vec3:
		for _, f := range n.fields {
			o.merge(f, s.field(f), whose)
		}
	case schema.Array:
		o.mergeArray(n, s, whose)
	case schema.Slice:
		o.mergeSlice(n, s, whose)
	case schema.Table:
		o.mergeTable(n, s, whose)
	default: // nobody's, guessed wrong, and with no parts that mean anything alone
		o.dst.CopyNode(n.Node, s.dst, s.truth)
	}
}

// sameIDs reports whether two values that are Same have the same IDs in their tables too.
func sameIDs(n *node, a, b unsafe.Pointer) bool {
	same := true
	switch {
	case !n.Holds(schema.Table) || n.Secret:
	case n.Kind == schema.Struct:
		for _, f := range n.fields {
			same = same && sameIDs(f, f.At(a), f.At(b))
		}
	case n.Kind == schema.Table:
		same = n.Issued(a).Equal(n.Issued(b))
		for x, y := n.Rows(a), n.Rows(b); same && x.Next() && y.Next(); {
			same = x.ID == y.ID && sameIDs(n.elem, x.Ptr, y.Ptr)
		}
	default:
		for i := 0; same && i < min(n.Len(a), n.Len(b)); i++ {
			same = sameIDs(n.elem, n.Index(a, i), n.Index(b, i))
		}
	}
	return same
}

// settle decides whose a value is when its owner may differ between the states.
// To gain or to lose it is part of the seat's own prediction.
func (o *Part) settle(n *node, s source, around side) side {
	now, then := o.sideOf(n, s.dst, around), o.sideOf(n, s.truth, around)
	if n.OwnerField == nil || now == then && o.grafting {
		return now
	} else if now == ours && then == ours {
		o.crossing.held[1] = append(o.crossing.held[1], s.name)
		return ours
	}
	predicted, viewed, otherwise := now == ours && !n.unused(s.dst), then == ours && !n.unused(s.truth), theirs
	if now == then {
		otherwise = now
	}
	switch {
	case o.composing():
		return o.cross(n, s, predicted, viewed, otherwise)
	case predicted || viewed:
		return ours
	}
	return otherwise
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
