package view

import (
	"unsafe"

	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

// A pair is one struct as two states have it; a is the earlier.
type pair struct {
	*shape
	a, b unsafe.Pointer
}

// A walker pairs up the structs of two states.
type walker struct {
	gap     identity.Gap
	shallow bool // it leaves out the inner structs that have owners of their own
	pairs   []pair
}

// pair lists the structs that have something to blend and that run unbroken
// from a to b. The list is valid until the next call.
func (w *walker) pair(root *shape, a, b *schema.State, g identity.Gap) []pair {
	w.gap, w.shallow, w.pairs = g, false, w.pairs[:0]
	w.visit(root, a.Ptr, b.Ptr)
	return w.pairs
}

// pairOwned is pair for one struct, without what other owners have within it.
func (w *walker) pairOwned(s *shape, a, b unsafe.Pointer, g identity.Gap) []pair {
	w.gap, w.shallow, w.pairs = g, true, w.pairs[:0]
	w.visit(s, a, b)
	return w.pairs
}

func (w *walker) visit(s *shape, a, b unsafe.Pointer) {
	if s.snapped(a, b) {
		return
	}
	if (s.kind == nil || s.kind.Continues(a, b, &w.gap)) && s.width() > 0 {
		w.pairs = append(w.pairs, pair{s, a, b})
	}
	for i := range s.parts {
		p := &s.parts[i]
		switch x, y := unsafe.Add(a, p.at), unsafe.Add(b, p.at); {
		case !p.elem.wanted, w.shallow && p.elem.owner != nil:
		case p.node.Kind == schema.Struct:
			w.visit(p.elem, x, y)
		default:
			for _, match := range p.elem.kind.Match(p.node, x, y, &w.gap) {
				w.visit(p.elem, match.A, match.B)
			}
		}
	}
}
