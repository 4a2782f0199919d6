package identity

import (
	"slices"
	"unsafe"

	"github.com/instep/instep/internal/state/schema"
)

// A Pair is one thing as two lists have it.
type Pair struct {
	A, B unsafe.Pointer
	I, J int // its places in the lists
}

// A thing is an element that has no name, or none that can be trusted.
type thing struct {
	at    unsafe.Pointer
	index int
	place vec
	owner uint8
	slot  bool // it is in an array

	match    int // in the other list of things, or -1
	last     motion
	known    bool // last is known
	foreseen bool // its match is where it was expected

	inOrder int // its match if nothing has moved in the list, or -1
	best    int // the best candidate so far, or -1
	cost    uint64
}

// longList is the length above which a list that has never moved, such as a
// map of heights, is not tracked while it stays the same.
const longList = 256

// Match returns the things that two values of a list both have. k is the Kind of
// its elements. The pairs are in a's order, except that rows with untrusted IDs
// come last, and are valid until the next call on k.
func (k *Kind) Match(list *schema.Node, a, b unsafe.Pointer, g *Gap) []Pair {
	k.pairs, k.a, k.b = k.pairs[:0], k.a[:0], k.b[:0]
	switch {
	case list.Kind == schema.Table:
		k.matchIDs(list, a, b, g)
	case g.Relation == Copies, k.pace == 0 && list.Len(a) > longList && list.Equal(a, b):
		for i := range min(list.Len(a), list.Len(b)) {
			k.pairs = append(k.pairs, Pair{list.Index(a, i), list.Index(b, i), i, i})
		}
	case k.key.node != nil:
		for i, j := range k.keys.Match(list, a, b) {
			if j >= 0 {
				k.pairs = append(k.pairs, Pair{list.Index(a, i), list.Index(b, j), i, j})
			}
		}
	default:
		k.a, k.b = k.load(k.a, list, a), k.load(k.b, list, b)
		k.recall(g)
		if list.Kind == schema.Array {
			for i := range k.a {
				k.link(i, i)
			}
		} else {
			k.infer(g)
		}
		k.keepLikely(g)
	}
	return k.pairs
}

// matchIDs matches the rows of a Table. Two timelines may have given an ID from
// Add to different rows, so such rows are taken to have no name.
func (k *Kind) matchIDs(table *schema.Node, a, b unsafe.Pointer, g *Gap) {
	last, issuedA, issuedB := g.lastCommon(table, a), table.Issued(a), table.Issued(b)
	x, y := table.Rows(a), table.Rows(b)
	i, j := 0, 0
	for moreX, moreY := x.Next(), y.Next(); moreX || moreY; {
		stepX, stepY := moreX && (!moreY || x.ID <= y.ID), moreY && (!moreX || y.ID <= x.ID)
		doubtX, doubtY := x.ID > last && !issuedA.OfSeat(x.ID), y.ID > last && !issuedB.OfSeat(y.ID)
		if stepX && stepY && (!doubtX || g.Relation == Timelines && k.ownerOf(x.Ptr) == k.ownerOf(y.Ptr)) {
			k.pairs = append(k.pairs, Pair{x.Ptr, y.Ptr, i, j})
		}
		if stepX {
			if doubtX {
				k.a = append(k.a, k.thing(x.Ptr, i))
			}
			moreX, i = x.Next(), i+1
		}
		if stepY {
			if doubtY {
				k.b = append(k.b, k.thing(y.Ptr, j))
			}
			moreY, j = y.Next(), j+1
		}
	}
	if g.Relation == Instants && len(k.a) > 0 {
		k.infer(g)
		k.keepLikely(g)
	}
}

func (k *Kind) thing(p unsafe.Pointer, index int) thing {
	return thing{at: p, index: index, place: read(p, k.place), owner: k.ownerOf(p), match: -1}
}

func (k *Kind) load(things []thing, list *schema.Node, p unsafe.Pointer) []thing {
	for i := range list.Len(p) {
		things = append(things, k.thing(list.Index(p, i), i))
		things[i].slot = list.Kind == schema.Array
	}
	return things
}

// recall looks up how the things of the first list came to their places.
func (k *Kind) recall(g *Gap) {
	if g.Relation != Tracked {
		return
	}
	k.watched, k.seenShort = true, k.seenShort || len(k.a) <= 1
	motions := k.history.at(g.Start)
	for i := range k.a {
		a := &k.a[i]
		a.last, a.known = motions[k.address(a)]
	}
}

func (k *Kind) link(i, j int) { k.a[i].match, k.b[j].match = j, i }

// keepLikely adds to the pairs those linked things that can be one thing.
func (k *Kind) keepLikely(g *Gap) {
	for i := range k.a {
		if a := &k.a[i]; a.match >= 0 && k.likely(a, &k.b[a.match], g) {
			b := &k.b[a.match]
			k.pairs = append(k.pairs, Pair{a.at, b.at, a.index, b.index})
		}
	}
}

func (k *Kind) likely(a, b *thing, g *Gap) bool {
	step := b.place.minus(a.place)
	switch {
	case g.Relation == Tracked:
		return k.follows(a, b, g)
	case a.owner != b.owner:
		inPlace := step.zero() && (!a.place.zero() || a.foreseen)
		return inPlace || g.Relation != Steps && k.handsOver && !k.reuses && k.inReach(step, g)
	case g.Relation == Timelines && !a.slot:
		return true
	}
	// A slot that is its seat's own, or has a snap counter, holds one thing that can be far off after a correction.
	return a.slot && k.pace > 0 && (int(a.owner) == a.index || k.snap.node != nil) || k.inReach(step, g)
}

// Keys matches the elements of slices and arrays by their keys.
type Keys struct {
	matches []int
	taken   []bool
	places  map[uint64]int
}

// Match returns, for each element of a, the place in b of the one with its key,
// or -1. Elements that share a key are matched if they are in the same place,
// and otherwise only the first is. In an array a key of 0 marks an unused slot,
// which stays in its place. The result is valid until the next call.
func (m *Keys) Match(list *schema.Node, a, b unsafe.Pointer) []int {
	key, na, nb := own(list.Elem.KeyField), list.Len(a), list.Len(b)
	m.matches, m.taken = m.matches[:0], slices.Grow(m.taken[:0], nb)[:nb]
	clear(m.taken)
	left := 0
	for i := range na {
		if i < nb && key.load(list.Index(a, i)) == key.load(list.Index(b, i)) {
			m.matches, m.taken[i] = append(m.matches, i), true
		} else {
			m.matches, left = append(m.matches, -1), left+1
		}
	}
	if left == 0 {
		return m.matches
	}
	if m.places == nil {
		m.places = map[uint64]int{}
	}
	clear(m.places)
	for j := nb - 1; j >= 0; j-- {
		if name := key.load(list.Index(b, j)); !m.taken[j] && (name != 0 || list.Kind == schema.Slice) {
			m.places[name] = j
		}
	}
	for i, match := range m.matches {
		if j, ok := m.places[key.load(list.Index(a, i))]; match < 0 && ok && !m.taken[j] {
			m.matches[i], m.taken[j] = j, true
		}
	}
	return m.matches
}
