package host

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/state/rules"
)

// maxRequests is how many calls of Do may wait for one match.
const maxRequests = 4096

// A Match is a room on a host. It is safe for concurrent use.
type Match struct {
	host     *Host
	spec     match.Spec
	rules    *rules.Rules // nil on a relay
	route    int
	phase    int
	log      *slog.Logger
	notebook *notebook
	journal  store.Journal // nil without a store

	opened  chan struct{} // closed once a loop has it
	stopped chan struct{} // once its room is out of use
	closed  chan struct{} // once its journal is closed and its ID is free
	stored  chan struct{} // once its outcome is stored
	stopper sync.Once
	writing sync.WaitGroup // goroutines that use the store

	free    atomic.Bool
	decided atomic.Bool                   // it has an outcome, stored or not
	outcome atomic.Pointer[match.Outcome] // once stored
	steps   atomic.Int64                  // calls of the game's Step that have returned

	mu            sync.Mutex
	loop          *loop // changed only by the loop that has the match
	inbox         inbox
	turnRequested bool // the loop has been told to come
	eagerUntil    time.Duration
	sample        sample

	// The rest belongs to its loop.
	room      *room.Room
	spare     inbox
	index     int           // in the loop's schedule, or -1
	due       time.Duration // its place there
	beat      time.Duration // when its next tick is due
	now       time.Duration // the latest time that the room was given
	sampledAt time.Duration
	overruns  link.Bucket
}

// Status is what can be known of a match without waiting for it.
type Status struct {
	Free    bool           // a new player could join
	Outcome *match.Outcome // nil until it is stored
}

// Spec returns what the match was made with. Its slices are read-only.
func (m *Match) Spec() match.Spec { return m.spec }

// Status returns the status as of the match's last tick or Do.
func (m *Match) Status() Status { return Status{Free: m.free.Load(), Outcome: m.outcome.Load()} }

func (m *Match) running() bool { return isClosed(m.opened) && !isClosed(m.stopped) }

// Do runs f on the match's goroutine and waits for it. After an error, which is
// ErrGone, ErrBusy or the context's, f has not run and never will.
func (m *Match) Do(ctx context.Context, f func(now time.Duration, r *room.Room)) error {
	var taken atomic.Bool // by the loop, to run f, or by the caller, to give up
	done := make(chan struct{})
	if !m.post(maxRequests, func() {
		if !taken.Swap(true) {
			defer close(done)
			f(m.now, m.room)
			m.publish()
		}
	}) {
		return ErrBusy
	}
	var err error
	select {
	case <-done:
	case <-m.stopped:
		err = ErrGone
	case <-ctx.Done():
		err = ctx.Err()
	}
	if !taken.Swap(true) {
		return err
	}
	<-done
	return nil
}

// Issue returns the two secret parts of a ticket, for the claims that grant gets
// from the room. A seat is in the journal by then, so the ticket outlives the server.
func (m *Match) Issue(ctx context.Context, expires time.Time, grant func(now time.Duration, r *room.Room) (link.Claims, error)) (c link.Claims, key, sealed []byte, err error) {
	if err := m.Do(ctx, func(now time.Duration, r *room.Room) { c, err = grant(now, r) }); err != nil {
		return c, nil, nil, err
	}
	if err != nil {
		return c, nil, nil, err
	}
	if m.journal != nil && instep.Seat(c.Seat) != instep.NoSeat {
		if err := m.journal.Sync(ctx); err != nil {
			return c, nil, nil, fmt.Errorf("%w: %w", ErrStore, err)
		}
	}
	c.Expires = expires
	key, sealed = m.host.gate.Issue(c, rand.Reader)
	return c, key, sealed, nil
}

// abort ends the match at its next turn.
func (m *Match) abort(reason string) { m.later(func() { m.room.Abort(m.now, reason) }) }

// evacuate makes the match leave this server at its next turn.
func (m *Match) evacuate() { m.later(m.leave) }

// leave sends the clients away to find the match again, and stops it.
func (m *Match) leave() {
	m.room.Evacuate(m.now)
	m.retire()
}

// retire stops the match from its own loop.
func (m *Match) retire() {
	m.takeSample()
	m.loop.flush()
	m.stop()
}

// abandon aborts a match whose room cannot be used. Its clients learn that it is
// gone when they try to reconnect.
func (m *Match) abandon(reason string) {
	m.stopper.Do(func() {
		m.log.Error("match stopped", "reason", reason)
		m.host.meters.stoppedMatches.Add(1)
		if !m.decided.Load() {
			m.mu.Lock()
			o := match.Outcome{Ending: match.Aborted, Tick: m.sample.final, Reason: reason}
			m.mu.Unlock()
			if m.journal != nil {
				m.journal.Outcome(o)
			}
			m.decide(&o)
		}
		m.release()
	})
}

func (m *Match) stop() { m.stopper.Do(m.release) }

func (m *Match) release() {
	m.free.Store(false)
	m.mu.Lock()
	close(m.stopped)
	m.inbox = inbox{}
	m.mu.Unlock()
	go func() {
		m.writing.Wait()
		if m.journal != nil {
			if err := m.journal.Close(m.host.ctx); err != nil && m.journal.Err() == nil {
				m.log.Error("the match's journal was not closed", "error", err)
			}
		}
		m.forget()
	}()
}

// forget frees the ID and the route.
func (m *Match) forget() {
	h := m.host
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.matches, m.spec.ID)
	h.routes[m.route].Store(nil)
	h.phases.give(m.phase, m.spec)
	addCounters(&h.retired, m.lastSample().counters)
	close(m.closed)
}

// write runs f, which may wait for the store, before the journal is closed.
func (m *Match) write(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !isClosed(m.stopped) {
		m.writing.Go(f)
	}
}

// publish brings Status up to date.
func (m *Match) publish() {
	if free := m.room.HasFreeSeat(); free != m.free.Load() {
		m.free.Store(free)
	}
	if o := m.room.Outcome(); o != nil {
		m.decide(o)
	}
}

func (m *Match) keepEvidence(e match.Evidence) {
	if e.Rival == nil { // a dispute blames no seat
		m.notebook.addDesync(e.Desync)
	}
	if h := m.host; h.config.Store != nil {
		m.write(func() {
			if where, err := h.config.Store.SaveBundle(h.ctx, m.spec, e); err != nil {
				m.log.Error("desync bundle not saved", "seat", e.Seat, "tick", e.Tick, "error", err)
			} else {
				m.log.Info("desync bundle saved", "seat", e.Seat, "tick", e.Tick, "at", where)
			}
		})
	}
}
