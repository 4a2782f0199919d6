package view

import (
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
)

// A pair is one struct as two states have it; a is the earlier.
type pair struct {
	*shape
	a, b unsafe.Pointer
}

// A gap is what lies between the two states of a walk.
type gap bool

const (
	overTime gap = false // ticks, and perhaps a correction
	atOnce   gap = true  // a correction alone, so most rows have not moved
)

// A walker pairs up the structs of two states.
type walker struct {
	gap   gap
	pairs []pair
}

// pair lists the structs that have something to blend and that run unbroken
// from a to b, in a's order. The list is valid until the next call.
func (w *walker) pair(root *shape, a, b *schema.State, g gap) []pair {
	w.gap, w.pairs = g, w.pairs[:0]
	w.visit(root, a.Ptr, b.Ptr)
	return w.pairs
}

func (w *walker) visit(s *shape, a, b unsafe.Pointer) {
	if !s.blends || s.snapped(a, b) {
		return
	}
	if s.width() > 0 {
		w.pairs = append(w.pairs, pair{s, a, b})
	}
	for i := range s.parts {
		if p := &s.parts[i]; p.elem.blends {
			w.visitPart(p, unsafe.Add(a, p.at), unsafe.Add(b, p.at))
		}
	}
}

func (w *walker) visitPart(p *part, a, b unsafe.Pointer) {
	switch p.node.Kind {
	case schema.Struct:
		w.visit(p.elem, a, b)
	case schema.Array:
		w.visitSlots(p.elem, p.slots(a), p.slots(b))
	case schema.Slice:
		from, to := p.slots(a), p.slots(b)
		if inPlace(p.elem, from, to) {
			w.visitSlots(p.elem, from, to)
			return
		}
		w.visitMatches(p, p.matchSlices(from, to))
	case schema.Table:
		w.visitMatches(p, p.matchTables(a, b, w.gap))
	}
}

// visitSlots pairs by index. A slot with a new owner has been used again.
func (w *walker) visitSlots(s *shape, from, to slots) {
	for i := range from.n {
		if a, b := from.at(i), to.at(i); s.ownerOf(a) == s.ownerOf(b) {
			w.visit(s, a, b)
		}
	}
}

func (w *walker) visitMatches(p *part, rows []row) {
	for i := range rows {
		if r := &rows[i]; r.match != nil {
			w.visit(p.elem, r.at, r.match)
		}
	}
}

// slots are the elements of an array or a slice.
type slots struct {
	first  unsafe.Pointer
	n      int
	stride uintptr
}

func (s slots) at(i int) unsafe.Pointer { return unsafe.Add(s.first, uintptr(i)*s.stride) }

// slots returns the elements of the array or slice at ptr.
func (p *part) slots(ptr unsafe.Pointer) slots {
	if p.node.Kind == schema.Array {
		return slots{ptr, p.node.Count, p.node.Elem.Size}
	}
	s := *(*[]byte)(ptr) // a slice's header is the same for every type of element
	return slots{unsafe.Pointer(unsafe.SliceData(s)), len(s), p.node.Elem.Size}
}
