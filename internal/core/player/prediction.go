package player

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/owned"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// A prediction runs a StateSync client's own commands ahead of the server, on its
// filtered view and with zero for every other seat's input.
type prediction struct {
	line       *timeline.Timeline
	part       *owned.Part
	predicting bool
	verified   instep.Tick // the newest view that has all the own inputs up to its tick
	checked    instep.Tick // the last one that the prediction was held against

	presence []instep.Presence
	seated   instep.Tick // when the seat joined; 0 while it is empty
}

func newPrediction(p *Player) prediction {
	seats := p.welcome.Setup.Seats
	return prediction{
		line: timeline.New(p.Rules, seats, int(p.rate)), part: owned.New(p.Rules.State, uint8(p.welcome.Seat)),
		presence: make([]instep.Presence, seats),
	}
}

// seat notes who is in the match after a digest's tick.
func (s *states) seat(d *wire.Digest) {
	if len(d.Presence) != len(s.presence) || s.spectating() {
		return
	}
	for i, b := range d.Presence {
		s.presence[i] = instep.Presence(b)
		switch s.presence[i] {
		case instep.Joined:
			s.presence[i] = instep.Present
		case instep.Left:
			s.presence[i] = instep.Empty
		}
	}
	if s.presence[s.welcome.Seat] == instep.Empty {
		s.seated = 0
	} else if s.seated == 0 {
		s.seated = d.Tick
	}
}

// Entry is what the prediction takes a seat to do.
func (s *states) Entry(tick instep.Tick, seat instep.Seat) rules.Entry {
	if c := s.inputs.at(tick); c != nil && seat == s.welcome.Seat {
		return rules.Entry{Presence: instep.Present, Input: c.data}
	}
	return rules.Entry{Presence: s.presence[seat]}
}

// drift returns how far from its real tick an event may have been predicted. What
// others own is as old in the prediction as the newest view.
func (s *states) drift() instep.Tick {
	if !s.predicting {
		return s.rate.Ceil(eventDrift)
	}
	return s.rate.Ceil(eventDrift) + max(0, s.line.Head()-s.edge())
}

// predict brings the prediction up to a time, and reports whether there is one.
func (s *states) predict(want time.Duration) bool {
	if s.seated == 0 || s.verified < s.seated || !s.part.Any() || s.last && s.picture.shown.others >= s.rate.At(s.edge()) {
		s.picture.corrected = s.picture.corrected || s.predicting
		s.predicting = false
		return false
	}
	if truth := s.view(s.verified); truth != nil && (s.verified != s.checked || !s.predicting) {
		s.check(s.verified, truth)
	}
	if !s.predicting {
		return false
	}
	target := s.within(min(s.rate.Floor(want)+1, s.edge()+s.rate.Ceil(s.welcome.MaxPrediction)))
	for s.line.Head() < target && s.line.Step(s) {
		s.events.predict(s.line.Head(), s.line.At(s.line.Head()).Events, s.drift())
	}
	s.line.Forget(s.rate.Floor(s.picture.oldest(s.now).own), 0)
	return true
}

// check holds the prediction against the server's view of a tick. If the seat's
// own part was right, nothing is simulated again.
func (s *states) check(tick instep.Tick, truth *schema.State) {
	guess, head := s.line.At(tick), s.line.Head()
	known := s.predicting && guess != nil
	right := known && s.part.Same(guess.State, truth)
	s.checked = tick
	if right && tick < head {
		if s.part.Graft(s.line.At(head).State, guess.State, truth) {
			for t := tick + 1; t < head; t++ {
				s.part.Graft(s.line.At(t).State, guess.State, truth)
			}
			s.Rules.State.Copy(guess.State, truth)
		}
	} else if right {
		s.Rules.State.Copy(guess.State, truth)
		guess.Ended = false
	} else {
		if known {
			s.stats.Corrections++
			s.rolledBack(int(head - tick))
		}
		s.line.Reset(tick, truth)
		s.events.rewind(tick)
		s.predicting, s.picture.corrected = true, true
	}
	for s.line.Final() < tick {
		s.line.Confirm()
	}
}
