// Package ring provides the queue that instep's histories use.
package ring

// A Deque is a double-ended queue. The zero value is ready. It never clears a
// slot, so an element that owns memory can reuse it when its slot comes round.
type Deque[T any] struct {
	slots   []T // the length is 0 or a power of two
	head, n int
}

// Len returns the number of elements.
func (d *Deque[T]) Len() int { return d.n }

// At returns element i, counting from the oldest. The pointer is good until Push.
func (d *Deque[T]) At(i int) *T {
	if uint(i) >= uint(d.n) {
		panic("ring: index out of range")
	}
	return &d.slots[(d.head+i)&(len(d.slots)-1)]
}

// Last returns the newest element.
func (d *Deque[T]) Last() *T { return d.At(d.n - 1) }

// Push adds an element and returns it, holding whatever its slot last held.
func (d *Deque[T]) Push() *T {
	if d.n == len(d.slots) {
		grown := make([]T, max(4, 2*d.n))
		copy(grown[copy(grown, d.slots[d.head:]):], d.slots[:d.head])
		d.slots, d.head = grown, 0
	}
	d.n++
	return d.Last()
}

// Drop removes the n oldest elements.
func (d *Deque[T]) Drop(n int) {
	d.head = (d.head + n) & (len(d.slots) - 1)
	d.n -= n
}

// Keep removes all but the n oldest elements.
func (d *Deque[T]) Keep(n int) { d.n = min(d.n, n) }
