package schema

import (
	"bytes"
	"unsafe"
)

// Equal reports whether the values at a and b have the same encoding.
func (n *Node) Equal(a, b unsafe.Pointer) bool {
	switch {
	case n.dense:
		return bytes.Equal(bytesAt(a, n.Size), bytesAt(b, n.Size))
	case n.Kind == Struct:
		for _, f := range n.Fields {
			if !f.Equal(f.At(a), f.At(b)) {
				return false
			}
		}
		return true
	case n.Kind == Array:
		return n.Elem.equalMany(a, b, n.Count)
	case n.Kind == Slice:
		x, y := (*sliceHeader)(a), (*sliceHeader)(b)
		return x.len == y.len && (x.data == y.data || n.Elem.equalMany(x.data, y.data, x.len))
	case n.Kind == String:
		return *(*string)(a) == *(*string)(b)
	case n.Kind == Table:
		if !n.Issued(a).Equal(n.Issued(b)) || n.Len(a) != n.Len(b) {
			return false
		}
		for x, y := n.Rows(a), n.Rows(b); x.Next() && y.Next(); {
			if x.ID != y.ID || !n.Elem.Equal(x.Ptr, y.Ptr) {
				return false
			}
		}
		return true
	}
	e := newEncoder()
	defer e.release()
	e.value(n, a)
	half := len(e.buf)
	e.value(n, b)
	return e.err == nil && bytes.Equal(e.buf[:half], e.buf[half:])
}

func (n *Node) equalMany(a, b unsafe.Pointer, count int) bool {
	if n.dense {
		size := uintptr(count) * n.Size
		return bytes.Equal(bytesAt(a, size), bytesAt(b, size))
	}
	for i := range count {
		if !n.Equal(n.nth(a, i), n.nth(b, i)) {
			return false
		}
	}
	return true
}
