package player

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/owned"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// A prediction runs a StateSync client's own inputs ahead of the server, on its
// filtered view and with zero for every other seat's input.
type prediction struct {
	plan   *schema.Plan
	match  *matchInfo
	inputs *inputs
	events *event.Stream

	line      *timeline.Timeline
	part      *owned.Part
	causes    causes
	running   bool
	entangled instep.Tick // the last at which an own event needed what is not the seat's
	checked   instep.Tick // the last view that it was compared with

	presence []instep.Presence
	seated   instep.Tick // when the seat joined; 0 while it is empty

	corrections int
	rollbacks   rollbacks
}

func newPrediction(r *rules.Rules, m *matchInfo, in *inputs, ev *event.Stream, matcher *identity.Matcher) prediction {
	part := owned.New(matcher, uint8(m.Seat))
	seats := m.Setup.Seats
	return prediction{
		plan: r.State, match: m, inputs: in, events: ev,
		line: timeline.New(r, seats, int(m.rate)), part: part,
		causes:   causes{plan: r.State, part: part, seat: m.Seat},
		presence: make([]instep.Presence, seats),
	}
}

func (p *prediction) addStats(s *Stats) {
	p.rollbacks.addStats(s)
	s.Corrections = p.corrections
}

// takePresence notes who is in the match after a summary's tick.
func (p *prediction) takePresence(summary *wire.Summary) {
	if len(summary.Presence) != len(p.presence) || p.match.spectating() {
		return
	}
	for i, b := range summary.Presence {
		p.presence[i] = instep.Presence(b)
		switch p.presence[i] {
		case instep.Joined:
			p.presence[i] = instep.Present
		case instep.Left:
			p.presence[i] = instep.Empty
		}
	}
	if p.presence[p.match.Seat] == instep.Empty {
		p.seated = 0
	} else if p.seated == 0 {
		p.seated = summary.Tick
	}
}

// Entry is what the prediction takes a seat to do.
func (p *prediction) Entry(tick instep.Tick, seat instep.Seat) rules.Entry {
	if sent := p.inputs.at(tick); sent != nil && seat == p.match.Seat {
		return rules.Entry{Presence: instep.Present, Input: sent.data}
	}
	return rules.Entry{Presence: p.presence[seat]}
}

// drift returns how far from its real tick an event may have been predicted. What
// others own is as old in the prediction as the newest view, which is of tick edge.
func (p *prediction) drift(edge instep.Tick) instep.Tick {
	if !p.running {
		return p.match.rate.Ceil(event.Drift)
	}
	return p.match.rate.Ceil(event.Drift) + max(0, p.line.Head()-edge)
}

// possible reports whether the view of a tick has anything of the seat's to predict.
func (p *prediction) possible(tick instep.Tick) bool {
	return p.seated > 0 && tick >= p.seated && p.part.Any()
}

// advance steps up to a time, but no further than MaxPrediction beyond the newest view.
func (p *prediction) advance(want time.Duration, edge instep.Tick) {
	rate := p.match.rate
	target := p.match.within(min(rate.Floor(want)+1, edge+rate.Ceil(p.match.MaxPrediction)))
	for p.line.Head() < target && p.line.Step(p) {
		own, entangled := p.causes.ownEvents(p.line, p.line.Head())
		if entangled {
			p.entangled = p.line.Head()
		}
		p.events.Predict(p.line.Head(), own, p.drift(edge))
	}
}

// check compares the prediction with the server's view of a tick, and reports whether
// it had to start again from that view. It goes on if the seat's own part was right.
func (p *prediction) check(tick instep.Tick, truth *schema.State) (restarted bool) {
	if p.running && tick == p.checked {
		return false
	}
	guess, head := p.line.At(tick), p.line.Head()
	known := p.running && guess != nil
	right := known && p.part.Same(guess.State, truth)
	p.checked = tick
	p.part.Rebased()
	switch {
	// The picture blends this tick with the one before, which keeps its predicted IDs.
	case right && tick == head && p.part.SameWithIDs(guess.State, truth):
		p.plan.Copy(guess.State, truth)
		guess.Ended = false
	// A graft could bring back a target that the seat has destroyed since, which it would then hit again.
	case right && tick < head && p.entangled <= tick && p.graft(tick, truth):
	default:
		if known && !right {
			p.corrections++
			p.rollbacks.add(int(head - tick))
		}
		p.line.Reset(tick, truth)
		p.events.Rewind(tick)
		p.running, p.entangled, restarted = true, 0, true
	}
	for p.line.Final() < tick {
		p.line.Confirm()
	}
	return restarted
}

// graft puts a view under the two newest states, between which the picture is drawn.
func (p *prediction) graft(tick instep.Tick, truth *schema.State) bool {
	guess, head := p.line.At(tick).State, p.line.Head()
	for t := head; t > max(tick, head-2); t-- {
		if !p.part.Graft(p.line.At(t).State, guess, truth, int64(t-tick)) {
			return false
		}
	}
	p.plan.Copy(guess, truth)
	return true
}
