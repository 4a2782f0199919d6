package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	random "math/rand/v2"
	"slices"

	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/state/rules"
)

// Create opens a match, and gives it an Instance if it has none. With ErrExists
// it returns the match that has the ID, if that is here. An error that is none of
// this package's, nor the context's, is about the spec or from the game's Init.
func (h *Host) Create(ctx context.Context, spec match.Spec) (*Match, error) {
	for spec.Instance == 0 {
		spec.Instance = random.Uint64()
	}
	m, err := h.reserve(ctx, spec)
	if errors.Is(err, ErrExists) && m.running() {
		return m, err
	} else if err != nil {
		return nil, err
	}
	err = m.build(ctx, room.Saved{})
	if err == nil && h.config.Store != nil {
		m.journal, err = h.config.Store.Create(ctx, spec)
		if errors.Is(err, store.ErrExists) {
			err = ErrExists
		} else if err != nil {
			err = fmt.Errorf("%w: %w", ErrStore, err)
		}
	}
	if err != nil {
		m.forget()
		return nil, err
	}
	m.start()
	return m, nil
}

// game returns the rules that a match runs, or nil.
func (h *Host) game(spec match.Spec) *rules.Rules {
	i := slices.IndexFunc(h.config.Games, func(g *rules.Rules) bool {
		return g.Name == spec.Game && g.Version == spec.Version && (spec.Layout == 0 || g.Layout == spec.Layout)
	})
	if i < 0 || spec.Simulate == match.Off {
		return nil
	}
	return h.config.Games[i]
}

// reserve claims an ID and a route. With ErrExists it returns the match that has the ID.
func (h *Host) reserve(ctx context.Context, spec match.Spec) (*Match, error) {
	for {
		m, err := h.tryReserve(spec)
		if !errors.Is(err, ErrExists) {
			return m, err
		}
		select {
		case <-m.opened:
			return m, err
		case <-m.closed: // it failed to open, so the ID is free again
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (h *Host) tryReserve(spec match.Spec) (*Match, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.matches[spec.ID] != nil:
		return h.matches[spec.ID], ErrExists
	case h.stopping.Err() != nil:
		return nil, ErrClosed
	case len(h.matches) == len(h.routes):
		h.meters.refusedMatches.Add(1)
		return nil, ErrTooMany
	}
	for h.routes[h.nextRoute].Load() != nil {
		h.nextRoute = (h.nextRoute + 1) % len(h.routes)
	}
	m := &Match{
		host: h, spec: spec, route: h.nextRoute, log: h.config.Log.With("match", spec.ID), index: -1,
		notebook: newNotebook(store.Entry{Spec: spec}),
		opened:   make(chan struct{}), stopped: make(chan struct{}), closed: make(chan struct{}), stored: make(chan struct{}),
	}
	if game := h.game(spec); game != nil {
		m.rules = game.CountingSteps(&m.steps)
	}
	h.matches[spec.ID], m.phase = m, h.phases.take(spec, len(h.shared))
	h.routes[m.route].Store(m)
	return m, nil
}

// build makes the room. That can run the game's Init, which may never return.
func (m *Match) build(ctx context.Context, saved room.Saved) error {
	h := m.host
	var r *room.Room
	err := m.runGame(ctx, func() (err error) {
		r, err = room.Restore(h.now(), room.Config{
			Spec: m.spec, Rules: m.rules, Route: m.route, Phase: phaseTime(m.phase, m.spec), Rand: rand.Reader,
			Send: m.send, Go: m.background, Log: m.log, OnDesync: m.keepEvidence,
			OutcomeStored: func() bool { return isClosed(m.stored) },
		}, saved)
		return err
	})
	if err == nil {
		m.room = r
	}
	return err
}

// start hands the match to a loop.
func (m *Match) start() {
	if m.journal != nil {
		m.room.Journal = m.journal
		m.journal.Notify(m.written)
		m.written() // in case it was fenced before it could tell
	}
	m.publish()
	if m.spec.Simulate == match.Live {
		m.isolate()
	} else {
		m.moveTo(m.host.shared[m.route%len(m.host.shared)])
	}
	close(m.opened)
}
