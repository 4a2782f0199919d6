package schema

import (
	"encoding/binary"
	"fmt"
	"sync"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// Encode appends the canonical encoding of s, which docs/internals/encoding.md specifies.
// On an error it appends nothing.
func (p *Plan) Encode(dst []byte, s *State) ([]byte, error) {
	if s.err != nil {
		return dst, s.err
	}
	out, err := p.Root.Append(dst, s.Ptr)
	if err != nil {
		return out, err
	}
	out = appendPast(out, s.Past)
	if size := len(out) - len(dst); size > MaxState {
		return dst, TooLargeError(size)
	}
	return out, nil
}

// A TooLargeError is the size of an encoded state that is over MaxState.
type TooLargeError uint64

func (size TooLargeError) Error() string {
	return fmt.Sprintf("the state takes %d bytes, and the most is %d (16 MiB): keep less in it", uint64(size), MaxState)
}

// Append appends the canonical encoding of the value at p.
func (n *Node) Append(dst []byte, p unsafe.Pointer) ([]byte, error) {
	e := encoder{buf: dst}
	e.value(n, p)
	if size := len(e.buf) - len(dst); size > MaxState {
		return dst, TooLargeError(size)
	}
	if e.err != nil {
		return dst, e.err
	}
	return e.buf, nil
}

// Hash returns the XXH64 of the encoding of s. If the type has const fields,
// their cached hash is put first, and they are left out of the rest.
func (p *Plan) Hash(s *State) uint64 {
	e := newHasher()
	defer e.release()
	if p.Root.Has&TagConst != 0 {
		e.buf = binary.LittleEndian.AppendUint64(e.buf, s.constHash)
	}
	for _, r := range s.Past {
		e.buf = binary.LittleEndian.AppendUint64(e.buf, r.hash)
	}
	e.part(p.Root, s.Ptr, false)
	return e.sum()
}

func (p *Plan) hashConst(s *State) uint64 {
	e := newHasher()
	defer e.release()
	e.part(p.Root, s.Ptr, true)
	return e.sum()
}

// encoder writes an encoding to buf, or through buf to a hash.
type encoder struct {
	buf     []byte
	err     error
	hashing bool
	hash    xxhash.Digest
}

// chunk is how many bytes are gathered before they are hashed: enough to hide
// the cost of a call, and few enough to stay in the first-level cache.
const chunk = 8 << 10

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// newEncoder returns an encoder from a pool. Call release to give it back.
func newEncoder() *encoder {
	e := encoders.Get().(*encoder)
	*e = encoder{buf: e.buf[:0]}
	return e
}

func newHasher() *encoder {
	e := newEncoder()
	e.hashing = true
	e.hash.Reset()
	return e
}

func (e *encoder) release() { encoders.Put(e) }

func (e *encoder) flush() {
	_, _ = e.hash.Write(e.buf) // it never fails
	e.buf = e.buf[:0]
}

func (e *encoder) sum() uint64 {
	e.flush()
	return e.hash.Sum64()
}

func (e *encoder) flushIfFull() {
	if e.hashing && len(e.buf) >= chunk {
		e.flush()
	}
}

func (e *encoder) write(b []byte) {
	if e.hashing && len(b) >= 512 { // long enough to hash where it lies
		e.flush()
		_, _ = e.hash.Write(b)
		return
	}
	e.buf = append(e.buf, b...)
	e.flushIfFull()
}

func (e *encoder) uint32(v uint32) { e.buf = binary.LittleEndian.AppendUint32(e.buf, v) }

// part writes only the const fields of a value, or only the others.
func (e *encoder) part(n *Node, p unsafe.Pointer, consts bool) {
	switch {
	case n.Const || n.Has&TagConst == 0:
		if n.Const == consts {
			e.value(n, p)
		}
	case n.Kind == Array:
		for i := range n.Count {
			e.part(n.Elem, n.Index(p, i), consts)
		}
	default:
		for _, f := range n.Fields {
			e.part(f, f.At(p), consts)
		}
	}
}

func (e *encoder) value(n *Node, p unsafe.Pointer) {
	switch {
	case n.dense:
		e.write(bytesAt(p, n.Size))
	case n.Kind == Struct:
		for _, f := range n.Fields {
			e.value(f, f.At(p))
		}
	case n.Kind == Array:
		e.values(n.Elem, p, n.Count)
	case n.Kind == Slice:
		h := (*sliceHeader)(p)
		e.uint32(uint32(h.len))
		e.values(n.Elem, h.data, h.len)
	case n.Kind == String:
		s := *(*string)(p)
		e.uint32(uint32(len(s)))
		e.write(unsafe.Slice(unsafe.StringData(s), len(s)))
	case n.Kind == Table:
		e.table(n.Elem, storeAt(p))
	default:
		e.opaque(n, p)
	}
}

func (e *encoder) values(n *Node, first unsafe.Pointer, count int) {
	if n.dense {
		e.write(bytesAt(first, uintptr(count)*n.Size))
		return
	}
	if n.moves != nil {
		e.pack(n, first, count)
		return
	}
	for i := range count {
		e.value(n, n.nth(first, i))
	}
}

// hasSeatCounts marks a table that has used AddFor. It is set in the place of
// the count of rows, which is never that large.
const hasSeatCounts = 1 << 31

// table writes all IDs before all rows, so that both are long runs of memory.
func (e *encoder) table(elem *Node, t *store) {
	e.uint32(t.issued.Last)
	if counts := t.issued.BySeat; len(counts) == 0 {
		e.uint32(uint32(t.len()))
	} else {
		e.uint32(hasSeatCounts | uint32(len(counts)))
		e.write(bytesAt(unsafe.Pointer(&counts[0]), 4*uintptr(len(counts))))
		e.uint32(uint32(t.len()))
	}
	for slot, count := t.run(elem, 0); count > 0; slot, count = t.run(elem, slot+count) {
		e.write(bytesAt(unsafe.Pointer(&t.ids[slot]), 4*uintptr(count)))
	}
	for slot, count := t.run(elem, 0); count > 0; slot, count = t.run(elem, slot+count) {
		e.values(elem, t.row(elem, slot), count)
	}
}

func (e *encoder) opaque(n *Node, p unsafe.Pointer) {
	e.uint32(0)
	start := len(e.buf)
	var err error
	e.buf, err = n.AppendOpaque(e.buf, p)
	if err != nil {
		e.err = err
	}
	binary.LittleEndian.PutUint32(e.buf[start-4:], uint32(len(e.buf)-start))
	e.flushIfFull()
}
