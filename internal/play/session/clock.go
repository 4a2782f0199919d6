package session

import "time"

// maxStray is how far the caller's clock may stray from real time in one Update
// before it counts as having been set.
const maxStray = time.Second

// A clock turns the caller's times into the player's, which start at 0 and never
// run backwards. The caller's may be an engine's frame times, or a wall clock that
// someone sets, so only their differences count.
type clock struct {
	now    time.Duration
	floor  time.Duration // the latest time that the player has been told
	caller time.Time     // the time that stands for now
	real   time.Time     // when advance was called
}

func (c *clock) advance(caller, real time.Time) {
	step, elapsed := caller.Sub(c.caller), real.Sub(c.real)
	switch {
	case c.real.IsZero():
		step = 0
	case step < -maxStray || step > elapsed+maxStray:
		step = elapsed
	case step < 0:
		step, caller = 0, c.caller
	}
	c.floor = c.now
	c.now, c.caller, c.real = c.now+step, caller, real
}

// at returns the player's time for a real one since the advance before last.
// Its results never decrease.
func (c *clock) at(real time.Time) time.Duration {
	c.floor = min(max(c.floor, c.now-c.real.Sub(real)), c.now)
	return c.floor
}
