package delta

import (
	"iter"
	"slices"

	"github.com/instep/instep/internal/base/bits"
)

// runs is a set of indices, held as it is sent. Each run of neighbours has a
// gap, from the least index at which it could start, and a length less one.
type runs struct {
	gaps, extra []uint64
	end         int // one past the last index
}

func (s *runs) reset() { s.gaps, s.extra, s.end = s.gaps[:0], s.extra[:0], 0 }

// add adds an index above all so far.
func (s *runs) add(i int) {
	switch {
	case s.end == 0:
		s.gaps, s.extra = append(s.gaps, uint64(i)), append(s.extra, 0)
	case i > s.end:
		s.gaps, s.extra = append(s.gaps, uint64(i-s.end-1)), append(s.extra, 0)
	default:
		s.extra[len(s.extra)-1]++
	}
	s.end = i + 1
}

// all yields the indices in order.
func (s *runs) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		i := 0
		for run, gap := range s.gaps {
			i += int(gap)
			for last := i + int(s.extra[run]); i <= last; i++ {
				if !yield(i) {
					return
				}
			}
			i++
		}
	}
}

func (s *runs) write(w *bits.Writer) {
	w.Uint(uint64(len(s.gaps)))
	if len(s.gaps) > 0 {
		writeSeries(w, s.gaps)
		writeSeries(w, s.extra)
	}
}

// read reads a set of indices below n. If it fails, the set is empty.
func (s *runs) read(r *bits.Reader, n int) {
	s.reset()
	count := r.Count((n + 1) / 2)
	if count == 0 {
		return
	}
	s.gaps, s.extra = slices.Grow(s.gaps, count)[:count], slices.Grow(s.extra, count)[:count]
	readSeries(r, s.gaps)
	readSeries(r, s.extra)
	limit, next := uint64(n), uint64(0)
	for run, gap := range s.gaps {
		last := next + min(gap, limit) + min(s.extra[run], limit)
		if last >= limit || r.Err() != nil {
			r.Fail()
			s.reset()
			return
		}
		next = last + 2
	}
}
