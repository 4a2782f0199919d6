package room

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	spectatorRate = 10 // states a second, at most
	// stuckAfter, and two round trips, is how long deltas may go unacknowledged on
	// a working link before a whole view is sent reliably instead.
	stuckAfter = 1200 * time.Millisecond
	noBaseline = instep.Tick(-1)
)

// A tap is one connection's place in a feed.
type tap struct {
	feed   *feed
	budget link.Bucket

	mend   *view    // a view that it got wrong
	whole  *request // a whole view that is being packed for it
	last   bool     // that view is the match's last
	ended  bool     // and has been sent
	wholes uint32   // sent so far

	sent         instep.Tick // the newest view sent in any form
	newer, older instep.Tick // the two newest that it has acknowledged
	unheard      bool        // deltas have gone since the last acknowledgement
	unheardSince time.Duration
}

func (t *tap) acknowledge(got *wire.Got) {
	if got.Wholes == t.wholes && t.whole == nil && got.Tick > t.newer && got.Tick <= t.sent {
		t.newer, t.older, t.unheard = got.Tick, t.newer, false
	}
}

// oldest returns the oldest view that may yet be a baseline.
func (t *tap) oldest() instep.Tick {
	for _, tick := range [...]instep.Tick{t.older, t.newer} {
		if tick != noBaseline {
			return tick
		}
	}
	return t.sent
}

func (r *Room) stateRate(p *peer) int {
	if p.seat == nil {
		return min(r.Spec.StateRate, r.Spec.TickRate, spectatorRate)
	}
	return min(r.Spec.StateRate, r.Spec.TickRate)
}

// stream sends a StateSync connection its next view, if one is due.
func (r *Room) stream(p *peer) {
	if p.tap == nil && !r.openTap(p) {
		return
	}
	t, f, o := p.tap, p.tap.feed, r.ending.outcome
	slot := func(tick instep.Tick) instep.Tick { return tick * instep.Tick(r.stateRate(p)) / instep.Tick(r.rate) }
	switch {
	case t.mend != nil:
		r.restartTap(t, t.mend)
		if p.seat.repair != nil {
			p.seat.repair.request = t.whole
		}
		t.mend = nil
	case t.whole != nil, t.last:
	case o != nil && o.Ending == match.Finished && f.referee.Final() == o.Tick:
		if f.last == nil {
			f.last = r.reveal(f, o.Tick)
		}
		r.tellFinal(f)
		t.last = true
		r.restartTap(t, f.last)
	case p.stage == waiting:
		r.restartTap(t, r.newestView(f))
	case p.conn.Quiet(r.now):
		t.unheard = false
	case t.newer != noBaseline && slot(f.referee.Head()) > slot(t.sent) && t.budget.Has(r.now):
		r.sendUpdate(p)
	}
	if t.whole != nil && t.whole.done {
		r.sendWhole(p)
	}
	p.conn.Live.Out.Allow(f.digests.End())
}

func (r *Room) openTap(p *peer) bool {
	var f *feed
	if p.seat != nil {
		f = newFeed(p.seat.Seat, r.referee)
	} else {
		f = p.audience.feed
		if f == nil || !r.mayStart(p) {
			return false
		}
	}
	budget := float64(r.Spec.StateBudget)
	p.tap = &tap{feed: f, budget: link.Bucket{Rate: budget, Burst: budget / 20}}
	p.conn.Live.Out.Follow(&f.digests, f.digests.End())
	return true
}

// restartTap drops a connection's baselines in favour of a whole view.
func (r *Room) restartTap(t *tap, v *view) {
	t.whole, t.sent, t.newer, t.older, t.unheard = r.pack(v), max(t.sent, v.tick), noBaseline, noBaseline, false
}

func (r *Room) sendWhole(p *peer) {
	t := p.tap
	got := t.whole.got
	if s := p.seat; s != nil && s.repair != nil && s.repair.request == t.whole {
		r.sendRepair(p, got.Tick, got.Packed)
	} else {
		r.tell(p, &wire.Start{Source: match.FromServer, Tick: got.Tick, Packed: got.Packed, Last: t.last})
	}
	if p.stage == waiting {
		r.begin(p, got.Tick, len(got.Packed))
	}
	t.budget.Take(r.now, len(got.Packed))
	t.whole, t.ended, p.urgent = nil, t.last, true
	t.wholes++
}

func (r *Room) sendUpdate(p *peer) {
	t, f := p.tap, p.tap.feed
	v, newer, older := r.newestView(f), f.view(t.newer), f.view(t.older)
	if !t.unheard {
		t.unheard, t.unheardSince = true, r.now
	}
	if newer == nil || r.now-t.unheardSince > stuckAfter+2*p.conn.RTT {
		r.restartTap(t, v)
		return
	}
	u := wire.Update{Tick: v.tick, Newer: int(v.tick - newer.tick), Delta: r.delta(f, newer, older)}
	if len(u.Delta) > wire.MaxUpdate {
		r.restartTap(t, v)
		return
	}
	if older != nil {
		u.Older = int(v.tick - older.tick)
	}
	u.Verified = p.seat != nil && (!p.seat.awaited() || p.seat.lane.Next > v.tick)
	size := 0
	r.Scratch.splitter.Split(u, p.conn.Loss, func(m *wire.Fragment) {
		b := r.Scratch.coder.Encode(m)
		p.conn.Datagram(b)
		size += len(b) + link.Overhead
	})
	t.budget.Take(r.now, size)
	t.sent, p.urgent = v.tick, true
	r.tellFinal(f)
}

// checkView compares a player's checksum with the view that it was sent.
func (r *Room) checkView(p *peer, tick instep.Tick, sum uint16) {
	t, s := p.tap, p.seat
	v := t.feed.view(tick)
	switch {
	case v == nil || tick <= p.checks.right:
	case wire.Sum(r.Rules.State.Hash(v.state)) == sum:
		p.checks.right = tick
	case t.last: // it is about to get a whole view anyway
		s.repair = &repair{bad: tick, platform: p.platform}
		r.endRepair(s, &wire.Report{})
		p.checks.right = t.feed.referee.Head()
	default:
		r.accuse(s, tick, sum)
		if s.repair != nil {
			t.mend = v
			r.wake()
		}
	}
}
