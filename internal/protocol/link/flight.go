package link

import (
	"time"

	"github.com/instep/instep/internal/base/ring"
)

const (
	// maxFlight bounds the packets that are remembered until an ack covers them.
	maxFlight = 2048
	ackReach  = 33 // packets in one ack
)

type sentPacket struct {
	at        time.Duration
	size      uint16 // with udpHeaders
	first     bool   // of those sent at that time
	delivered bool
}

// A flight remembers the packets that an ack may yet tell of.
type flight struct {
	packets ring.Deque[sentPacket]
	last    uint64 // the number of the newest
	lastAt  time.Duration
	unacked int // bytes of those that are newer than any ack
}

func (f *flight) first() uint64 { return f.last + 1 - uint64(f.packets.Len()) }

// find returns a packet by its number, or nil.
func (f *flight) find(number uint64) *sentPacket {
	if number < f.first() || number > f.last {
		return nil
	}
	return f.packets.At(int(number - f.first()))
}

// add notes the next packet. acked is the newest that the peer has acknowledged.
func (f *flight) add(now time.Duration, size int, acked uint64) {
	if f.packets.Len() == maxFlight+ackReach {
		if f.first() > acked {
			f.unacked -= int(f.packets.At(0).size)
		}
		f.packets.Drop(1)
	}
	*f.packets.Push() = sentPacket{at: now, size: uint16(size), first: f.last == 0 || now > f.lastAt}
	f.last, f.lastAt, f.unacked = f.last+1, now, f.unacked+size
}

// ack counts the packets after acked that an ack covers, and the bytes that it newly shows
// to have arrived. So a packet that was overtaken counts as lost, until a later ack takes that back.
func (f *flight) ack(w window, acked uint64) (t tally) {
	for n := max(acked+1, f.first()); n <= w.newest; n++ {
		p := f.find(n)
		t.packets, t.sent = t.packets+1, t.sent+int(p.size)
		if p.first {
			t.firsts, t.firstsLost = t.firsts+1, t.firstsLost+1
		}
	}
	f.unacked -= t.sent
	for i := range min(ackReach, w.newest) {
		p := f.find(w.newest - i)
		if p == nil {
			break
		}
		if !p.delivered && w.bits>>i&1 == 1 {
			p.delivered, t.delivered = true, t.delivered+int(p.size)
			if p.first {
				t.firstsLost--
			}
		}
	}
	for f.packets.Len() > 0 && (f.first()+ackReach <= w.newest || f.packets.At(0).delivered) {
		f.packets.Drop(1)
	}
	return t
}
