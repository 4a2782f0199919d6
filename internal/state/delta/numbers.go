package delta

import (
	mathbits "math/bits"

	"github.com/instep/instep/internal/base/bits"
)

// writeBlock writes at most groupSize numbers, whose count the reader knows.
// It leaves the zeros out when that is shorter, and overwrites values.
func writeBlock(w *bits.Writer, values []uint64) {
	var lengths histogram
	total := lengths.add(values)
	zeros := int(lengths[0])
	rest := len(values) - zeros
	// A zero takes about as many bits as its neighbours; a gap takes about two.
	sparse := rest > 0 && (zeros > 3*rest || zeros*(total-rest) > 2*rest*rest)
	if !w.Bool(sparse) {
		lengths.write(w, values)
		return
	}
	var gaps [groupSize]uint64
	n, next := 0, 0
	for i, v := range values {
		if v != 0 {
			gaps[n], values[n] = uint64(i-next), v-1
			n, next = n+1, i+1
		}
	}
	w.Uint(uint64(n - 1))
	writeSeries(w, gaps[:n])
	writeSeries(w, values[:n])
}

// readBlock fills values with what writeBlock wrote.
func readBlock(r *bits.Reader, values []uint64) {
	if !r.Bool() {
		readSeries(r, values)
		return
	}
	var gaps, rest [groupSize]uint64
	n := r.Count(len(values)-1) + 1
	readSeries(r, gaps[:n])
	readSeries(r, rest[:n])
	clear(values)
	for i, gap := range gaps[:n] {
		if gap >= uint64(len(values)) {
			r.Fail()
			return
		}
		values[gap] = rest[i] + 1
		values = values[gap+1:]
	}
}

// A histogram counts numbers by their length in bits.
type histogram [65]int32

// add counts values, and returns the sum of their lengths.
func (h *histogram) add(values []uint64) (total int) {
	for _, v := range values {
		n := mathbits.Len64(v)
		h[n]++
		total += n
	}
	return total
}

// order returns the order that codes the n numbers in the fewest bits. Raising
// it from k costs a bit for each number of up to k bits, and saves one for each
// of more than k+1, so the best lies just below the median length.
func (h *histogram) order(n int) int {
	k, short := 0, int(h[0])
	for k < 63 && short < n-short-int(h[k+1]) {
		k++
		short += int(h[k])
	}
	return k
}

// writeSeries writes values in an exponential Golomb code. That is within a
// fraction of a bit of a Rice code on the errors of a good prediction, and
// unlike it stays short for the one unit that has bounced or respawned.
func writeSeries(w *bits.Writer, values []uint64) {
	var lengths histogram
	lengths.add(values)
	lengths.write(w, values)
}

// write is writeSeries for values that h has counted.
func (h *histogram) write(w *bits.Writer, values []uint64) {
	if int(h[0]) == len(values) {
		w.Uint(0)
		return
	}
	k := h.order(len(values))
	w.Uint(uint64(k + 1))
	for _, v := range values {
		extra := mathbits.Len64(v >> (k & 63))
		low := k + max(extra-1, 0)
		if n := extra + 1 + low; n <= 64 {
			w.Bits((v<<1|1)<<(extra&63), n)
		} else {
			w.Bits(0, extra)
			w.Bits(1, 1)
			w.Bits(v, low)
		}
	}
}

// readSeries fills values with what writeSeries wrote.
func readSeries(r *bits.Reader, values []uint64) {
	k := r.Count(64) - 1
	if k < 0 {
		clear(values)
		return
	}
	for i := range values {
		extra := 0
		for !r.Bool() {
			extra++
			if k+extra > 64 {
				r.Fail()
				return
			}
		}
		if extra == 0 {
			values[i] = r.Bits(k)
		} else {
			low := k + extra - 1
			values[i] = 1<<low | r.Bits(low)
		}
	}
}
