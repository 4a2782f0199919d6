package simnet

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/instep/instep/internal/protocol/link"
)

// Never is later than any other time.
const Never = time.Duration(math.MaxInt64)

// A Queue hands out values in order of time, and those of one time in the order
// put in. It is a binary heap; container/heap would allocate for each value.
type Queue[T any] struct {
	heap  []timed[T]
	count uint64
}

type timed[T any] struct {
	at    time.Duration
	order uint64
	value T
}

func (a *timed[T]) before(b *timed[T]) bool { return a.at < b.at || a.at == b.at && a.order < b.order }

// Next returns the time of the first value, or Never.
func (q *Queue[T]) Next() time.Duration {
	if len(q.heap) == 0 {
		return Never
	}
	return q.heap[0].at
}

// Push adds a value.
func (q *Queue[T]) Push(at time.Duration, value T) {
	q.count++
	item, i := timed[T]{at, q.count, value}, len(q.heap)
	q.heap = append(q.heap, item)
	for ; i > 0 && item.before(&q.heap[(i-1)/2]); i = (i - 1) / 2 {
		q.heap[i] = q.heap[(i-1)/2]
	}
	q.heap[i] = item
}

// Pop removes the first value. There must be one.
func (q *Queue[T]) Pop() T {
	h, n := q.heap, len(q.heap)-1
	first, last, i := h[0].value, h[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && h[child+1].before(&h[child]) {
			child++
		}
		if !h[child].before(&last) {
			break
		}
		h[i], i = h[child], child
	}
	h[i], q.heap = last, h[:n]
	return first
}

// A Packet is one that has arrived.
type Packet struct {
	At   time.Duration
	Addr link.Addr // the client's
	Data []byte

	lane   *Lane         // that carries it, if any
	leaves time.Duration // that lane's bottleneck
}

// An Inbox holds the packets for one end until they arrive and are taken.
type Inbox struct {
	limit int
	queue Queue[*Packet]
	taken *Packet
	free  []*Packet
}

// Next returns when the first packet arrives, or Never.
func (in *Inbox) Next() time.Duration { return in.queue.Next() }

// Put makes a copy of a packet arrive at a time, whatever the link is like.
func (in *Inbox) Put(at time.Duration, addr link.Addr, data []byte) {
	in.put(Packet{At: at, Addr: addr, Data: data})
}

func (in *Inbox) put(packet Packet) {
	if len(in.queue.heap) >= in.limit {
		return
	}
	var p *Packet
	if n := len(in.free) - 1; n >= 0 {
		p, in.free = in.free[n], in.free[:n]
	} else {
		p = new(Packet)
	}
	packet.Data = append(p.Data[:0], packet.Data...)
	*p = packet
	in.queue.Push(p.At, p)
}

// reschedule lets change move each packet's arrival, in the order in which they were sent.
func (in *Inbox) reschedule(change func(*Packet)) {
	packets := in.queue.heap
	slices.SortFunc(packets, func(a, b timed[*Packet]) int { return cmp.Compare(a.order, b.order) })
	in.queue.heap = nil
	for _, p := range packets {
		change(p.value)
		in.queue.Push(p.value.At, p.value)
	}
}

// Take returns the first packet that has arrived by now, or nil. It is good
// until the next Take.
func (in *Inbox) Take(now time.Duration) *Packet {
	if len(in.queue.heap) == 0 || in.Next() > now {
		return nil
	}
	if in.taken != nil {
		in.free = append(in.free, in.taken)
	}
	in.taken = in.queue.Pop()
	return in.taken
}

// Discard drops the packets that arrive by a time.
func (in *Inbox) Discard(until time.Duration) {
	for in.Take(until) != nil {
	}
}
