package server

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	stopTimeout  = 3 * time.Second // for each step of stopping that waits on another party
	emptyFor     = 2 * time.Second // before a drain takes a server to have no players
	drainPoll    = 100 * time.Millisecond
	rarestPrune  = 10 * time.Minute
	fastestPrune = time.Second
)

// Run resumes the stored matches and serves until ctx ends. Then it hands its
// matches to other nodes, or leaves them for the next start, or, with no store,
// aborts them. It frees all that New took, and returns nil after a clean stop.
func (s *Server) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if s.cluster != nil {
		s.cluster.Announce(s.api.Node)
	}
	if s.store != nil {
		if err := s.host.Resume(ctx); err != nil && ctx.Err() == nil {
			return errors.Join(err, s.release())
		}
	}

	// Tunnels and requests outlive ctx, so that clients hear where their matches went.
	serving, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	web, failed := s.api.Server(serving), make(chan error, 2)
	var wg sync.WaitGroup
	wg.Go(func() { failed <- web.Serve(s.listener) })
	if s.quic != nil {
		wg.Go(func() { failed <- s.api.ServeWebTransport() })
	}
	if s.store != nil && s.config.Retention > 0 {
		wg.Go(func() { s.prune(ctx) })
	}
	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
		stop()
	}

	err = errors.Join(err, s.stopMatches(serving))
	briefly(serving, func(ctx context.Context) { _ = web.Shutdown(ctx) })
	hangUp()
	web.Close()
	err = errors.Join(err, s.release())
	wg.Wait()
	return err
}

// Drain readies a server for its end: /readyz fails and it makes no more matches.
// It returns when no players are left or ctx ends, and at once in a cluster, where
// stopping hands the matches over.
func (s *Server) Drain(ctx context.Context) {
	s.api.Drain()
	if s.cluster != nil {
		return
	}
	poll := time.NewTicker(drainPoll)
	defer poll.Stop()
	for played := time.Now(); len(s.host.Matches()) > 0 && time.Since(played) < emptyFor; {
		select {
		case <-ctx.Done():
			return
		case now := <-poll.C:
			if s.host.Stats().Seats > 0 {
				played = now
			}
		}
	}
}

func (s *Server) stopMatches(ctx context.Context) error {
	s.api.Drain()
	briefly(ctx, func(ctx context.Context) {
		switch {
		case s.store == nil:
			s.host.Abort(ctx, "the server was stopped")
		case s.cluster != nil:
			if err := s.cluster.Drain(ctx); err != nil {
				s.config.Log.Warn("cannot tell the other nodes that this one is stopping", "error", err)
			}
		}
	})
	return s.host.Close()
}

func briefly(ctx context.Context, step func(context.Context)) {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	step(ctx)
}

// release frees as much as New got round to taking.
func (s *Server) release() (err error) {
	if s.listener != nil {
		s.listener.Close()
	}
	if s.host != nil {
		s.host.Close()
	}
	if s.quic != nil {
		s.quic.Close()
	}
	if s.webhook != nil {
		s.api.Close()
		if left := s.webhook.Close(stopTimeout); left > 0 {
			s.config.Log.Warn("stopping with outcomes that the webhook has not taken", "count", left, "stored", s.store != nil)
		}
	}
	if s.store != nil {
		return s.store.Close()
	}
	return nil
}

// prune deletes the matches that are past their retention, until ctx ends.
func (s *Server) prune(ctx context.Context) {
	for {
		if err := s.store.Prune(ctx, time.Now().Add(-s.config.Retention)); err != nil && ctx.Err() == nil {
			s.config.Log.Warn("cannot delete old matches", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(fastestPrune, min(s.config.Retention/10, rarestPrune))):
		}
	}
}
