package event

import "github.com/instep/instep"

// match pairs the events of the ticks that have been added with those that are open.
func (s *Stream) match() {
	for _, same := range [...]likeness{sameEvent, sameValue} {
		rest := s.added
		for _, t := range s.ticks {
			if !t.final && t.tick > s.final {
				s.claim(rest[:t.count], search{t.tick - t.drift, t.tick + t.drift, true, same})
			}
			rest = rest[t.count:]
		}
	}
	rest := s.added
	for _, t := range s.ticks {
		if t.tick > s.final && t.final {
			s.matchFinal(t, rest[:t.count])
		} else if t.tick > s.final {
			s.matchPredicted(t, rest[:t.count])
		}
		rest = rest[t.count:]
	}
	s.ticks, s.added = s.ticks[:0], s.added[:0]
}

// claim gives the events without a key those of the open events that a search finds.
func (s *Stream) claim(list []pending, where search) {
	for i := 0; i < len(list) && s.open.count > 0; i++ {
		if e := &list[i].Event; e.Key == 0 {
			told := s.open.take(&e.Event, where)
			e.Key, e.CaughtUp, list[i].foreseen = told.Key, told.CaughtUp, told.Value == e.Value
		}
	}
}

// claimMoved is claim for final events that were predicted at other ticks. A later prediction
// that still stands is of another event, which is yet to come, if its base includes this one.
func (s *Stream) claimMoved(list []pending, same likeness, base instep.Tick) {
	for i := 0; i < len(list) && s.open.count > 0; i++ {
		e, from, to := list[i:i+1], list[i].Tick-list[i].drift, list[i].Tick+list[i].drift
		s.claim(e, search{from, to, true, same})
		if base < e[0].Tick {
			s.claim(e, search{from, to, false, same})
		}
	}
}

func (s *Stream) matchPredicted(t addedTick, list []pending) {
	s.claim(list, search{t.tick - t.drift, t.tick + t.drift, true, sameName})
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

// matchFinal cancels a prediction only when no tick that it could have moved to is
// open, so that it cannot come back as another.
func (s *Stream) matchFinal(t addedTick, list []pending) {
	s.claim(list, search{t.tick, t.tick, false, sameEvent})
	s.claim(list, search{t.tick, t.tick, false, sameValue})
	s.claim(list, search{t.tick, t.tick, false, sameName})
	s.open.orphan(0, t.tick)
	if t.ahead {
		s.learn(list)
	}
	s.claimMoved(list, sameValue, t.tick)
	if !t.ahead {
		s.claimMoved(list, sameName, t.tick)
	}
	for _, e := range list {
		if e.Key == 0 && t.ahead && len(s.waiting) < maxEvents {
			s.waiting = append(s.waiting, e)
		} else {
			s.confirm(e.Event)
		}
	}
	s.final = t.tick
	if len(s.waiting) > 0 {
		t.tick = s.waiting[0].Tick - 1
	}
	s.cancel(t.tick - t.drift)
}

// learn notes whether the Values of a final tick's events were predicted right.
func (s *Stream) learn(list []pending) {
	if s.foreseen == nil {
		s.foreseen = map[uint16]bool{}
	}
	for _, e := range list {
		if e.Key != 0 {
			s.foreseen[e.Kind] = e.foreseen
		}
	}
}

// matchWaiting looks once more for the predictions of the waiting events, of which the first
// so many are due. By now a state from the server has shown which predictions were wrong.
func (s *Stream) matchWaiting(due int, base instep.Tick) {
	s.claimMoved(s.waiting, sameValue, base)
	for i, e := range s.waiting[:due] {
		if !s.foreseen[e.Kind] {
			s.claimMoved(s.waiting[i:i+1], sameName, base)
		}
	}
}
