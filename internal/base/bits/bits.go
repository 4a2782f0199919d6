// Package bits reads and writes streams of bits. Values go least significant
// bit first, and fill each byte from its lowest bit.
package bits

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// ErrMalformed reports a stream that ended early or held an impossible value.
var ErrMalformed = errors.New("cut or malformed data")

// A Writer appends bits to a byte slice. The zero value is ready.
type Writer struct {
	buf  []byte
	word uint64 // bits not yet in buf
	used uint   // how many, below 64
}

// Reset starts a new stream after the bytes of buf.
func (w *Writer) Reset(buf []byte) { *w = Writer{buf: buf} }

// Len returns the number of bits held, including those given to Reset.
func (w *Writer) Len() int { return 8*len(w.buf) + int(w.used) }

// Bytes pads the stream with zeros to a whole byte and returns it.
func (w *Writer) Bytes() []byte {
	for n := (w.used + 7) / 8; n > 0; n-- {
		w.buf = append(w.buf, byte(w.word))
		w.word >>= 8
	}
	w.word, w.used = 0, 0
	return w.buf
}

// Bits writes the low n bits of v, for n from 0 to 64.
func (w *Writer) Bits(v uint64, n int) {
	v &= 1<<uint(n) - 1
	w.word |= v << w.used
	w.used += uint(n)
	if w.used >= 64 {
		w.buf = binary.LittleEndian.AppendUint64(w.buf, w.word)
		w.used -= 64
		w.word = v >> (uint(n) - w.used)
	}
}

// Bool writes one bit and returns it, so that a flag can guard what follows.
func (w *Writer) Bool(v bool) bool {
	var bit uint64
	if v {
		bit = 1
	}
	w.Bits(bit, 1)
	return v
}

// Uint writes any v in few bits if it is small: one zero for each significant
// bit, a one, then the bits below the top one. 0 takes 1 bit, 1 takes 2, and an
// n-bit number takes 2n.
func (w *Writer) Uint(v uint64) {
	n := bits.Len64(v)
	w.Bits(0, n)
	w.Bits(1, 1)
	w.Bits(v, max(n-1, 0))
}

// Int writes v as the Uint of its Zigzag.
func (w *Writer) Int(v int64) { w.Uint(Zigzag(v)) }

// Raw writes the bytes of b, aligned or not.
func (w *Writer) Raw(b []byte) {
	if w.used%8 == 0 {
		w.buf = append(w.Bytes(), b...)
		return
	}
	for ; len(b) >= 8; b = b[8:] {
		w.Bits(binary.LittleEndian.Uint64(b), 64)
	}
	for _, c := range b {
		w.Bits(uint64(c), 8)
	}
}

// A Reader takes bits from a byte slice. Past the end, or after Fail, it yields
// zeros and Err says so; callers check once, when they have read a whole unit.
type Reader struct {
	buf    []byte
	pos    int // in bits
	failed bool
}

// Reset starts reading buf.
func (r *Reader) Reset(buf []byte) { *r = Reader{buf: buf} }

// Left returns the number of unread bits.
func (r *Reader) Left() int { return 8*len(r.buf) - r.pos }

// Fail marks the stream as malformed.
func (r *Reader) Fail() { r.failed, r.pos = true, 8*len(r.buf) }

// Err returns ErrMalformed if any read has failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

// peek returns the next 57 bits or more, with zeros past the end.
func (r *Reader) peek() uint64 {
	rest := r.buf[r.pos/8:]
	if len(rest) >= 8 {
		return binary.LittleEndian.Uint64(rest) >> (r.pos % 8)
	}
	var word [8]byte
	copy(word[:], rest)
	return binary.LittleEndian.Uint64(word[:]) >> (r.pos % 8)
}

// Bits reads n bits, for n from 0 to 64.
func (r *Reader) Bits(n int) uint64 {
	if n > r.Left() {
		r.Fail()
		return 0
	}
	if n > 56 {
		low := r.Bits(32)
		return low | r.Bits(n-32)<<32
	}
	v := r.peek() & (1<<uint(n) - 1)
	r.pos += n
	return v
}

// Bool reads one bit.
func (r *Reader) Bool() bool { return r.Bits(1) == 1 }

// Uint reads what Writer.Uint wrote.
func (r *Reader) Uint() uint64 {
	n := 0
	if uint32(r.peek()) == 0 {
		r.Bits(32)
		n = 32
	}
	zeros := bits.TrailingZeros64(r.peek())
	n += zeros
	if n > 64 || zeros > 32 {
		r.Fail()
		return 0
	}
	r.Bits(zeros + 1)
	if n == 0 {
		return 0
	}
	return 1<<(n-1) | r.Bits(n-1)
}

// Count reads a Uint, and fails if it is above limit.
func (r *Reader) Count(limit int) int {
	v := r.Uint()
	if r.failed || v > uint64(limit) {
		r.Fail()
		return 0
	}
	return int(v)
}

// Int reads what Writer.Int wrote.
func (r *Reader) Int() int64 { return Unzigzag(r.Uint()) }

// Raw appends the next n bytes to dst.
func (r *Reader) Raw(dst []byte, n int) []byte {
	if n > r.Left()/8 {
		r.Fail()
		return dst
	}
	for range n {
		dst = append(dst, byte(r.Bits(8)))
	}
	return dst
}

// Zigzag maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ...
func Zigzag(v int64) uint64 { return uint64(v<<1 ^ v>>63) }

// Unzigzag undoes Zigzag.
func Unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }
