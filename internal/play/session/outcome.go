package session

import (
	"context"
	"errors"
	"time"

	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/protocol/match"
)

// outcomeTimeout is how long a session asks over HTTP for an outcome that it has missed.
const outcomeTimeout = 3 * time.Second

// A lateOutcome is the outcome of a match that closed while its client was away.
type lateOutcome struct {
	asked, pending bool
	outcome        *match.Outcome // nil if the servers did not have it
}

// awaitsOutcome reports whether the session must not end yet, because its match is over and
// it is still asking how.
func (s *Session) awaitsOutcome() bool {
	late := &s.late
	if outcome := OutcomeOf(s.err); outcome != nil { // the search for the match has brought it
		s.err, late.outcome = player.ErrMatchOver, outcome
	} else if !late.asked && errors.Is(s.err, player.ErrMatchOver) && s.Player.Status().Outcome == nil {
		late.asked, late.pending = true, true
		urls := s.route.at.URLs
		s.background(func() func() {
			outcome := fetchOutcome(s.ctx, urls, s.ticket.Sealed)
			return func() { late.outcome, late.pending = outcome, false }
		})
	}
	return late.pending
}

// fetchOutcome asks again while a server is still closing the match.
func fetchOutcome(ctx context.Context, urls []string, sealed []byte) *match.Outcome {
	ctx, cancel := context.WithTimeout(ctx, outcomeTimeout)
	defer cancel()
	for {
		_, err := locate(ctx, urls, sealed)
		if err != nil && !errors.Is(err, errBusy) {
			return OutcomeOf(err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(backOff(0)):
		}
	}
}
