package room_test

import (
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
)

// A client on a perfect link claims to have seen a picture as old as a stamp can say.
func TestAClientCannotPickHowFarItIsRewound(t *testing.T) {
	type state struct {
		Tick instep.Tick `instep:"rewind"`
	}
	type input struct{ Move int8 }
	var furthest instep.Tick
	watchful := instep.Game[state, input]{Name: game.Name, Seats: 4, TickRate: 30, MaxRewind: 2 * time.Second,
		Step: func(s *state, f *instep.Frame[input]) {
			s.Tick, furthest = f.Tick, max(furthest, f.Tick-instep.Seen(s, f, 0).Tick)
		},
	}
	for _, mode := range []instep.Mode{instep.FrameSync, instep.StateSync} {
		furthest = 0
		s := emptyStage(t, mode, match.Live, func(c *room.Config) { c.Rules = must(rules.Of(watchful)) })
		liar := s.join("liar")
		liar.script = func() {
			for next := max(liar.last+1, liar.tick()+1); next <= liar.tick()+1; next++ {
				liar.input(next, 0xfe, 0xff, 0)
			}
		}
		s.run(4 * time.Second)
		if lag := rate.At(furthest); lag < 100*time.Millisecond || lag > 250*time.Millisecond {
			t.Errorf("%v: it was rewound by %v, want what a perfect link explains", mode, lag)
		}
	}
}
