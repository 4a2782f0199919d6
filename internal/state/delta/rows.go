package delta

import (
	"slices"
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
)

// A span is elements that lie side by side in memory.
type span struct {
	first unsafe.Pointer
	len   int
}

func spanOf(n *schema.Node, p unsafe.Pointer) span { return span{n.Index(p, 0), n.Len(p)} }

func (v span) at(s *shape, i int) unsafe.Pointer { return unsafe.Add(v.first, uintptr(i)*s.size) }

func spanOfBytes(b []byte) span { return span{unsafe.Pointer(unsafe.SliceData(b)), len(b)} }

// spans is an array, slice or string now and in both baselines. Its elements
// are matched by index.
type spans struct{ now, newer, older span }

func (l *list) spans(r row) spans {
	return spans{spanOf(l.node, r.now), spanOf(l.node, r.newer), spanOf(l.node, r.older)}
}

// tableSpans returns a table as spans, if it has the same IDs in all three
// states. That is the common case, and spares matching the rows one by one.
func (l *list) tableSpans(r row) (v spans, ok bool) {
	ids, now, ok := l.node.Packed(r.now)
	newerIDs, newer, newerOK := l.node.Packed(r.newer)
	olderIDs, older, olderOK := l.node.Packed(r.older)
	ok = ok && newerOK && olderOK && slices.Equal(ids, newerIDs) && slices.Equal(ids, olderIDs)
	return spans{span{now, len(ids)}, span{newer, len(ids)}, span{older, len(ids)}}, ok
}

// kept returns how many of the elements the newer baseline has too.
func (v *spans) kept() int { return min(v.now.len, v.newer.len) }

func (v *spans) row(s *shape, i int) row {
	offset := uintptr(i) * s.size
	r := row{unsafe.Add(v.now.first, offset), s.zero, s.zero}
	if i < v.newer.len {
		r.newer = unsafe.Add(v.newer.first, offset)
		r.older = r.newer
		if i < v.older.len {
			r.older = unsafe.Add(v.older.first, offset)
		}
	}
	return r
}

// A groupFunc writes or reads one group of rows.
type groupFunc func(*Codec, *shape, []row)

// codeSpans passes the changed elements to code in groups, and then the new ones.
func (c *Codec) codeSpans(s *shape, v *spans, code groupFunc) {
	s.group = s.group[:0]
	for i := range s.changed.all() {
		c.queue(s, v.row(s, i), code)
	}
	c.flush(s, code)
	for i := v.kept(); i < v.now.len && !s.silent(); i++ {
		c.queue(s, v.row(s, i), code)
	}
	c.flush(s, code)
}

// codeTable does the same for the rows in s.kept and s.added.
func (c *Codec) codeTable(s *shape, code groupFunc) {
	s.group = s.group[:0]
	for i := range s.changed.all() {
		c.queue(s, s.kept[i], code)
	}
	c.flush(s, code)
	for _, r := range s.added {
		c.queue(s, r, code)
	}
	c.flush(s, code)
}

func (c *Codec) queue(s *shape, r row, code groupFunc) {
	s.group = append(s.group, r)
	if len(s.group) == groupSize {
		c.flush(s, code)
	}
}

func (c *Codec) flush(s *shape, code groupFunc) {
	if len(s.group) > 0 {
		code(c, s, s.group)
		s.group = s.group[:0]
	}
}

// silent reports whether rows of this shape have nothing to send.
func (s *shape) silent() bool { return len(s.columns)+len(s.lists) == 0 }

// seek moves c on to the row with an ID and returns it, or else missing.
func seek(c *schema.Cursor, id uint32, missing unsafe.Pointer) unsafe.Pointer {
	for c.ID < id {
		if !c.Next() {
			return missing
		}
	}
	if c.ID > id {
		return missing
	}
	return c.Ptr
}

// loadBaselines returns the bytes of a string or opaque value in the baselines.
func (l *list) loadBaselines(r row) (newer, older []byte, err error) {
	text := &l.elem.text
	text[1], err = l.appendBytes(text[1][:0], r.newer)
	if err != nil || r.older == r.newer {
		return text[1], text[1], err
	}
	text[2], err = l.appendBytes(text[2][:0], r.older)
	return text[1], text[2], err
}

// appendBytes appends the bytes of a string or opaque value.
func (l *list) appendBytes(dst []byte, p unsafe.Pointer) ([]byte, error) {
	if l.node.Kind == schema.String {
		return append(dst, *(*string)(p)...), nil
	}
	return l.node.AppendOpaque(dst, p)
}
