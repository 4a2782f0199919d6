package schema

import "unsafe"

// Size returns roughly the bytes that a copy of s takes in memory. That leaves out
// what const fields point to, since all copies share it. It does not look inside
// opaque fields, and visits only the rows that hold strings, slices or tables.
func (p *Plan) Size(s *State) int { return int(p.Root.Size) + p.Root.sizeBehind(s.Ptr, false) }

// SizeWithConst is Size, and what const fields point to.
func (p *Plan) SizeWithConst(s *State) int { return int(p.Root.Size) + p.Root.sizeBehind(s.Ptr, true) }

// sizeBehind returns the bytes that the value at p points to.
func (n *Node) sizeBehind(p unsafe.Pointer, withConst bool) (size int) {
	if n.Const && !withConst {
		return 0
	}
	switch n.Kind {
	case String:
		return n.Len(p)
	case Slice:
		size = n.Len(p) * int(n.Elem.Size)
	case Table:
		size = n.Len(p) * int(n.Elem.Size+4)
	}
	for _, f := range n.deep {
		size += f.sizeBehind(f.At(p), withConst)
	}
	if n.Elem != nil && !n.Elem.Flat {
		n.each(p, func(_ uint32, elem unsafe.Pointer) { size += n.Elem.sizeBehind(elem, withConst) })
	}
	return size
}
