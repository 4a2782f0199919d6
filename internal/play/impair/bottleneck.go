package impair

import (
	"cmp"
	"slices"
	"time"

	"github.com/instep/instep/internal/base/ring"
)

const (
	headerSize   = 28 // of IPv4 and UDP
	defaultQueue = 64 << 10
	slotSize     = 1500
)

// A Recording lists the times at which a link could carry 1,500 bytes, in order.
// It repeats after the last one, which must be above 0.
type Recording struct{ Slots []time.Duration }

// at returns the time of a slot, counted through all repeats.
func (r *Recording) at(slot int64) time.Duration {
	n := int64(len(r.Slots))
	return time.Duration(slot/n)*r.Slots[n-1] + r.Slots[slot%n]
}

// from returns the first slot that is not before a time.
func (r *Recording) from(t time.Duration) int64 {
	period := r.Slots[len(r.Slots)-1]
	repeats := max(t-1, 0) / period
	i, _ := slices.BinarySearch(r.Slots, t-repeats*period)
	return int64(repeats)*int64(len(r.Slots)) + int64(i)
}

// Limits are what a Bottleneck lets through. The zero value is everything, at once.
type Limits struct {
	Rate      int        // bytes a second; 0 is no limit
	Recording *Recording // in place of Rate
	Queue     int        // bytes; 0 is 64 KiB
	// Nothing passes for Blip, once in each BlipEvery. BlipPhase, from 0 to 1, says
	// where in that period, so that links need not blip together.
	Blip, BlipEvery time.Duration
	BlipPhase       float64
}

// afterBlip returns the first time from t on that is not in a blip.
func (l *Limits) afterBlip(t time.Duration) time.Duration {
	if l.Blip <= 0 || l.BlipEvery <= l.Blip {
		return t
	}
	first := time.Duration(l.BlipPhase * float64(l.BlipEvery-l.Blip))
	into := (t + l.BlipEvery - first) % l.BlipEvery
	return t + max(0, l.Blip-into)
}

// A Bottleneck is a drop-tail queue in front of a link of limited capacity.
// Packets leave it in the order in which they came.
type Bottleneck struct {
	Limits

	waiting ring.Deque[waitingPacket]
	bytes   int           // that are waiting
	free    time.Duration // when the last packet leaves
	slot    int64         // of the recording, in which the last packet leaves
	used    int           // bytes of that slot
}

type waitingPacket struct {
	leaves time.Duration
	size   int
}

// Enter returns when a packet that comes now leaves, or false if the queue is too
// full for it. An empty queue takes a packet of any size.
func (b *Bottleneck) Enter(now time.Duration, size int) (leaves time.Duration, ok bool) {
	for b.waiting.Len() > 0 && b.waiting.At(0).leaves <= now {
		b.bytes -= b.waiting.At(0).size
		b.waiting.Drop(1)
	}
	if b.bytes > 0 && b.bytes+size+headerSize > cmp.Or(b.Queue, defaultQueue) {
		return 0, false
	}
	return b.Requeue(now, size), true
}

// Requeue is Enter for a packet that was already waiting under other limits, and so is not dropped.
func (b *Bottleneck) Requeue(now time.Duration, size int) (leaves time.Duration) {
	size += headerSize
	leaves = b.afterBlip(max(now, b.free))
	switch {
	case b.Recording != nil:
		leaves = b.takeSlots(leaves, size)
	case b.Rate > 0:
		leaves += time.Duration(size) * time.Second / time.Duration(b.Rate)
	}
	if leaves > now {
		*b.waiting.Push() = waitingPacket{leaves, size}
		b.free, b.bytes = leaves, b.bytes+size
	}
	return leaves
}

// takeSlots uses the recording's capacity from a time on, and returns when the
// last byte has gone. Packets share a slot, and what is not used of one is lost.
func (b *Bottleneck) takeSlots(start time.Duration, size int) time.Duration {
	if b.Recording.at(b.slot) < start {
		b.slot, b.used = b.Recording.from(start), 0
	}
	for b.used += size; b.used > slotSize; b.used -= slotSize {
		b.slot++
	}
	return b.Recording.at(b.slot)
}
