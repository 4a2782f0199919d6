package delta

import (
	"slices"

	"github.com/instep/instep/internal/state/schema"
)

// The elements of a slice with keys are coded against those with the same keys,
// wherever they were. So a slice that loses its head sends no more than a Table.
//
// s.sources has, for each element, its place in the newer baseline or -1. It is
// sent as stretches of elements that are all new, or were neighbours.

func keyed(n *schema.Node) bool { return n.Kind == schema.Slice && n.Elem.KeyField != nil }

func (c *Codec) writeKeyed(l *list, r row) {
	n, s := l.node, l.elem
	s.sources = append(s.sources[:0], s.keys.Match(n, r.now, r.newer)...)
	c.w.Int(int64(len(s.sources) - n.Len(r.newer)))
	for start, next := 0, 0; start < len(s.sources); {
		source, count := s.sources[start], 1
		for start+count < len(s.sources) && s.sources[start+count] == following(source, count) {
			count++
		}
		c.w.Uint(uint64(len(s.sources) - start - count))
		c.w.Bool(source >= 0)
		if source >= 0 {
			c.w.Int(int64(source - next))
			next = source + count
		}
		start += count
	}
	s.listKeyed(n, r)
	s.changed.reset()
	for i, kept := range s.kept {
		if !s.same(kept.now, kept.newer) {
			s.changed.add(i)
		}
	}
	s.changed.write(&c.w)
	c.codeTable(s, (*Codec).writeGroup)
}

// following returns the source of the element so many places into a stretch.
func following(source, places int) int {
	if source < 0 {
		return source
	}
	return source + places
}

func (c *Codec) readKeyed(l *list, r row) {
	n, s, was := l.node, l.elem, l.node.Len(r.newer)
	length := c.readLength(s, was)
	s.sources, s.used = s.sources[:0], slices.Grow(s.used[:0], was)[:was]
	clear(s.used)
	for next := 0; len(s.sources) < length && c.r.Err() == nil; {
		left := length - len(s.sources)
		source, count := -1, left-c.r.Count(left-1)
		if c.r.Bool() {
			start := int64(next) + c.r.Int()
			if start < 0 || start > int64(was-count) || slices.Contains(s.used[start:][:count], true) {
				c.r.Fail()
				return
			}
			source, next = int(start), int(start)+count
		}
		for i := range count {
			s.sources = append(s.sources, following(source, i))
			if source >= 0 {
				s.used[source+i] = true
			}
		}
	}
	if c.r.Err() != nil {
		return
	}
	old := spanOf(n, r.now)
	c.dst.Resize(n, r.now, 0) // so that the old elements are not written over
	c.dst.Resize(n, r.now, length)
	c.rebuilt = true
	for i, source := range s.sources {
		if source >= 0 {
			n.Elem.Move(n.Index(r.now, i), old.at(s, source))
		}
	}
	s.listKeyed(n, r)
	s.changed.read(&c.r, len(s.kept))
	c.codeTable(s, (*Codec).readGroup)
}

// listKeyed sorts the elements into kept and added, by s.sources.
func (s *shape) listKeyed(n *schema.Node, r row) {
	s.kept, s.added = s.kept[:0], s.added[:0]
	inOlder := s.keys.Match(n, r.newer, r.older)
	for i, source := range s.sources {
		if source < 0 {
			s.added = append(s.added, row{n.Index(r.now, i), s.zero, s.zero})
			continue
		}
		kept := row{n.Index(r.now, i), n.Index(r.newer, source), n.Index(r.newer, source)}
		if inOlder[source] >= 0 {
			kept.older = n.Index(r.older, inOlder[source])
		}
		s.kept = append(s.kept, kept)
	}
}
