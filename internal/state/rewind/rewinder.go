package rewind

import (
	"slices"
	"time"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

// blockSize is how many bytes of records are allocated at once. The states share the records, and
// the garbage collector frees a block when the last of them is gone.
const blockSize = 64 << 10

// A Rewinder records and rewinds the states of one match, on one goroutine.
type Rewinder struct {
	// Picture, if set, returns what the screen showed at a time in ticks, or nil if that is no longer
	// known. It takes the place of the state's own past, which in a StateSync prediction is a guess.
	Picture func(tick float64) *schema.State

	plan *Plan
	rate int
	kept int // records in a state

	block, draft     []byte
	from, to, newest index
	seen             *schema.State
}

// NewRewinder returns a Rewinder for a match at a tick rate.
func (p *Plan) NewRewinder(tickRate int) *Rewinder {
	kept := (p.Max*time.Duration(tickRate) + time.Second - 1) / time.Second
	return &Rewinder{plan: p, rate: tickRate, kept: int(kept), seen: p.state.New()}
}

// Record adds s to its own past, and drops what is too old. Call it before each Step.
func (r *Rewinder) Record(s *schema.State) {
	r.draft = r.plan.appendRecord(r.draft[:0], s)
	if len(r.draft) > cap(r.block)-len(r.block) {
		r.block = make([]byte, 0, max(blockSize, 4*len(r.draft)))
	}
	start := len(r.block)
	r.block = append(r.block, r.draft...)
	s.Past = slices.Delete(s.Past, 0, max(len(s.Past)+1-r.kept, 0))
	s.Past = append(s.Past, schema.NewRecord(r.block[start:]))
}

// Seen returns s as a seat saw it when it gave an input, during the Step of a tick. The result is
// valid until the next call.
func (r *Rewinder) Seen(s *schema.State, tick int64, seat uint8, stamp Stamp) *schema.State {
	// The newest record is of the tick before, and the picture was this many ticks before that.
	last := len(s.Past) - 1
	lag := fixed.Ratio(int64(stamp.Lag)*int64(r.rate), int64(time.Second))
	back := (lag - fixed.One).Clamp(0, fixed.Int(int64(last)))
	older, fraction := last-int(back.Ceil().Int64()), back.Ceil()-back

	var picture *schema.State
	if r.Picture != nil {
		picture = r.Picture(float64(tick) - max(lag, fixed.One).Float64())
	}
	if picture != nil {
		r.draft, fraction = r.plan.appendRecord(r.draft[:0], picture), 0
		r.from.read(r.draft)
	} else {
		r.from.read(s.Past[older].Bytes())
	}
	if fraction > 0 {
		r.to.read(s.Past[older+1].Bytes())
	}
	if stamp.Predicted {
		r.newest.read(s.Past[last].Bytes())
	}

	r.plan.state.CopyToRewind(r.seen, s)
	r.plan.each(r.seen, func(t thing) {
		if stamp.Predicted && (t.owner == seat || t.owner == noOwner && t.values[0].node.Predict) {
			t.set(&r.newest, nil, 0)
		} else {
			t.set(&r.from, &r.to, fraction)
		}
	})
	return r.seen
}

// set gives t its values from between two records. A thing that the first does not have stays as it
// is, and one that does not run unbroken into the second is not blended.
func (t thing) set(first, second *index, fraction fixed.Num) {
	from, snaps, ok := first.find(t)
	if !ok {
		return
	}
	to := from
	if fraction > 0 {
		if next, nextSnaps, ok := second.find(t); ok && nextSnaps == snaps {
			to = next
		}
	}
	for _, v := range t.values {
		v.blend(t.at, from, to, fraction)
		from, to = from[v.size()*wordSize:], to[v.size()*wordSize:]
	}
}
