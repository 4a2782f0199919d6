package meter

import (
	"slices"
	"time"

	"github.com/instep/instep"
)

// ttlSlack is how far a client's idea of an order's age may differ from the meter's.
const ttlSlack = 50 * time.Millisecond

// An order is one that the game has given, and that has not landed.
type order struct {
	origin
	value  string
	unsure bool // it may have landed in a tick that the meter did not see
}

// A backlog holds the waiting orders of one process: by field, oldest first.
type backlog map[int][]order

// orders checks that each order lands once and in its turn. One is lost if a later one
// of its queue lands first, or if it still waits at the end although the link was good.
type orders struct {
	ttl      func(field int) time.Duration // 0 is for ever
	backlog  backlog                       // of the present process
	earlier  []backlog                     // of dead ones, whose last inputs may still land
	progress instep.Tick                   // when an order last landed, or the link was last bad

	refused                []origin
	lost, doubled, expired int
}

// orderCounts say what became of the orders that did not simply land.
type orderCounts struct {
	lost, doubled, expired, pending int
	overdue                         int // of the pending ones, made before the last moments
}

func (o *orders) restart() {
	if len(o.backlog) > 0 {
		o.earlier = append(o.earlier, o.backlog)
	}
	o.backlog = backlog{}
}

func (o *orders) make(field int, value []byte, m origin) {
	o.backlog[field] = append(o.backlog[field], order{origin: m, value: string(value)})
}

// refuse takes back the orders that were made at a time.
func (o *orders) refuse(at time.Duration) {
	for field, queue := range o.backlog {
		for len(queue) > 0 && queue[len(queue)-1].at == at {
			o.refused, queue = append(o.refused, queue[len(queue)-1].origin), queue[:len(queue)-1]
		}
		o.backlog[field] = queue
	}
}

// doubt says that the orders made by a time may have landed unseen.
func (o *orders) doubt(until time.Duration) {
	for _, queue := range o.backlog {
		for i := 0; i < len(queue) && queue[i].at <= until; i++ {
			queue[i].unsure = true
		}
	}
}

// land takes an order in the final log, which came in an input that was issued at a time.
func (o *orders) land(tick instep.Tick, from issue, field int, value []byte) {
	o.progress = max(o.progress, tick)
	queue, ttl := from.backlog[field], o.ttl(field)
	matches := func(x order) bool { return x.value == string(value) && x.at <= from.at }
	// Orders may be alike, so prefer one that could still be sent.
	i := slices.IndexFunc(queue, func(x order) bool { return matches(x) && (ttl == 0 || from.at-x.at <= ttl+ttlSlack) })
	if i < 0 {
		i = slices.IndexFunc(queue, matches)
	}
	if i < 0 {
		o.doubled++
		return
	}
	// If this one may just have expired, then the one that landed may be the next that is like it.
	if next := slices.IndexFunc(queue[i+1:], matches); next >= 0 && ttl > 0 && from.at-queue[i].at >= ttl-ttlSlack {
		queue[i+1+next].unsure = true
	}
	for _, passed := range queue[:i] {
		switch {
		case passed.unsure:
		case ttl > 0 && from.at-passed.at >= ttl-ttlSlack:
			o.expired++
		default:
			o.lost++
		}
	}
	from.backlog[field] = queue[i+1:]
}

// count returns the totals at the end. An order has had its chance to land if it was made
// before the tick due, and no other has landed nor the link been bad since then.
func (o *orders) count(now time.Duration, due, lastMoments instep.Tick) orderCounts {
	c := orderCounts{lost: o.lost, doubled: o.doubled, expired: o.expired}
	pend := func(m origin) {
		c.pending++
		if m.after < lastMoments {
			c.overdue++
		}
	}
	for _, m := range o.refused {
		pend(m)
	}
	for i, b := range append(slices.Clip(o.earlier), o.backlog) {
		for field, queue := range b {
			alive, ttl := i == len(o.earlier), o.ttl(field)
			for _, x := range queue {
				switch {
				case x.unsure:
				case alive && ttl > 0 && now-x.at > ttl:
					c.expired++
				case alive && max(x.after, o.progress) < due:
					c.lost++
				default:
					pend(x.origin)
				}
			}
		}
	}
	return c
}
