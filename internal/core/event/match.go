package event

import "github.com/instep/instep"

const (
	// nearTicks is how far one view usually moves a prediction.
	nearTicks = 3
	// valueMemory is how many predictions it takes, at most, to change what is believed of a kind's Value.
	valueMemory = 8
)

// An event does not say what caused it, so it is paired with a prediction by how alike
// they are. A prediction is standing while the newest simulation has it, and an orphan
// after that. An event that finds no prediction is new. The surest pairs are made first:
//
//  1. If final events wait for the picture, they compete with predicted events for the
//     orphans, and the one that is nearer in time wins. So the next shot of a burst cannot
//     take the prediction of a shot that has landed a tick sooner.
//  2. Predicted events take orphans that are equal, and then those with the same Value.
//  3. Tick by tick, predicted events take any orphan of their name. Final events take the
//     standing predictions of their own tick, and then orphans. If they are ahead of the
//     picture they wait instead: a hit that was predicted for tick 12 and came at 10 can be
//     paired only when the view of tick 10 has made that prediction an orphan.
//  4. When the picture gets to them, the waiting events take any orphan with their Value.
//
// Only an orphan can be taken by an event of another tick.

// match pairs the events of the ticks that have been added with those that are open.
func (s *Stream) match() {
	if len(s.ticks) == 0 {
		return
	}
	for within := instep.Tick(0); within <= nearTicks && len(s.waiting) > 0; within++ {
		near := search{orphans: true, within: within, same: sameValue}
		s.claim(s.waiting, near)
		s.claimPredicted(near)
	}
	s.claimPredicted(search{orphans: true, within: wholeDrift, same: sameEvent})
	s.claimPredicted(search{orphans: true, within: wholeDrift, same: sameValue})
	rest := s.added
	for _, t := range s.ticks {
		if t.tick > s.final && t.final {
			s.matchFinal(t, rest[:t.count])
		} else if t.tick > s.final {
			s.matchPredicted(rest[:t.count])
		}
		rest = rest[t.count:]
	}
	s.ticks, s.added = s.ticks[:0], s.added[:0]
}

// claim gives the events without a key those of the open events that a search finds.
func (s *Stream) claim(list []pending, where search) {
	for i := 0; i < len(list) && s.open.count > 0; i++ {
		if e := &list[i]; e.Key == 0 {
			told := s.open.take(e, s.loosened(where, e.Kind))
			e.Key, e.CaughtUp, e.predictedValue = told.Key, told.CaughtUp, told.Value
		}
	}
}

// claimPredicted is claim for all the predicted ticks that have been added.
func (s *Stream) claimPredicted(where search) {
	rest := s.added
	for _, t := range s.ticks {
		if !t.final && t.tick > s.final {
			s.claim(rest[:t.count], where)
		}
		rest = rest[t.count:]
	}
}

func (s *Stream) matchPredicted(list []pending) {
	s.claim(list, search{orphans: true, within: wholeDrift, same: sameName})
	for i := range list {
		e := &list[i].Event
		if e.Key == 0 && s.open.count >= maxEvents {
			continue
		} else if e.Key == 0 {
			s.announce(e)
		}
		s.open.put(*e)
	}
}

func (s *Stream) matchFinal(t addedTick, list []pending) {
	for _, same := range [...]likeness{sameEvent, sameValue, sameName} {
		s.claim(list, search{same: same})
	}
	s.open.orphan(0, t.tick)
	if t.ahead {
		s.learnValues(list)
	} else {
		s.claim(list, search{orphans: true, within: wholeDrift, same: sameValue})
		s.claim(list, search{orphans: true, within: wholeDrift, same: sameName})
	}
	for _, e := range list {
		if e.Key == 0 && t.ahead && len(s.waiting) < maxEvents {
			s.waiting = append(s.waiting, e)
		} else {
			s.confirm(e.Event)
		}
	}
	s.final = t.tick

	// A prediction is cancelled only when no event that it could have become is still unmatched.
	matched := t.tick
	if len(s.waiting) > 0 {
		matched = s.waiting[0].Tick - 1
	}
	s.cancel(matched - t.drift)
}

// loosened returns a search that ignores the Values of orphans, if those of a kind cannot be predicted.
func (s *Stream) loosened(where search, kind uint16) search {
	if where.orphans && s.rightValues != nil && s.rightValues[kind] <= 0 {
		where.same = sameName
	}
	return where
}

// learnValues notes whether the Values of a final tick's events were predicted right.
func (s *Stream) learnValues(list []pending) {
	if s.rightValues == nil {
		s.rightValues = map[uint16]int{}
	}
	for _, e := range list {
		if e.Key != 0 && e.predictedValue == e.Value {
			s.rightValues[e.Kind] = min(s.rightValues[e.Kind]+1, valueMemory)
		} else if e.Key != 0 {
			s.rightValues[e.Kind] = max(s.rightValues[e.Kind]-1, -valueMemory)
		}
	}
}
