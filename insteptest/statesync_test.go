package insteptest_test

import (
	"math"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/testkit/sim"
)

// openSwarm has no fog, so that every unit is sent. With one player, seven of
// its eight armies roam without a pause.
func openSwarm() instep.AnyGame {
	game := swarm.Game
	game.Reveal = nil
	return game
}

func TestAMovingUnitCostsUnderThreeBytes(t *testing.T) {
	t.Parallel()
	const units, statesASecond = 200, 20
	s := insteptest.Scenario{Mode: new(instep.StateSync), Players: 1, Duration: 30 * time.Second, Network: insteptest.Network{RTT: 100 * ms}}
	cost := play(t, openSwarm(), s).Seats[0].DownBytesPerS / units / statesASecond
	t.Logf("%.2f bytes a unit and update", cost)
	if cost > 3 {
		t.Error("want at most 3")
	}
}

func TestStatesLargerThanAPacketKeepFlowing(t *testing.T) {
	t.Parallel()
	smooth(t, play(t, openSwarm(), insteptest.Scenario{
		Mode: new(instep.StateSync), Players: 1, Options: `{"units": 2000}`, Duration: byLength(20*time.Second, 5*time.Minute), Network: typical,
	}).Seats...)
}

func TestAnUndisturbedShipIsNeverCorrected(t *testing.T) {
	t.Parallel()
	var in arena.Input
	s := insteptest.Scenario{Mode: new(instep.StateSync), Network: typical}
	w := newWorld(t, arena.Game, s, sim.Hooks{
		// All weave about, so every guess is wrong, but nobody fires or rams.
		Input: func(seat instep.Seat, now time.Duration, _ *player.Player) any {
			in = arena.Input{Forward: 50, Turn: int8(12 * math.Sin(float64(seat+1)*now.Seconds()))}
			return &in
		},
	})
	w.RunFor(2 * time.Second) // the server chooses where a ship spawns
	before := w.Player(0).Stats().Corrections
	finish(t, s, w)
	if n := w.Player(0).Stats().Corrections - before; n > 0 {
		t.Errorf("%d corrections", n)
	}

	w = newWorld(t, arena.Game, s, sim.Hooks{}) // bots, which fight
	w.RunFor(20 * time.Second)
	if w.Player(0).Stats().Corrections <= before {
		t.Error("a ship in a fight is not corrected either, so this test shows nothing")
	}
}

// largestStep returns the furthest that any ship is drawn to move in one frame,
// as a multiple of its top speed.
func largestStep(t *testing.T, s insteptest.Scenario, fade bool) (largest float64) {
	s.FPS, s.Duration, s.Inputs, s.Network = 144, 30*time.Second, realInputs(), typical
	top := arena.TopSpeed.Float64() * float64(arena.Game.TickRate) / float64(s.FPS)
	var drawn [4][arena.MaxShips]arena.Ship
	finish(t, s, newWorld(t, arena.Game, s, sim.Hooks{
		Player: func(_ instep.Seat, c *player.Config) { c.NoFade = !fade },
		Updated: func(seat instep.Seat, _ time.Duration, p *player.Player, _ error) {
			view := p.View()
			if view == nil {
				return
			}
			ships := (*arena.State)(view.Ptr).Ships
			for i, ship := range ships {
				if last := drawn[seat][i]; ship.Spawns > 0 && ship.Spawns == last.Spawns && ship.Owner == last.Owner {
					largest = max(largest, ship.Pos.Sub(last.Pos).Len().Float64()/top)
				}
			}
			drawn[seat] = ships
		},
	}))
	return largest
}

func TestThePictureNeverJumps(t *testing.T) {
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		if step := largestStep(t, s, true); step > 2 {
			t.Errorf("a ship was drawn at %.1f times its top speed", step)
		}
		if *s.Mode == instep.Rollback && largestStep(t, s, false) <= 2 {
			t.Error("it is as smooth without the fade, so this test shows nothing")
		}
	}, allModes...)
}
