package room

import (
	"time"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rewind"
)

// slowFrames is the time of two frames on a slow client: one to draw a picture, and one to send
// the input that answers it.
const slowFrames = 66 * time.Millisecond

// A rewindLimit keeps a client from choosing the moment that instep.Seen goes back to. An honest
// picture is older than the input that answers it by a round trip and the client's buffer.
type rewindLimit struct {
	plan     *rewind.Plan  // nil on a relay, and for a game that rewinds nothing
	interval time.Duration // between two things that a picture is made from: ticks, or views
	limited  []byte
}

func newRewindLimit(r *Room) rewindLimit {
	if r.Spec.Simulate == match.Off {
		return rewindLimit{}
	}
	return rewindLimit{plan: r.Rules.Rewind, interval: time.Second / time.Duration(r.mode.pictureRate)}
}

// apply returns an input with no more lag than its link explains, valid until the next call. early is
// how long before its tick the input came.
func (l *rewindLimit) apply(input []byte, early time.Duration, q *link.Quality) []byte {
	if l.plan == nil {
		return input
	}
	most := early + q.RTT + 4*q.Jitter + 2*l.interval + slowFrames
	if q.MeasuredLoss > link.Lossy {
		most += q.RTT + 2*l.interval // the buffer is longer, and a shot may have been sent again
	}
	stamp := l.plan.Read(input)
	stamp.Lag = min(stamp.Lag, most)
	l.limited = append(l.limited[:0], input...) // the stream codes its next input against this one
	l.plan.Write(l.limited, stamp)
	return l.limited
}
