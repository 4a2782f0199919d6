package room

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	// shortGap is how much of the log is cheaper to play than a snapshot is to fetch.
	shortGap = time.Minute
	// young is the age below which a match is joined from its first tick.
	young = 2 * time.Second
	// maxInTransit bounds the bytes queued for spectators; more of them wait their turn.
	maxInTransit = 32 << 20
)

func (r *Room) welcome(p *peer, m *wire.Resume) {
	p.stage, p.platform, p.have = waiting, m.Platform, -1
	epoch := uint32(len(r.forks))
	if m.Has && (m.Epoch == epoch || m.Epoch < epoch && m.Tick <= slices.Min(r.forks[m.Epoch:])) {
		p.have = m.Tick
	}
	w := wire.Welcome{
		Mode: r.Spec.Mode, Setup: r.Spec.Setup(), Length: r.Spec.Length, Epoch: epoch,
		MaxPrediction: r.Spec.MaxPrediction, StateRate: r.stateRate(p), Seat: instep.NoSeat,
	}
	if r.Spec.Mode == instep.StateSync {
		w.Setup.Seed, w.Setup.Options = 0, nil
	}
	if o := r.ending.outcome; o != nil && o.Ending == match.Finished {
		w.Length = o.Tick
	}
	s := p.seat
	if s != nil {
		w.Seat, w.Player, w.Next, w.Chain, w.Said = s.Seat, s.Player, s.lane.Next, s.chain, s.mail.said
	}
	r.tell(p, &w)
	if by := r.clock.pauser; by != nil {
		r.tell(p, &wire.Pause{On: true, By: by.Seat})
	}
	if r.judge.disputed != 0 {
		r.tell(p, &wire.Dispute{Tick: r.judge.disputed})
	}
	if s != nil {
		if s.repair != nil {
			p.have = -1 // its state is wrong, and a fresh start is the repair
		}
		if m.Heard == 0 || m.Epoch != epoch {
			m.Heard = s.mail.handed
		}
		r.deliver(s, m.Heard)
	}
	r.wake()
}

// serve gives a connection whatever it is waiting for.
func (r *Room) serve(p *peer) {
	switch {
	case p.stage != waiting && p.stage != playing:
		return
	case r.ending.crashed:
	case r.Spec.Mode == instep.StateSync:
		r.stream(p)
	case p.stage == waiting:
		r.findStart(p)
	}
	if p.stage == playing && p.tap == nil {
		p.conn.Live.Out.Allow(r.horizon(p).Offset)
	}
	r.tellOutcome(p)
}

// findStart starts a connection from the cheapest state that it can go on from.
func (r *Room) findStart(p *peer) {
	if !r.mayStart(p) {
		return
	}
	newest := r.lastTick(r.horizon(p).Final)
	best := r.archive.before(newest)
	if key, ok := r.archive.key(p.have); ok && p.have <= newest {
		if own := (&stored{Snapshot: match.Snapshot{Tick: p.have, Key: key}, source: match.FromLog}); r.rate.At(newest-p.have) <= shortGap {
			r.start(p, own)
			return
		} else if best == nil || best.Tick < own.Tick {
			best = own
		}
	}
	if best != nil {
		stale := r.Spec.SnapshotEvery + time.Second
		if best.source == match.FromLog {
			stale = young
		}
		if r.rate.At(newest-best.Tick) <= stale {
			r.start(p, best)
			return
		}
	}
	if p.request == nil || p.request.done && best == nil && r.now-p.request.placed > time.Second {
		p.request = r.request(r.bestTick(newest))
	}
	if p.request.done && best != nil {
		r.start(p, best)
	}
}

// mayStart reports whether it is a connection's turn to be sent a state.
func (r *Room) mayStart(p *peer) bool {
	return p.seat != nil || p.audience.open && r.archive.inTransit < maxInTransit
}

func (r *Room) start(p *peer, from *stored) {
	r.tell(p, &wire.Start{Source: from.source, Tick: from.Tick, Key: from.Key.Lanes, Packed: from.Packed})
	p.conn.Live.Out.Follow(r.log.Tape(), from.Key.Offset)
	r.begin(p, from.Tick, len(from.Packed))
}

// begin notes that a connection has been sent its first state.
func (r *Room) begin(p *peer, tick instep.Tick, size int) {
	p.stage, p.request, p.urgent = playing, nil, true
	p.checks.restart(tick)
	if p.seat == nil {
		r.archive.inTransit += size
	} else if p.seat.repair != nil {
		r.endRepair(p.seat, &wire.Report{})
	}
}
