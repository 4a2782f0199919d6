package host

import (
	"context"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
)

const (
	// An outcome that the store refuses is tried again at intervals that grow between these.
	firstRetry, lastRetry = 50 * time.Millisecond, time.Second
	// holdPlayers is how long players wait for such an outcome before they are sent away.
	holdPlayers = 5 * time.Second
)

// AwaitOutcome waits until the outcome that the match's room has come to is stored.
func (m *Match) AwaitOutcome(ctx context.Context) (*match.Outcome, error) {
	select {
	case <-m.stored:
	case <-m.closed:
	case <-ctx.Done():
	}
	if o := m.outcome.Load(); o != nil {
		return o, nil
	}
	return nil, ErrUnstored
}

// decide takes the first outcome that it is given, which the journal must have. Nobody
// hears of it until it is stored, so a restart cannot give the match another.
func (m *Match) decide(o *match.Outcome) {
	if m.decided.Swap(true) {
		return
	}
	m.write(func() {
		if !m.storeOutcome() {
			return
		}
		m.outcome.Store(o)
		m.host.history.add(store.Entry{Spec: m.spec, Outcome: o, Ended: time.Now()}, m.notebook)
		if report := m.host.config.OnOutcome; report != nil {
			report(m.spec, *o)
		}
		close(m.stored)
		m.written() // for the room to tell its players
	})
}

// storeOutcome reports false if the match is lost to another server, or the host stops first.
func (m *Match) storeOutcome() bool {
	if m.journal == nil {
		return true
	}
	h := m.host
	sendAway := time.AfterFunc(never, m.evacuate) // set only after a failure: a store that is just slow is waited for
	defer sendAway.Stop()
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		err := m.journal.Sync(h.ctx)
		switch {
		case err == nil:
			return true
		case m.journal.Err() != nil:
			return false
		case h.stopping.Err() != nil:
			m.log.Error("stopping with an outcome that is not stored, and that nobody has been told", "error", err)
			return false
		case wait == firstRetry:
			m.log.Error("the outcome cannot be stored, so it is not announced: trying again", "error", err)
			sendAway.Reset(holdPlayers)
		}
		select {
		case <-time.After(wait):
		case <-h.stopping.Done():
		}
	}
}
