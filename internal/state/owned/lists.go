package owned

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/instep/instep/internal/base/rowid"
	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

// link lists the rows of dst and truth, points those that are one thing at each
// other, and marks the rows of dst that the result takes from it.
func (o *Part) link(n *node, s source, whose side) (dst, truth []row) {
	dst, truth = o.list(n, 0, s.dst, whose), o.list(n, 2, s.truth, whose)
	for _, p := range n.elem.kind.Match(n.Node, s.truth, s.dst, &o.gap) {
		truth[p.I].twin, dst[p.J].twin = &dst[p.J], &truth[p.I]
	}
	for i := range dst {
		d := &dst[i]
		d.kept = d.holds || d.twin != nil && d.twin.holds
		if o.composing() && (d.kept || len(o.crossing.was) > 0) {
			o.nameRow(n, s, d)
		}
	}
	return dst, truth
}

// rowSource returns the source of a row of dst that is kept.
func (s source) rowSource(d *row) source {
	in := source{dst: d.at, id: d.id, name: d.name, same: true, quiet: d.quiet}
	if t := d.twin; t != nil {
		in.truth, in.guess = t.at, t.guess
	}
	return in
}

// mergeArray merges slot by slot. If keys show that things have changed their
// slots, it goes by those.
func (o *Part) mergeArray(n *node, s source, whose side) {
	if n.elem.Kind != schema.Struct || !n.nested && !identity.Named(n.Node) {
		o.mergeByIndex(n, s, whose)
		return
	}
	dst, truth := o.link(n, s, whose)
	if slices.ContainsFunc(dst, func(d row) bool { return d.twin != nil && d.twin.index != d.index }) {
		o.mergeMovedSlots(n, s, whose, dst, truth)
		return
	}
	for i := range dst {
		in := s.element(n, i)
		in.same = dst[i].twin != nil
		if key := n.elem.KeyField; key != nil && s.guess != nil && (!in.same || !key.Equal(key.At(in.guess), key.At(in.truth))) {
			in.guess = nil
		}
		if n.elem.KeyField != nil && !in.same && !dst[i].holds && !truth[i].holds {
			o.dst.CopyNode(n.elem.Node, in.dst, in.truth)
		} else {
			o.merge(n.elem, in, whose)
		}
	}
}

// mergeMovedSlots gives each thing its slot in truth. One that truth lacks gets
// a slot that is unused, or else takes the one that it has in dst.
func (o *Part) mergeMovedSlots(n *node, s source, whose side, dst, truth []row) {
	if !o.composing() {
		o.failed = true
		return
	}
	key := n.elem.KeyField
	slots := n.merged[:0]
	for i := range truth {
		switch t := &truth[i]; {
		case t.twin != nil && t.twin.kept:
			slots = append(slots, s.rowSource(t.twin))
		case t.holds:
			slots = append(slots, source{})
		default:
			slots = append(slots, source{truth: t.at})
		}
	}
	unused := func(in source) bool { return in.dst == nil && (in.truth == nil || key.Load(key.At(in.truth)) == 0) }
	for i := range dst {
		if d := &dst[i]; d.kept && d.twin == nil {
			slot := i
			if free := slices.IndexFunc(slots, unused); free >= 0 && !unused(slots[i]) {
				slot = free
			}
			slots[slot] = s.rowSource(d)
		}
	}
	n.merged = slots

	// The slots are read from a copy, since they are written in place.
	if n.spare == nil {
		n.spare = n.newValue()
	}
	n.Move(n.spare, s.dst)
	for i, from := range slots {
		slot := n.Index(s.dst, i)
		if from.dst != nil {
			from.dst = unsafe.Add(n.spare, uintptr(from.dst)-uintptr(s.dst))
		}
		n.elem.Zero(slot)
		if from.dst != nil || from.truth != nil {
			o.place(n.elem, slot, from, whose)
		} else if owner := n.elem.OwnerField; owner != nil {
			owner.Store(owner.At(slot), noSeat)
		}
	}
}

func (o *Part) mergeByIndex(n *node, s source, whose side) {
	for i := range n.Len(s.dst) {
		o.merge(n.elem, s.element(n, i), whose)
	}
}

// mergeSlice gives the slice truth's rows in truth's order, except that the rows
// kept from dst fill the places of the seat's own, and any left over go at the end.
func (o *Part) mergeSlice(n *node, s source, whose side) {
	if !n.nested {
		if length := n.Len(s.truth); n.Len(s.dst) == length && n.Len(s.guess) == length && !identity.Named(n.Node) {
			o.mergeByIndex(n, s, whose)
		} else {
			o.dst.CopyNode(n.Node, s.dst, s.truth)
		}
		return
	}
	dst, truth := o.link(n, s, whose)
	keepFree := s.guess != nil && o.linkGuess(n, s, whose, dst, truth)
	kept, free := queue(dst), queue(dst)
	isFreeInDst := func(r *row) bool { return keepFree && isFree(r) && !r.kept }
	merged := n.merged[:0]
	for i := range truth {
		var d *row
		switch t := &truth[i]; {
		case t.holds || t.twin != nil && t.twin.kept:
			d = kept.next(isKept)
		case keepFree && isFree(t):
			d = free.next(isFreeInDst)
			if d != nil {
				d.twin = nil // it stays as predicted
			}
		default:
			merged = append(merged, source{truth: t.at})
		}
		if d != nil {
			merged, d.placed = append(merged, s.rowSource(d)), true
		}
	}
	for i := range dst {
		if d := &dst[i]; !d.placed && (d.kept || isFreeInDst(d)) {
			merged = append(merged, s.rowSource(d))
		}
	}
	n.merged = merged

	o.dst.Resize(n.Node, s.dst, 0) // so that the old rows are not written over
	o.dst.Resize(n.Node, s.dst, len(merged))
	for i, from := range merged {
		o.place(n.elem, n.Index(s.dst, i), from, whose)
	}
}

// linkGuess gives the seat's rows of a slice their guesses, which Same has found
// in the same order. It reports whether all of nobody's rows were guessed right.
func (o *Part) linkGuess(n *node, s source, whose side, dst, truth []row) bool {
	// Without keys, a row that was gained or lost cannot be told from one that changed hands.
	if !identity.Named(n.Node) && count(dst, holding) != count(truth, holding) {
		o.failed = true
	}
	guess := o.list(n, 1, s.guess, whose)
	own, free, right := queue(guess), queue(guess), true
	for i := range truth {
		if t := &truth[i]; t.holds {
			t.guess = own.next(holding).ptr()
		} else if isFree(t) {
			g := free.next(isFree)
			right = right && g != nil && n.elem.Equal(g.at, t.at)
		}
	}
	return right && free.next(isFree) == nil
}

func (o *Part) mergeTable(n *node, s source, whose side) {
	dst, truth := o.link(n, s, whose)
	issued := rowid.Issued{BySeat: n.counts[:0]}
	issued.Include(n.Issued(s.dst))
	issued.Include(n.Issued(s.truth))
	n.counts, n.merged = issued.BySeat, n.merged[:0]
	if s.guess != nil {
		o.graftRows(n, s, o.list(n, 1, s.guess, whose), dst, truth)
	} else {
		n.composeRows(s, dst, truth, &issued)
	}
	if byID := func(a, b source) int { return cmp.Compare(a.id, b.id) }; !slices.IsSortedFunc(n.merged, byID) {
		slices.SortFunc(n.merged, byID)
	}
	o.dst.ResetTable(n.Node, s.dst, issued)
	for _, from := range n.merged {
		o.place(n.elem, o.dst.AppendRow(n.Node, s.dst, from.id), from, whose)
	}
}

// graftRows lists in n.merged the rows of truth, less those that dst has removed
// and plus those that it has spawned. It fails where IDs from Add may have come
// to name other rows: fields hold IDs too, and only Step can put those right.
func (o *Part) graftRows(n *node, s source, guess, dst, truth []row) {
	inGuess, inDst, inTruth := n.Issued(s.guess), n.Issued(s.dst), n.Issued(s.truth)
	o.failed = o.failed || !inTruth.Covers(inGuess)
	guesses := queue(guess)
	for i := range truth {
		t := &truth[i]
		g, d := guesses.seek(t.id), t.twin
		switch {
		case t.holds != (g != nil && g.holds), g == nil && d != nil && d.holds:
			o.failed = true
		case g == nil && d == nil && t.side == nobodys && inDst.Has(t.id): // dst may have picked it up
			o.failed = true
		case g != nil && d != nil:
			if g.side == t.side {
				t.guess = g.at
			}
			n.merged = append(n.merged, s.rowSource(d))
		case g == nil || !t.holds && (t.side == theirs || g.side == theirs):
			n.merged = append(n.merged, source{truth: t.at, id: t.id})
		}
	}
	for i := range dst {
		switch d := &dst[i]; {
		case d.twin != nil, d.side == theirs && !d.holds:
		case inTruth.Has(d.id):
			o.failed = o.failed || d.holds
		default:
			n.merged = append(n.merged, s.rowSource(d))
		}
	}
}

// composeRows lists in n.merged the rows kept from dst, and the rest of truth's.
// Where the two gave one ID to different spawns, dst's gets a new one.
func (n *node) composeRows(s source, dst, truth []row, issued *rowid.Issued) {
	rest := queue(dst)
	keepUpTo := func(id uint32, clash bool) {
		for ; len(rest) > 0 && rest[0].id <= id; rest = rest[1:] {
			if !rest[0].kept {
				continue
			}
			from := s.rowSource(&rest[0])
			if clash && from.id == id && issued.Last >= rowid.SeatBit-1 {
				continue
			} else if clash && from.id == id {
				issued.Last++
				from.id = issued.Last
			}
			n.merged = append(n.merged, from)
		}
	}
	for i := range truth {
		t := &truth[i]
		shown := !t.holds && (t.twin == nil || !t.twin.kept)
		keepUpTo(t.id, shown)
		if shown {
			n.merged = append(n.merged, source{truth: t.at, id: t.id})
		}
	}
	keepUpTo(math.MaxUint32, false)
}
