package delta

import (
	"math"
	"slices"

	"github.com/instep/instep/internal/base/rowid"
)

// firstAddFor says that a table has used AddFor and its baseline has not. It
// stands where the change in the last ID does, which is never this large.
const firstAddFor = 1 << 32

// writeIssued writes which IDs a table has given out.
func (c *Codec) writeIssued(s *shape, now, was rowid.Issued) {
	if len(was.BySeat) == 0 && len(now.BySeat) > 0 {
		c.w.Int(firstAddFor)
	}
	c.w.Int(int64(now.Last) - int64(was.Last))
	if len(was.BySeat)+len(now.BySeat) == 0 {
		return
	}
	c.w.Int(int64(len(now.BySeat) - len(was.BySeat)))
	s.changed.reset()
	for seat, n := range now.BySeat {
		if n != was.Count(seat) {
			s.changed.add(seat)
		}
	}
	s.changed.write(&c.w)
	for seat := range s.changed.all() {
		c.w.Int(int64(now.BySeat[seat]) - int64(was.Count(seat)))
	}
}

// readIssued undoes writeIssued. After a failure it returns the zero value.
func (c *Codec) readIssued(s *shape, was rowid.Issued) (now rowid.Issued) {
	add := func(to uint32, change, most int64) uint32 {
		if change < -int64(to) || change > most-int64(to) {
			c.r.Fail()
			return 0
		}
		return to + uint32(change)
	}
	change, bySeat := c.r.Int(), len(was.BySeat) > 0
	if !bySeat && change == firstAddFor {
		change, bySeat = c.r.Int(), true
	}
	now.Last = add(was.Last, change, math.MaxUint32)
	if bySeat {
		s.counts = s.counts[:0]
		for seat := range add(uint32(len(was.BySeat)), c.r.Int(), rowid.Seats) {
			s.counts = append(s.counts, was.Count(int(seat)))
		}
		s.changed.read(&c.r, len(s.counts))
		for seat := range s.changed.all() {
			s.counts[seat] = add(s.counts[seat], c.r.Int(), rowid.MaxCount)
		}
		now.BySeat = s.counts
	}
	if c.r.Err() != nil || !now.Valid() {
		c.r.Fail()
		return rowid.Issued{}
	}
	return now
}

// series returns the IDs that one counter of a table has given out: those above
// base, up to last. Series 0 is Add's, and series s+1 is seat s's.
func series(issued rowid.Issued, i int) (base, last uint32) {
	if i == 0 {
		return 0, issued.Last
	}
	return rowid.For(i-1, 0), rowid.For(i-1, issued.BySeat[i-1])
}

// writeIDs writes the IDs of new rows from the highest down, so that rows just
// spawned take a bit or two each.
func (c *Codec) writeIDs(ids []uint32, issued rowid.Issued) {
	at := len(issued.BySeat)
	base, most := series(issued, at)
	for _, id := range slices.Backward(ids) {
		if len(issued.BySeat) > 0 {
			from := at
			for id <= base {
				at--
				base, most = series(issued, at)
			}
			c.w.Uint(uint64(from - at))
		}
		c.w.Uint(uint64(most - id))
		most = id - 1
	}
}

// readIDs undoes writeIDs, and reports whether all is well so far.
func (c *Codec) readIDs(ids []uint32, issued rowid.Issued) bool {
	at := len(issued.BySeat)
	base, most := series(issued, at)
	for i := len(ids) - 1; i >= 0; i-- {
		if len(issued.BySeat) > 0 {
			if down := c.r.Uint(); down > uint64(at) {
				c.r.Fail()
			} else if down > 0 {
				at -= int(down)
				base, most = series(issued, at)
			}
		}
		gap := c.r.Uint()
		if gap >= uint64(most-base) {
			c.r.Fail()
			break
		}
		ids[i] = most - uint32(gap)
		most = ids[i] - 1
	}
	return c.r.Err() == nil
}
