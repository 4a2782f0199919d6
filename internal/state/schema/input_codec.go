package schema

import (
	"unicode/utf8"
	"unsafe"

	"github.com/instep/instep/internal/base/bits"
)

// An inputPart is one number, slice or string of an input.
type inputPart struct {
	node   *Node
	offset uintptr // from the input, or from the element around it
	width  int     // in bits, of a number or of a count
	min    int64   // the least number
	max    uint64  // the greatest number or count
	press  bool    // it is a press, or lies within one
	elem   inputLayout
}

// An inputLayout lists the parts of a value in the order of its encoding.
type inputLayout []inputPart

// number returns the part's value, clamped, in two's complement.
func (p *inputPart) number(base unsafe.Pointer) uint64 {
	v := p.node.Load(unsafe.Add(base, p.offset))
	if p.node.Signed() {
		return uint64(min(max(int64(v), p.min), int64(p.max)))
	}
	return min(v, p.max)
}

func (p *inputPart) setNumber(base unsafe.Pointer, v uint64) {
	p.node.Store(unsafe.Add(base, p.offset), v)
}

// widen turns any code of the part's width into a number in its range.
func (p *inputPart) widen(code uint64) uint64 {
	if code <= p.max || p.min == 0 {
		return min(code, p.max)
	}
	return uint64(max(int64(code-1<<p.width), p.min))
}

func (p *inputPart) list(base unsafe.Pointer) *sliceHeader {
	return (*sliceHeader)(unsafe.Add(base, p.offset))
}

// count returns how many of the slice's elements are within its max.
func (p *inputPart) count(base unsafe.Pointer) int { return min(p.list(base).len, int(p.max)) }

func (p *inputPart) at(base unsafe.Pointer, i int) unsafe.Pointer {
	return p.node.Elem.nth(p.list(base).data, i)
}

// resize gives the slice n elements, of any value. Step may see the slice, so
// it must not show its history: it has no spare capacity, and is nil if empty.
func (p *inputPart) resize(base unsafe.Pointer, n int) {
	switch list := p.list(base); n {
	case 0:
		*list = sliceHeader{}
	case list.len:
		list.cap = n
	default:
		*list = sliceHeader{p.node.Elem.alloc(n), n, n}
	}
}

func (p *inputPart) string(base unsafe.Pointer) *string { return (*string)(unsafe.Add(base, p.offset)) }

// text returns the string cut to its max, between characters if it is UTF-8.
func (p *inputPart) text(base unsafe.Pointer) string {
	s, limit := *p.string(base), int(p.max)
	if len(s) <= limit {
		return s
	}
	for n := limit; n >= 0 && n > limit-utf8.UTFMax; n-- {
		if utf8.RuneStart(s[n]) {
			return s[:n]
		}
	}
	return s[:limit]
}

// bitLen returns how many bits write would write.
func (l inputLayout) bitLen(base unsafe.Pointer) (n int) {
	for i := range l {
		p := &l[i]
		n += p.width
		switch p.node.Kind {
		case String:
			n += 8 * len(p.text(base))
		case Slice:
			for j := range p.count(base) {
				n += p.elem.bitLen(p.at(base, j))
			}
		}
	}
	return n
}

func (l inputLayout) write(w *bits.Writer, base unsafe.Pointer) {
	for i := range l {
		switch p := &l[i]; p.node.Kind {
		case String:
			s := p.text(base)
			w.Bits(uint64(len(s)), p.width)
			for j := range len(s) {
				w.Bits(uint64(s[j]), 8)
			}
		case Slice:
			p.writeElements(w, base, p.count(base))
		default:
			w.Bits(p.number(base), p.width)
		}
	}
}

func (p *inputPart) writeElements(w *bits.Writer, base unsafe.Pointer, n int) {
	w.Bits(uint64(n), p.width)
	for i := range n {
		p.elem.write(w, p.at(base, i))
	}
}

// An inputReader reads bits as a bits.Reader does, from bytes that are followed
// by endless zeros.
type inputReader struct {
	b   []byte
	pos int // in bits
}

func (r *inputReader) take(n int) (v uint64) {
	for got, i := -(r.pos % 8), r.pos/8; got < n && i < len(r.b); got, i = got+8, i+1 {
		v |= uint64(r.b[i]) >> max(-got, 0) << max(got, 0)
	}
	r.pos += n
	return v & (1<<n - 1)
}

func (l inputLayout) read(r *inputReader, base unsafe.Pointer) {
	for i := range l {
		p := &l[i]
		v := p.widen(r.take(p.width))
		switch p.node.Kind {
		case String:
			var buf [MaxInput]byte
			text := buf[:v]
			for j := range text {
				text[j] = byte(r.take(8))
			}
			if s := p.string(base); *s != string(text) {
				*s = string(text)
			}
		case Slice:
			p.resize(base, int(v))
			for j := range int(v) {
				p.elem.read(r, p.at(base, j))
			}
		default:
			p.setNumber(base, v)
		}
	}
}

func (p *inputPart) zero(base unsafe.Pointer) {
	switch p.node.Kind {
	case String:
		*p.string(base) = ""
	case Slice:
		p.resize(base, 0)
	default:
		p.setNumber(base, 0)
	}
}

// isZero reports whether write would write only zeros.
func (l inputLayout) isZero(base unsafe.Pointer) bool {
	for i := range l {
		switch p := &l[i]; {
		case p.node.Kind.Scalar() && p.number(base) != 0,
			p.node.Kind == String && p.text(base) != "",
			p.node.Kind == Slice && p.count(base) > 0:
			return false
		}
	}
	return true
}

// hold copies all but presses and sums, deeply and clamped.
func (l inputLayout) hold(dst, src unsafe.Pointer) {
	for i := range l {
		switch p := &l[i]; {
		case p.press, p.node.Sum:
			p.zero(dst)
		case p.node.Kind.Scalar():
			p.setNumber(dst, p.number(src))
		case p.node.Kind == String:
			*p.string(dst) = p.text(src)
		default:
			from, n := p.list(src).data, p.count(src)
			if p.list(dst).data == from {
				p.zero(dst) // dst is src, or a shallow copy of it
			}
			p.resize(dst, n)
			for j := range n {
				p.elem.hold(p.at(dst, j), p.node.Elem.nth(from, j))
			}
		}
	}
}
