package player_test

import (
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
)

func TestEachEventIsPredictedOnceAndSettledOnce(t *testing.T) {
	eachMode(t, func(t *testing.T, mode instep.Mode) {
		phases := map[uint64][]event.Phase{}
		var confirmed, want []instep.Tick
		var total int64
		var moved, cancelled int
		predictedAt := map[uint64]instep.Tick{}
		s := scenario.Scenario{Mode: &mode, Players: 3, Duration: 30 * time.Second, Network: rough, Seed: 3}
		if mode != instep.StateSync { // a repair plays final ticks again
			s.Faults = []scenario.Fault{{At: 10 * time.Second, Kind: scenario.Corrupt, Field: "Seats[2].Jumps"}}
		}
		w := world(t, ledgerGame, s, sim.Hooks{
			Input: func(seat instep.Seat, now time.Duration, _ *player.Player) any {
				return &command{Move: int8(uint64(now/(70*time.Millisecond))*uint64(7+seat)%41) - 15}
			},
			Updated: func(seat instep.Seat, _ time.Duration, p *player.Player, _ error) {
				for e, ok := p.NextEvent(); ok && seat == 0; e, ok = p.NextEvent() {
					phases[e.Key] = append(phases[e.Key], e.Phase)
					switch e.Phase {
					case event.Predicted:
						predictedAt[e.Key] = e.Tick
					case event.Cancelled:
						cancelled++
					case event.Confirmed:
						confirmed = append(confirmed, instep.Tick(e.Value))
						if e.Tick != predictedAt[e.Key] {
							moved++
						}
					}
				}
			},
			Final: func(tick instep.Tick, state *schema.State, _ []rules.Entry) {
				now := (*ledger)(state.Ptr).Total
				if now/100 > total/100 {
					want = append(want, tick)
				}
				total = now
			},
		})
		finish(t, w)
		if len(want) < 50 || !slices.Equal(confirmed, want) {
			t.Errorf("confirmed %v\nwant %v", confirmed, want)
		}
		for key, got := range phases {
			if len(got) != 2 || got[0] != event.Predicted || got[1] == event.Predicted {
				t.Errorf("event %d came as %v", key, got)
			}
		}
		if guesses := mode == instep.Rollback; guesses != (moved > 0) || guesses != (cancelled > 0) {
			t.Errorf("%d events moved and %d were cancelled", moved, cancelled)
		}
	})
}

func TestAnOwnEventSurvivesRollbacks(t *testing.T) {
	var got []event.Phase
	var rollbacks [3]int
	tap := false
	s := scenario.Scenario{Players: 3, Duration: 8 * time.Second, Network: rough}
	s.Network.RTT = 400 * time.Millisecond
	w := world(t, ledgerGame, s, sim.Hooks{
		Input: func(seat instep.Seat, now time.Duration, _ *player.Player) any {
			in := command{Move: int8(now / (20 * time.Millisecond) % 2), Jump: tap && seat == 0} // never as guessed
			tap = tap && seat != 0
			return &in
		},
		Updated: func(seat instep.Seat, _ time.Duration, p *player.Player, _ error) {
			for e, ok := p.NextEvent(); ok; e, ok = p.NextEvent() {
				if seat == 0 && e.Kind == jumped {
					got, rollbacks[e.Phase] = append(got, e.Phase), p.Stats().Rollbacks
				}
			}
		},
	})
	underway(t, w)
	tap = true
	finish(t, w)
	if across := rollbacks[event.Confirmed] - rollbacks[event.Predicted]; across < 5 || !slices.Equal(got, []event.Phase{event.Predicted, event.Confirmed}) {
		t.Errorf("across %d rollbacks the jump came as %v", across, got)
	}
}
