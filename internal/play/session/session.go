// Package session runs one [player.Player] on real sockets, clocks and disks.
// Package client gives it types; bots and the browser page use it as it is.
package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/dial"
	pacing "github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
)

const defaultBudget = 8 * time.Millisecond

// ErrClosed is what Update returns after Close.
var ErrClosed = errors.New("the client is closed")

// Config says what to play and how.
type Config struct {
	// The caller sets Rules, Options, Guesser and the On hooks; Open sets the rest.
	player.Config
	Ticket        match.Ticket
	CatchUpBudget time.Duration  // of each Update; 0 is 8 ms
	SnapshotDir   string         // in a browser, a name in sessionStorage, which keeps only the ticket
	Transport     dial.Transport // "" is the best that works
}

// A Session is a player and its connection. It is for one goroutine.
type Session struct {
	*player.Player
	ticket      match.Ticket
	snapshotDir string
	err         error // final

	clock      clock
	inbox      dial.Queue
	route      route
	late       lateOutcome
	impairment atomic.Pointer[impairment]

	ctx     context.Context // ends with the session
	cancel  context.CancelFunc
	workers sync.WaitGroup
	mu      sync.Mutex
	results []func() // of finished work, for the next Update
}

// Open starts to connect, and returns without waiting for the network.
func Open(c Config) (*Session, error) {
	transports, err := c.check()
	if err != nil {
		return nil, err
	}
	s := &Session{ticket: c.Ticket, snapshotDir: c.SnapshotDir}
	if c.SnapshotDir != "" {
		if err := keep(&c); err != nil {
			return nil, fmt.Errorf("SnapshotDir cannot be used: %w", err)
		}
	}
	budget := cmp.Or(c.CatchUpBudget, defaultBudget)
	c.Key, c.Sealed, c.Rand = c.Ticket.Key, c.Ticket.Sealed, rand.Reader
	c.Referee = c.Ticket.Referee
	c.Send, c.Go = s.send, s.background
	c.Spare = func() bool { return time.Since(s.clock.real) < budget }
	c.Platform = runtime.GOOS + "/" + runtime.GOARCH + " " + runtime.Version()

	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.route = route{at: c.Ticket.Addresses, transports: transports, next: silenceLimit, answering: true}
	s.Player = player.New(0, c.Config)
	s.connect(0)
	return s, nil
}

// check returns the transports to try, best first.
func (c *Config) check() ([]dial.Transport, error) {
	t, r := &c.Ticket, c.Rules
	switch {
	case len(t.Key) != link.KeySize || len(t.Sealed) == 0:
		return nil, errors.New("the ticket has no key: get one from Join")
	case t.Protocol != link.Version:
		return nil, fmt.Errorf("%w: the ticket is for protocol %d, and this client speaks %d", ErrVersion, t.Protocol, link.Version)
	case t.Game != r.Name || t.Version != r.Version:
		return nil, fmt.Errorf("%w: the ticket is for %s %q, and this is %s %q", ErrVersion, t.Game, t.Version, r.Name, r.Version)
	case t.Layout != 0 && t.Layout != r.Layout:
		return nil, fmt.Errorf("%w: the state or input of %s %q has another layout", ErrVersion, r.Name, r.Version)
	case c.Lean > pacing.Smooth:
		return nil, fmt.Errorf("there is no %v: use Balanced, Quick or Smooth", c.Lean)
	case min(c.InputDelay, c.SendRate) < 0 || min(c.InterpDelay, c.CatchUpBudget) < 0:
		return nil, errors.New("InputDelay, SendRate, InterpDelay and CatchUpBudget cannot be negative: use 0 for the default")
	}
	all := dial.Transports()
	if c.Transport == "" {
		return all, nil
	}
	if !slices.Contains(all, c.Transport) {
		return nil, fmt.Errorf("there is no transport %q here: use one of %q", c.Transport, all)
	}
	if c.Transport.Address(t.Addresses) == "" {
		return nil, fmt.Errorf("the server does not offer %s: leave the transport unset", c.Transport)
	}
	return []dial.Transport{c.Transport}, nil
}

// Update takes in what has arrived, moves the player on to now, and sees to the
// connection. It never blocks. input is an *I, or nil for the zero input. Errors
// are final, except [player.ErrInputFull].
func (s *Session) Update(now time.Time, input unsafe.Pointer) error {
	if s.late.pending {
		s.finishWork()
	}
	if s.late.pending {
		return nil
	}
	if s.err != nil {
		return s.err
	}
	s.clock.advance(now, time.Now())
	s.finishWork()
	s.inbox.Drain(func(arrived time.Time, packet []byte) {
		s.route.heard = s.clock.at(arrived)
		s.Receive(s.route.heard, packet)
	})
	s.watchSpare()
	err := s.Player.Update(s.clock.now, input)
	if err == nil || errors.Is(err, player.ErrInputFull) {
		s.err = s.reconnect()
	} else {
		s.err = err
		if errors.Is(err, player.ErrUnreachable) && s.route.problem != nil {
			s.err = fmt.Errorf("%w: %w", err, s.route.problem)
		}
	}
	if s.snapshotDir != "" && (errors.Is(s.err, player.ErrMatchOver) || errors.Is(s.err, player.ErrKicked)) {
		s.workers.Go(func() { forgetTicket(s.snapshotDir) })
	}
	if s.awaitsOutcome() {
		return nil
	}
	return cmp.Or(s.err, err)
}

// Now returns the player's time at the last Update.
func (s *Session) Now() time.Duration { return s.clock.now }

// Seat returns the ticket's seat, which is known before the player's.
func (s *Session) Seat() instep.Seat { return s.ticket.Seat }

// Status is the player's, and Over once the session has ended for any reason.
func (s *Session) Status() player.Status {
	status := s.Player.Status()
	status.Outcome = cmp.Or(status.Outcome, s.late.outcome)
	if s.late.pending {
		status.Stage = player.Waiting
	} else if s.err != nil {
		status.Stage = player.Over
	}
	return status
}

// background runs work on another goroutine, and its result in a later Update.
func (s *Session) background(work func() (then func())) {
	s.workers.Go(func() {
		if then := work(); then != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.results = append(s.results, then)
		}
	})
}

func (s *Session) finishWork() {
	s.mu.Lock()
	results := s.results
	s.results = nil
	s.mu.Unlock()
	for _, then := range results {
		then()
	}
}

// Close leaves the match and frees the session. It may be called more than once.
func (s *Session) Close() {
	if s.ctx.Err() == nil {
		s.impairment.Store(nil) // a delayed goodbye would find the socket closed
		s.Leave()
	}
	s.Drop()
}

// Drop frees the session without a word to the server, as a killed process would.
func (s *Session) Drop() {
	s.err = cmp.Or(s.err, ErrClosed)
	s.cancel()
	s.workers.Wait()
	s.results, s.late.pending = nil, false
}
