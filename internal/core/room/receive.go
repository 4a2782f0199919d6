package room

import (
	"errors"
	"time"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
)

// Receive takes a sealed packet whose route is this room's. A bad one is dropped and counted.
func (r *Room) Receive(now time.Duration, from link.Addr, packet []byte) {
	r.now = now
	_, slot, _ := link.Route(packet)
	if slot >= len(r.peers) || r.peers[slot] == nil {
		r.counters.Drops[link.Unknown]++
		return
	}
	p := r.peers[slot]
	arrival, err := p.conn.Open(&r.Scratch.link, now, from, packet)
	if err != nil {
		why, _ := errors.AsType[link.Drop](err)
		r.counters.Drops[why]++
		return
	}
	if p.stage == accepted {
		r.prove(p)
	}
	if p.stage == closing { // only its acks count
		return
	}
	if err := r.read(p, arrival.Datagrams); err != nil {
		r.counters.Drops[link.Malformed]++
		r.Log.Debug("connection broke the protocol", "seat", p.caller.Seat, "error", err)
		r.dismiss(p, link.Busy)
	}
	if p.conn.Swamped() && r.peers[slot] == p {
		p.conn.Flush(&r.Scratch.link, now, r.Send)
	}
}

func (r *Room) read(p *peer, datagrams [][]byte) error {
	for _, d := range datagrams {
		m, err := r.Scratch.coder.Decode(d)
		if err != nil {
			return err
		}
		if got, ok := m.(*wire.Got); ok && p.tap != nil {
			p.tap.acknowledge(got)
		}
	}
	// Inputs go after what allows them, and before a Leave that ends them.
	left := false
	for p.stage != closing && !left {
		b, err := p.conn.Control.In.Message()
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
	if p.stage == closing {
		return nil
	}
	err := r.readInputs(p)
	if left {
		r.leave(p)
		return nil
	}
	return err
}

func (r *Room) handle(p *peer, m wire.Message) {
	if m, ok := m.(*wire.Resume); ok && p.stage == proven {
		r.welcome(p, m)
	}
	s := p.seat
	if s == nil || p.stage == proven {
		return // a spectator has nothing else to say
	}
	switch m := m.(type) {
	case *wire.Ready:
		if !s.ready {
			s.ready = true
			r.wake()
		}
	case *wire.Sums:
		r.takeSums(p, m)
	case *wire.Offer:
		r.takeOffer(p, m)
	case *wire.Report:
		r.takeReport(p, m)
	case *wire.Done:
		r.takeDone(s, m)
	case *wire.Pause:
		r.pause(s, m.On)
	case *wire.Chat:
		r.post(s, m)
	}
}

func (r *Room) leave(p *peer) {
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
