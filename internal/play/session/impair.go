package session

import (
	"bytes"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/instep/instep/internal/play/dial"
	"github.com/instep/instep/internal/play/impair"
)

// An Impairment makes a real link worse, both ways.
type Impairment struct {
	impair.Conditions      // without recorded links
	Cut               bool // nothing passes, and no other transport is tried
}

// impairment is an Impairment at work.
type impairment struct {
	Impairment
	began    time.Time
	mu       sync.Mutex
	up, down impair.Lane
}

// Impair acts on every packet from now on. The zero Impairment does nothing.
func (s *Session) Impair(i Impairment) {
	dice := rand.New(rand.NewPCG(rand.Uint64(), 0))
	lane := func(rate int) (l impair.Lane) {
		l.Rand, l.Limits = dice, impair.Limits{Rate: rate, Queue: i.Queue, Blip: i.Blip, BlipEvery: i.BlipEvery, BlipPhase: 0.5}
		return l
	}
	s.impairment.Store(&impairment{Impairment: i, began: time.Now(), up: lane(i.Up), down: lane(i.Down)})
}

func (s *Session) send(packet []byte) {
	s.sendOn(s.route.conn, packet)
	if sp := s.route.spare; sp != nil {
		s.sendOn(sp.conn, packet)
	}
}

func (s *Session) sendOn(conn dial.Conn, packet []byte) {
	switch i := s.impairment.Load(); {
	case conn == nil:
	case i == nil:
		conn.Send(packet)
	default:
		i.pass(&i.up, packet, conn.Send)
	}
}

// receive runs on the transport's goroutine.
func (s *Session) receive(packet []byte) {
	if i := s.impairment.Load(); i != nil {
		i.pass(&i.down, packet, s.inbox.Put)
		return
	}
	s.inbox.Put(packet)
}

func (i *impairment) pass(lane *impair.Lane, packet []byte, deliver func([]byte)) {
	if i.Cut {
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	now := time.Since(i.began)
	lane.Send(&i.Conditions, now, len(packet), func(_, arrives time.Duration) {
		if arrives <= now {
			deliver(packet)
			return
		}
		held := bytes.Clone(packet)
		time.AfterFunc(arrives-now, func() { deliver(held) })
	})
}
