package schema

import "unsafe"

// copyMode says how far a copy follows pointers.
type copyMode uint8

const (
	shareConst copyMode = iota // deep, but const fields are shared
	cloneConst                 // deep throughout
	shareAll                   // as Go's assignment
)

// CopyNode makes the value at dst, which is in s, a deep copy of the one at src.
// Const fields are shared; if that changes them, Seal s.
func (s *State) CopyNode(n *Node, dst, src unsafe.Pointer) { s.copy(n, dst, src, shareConst) }

// Move assigns the value at src to dst without copying the slices and tables in
// it. Both must be in one state, and src must not be used again.
func (n *Node) Move(dst, src unsafe.Pointer) { (*State)(nil).copy(n, dst, src, shareAll) }

// copy allows dst to be src. It writes pointers as pointers and never as bytes,
// since the garbage collector has to see them move.
func (s *State) copy(n *Node, dst, src unsafe.Pointer, mode copyMode) {
	if n.Flat {
		copy(bytesAt(dst, n.Size), bytesAt(src, n.Size))
		return
	}
	if n.Const && mode == shareConst {
		mode = shareAll
	}
	switch n.Kind {
	case Struct:
		for _, sp := range n.spans {
			copy(bytesAt(unsafe.Add(dst, sp.offset), sp.size), bytesAt(unsafe.Add(src, sp.offset), sp.size))
		}
		for _, f := range n.deep {
			s.copy(f, f.At(dst), f.At(src), mode)
		}
		for _, f := range n.scratch {
			if f.inList { // the memory may have been another row's
				f.Zero(f.At(dst))
			}
		}
	case Array:
		s.copyMany(n.Elem, dst, src, n.Count, mode)
	case String:
		*(*string)(dst) = *(*string)(src)
	case Slice:
		from := *(*sliceHeader)(src)
		to := from
		if mode != shareAll {
			to = s.newSlice(n, from.len)
			s.copyMany(n.Elem, to.data, from.data, from.len, mode)
		}
		*(*sliceHeader)(dst) = to
	case Table:
		if from := *(**store)(src); from == nil || mode == shareAll {
			*(**store)(dst) = from
		} else {
			s.copyRows(n.Elem, s.openTable(n, dst, from.len()), from, mode)
		}
	case Opaque:
		if mode == shareAll {
			n.value(dst).Set(n.value(src))
		} else {
			s.copyOpaque(n, dst, src)
		}
	}
}

func (s *State) copyMany(n *Node, dst, src unsafe.Pointer, count int, mode copyMode) {
	if n.Flat {
		size := uintptr(count) * n.Size
		copy(bytesAt(dst, size), bytesAt(src, size))
		return
	}
	for i := range count {
		s.copy(n, n.nth(dst, i), n.nth(src, i), mode)
	}
}

// copyRows packs the live rows of from into an empty store with room for them.
func (s *State) copyRows(elem *Node, to, from *store, mode copyMode) {
	to.issued.Include(from.issued)
	for slot, count := from.run(elem, 0); count > 0; slot, count = from.run(elem, slot+count) {
		to.ids = append(to.ids, from.ids[slot:slot+count]...)
		s.copyMany(elem, elem.nth(to.rows.data, to.rows.len), from.row(elem, slot), count, mode)
		to.rows.len += count
	}
}

// Resize sets the length of the Slice at p, which is in s. Elements that remain
// keep their values but may move, and new ones are zero. The old array is left
// as it is.
func (s *State) Resize(n *Node, p unsafe.Pointer, length int) {
	h := (*sliceHeader)(p)
	if length > 0 && length <= h.len {
		h.len, h.cap = length, length
		return
	}
	to, kept := s.newSlice(n, length), min(h.len, length)
	s.copyMany(n.Elem, to.data, h.data, kept, shareAll)
	if length > kept {
		n.Elem.zeroMany(n.Elem.nth(to.data, kept), length-kept)
	}
	*h = to
}

// Zero sets the value at p to zero. It never writes through a slice or table.
func (n *Node) Zero(p unsafe.Pointer) {
	switch {
	case n.Flat:
		clear(bytesAt(p, n.Size))
	case n.Kind == Struct:
		for _, f := range n.Fields {
			f.Zero(f.At(p))
		}
		for _, f := range n.scratch {
			f.Zero(f.At(p))
		}
	case n.Kind == Array:
		n.Elem.zeroMany(p, n.Count)
	case n.Kind == String:
		*(*string)(p) = ""
	case n.Kind == Slice:
		*(*sliceHeader)(p) = sliceHeader{}
	case n.Kind == Table:
		*(**store)(p) = nil
	default:
		n.value(p).SetZero()
	}
}

func (n *Node) zeroMany(first unsafe.Pointer, count int) {
	if n.Flat {
		clear(bytesAt(first, uintptr(count)*n.Size))
		return
	}
	for i := range count {
		n.Zero(n.nth(first, i))
	}
}

// Detach copies into s's own memory each slice that points outside it. Step may
// have kept a slice of its frame, whose memory the next Step overwrites.
func (p *Plan) Detach(s *State) { s.detach(p.Root, s.Ptr) }

func (s *State) detach(n *Node, p unsafe.Pointer) {
	if !n.Holds(Slice) || n.Const {
		return
	}
	switch {
	case n.Kind == Struct:
		for _, f := range n.deep {
			s.detach(f, f.At(p))
		}
	case n.Kind == Slice && !s.owns(n, (*sliceHeader)(p).data):
		s.CopyNode(n, p, p)
	case !n.Elem.Holds(Slice):
	case n.Kind == Table:
		for c := n.Rows(p); c.Next(); {
			s.detach(n.Elem, c.Ptr)
		}
	default:
		for i := range n.Len(p) {
			s.detach(n.Elem, n.Index(p, i))
		}
	}
}
