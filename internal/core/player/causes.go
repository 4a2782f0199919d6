package player

import (
	"cmp"
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/state/owned"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// causes finds which events of a StateSync prediction are the seat's own. Those
// are handed over at once. The others must wait: the prediction runs other
// seats' things too, but from old views and far ahead of where they are drawn.
//
// An event does not say who caused it, so the tick is run again with a part of
// the state taken away or delayed. An event that still happens did not need that part.
type causes struct {
	plan *schema.Plan
	part *owned.Part
	seat instep.Seat

	state    *schema.State
	spare    *schema.State
	unshared *owned.Part
	frame    []rules.Entry
	outcome  rules.Outcome
	happen   []bool
	equal    map[instep.Event]int
	named    map[event.Name]int
	own      []instep.Event
	verdict  []cause
}

type cause uint8

const (
	byOthers cause = iota
	undecided
	bySeat
)

// ownEvents returns the seat's own events of a tick, valid until the next call.
// entangled reports that one of them also needed what is not the seat's.
func (c *causes) ownEvents(line *timeline.Timeline, tick instep.Tick) (own []instep.Event, entangled bool) {
	before, now := line.At(tick-1).State, line.At(tick)
	if len(now.Events) == 0 {
		return nil, false
	}
	c.verdict = slices.Grow(c.verdict[:0], len(now.Events))[:len(now.Events)]
	for i := range c.verdict {
		c.verdict[i] = undecided
	}
	// decide runs the tick after a change, and settles the events that happen or do not.
	decide := func(change func() (changed bool), happens bool, verdict cause) (decided bool) {
		if !slices.Contains(c.verdict, undecided) {
			return false
		}
		c.prepare(before, now)
		if !change() {
			return false
		}
		for i, happened := range c.rerun(line.Runner, tick, now.Events) {
			if c.verdict[i] == undecided && happened == happens {
				c.verdict[i], decided = verdict, true
			}
		}
		return decided
	}
	decide(func() bool {
		c.removeSeat()
		return true
	}, true, byOthers)
	decide(func() bool {
		c.part.RemoveOthers(c.state, now.State)
		return true
	}, true, bySeat)

	// The remaining events need both the seat and something else, as a hit does. One is
	// the seat's if it used up something of the seat's, as a shot that lands does.
	entangled = decide(func() bool { return c.part.RemoveSpent(c.state, now.State) }, false, bySeat)

	// Or else it belongs to the side that chose the moment. Another's shot hits even if the
	// seat is a tick late and gives no input, provided that the shot is a tick early.
	earlier := cmp.Or(line.At(tick-2), line.At(tick-1)).State
	decide(func() bool {
		c.removeSeat()
		_ = c.step(line.Runner, tick) // after a panic, the others have moved as far as they can
		c.delaySeat(earlier)
		c.frame[c.seat].Presence = now.Frame[c.seat].Presence
		return true
	}, true, byOthers)
	// The seat's own blow needs this tick's input, or a wind-up that ends in this tick.
	entangled = decide(func() bool {
		c.frame[c.seat].Input = nil
		c.delaySeat(earlier)
		return true
	}, false, bySeat) || entangled

	c.own = c.own[:0]
	for i, verdict := range c.verdict {
		if verdict == bySeat {
			c.own = append(c.own, now.Events[i])
		}
	}
	return c.own, entangled
}

func (c *causes) removeSeat() {
	c.part.RemoveOwn(c.state)
	c.frame[c.seat] = rules.Entry{}
}

// delaySeat gives the prepared state the seat's part of an earlier one.
func (c *causes) delaySeat(earlier *schema.State) {
	c.plan.Copy(c.spare, earlier)
	c.unshared.Mix(c.spare, c.state)
	c.state, c.spare = c.spare, c.state
}

func (c *causes) prepare(before *schema.State, now *timeline.Moment) {
	if c.state == nil {
		c.state, c.spare, c.unshared = c.plan.New(), c.plan.New(), c.part.Unshared()
		c.equal, c.named = map[instep.Event]int{}, map[event.Name]int{}
	}
	c.plan.Copy(c.state, before)
	c.frame = append(c.frame[:0], now.Frame...)
}

// rerun steps the prepared state, and reports for each of some events whether it happens again.
func (c *causes) rerun(runner *rules.Runner, tick instep.Tick, events []instep.Event) []bool {
	if c.step(runner, tick) != nil {
		c.outcome.Events = c.outcome.Events[:0] // the game cannot do without that part
	}
	clear(c.equal)
	clear(c.named)
	for _, e := range c.outcome.Events {
		c.equal[e]++
		c.named[event.NameOf(&e)]++
	}
	c.happen = c.happen[:0]
	for _, e := range events {
		c.happen = append(c.happen, c.equal[e] > 0)
		if c.equal[e] > 0 {
			c.equal[e]--
			c.named[event.NameOf(&e)]--
		}
	}
	// An event may also happen with another value, such as the count of its victims.
	for i := range events {
		if name := event.NameOf(&events[i]); !c.happen[i] && c.named[name] > 0 {
			c.happen[i] = true
			c.named[name]--
		}
	}
	return c.happen
}

func (c *causes) step(runner *rules.Runner, tick instep.Tick) (err error) {
	defer rules.Catch(&err)
	runner.Step(c.state, tick, c.frame, &c.outcome)
	return nil
}
