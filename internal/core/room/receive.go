package room

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
)

// Receive takes a sealed packet whose route is this room's. A bad one is dropped and counted.
func (r *Room) Receive(now time.Duration, from link.Addr, packet []byte) {
	r.now = now
	_, slot, _ := link.Route(packet)
	if slot >= len(r.conns) || r.conns[slot] == nil {
		r.counters.Drops[link.Unknown]++
		return
	}
	p := r.conns[slot]
	arrival, err := p.Conn.Open(&r.Scratch.link, now, from, packet)
	if err != nil {
		why, _ := errors.AsType[link.Drop](err)
		r.counters.Drops[why]++
		return
	}
	if p.Stage == peer.Accepted {
		r.prove(p)
	}
	if p.Stage == peer.Closing { // only its acks count
		return
	}
	if err := r.read(p, arrival.Datagrams); err != nil {
		r.counters.Drops[link.Malformed]++
		r.Log.Debug("connection broke the protocol", "seat", p.caller.Seat, "error", err)
		r.dismiss(p, link.Busy)
	}
	if p.Conn.AckDue() && r.conns[slot] == p {
		p.Conn.Flush(&r.Scratch.link, now, r.Send)
	}
}

func (r *Room) read(p *connection, datagrams [][]byte) error {
	for _, d := range datagrams {
		m, err := r.Scratch.coder.Decode(d)
		if err != nil {
			return err
		}
		if p.downlink != nil {
			p.downlink.takeDatagram(m)
		}
	}
	// Inputs are read after a Ready in the same packet, and before a Leave takes effect.
	left := false
	for p.Stage != peer.Closing && !left {
		b, err := p.Conn.Control.In.Message()
		if err != nil {
			return err
		} else if b == nil {
			break
		}
		m, err := r.Scratch.coder.Decode(b)
		if err != nil {
			return err
		}
		_, left = m.(*wire.Leave)
		r.handle(p, m)
	}
	if p.Stage == peer.Closing {
		return nil
	}
	err := r.readInputs(p)
	if left {
		r.leave(p)
		return nil
	}
	return err
}

func (r *Room) handle(p *connection, m wire.Message) {
	if m, ok := m.(*wire.Resume); ok && p.Stage == peer.Proven {
		p.resume = new(*m)
		r.welcome(p)
	}
	if p.referee != nil {
		r.handleReferee(p, m)
	}
	s := p.seat
	if s == nil || p.Stage == peer.Proven && p.resume == nil {
		return // a spectator has nothing else to say
	}
	switch m := m.(type) {
	case *wire.Ready:
		if !s.ready {
			s.ready = true
			r.wake()
		}
	case *wire.Sums:
		p.takeChecksums(r.now, m)
	case *wire.Offer:
		r.archive.TakeOffer(p.Peer, m)
		s.judged.TakeOffer(m)
	case *wire.Difference:
		s.judged.TakeDifference(m)
	case *wire.Report:
		s.judged.TakeReport(m)
	case *wire.Done:
		counted := s.judged.TakeDone(r.now, m)
		if counted {
			r.wake()
		}
	case *wire.Pause:
		r.pause(s, m.On)
	case *wire.Chat:
		r.post(s, m)
	}
}

func (p *connection) takeChecksums(now time.Duration, m *wire.Sums) {
	// A wrong checksum may start a repair, or have the player kicked, so look again after each.
	for b, tick := m.Sums, m.First; len(b) >= 2 && p.Stage == peer.Playing && (p.seat == nil || p.seat.judged.Trusted()); b, tick = b[2:], tick+1 {
		p.downlink.takeChecksum(now, tick, binary.LittleEndian.Uint16(b))
	}
}

func (r *Room) leave(p *connection) {
	s := p.seat
	r.drop(p)
	if s == nil {
		return
	}
	s.finished = true
	if r.ending.outcome == nil {
		r.vacate(s)
		r.Log.Debug("player left", "seat", s.Seat, "player", s.Player.ID)
	}
}
