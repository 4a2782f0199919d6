package player_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/internal/testkit/simnet"
)

// At 6 frames a second an Update runs five ticks, and at 240 most run none.
func TestAPressLandsOnceAtAnyFrameRate(t *testing.T) {
	eachMode(t, func(t *testing.T, mode instep.Mode) {
		for _, fps := range []int{6, 60, 240} {
			var taps uint32
			var last time.Duration
			s := scenario.Scenario{Mode: &mode, Players: 2, Duration: 20 * time.Second, FPS: fps, Network: rough, Seed: uint64(fps)}
			w := world(t, ledgerGame, s, sim.Hooks{Input: func(seat instep.Seat, now time.Duration, _ *player.Player) any {
				if seat != 0 || now-last < 130*time.Millisecond || taps == 50 {
					return nil
				}
				last, taps = now, taps+1
				return &command{Jump: true}
			}})
			finish(t, w)
			if taps != 50 || finalLedger(w).Seats[0].Jumps != taps {
				t.Errorf("at %d frames a second, %d taps gave %d jumps", fps, taps, finalLedger(w).Seats[0].Jumps)
			}
		}
	})
}

func TestAMissedPressIsSentAgainUnlessTheCutIsLong(t *testing.T) {
	for cut, want := range map[time.Duration]uint32{400 * time.Millisecond: 1, 1500 * time.Millisecond: 1, 3 * time.Second: 0} {
		tap := false
		s := scenario.Scenario{Mode: new(instep.FrameSync), Players: 2, Duration: 10 * time.Second, Network: simnet.Conditions{RTT: 60 * time.Millisecond}}
		w := world(t, ledgerGame, s, sim.Hooks{Input: func(seat instep.Seat, _ time.Duration, _ *player.Player) any {
			in := command{Jump: tap && seat == 0}
			tap = tap && seat != 0
			return &in
		}})
		underway(t, w)
		w.Apply(scenario.Fault{Kind: scenario.Cut, For: cut})
		tap = true
		if r := finish(t, w); finalLedger(w).Seats[0].Jumps != want || r.Seats[0].InputsMissed == 0 {
			t.Errorf("a press in a cut of %v landed %d times, want %d", cut, finalLedger(w).Seats[0].Jumps, want)
		}
	}
}

func TestOrdersLandOnceAndInOrder(t *testing.T) {
	faults := []scenario.Fault{
		{At: 3 * time.Second, Kind: scenario.Cut, For: 700 * time.Millisecond},
		{At: 5 * time.Second, Kind: scenario.Freeze, For: 2 * time.Second},
		{At: 8 * time.Second, Kind: scenario.Cut, For: 12 * time.Second}, // long enough to need a new connection
		{At: 22 * time.Second, Kind: scenario.CrashServer, For: time.Second},
	}
	eachMode(t, func(t *testing.T, mode instep.Mode) {
		for seed := range uint64(6) {
			var given []uint16
			var last time.Duration
			s := scenario.Scenario{Mode: &mode, Players: 2, Duration: time.Minute, Network: awful, Faults: faults, Seed: seed}
			w := world(t, ledgerGame, s, sim.Hooks{Input: func(seat instep.Seat, now time.Duration, _ *player.Player) any {
				if seat != 0 || now-last < 250*time.Millisecond || len(given) >= 500 {
					return nil
				}
				from := len(given)
				for last = now; len(given) < from+5; { // more than a tick can carry
					given = append(given, uint16(len(given)))
				}
				return &command{Orders: given[from:]}
			}})
			finish(t, w)
			if len(given) < 500 || !slices.Equal(finalLedger(w).Seats[0].Orders, given) {
				t.Fatalf("seed %d: %d orders landed as %v", seed, len(given), finalLedger(w).Seats[0].Orders)
			}
		}
	})
}

func TestTooManyOrdersAreRefusedWhole(t *testing.T) {
	tries, taken := 0, 0
	s := scenario.Scenario{Players: 1, Duration: 50 * time.Second}
	w := world(t, ledgerGame, s, sim.Hooks{
		Input: func(instep.Seat, time.Duration, *player.Player) any {
			tries++
			if tries > 6 {
				return nil
			}
			return &command{Orders: make([]uint16, 1000)}
		},
		Updated: func(_ instep.Seat, _ time.Duration, _ *player.Player, err error) {
			if tries > 0 && tries <= 6 && !errors.Is(err, player.ErrInputFull) {
				taken += 1000
			}
		},
	})
	finish(t, w)
	if taken != 4000 || len(finalLedger(w).Seats[0].Orders) != taken {
		t.Errorf("%d orders were taken and %d landed, want 4000", taken, len(finalLedger(w).Seats[0].Orders))
	}
}

// The input delay follows the link up and down again.
func TestEachTickGetsOneInputThatNeverChanges(t *testing.T) {
	sent, logged := map[instep.Tick]string{}, 0
	var least, most time.Duration
	slow := simnet.Conditions{RTT: 350 * time.Millisecond}
	s := scenario.Scenario{Mode: new(instep.Lockstep), Players: 2, Duration: 40 * time.Second, Network: simnet.Conditions{RTT: 60 * time.Millisecond},
		Faults: []scenario.Fault{{At: 5 * time.Second, Seat: 1, Kind: scenario.Network, For: 5 * time.Second, Network: slow}}}
	w := world(t, ledgerGame, s, sim.Hooks{
		Player: func(seat instep.Seat, c *player.Config) {
			meter := c.OnInput
			c.OnInput = func(tick instep.Tick, input []byte) {
				meter(tick, input)
				if _, again := sent[tick]; seat == 0 && again {
					t.Errorf("tick %d got two inputs", tick)
				} else if seat == 0 {
					sent[tick] = string(input)
				}
			}
		},
		Updated: func(seat instep.Seat, _ time.Duration, p *player.Player, _ error) {
			if seat == 0 {
				least, most = p.Stats().Lead, max(most, p.Stats().Lead)
			}
		},
		Final: func(tick instep.Tick, _ *schema.State, frame []rules.Entry) {
			if e := frame[0]; e.Presence != instep.Empty {
				logged++
				if e.Age > 0 || string(e.Input) != sent[tick] {
					t.Errorf("tick %d has %+v, want %x", tick, e, sent[tick])
				}
			}
		},
	})
	finish(t, w)
	if logged < 1150 || most < 200*time.Millisecond || least > 80*time.Millisecond {
		t.Errorf("%d inputs were logged; the lead rose to %v and ended at %v", logged, most, least)
	}
}

func TestSendRateBatchesInputsButNotPresses(t *testing.T) {
	var packets int
	var tapped, went time.Duration
	tap := false
	s := scenario.Scenario{Players: 2, Duration: 20 * time.Second, SendRate: 10, Network: simnet.Conditions{RTT: 60 * time.Millisecond}}
	w := world(t, ledgerGame, s, sim.Hooks{
		Input: func(seat instep.Seat, now time.Duration, _ *player.Player) any {
			if seat != 0 || !tap {
				return nil
			}
			tap, tapped, went = false, now, 0
			return &command{Jump: true}
		},
		Packet: func(p sim.Packet) []byte {
			if p.Up && p.Seat == 0 {
				packets++
				if went == 0 {
					went = p.At
				}
			}
			return p.Data
		},
	})
	underway(t, w)
	packets = 0
	w.RunFor(5 * time.Second)
	if packets > 55 {
		t.Errorf("%d packets went in 5 s at a SendRate of 10", packets)
	}
	for range 20 {
		tap = true
		w.RunFor(370 * time.Millisecond)
		if went-tapped > time.Second/30 {
			t.Errorf("a press waited %v", went-tapped)
		}
	}
	if r := finish(t, w); r.Seats[0].InputsMissed > 0 {
		t.Errorf("%d inputs were missed", r.Seats[0].InputsMissed)
	}
}
