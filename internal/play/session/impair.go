package session

import (
	"bytes"
	"math/rand/v2"
	"time"
)

// An Impairment makes a real link worse, both ways.
type Impairment struct {
	RTT, Jitter time.Duration // each packet takes RTT/2 ± Jitter longer
	Loss        float64       // from 0 to 1
	Cut         bool          // nothing passes, and no other way is sought
}

// Impair acts on every packet from now on. The zero Impairment does nothing.
func (s *Session) Impair(i Impairment) { s.impairment.Store(&i) }

func (s *Session) send(packet []byte) {
	switch conn, i := s.route.conn, s.impairment.Load(); {
	case conn == nil:
	case i == nil:
		conn.Send(packet)
	default:
		i.pass(packet, conn.Send)
	}
}

// receive runs on the transport's goroutine.
func (s *Session) receive(packet []byte) {
	if i := s.impairment.Load(); i != nil {
		i.pass(packet, s.inbox.Put)
		return
	}
	s.inbox.Put(packet)
}

func (i *Impairment) pass(packet []byte, deliver func([]byte)) {
	if i.Cut || rand.Float64() < i.Loss {
		return
	}
	delay := i.RTT/2 + time.Duration((2*rand.Float64()-1)*float64(i.Jitter))
	if delay <= 0 {
		deliver(packet)
		return
	}
	held := bytes.Clone(packet)
	time.AfterFunc(delay, func() { deliver(held) })
}
