package room

import (
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// welcome answers a connection's Resume, and gives it a downlink. A client forgets
// the orders that a Welcome says have landed, so it waits until the journal has them.
func (r *Room) welcome(p *connection) {
	if p.resume == nil || p.seat != nil && p.seat.chainAt > r.announced.Offset && r.ending.outcome == nil {
		return
	}
	m := p.resume
	p.resume = nil
	p.Stage, p.Platform = peer.Waiting, m.Platform
	s, epoch := p.seat, uint32(len(r.forks))
	to := receiver{connection: p, have: -1, onStart: func(tick instep.Tick, size int) {
		switch {
		case s != nil:
			s.judged.Started(tick)
		case p.referee != nil:
			p.referee.Started(tick, size > 0)
		default:
			r.audiences.inTransit += size
		}
	}}
	// The client's own state is of no use if it is past a fork, or known to be wrong.
	onOurLog := m.Epoch == epoch || m.Epoch < epoch && m.Tick <= slices.Min(r.forks[m.Epoch:])
	if m.Has && onOurLog && (s == nil || !s.judged.InRepair()) {
		to.have = m.Tick
	}
	p.Features = m.Features & wire.Supported
	p.downlink = r.mode.newDownlink(to)

	w := wire.Welcome{
		Mode: r.Spec.Mode, Setup: r.mode.setup(), Length: r.Spec.Length, Epoch: epoch,
		MaxPrediction: r.Spec.MaxPrediction, StateRate: r.Spec.StatesPerSecond(s == nil), Seat: p.Seat, Features: p.Features,
	}
	if o := r.ending.outcome; o != nil && o.Ending == match.Finished {
		w.Length = o.Tick
	}
	if s != nil {
		w.Player, w.Next, w.Chain, w.Said = s.Player, s.lane.Next, s.chain, s.mail.said
	}
	p.Tell(&w)
	if by := r.clock.pauser; by != nil {
		p.Tell(&wire.Pause{On: true, By: by.Seat})
	}
	if tick := r.judge.Disputed(); tick != 0 {
		p.Tell(&wire.Dispute{Tick: tick})
	}
	if s != nil {
		if m.Heard == 0 || m.Epoch != epoch {
			m.Heard = s.mail.handed
		}
		s.mail.deliver(p.Peer, m.Heard)
	}
	r.wake()
}

// serve gives a connection whatever it is waiting for.
func (r *Room) serve(p *connection) {
	r.welcome(p)
	if p.downlink == nil {
		return
	}
	if !r.ending.crashed {
		p.downlink.serve(r.now, p.audience == nil || r.audiences.mayStart(p.audience), r.ending.outcome)
	}
	p.downlink.release()
	r.tellOutcome(p)
}
