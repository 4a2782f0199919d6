package schema

import (
	"math/bits"
	"slices"
	"unsafe"
)

// move takes bytes from an offset in a value to one in its encoding.
type move struct{ from, to, size uintptr }

const (
	widestMove = 16 // bytes that one instruction loads or stores
	maxMoves   = 64 // for one value; past that, going field by field costs little more
)

// planMoves returns moves of 1, 2, 4, 8 or 16 bytes that encode a flat node, or
// nil if it needs too many.
func (n *Node) planMoves() (moves []move) {
	for _, run := range n.appendRuns(nil, 0, 0) {
		size := min(uintptr(1)<<(bits.Len(uint(run.size))-1), widestMove)
		for done := uintptr(0); done < run.size; done += size {
			at := min(done, run.size-size) // the last overlaps the one before
			moves = append(moves, move{run.from + at, run.to + at, size})
			if len(moves) > maxMoves {
				return nil
			}
		}
	}
	return moves
}

// appendRuns adds the stretches between padding of a value at the given
// offsets. It gives up once there are more than maxMoves.
func (n *Node) appendRuns(runs []move, from, to uintptr) []move {
	switch last := len(runs) - 1; {
	case n.wire == 0 || len(runs) > maxMoves:
	case n.dense && last >= 0 && runs[last].from+runs[last].size == from:
		runs[last].size += n.Size
	case n.dense:
		runs = append(runs, move{from, to, n.Size})
	case n.Kind == Array:
		for i := range uintptr(n.Count) {
			runs = n.Elem.appendRuns(runs, from+i*n.Elem.Size, to+i*uintptr(n.Elem.wire))
		}
	default:
		for _, f := range n.Fields {
			runs = f.appendRuns(runs, from+f.Offset, to)
			to += uintptr(f.wire)
		}
	}
	return runs
}

// pack encodes flat values without their padding. It does one move for a whole
// batch of them before the next, which keeps the inner loop to a load and a store.
func (e *encoder) pack(n *Node, first unsafe.Pointer, count int) {
	for done := 0; done < count; {
		batch := min(count-done, chunk/n.wire+1)
		start := len(e.buf)
		e.buf = slices.Grow(e.buf, batch*n.wire)[:start+batch*n.wire]
		for _, m := range n.moves {
			dst, src := unsafe.Pointer(&e.buf[start+int(m.to)]), unsafe.Add(n.nth(first, done), m.from)
			columns[bits.TrailingZeros(uint(m.size))](dst, src, uintptr(n.wire), n.Size, uintptr(batch))
		}
		e.flushIfFull()
		done += batch
	}
}

var columns = [...]func(dst, src unsafe.Pointer, dstStep, srcStep, count uintptr){
	column[[1]byte], column[[2]byte], column[[4]byte], column[[8]byte], column[[widestMove]byte],
}

// column copies count values of type T, from and to places a step apart.
func column[T any](dst, src unsafe.Pointer, dstStep, srcStep, count uintptr) {
	var d, s uintptr // offsets, since a pointer must not pass the end of its array
	for ; count >= 4; count -= 4 {
		to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
		*(*T)(to) = *(*T)(from)
		*(*T)(unsafe.Add(to, dstStep)) = *(*T)(unsafe.Add(from, srcStep))
		*(*T)(unsafe.Add(to, 2*dstStep)) = *(*T)(unsafe.Add(from, 2*srcStep))
		*(*T)(unsafe.Add(to, 3*dstStep)) = *(*T)(unsafe.Add(from, 3*srcStep))
		d, s = d+4*dstStep, s+4*srcStep
	}
	for ; count > 0; count-- {
		*(*T)(unsafe.Add(dst, d)) = *(*T)(unsafe.Add(src, s))
		d, s = d+dstStep, s+srcStep
	}
}
