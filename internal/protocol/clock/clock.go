// Package clock keeps a client's time in step with its match. It reads no clock
// itself. Match time is the time since tick 0, less any spent halted.
package clock

import (
	"time"

	"github.com/instep/instep"
)

// A Rate is a number of ticks a second.
type Rate int

// At returns the match time of a tick.
func (r Rate) At(tick instep.Tick) time.Duration {
	return -time.Duration(floorDiv(-int64(tick)*int64(time.Second), int64(r)))
}

// Floor returns the last tick at or before a match time; so also the whole ticks in a duration.
func (r Rate) Floor(t time.Duration) instep.Tick {
	return instep.Tick(floorDiv(int64(t)*int64(r), int64(time.Second)))
}

// Ceil returns the first tick at or after a match time.
func (r Rate) Ceil(t time.Duration) instep.Tick { return r.Floor(t-1) + 1 }

// Ticks returns a match time in ticks and fractions of one.
func (r Rate) Ticks(t time.Duration) float64 {
	whole := r.Floor(t)
	return float64(whole) + (t-r.At(whole)).Seconds()*float64(r)
}

func floorDiv(a, b int64) int64 {
	if a < 0 {
		a -= b - 1
	}
	return a / b
}

// A Reading is what a server says of its clocks in one packet.
type Reading struct {
	Steady  time.Duration // a clock that never halts
	Match   time.Duration
	Running bool
}

// A Sync estimates the server's match time from readings. The zero value is ready.
type Sync struct {
	last   Reading
	offset time.Duration // the server's steady clock minus ours
	best   time.Duration // the round trip of the sample behind offset; 0 before any
	bestAt time.Duration
}

// Known reports whether there has been a reading with a round trip.
func (s *Sync) Known() bool { return s.best > 0 }

// Running reports whether the match clock ran at the last reading.
func (s *Sync) Running() bool { return s.last.Running }

// Observe takes a reading that arrived now and closed a round trip (0 if none).
func (s *Sync) Observe(now, rtt time.Duration, r Reading) {
	if r.Steady >= s.last.Steady {
		s.last = r
	}
	if rtt == 0 {
		return
	}
	// The reading was taken within the round trip, so its middle is off by half
	// of it at most. A faster sample is better; an old one loses worth as clocks drift.
	offset := r.Steady + rtt/2 - now
	switch aged := s.best + (now-s.bestAt)/200; {
	case s.best == 0, (offset - s.offset).Abs() > rtt/2+5*time.Millisecond, rtt < s.best/2:
		s.offset = offset
	case rtt <= aged:
		s.offset += (offset - s.offset) / 3
	default:
		return
	}
	s.best, s.bestAt = rtt, now
}

// Match returns the match time now. It runs on from the last reading for a while
// and no further: for a second if that was running, and else only for as long as
// news of a restart could be on its way.
func (s *Sync) Match(now, rtt time.Duration) time.Duration {
	limit := rtt / 2
	if s.last.Running {
		limit = rtt + time.Second
	}
	return s.last.Match + min(now+s.offset-s.last.Steady, limit)
}

// A Peak tracks how bad a delay gets: the worst of the last two seconds, or the
// second worst second of the last twenty, so that a lone spike is soon forgotten
// and a habit is not.
type Peak struct {
	worst   [20]time.Duration // by second, the newest first
	seconds int               // how many hold a sample
	since   time.Duration
	peak    time.Duration
}

// Add takes a sample.
func (p *Peak) Add(now, delay time.Duration) {
	if p.seconds == 0 || now-p.since >= time.Second {
		copy(p.worst[1:], p.worst[:])
		p.worst[0], p.since, p.seconds = delay, now, min(p.seconds+1, len(p.worst))
	}
	p.worst[0] = max(p.worst[0], delay)
	if p.seconds == 1 {
		p.peak = p.worst[0]
		return
	}
	recent := max(p.worst[0], p.worst[1])
	first, second := recent, min(p.worst[0], p.worst[1])
	for _, w := range p.worst[2:p.seconds] {
		first, second = max(first, w), max(second, min(first, w))
	}
	p.peak = max(recent, second)
}

// Get returns the peak. Until it has seen a whole second, that is at least guess.
func (p *Peak) Get(guess time.Duration) time.Duration {
	switch p.seconds {
	case 0:
		return guess
	case 1:
		return max(guess, p.peak)
	}
	return p.peak
}

// Steer moves a local clock on by elapsed and towards a target, and never back.
// It stretches by a few percent, by more when far off, and jumps only when it is
// more than leap behind.
func Steer(at, elapsed, target, leap time.Duration) time.Duration {
	const settle = 400 * time.Millisecond
	at += elapsed
	off := target - at
	most := elapsed / 25
	switch {
	case off > leap:
		return target
	case off < -500*time.Millisecond:
		most = elapsed / 2
	case off.Abs() > 100*time.Millisecond:
		most = elapsed / 5
	}
	nudge := time.Duration(float64(off) * min(1, float64(elapsed)/float64(settle)))
	return at + min(max(nudge, -most), most)
}

// A Playout is a jitter buffer: a clock that runs as close behind arriving data
// as it can without overtaking it.
type Playout struct {
	At      time.Duration // in match time
	started bool
	need    Peak
}

// Arrived notes that new data came at a match time when the old reached to edge.
func (p *Playout) Arrived(now, match, edge time.Duration) { p.need.Add(now, match-edge) }

// Delay returns how far behind match time the clock must run; guess serves at first.
func (p *Playout) Delay(guess time.Duration) time.Duration { return p.need.Get(guess) }

// Advance steers towards a target, slows within low of the edge of the data, and stops there.
func (p *Playout) Advance(elapsed, target, edge, low time.Duration) {
	next := Steer(p.At, elapsed, target, 500*time.Millisecond)
	if !p.started {
		p.At, p.started, next = min(target, edge), true, target
	} else if edge-next < low && next-p.At <= 2*elapsed {
		next = min(next, p.At+elapsed*2/3)
	}
	p.At = max(p.At, min(next, edge))
}
