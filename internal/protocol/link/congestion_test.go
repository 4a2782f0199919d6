package link

import (
	"testing"
	"time"
)

// A small stream says nothing of the link's capacity, so a false alarm must not leave its rate behind.
func TestOnlyADelayThatTheLowerRateCuresIsAQueue(t *testing.T) {
	const ms, base = time.Millisecond, 300 * time.Millisecond
	for _, c := range []struct {
		delays   []int // in ms, of packets that leave 200 ms apart
		restored bool
	}{
		{[]int{0, 0, 0, 120, 100, 0}, true},
		{[]int{0, 0, 0, 400, 340, 280, 220, 160, 100, 0}, false},
	} {
		r, lowest := rateControl{rate: startRate}, float64(startRate)
		for i, delay := range c.delays {
			sentAt, rtt := time.Duration(i)*200*ms, base+time.Duration(delay)*ms
			r.acked(sentAt+rtt, &ackSample{tally: tally{since: sentAt + rtt, packets: 1, sent: 200, delivered: 200}, rtt: rtt, sentAt: sentAt, size: 200})
			lowest = min(lowest, r.rate)
		}
		if lowest > startRate/4 || (r.rate == startRate) != c.restored {
			t.Errorf("with the delays %d the rate fell to %.0f, and is %.0f", c.delays, lowest, r.rate)
		}
	}
}
