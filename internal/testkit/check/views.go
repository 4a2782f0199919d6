package check

import (
	"fmt"
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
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
	if err := c.teams(now, audience[1:]); err != nil {
		return err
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

// teams checks that Reveal gives the seats of a team the same view, since a server runs it for only one of them.
func (c *checker) teams(m *moment, seats []instep.Seat) error {
	if !c.rules.HasTeam {
		return nil
	}
	teams := make([]int, len(seats))
	err := c.readOnly(m, "Team", func() {
		for i, seat := range seats {
			teams[i] = c.runner.Team(m.state, seat)
		}
	})
	if err != nil || len(seats) == 0 {
		return err
	}
	i := int(m.tick) % len(seats) // one seat at a time is compared with the first of its team
	first := slices.Index(teams, teams[i])
	if first == i {
		return nil
	}
	views := [2]*schema.State{c.plan.New(), c.plan.New()}
	c.views.Forget()
	for j, seat := range [2]instep.Seat{seats[first], seats[i]} {
		c.running = activity{function: "Reveal", tick: m.tick, view: true, seat: seat}
		c.views.SetSource(m.state)
		c.views.Reveal(views[j], seat)
	}
	if d := c.plan.Diff(views[1], views[0], 1); len(d) > 0 {
		cause := fmt.Sprintf(teamViewsDiffer, seats[i], seats[first])
		return &Error{Tick: m.tick, Fault: TeamDiffers, Field: d[0].Field, Got: d[0].Got, Want: d[0].Want, Cause: cause}
	}
	return nil
}

// reveal leaves a seat's view of a tick in c.scratch.
func (c *checker) reveal(m *moment, to instep.Seat) error {
	c.running = activity{function: "Reveal", tick: m.tick, view: true, seat: to}
	c.views.SetSource(m.state)
	c.views.Reveal(c.scratch, to)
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
