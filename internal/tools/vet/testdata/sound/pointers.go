package sound

import (
	"slices"

	"github.com/instep/instep/fixed"
)

func at(list []int64, i int) *int64 { return &list[i] }

func copyOfLimit() *limits {
	l := limit
	return &l
}

func both() (shared, own []int64) { return primes, make([]int64, 1) }

func sortedCopy(list []int64) []int64 {
	list = slices.Clone(list)
	slices.Sort(list)
	return list
}

func pointers(s *State) {
	*at(s.List, 0) = *at(primes, 0)
	copyOfLimit().most++
	sortedCopy(primes)[0]++
	shared, own := both()
	own[0] = shared[0]

	list := primes
	s.X += fixed.Int(list[0])
	list = slices.Clone(list)
	list[0]++

	p := &s.List[0]
	*p++
	p = &squares[0]
	s.X += fixed.Int(*p)

	choices := []*int64{&squares[0], p}
	choices[0] = nil
}

const (
	cell  = 2 * fixed.One
	lanes = 3
)

func constants(s *State) {
	s.X = s.X*lanes + s.X*(lanes+1)/fixed.Num(4) + fixed.Num(len(s.List))*cell + cell*lanes/2
	s.X = s.X / cell * cell
	s.List[s.X/cell] = int64(s.X / fixed.One)
}
