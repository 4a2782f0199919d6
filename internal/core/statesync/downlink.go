package statesync

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/partial"
)

const (
	// stuckAfter, and two round trips, is how long deltas may go unacknowledged on
	// a working link before a whole view is sent reliably instead.
	stuckAfter = 1200 * time.Millisecond
	// viewShare is the part of a connection's rate that is left for views by headers and other messages.
	viewShare = 0.88
	// minUpdate is the least size, in bytes, that is worth a packet. Below it, states go less often.
	minUpdate  = 256
	noBaseline = instep.Tick(-1)
)

// A Judge hears of the wrong views of one seat, and decides whether to repair them.
type Judge interface {
	WrongView(now time.Duration, tick instep.Tick, sum uint16) (repair bool)
	WrongLastView(tick instep.Tick)
	RepairFrom(*archive.Request)
	SendRepair(now time.Duration, q *archive.Request) (sent bool)
}

// A Receiver describes the connection that a Downlink serves.
type Receiver struct {
	Peer *peer.Peer
	// OnStart is called when the peer has been sent its first state, of size bytes.
	OnStart func(tick instep.Tick, size int)

	// For a player, and nil for a spectator.
	Judge Judge
	// Verified reports whether every input of the player up to a tick has come, or never will.
	Verified func(instep.Tick) bool
}

// A Downlink sends one connection the views of a history.
type Downlink struct {
	history  *History
	receiver Receiver
	peer     *peer.Peer
	budget   link.Bucket
	chooser  *partial.Chooser // nil if the connection only gets views with every row up to date
	// The first release of the clients counts const data in the size of every view.
	constSize int

	wrong  *view            // a view that the client got wrong
	whole  *archive.Request // a whole view that is being packed for it
	last   bool             // that view is the match's last
	ended  bool             // and has been sent
	wholes uint32           // sent so far

	sent         instep.Tick // the newest view sent in any form
	newer, older instep.Tick // the two newest that it has acknowledged
	unacked      bool        // deltas have gone since the last acknowledgement
	unackedSince time.Duration
}

// Open starts to serve a connection, whose live stream then carries the summaries.
func (h *History) Open(r Receiver) *Downlink {
	budget := float64(h.server.config.Spec.StateBudget)
	d := &Downlink{history: h, receiver: r, peer: r.Peer, budget: link.Bucket{Rate: budget, Burst: budget / 20}}
	if r.Peer.Features == 0 {
		plan, state := h.server.config.Rules.State, h.sim.At(h.sim.Head()).State
		d.constSize = plan.SizeWithConst(state) - plan.Size(state)
	}
	if r.Peer.Features.Has(wire.FeaturePartial) && h.to != instep.NoSeat {
		d.chooser = partial.NewChooser(h.server.config.Rules.State, h.to, int(h.server.rate))
	}
	h.downlinks = append(h.downlinks, d)
	d.peer.Conn.Live.Out.Follow(&h.summaries, h.summaries.End())
	return d
}

// Close stops serving the connection.
func (d *Downlink) Close() {
	d.history.downlinks = slices.DeleteFunc(d.history.downlinks, func(other *Downlink) bool { return other == d })
}

// Ended reports whether the view of the match's last tick has been sent.
func (d *Downlink) Ended() bool { return d.ended }

// Acknowledge takes the client's word on the newest view that it has.
func (d *Downlink) Acknowledge(got *wire.Got) {
	if got.Wholes == d.wholes && d.whole == nil && got.Tick > d.newer && got.Tick <= d.sent {
		d.newer, d.older, d.unacked = got.Tick, d.newer, false
	}
}

// oldestNeeded returns the oldest view that may yet be a baseline, or be sent as a repair.
func (d *Downlink) oldestNeeded() instep.Tick {
	baseline := d.sent
	if d.older != noBaseline {
		baseline = d.older
	} else if d.newer != noBaseline {
		baseline = d.newer
	}
	if d.receiver.Judge == nil {
		return baseline
	}
	return min(baseline, max(d.peer.Checked, baseline-d.history.server.rate.Ceil(wire.History)))
}

// Serve sends the next view, if one is due. The outcome is nil while the match goes on.
func (d *Downlink) Serve(now time.Duration, o *match.Outcome) {
	h := d.history
	switch {
	case d.wrong != nil:
		d.restart(d.wrong)
		d.receiver.Judge.RepairFrom(d.whole)
		d.wrong = nil
	case d.whole != nil, d.last:
	case o != nil && o.Ending == match.Finished && h.sim.Final() == o.Tick:
		last := h.lastView(o.Tick)
		h.tellFinal()
		d.last = true
		d.restart(last)
	case d.peer.Stage == peer.Waiting:
		d.restart(h.newestView())
	case d.peer.Conn.Quiet(now):
		d.unacked = false
	case d.due(now):
		d.sendDelta(now)
	}
	if d.whole != nil && d.whole.Done {
		d.sendWhole(now)
	}
	d.peer.Conn.Live.Out.Allow(h.summaries.End())
}

// due reports whether it is time for a delta.
func (d *Downlink) due(now time.Duration) bool {
	h := d.history
	if d.newer == noBaseline || h.slot(h.sim.Head()) <= h.slot(d.sent) {
		return false
	}
	// A baseline is a round trip old when it is used. Both ends keep a limited number of
	// views, so large views must be sent so seldom that the baselines are still among them.
	kept, conn := capacity(h.size+d.constSize), d.peer.Conn
	interval := (conn.RTT + 4*conn.Jitter + 2*link.Heartbeat) / time.Duration(kept-2)
	return h.server.rate.At(h.sim.Head()-d.sent) >= interval && d.budget.Has(now) && conn.Ready(now)
}

// restart drops the connection's baselines, and packs a whole view to take their place.
func (d *Downlink) restart(v *view) {
	d.whole, d.sent = d.history.pack(v), max(d.sent, v.tick)
	d.newer, d.older, d.unacked = noBaseline, noBaseline, false
	if d.chooser != nil {
		d.chooser.Reset()
	}
}

func (d *Downlink) sendWhole(now time.Duration) {
	got, judge := d.whole.Got, d.receiver.Judge
	repaired := judge != nil && judge.SendRepair(now, d.whole)
	if !repaired {
		d.peer.Tell(&wire.Start{Source: match.FromServer, Tick: got.Tick, Packed: got.Packed, Last: d.last})
	}
	if d.peer.Stage == peer.Waiting {
		d.peer.Stage = peer.Playing
		d.receiver.OnStart(got.Tick, len(got.Packed))
	}
	d.budget.Take(now, len(got.Packed))
	d.whole, d.ended, d.peer.Urgent = nil, d.last, true
	d.wholes++
}

func (d *Downlink) sendDelta(now time.Duration) {
	h, conn := d.history, d.peer.Conn
	v, newer, older := h.newestView(), h.view(d.newer), h.view(d.older)
	if newer == nil || d.unacked && now-d.unackedSince > stuckAfter+2*conn.RTT {
		d.restart(v)
		return
	}
	u := d.encode(v, newer, older)
	if len(u.Delta) > wire.MaxUpdate {
		d.fit(len(u.Delta))
		if u.Partial {
			h.rebuildNewest() // a whole view has every row as it is now
		}
		d.restart(v)
		return
	}
	size := 0
	h.server.config.Scratch.splitter.Split(u, conn.Loss, func(m *wire.Fragment) {
		size += d.peer.PacedDatagram(m) + link.Overhead
	})
	if !d.unacked {
		// On a narrow link a large delta takes long to leave, and the rate may yet fall.
		rate, _ := conn.Rate()
		d.unacked, d.unackedSince = true, now+time.Duration(3*float64(size)/rate*float64(time.Second))
	}
	d.fit(size)
	d.budget.Take(now, size)
	d.sent, d.peer.Urgent = v.tick, true
	h.tellFinal()
}

// encode returns the update for the newest view. If some of its rows must wait, that changes the view.
func (d *Downlink) encode(v, newer, older *view) wire.Update {
	h, scratch := d.history, d.history.server.config.Scratch
	u := wire.Update{Tick: v.tick, Newer: int(v.tick - newer.tick), Partial: d.chooser != nil && d.chooser.Active()}
	u.Verified = d.receiver.Verified != nil && d.receiver.Verified(v.tick)
	if older != nil {
		u.Older = int(v.tick - older.tick)
	}
	if !u.Partial {
		u.Delta = h.delta(newer, older)
		return u
	}
	scratch.list = d.chooser.Choose(scratch.list[:0], v.state, newer.state, v.tick, h.server.builder.Owned(h.to))
	scratch.update = binary.AppendUvarint(scratch.update[:0], uint64(len(scratch.list)))
	scratch.update = append(append(scratch.update, scratch.list...), h.delta(newer, older)...)
	u.Delta = scratch.update
	return u
}

// fit tells the chooser how an update's size compares with what the connection can take at the full rate of states.
func (d *Downlink) fit(size int) {
	if d.chooser == nil {
		return
	}
	allowed := d.budget.Rate
	if rate, measured := d.peer.Conn.Rate(); measured {
		allowed = min(allowed, viewShare*rate)
	}
	fits := int(0.95 * allowed / float64(d.history.rate()))
	d.chooser.Fit(size, min(max(fits, minUpdate), wire.MaxUpdate/2))
}

// Check compares a player's checksum with the view that it was sent.
func (d *Downlink) Check(now time.Duration, tick instep.Tick, sum uint16) {
	h := d.history
	v := h.view(tick)
	switch {
	case v == nil || tick <= d.peer.Checked:
	case wire.Sum(h.server.config.Rules.State.Hash(v.state)) == sum:
		d.peer.Checked = tick
	case d.last:
		d.receiver.Judge.WrongLastView(tick)
		d.peer.Checked = h.sim.Head()
	case d.receiver.Judge.WrongView(now, tick, sum):
		d.wrong = v
		h.server.config.Wake()
	}
}
