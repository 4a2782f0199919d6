package server

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// stopTimeout bounds a stop, less up to a second to leave a cluster. With the serve
	// command's default drain of 5 s, that fits the 10 s that Docker allows.
	stopTimeout         = 3500 * time.Millisecond
	closeMatchesTimeout = 2500 * time.Millisecond // its share for the matches; the rest is for the webhook
	emptyFor            = 2 * time.Second         // before a drain takes a server to have no players
	drainPoll           = 100 * time.Millisecond
	rarestPrune         = 10 * time.Minute
	fastestPrune        = time.Second
)

// Run resumes the stored matches and serves until ctx ends. Then it hands its
// matches to other nodes, or leaves them for the next start, or, with no store,
// aborts them. That takes at most 4.5 seconds. It frees all that New took, and returns
// nil after a clean stop.
func (s *Server) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if s.cluster != nil {
		s.cluster.Announce(s.api.Node)
	}
	if s.store != nil {
		if err := s.host.Resume(ctx); err != nil && ctx.Err() == nil {
			return errors.Join(err, s.release(ctx))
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

	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	briefly(stopping, closeMatchesTimeout, s.stopMatches)
	_ = web.Shutdown(stopping)
	hangUp()
	web.Close()
	err = errors.Join(err, s.release(stopping))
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

func (s *Server) stopMatches(ctx context.Context) {
	s.api.Drain()
	switch {
	case s.store == nil:
		s.host.Abort(ctx, "the server was stopped")
	case s.cluster != nil:
		if err := s.cluster.Drain(ctx); err != nil {
			s.config.Log.Warn("cannot tell the other nodes that this one is stopping", "error", err)
		}
	}
	if err := s.host.Shutdown(ctx); err != nil {
		s.config.Log.Warn("stopping all the same; stored matches resume as after a crash", "error", err)
	}
}

func briefly(ctx context.Context, limit time.Duration, step func(context.Context)) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	step(ctx)
}

// release frees whatever New has taken. The webhook may go on until ctx ends.
func (s *Server) release(ctx context.Context) error {
	if s.listener != nil {
		s.listener.Close()
	}
	if s.host != nil {
		_ = s.host.Shutdown(ctx) // stopMatches has logged any error
	}
	if s.quic != nil {
		s.quic.Close()
	}
	if s.webhook != nil {
		s.api.Close()
		if left := s.webhook.Close(ctx); left > 0 {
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
