package delta

import (
	mathbits "math/bits"
	"unsafe"

	"github.com/instep/instep/internal/base/bits"
)

// A column is one number in each row of a group.
type column struct {
	offset uintptr
	width  uint // in bits: 1 for a bool, else 8, 16, 32 or 64
	grid   uint // how many low bits Filter rounds away; below width
}

// A sample is one number now and in both baselines. Each is moved to the top
// of its word, so that sums and differences wrap as the field's own would.
type sample struct{ now, newer, older uint64 }

// A slope scales the change between the baselines to the change expected since
// the newer one.
type slope struct{ whole, fraction uint64 } // fraction in units of 2^-32

func newSlope(newerAge, olderAge int) slope {
	if newerAge < 1 || olderAge <= newerAge {
		return slope{}
	}
	since, between := uint64(newerAge), uint64(olderAge-newerAge)
	return slope{since / between, (since%between<<32 + between/2) / between}
}

// scale returns d times the slope, rounded to nearest.
func (s slope) scale(d int64) int64 {
	low := (uint64(uint32(d))*s.fraction + 1<<31) >> 32
	return d*int64(s.whole) + d>>32*int64(s.fraction) + int64(low)
}

// columns is the scratch memory in which a column is coded.
type columns struct {
	slope            slope
	samples, exact   [groupSize]sample
	residuals, trend [groupSize]uint64
}

// offGrid returns the bits of a sample that are zero in a rounded number.
func (col column) offGrid() uint64 { return (1<<col.grid - 1) << (64 - col.width) }

// gather loads a column, and reports whether any number differs from the newer
// baseline's, and whether any there or now lies off the grid.
func (c *columns) gather(col column, rows []row) (samples []sample, changed, off bool) {
	samples = c.samples[:len(rows)]
	var differ, set uint64
	switch col.width {
	case 64:
		differ, set = gather[uint64](samples, col, rows)
	case 32:
		differ, set = gather[uint32](samples, col, rows)
	case 16:
		differ, set = gather[uint16](samples, col, rows)
	default:
		differ, set = gather[uint8](samples, col, rows)
	}
	return samples, differ != 0, set&col.offGrid() != 0
}

func gather[T uint8 | uint16 | uint32 | uint64](dst []sample, col column, rows []row) (differ, set uint64) {
	up := (64 - col.width) & 63
	for i, r := range rows {
		s := sample{
			now:   uint64(*(*T)(unsafe.Add(r.now, col.offset))) << up,
			newer: uint64(*(*T)(unsafe.Add(r.newer, col.offset))) << up,
			older: uint64(*(*T)(unsafe.Add(r.older, col.offset))) << up,
		}
		dst[i] = s
		differ |= s.now ^ s.newer
		set |= s.now | s.newer
	}
	return differ, set
}

// load returns the column's number in a row, at the top of a word.
func (col column) load(row unsafe.Pointer) uint64 {
	p := unsafe.Add(row, col.offset)
	switch col.width {
	case 64:
		return *(*uint64)(p)
	case 32:
		return uint64(*(*uint32)(p)) << 32
	case 16:
		return uint64(*(*uint16)(p)) << 48
	}
	return uint64(*(*uint8)(p)) << (64 - col.width)
}

// store undoes load.
func (col column) store(row unsafe.Pointer, v uint64) {
	p := unsafe.Add(row, col.offset)
	v >>= 64 - col.width
	switch col.width {
	case 64:
		*(*uint64)(p) = v
	case 32:
		*(*uint32)(p) = uint32(v)
	case 16:
		*(*uint16)(p) = uint16(v)
	default:
		*(*uint8)(p) = uint8(v)
	}
}

// write codes a column. Numbers on the grid go in steps of it and the others
// exactly. A number seldom changes its class, so only those changes are sent. The
// reader needs no notion of who owns a row, and no view can be coded lossily.
func (c *columns) write(w *bits.Writer, col column, rows []row) {
	rounded, changed, off := c.gather(col, rows)
	if !w.Bool(changed) {
		return
	}
	exact := c.exact[:0]
	if col.grid > 0 && w.Bool(off) {
		all, mask := rounded, col.offGrid()
		flips := c.residuals[:len(all)]
		clear(flips)
		rounded = rounded[:0]
		for i, s := range all {
			if (s.now&mask == 0) != (s.newer&mask == 0) {
				flips[i] = 1
			}
			if s.now&mask == 0 {
				rounded = append(rounded, s)
			} else {
				exact = append(exact, s)
			}
		}
		writeBlock(w, flips)
	}
	c.writeSamples(w, rounded, 64-col.width+col.grid)
	c.writeSamples(w, exact, 64-col.width)
}

// writeSamples codes the samples without their low bits, against the better
// of two predictions: that they did not change, or that they changed as before.
func (c *columns) writeSamples(w *bits.Writer, samples []sample, low uint) {
	if len(samples) == 0 {
		return
	}
	low &= 63
	still, moving := c.residuals[:len(samples)], c.trend[:len(samples)]
	slope, saved := c.slope, 0
	for i, s := range samples {
		newer := s.newer >> low << low
		change := int64(s.now - newer)
		expected := slope.scale(int64(newer-s.older>>low<<low)>>low) << low
		still[i], moving[i] = bits.Zigzag(change>>low), bits.Zigzag((change-expected)>>low)
		saved += mathbits.Len64(still[i]) - mathbits.Len64(moving[i])
	}
	if w.Bool(saved > 0) {
		writeBlock(w, moving)
	} else {
		writeBlock(w, still)
	}
}

// read undoes write. The rows hold the newer baseline's numbers already.
func (c *columns) read(r *bits.Reader, col column, rows []row) {
	if !r.Bool() {
		return
	}
	if col.grid == 0 || !r.Bool() {
		c.readSamples(r, col, rows, 64-col.width+col.grid)
		return
	}
	var roundedRows, exactRows [groupSize]row
	rounded, exact := roundedRows[:0], exactRows[:0]
	flips := c.residuals[:len(rows)]
	readBlock(r, flips)
	for i, row := range rows {
		if wasRounded := col.load(row.newer)&col.offGrid() == 0; wasRounded == (flips[i] == 0) {
			rounded = append(rounded, row)
		} else {
			exact = append(exact, row)
		}
	}
	c.readSamples(r, col, rounded, 64-col.width+col.grid)
	c.readSamples(r, col, exact, 64-col.width)
}

func (c *columns) readSamples(r *bits.Reader, col column, rows []row, low uint) {
	if len(rows) == 0 {
		return
	}
	var slope slope
	if r.Bool() {
		slope = c.slope
	}
	residuals := c.residuals[:len(rows)]
	readBlock(r, residuals)
	for i, row := range rows {
		newer, older := col.load(row.newer)>>low<<low, col.load(row.older)>>low<<low
		change := slope.scale(int64(newer-older)>>low) + bits.Unzigzag(residuals[i])
		col.store(row.now, newer+uint64(change)<<low)
	}
}
