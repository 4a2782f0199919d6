// Package rowid says how the IDs of a Table's rows are made. The root package
// gives them out, and the packages that encode and draw tables take them apart.
//
// Add counts from 1. AddFor sets the top bit, puts the seat in the next 7 bits,
// and counts that seat's rows from 1 in the other 24.
package rowid

import "slices"

const (
	// Seats is how many seats have IDs of their own.
	Seats = 128
	// MaxCount is the most rows that one seat can add to one table.
	MaxCount = 1<<24 - 1
	// SeatBit is set in every ID that AddFor gives out.
	SeatBit = 1 << 31
)

// For returns the ID of a seat's nth row.
func For(seat int, n uint32) uint32 { return SeatBit | uint32(seat)<<24 | n }

// Split undoes For.
func Split(id uint32) (seat int, n uint32) { return int(id >> 24 % Seats), id & MaxCount }

// Issued says which IDs a table has given out.
type Issued struct {
	// Last is the highest ID from Add. It is below SeatBit unless BySeat is empty.
	Last uint32
	// BySeat counts the rows that each seat has added. Its last element is not 0.
	BySeat []uint32
}

// Count returns how many rows a seat has added.
func (i Issued) Count(seat int) uint32 {
	if seat < len(i.BySeat) {
		return i.BySeat[seat]
	}
	return 0
}

// OfSeat reports whether an ID of this table came from AddFor.
func (i Issued) OfSeat(id uint32) bool { return id >= SeatBit && i.Last < SeatBit }

// Has reports whether an ID has been given out.
func (i Issued) Has(id uint32) bool {
	if !i.OfSeat(id) {
		return id-1 < i.Last
	}
	seat, n := Split(id)
	return n-1 < i.Count(seat)
}

// Zero reports whether no ID has been given out.
func (i Issued) Zero() bool { return i.Last == 0 && len(i.BySeat) == 0 }

// Equal reports whether two tables have given out the same IDs.
func (i Issued) Equal(other Issued) bool {
	return i.Last == other.Last && slices.Equal(i.BySeat, other.BySeat)
}

// Covers reports whether a table has given out every ID that another has.
func (i Issued) Covers(other Issued) bool {
	for seat, n := range other.BySeat {
		if i.Count(seat) < n {
			return false
		}
	}
	return i.Last >= other.Last
}

// Valid reports whether a table can have these counts. Decoders check it.
func (i Issued) Valid() bool {
	n := len(i.BySeat)
	return n == 0 || n <= Seats && i.Last < SeatBit && i.BySeat[n-1] > 0 && slices.Max(i.BySeat) <= MaxCount
}

// Include adds the IDs that another table has given out.
func (i *Issued) Include(other Issued) {
	i.Last = max(i.Last, other.Last)
	for seat, n := range other.BySeat {
		if seat == len(i.BySeat) {
			i.BySeat = append(i.BySeat, 0)
		}
		i.BySeat[seat] = max(i.BySeat[seat], n)
	}
}
