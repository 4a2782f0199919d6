package clock

import "time"

// A steering is how a clock that a player sees moves towards its target. Within
// 16 ms of it the clock runs up to 4% fast or slow, which nobody notices.
type steering struct {
	settle time.Duration // the time in which it would make up the rest, at its present pace
	leap   time.Duration // it jumps when it is further behind than this
}

var (
	gently  = steering{settle: time.Second, leap: 250 * time.Millisecond}
	quickly = steering{settle: 100 * time.Millisecond, leap: 500 * time.Millisecond}
)

// steer moves a clock on by elapsed and towards a target, at from half to twice its normal speed.
func (s steering) steer(at, elapsed, target time.Duration) time.Duration {
	const near, slowSettle = 16 * time.Millisecond, 400 * time.Millisecond
	at += elapsed
	off := target - at
	if off > s.leap {
		return target
	}
	distance := off.Abs()
	perMille := 1000*min(distance, near)/slowSettle + 1000*max(0, distance-near)/s.settle
	if off < 0 {
		return at - min(distance, elapsed*min(perMille, 500)/1000)
	}
	return at + min(distance, elapsed*min(perMille, 1000)/1000)
}

// A playout is the clock of what is drawn from the server's data.
type playout struct {
	at      time.Duration // in match time
	started bool
}

// advance steers towards a target. It may run past the edge of the data by reckon: it
// slows for the second half of that, and then stops.
func (p *playout) advance(elapsed, target, edge, reckon time.Duration) {
	if !p.started {
		p.at, p.started = min(target, edge), true
		return
	}
	next := quickly.steer(p.at, elapsed, target)
	if slow := edge + reckon/2; next > slow {
		next = min(next, max(slow, p.at+elapsed*2/3))
	}
	p.at = max(p.at, min(next, edge+reckon))
}
