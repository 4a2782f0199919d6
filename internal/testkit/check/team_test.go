package check_test

import (
	"errors"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/check"
)

func TestRevealMustNotTellTeammatesApart(t *testing.T) {
	type cards struct{ Hands [4]uint8 }
	for period, fails := range map[instep.Seat]bool{2: false, 4: true} {
		game := instep.Game[cards, struct{}]{
			Name: "cards", Seats: 4, TickRate: 10, Mode: instep.StateSync,
			Step:   func(s *cards, _ *instep.Frame[struct{}]) { s.Hands = [4]uint8{1, 2, 3, 4} },
			Team:   func(_ *cards, seat instep.Seat) int { return int(seat % 2) },
			Reveal: func(view *cards, to instep.Seat) { view.Hands[to%period] = 0 },
		}
		r, err := rules.Of(game)
		if err != nil {
			t.Fatal(err)
		}
		err = check.Run(r, check.Options{Ticks: 100})
		if e, ok := errors.AsType[*check.Error](err); fails != (ok && e.Fault == check.TeamDiffers) || !fails && err != nil {
			t.Errorf("with a Reveal that tells %d kinds of seat apart: %v", period, err)
		}
	}
}
