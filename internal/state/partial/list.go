package partial

import (
	"math"

	"github.com/instep/instep/internal/base/bits"
)

// The list of waiting rows has a flag for each row that is equal to its baseline, since
// only those can be waiting. It is sent as the lengths of its runs: first of rows that do
// not wait, then of rows that do, and so on. All but the first are at least 1, and are sent
// less that. The last run is left out. docs/internals/deltas.md specifies it.

// A mark says what the list has for a row.
type mark uint8

const (
	unchanged mark = iota
	waiting
	unlisted // it differs from its baseline
)

func appendList(dst []byte, marks []mark) []byte {
	changes, last := 0, unchanged
	for _, w := range marks {
		if w != last {
			changes, last = changes+1, w
		}
	}
	var out bits.Writer
	out.Reset(dst)
	out.Uint(uint64(changes))
	start, last := 0, unchanged
	for i, w := range marks {
		if w != last {
			out.Uint(uint64(i - start))
			start, last = i+1, w
		}
	}
	return out.Bytes()
}

// A listReader gives the flags of a list, one at a time.
type listReader struct {
	in      bits.Reader
	changes int // of the flag, that are still to be read
	left    int // flags before the next change
	waits   bool
}

func (r *listReader) reset(list []byte) {
	r.in.Reset(list)
	r.changes, r.waits = r.in.Count(8*len(list)), false
	r.readRun()
}

func (r *listReader) readRun() {
	r.left = math.MaxInt
	if r.changes > 0 {
		r.changes, r.left = r.changes-1, r.in.Count(math.MaxInt32-1)
	}
}

func (r *listReader) next() bool {
	if r.left == 0 {
		r.waits = !r.waits
		r.readRun()
	} else {
		r.left--
	}
	return r.waits
}

// Check returns an error if a list cannot be read.
func Check(list []byte) error {
	var r listReader
	r.reset(list)
	for r.changes > 0 && r.in.Err() == nil {
		r.readRun()
	}
	return r.in.Err()
}
