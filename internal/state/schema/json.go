package schema

import (
	"encoding/json"
	"fmt"
	"strconv"
	"unsafe"

	"github.com/instep/instep/fixed"
)

// AppendJSON appends s as JSON, for people and pages to read. Fields go by
// their Go names, exported or not. An Angle is in degrees, a Table is an object
// with IDs for keys, a Rand is a string in hex, and an opaque field is one in
// base64, or null.
func (p *Plan) AppendJSON(dst []byte, s *State) []byte { return p.Root.AppendJSON(dst, s.Ptr) }

// AppendJSON appends the value at p as JSON.
func (n *Node) AppendJSON(dst []byte, p unsafe.Pointer) []byte {
	switch {
	case n.Kind == Rand:
		return append(n.appendScalar(append(dst, '"'), p), '"')
	case n.Kind.Scalar():
		return n.appendScalar(dst, p)
	case n.Kind == String:
		return appendMarshaled(dst, *(*string)(p))
	case n.Kind == Opaque:
		b, _ := n.AppendOpaque(nil, p) // null if it fails; Encode says why
		return appendMarshaled(dst, b)
	case n.Kind == Array || n.Kind == Slice:
		dst = append(dst, '[')
		for i := range n.Len(p) {
			dst = append(n.Elem.AppendJSON(dst, n.Index(p, i)), ',')
		}
		return closeList(dst, ']')
	}
	dst = append(dst, '{')
	for _, f := range n.Fields {
		dst = append(append(append(dst, '"'), f.Name...), `":`...)
		dst = append(f.AppendJSON(dst, f.At(p)), ',')
	}
	if n.Kind == Table {
		for c := n.Rows(p); c.Next(); {
			dst = append(strconv.AppendUint(append(dst, '"'), uint64(c.ID), 10), `":`...)
			dst = append(n.Elem.AppendJSON(dst, c.Ptr), ',')
		}
	}
	return closeList(dst, '}')
}

// closeList puts a bracket in the place of the last item's comma.
func closeList(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

func appendMarshaled[T string | []byte](dst []byte, v T) []byte {
	b, _ := json.Marshal(v) // it cannot fail on these types
	return append(dst, b...)
}

func (n *Node) appendScalar(dst []byte, p unsafe.Pointer) []byte {
	switch v := n.Load(p); n.Kind {
	case Bool:
		return strconv.AppendBool(dst, v != 0)
	case Int:
		return strconv.AppendInt(dst, int64(v), 10)
	case Num:
		return append(dst, fixed.Num(v).String()...)
	case Angle:
		return append(dst, fixed.Angle(v).String()...)
	case Rand:
		return fmt.Appendf(dst, "0x%016x", v)
	default:
		return strconv.AppendUint(dst, v, 10)
	}
}
