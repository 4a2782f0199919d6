package session

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/instep/instep/internal/play/dial"
)

const (
	// spareAfter is the silence after which the socket may belong to a network that is
	// gone. A server speaks at least every 100 ms.
	spareAfter = 300 * time.Millisecond
	// minSpareLife, or three round trips, is how long a spare has to be heard on.
	minSpareLife = 500 * time.Millisecond
)

// A spare is a second socket to the same address, opened while the first is silent.
// Packets go on both, and the one that hears first is kept. The server moves a
// connection to a new socket in one round trip, with no HTTP and no handshake.
type spare struct {
	conn   dial.Conn // nil while it opens, or if it could not
	hangUp context.CancelFunc
	heard  atomic.Bool

	began, opened time.Duration
	opening       bool
	preferred     bool // the app says that the network has changed, so it need not be heard first
}

// NetworkChanged moves to a new socket at once, without waiting for the old one to fall silent.
func (s *Session) NetworkChanged() {
	if s.err == nil && s.route.conn != nil {
		s.openSpare().preferred = true
	}
}

// watchSpare opens a spare while the server is silent, and keeps whichever socket hears it.
func (s *Session) watchSpare() {
	r, now := &s.route, s.clock.now
	impairment := s.impairment.Load()
	silent := r.conn != nil && r.heard > 0 && now-r.heard > spareAfter && (impairment == nil || !impairment.Cut)
	switch sp := r.spare; {
	case sp == nil:
		if silent {
			s.openSpare()
		}
	case sp.conn != nil && (sp.preferred || sp.heard.Load()):
		r.hangUp()
		r.conn, r.hangUp, r.spare = sp.conn, sp.hangUp, nil
	case r.heard > sp.began && !sp.preferred:
		r.dropSpare()
	case !sp.opening && now-sp.opened > max(minSpareLife, 3*s.Stats().RTT, (now-r.heard)/16):
		r.dropSpare() // the next may find the new network up
	}
}

func (s *Session) openSpare() *spare {
	r := &s.route
	r.dropSpare()
	life, hangUp := context.WithCancel(s.ctx)
	sp := &spare{hangUp: hangUp, began: s.clock.now, opening: true}
	r.spare = sp
	transport, at := r.transports[r.current], r.at
	s.background(func() func() {
		conn, _ := s.open(life, openTimeout, transport, at, func(packet []byte) { // reconnect reports errors
			sp.heard.Store(true)
			s.receive(packet)
		})
		return func() { sp.conn, sp.opened, sp.opening = conn, s.clock.now, false }
	})
	return sp
}

func (r *route) dropSpare() {
	if r.spare != nil {
		r.spare.hangUp()
		r.spare = nil
	}
}
