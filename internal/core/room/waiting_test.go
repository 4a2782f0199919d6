package room_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/instep/instep/internal/protocol/wire"
)

func TestRosterIsToldWhoIsNotReady(t *testing.T) {
	s := relay(t, withRoster)
	a := s.dial(s.ticket("a"))
	a.mute = false
	a.tell(&wire.Resume{Features: wire.FeatureWaiting})
	released := s.connect(s.ticket("c")) // which offers no features
	for _, p := range []*puppet{a, released, s.connect(s.ticket("b"))} {
		p.tell(&wire.Ready{})
		s.run(time.Second / 2)
	}
	var told []string
	for _, m := range heard[*wire.Waiting](a) {
		told = append(told, m.Seats.String())
	}
	if got := fmt.Sprint(told); got != "[[0 1 2] [1 2] [1] []]" || len(heard[*wire.Waiting](released)) > 0 {
		t.Errorf("a was told %s, and a client without the feature %v", got, heard[*wire.Waiting](released))
	}
}
