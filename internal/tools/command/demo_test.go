package command

import (
	"testing"

	"github.com/instep/instep/internal/state/rules"
)

func TestADemoHasAnOpponentAndAFreeSeat(t *testing.T) {
	for seats, want := range map[int]int{1: 0, 2: 1, 3: 1, 4: 2, 128: 5} {
		if got := usualBots(&rules.Rules{Seats: seats}, 0); got != want {
			t.Errorf("%d seats get %d bots, want %d", seats, got, want)
		}
	}
}
