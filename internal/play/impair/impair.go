// Package impair models an imperfect link: delay, loss, and a bottleneck with a
// queue. It has no clock and holds no packets: it only says when each one arrives.
// So the simulator and the demo's sliders can share it.
package impair

import (
	"math/rand/v2"
	"time"
)

// Conditions describe a link. The zero value is a perfect one.
type Conditions struct {
	RTT time.Duration
	// Jitter makes each packet take RTT/2 plus or minus this, evenly and never
	// below 0, so that packets reorder.
	Jitter time.Duration
	Loss   float64 // the share lost each way, in the long run
	// Burst is the mean length of a run of losses. At 1 or 0 they are independent.
	Burst     float64
	Duplicate float64 // the share that arrives twice

	// Up and Down are the bytes a second that the link carries to and from the
	// server, with 28 for each packet's headers. 0 is no limit.
	Up, Down int
	// Queue is the bytes that may wait in each direction. More are dropped. 0 is 64 KiB.
	Queue int
	// UpTrace and DownTrace name files of a recorded link, in place of Up and Down.
	UpTrace, DownTrace string
	// Blip is how long the link carries nothing, once in each BlipEvery. Packets wait
	// in the queue meanwhile, as they do while a Wi-Fi radio scans other channels.
	Blip, BlipEvery time.Duration
}

// A Lane is one direction of a link. A packet that is not lost waits its turn at
// the bottleneck, and then travels for half the round trip.
type Lane struct {
	Bottleneck
	Rand   *rand.Rand
	losing bool
}

// Send decides the fate of a packet of some bytes. For each copy that gets through,
// it calls deliver with the times at which that leaves the bottleneck and arrives.
func (l *Lane) Send(c *Conditions, now time.Duration, size int, deliver func(leaves, arrives time.Duration)) {
	pass := func() {
		if leaves, ok := l.Enter(now, size); ok {
			deliver(leaves, leaves+l.delay(c))
		}
	}
	if l.loses(c) {
		return
	}
	pass()
	if c.Duplicate > 0 && l.Rand.Float64() < c.Duplicate {
		pass()
	}
}

// loses steps a chain of two states, in one of which every packet is lost.
func (l *Lane) loses(c *Conditions) bool {
	chance := c.Loss
	if c.Burst > 1 && c.Loss > 0 && c.Loss < 1 {
		burst := max(c.Burst, c.Loss/(1-c.Loss)) // no shorter runs can add up to that loss
		chance = c.Loss / (burst * (1 - c.Loss))
		if l.losing {
			chance = 1 - 1/burst
		}
	}
	l.losing = chance > 0 && l.Rand.Float64() < chance
	return l.losing
}

func (l *Lane) delay(c *Conditions) time.Duration {
	if c.Jitter <= 0 {
		return c.RTT / 2
	}
	return max(0, c.RTT/2-c.Jitter+time.Duration(l.Rand.Int64N(int64(2*c.Jitter)+1)))
}
