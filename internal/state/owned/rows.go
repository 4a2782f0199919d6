package owned

import (
	"cmp"
	"math"
	"slices"

	"github.com/instep/instep/internal/base/rowid"
)

// mergeSlice merges by index if the rows line up. If they do not, the result
// has truth's rows in truth's order, except that dst's own rows fill the places
// of truth's, and any left over go at the end.
func (o *Part) mergeSlice(n *node, s source, whose side) {
	dst, guess, truth := o.list(n, 0, s.dst, whose), o.list(n, 1, s.guess, whose), o.list(n, 2, s.truth, whose)
	if n.elem.lineUp(dst, truth) {
		if !n.elem.lineUp(guess, truth) {
			s.guess = nil
		}
		o.mergeByIndex(n, s, whose)
		return
	}

	// Nobody's rows stay as predicted only if all of them were guessed right.
	keepFree := s.guess != nil && n.elem.sameFree(guess, truth)
	paired := count(dst, holding) == count(truth, holding)
	own, guessed, free := queue(dst), queue(guess), queue(dst)
	merged := n.merged[:0]
	for i := range truth {
		switch t := &truth[i]; {
		case t.holds:
			d, g := own.next(holding), guessed.next(holding)
			if d == nil {
				continue
			}
			from := source{dst: d.at}
			d.used = true
			if paired {
				from.guess, from.truth = g.ptr(), t.at
			}
			merged = append(merged, from)
		case keepFree && isFree(t):
			if d := free.next(isFree); d != nil {
				merged, d.used = append(merged, source{dst: d.at}), true
			}
		default:
			merged = append(merged, source{truth: t.at})
		}
	}
	for i := range dst {
		if d := &dst[i]; !d.used && (d.holds || keepFree && isFree(d)) {
			merged = append(merged, source{dst: d.at})
		}
	}
	n.merged = merged

	o.dst.Resize(n.Node, s.dst, 0) // so that the old rows are not written over
	o.dst.Resize(n.Node, s.dst, len(merged))
	for i, from := range merged {
		o.place(n.elem, n.Index(s.dst, i), from, whose)
	}
}

// lineUp reports whether each index of two slices seems to be one row in both.
func (n *node) lineUp(a, b []row) bool {
	if len(a) != len(b) {
		return false
	}
	for i, x := range a {
		if y := b[i]; x.side != y.side && !n.alike(x.at, y.at) {
			return false
		}
	}
	return true
}

// sameFree reports whether nobody's rows are equal in two slices.
func (n *node) sameFree(a, b queue) bool {
	for {
		x, y := a.next(isFree), b.next(isFree)
		if x == nil || y == nil {
			return x == y
		}
		if !n.Equal(x.at, y.at) {
			return false
		}
	}
}

func (o *Part) mergeTable(n *node, s source, whose side) {
	dst, guess, truth := o.list(n, 0, s.dst, whose), o.list(n, 1, s.guess, whose), o.list(n, 2, s.truth, whose)
	n.merged = n.merged[:0]
	last := max(n.Issued(s.dst).Last, n.Issued(s.truth).Last)
	if s.guess != nil && count(guess, isOurs) == count(truth, isOurs) {
		o.graftRows(n, dst, guess, truth)
		last = o.graftSpawns(n, dst, n.Issued(s.dst).Last, n.Issued(s.guess).Last, n.Issued(s.truth).Last)
	} else {
		n.composeRows(dst, truth, last)
	}
	issued := rowid.Issued{Last: last}
	issued.Include(rowid.Issued{BySeat: n.Issued(s.dst).BySeat})
	issued.Include(rowid.Issued{BySeat: n.Issued(s.truth).BySeat})
	for _, from := range n.merged {
		if !issued.OfSeat(from.id) {
			issued.Last = max(issued.Last, from.id)
		}
	}
	slices.SortFunc(n.merged, func(a, b source) int { return cmp.Compare(a.id, b.id) })
	o.dst.ResetTable(n.Node, s.dst, issued)
	for _, from := range n.merged {
		o.place(n.elem, o.dst.AppendRow(n.Node, s.dst, from.id), from, whose)
	}
}

// graftRows lists truth's rows in n.merged. guess links each to a row of dst:
// truth's own rows are guess's in order, and dst has guess's IDs.
func (o *Part) graftRows(n *node, dst, guess, truth []row) {
	ownGuess, ownDst, restGuess, restDst := queue(guess), queue(dst), queue(guess), queue(dst)
	for i := range truth {
		t := &truth[i]
		var g, d *row
		if t.side == ours {
			g = ownGuess.next(isOurs)
			d = ownDst.seek(g.id)
		} else {
			g = restGuess.seek(t.id)
			if g != nil && g.side != ours {
				d = restDst.seek(t.id)
			} else {
				g = nil
			}
		}
		switch {
		case d != nil:
			d.used = true
			o.renumbered = o.renumbered || d.id != t.id
			from := source{d.at, g.at, t.at, t.id}
			if g.side != t.side {
				from.guess = nil
			}
			n.merged = append(n.merged, from)
		case g == nil || !t.holds && (t.side == theirs || g.side == theirs):
			n.merged = append(n.merged, source{truth: t.at, id: t.id})
		}
	}
}

// graftSpawns adds the rows that dst has spawned since guess, unless they are
// another seat's, with the IDs that they would have got had guess been truth.
// It returns the last ID given out.
func (o *Part) graftSpawns(n *node, dst []row, dstLast, guessLast, truthLast uint32) uint32 {
	moved := func(id uint32) uint64 { return uint64(truthLast) + uint64(max(id, guessLast)-guessLast) }
	for _, d := range dst {
		if d.used || d.side == theirs && !d.holds {
			continue
		}
		if d.id >= rowid.SeatBit && dstLast < rowid.SeatBit {
			if !slices.ContainsFunc(n.merged, func(s source) bool { return s.id == d.id }) {
				n.merged = append(n.merged, source{dst: d.at, id: d.id})
			}
			continue
		}
		id := moved(d.id)
		kept := d.id > guessLast && id <= math.MaxUint32
		if kept {
			n.merged = append(n.merged, source{dst: d.at, id: uint32(id)})
		}
		o.renumbered = o.renumbered || d.holds && (!kept || uint32(id) != d.id)
	}
	return uint32(min(moved(dstLast), math.MaxUint32))
}

// composeRows lists in n.merged dst's own rows and truth's others, by ID. Where
// an ID is ours in only one of them, either a row changed hands or the two gave
// that ID to different spawns; then ours moves above last.
func (n *node) composeRows(dst, truth []row, last uint32) {
	shared := n.elem.lastShared(dst, truth)
	for rest, others := dst, truth; len(rest) > 0 || len(others) > 0; {
		switch {
		case len(others) == 0 || len(rest) > 0 && rest[0].id < others[0].id:
			if d := &rest[0]; d.holds {
				n.merged, d.used = append(n.merged, source{dst: d.at, id: d.id}), true
			}
			rest = rest[1:]
			continue
		case len(rest) > 0 && rest[0].id == others[0].id:
			d, t := &rest[0], &others[0]
			rest = rest[1:]
			if (d.holds || t.holds) && (isOurs(d) == isOurs(t) || d.id < shared || n.elem.alike(d.at, t.at)) {
				n.merged, d.used = append(n.merged, source{dst: d.at, truth: t.at, id: t.id}), true
				others = others[1:]
				continue
			}
		}
		if t := &others[0]; !t.holds {
			n.merged = append(n.merged, source{truth: t.at, id: t.id})
		}
		others = others[1:]
	}
	for _, d := range dst {
		if d.holds && !d.used && last < math.MaxUint32 {
			last++
			n.merged = append(n.merged, source{dst: d.at, id: last})
		}
	}
}

// lastShared returns the highest ID that has one owner, not us, in both tables.
// Up to there, they gave out their IDs alike.
func (n *node) lastShared(a, b []row) uint32 {
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		switch x, y := a[i], b[j]; {
		case x.id > y.id:
			i--
		case x.id == y.id && x.side != ours && n.ownerOf(x.at) == n.ownerOf(y.at):
			return x.id
		default:
			j--
		}
	}
	return 0
}
