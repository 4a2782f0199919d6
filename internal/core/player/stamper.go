package player

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rewind"
)

// A stamper tells in each input what was on the screen when the player gave it, for instep.Seen.
type stamper struct {
	plan  *rewind.Plan // nil for a game that rewinds nothing
	match *matchInfo
	last  rewind.Stamp
}

// stamp writes into an input that its picture was of an instant. A stamp that changes costs a byte,
// and in Rollback it makes the other clients roll back. So the last one is repeated while it is
// nearly right, except for an input that has a command, which may be a shot.
func (s *stamper) stamp(sent *sentInput, seen instant, command bool) {
	if s.plan == nil {
		return
	}
	now := rewind.Stamp{Lag: s.match.rate.At(sent.tick) - seen.others, Predicted: seen.own > seen.others}
	if command || now.Predicted != s.last.Predicted || (now.Lag-s.last.Lag).Abs() > s.tolerance() {
		s.last = now
	}
	s.plan.Write(sent.data, s.last)
}

func (s *stamper) tolerance() time.Duration {
	if s.match.Mode == instep.Rollback {
		return s.match.rate.At(1) // the picture of others is a guess there in any case
	}
	return s.match.rate.At(1) / 8
}
