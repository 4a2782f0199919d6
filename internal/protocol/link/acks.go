package link

import (
	"encoding/binary"
	"math/bits"
	"time"
)

const (
	ackBits = 12  // of the newest packet number
	noHold  = 127 // the ack is too old to time the round trip
)

// A window is a set of recent packet numbers: bit i stands for newest-i.
// Numbers start at 1.
type window struct {
	newest uint64
	bits   uint64
}

// stale reports whether n was seen, or is too old to tell.
func (w *window) stale(n uint64) bool {
	return n <= w.newest && (w.newest-n >= 64 || w.bits>>(w.newest-n)&1 == 1)
}

func (w *window) add(n uint64) {
	if n > w.newest {
		w.newest, w.bits = n, w.bits<<(n-w.newest)
	}
	w.bits |= 1 << (w.newest - n)
}

// meets reports whether w holds any packet first+i for which bit i of mask is set.
func (w *window) meets(first, mask uint64) bool {
	if w.newest < first {
		return false
	}
	ascending := bits.Reverse64(w.bits) // bit i stands for newest-63+i
	if gap := w.newest - first; gap > 63 {
		return mask>>(gap-63)&ascending != 0
	}
	return mask&(ascending>>(63-(w.newest-first))) != 0
}

// appendAck describes the newest packet and the 32 before it in three bytes, and
// one more for each group of eight that has a gap.
func appendAck(b []byte, w window, hold time.Duration) []byte {
	if w.newest == 0 {
		return append(b, 0, 0, 0)
	}
	head := uint32(1 | w.newest%(1<<ackBits)<<1 | uint64(min(max(hold.Milliseconds(), 0), noHold))<<13)
	at := len(b)
	b = append(b, 0, 0, 0)
	for i := range 4 {
		if group := byte(w.bits >> (1 + 8*i)); group != 0xff {
			head |= 1 << (20 + i)
			b = append(b, group)
		}
	}
	b[at], b[at+1], b[at+2] = byte(head), byte(head>>8), byte(head>>16)
	return b
}

// readAck undoes appendAck for a peer that has been sent packets up to sent.
func readAck(b []byte, sent uint64) (w window, hold time.Duration, rest []byte, ok bool) {
	if len(b) < 3 {
		return w, 0, nil, false
	}
	head := uint32(binary.LittleEndian.Uint16(b)) | uint32(b[2])<<16
	b = b[3:]
	if head&1 == 0 {
		return w, 0, b, true
	}
	back := (sent - uint64(head>>1)) % (1 << ackBits)
	if back >= sent || len(b) < bits.OnesCount32(head>>20) {
		return w, 0, nil, false
	}
	w = window{newest: sent - back, bits: 1}
	for i := range 4 {
		group := byte(0xff)
		if head>>(20+i)&1 == 1 {
			group, b = b[0], b[1:]
		}
		w.bits |= uint64(group) << (1 + 8*i)
	}
	return w, time.Duration(head>>13&noHold) * time.Millisecond, b, true
}

// Quality is what acks have shown of a link.
type Quality struct {
	RTT    time.Duration // smoothed; 0 before the first sample
	Jitter time.Duration // mean deviation of RTT
	Loss   float64       // share of our packets that did not arrive; it starts high, so that a new link is treated with care
	// MeasuredLoss is Loss without that assumption.
	MeasuredLoss float64

	floor   time.Duration // the RTT of an empty path; it rises slowly, so that a longer route is learned
	hold    time.Duration // how long the peer has lately waited before it sent an ack
	counted int           // acks behind Loss, which moves faster while they are few
}

func (q *Quality) timed(rtt, hold time.Duration) {
	if q.RTT == 0 {
		q.RTT, q.Jitter, q.floor = rtt, rtt/8, rtt
	}
	q.Jitter += ((rtt - q.RTT).Abs() - q.Jitter) / 8
	q.RTT += (rtt - q.RTT) / 8
	q.floor = min(rtt, q.floor+(rtt-q.floor)/256)
	q.hold = max(hold, q.hold-q.hold/32)
}

// count folds in the 24 oldest packets of an ack; newer ones may only be out of order.
func (q *Quality) count(w window) {
	if w.newest > 33 {
		lost := 24 - bits.OnesCount64(w.bits>>9)
		q.counted = min(q.counted+1, 240)
		q.Loss += (float64(lost)/24 - q.Loss) / float64(16+q.counted)
		q.MeasuredLoss += (float64(lost)/24 - q.MeasuredLoss) / float64(q.counted)
	}
}

// resendAfter returns how long to wait for an ack before sending again.
func (q *Quality) resendAfter() time.Duration {
	if q.RTT == 0 {
		return 200 * time.Millisecond
	}
	return q.RTT + 3*q.Jitter + max(q.hold, 40*time.Millisecond) + 10*time.Millisecond
}

// copies returns how many packets should carry the same live bytes for them to
// be lost only rarely: that costs a round trip, and a stall.
func (q *Quality) copies() int { return min(2+2*int(q.Loss/Lossy), 10) }

// congested reports whether packets seem to be queueing on the path.
func (q *Quality) congested() bool { return q.RTT > 2*q.floor+100*time.Millisecond }
