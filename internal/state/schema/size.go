package schema

import "unsafe"

// Size returns roughly the bytes that s takes in memory, const fields included.
// It does not look inside opaque fields, and visits only the rows that hold
// strings, slices or tables.
func (p *Plan) Size(s *State) int { return int(p.Root.Size) + p.Root.sizeBehind(s.Ptr) }

// sizeBehind returns the bytes that the value at p points to.
func (n *Node) sizeBehind(p unsafe.Pointer) (size int) {
	switch n.Kind {
	case String:
		return n.Len(p)
	case Slice:
		size = n.Len(p) * int(n.Elem.Size)
	case Table:
		size = n.Len(p) * int(n.Elem.Size+4)
	}
	for _, f := range n.deep {
		size += f.sizeBehind(f.At(p))
	}
	if n.Elem != nil && !n.Elem.Flat {
		n.each(p, func(_ uint32, elem unsafe.Pointer) { size += n.Elem.sizeBehind(elem) })
	}
	return size
}
