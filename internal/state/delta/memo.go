package delta

import (
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/instep/instep/internal/base/bits"
	"github.com/instep/instep/internal/state/schema"
)

// minShared is the fewest elements that are worth a memo.
const minShared = 16

// memos hold the last few codes of a list that nobody owns. Seats mostly see such
// a list alike, and those whose links are alike have the same baselines too.
type memos struct {
	kept   [4]memo
	oldest int
}

type memo struct {
	key  memoKey
	code []byte
	bits int
}

// A memoKey is all that a list's code depends on. Were two lists ever to share a
// hash, the seat's checksum would show it, as it would any other desync.
type memoKey struct {
	slope             slope
	now, newer, older uint64
}

// newMemos returns nil for a list whose elements point elsewhere or have owners.
func newMemos(elem *schema.Node) *memos {
	if !elem.Flat || elem.Has&schema.TagOwner != 0 {
		return nil
	}
	return new(memos)
}

// writeShared is writeSpans, by way of the shape's memos if it has any.
func (c *Codec) writeShared(s *shape, v spans) {
	if s.memos == nil || v.now.len < minShared {
		c.writeSpans(s, v)
		return
	}
	hash := func(of span) uint64 { return xxhash.Sum64(unsafe.Slice((*byte)(of.first), uintptr(of.len)*s.size)) }
	m, known := s.memos.find(memoKey{c.columns.slope, hash(v.now), hash(v.newer), hash(v.older)})
	if !known {
		outer := c.w
		c.w.Reset(m.code[:0])
		c.writeSpans(s, v)
		m.bits = c.w.Len()
		m.code, c.w = c.w.Bytes(), outer
	}
	m.write(&c.w)
}

// find returns the memo for a key, or else one to fill in.
func (ms *memos) find(key memoKey) (m *memo, known bool) {
	for i := range ms.kept {
		if ms.kept[i].key == key {
			return &ms.kept[i], true
		}
	}
	m, ms.oldest = &ms.kept[ms.oldest], (ms.oldest+1)%len(ms.kept)
	m.key = key
	return m, false
}

func (m *memo) write(w *bits.Writer) {
	w.Raw(m.code[:m.bits/8])
	if rest := m.bits % 8; rest > 0 {
		w.Bits(uint64(m.code[m.bits/8]), rest)
	}
}
