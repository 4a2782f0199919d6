package delta

import (
	"math"
	"slices"

	"github.com/instep/instep/internal/base/rowid"
	"github.com/instep/instep/internal/state/schema"
)

// readGroup undoes writeGroup. Each row starts as a copy of its newer baseline.
func (c *Codec) readGroup(s *shape, rows []row) {
	for _, col := range s.columns {
		c.columns.read(&c.r, col, rows)
	}
	for i := range s.lists {
		l := &s.lists[i]
		l.differ.read(&c.r, len(rows))
		for j := range l.differ.all() {
			if c.r.Err() != nil {
				return
			}
			c.readList(l, rows[j].field(l.offset))
		}
	}
}

func (c *Codec) readList(l *list, r row) {
	switch kind := l.node.Kind; {
	case kind == schema.Table:
		c.readTable(l, r)
	case keyed(l.node):
		c.readKeyed(l, r)
	case kind == schema.Array:
		c.readSpans(l.elem, l.spans(r))
	case kind == schema.Slice:
		c.dst.Resize(l.node, r.now, c.readLength(l.elem, l.node.Len(r.newer)))
		c.readSpans(l.elem, l.spans(r))
	default:
		c.readBytes(l, r)
	}
}

// readLength returns the length of a list, given its length in the baseline.
func (c *Codec) readLength(s *shape, was int) int {
	change := c.r.Int()
	if change < -int64(was) {
		c.r.Fail()
		return was
	}
	if change > 0 && !c.admit(s, uint64(change)) {
		return was
	}
	return was + int(change)
}

// admit reports whether to find memory for n new rows. There must be room for
// them in a state, and a bit left in the delta for each group of them.
func (c *Codec) admit(s *shape, n uint64) bool {
	switch {
	case n > uint64(c.room/s.least):
		c.fail(errTooLarge)
	case n > groupSize*uint64(c.r.Left()) && !s.silent():
		c.r.Fail()
	default:
		c.room -= int(n) * s.least
	}
	return c.r.Err() == nil
}

func (c *Codec) readBytes(l *list, r row) {
	newer, older, err := l.loadBaselines(r)
	c.fail(err)
	length := c.readLength(l.elem, len(newer))
	now := slices.Grow(l.elem.text[0][:0], length)[:length]
	l.elem.text[0] = now
	clear(now[copy(now, newer):])
	c.readSpans(l.elem, spans{spanOfBytes(now), spanOfBytes(newer), spanOfBytes(older)})
	switch {
	case c.r.Err() != nil:
	case l.node.Kind == schema.String:
		*(*string)(r.now) = string(now)
	default:
		c.fail(l.node.SetOpaque(r.now, now))
	}
}

func (c *Codec) readSpans(s *shape, v spans) {
	s.changed.read(&c.r, v.kept())
	c.codeSpans(s, &v, (*Codec).readGroup)
}

func (c *Codec) readTable(l *list, r row) {
	n, s := l.node, l.elem
	issued := c.readIssued(s, n.Issued(r.newer))
	s.removed.read(&c.r, n.Len(r.newer))
	count := c.r.Count(c.r.Left())
	if !c.admit(s, uint64(count)) {
		return
	}
	s.ids = slices.Grow(s.ids[:0], count)[:count]
	if !c.readIDs(s.ids, issued) {
		return
	}
	sameIDs := count == 0 && len(s.removed.gaps) == 0 && issued.Equal(n.Issued(r.newer))
	if v, ok := l.tableSpans(r); ok && sameIDs {
		c.readSpans(s, v)
		return
	}
	s.keep(n, r)
	s.added = s.added[:0]
	if !sameIDs {
		c.rebuild(l, r, issued)
	}
	s.changed.read(&c.r, len(s.kept))
	c.codeTable(s, (*Codec).readGroup)
}

// keep lists the rows of a table that were not removed, and their IDs.
func (s *shape) keep(n *schema.Node, r row) {
	s.kept, s.keptIDs = s.kept[:0], s.keptIDs[:0]
	now, newer, older := n.Rows(r.now), n.Rows(r.newer), n.Rows(r.older)
	index := 0
	keepUntil := func(end int) {
		for ; index < end && now.Next() && newer.Next(); index++ {
			s.kept = append(s.kept, row{now.Ptr, newer.Ptr, seek(&older, now.ID, newer.Ptr)})
			s.keptIDs = append(s.keptIDs, now.ID)
		}
	}
	for removed := range s.removed.all() {
		keepUntil(removed)
		now.Next()
		newer.Next()
		index++
	}
	keepUntil(math.MaxInt)
}

// rebuild makes the table hold the kept rows and, for each of s.ids, a zero one.
func (c *Codec) rebuild(l *list, r row, issued rowid.Issued) {
	n, s := l.node, l.elem
	c.rebuilt = true
	c.dst.ResetTable(n, r.now, issued)
	ids := s.ids
	addBelow := func(limit uint64) {
		for ; len(ids) > 0 && uint64(ids[0]) < limit; ids = ids[1:] {
			s.added = append(s.added, row{c.dst.AppendRow(n, r.now, ids[0]), s.zero, s.zero})
		}
	}
	for i, id := range s.keptIDs {
		addBelow(uint64(id))
		if !issued.Has(id) || len(ids) > 0 && ids[0] == id {
			c.r.Fail()
			return
		}
		to := c.dst.AppendRow(n, r.now, id)
		n.Elem.Move(to, s.kept[i].now)
		s.kept[i].now = to
	}
	addBelow(math.MaxUint64)
}
