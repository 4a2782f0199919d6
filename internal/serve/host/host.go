// Package host runs a server's matches: it gives rooms their packets, their time,
// their journals and their goroutines. It is all of a server but HTTP.
//
// Each socket of the port has a loop that runs a share of the relays. A match that
// runs the game, or has a crowd of spectators, gets a loop of its own, so that it
// can delay no other.
//
// Waking a goroutine costs more than handling a packet, and an input is not needed before
// its tick. So packets wait in their socket, which notes when they came, until some loop
// wakes for a tick and sorts them into their matches' inboxes. Matches also tick at the
// same moments, called phases, so that one wake-up serves many.
package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/quota"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/serve/transport"
	"github.com/instep/instep/internal/state/rules"
)

// The values of a Config that leaves them zero.
const (
	defaultMaxMatches    = 10_000
	defaultHandshakeRate = 50
	defaultStepLimit     = 5 * time.Second
)

const (
	abortWait = time.Second      // for clients to hear that their matches were aborted
	storeWait = 10 * time.Second // for the store, when the host closes
)

// Errors that callers act on.
var (
	ErrExists   = errors.New("a match with this ID exists")
	ErrTooMany  = errors.New("the server has as many matches as it may")
	ErrClosed   = errors.New("the server is stopping")
	ErrStore    = errors.New("the server cannot record the match")
	ErrGone     = errors.New("the match is no longer on this server")
	ErrResuming = errors.New("the match is being resumed: try again")
	ErrUnstored = errors.New("the match has ended, but its outcome is not stored yet: try again")
	ErrBusy     = errors.New("the match has too many requests waiting")
)

// Config sets up a Host. Only Port is required.
type Config struct {
	Port  *transport.Port // the host closes it
	Games []*rules.Rules
	// Store records matches, and has the secret that seals tickets. With one, call Resume.
	Store store.Store
	// Clustered says that a match which is not here may be on another server.
	Clustered bool

	MaxMatches int // at most link.MaxRoutes
	// HandshakeRate is how many handshakes a second one IPv4 address or IPv6 /64
	// may finish, and four times as many at once. At zero loopback has no limit,
	// and below zero nobody has.
	HandshakeRate int
	// StepLimit is how long one call of the game's code may take
	// before the match is aborted.
	StepLimit time.Duration

	Log *slog.Logger
	// OnOutcome is called on a goroutine of its own, once the store has the outcome.
	OnOutcome func(match.Spec, match.Outcome)
}

// A Host runs matches. It is safe for concurrent use.
type Host struct {
	config     Config
	origin     time.Time
	gate       *link.Gate
	handshakes *quota.Rate
	readers    []*reader
	shared     []*loop // one for each reader
	routes     []atomic.Pointer[Match]
	meters     meters
	history    history
	// complete is set while a match that is not here cannot be running anywhere else.
	complete atomic.Bool
	// pollUntil is the time up to which packets cannot wait for a tick.
	pollUntil atomic.Int64

	rehearsing *semaphore.Weighted
	starting   atomic.Int64 // goroutines in the game code of matches that have not started

	ctx       context.Context // ends when Close waits no longer
	cancel    context.CancelFunc
	stopping  context.Context // ends when the host takes no more matches
	beginStop context.CancelFunc
	loops     sync.WaitGroup // the shared ones, and the reading of the history
	shutdown  sync.Once

	mu          sync.RWMutex
	matches     map[string]*Match // with those that are being opened or closed
	nextRoute   int
	phases      phases
	retired     room.Counters // of closed matches
	sessions    map[uint64]*Session
	lastSession uint64
}

// New starts a host.
func New(c Config) (*Host, error) {
	c.MaxMatches, c.StepLimit = cmp.Or(c.MaxMatches, defaultMaxMatches), cmp.Or(c.StepLimit, defaultStepLimit)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	if c.MaxMatches < 0 || c.MaxMatches > link.MaxRoutes {
		return nil, fmt.Errorf("the limit on matches is %d: it must be from 1 to %d", c.MaxMatches, link.MaxRoutes)
	}
	if c.StepLimit < time.Millisecond {
		return nil, fmt.Errorf("the limit on a step is %v: it must be at least 1ms", c.StepLimit)
	}
	secret := []byte(rand.Text())
	if c.Store != nil {
		secret = c.Store.Secret()
	}
	h := &Host{
		config: c, origin: time.Now(), gate: link.NewGate(secret),
		handshakes: quota.NewRate(c.HandshakeRate, defaultHandshakeRate, 4*time.Second),
		routes:     make([]atomic.Pointer[Match], c.MaxMatches), meters: newMeters(), rehearsing: semaphore.NewWeighted(maxRehearsing),
		matches: make(map[string]*Match), sessions: make(map[uint64]*Session), lastSession: maxLocal,
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.stopping, h.beginStop = context.WithCancel(h.ctx)
	h.complete.Store(c.Store == nil && !c.Clustered)
	for _, socket := range c.Port.Sockets {
		l := h.newLoop(socket)
		l.reader = &reader{socket: socket}
		h.readers, h.shared = append(h.readers, l.reader), append(h.shared, l)
	}
	for _, l := range h.shared {
		h.loops.Go(l.run)
	}
	return h, nil
}

// now returns the time that rooms are given.
func (h *Host) now() time.Duration { return time.Since(h.origin) }

// Match returns a match that is here, or nil. It stays for a while after its outcome.
func (h *Host) Match(id string) *Match {
	if m := h.reserved(id); m != nil && m.running() {
		return m
	}
	return nil
}

// reserved returns the match that has an ID, even while it is being opened or closed.
func (h *Host) reserved(id string) *Match {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.matches[id]
}

// Matches returns the matches that are here, in the order of their IDs.
func (h *Host) Matches() []*Match {
	all := slices.DeleteFunc(h.all(), func(m *Match) bool { return !m.running() })
	slices.SortFunc(all, func(a, b *Match) int { return cmp.Compare(a.spec.ID, b.spec.ID) })
	return all
}

func (h *Host) all() []*Match {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Collect(maps.Values(h.matches))
}

// Unseal returns what the sealed part of a ticket holds, expired or not.
func (h *Host) Unseal(sealed []byte) (c link.Claims, key []byte, err error) {
	return h.gate.Unseal(sealed)
}

// Abort refuses new matches from now on and ends the others. It waits a moment
// for their clients to hear of it.
func (h *Host) Abort(ctx context.Context, reason string) {
	ctx, cancel := context.WithTimeout(ctx, abortWait)
	defer cancel()
	_ = h.stopAll(ctx, func(m *Match) { m.abort(reason) })
}

// stopAll refuses new matches, calls stop for the others, and waits for them to close.
func (h *Host) stopAll(ctx context.Context, stop func(*Match)) error {
	h.mu.Lock()
	h.beginStop()
	h.mu.Unlock()
	all := h.all()
	for _, m := range all {
		stop(m)
	}
	for _, m := range all {
		select {
		case <-m.closed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Shutdown stops the host and frees its port. Matches that are still running are left
// in the store, to go on after a restart or on another server, and their clients
// are told to look for them. It waits for the matches and the store until ctx ends.
func (h *Host) Shutdown(ctx context.Context) (err error) {
	h.shutdown.Do(func() { err = h.shutDown(ctx) })
	return err
}

// Close is Shutdown with time enough for a stuck match and a slow store.
func (h *Host) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), h.config.StepLimit+storeWait)
	defer cancel()
	return h.Shutdown(ctx)
}

func (h *Host) shutDown(ctx context.Context) error {
	h.complete.Store(false)
	err := h.stopAll(ctx, (*Match).evacuate)
	if err != nil {
		err = fmt.Errorf("some matches were not closed in time: %w", err)
	}
	h.cancel()
	for _, l := range h.shared {
		l.wakeUp()
	}
	h.loops.Wait()
	for _, r := range h.readers {
		r.close()
	}
	return errors.Join(err, h.config.Port.Close())
}

// signal puts a value in a channel with room for one, unless it has one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
