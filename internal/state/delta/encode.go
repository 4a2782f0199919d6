package delta

import (
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
)

// stride is how many unchanged elements are passed over with one comparison.
const stride = 64

func (c *Codec) writeGroup(s *shape, rows []row) {
	for _, col := range s.columns {
		c.columns.write(&c.w, col, rows)
	}
	for i := range s.lists {
		l := &s.lists[i]
		l.differ.reset()
		for j, r := range rows {
			if !l.same(r.now, r.newer) {
				l.differ.add(j)
			}
		}
		l.differ.write(&c.w)
		for j := range l.differ.all() {
			c.writeList(l, rows[j].field(l.offset))
		}
	}
}

func (c *Codec) writeList(l *list, r row) {
	switch kind := l.node.Kind; {
	case kind == schema.Table:
		c.writeTable(l, r)
	case keyed(l.node):
		c.writeKeyed(l, r)
	case kind == schema.Array:
		c.writeShared(l.elem, l.spans(r))
	case kind == schema.Slice:
		v := l.spans(r)
		c.w.Int(int64(v.now.len - v.newer.len))
		c.writeShared(l.elem, v)
	default:
		c.writeBytes(l, r)
	}
}

func (c *Codec) writeBytes(l *list, r row) {
	now, errNow := l.appendBytes(l.elem.text[0][:0], r.now)
	l.elem.text[0] = now
	newer, older, err := l.loadBaselines(r)
	if errNow != nil || err != nil {
		c.w.Int(-schema.MaxState - 1) // a length that no reader accepts
		return
	}
	c.w.Int(int64(len(now) - len(newer)))
	c.writeSpans(l.elem, spans{spanOfBytes(now), spanOfBytes(newer), spanOfBytes(older)})
}

func (c *Codec) writeSpans(s *shape, v spans) {
	s.changed.reset()
	for start, kept := 0, v.kept(); start < kept; start += stride {
		n, offset := min(stride, kept-start), uintptr(start)*s.size
		now, newer := unsafe.Add(v.now.first, offset), unsafe.Add(v.newer.first, offset)
		if s.flat && sameBytes(now, newer, uintptr(n)*s.size) {
			continue
		}
		for i := range n {
			if at := uintptr(i) * s.size; !s.same(unsafe.Add(now, at), unsafe.Add(newer, at)) {
				s.changed.add(start + i)
			}
		}
	}
	s.changed.write(&c.w)
	c.codeSpans(s, &v, (*Codec).writeGroup)
}

func (c *Codec) writeTable(l *list, r row) {
	n, s := l.node, l.elem
	issued := n.Issued(r.now)
	c.writeIssued(s, issued, n.Issued(r.newer))
	if v, ok := l.tableSpans(r); ok {
		c.w.Uint(0) // runs of rows removed
		c.w.Uint(0) // rows added
		c.writeShared(s, v)
		return
	}
	s.match(n, r)
	s.removed.write(&c.w)
	c.w.Uint(uint64(len(s.ids)))
	c.writeIDs(s.ids, issued)
	s.changed.write(&c.w)
	c.codeTable(s, (*Codec).writeGroup)
}

// match sorts the rows of a table by their IDs into removed, kept and added.
func (s *shape) match(n *schema.Node, r row) {
	s.kept, s.added, s.ids = s.kept[:0], s.added[:0], s.ids[:0]
	s.changed.reset()
	s.removed.reset()
	now, newer, older := n.Rows(r.now), n.Rows(r.newer), n.Rows(r.older)
	more, index := newer.Next(), 0
	for now.Next() {
		for ; more && newer.ID < now.ID; more, index = newer.Next(), index+1 {
			s.removed.add(index)
		}
		if newer.ID != now.ID {
			s.added, s.ids = append(s.added, row{now.Ptr, s.zero, s.zero}), append(s.ids, now.ID)
			continue
		}
		if !s.same(now.Ptr, newer.Ptr) {
			s.changed.add(len(s.kept))
		}
		s.kept = append(s.kept, row{now.Ptr, newer.Ptr, seek(&older, now.ID, newer.Ptr)})
		more, index = newer.Next(), index+1
	}
	for ; more; more, index = newer.Next(), index+1 {
		s.removed.add(index)
	}
}
