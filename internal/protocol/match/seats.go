package match

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/instep/instep"
)

// A SeatSet is a set of seats. The zero value is empty, and two sets may be compared with ==.
type SeatSet struct{ words [MaxSeats / 64]uint64 }

// With returns the set with one more seat. It ignores a seat that no match has, such as NoSeat.
func (s SeatSet) With(seat instep.Seat) SeatSet {
	if seat < MaxSeats {
		s.words[seat/64] |= 1 << (seat % 64)
	}
	return s
}

// Has reports whether a seat is in the set.
func (s SeatSet) Has(seat instep.Seat) bool {
	return seat < MaxSeats && s.words[seat/64]&(1<<(seat%64)) != 0
}

// Len returns the number of seats in the set.
func (s SeatSet) Len() (n int) {
	for _, word := range s.words {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the seats in order.
func (s SeatSet) All() iter.Seq[instep.Seat] {
	return func(yield func(instep.Seat) bool) {
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				if !yield(instep.Seat(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// String lists the seats, as in "[0 3]".
func (s SeatSet) String() string { return fmt.Sprintf("%d", slices.Collect(s.All())) }
