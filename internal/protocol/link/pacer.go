package link

import "time"

// A cargo is a set of things that a packet may carry, beside its ack and the datagrams
// that go at once.
type cargo uint8

const (
	liveBytes cargo = 1 << iota
	controlBytes
	pacedDatagrams
	liveRepeats // of bytes that are not yet known to be lost
)

// A pacer decides how much a connection may send.
type pacer interface {
	// first returns what the first packet of a Flush may carry. It spends nothing.
	first(c *Conn, now time.Duration) cargo
	// next returns which of the things that are waiting may go in one more packet.
	next(c *Conn, now time.Duration, waiting cargo) cargo
	// overflowing reports whether losses may be caused by our own rate. Repeats and parity would add to those.
	overflowing() bool
	// controlSpan returns the most new bytes of Control that go in one packet.
	controlSpan() int
	// flushing is called at the start of each Flush.
	flushing(c *Conn, now time.Duration)
	sent(now time.Duration, size int)
	acked(now time.Duration, a *ackSample)
}

const (
	maxClientFlight  = 192      // packets
	minPace, maxPace = 160, 640 // packets a second of Control's backlog
)

// A clientPacer sends backlogs at a steady number of packets a second. A client's
// inputs are never held back, and it seldom has anything large to send.
type clientPacer struct{ live, control Bucket }

func newClientPacer() *clientPacer {
	return &clientPacer{live: Bucket{Rate: 480, Burst: 16}, control: Bucket{Rate: minPace}}
}

func (*clientPacer) first(*Conn, time.Duration) cargo {
	return liveBytes | liveRepeats | controlBytes | pacedDatagrams
}

func (p *clientPacer) next(c *Conn, now time.Duration, waiting cargo) (allowed cargo) {
	if c.number-c.acked >= maxClientFlight {
		return 0
	}
	if waiting&liveBytes != 0 && p.live.Take(now, 1) {
		allowed |= liveBytes
	}
	if waiting&controlBytes != 0 && !c.congested() && p.control.Take(now, 1) {
		allowed |= controlBytes
	}
	return allowed | waiting&pacedDatagrams
}

// flushing speeds a long transfer up while the path shows no queue, and else slows it.
func (p *clientPacer) flushing(c *Conn, _ time.Duration) {
	if c.Control.Out.Backlog() > 16*MaxPacket && c.RTT < c.floor+2*c.Jitter+20*time.Millisecond && c.Loss < 0.2 {
		p.control.Rate = min(p.control.Rate+8, maxPace)
	} else {
		p.control.Rate = max(p.control.Rate*0.9, minPace)
	}
	p.control.Burst = p.control.Rate / 20
}

func (*clientPacer) controlSpan() int                { return maxSpan }
func (*clientPacer) overflowing() bool               { return false }
func (*clientPacer) sent(time.Duration, int)         {}
func (*clientPacer) acked(time.Duration, *ackSample) {}

const (
	// burstTime is how much unused rate can be saved up, unless SetFlushInterval says otherwise.
	burstTime = 55 * time.Millisecond
	// smallBacklog is the most unsent bytes of a stream that count as keeping up, and so go before bulk.
	smallBacklog = 512
)

// A serverPacer holds all of a connection's packets to the rate of its path. Bulk needs
// credit. A stream that is keeping up may run into debt, so bulk never delays it.
type serverPacer struct {
	rateControl
	credit float64 // bytes
	at     time.Duration
	burst  time.Duration

	heard, ackGap time.Duration // when the last ack came, and the longest recent time between two
}

func newServerPacer(now time.Duration) *serverPacer {
	return &serverPacer{rateControl: rateControl{rate: startRate}, credit: 2 * MaxPacket, at: now, burst: burstTime, heard: now, ackGap: Heartbeat}
}

func (p *serverPacer) refill(now time.Duration) {
	if now > p.at {
		most := max(p.rate*p.burst.Seconds(), 2*MaxPacket)
		p.credit, p.at = min(p.credit+p.rate*(now-p.at).Seconds(), most), now
	}
}

// open reports whether bulk may go now.
func (p *serverPacer) open(c *Conn, now time.Duration) bool {
	p.refill(now)
	if p.credit <= 0 {
		p.limited = true
		return false
	}
	// When a link stops, there are no acks to lower the rate by. What is sent meanwhile only grows old in a queue.
	overdue := p.base + p.ackGap + 4*p.jitter + p.burst + 40*time.Millisecond
	if p.base == 0 {
		overdue = time.Second
	}
	oldest := c.flight.find(c.acked + 1)
	stopped := oldest != nil && now-oldest.at > overdue && c.flight.unacked > 3*MaxPacket
	return !stopped && c.number-c.acked < maxFlight
}

func (p *serverPacer) first(c *Conn, now time.Duration) (allowed cargo) {
	if p.open(c, now) {
		return liveBytes | liveRepeats | controlBytes | pacedDatagrams
	}
	// Bulk leaves a debt of one packet at most. Past that, repeats are the first thing to give up.
	debt := -p.credit - MaxPacket - udpHeaders
	if debt > MaxPacket+p.rate*p.burst.Seconds() {
		return 0
	}
	if c.Live.Out.unsent() <= smallBacklog {
		allowed |= liveBytes
	}
	if c.Control.Out.Backlog() <= smallBacklog {
		allowed |= controlBytes
	}
	if debt <= 0 {
		allowed |= liveRepeats
	}
	return allowed
}

func (p *serverPacer) next(c *Conn, now time.Duration, waiting cargo) cargo {
	if waiting == 0 {
		return 0
	}
	return waiting & p.first(c, now)
}

func (p *serverPacer) acked(now time.Duration, a *ackSample) {
	p.heard, p.ackGap = now, max(min(now-p.heard, Heartbeat+Heartbeat/2), p.ackGap-p.ackGap/64)
	p.rateControl.acked(now, a)
}

func (p *serverPacer) overflowing() bool { return p.queued || p.loss.high }

// controlSpan keeps packets short on a narrow link, where a tick would wait behind a full one.
func (p *serverPacer) controlSpan() int { return min(max(int(p.rate/50), 256), maxSpan) }

// flushing gives credit for the match's newest ticks, until the path has shown a limit.
// A client cannot play without them, so there is nothing to gain by starting slowly.
func (p *serverPacer) flushing(c *Conn, now time.Duration) {
	if grown := c.Live.Out.grown; grown > smallBacklog && p.capacity == 0 {
		p.refill(now)
		p.credit += 1.1 * float64(grown) // with the packets' own bytes
	}
}

func (p *serverPacer) sent(now time.Duration, size int) {
	p.refill(now)
	// Heartbeats go whatever the rate is, so the debt needs a bound.
	p.credit = max(p.credit-float64(size), -4*MaxPacket-p.rate*p.burst.Seconds())
}
