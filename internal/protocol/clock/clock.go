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
