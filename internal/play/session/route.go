package session

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/dial"
	"github.com/instep/instep/internal/protocol/match"
)

const (
	silenceLimit = time.Second     // for a transport that is silent though the server answers HTTP
	openTimeout  = 2 * time.Second // this and silenceLimit grow with the round trip
	staleAfter   = 3 * time.Second // a socket may be dead, as after a change of network
	goneAfter    = 3 * time.Second // of being told that the match is no more
)

// A route is how the session reaches its match, and the search for a way that
// works when the player hears nothing.
type route struct {
	at         match.Addresses
	transports []dial.Transport
	current    int // of transports
	conn       dial.Conn
	address    string             // that conn leads to, which at may have outdated
	hangUp     context.CancelFunc // closes conn
	spare      *spare             // nil unless conn is silent
	problem    error              // why the last attempt to connect failed

	heard, tried time.Duration // when a packet last came, and connect last ended
	down         time.Duration // when the player was last connected
	searching    bool
	next         time.Duration // when to search again
	answering    bool          // the last locate found the match
	known        time.Duration // when no server had last denied having it
	roundTrip    time.Duration // of the last locate
	gone         error
}

// Transport returns the one in use, or "" before the first.
func (s *Session) Transport() dial.Transport {
	if s.route.conn == nil {
		return ""
	}
	return s.route.transports[s.route.current]
}

// backOff returns how long to wait between attempts that have failed for a time.
// It is spread, so that a server's clients do not all return at once.
func backOff(failing time.Duration) time.Duration {
	wait := min(max(failing/4, 200*time.Millisecond), 5*time.Second)
	return wait/2 + rand.N(wait/2)
}

func (s *Session) connected() bool {
	stage := s.Player.Status().Stage
	return stage != player.Connecting && stage != player.Reconnecting
}

// reconnect looks for the match while the player is not connected. It returns an
// error once the servers say that there is nothing to find.
func (s *Session) reconnect() error {
	r, now := &s.route, s.clock.now
	if s.connected() {
		r.down, r.known, r.next, r.answering, r.gone = now, now, now, false, nil
		return nil
	}
	if impairment := s.impairment.Load(); r.searching || now < r.next || impairment != nil && impairment.Cut {
		return nil
	}
	// A node of a cluster answers any hello with "busy", so its packets do not show that the match goes on.
	if OutcomeOf(r.gone) != nil || r.gone != nil && now-max(r.known, r.heard) > goneAfter {
		return r.gone
	}
	r.searching = true
	urls := r.at.URLs
	s.background(func() func() {
		began := time.Now()
		at, err := locate(s.ctx, urls, s.ticket.Sealed)
		took := time.Since(began)
		return func() { s.located(at, took, err) }
	})
	return nil
}

// located chooses what to try next. Only a server that answers HTTP is reason to
// blame the transport: an outage must not leave a client on a worse one.
func (s *Session) located(at match.Addresses, took time.Duration, err error) {
	r, now := &s.route, s.clock.now
	r.searching, r.next = false, now+backOff(now-r.down)
	r.gone = nil
	switch {
	case errors.Is(err, player.ErrMatchOver):
		r.gone = refusal{player.ErrMatchOver, player.ErrMatchOver.Error(), OutcomeOf(err)}
	case errors.Is(err, ErrNoMatch):
		r.gone = fmt.Errorf("%w: %w", player.ErrUnreachable, refusal{kind: ErrNoMatch, message: "the server no longer has the match: it may have restarted without its data"})
	default:
		r.known = now
	}
	transport, silence := r.transports[r.current], now-max(r.heard, r.tried)
	back, moved := !r.answering, transport.Address(at) != r.address
	r.answering = err == nil
	if r.answering {
		if len(at.URLs) == 0 {
			at.URLs = r.at.URLs
		}
		r.at, r.roundTrip = at, took
	}
	switch {
	case s.connected():
	case !r.answering:
		if silence > staleAfter {
			s.connect(r.current)
		}
	case moved, back && now-r.heard > silenceLimit/4, r.conn == nil:
		s.connect(r.current)
	case silence > silenceLimit+2*r.roundTrip:
		s.connect(r.current + 1)
	}
}

// connect opens a transport in the background or, if the server is known to be
// up, the first from there on that opens. The old one is in use until then.
func (s *Session) connect(first int) {
	r := &s.route
	r.searching = true
	at, tries, timeout := r.at, 1, openTimeout+4*r.roundTrip
	if r.answering {
		tries = len(r.transports)
	}
	life, hangUp := context.WithCancel(s.ctx)
	s.background(func() func() {
		var errs []error
		for try := range tries {
			i := (first + try) % len(r.transports)
			conn, err := s.open(life, timeout, r.transports[i], at, s.receive)
			if err == nil {
				return func() { s.adopt(i, at, conn, hangUp) }
			}
			errs = append(errs, err)
		}
		hangUp()
		return func() { r.searching, r.tried, r.problem = false, s.clock.now, errors.Join(errs...) }
	})
}

// open returns a connection that closes when life ends.
func (s *Session) open(life context.Context, timeout time.Duration, t dial.Transport, at match.Addresses, receive func([]byte)) (dial.Conn, error) {
	ctx, cancel := context.WithTimeout(life, timeout)
	defer cancel()
	conn, err := dial.Open(ctx, t, at, receive)
	if err == nil {
		s.workers.Go(func() {
			<-life.Done()
			conn.Close()
		})
	}
	return conn, err
}

func (s *Session) adopt(transport int, at match.Addresses, conn dial.Conn, hangUp context.CancelFunc) {
	r := &s.route
	r.searching = false
	if r.conn != nil {
		if s.connected() { // the old one came back first
			hangUp()
			return
		}
		r.hangUp()
	}
	r.dropSpare()
	r.current, r.conn, r.hangUp, r.tried, r.problem = transport, conn, hangUp, s.clock.now, nil
	r.address = r.transports[transport].Address(at)
	s.Redial(s.clock.floor)
}
