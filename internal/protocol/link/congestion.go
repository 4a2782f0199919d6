package link

import (
	"math"
	"time"
)

// Rates are in bytes a second, and count udpHeaders for each packet.
const (
	udpHeaders = 28 // of IPv4 and UDP

	startRate = 24 << 10
	minRate   = 1 << 10
	// A queue that overflows before it adds any delay worth noticing belongs to a link
	// at least this fast. So loss alone never takes the rate lower.
	minLossRate = 48 << 10

	minRound   = 60 * time.Millisecond
	baseWindow = 5 * time.Second // the base round trip is the least of the last one or two of these
	// A lower rate must shorten a queue from one period of trialTime to the next.
	trialTime = 250 * time.Millisecond
	// After a queue, the rate grows by probeSpeed a second, compounded. That finds the same
	// limit again with little delay, if it is still there. If not, the growth speeds up.
	probeSpeed = 0.2
	// lossSample is how many packets make one measurement of loss.
	lossSample = 40
)

// A rateControl finds how fast a path can take packets without queueing them. It needs
// only acks, so it works with every client.
//
// A queue shows as round trips above the path's base. While there is one, the link is busy,
// so the rate of acks is its capacity, and the rate is set below that until the queue is gone.
// Then the rate rises again: slowly near the capacity that was measured, and faster and faster
// once the link has delivered more. Delay that a lower rate does not cure is the path's own.
type rateControl struct {
	rate    float64
	limited bool // something had to wait for the rate in this round

	round    tally
	least    time.Duration // the least queueing delay in this round
	previous time.Duration // and in the last
	jitter   time.Duration // the mean difference between the two, while there is no queue

	base, nextBase time.Duration // the round trip of an empty path; 0 before the first sample
	baseAt         time.Duration

	delivered float64 // the rate of acks over the last few rounds
	queued    bool
	capacity  float64       // as last measured; 0 if there has never been a queue
	beyond    time.Duration // for how long the rate has grown since the link delivered more than that
	trial     delayTrial
	loss      lossWatch
}

// A tally counts the packets that acks have covered since some time.
type tally struct {
	since              time.Duration // by when packets reached the peer, less a constant
	packets            int
	sent, delivered    int // bytes
	firsts, firstsLost int // packets that were the first of a Flush
}

func (t *tally) add(a *ackSample) {
	t.packets, t.sent, t.delivered = t.packets+a.packets, t.sent+a.sent, t.delivered+a.delivered
	t.firsts, t.firstsLost = t.firsts+a.firsts, t.firstsLost+a.firstsLost
}

// A delayTrial watches whether a lower rate changes the delay.
type delayTrial struct {
	began            time.Duration // when the queue was seen
	before, capacity float64       // the rate and the capacity until then
	from             time.Duration // when the first packet of this period was sent
	rtt, previous    time.Duration // the least round trip in this period and the last; 0 without one
}

// An ackSample is what one ack tells.
type ackSample struct {
	tally                // its since is when the newest packet reached the peer
	rtt    time.Duration // of that packet; 0 if the ack does not time it
	sentAt time.Duration
	size   int
}

func (r *rateControl) acked(now time.Duration, a *ackSample) {
	r.round.add(a)
	r.loss.add(a)
	if a.rtt == 0 {
		return
	}
	if r.base == 0 {
		r.rebase(now, a.rtt)
		r.least = 0
		r.startRound(a)
		r.loss.tally = tally{since: a.since}
		return
	}
	r.base, r.nextBase = min(r.base, a.rtt), min(r.nextBase, a.rtt)
	if now-r.baseAt > baseWindow && !r.queued {
		r.base, r.nextBase, r.baseAt = r.nextBase, a.rtt, now
	}
	// On a narrow link, a large packet takes a while even with no queue.
	delay := max(0, a.rtt-r.base-seconds(float64(a.size)/max(r.rate, r.capacity)))
	r.least = min(r.least, delay)
	if t := &r.trial; r.queued && a.sentAt >= t.from && (t.rtt == 0 || a.rtt < t.rtt) {
		t.rtt = a.rtt
	}

	if length := a.since - r.round.since; length >= minRound {
		r.endRound(now, length, a)
		r.startRound(a)
	}
}

func (r *rateControl) rebase(now, rtt time.Duration) { r.base, r.nextBase, r.baseAt = rtt, rtt, now }

func (r *rateControl) startRound(a *ackSample) {
	r.round, r.limited = tally{since: a.since}, false
	r.previous, r.least = r.least, math.MaxInt64
}

func (r *rateControl) endRound(now, length time.Duration, a *ackSample) {
	delivered := float64(r.round.delivered) / length.Seconds()
	r.delivered += (delivered - r.delivered) * min(1, length.Seconds()/0.2)
	tolerated := 20*time.Millisecond + 3*r.jitter
	if !r.queued {
		r.jitter += (min((r.least-r.previous).Abs(), 30*time.Millisecond) - r.jitter) / 16
	}
	used := float64(r.round.sent) / length.Seconds() / r.rate
	rising := r.least > r.previous+length/8
	switch {
	case r.least > tolerated && (r.queued || r.previous > tolerated):
		r.drain(now, rising, a)
	case r.least > tolerated: // it may be one slow packet
	case r.queued && a.sentAt <= r.trial.began && r.least <= tolerated/4:
		// The delay went before the lower rate could have cured it, so it was jitter or a pause of the link.
		r.queued, r.rate, r.capacity = false, r.trial.before, r.trial.capacity
	case r.queued:
		r.resume(delivered > 2*r.capacity)
	case r.watchLoss(now, a):
	case r.limited && used < 0.6: // wait to hear how the present rate does
	case used < 0.33:
		// A rate that is not used is not known to be safe.
		r.rate = max(r.rate*math.Exp(-length.Seconds()/15), min(r.rate, startRate))
	case !rising || r.least <= tolerated/2:
		r.grow(min(length, 200*time.Millisecond))
	}
	r.rate = max(r.rate, minRate)
}

// drain sets the rate below the capacity: the further below, the longer the queue is.
func (r *rateControl) drain(now time.Duration, rising bool, a *ackSample) {
	t := &r.trial
	if !r.queued {
		*t = delayTrial{began: now, before: r.rate, capacity: r.capacity, from: now}
	}
	// Fewer acks are a sign of less capacity only while the delay rises. Else we have sent less.
	if !r.queued || rising || r.delivered > r.capacity {
		r.queued, r.capacity = true, r.delivered
	}
	share := max(0.9-2*r.least.Seconds(), 0.4)
	r.rate = share * min(r.capacity, t.before)
	r.loss.restart(a)
	if a.sentAt-t.from < trialTime {
		return
	}
	if t.previous > 0 && (t.rtt-t.previous).Abs().Seconds() < trialTime.Seconds()*(1-share)/4 {
		// The route has become longer, or the queue is someone else's.
		r.rebase(now, min(t.rtt, t.previous))
		r.queued, r.rate, r.least = false, t.before, 0
	}
	t.from, t.previous, t.rtt = a.sentAt, t.rtt, 0
}

// resume sets the rate after a queue is gone. If it went suddenly, in a burst of acks,
// then the link had only paused, or has become faster.
func (r *rateControl) resume(suddenly bool) {
	r.queued, r.capacity = false, max(r.capacity, r.delivered)
	if suddenly {
		r.rate, r.beyond = min(2*r.capacity, r.trial.before), time.Millisecond
	} else {
		r.rate, r.beyond = 0.92*min(r.capacity, r.trial.before), 0
	}
}

// grow raises the rate for some time without a queue.
func (r *rateControl) grow(passed time.Duration) {
	// The fastest is to double in the time that it takes to see the effect.
	speed := math.Ln2 / (r.base + minRound).Seconds()
	if r.capacity > 0 {
		if r.beyond > 0 || r.delivered > 1.1*r.capacity {
			r.beyond += passed
		}
		speed = min(speed, probeSpeed+5*r.beyond.Seconds())
	}
	r.rate *= math.Exp(speed * passed.Seconds())
}

// A lossWatch tells the loss at a short queue that overflows from the link's own loss.
// The link loses any packet alike. A queue has room for the first packet of a burst,
// and loses those after it.
type lossWatch struct {
	tally
	own   float64       // the share of first packets that is lost
	high  bool          // the last measurement showed overflow
	cutAt time.Duration // when the rate was last lowered for it
}

func (l *lossWatch) restart(a *ackSample) { l.tally = tally{since: a.since} }

// watchLoss lowers the rate if it causes loss, and reports whether the rate must not grow.
func (r *rateControl) watchLoss(now time.Duration, a *ackSample) (hold bool) {
	l := &r.loss
	if a.sentAt < l.cutAt {
		l.restart(a)
		return true
	}
	if l.packets < lossSample || a.since <= l.since {
		return l.high
	}
	lost, firstLost := 1-float64(l.delivered)/float64(l.sent), max(0, float64(l.firstsLost)/float64(max(l.firsts, 1)))
	l.own += (firstLost - l.own) / 8
	overflow := lost > 0.04+2*max(l.own, firstLost) && r.rate > minLossRate
	if overflow && l.high {
		r.capacity, r.beyond, l.cutAt = float64(l.delivered)/(a.since-l.since).Seconds(), 0, now
		r.rate = max(0.85*min(r.rate, r.capacity), minLossRate)
	}
	l.high = overflow
	l.restart(a)
	return overflow
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
