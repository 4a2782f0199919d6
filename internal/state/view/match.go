package view

import (
	"math"
	"slices"
	"unsafe"

	"github.com/instep/instep/fixed"
)

// This file decides which row of one slice or Table is which row of another.
// In doubt it leaves a row unmatched: standing still for one tick is hard to
// see, and sliding towards an unrelated row is not.

// A row is an element of a slice or a Table.
type row struct {
	id    uint32
	owner uint8
	at    unsafe.Pointer
	match unsafe.Pointer // the same row in the other state, or nil
}

// nearest is the best candidate so far for a row of a slice.
type nearest struct {
	index int
	cost  uint64
}

// matcher is one part's scratch memory. Types do not recurse, so a part is
// never entered again while its rows are in use.
type matcher struct {
	from, to         []row
	fromBest, toBest []nearest
}

const (
	// slack is how many removals a search allows for beyond what the change in
	// length shows, since rows appended in the same tick hide as many.
	slack = 4
	// maxSearch bounds the comparisons for one slice. Past it, the slice is not
	// blended for that tick.
	maxSearch = 1 << 17
)

// inPlace reports whether nothing shows that a row has moved in its slice: it
// is no shorter, and every owner and snap counter is where it was.
func inPlace(s *shape, from, to slots) bool {
	if to.n < from.n {
		return false
	}
	for _, m := range s.marks {
		for i := range from.n {
			if m.differs(from.at(i), to.at(i)) {
				return false
			}
		}
	}
	return true
}

// matchSlices matches rows that have the same owner and snap counters, and of
// which each is the other's nearest among the places that it can have reached.
func (p *part) matchSlices(from, to slots) []row {
	s := p.elem
	back, forth := max(from.n-to.n, 0)+slack, max(to.n-from.n, 0)
	if int64(from.n)*int64(min(back+forth+1, to.n)) > maxSearch {
		return nil
	}
	none := nearest{-1, math.MaxUint64}
	p.fromBest, p.toBest = filled(p.fromBest, from.n, none), filled(p.toBest, to.n, none)
	for i := range from.n {
		a := from.at(i)
		for j := max(i-back, 0); j < min(i+forth+1, to.n); j++ {
			b := to.at(j)
			if s.ownerOf(a) != s.ownerOf(b) || s.snapped(a, b) {
				continue
			}
			cost := s.distance(a, b) << 1
			if i != j {
				cost++ // on a tie, a row stays in its place
			}
			if cost < p.fromBest[i].cost {
				p.fromBest[i] = nearest{j, cost}
			}
			if cost < p.toBest[j].cost {
				p.toBest[j] = nearest{i, cost}
			}
		}
	}
	p.from = p.from[:0]
	for i, best := range p.fromBest {
		if best.index >= 0 && p.toBest[best.index].index == i {
			p.from = append(p.from, row{at: from.at(i), match: to.at(best.index)})
		}
	}
	return p.from
}

func filled[T any](s []T, n int, value T) []T {
	s = slices.Grow(s[:0], n)[:n]
	for i := range s {
		s[i] = value
	}
	return s
}

// A fork is what shows that one owner's rows may have been numbered again.
type fork struct {
	lost, gained bool   // it has a row with no match by ID in the first table; in the second
	stray        uint32 // the ID of the first such row
	clash        uint32 // the first ID that is this owner's in one table and another's in the other, or 0
}

// matchTables matches rows by ID and owner, and then by order for each owner
// whose latest spawns a correction has given other IDs.
func (p *part) matchTables(a, b unsafe.Pointer, g gap) []row {
	p.from, p.to = p.rows(p.from[:0], a), p.rows(p.to[:0], b)
	from, to := p.from, p.to
	matched, j := 0, 0
	for i := range from {
		r := &from[i]
		for j < len(to) && to[j].id < r.id {
			j++
		}
		if j < len(to) && to[j].id == r.id && to[j].owner == r.owner {
			r.match, to[j].match = to[j].at, r.at
			matched++
		}
	}
	if matched < len(from) && matched < len(to) {
		p.renumber(g)
	}
	return from
}

// renumber looks for owners whose rows have other IDs. Such an owner both loses
// and gains an ID; but so does one with a death and a spawn in one tick. Over
// time, only a clash tells them apart. At one instant, distance does too.
func (p *part) renumber(g gap) {
	var forks [256]fork
	note := func(r row) *fork {
		f := &forks[r.owner]
		if f.stray == 0 || r.id < f.stray {
			f.stray = r.id
		}
		return f
	}
	for _, r := range p.to {
		if r.match == nil {
			note(r).gained = true
		}
	}
	for _, r := range p.from {
		if r.match != nil {
			continue
		}
		note(r).lost = true
		if rest := since(p.to, r.id); len(rest) > 0 && rest[0].id == r.id {
			for _, owner := range [...]uint8{r.owner, rest[0].owner} {
				if forks[owner].clash == 0 {
					forks[owner].clash = r.id
				}
			}
		}
	}
	for owner, f := range &forks {
		if !f.lost || !f.gained || f.clash == 0 && g == overTime {
			continue
		}
		first := f.clash
		if first == 0 {
			first = f.stray
		}
		from, to := since(p.from, first), since(p.to, first)
		byID, ok := p.elem.meanByID(uint8(owner), from, to)
		byOrder := p.elem.meanByOrder(uint8(owner), from, to)
		if ok && (byOrder < byID || byOrder == byID && f.clash != 0) {
			inOrder(uint8(owner), from, to, func(r *row, match unsafe.Pointer) { r.match = match })
		}
	}
}

// since returns the rows from an ID on.
func since(rows []row, id uint32) []row {
	i, _ := slices.BinarySearchFunc(rows, id, func(r row, id uint32) int {
		if r.id < id {
			return -1
		}
		return 1
	})
	return rows[i:]
}

// inOrder yields each of an owner's rows in from with the one of the same rank
// in to, or with nil.
func inOrder(owner uint8, from, to []row, yield func(r *row, match unsafe.Pointer)) {
	for i := range from {
		if from[i].owner != owner {
			continue
		}
		for len(to) > 0 && to[0].owner != owner {
			to = to[1:]
		}
		var match unsafe.Pointer
		if len(to) > 0 {
			match, to = to[0].at, to[1:]
		}
		yield(&from[i], match)
	}
}

// meanByOrder returns how far an owner's rows moved if their order names them.
func (s *shape) meanByOrder(owner uint8, from, to []row) uint64 {
	var sum, n uint64
	inOrder(owner, from, to, func(r *row, match unsafe.Pointer) {
		if match != nil {
			sum, n = sum+s.distance(r.at, match), n+1
		}
	})
	if n == 0 {
		return math.MaxUint64
	}
	return sum / n
}

// meanByID returns how far an owner's rows moved if their IDs name them, so
// that a clash is a row changing hands. It reports whether any ID is in both.
func (s *shape) meanByID(owner uint8, from, to []row) (uint64, bool) {
	var sum, n uint64
	for _, r := range from {
		for len(to) > 0 && to[0].id < r.id {
			to = to[1:]
		}
		if len(to) > 0 && to[0].id == r.id && (r.owner == owner || to[0].owner == owner) {
			sum, n = sum+s.distance(r.at, to[0].at), n+1
		}
	}
	return sum / max(n, 1), n > 0
}

// distance says how far apart two rows are, along the axes, in 2^-12 of a unit
// and capped so that the sum over a whole state fits.
func (s *shape) distance(a, b unsafe.Pointer) (d uint64) {
	for _, at := range s.probe {
		x, y := *field[fixed.Num](a, at)>>20, *field[fixed.Num](b, at)>>20
		d += uint64(max(x-y, y-x))
	}
	return min(d, 1<<40)
}
