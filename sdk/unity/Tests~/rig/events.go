package main

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/core/event"
)

// events writes the calls that a stream of events gets, and after each frame what it hands over.
// Even rounds predict and roll back. Odd ones get final ticks ahead of the picture, as in StateSync.
func events(s *sheet) {
	for round := range 8 {
		var stream event.Stream
		var final, head instep.Tick
		ahead, drift := round%2 == 1, instep.Tick(round/2*2)
		s.put("new")
		for range 300 {
			if !ahead && s.IntN(3) == 0 {
				head = final + instep.Tick(s.Int64N(int64(head-final)+1))
				stream.Rewind(head)
				s.put("rewind", head)
			}
			for range s.IntN(3) {
				final++
				if ahead {
					stream.ConfirmAhead(final, s.emit(), drift)
				} else {
					stream.Confirm(final, s.emit(), drift)
				}
				s.put("confirm", final, drift, bit(ahead))
			}
			for head = max(head, final); !ahead && head < final+6; head++ {
				stream.Predict(head+1, s.emit(), drift)
				s.put("predict", head+1, drift)
			}
			shown := final - instep.Tick(s.IntN(4))
			stream.FirstRecent = shown - 1
			stream.Release(shown)
			s.put("release", shown, stream.FirstRecent)
			s.read(&stream)
		}
		stream.End()
		s.put("end")
		s.read(&stream)
	}
}

// emit writes the events of one tick. They are much alike, and now and then enough to need an index.
func (s *sheet) emit() (list []instep.Event) {
	for range s.IntN(3) + s.IntN(20)/19*30 {
		x := s.Int64N(2)
		e := instep.Event{Kind: uint16(s.IntN(2)), Subject: instep.ID(s.IntN(2)), Value: s.Int64N(3), At: fixed.Vec3{X: fixed.Int(x)}}
		s.put("emit", e.Kind, e.Subject, e.Value, x)
		list = append(list, e)
	}
	return list
}

func (s *sheet) read(stream *event.Stream) {
	for e, ok := stream.Next(); ok; e, ok = stream.Next() {
		s.put("next", e.Key, e.Phase, e.Tick, e.Value, bit(e.CaughtUp))
	}
	s.put("none")
}
