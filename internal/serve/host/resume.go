package host

import (
	"context"
	"errors"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
)

// Resume takes the running matches in the store that have no server, and returns once
// their IDs are reserved. They then start side by side: see [Host.Await]. If the store is
// shared, it keeps taking such matches until ctx is done.
func (h *Host) Resume(ctx context.Context) error {
	if h.config.Store == nil {
		return nil
	}
	h.loops.Go(func() {
		if err := h.history.load(h.stopping, h.config.Store); err != nil && h.stopping.Err() == nil {
			h.config.Log.Warn("cannot read the recent outcomes", "error", err)
		}
	})
	err := h.config.Store.Adopt(ctx, h.canRun, h.adopt)
	h.complete.Store(err == nil && !h.config.Clustered)
	return err
}

// Await is Match, but it waits for a match that is being opened or resumed.
func (h *Host) Await(ctx context.Context, id string) (*Match, error) {
	if m := h.reserved(id); m != nil {
		select {
		case <-m.opened:
		case <-m.closed:
		case <-ctx.Done():
			return nil, ErrResuming
		}
	}
	return h.Match(id), nil
}

func (h *Host) canRun(spec match.Spec) bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.stopping.Err() == nil && len(h.matches) < len(h.routes) && (spec.Simulate == match.Off || h.game(spec) != nil)
}

func (h *Host) adopt(o store.Orphan) {
	m, err := h.reserve(h.ctx, o.Spec)
	for errors.Is(err, ErrExists) { // this server lost it, and has yet to notice
		m.evacuate()
		<-m.closed
		m, err = h.reserve(h.ctx, o.Spec)
	}
	if err != nil {
		if o.Journal != nil {
			err = errors.Join(err, o.Journal.Close(h.ctx))
		}
		h.config.Log.Warn("match not resumed", "match", o.Spec.ID, "error", err)
		return
	}
	m.journal, m.sample.final = o.Journal, o.Final()
	for _, holder := range o.Saved.Holders {
		m.NotePlayer(holder.Player.ID)
	}
	go m.resume(o)
}

func (m *Match) resume(o store.Orphan) {
	ctx := m.host.stopping
	if ended := o.Saved.Outcome; ended != nil {
		m.decide(ended)
		// A room is of use only to players who have yet to play the last ticks.
		if ended.Ending == match.Aborted || ended.Ending == match.Abandoned || ended.Tick > o.Final() || o.Journal == nil {
			m.stop()
			return
		}
	}
	saved, err := m.rehearse(ctx, o)
	if err == nil {
		err = m.build(ctx, saved)
	}
	if o.Saved.Outcome != nil {
		_, _ = m.AwaitOutcome(ctx) // so that no request finds it running
	}
	switch {
	case ctx.Err() != nil:
		m.stop()
	case err != nil: // it would fail on any other server too
		m.abandon("the match could not be resumed: " + err.Error())
	default:
		m.log.Info("match resumed", "tick", o.Final())
		m.start()
	}
}
