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
	maxActs   = 4096
	pressLife = time.Second
)

// An act is a press or an order: something that must land in exactly one tick.
type act struct {
	field int
	value []byte
	order bool
	born  time.Duration
	tick  instep.Tick // that carries it; 0 while it waits for one
	done  bool
}

// acts holds each act until a tick that carries it is final.
type acts struct {
	plan          *schema.InputPlan
	queue         ring.Deque[act] // oldest first
	landed, chain instep.Tick     // the last ticks with orders: that landed, and that was sent

	now         time.Duration
	add         func(field int, value []byte)
	zero, draft unsafe.Pointer
}

func (a *acts) start(plan *schema.InputPlan) {
	a.plan, a.zero, a.draft = plan, plan.New(), plan.New()
	a.add = func(field int, value []byte) {
		if a.queue.Len() <= maxActs {
			x := a.queue.Push()
			*x = act{field: field, value: append(x.value[:0], value...), order: plan.IsQueue(field), born: a.now}
		}
	}
}

// take queues all of an input's acts, or none if they do not fit.
func (a *acts) take(now time.Duration, input unsafe.Pointer) bool {
	before := a.queue.Len()
	a.now = now
	a.plan.Acts(input, a.add)
	if a.queue.Len() > maxActs {
		a.queue.Keep(before)
		return false
	}
	return true
}

// fill makes a command from what an input holds down and, if it may, from the
// waiting acts that fit. Presses born before stale are dropped.
func (a *acts) fill(c *command, input unsafe.Pointer, may bool, stale time.Duration) (record wire.Input, acted bool) {
	if input == nil {
		input = a.zero
	}
	a.plan.Hold(a.draft, input)
	record = wire.Input{Tick: c.tick, After: a.chain}
	for i, full := 0, false; may && i < a.queue.Len(); i++ {
		switch x := a.queue.At(i); {
		case x.done || x.tick != 0 || x.order && full:
		case !x.order && x.born < stale:
			x.done = true
		case a.plan.Put(a.draft, x.field, x.value):
			x.tick, acted = c.tick, true
			if x.order {
				record.Orders, a.chain = true, c.tick
			}
		case x.order:
			full = true // a later order must not overtake this one
		}
	}
	c.data = a.plan.Encode(c.data[:0], a.draft)
	record.Data = c.data
	return record, acted
}

// settle retires the acts of a final tick, or lets them wait for another. The
// server refuses all orders that follow missing ones, so those wait again too.
func (a *acts) settle(tick instep.Tick, landed bool) {
	broken := false
	for i := range a.queue.Len() {
		switch x := a.queue.At(i); {
		case x.done || x.tick == 0:
		case x.tick == tick && !landed, x.order && broken:
			x.tick = 0
			if x.order {
				broken, a.chain = true, a.landed
			}
		case x.tick <= tick:
			x.done = true
			if x.order {
				a.landed = x.tick
			}
		}
	}
	for a.queue.Len() > 0 && a.queue.At(0).done {
		a.queue.Drop(1)
	}
}

// restart settles the acts in flight by what a new connection says: inputs from
// next on never came, and orders up to chain landed. A press whose fate it does
// not tell is dropped, since it must not land twice.
func (a *acts) restart(next, chain instep.Tick) {
	a.landed, a.chain = chain, chain
	for i := range a.queue.Len() {
		if x := a.queue.At(i); x.order && x.tick > chain || !x.order && x.tick >= next {
			x.tick = 0
		} else if x.tick != 0 {
			x.done = true
		}
	}
}
