package player

import (
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/schema"
)

const (
	maxCommands = 4096
	// A press is given up when its last try, or the press itself, is this old. So it
	// outlasts a spike or a gap of a cellular link, but not a long cut.
	maxTryAge, maxPressAge = 2500 * time.Millisecond, 4 * time.Second
)

// A command is a press or an order: something that must land in exactly one tick.
type command struct {
	field int
	value []byte
	order bool
	born  time.Duration
	seen  instant       // the picture that it answered
	tried time.Duration // when it was last put in an input; at first, born
	tick  instep.Tick   // that carries it; 0 while it waits for one
	done  bool
}

// commands holds each command until a tick that carries it is final.
type commands struct {
	plan          *schema.InputPlan
	queue         ring.Deque[command] // oldest first
	landed, chain instep.Tick         // the last ticks with orders: that landed, and that was sent
	sums          sums
	expired       int // orders that waited past their ttl

	now         time.Duration
	seen        instant // the picture that the newest sample answered
	add         func(field int, value []byte)
	zero, draft unsafe.Pointer
}

func (q *commands) init(plan *schema.InputPlan) {
	q.plan, q.zero, q.draft = plan, plan.New(), plan.New()
	q.sums.init(plan)
	q.add = func(field int, value []byte) {
		if q.queue.Len() <= maxCommands {
			c := q.queue.Push()
			*c = command{field: field, value: append(c.value[:0], value...), order: plan.IsQueue(field), born: q.now, seen: q.seen, tried: q.now}
		}
	}
}

// take queues all of a sample's commands, or none if they do not fit.
func (q *commands) take(now time.Duration, sample unsafe.Pointer) bool {
	before := q.queue.Len()
	q.now = now
	q.sums.add(sample)
	q.plan.Commands(sample, q.add)
	if q.queue.Len() > maxCommands {
		q.queue.Keep(before)
		return false
	}
	return true
}

// fill makes an input from what a sample holds down and, if it may, from the
// waiting commands that fit. It drops the presses that are too old, and the orders
// past their ttl.
func (q *commands) fill(now time.Duration, sent *sentInput, sample unsafe.Pointer, may bool) (record wire.Input, carries bool) {
	if sample == nil {
		sample = q.zero
	}
	q.plan.Hold(q.draft, sample)
	if may {
		q.sums.fill(sent.tick, q.draft)
	}
	record = wire.Input{Tick: sent.tick, After: q.chain}
	for i, full := 0, false; may && i < q.queue.Len(); i++ {
		switch c := q.queue.At(i); {
		case c.done || c.tick != 0 || c.order && full:
		case !c.order && (now-c.tried > maxTryAge || now-c.born > maxPressAge):
			c.done = true
		case q.plan.TTL(c.field) > 0 && q.now-c.born > q.plan.TTL(c.field):
			c.done = true
			q.expired++
		case q.plan.Put(q.draft, c.field, c.value):
			c.tick, c.tried, carries = sent.tick, now, true
			if c.order {
				record.Orders, q.chain = true, sent.tick
			}
		case c.order:
			full = true // a later order must not overtake this one
		}
	}
	sent.data = q.plan.Encode(sent.data[:0], q.draft)
	record.Data = sent.data
	return record, carries
}

// seenAt returns the picture that a tick's input answers. That is the newest sample's, unless the tick
// carries a command with data of its own, such as a shot with its aim, which may be some frames old.
func (q *commands) seenAt(tick instep.Tick) instant {
	for i := range q.queue.Len() {
		if c := q.queue.At(i); c.tick == tick && !c.done && !q.plan.IsButton(c.field) {
			return c.seen
		}
	}
	return q.seen
}

// settle retires the commands of a final tick, or lets them wait for another. The
// server refuses all orders that follow missing ones, so those wait again too.
// A press of an earlier tick whose fate was never told is dropped: it must not land twice.
func (q *commands) settle(tick instep.Tick, landed bool) {
	q.sums.settle(tick, landed)
	broken := false
	for i := range q.queue.Len() {
		switch c := q.queue.At(i); {
		case c.done || c.tick == 0:
		case c.tick == tick && !landed, c.order && broken:
			c.tick = 0
			if c.order {
				broken, q.chain = true, q.landed
			}
		case c.tick <= tick:
			c.done = true
			if c.order {
				q.landed = max(q.landed, c.tick)
			}
		}
	}
	for q.queue.Len() > 0 && q.queue.At(0).done {
		q.queue.Drop(1)
	}
}

// restart takes what a new connection says: inputs from next on never came, and orders
// up to chain are in the log. Those that came stay in flight until their ticks are
// final, since a server that crashes before then will ask for them again.
func (q *commands) restart(next, chain instep.Tick) {
	q.landed, q.chain = chain, chain
	q.sums.restart(next)
	for i := range q.queue.Len() {
		if c := q.queue.At(i); c.order && c.tick > chain || !c.order && c.tick >= next {
			c.tick = 0
		}
	}
}
