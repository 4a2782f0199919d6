package owned

import (
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
)

// RemoveOwn takes the seat's part out of s. Its rows go, and its other structs
// become zero but for their owners. Stepping what is left shows what happens
// without the seat.
func (o *Part) RemoveOwn(s *schema.State) { o.remove(own, s, nil) }

// RemoveOthers is RemoveOwn for what other seats own. It also removes those of
// nobody's rows that are not the same in next, the state of the following tick.
// What is left is the seat, in a world that stands still.
func (o *Part) RemoveOthers(s, next *schema.State) { o.remove(others, s, next.Ptr) }

// RemoveSpent is RemoveOwn for the rows and slots that the seat no longer has in
// next, the state of the following tick. It reports whether there were any.
func (o *Part) RemoveSpent(s, next *schema.State) bool { return o.remove(spent, s, next.Ptr) }

// A target is what to remove from a state.
type target uint8

const (
	own target = iota
	others
	spent
)

type remover struct {
	*Part
	state   *schema.State
	removed bool
}

func (o *Part) remove(what target, s *schema.State, next unsafe.Pointer) bool {
	r := remover{Part: o, state: s}
	r.strip(what, o.root, s.Ptr, next, nobodys)
	o.plan.Tidy(s)
	return r.removed
}

// covers reports whether all that is on a side is to be removed.
func (t target) covers(whose side) bool {
	return t == own && whose == ours || t == others && whose == theirs
}

// strip removes a target from the value at p. next is the same value a tick later, or nil.
func (r *remover) strip(what target, n *node, p, next unsafe.Pointer, around side) {
	whose := r.sideOf(n, p, around)
	if what == spent && whose == ours && next != nil && !n.unused(p) && (r.sideOf(n, next, around) != ours || n.unused(next)) {
		what, r.removed = own, true
	}
	later := func(at func(unsafe.Pointer) unsafe.Pointer) unsafe.Pointer {
		if next == nil {
			return nil
		}
		return at(next)
	}
	someRows := (n.Holds(schema.Table) || n.Holds(schema.Slice)) && (what == others && whose == nobodys || what == spent && whose == ours)
	switch {
	case n.Owner, !n.nested && !what.covers(whose) && !someRows:
	case n.Kind == schema.Struct:
		for _, f := range n.fields {
			r.strip(what, f, f.At(p), later(f.At), whose)
		}
	case n.Kind == schema.Array:
		for i := range n.Count {
			r.strip(what, n.elem, n.Index(p, i), later(func(p unsafe.Pointer) unsafe.Pointer { return n.Index(p, i) }), whose)
		}
	case n.Kind == schema.Slice || n.Kind == schema.Table:
		r.rebuild(what, n, p, r.keptRows(what, n, p, next, whose), whose)
	default:
		n.Zero(p)
	}
}

// keptRows returns the rows that stay, each with its twin in next.
func (r *remover) keptRows(what target, n *node, p, next unsafe.Pointer, whose side) []row {
	rows, later := r.list(n, 0, p, whose), r.list(n, 1, next, whose)
	fewer := count(later, holding) < count(rows, holding) // which ones, a slice cannot say
	byID, kept := queue(later), rows[:0]
	for i, it := range rows {
		if n.Kind == schema.Table {
			it.twin = byID.seek(it.id)
		} else if i < len(later) && !fewer {
			it.twin = &later[i]
		}
		drop := what.covers(it.side)
		switch {
		case next == nil:
		case what == others && it.holds:
			drop = false
		case what == others && it.side == nobodys && n.elem.Kind == schema.Struct:
			drop = it.twin == nil || !n.elem.Equal(it.at, it.twin.at)
		case what == spent:
			drop = it.side == ours && it.twin == nil && (fewer || n.Kind == schema.Table)
		}
		if drop {
			r.removed = true
		} else {
			kept = append(kept, it)
		}
	}
	return kept
}

// rebuild makes the slice or Table at p hold some of its rows, and strips those.
func (r *remover) rebuild(what target, n *node, p unsafe.Pointer, rows []row, whose side) {
	if n.Kind == schema.Table {
		r.state.ResetTable(n.Node, p, n.Issued(p))
	} else {
		r.state.Resize(n.Node, p, 0) // so that the old rows are not written over
		r.state.Resize(n.Node, p, len(rows))
	}
	for i, it := range rows {
		var to unsafe.Pointer
		if n.Kind == schema.Table {
			to = r.state.AppendRow(n.Node, p, it.id)
		} else {
			to = n.Index(p, i)
		}
		n.elem.Move(to, it.at)
		next := it.twin.ptr()
		if what == spent && n.Kind == schema.Slice {
			next = nil // the same index may be another's row
		}
		r.strip(what, n.elem, to, next, whose)
	}
}
