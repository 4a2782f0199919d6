package schema

import (
	"encoding"
	"reflect"
	"unsafe"
)

// binaryValue is what a field tagged opaque has to be, or point to.
type binaryValue interface {
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

func isBinaryValue(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer {
		t = reflect.PointerTo(t)
	}
	return t.Implements(reflect.TypeFor[binaryValue]())
}

// AppendOpaque appends the bytes that encode an Opaque value: what AppendBinary
// gives, and before that, if the field is a pointer, a 1. A nil pointer has no
// bytes. On an error it appends nothing.
func (n *Node) AppendOpaque(dst []byte, p unsafe.Pointer) (out []byte, err error) {
	defer n.wrapFailure("AppendBinary", &err)
	out = dst
	v := reflect.NewAt(n.Type, p)
	if n.Type.Kind() == reflect.Pointer {
		v = v.Elem()
		if v.IsNil() {
			return dst, nil
		}
		dst = append(dst, 1)
	}
	dst, err = v.Interface().(binaryValue).AppendBinary(dst)
	if err != nil {
		return out, err
	}
	return dst, nil
}

// SetOpaque sets an Opaque value from what AppendOpaque gave. UnmarshalBinary is
// always called on a zero value, so that a copy is no different from a state
// restored elsewhere, and shares nothing with the value that was there.
func (n *Node) SetOpaque(p unsafe.Pointer, b []byte) (err error) {
	defer n.wrapFailure("UnmarshalBinary", &err)
	n.Zero(p)
	v := reflect.NewAt(n.Type, p)
	if n.Type.Kind() == reflect.Pointer {
		if len(b) == 0 {
			return nil
		}
		if b[0] != 1 {
			return errNotCanonical
		}
		v, b = v.Elem(), b[1:]
		v.Set(reflect.New(n.Type.Elem()))
	}
	return v.Interface().(binaryValue).UnmarshalBinary(b)
}

// wrapFailure must be deferred. It names the field in an error or a panic of its method.
func (n *Node) wrapFailure(method string, err *error) {
	if r := recover(); r != nil {
		*err = n.errorf("%s panicked: %v", method, r)
	} else if *err != nil {
		*err = n.errorf("%s: %w", method, *err)
	}
}

func (s *State) copyOpaque(n *Node, dst, src unsafe.Pointer) {
	var err error
	s.transit, err = n.AppendOpaque(s.transit[:0], src)
	if err == nil {
		err = n.SetOpaque(dst, s.transit)
	}
	if err != nil {
		n.Zero(dst)
		s.err = err
	}
}
