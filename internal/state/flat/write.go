package flat

import (
	"encoding/binary"
	"unsafe"
)

// An Allocator frees the block old, if it is not nil, and returns one of size bytes that
// is aligned to 8 and never moves. For size 0 it returns nil.
type Allocator func(old []byte, size int) []byte

// A Writer makes images of one type in one block, which it reuses. It allocates only
// when an image outgrows the block.
//
// The root's const fields are written once for each block. So all the values that one
// Writer is given must be of one match.
type Writer struct {
	typ      *Type
	allocate Allocator
	block    []byte
	base     uint64 // added to each reference
	constEnd int    // where the const fields' data ends; 0 if the block does not have it yet
	used     int
}

// NewWriter returns a writer whose blocks come from allocate, or from Go's heap if that is nil.
func NewWriter(t *Type, allocate Allocator) *Writer { return &Writer{typ: t, allocate: allocate} }

// Write returns the image of the value at p. It is read-only, and good until the next call.
func (w *Writer) Write(p unsafe.Pointer) []byte {
	// A pass that overflows the block writes nothing past its end, and still counts the size.
	for w.pass(p); w.used > len(w.block); w.pass(p) {
		w.resize(w.used + w.used/2)
	}
	return w.block[:w.used]
}

// Free gives the block back.
func (w *Writer) Free() { w.resize(0) }

func (w *Writer) resize(size int) {
	w.constEnd = 0
	if w.allocate == nil {
		w.block = make([]byte, size)
		return
	}
	w.block = w.allocate(w.block, size)
	w.base = uint64(uintptr(unsafe.Pointer(unsafe.SliceData(w.block))))
}

func (w *Writer) pass(p unsafe.Pointer) {
	t := w.typ
	w.used = roundUp(max(t.Size, 1), word) // an image is never empty
	if t.Kind != Struct {
		w.value(t, p, 0)
		return
	}
	if w.constEnd == 0 {
		w.fields(t, p, true)
		w.constEnd = w.used
	}
	w.used = w.constEnd
	w.fields(t, p, false)
}

// fields writes those fields of the root that are const, or those that are not.
func (w *Writer) fields(root *Type, p unsafe.Pointer, constant bool) {
	for _, f := range root.Fields {
		if f.Const == constant && f.Size > 0 {
			w.value(f, unsafe.Add(p, f.goOffset), f.Offset)
		}
	}
}

// value writes the value at p to an offset in the block.
func (w *Writer) value(t *Type, p unsafe.Pointer, at int) {
	switch {
	case t.verbatim:
		w.put(at, bytesAt(p, t.Size))
	case t.Kind == Struct:
		for _, f := range t.Fields {
			if f.Size > 0 {
				w.value(f, unsafe.Add(p, f.goOffset), at+f.Offset)
			}
		}
	case t.Kind == Array:
		w.items(t.Elem, p, t.Count, at)
	case t.Kind == Slice:
		s := (*sliceHeader)(p)
		items := w.reserve(s.len * t.Elem.Size)
		w.putList(at, items, s.len)
		w.items(t.Elem, s.data, s.len, items)
	case t.Kind == String:
		s := *(*string)(p)
		items := w.reserve(len(s) + 1)
		w.putList(at, items, len(s))
		w.put(items, unsafe.Slice(unsafe.StringData(s), len(s)))
		w.put(items+len(s), []byte{0})
	case t.Kind == Table:
		w.table(t, p, at)
	}
}

func (w *Writer) items(elem *Type, first unsafe.Pointer, count, at int) {
	if elem.verbatim || elem.Size == 0 {
		w.put(at, bytesAt(first, count*elem.Size))
		return
	}
	for i := range count {
		w.value(elem, unsafe.Add(first, i*elem.goSize()), at+i*elem.Size)
	}
}

func (w *Writer) table(t *Type, p unsafe.Pointer, at int) {
	const idSize = 4
	count := t.table.Len(p)
	items, ids := w.reserve(count*t.Elem.Size), w.reserve(count*idSize)
	w.putList(at, items, count)
	w.putWord(at+listSize, w.base+uint64(ids))
	if packed, first, ok := t.table.Packed(p); ok {
		w.put(ids, bytesAt(unsafe.Pointer(unsafe.SliceData(packed)), count*idSize))
		w.items(t.Elem, first, count, items)
		return
	}
	rows := t.table.Rows(p)
	for i := 0; rows.Next(); i++ {
		var id [idSize]byte
		binary.NativeEndian.PutUint32(id[:], rows.ID)
		w.put(ids+i*idSize, id[:])
		w.value(t.Elem, rows.Ptr, items+i*t.Elem.Size)
	}
}

// reserve returns the offset of size more bytes.
func (w *Writer) reserve(size int) int {
	at := w.used
	w.used += roundUp(size, word)
	return at
}

func (w *Writer) put(at int, b []byte) {
	if at+len(b) <= len(w.block) {
		copy(w.block[at:], b)
	}
}

func (w *Writer) putWord(at int, v uint64) {
	if at+word <= len(w.block) {
		binary.NativeEndian.PutUint64(w.block[at:], v)
	}
}

func (w *Writer) putList(at, items, count int) {
	w.putWord(at, w.base+uint64(items))
	w.putWord(at+word, uint64(count))
}

// sliceHeader is a slice of any type.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func bytesAt(p unsafe.Pointer, size int) []byte { return unsafe.Slice((*byte)(p), size) }
