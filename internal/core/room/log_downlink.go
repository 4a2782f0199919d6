package room

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// youngMatch is the age below which a match is joined from its first tick.
const youngMatch = 2 * time.Second

// A logDelivery sends clients the log, from which they run the game themselves.
type logDelivery struct {
	spec    *match.Spec
	rate    clock.Rate
	log     *link.Tape
	archive *archive.Archive
	sim     *timeline.Simulation // nil unless the server runs every tick
}

func newLogDelivery(r *Room) *logDelivery {
	return &logDelivery{spec: &r.Spec, rate: r.rate, log: r.log.Tape(), archive: r.archive, sim: r.sim}
}

func (l *logDelivery) setup() instep.Setup { return l.spec.Setup() }

func (l *logDelivery) newDownlink(to receiver) downlink {
	if to.referee != nil {
		return &refereeDownlink{logDownlink{from: l, to: to}}
	}
	return &logDownlink{from: l, to: to}
}

// caughtUp keeps recent states, from which repairs are made.
func (l *logDelivery) caughtUp(instep.Tick) { l.sim.Trim(l.rate.Ceil(wire.History)) }

func (*logDelivery) confirmed()                         {}
func (*logDelivery) runAudience(*audience, instep.Tick) {}
func (*logDelivery) trim()                              {}

// A logDownlink sends one connection a state to start from, and then the log.
type logDownlink struct {
	from    *logDelivery
	to      receiver
	request *archive.Request // the snapshot that it waits for
}

func (d *logDownlink) serve(now time.Duration, mayStart bool, o *match.Outcome) {
	if d.to.Stage != peer.Waiting || !mayStart {
		return
	}
	if s := d.findStart(now, o.Limit(d.to.horizon.Final)); s != nil {
		d.start(s)
	}
}

func (d *logDownlink) start(s *archive.Snapshot) {
	d.to.Tell(&wire.Start{Source: s.Source, Tick: s.Tick, Key: s.Key.Lanes, Packed: s.Packed})
	d.to.Conn.Live.Out.Follow(d.from.log, s.Key.Offset)
	d.to.Stage, d.to.Urgent, d.request = peer.Playing, true, nil
	d.to.onStart(s.Tick, len(s.Packed))
}

// ownState returns the state that the client brought, or nil if it cannot reach a tick from there.
func (d *logDownlink) ownState(newest instep.Tick) *archive.Snapshot {
	key, ok := d.from.archive.Key(d.to.have)
	if !ok || d.to.have > newest {
		return nil
	}
	return &archive.Snapshot{Snapshot: match.Snapshot{Tick: d.to.have, Key: key}, Source: match.FromLog}
}

// findStart returns the cheapest state from which the connection can reach a tick,
// or nil while it waits for one.
func (d *logDownlink) findStart(now time.Duration, newest instep.Tick) *archive.Snapshot {
	a, rate := d.from.archive, d.from.rate
	best := a.Before(newest)
	if own := d.ownState(newest); own != nil {
		if rate.At(newest-own.Tick) <= archive.ShortGap {
			return own
		}
		if best == nil || best.Tick < own.Tick {
			best = own
		}
	}
	if best != nil {
		stale := d.from.spec.SnapshotEvery + time.Second
		if best.Source == match.FromLog {
			stale = youngMatch
		}
		if rate.At(newest-best.Tick) <= stale {
			return best
		}
	}
	if d.request == nil || d.request.Done && best == nil && now-d.request.Placed > time.Second {
		d.request = a.Request(now, a.BestTick(newest))
	}
	if !d.request.Done {
		return nil
	}
	return best
}

func (d *logDownlink) release() {
	if d.to.Stage == peer.Playing {
		d.to.Conn.Live.Out.Allow(d.to.horizon.Offset)
	}
}

// eager is false for spectators, who take the log with their heartbeats.
func (d *logDownlink) eager() bool { return d.to.seat != nil }

func (d *logDownlink) reached(last instep.Tick) bool { return d.to.horizon.Final >= last }

func (d *logDownlink) takeChecksum(_ time.Duration, tick instep.Tick, sum uint16) {
	d.to.seat.judged.AddChecksum(tick, sum)
}

func (*logDownlink) takeDatagram(wire.Message) {}
func (*logDownlink) close()                    {}
