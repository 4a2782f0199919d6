package flat

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"reflect"
	"unsafe"
)

// maxItems is the most items that Read takes in one slice, and bytes in one string.
const maxItems = 1 << 16

// A Resolver returns the size bytes that a reference leads to, or nil if there are none.
type Resolver func(reference uint64, size int) []byte

// Read sets the value at p from an image, and reuses the memory of its slices and strings.
// If resolve is nil, references are offsets in the image. The type cannot have a Table.
func Read(t *Type, p unsafe.Pointer, image []byte, resolve Resolver) error {
	if len(image) < t.Size {
		return fmt.Errorf("it has %d bytes, and a %v takes %d", len(image), t.Go, t.Size)
	}
	return reader{image, resolve}.value(t, p, image)
}

type reader struct {
	image   []byte
	resolve Resolver
}

// value sets the value at p from the start of b.
func (r reader) value(t *Type, p unsafe.Pointer, b []byte) error {
	switch t.Kind {
	case Bool:
		*(*bool)(p) = b[0] != 0
	case Struct:
		for _, f := range t.Fields {
			if f.Size == 0 {
				continue
			}
			if err := r.value(f, unsafe.Add(p, f.goOffset), b[f.Offset:]); err != nil {
				return err
			}
		}
	case Array:
		return r.items(t.Elem, p, t.Count, b)
	case Slice:
		items, count, err := r.follow(t, b, t.Elem.Size)
		if err != nil {
			return err
		}
		s := (*sliceHeader)(p)
		if count > s.cap {
			*s = sliceHeader{data: reflect.MakeSlice(t.Go, count, count).UnsafePointer(), cap: count}
		}
		s.len = count
		return r.items(t.Elem, s.data, count, items)
	case String:
		text, _, err := r.follow(t, b, 1)
		if s := (*string)(p); err == nil && *s != string(text) {
			*s = string(text)
		}
		return err
	default:
		copy(bytesAt(p, t.Size), b)
	}
	return nil
}

func (r reader) items(elem *Type, first unsafe.Pointer, count int, b []byte) error {
	for i := 0; i < count && elem.Size > 0; i++ {
		if err := r.value(elem, unsafe.Add(first, i*elem.goSize()), b[i*elem.Size:]); err != nil {
			return err
		}
	}
	return nil
}

// follow returns the items of the string or slice whose reference starts b.
func (r reader) follow(t *Type, b []byte, itemSize int) (items []byte, count int, err error) {
	at, n := binary.NativeEndian.Uint64(b), binary.NativeEndian.Uint64(b[word:])
	if n > maxItems {
		return nil, 0, fmt.Errorf("%s has %d items, and the most is %d", cmp.Or(t.Name, "a list"), n, maxItems)
	}
	switch size := int(n) * itemSize; {
	case size == 0:
		return nil, int(n), nil
	case r.resolve != nil:
		items = r.resolve(at, size)
	case size <= len(r.image) && at <= uint64(len(r.image)-size):
		items = r.image[at:][:size]
	}
	if items == nil {
		return nil, 0, fmt.Errorf("%s has %d items, and its pointer does not lead to them", cmp.Or(t.Name, "a list"), n)
	}
	return items, int(n), nil
}
