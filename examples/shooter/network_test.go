package shooter

import (
	"fmt"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/insteptest"
)

func TestDeterministic(t *testing.T) { insteptest.Deterministic(t, Game) }

func TestItPlaysInEveryMode(t *testing.T) {
	for mode := range instep.StateSync + 1 {
		network := insteptest.Network{RTT: 80 * time.Millisecond, Loss: 0.02}
		report, err := insteptest.Run(Game, insteptest.Scenario{Mode: &mode, Players: 4, Duration: 15 * time.Second, Network: network})
		if err != nil || !report.Agree || len(report.Desyncs) > 0 {
			t.Errorf("%v: %v\n%v", mode, err, report)
		}
	}
}

// shootingRange is the game with two soldiers in the open, who never die.
func shootingRange() instep.Game[State, Input] {
	game := Game
	game.Init = func(s *State, setup instep.Setup) error {
		err := start(s, setup)
		s.Field.Starts = [2][]fixed.Vec2{{xy(23, 32)}, {xy(17, 32)}}
		return err
	}
	game.Step = func(s *State, f *frame) {
		step(s, f)
		for _, soldier := range s.Soldiers.All() {
			soldier.Health = FullHealth
		}
	}
	return game
}

// Seat 1 runs up and down, and seat 0 clicks on the middle of it, as it is drawn.
func TestAnExactAimAtThePictureHits(t *testing.T) {
	for _, mode := range []instep.Mode{instep.StateSync, instep.FrameSync, instep.Lockstep} {
		for _, rtt := range []time.Duration{20 * time.Millisecond, 200 * time.Millisecond} {
			t.Run(fmt.Sprint(mode, rtt), func(t *testing.T) {
				var (
					run       = int8(fullStick)
					nextShot  = 2 * time.Second
					drawn     []fixed.Vec2 // the target, at each shot
					predicted = map[uint16]int{}
					confirmed = map[uint16][]fixed.Vec2{}
				)
				frame := func(now time.Duration, c *client.Client[State, Input]) (in Input) {
					if c.Seat() == 1 {
						if me := c.View().Soldier(1); me != nil && (run > 0 && me.Pos.Y > fixed.Int(34) || run < 0 && me.Pos.Y < fixed.Int(30)) {
							run = -run
						}
						return Input{Y: run}
					}
					for e := range c.Events() {
						switch e.Phase {
						case client.Predicted:
							predicted[e.Kind]++
						case client.Confirmed:
							confirmed[e.Kind] = append(confirmed[e.Kind], fixed.Vec2{X: e.At.X, Y: e.At.Y})
						}
					}
					if target := c.View().Soldier(1); target != nil && now >= nextShot && now < 11*time.Second {
						nextShot, in.Fire, drawn = now+270*time.Millisecond, at(target.Pos), append(drawn, target.Pos)
					}
					return in
				}
				scenario := insteptest.Scenario{Mode: &mode, Players: 2, Duration: 12 * time.Second, Network: insteptest.Network{RTT: rtt}}
				if report, err := insteptest.Play(shootingRange(), scenario, frame); err != nil || !report.Agree {
					t.Fatalf("%v\n%v", err, report)
				}
				rewound, actual := confirmed[EventRewound], confirmed[EventActual]
				if hits := len(confirmed[EventHit]); len(drawn) < 20 || hits != len(drawn) || predicted[EventHit] != hits || len(rewound) != hits {
					t.Fatalf("of %d shots, %d were shown as hits and %d hit", len(drawn), predicted[EventHit], hits)
				}
				gone := 0 // shots that would have missed without Seen
				for i, pos := range drawn {
					if !within(pos, rewound[i], Speed/2) {
						t.Errorf("shot %d: the target was drawn at %v and rewound to %v", i, pos, rewound[i])
					}
					if !within(pos, actual[i], Radius) {
						gone++
					}
				}
				t.Logf("%d hits; for %d the target had moved out of the way", len(drawn), gone)
				if rtt > 100*time.Millisecond && gone < len(drawn)/2 {
					t.Error("the target is too slow to test the rewind")
				}
			})
		}
	}
}
