package check

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
)

// filteredViews does on a tick what StateSync does: the server reveals the
// state and its events to each seat, and the seats predict from what they got.
func (c *checker) filteredViews(tick instep.Tick) error {
	now := c.at(tick)
	audience := []instep.Seat{instep.NoSeat}
	for seat, e := range now.frame {
		if e.Presence != instep.Empty {
			audience = append(audience, instep.Seat(seat))
		}
	}
	for i, seat := range audience {
		from := tick - 1
		if i == int(tick)%len(audience) { // one at a time predicts further
			from = rewound(tick)
		}
		if err := c.reveal(c.at(from), seat); err != nil {
			return err
		}
		if seat == instep.NoSeat {
			continue // a spectator does not predict
		}
		if err := c.predict(from, tick, seat); err != nil {
			return err
		}
	}
	return c.readOnly(now, "RevealEvent", func() {
		for _, e := range now.outcome.Events {
			for _, seat := range audience {
				c.runner.RevealEvent(now.state, e, seat)
			}
		}
	})
}

// reveal leaves a seat's view of a tick in c.scratch.
func (c *checker) reveal(m *moment, to instep.Seat) error {
	c.running = activity{function: "Reveal", tick: m.tick, view: true, seat: to}
	c.plan.Copy(c.scratch, m.state)
	c.runner.Reveal(c.scratch, to)
	if c.plan.ConstChanged(c.scratch) {
		return c.constChanged(c.scratch, m.record, m.tick, WroteState, revealChangedConst)
	}
	c.filter.Filter(c.scratch, uint8(to))
	return c.compare(m.state, &m.outcome, m.record, WroteState, revealWroteState)
}

// predict steps the view in c.scratch as its seat's client would, with zero for the others' inputs.
func (c *checker) predict(from, to instep.Tick, seat instep.Seat) error {
	for tick := from + 1; tick <= to; tick++ {
		c.running = activity{function: "Step", tick: tick, view: true, seat: seat}
		full := c.at(tick).frame
		frame := make([]rules.Entry, len(full))
		for i, e := range full {
			frame[i] = rules.Entry{Presence: e.Presence, Player: e.Player}
		}
		frame[seat] = full[seat]
		c.plan.Tidy(c.scratch)
		c.runner.Step(c.scratch, tick, frame, &c.outcome)
		if c.plan.ConstChanged(c.scratch) {
			return c.constChanged(c.scratch, c.at(from).record, tick, ConstChanged, stepChangedConst)
		}
	}
	return nil
}
