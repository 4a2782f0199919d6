package room

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	maxBeat = 50 * time.Millisecond // slow games look at their links this often
	// outage is the gap between two Advances that the match clock skips, rather
	// than rush through ticks for which nobody could have sent an input.
	outage = 400 * time.Millisecond

	// maxUnwritten is how far the journal may lag before the clock waits for it.
	maxUnwritten = 500 * time.Millisecond

	timingEvery = 250 * time.Millisecond
	// noticeableWait is how long Lockstep halts for a seat before clients are told who it is.
	noticeableWait = 250 * time.Millisecond
	minPause       = time.Second // the least that a pause costs
)

// A matchClock is the time that ticks follow. It halts for a pause, for a slow
// journal, and in Lockstep for a missing input.
type matchClock struct {
	rate   clock.Rate
	length instep.Tick // the last tick, or 0

	at      time.Duration // match time
	updated time.Duration // when it was at
	started bool
	running bool
	changed time.Duration // when it last stopped, started or skipped, which a client cannot foresee
	waited  time.Duration // for the input that halts it now

	waitingFor match.SeatSet // as clients are told

	pauser   *seat
	pausedAt time.Duration
}

// read returns the match time that an Advance at now would give.
func (c *matchClock) read(now time.Duration) time.Duration {
	if !c.running || now-c.updated > outage {
		return c.at
	}
	return c.at + now - c.updated
}

// MatchTime returns the match clock's reading.
func (r *Room) MatchTime(now time.Duration) time.Duration { return r.clock.read(now) }

// reached returns the last tick that the clock has come to.
func (c *matchClock) reached() instep.Tick {
	tick := c.rate.Floor(c.at)
	if c.length > 0 {
		return min(tick, c.length)
	}
	return tick
}

// untilBeat returns the time to the next tick, or to an even part of a long one.
func (c *matchClock) untilBeat() time.Duration {
	if !c.running {
		return maxBeat
	}
	beats := c.rate * clock.Rate((c.rate.At(1)+maxBeat-1)/maxBeat)
	return beats.At(beats.Floor(c.at)+1) - c.at
}

func (r *Room) runClock() {
	c := &r.clock
	before, elapsed := c.running, r.now-c.updated
	if elapsed > outage {
		elapsed, c.changed = 0, r.now
	}
	c.updated, c.waitingFor = r.now, match.SeatSet{}
	if c.running {
		c.at += elapsed
	}
	if !c.started {
		r.tryStart()
	}
	if s := c.pauser; s != nil && (s.paused+r.now-c.pausedAt >= r.Spec.PauseAllowance || s.Left || r.ending.outcome != nil) {
		r.pause(s, false)
	}
	c.running = c.started && c.pauser == nil && r.rate.At(r.log.Final()-r.announced.Final-1) <= maxUnwritten
	if c.running && r.mode.waitsForAll && r.ending.outcome == nil {
		r.waitForAll(elapsed)
	}
	if c.running != before {
		c.changed = r.now
	}
}

// tryStart starts the clock once the players are ready, with a countdown long
// enough for their first inputs to arrive.
func (r *Room) tryStart() {
	fresh := r.log.Tape().End() == 0
	ready, slowest := 0, time.Duration(0)
	for i := range r.seats {
		if s := &r.seats[i]; s.ready && s.conn != nil {
			ready, slowest = ready+1, max(slowest, s.conn.greeted-s.conn.since)
		} else if fresh && i < len(r.Spec.Roster) && r.ending.outcome == nil {
			r.clock.waitingFor = r.clock.waitingFor.With(s.Seat)
		}
	}
	if ready == 0 || fresh && ready < len(r.Spec.Roster) || r.ending.outcome != nil {
		return
	}
	r.clock.waitingFor = match.SeatSet{}
	r.clock.started = true
	r.clock.at -= min(slowest*5/4+100*time.Millisecond, 3*time.Second) + 2*r.rate.At(1)
	if zero := r.now - r.clock.at - r.Phase; r.Phase != 0 {
		r.clock.at -= r.rate.At(r.rate.Ceil(zero)) - zero
	}
	for i := 0; fresh && i < len(r.Spec.Roster); i++ {
		r.log.Join(instep.Seat(i), 1, r.Spec.Roster[i])
	}
	r.Log.Debug("match started")
}

// waitForAll halts the clock at the first tick that lacks an input, and gives up
// on the seats that keep it there too long.
func (r *Room) waitForAll(elapsed time.Duration) {
	c, halt := &r.clock, r.clock.reached()+1
	for i := range r.seats {
		if s := &r.seats[i]; s.awaited() {
			halt = min(halt, s.lane.Next)
		}
	}
	if halt > r.clock.reached() || halt > r.log.Final()+1 {
		c.waited = 0
	}
	if halt > r.clock.reached() {
		return
	}
	c.waited += elapsed
	if c.waited <= r.Spec.LockstepWait {
		c.at, c.running = r.rate.At(halt), false
		for i := 0; c.waited > noticeableWait && i < len(r.seats); i++ {
			if s := &r.seats[i]; s.awaited() && s.lane.Next == halt {
				c.waitingFor = c.waitingFor.With(s.Seat)
			}
		}
		return
	}
	for i := range r.seats {
		if s := &r.seats[i]; s.awaited() && s.lane.Next == halt {
			r.markAway(s)
		}
	}
	r.waitForAll(0)
}

// pause starts or ends a seat's pause. Only the seat that began one can end it.
func (r *Room) pause(s *seat, on bool) {
	c := &r.clock
	switch {
	case on && c.pauser == nil && c.started && s.paused < r.Spec.PauseAllowance && r.ending.outcome == nil:
		c.pauser, c.pausedAt = s, r.now
	case !on && c.pauser == s:
		c.pauser, s.paused = nil, s.paused+max(r.now-c.pausedAt, minPause)
	default:
		return
	}
	r.wake()
	r.tellAll(&wire.Pause{On: on, By: s.Seat})
}

// tellTime queues a Timing: in every packet while the client is likely to be
// wrong about the clock or its inputs are late, and else now and then. The first
// one tells a client that the match has started.
func (r *Room) tellTime(p *connection) {
	if !r.clock.started {
		p.timedAt = r.now
		return
	}
	unsure := r.now-p.greeted < time.Second || r.now-r.clock.changed < timingEvery || p.tightest < 0
	if !unsure && r.now-p.timedAt < timingEvery {
		return
	}
	t := &r.Scratch.timing
	*t = wire.Timing{Input: p.tightestTick, Early: p.tightest, Checked: p.Checked}
	t.Reading = clock.Reading{Steady: r.now - p.since, Match: r.clock.read(r.now), Running: r.clock.running}
	if p.audience != nil {
		t.Match -= p.audience.delay
	}
	for i := 0; r.mode.waitsForAll && p.seat != nil && i < len(r.seats); i++ {
		if s := &r.seats[i]; s.awaited() && s.conn != nil {
			t.Slowest = max(t.Slowest, s.conn.Conn.RTT)
		}
	}
	p.Datagram(t)
	p.timedAt, p.tightestTick, p.tightest = r.now, 0, 0
}

// tellWaiting tells a connection which seats the match waits for, if that has changed.
func (p *connection) tellWaiting(seats match.SeatSet) {
	delayed := p.audience != nil && p.audience.delay > 0
	if seats != p.toldWaiting && p.downlink != nil && !delayed && p.Features.Has(wire.FeatureWaiting) {
		p.toldWaiting, p.Urgent = seats, true
		p.Tell(&wire.Waiting{Seats: seats})
	}
}
