package meter

import (
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/schema"
)

// pressLife is how long after a press an input may still be taken to carry it:
// twice what a player allows. Orders have no such limit.
const pressLife = 2 * time.Second

// presses pairs each press or order that landed with one that was made. What is
// left over was lost on the one side, and doubled on the other.
type presses struct {
	plan    *schema.InputPlan
	scratch unsafe.Pointer
	made    map[act][]making // oldest first
	issued  map[instep.Tick]issue
	doubled int
}

type act struct {
	field int
	value string
}

type making struct {
	at    time.Duration
	after instep.Tick // the newest input by then
}

// An issue is an input with acts in it, whose fate is not known.
type issue struct {
	at    time.Duration
	input []byte
}

func newPresses(plan *schema.InputPlan) presses {
	return presses{plan: plan, scratch: plan.New(), made: map[act][]making{}, issued: map[instep.Tick]issue{}}
}

func (p *presses) sample(now time.Duration, after instep.Tick, input unsafe.Pointer) {
	p.plan.Acts(input, func(field int, value []byte) {
		a := act{field, string(value)}
		p.made[a] = append(p.made[a], making{now, after})
	})
}

func (p *presses) eachAct(input []byte, yield func(field int, value []byte)) {
	p.plan.Decode(p.scratch, input)
	p.plan.Acts(p.scratch, yield)
}

func (p *presses) issue(now time.Duration, tick instep.Tick, input []byte) {
	acts := false
	p.eachAct(input, func(int, []byte) { acts = true })
	if acts {
		p.issued[tick] = issue{now, slices.Clone(input)}
	}
}

// land takes the seat's input at a final tick.
func (p *presses) land(tick instep.Tick, input []byte) {
	issue, known := p.issued[tick]
	delete(p.issued, tick)
	p.eachAct(input, func(field int, value []byte) {
		a := act{field, string(value)}
		i := slices.IndexFunc(p.made[a], func(m making) bool {
			return known && m.at <= issue.at && (issue.at-m.at <= pressLife || p.plan.IsQueue(field))
		})
		if i < 0 {
			p.doubled++
		} else {
			p.made[a] = slices.Delete(p.made[a], i, i+1)
			if len(p.made[a]) == 0 {
				delete(p.made, a)
			}
		}
	})
}

// settle is land for a meter without the log, which trusts that what landed is
// what was issued.
func (p *presses) settle(tick instep.Tick, landed bool) {
	if issue, ok := p.issued[tick]; ok && landed {
		p.land(tick, issue.input)
	}
	delete(p.issued, tick)
}

// settleSkipped gives the benefit of the doubt to the inputs whose ticks the
// player passed over for a snapshot, unless their acts were issued again.
func (p *presses) settleSkipped() {
	doubled := p.doubled
	for _, tick := range slices.Sorted(maps.Keys(p.issued)) {
		p.settle(tick, true)
	}
	p.doubled = doubled
}

// count leaves out the acts made after a tick.
func (p *presses) count(until instep.Tick) (lost, doubled int) {
	for _, makings := range p.made {
		for _, m := range makings {
			if m.after < until {
				lost++
			}
		}
	}
	return lost, p.doubled
}
