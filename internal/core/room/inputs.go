package room

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	// awayAfter is how long a seat's inputs may be missing before it is Away, outside Lockstep.
	awayAfter = 2 * time.Second
	// maxLateness is how much of a Lockstep halt counts as the lateness of the input
	// that ends it. A longer halt is an outage, which sending inputs earlier would not prevent.
	maxLateness = 150 * time.Millisecond
)

// readInputs logs the inputs that have come on a player's connection.
func (r *Room) readInputs(p *connection) error {
	for {
		in, ok, err := p.inputs.Read(&p.Conn.Live.In)
		if !ok {
			return err
		}
		if r.clock.started && r.ending.outcome == nil {
			r.input(p, in)
		}
		if in.Orders && p.seat != nil {
			r.recordChain(p.seat, p.seat.chain != in.Tick)
		}
	}
}

func (r *Room) input(p *connection, in wire.Input) {
	s := p.seat
	early := r.rate.At(in.Tick) - r.clock.read(r.now)
	if s == nil || !s.ready || in.Tick <= p.lastInput || early > wire.MaxAhead || r.Spec.Length > 0 && in.Tick > r.Spec.Length {
		r.counters.RefusedInputs++
		return
	}
	if r.clock.waited > 0 && early <= 0 {
		early -= min(r.clock.waited+r.now-r.clock.updated, maxLateness)
		r.wake()
	}
	p.lastInput = in.Tick
	if p.tightestTick == 0 || early < p.tightest {
		p.tightestTick, p.tightest = in.Tick, early
	}
	seated := s.lane.Presence != instep.Empty
	switch {
	case in.Tick < s.lane.Next || !seated && s.leftAt > r.log.Final():
		r.counters.MissedInputs++
		return
	case in.Orders && in.After != s.chain:
		r.counters.MissedInputs++
		if seated {
			r.log.SkipTo(s.Seat, in.Tick+1)
		}
		return
	case !seated:
		r.log.Join(s.Seat, in.Tick, s.Player)
	}
	r.log.Input(s.Seat, in.Tick, r.rewindLimit.apply(in.Data, early, &p.Conn.Quality))
	if in.Orders {
		s.chain, s.chainAt = in.Tick, r.log.Tape().End()+1
	}
	if early < 0 {
		r.counters.LateInputs++
	} else {
		s.lagging = false
	}
}

// recordChain lets a server that restarts know which of a seat's orders landed. It
// takes all orders up to the seat's last input to have landed, unless the journal
// says that the newest were refused. So only a change of that is recorded.
func (r *Room) recordChain(s *seat, refused bool) {
	chain := instep.Tick(0)
	if refused {
		chain = s.chain
	}
	if s.Refused != refused || s.Chain != chain {
		s.Refused, s.Chain = refused, chain
		r.record(s)
	}
}

// finalTick returns how far the log can be final now.
func (r *Room) finalTick() instep.Tick {
	final, expired := r.clock.reached(), instep.Tick(0)
	if !r.mode.waitsForAll {
		expired = r.rate.Floor(r.clock.at - r.mode.lateWindow)
	}
	for i := range r.seats {
		if s := &r.seats[i]; s.awaited() && s.lane.Next <= expired {
			s.lagging = true
		} else if s.awaited() {
			final = min(final, s.lane.Next-1)
		}
	}
	return max(final, r.log.Final())
}

// awaited reports whether ticks wait for this seat's inputs.
func (s *seat) awaited() bool {
	return (s.lane.Presence == instep.Joined || s.lane.Presence == instep.Present) && !s.lagging && !s.judged.Done()
}

// verified reports whether every input of the seat up to a tick has come, or never will.
func (s *seat) verified(tick instep.Tick) bool { return !s.awaited() || s.lane.Next > tick }

func (r *Room) markAway(s *seat) {
	r.log.Away(s.Seat)
	r.Log.Debug("player away", "seat", s.Seat, "tick", s.lane.Next)
}

// watchSeats marks silent players away, and frees the seats of those who stay
// away or never came.
func (r *Room) watchSeats() {
	for i := range r.seats {
		s := &r.seats[i]
		absence := r.rate.At(r.log.SinceInput(s.Seat))
		switch {
		case s.lane.Presence == instep.Present && s.lagging && absence > awayAfter:
			r.markAway(s)
		case s.lane.Presence == instep.Away && r.Spec.SeatKept > 0 && absence > r.Spec.SeatKept && s.conn == nil,
			s.taken() && s.lane.Presence == instep.Empty && s.conn == nil && r.Spec.Roster == nil && r.now-s.touched > reserveFor:
			r.vacate(s)
		}
	}
}
