package nav

import "math/bits"

// A spot is a column and a row, of cells or of nodes.
type spot struct{ x, y int32 }

func (p spot) add(q spot) spot { return spot{p.x + q.x, p.y + q.y} }

// The lengths of a straight and a diagonal move between nodes. Their ratio is the root of 2, to
// 0.2%.
const (
	straight = 12
	diagonal = 17
)

// octile returns the length of the shortest eight-way path from p to q, if nothing is in the way.
func (p spot) octile(q spot) uint32 {
	dx, dy := uint32(max(p.x-q.x, q.x-p.x)), uint32(max(p.y-q.y, q.y-p.y))
	return straight*max(dx, dy) + (diagonal-straight)*min(dx, dy)
}

var (
	sides     = [4]spot{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}
	diagonals = [4]spot{{1, 1}, {-1, 1}, {-1, -1}, {1, -1}}
)

// A bitmap has one bit for each spot, row by row. Each row begins a new word.
type bitmap struct {
	words  []uint64
	stride int32 // words in a row
}

func newBitmap(width, height int32) bitmap {
	stride := (width + 63) / 64
	return bitmap{make([]uint64, stride*height), stride}
}

func (b *bitmap) copyFrom(c *bitmap) {
	b.words, b.stride = append(b.words[:0], c.words...), c.stride
}

func (b *bitmap) has(x, y int32) bool { return b.words[y*b.stride+x>>6]>>(x&63)&1 != 0 }

func (b *bitmap) put(x, y int32, on bool) {
	if on {
		b.words[y*b.stride+x>>6] |= 1 << (x & 63)
	} else {
		b.words[y*b.stride+x>>6] &^= 1 << (x & 63)
	}
}

// first returns the first column from lo to hi that is set in row y, or one past hi.
func (b *bitmap) first(lo, hi, y int32) int32 {
	for x := lo; x <= hi; x = (x | 63) + 1 {
		if w := b.words[y*b.stride+x>>6] >> (x & 63); w != 0 {
			return x + int32(bits.TrailingZeros64(w))
		}
	}
	return hi + 1
}

// gap returns how many clear bits follow column x of row y, in the direction dx, which is 1 or -1.
// A set bit must end them.
func (b *bitmap) gap(x, y, dx int32) int32 {
	at := x + dx
	if dx > 0 {
		for ; ; at = (at | 63) + 1 {
			if w := b.words[y*b.stride+at>>6] >> (at & 63); w != 0 {
				return at + int32(bits.TrailingZeros64(w)) - x - 1
			}
		}
	}
	for ; ; at = at&^63 - 1 {
		if w := b.words[y*b.stride+at>>6] << (63 - at&63); w != 0 {
			return x - at + int32(bits.LeadingZeros64(w)) - 1
		}
	}
}

// countBelow returns how many bits of w are set below bit x&63.
func countBelow(w uint64, x int32) uint32 { return uint32(bits.OnesCount64(w & (1<<(x&63) - 1))) }

// resize returns a slice of n elements with any contents, in the memory of s if that is enough.
func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}
