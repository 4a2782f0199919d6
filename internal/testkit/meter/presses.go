package meter

import (
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/schema"
)

// pressLife is the oldest that a press can be when an input carries it. It is a little more than
// the player's own limit, to leave a margin.
const pressLife = 5 * time.Second

// presses pairs each press that landed with one that was made. What is left over
// was lost on the one side, and doubled on the other. It passes orders on to orders.
type presses struct {
	plan    *schema.InputPlan
	scratch unsafe.Pointer
	made    map[press][]origin        // oldest first
	unspent map[press][]time.Duration // see spend
	issued  map[instep.Tick]issue
	doubled int
	orders  orders
}

type press struct {
	field int
	value string
}

// An origin is when the game gave a press or an order.
type origin struct {
	at    time.Duration
	after instep.Tick // the newest input by then
}

// An issue is an input with presses or orders in it, that is not final yet.
type issue struct {
	at      time.Duration
	input   []byte
	backlog backlog // of the process that issued it
}

func newPresses(plan *schema.InputPlan) presses {
	return presses{
		plan: plan, scratch: plan.New(), made: map[press][]origin{}, unspent: map[press][]time.Duration{}, issued: map[instep.Tick]issue{},
		orders: orders{ttl: plan.TTL, backlog: backlog{}},
	}
}

func (p *presses) sample(now time.Duration, after instep.Tick, input unsafe.Pointer) {
	p.plan.Commands(input, func(field int, value []byte) {
		if p.plan.IsQueue(field) {
			p.orders.make(field, value, origin{now, after})
			return
		}
		k := press{field, string(value)}
		p.made[k] = append(p.made[k], origin{now, after})
		p.unspent[k] = append(p.unspent[k], now)
	})
}

func (p *presses) eachCommand(input []byte, yield func(field int, value []byte)) {
	p.plan.Decode(p.scratch, input)
	p.plan.Commands(p.scratch, yield)
}

func (p *presses) issue(now time.Duration, tick instep.Tick, input []byte) {
	found := false
	p.eachCommand(input, func(int, []byte) { found = true })
	if found {
		p.issued[tick] = issue{now, slices.Clone(input), p.orders.backlog}
	}
}

// land takes the seat's input at a final tick.
func (p *presses) land(tick instep.Tick, input []byte) {
	issue, known := p.issued[tick]
	delete(p.issued, tick)
	p.eachCommand(input, func(field int, value []byte) {
		if p.plan.IsQueue(field) {
			p.orders.land(tick, issue, field, value)
			return
		}
		k := press{field, string(value)}
		// The newest that fits, so that a press that was lost is left over at its own time.
		i := len(p.made[k]) - 1
		for i >= 0 && p.made[k][i].at > issue.at {
			i--
		}
		if i < 0 || !known || !p.spend(k, issue.at) {
			p.doubled++
			return
		}
		p.made[k] = slices.Delete(p.made[k], i, i+1)
		if len(p.made[k]) == 0 {
			delete(p.made, k)
		}
	})
}

// spend reports whether a press that was issued at a time can have been made by the game. It pairs
// that with the oldest one that is not too old, which leaves the most for later ones.
func (p *presses) spend(k press, issued time.Duration) bool {
	left := slices.DeleteFunc(p.unspent[k], func(made time.Duration) bool { return issued-made > pressLife })
	found := len(left) > 0 && left[0] <= issued
	if found {
		left = left[1:]
	}
	p.unspent[k] = left
	if len(left) == 0 {
		delete(p.unspent, k)
	}
	return found
}

// settle is land for a meter without the log, which trusts that what landed is
// what was issued.
func (p *presses) settle(tick instep.Tick, landed bool) {
	if issue, ok := p.issued[tick]; ok && landed {
		p.land(tick, issue.input)
	}
	delete(p.issued, tick)
}

// skip says that the player passed over the ticks before one for a snapshot, so that
// the orders in their inputs may have landed.
func (p *presses) skip(next instep.Tick) {
	for tick, issue := range p.issued {
		if tick < next {
			p.orders.doubt(issue.at)
		}
	}
}

// settleSkipped takes the presses in the inputs that were never settled to have
// landed, unless they were issued again.
func (p *presses) settleSkipped() {
	doubled, orders := p.doubled, p.orders
	for _, tick := range slices.Sorted(maps.Keys(p.issued)) {
		issue := p.issued[tick]
		issue.backlog = nil
		p.issued[tick] = issue
		p.settle(tick, true)
	}
	p.doubled, p.orders = doubled, orders
}

// count leaves out the presses made after a tick.
func (p *presses) count(until instep.Tick) (lost, doubled int) {
	for _, origins := range p.made {
		for _, m := range origins {
			if m.after < until {
				lost++
			}
		}
	}
	return lost, p.doubled
}
