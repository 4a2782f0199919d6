package owned

import (
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
)

// Same reports whether the seat's own fields are equal in two states. Secret
// fields and Rands, which a client is never sent, are ignored. The seat's rows
// are matched by order, since others' spawns shift their indexes and the IDs
// from Add. Graft looks at those.
func (o *Part) Same(a, b *schema.State) bool { return o.same(o.root, a.Ptr, b.Ptr, nobodys, false) }

// SameWithIDs is Same, and also wants each of the seat's rows to have one ID in both states.
func (o *Part) SameWithIDs(a, b *schema.State) bool {
	return o.same(o.root, a.Ptr, b.Ptr, nobodys, true)
}

func (o *Part) same(n *node, a, b unsafe.Pointer, around side, ids bool) bool {
	if n.Secret || n.Kind == schema.Rand {
		return true
	}
	whose := o.sideOf(n, a, around)
	other := o.sideOf(n, b, around)
	if (whose == ours) != (other == ours) {
		// It changed hands, unless another seat took an unused slot.
		if whose == ours && !n.unused(a) || other == ours && !n.unused(b) {
			return false
		}
		return !o.holds(n, a, theirs) && !o.holds(n, b, theirs)
	}
	switch {
	case whose != ours && !n.nested:
		return true
	case n.plain:
		return n.Equal(a, b)
	case n.Kind.HasFields():
		for _, f := range n.fields {
			if !o.same(f, f.At(a), f.At(b), whose, ids) {
				return false
			}
		}
		return true
	case n.Kind == schema.Array:
		for i := range n.Count {
			if !o.same(n.elem, n.Index(a, i), n.Index(b, i), whose, ids) {
				return false
			}
		}
		return true
	}
	seat := int(o.seat)
	if n.Kind == schema.Table && n.Issued(a).Count(seat) != n.Issued(b).Count(seat) {
		return false // the next AddFor would give another ID
	}
	as, bs := queue(o.list(n, 0, a, whose)), queue(o.list(n, 1, b, whose))
	for {
		x, y := as.next(holding), bs.next(holding)
		if x == nil || y == nil {
			return x == y
		}
		// Another's row that carries something of ours must be the very same row.
		if (ids || x.side != ours) && x.id != y.id || !o.same(n.elem, x.at, y.at, whose, ids) {
			return false
		}
	}
}
