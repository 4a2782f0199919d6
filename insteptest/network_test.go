package insteptest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/testkit/sim"
)

const arenaTickMS = 1000.0 / 30

var allModes = []instep.Mode{instep.Rollback, instep.Lockstep, instep.FrameSync, instep.StateSync}

func TestPredictionHidesATypicalLink(t *testing.T) {
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		s.Duration, s.Inputs, s.Network = byLength(time.Minute, 5*time.Minute), realInputs(), typical
		r := play(t, arena.Game, s)
		smooth(t, r.Seats...)
		for _, seat := range r.Seats {
			if seat.InputLatencyMS > arenaTickMS {
				t.Errorf("seat %d: input shows after %v ms, more than a tick", seat.Seat, seat.InputLatencyMS)
			}
		}
	}, instep.Rollback, instep.StateSync)
}

func TestRollbackBearsAPoorLink(t *testing.T) {
	t.Parallel()
	minutes := byLength(1, 5)
	r := play(t, arena.Game, insteptest.Scenario{
		Seed: 1, Duration: time.Duration(minutes) * time.Minute, Inputs: realInputs(),
		Network: insteptest.Network{RTT: 200 * ms, Jitter: 40 * ms, Loss: 0.15},
	})
	for _, s := range r.Seats {
		if s.Stalls > 2*minutes || s.PressesLost+s.PressesDoubled > 0 || s.InputLatencyMS > arenaTickMS {
			t.Errorf("seat %d: %+v", s.Seat, s)
		}
	}
}

func TestADreadfulLinkCostsOnlyItsOwnSeat(t *testing.T) {
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		s.Inputs, s.Network = realInputs(), insteptest.Network{RTT: 60 * ms, Jitter: 5 * ms}
		s.Faults = []insteptest.Fault{{
			At: 5 * time.Second, Kind: "network", Seat: 3, For: 50 * time.Second,
			Network: insteptest.Network{RTT: 900 * ms, Jitter: 400 * ms, Loss: 0.4, Burst: 5},
		}}
		r := play(t, arena.Game, s)
		smooth(t, r.Seats[:3]...)
		if r.Seats[3].InputsMissed == 0 {
			t.Error("the link was not dreadful")
		}
	}, instep.Rollback, instep.FrameSync, instep.StateSync)
}

func TestAllAgreeOnTheWorstNetwork(t *testing.T) {
	eachSetup(t, func(t *testing.T, s insteptest.Scenario) {
		s.Duration, s.Inputs = byLength(15*time.Second, 5*time.Minute), realInputs()
		s.Network = insteptest.Network{RTT: 2 * time.Second, Jitter: 100 * ms, Loss: 0.25}
		r := play(t, arena.Game, s)
		for _, seat := range r.Seats {
			// What is unacknowledged is sent again and again, and must not snowball.
			if most := 20_000.0; seat.UpBytesPerS > most || seat.DownBytesPerS > most || seat.PressesDoubled > 0 {
				t.Errorf("seat %d: %+v", seat.Seat, seat)
			}
		}
		if len(r.Desyncs) > 0 || r.MaxPacketBytes > link.MaxPacket {
			t.Errorf("desyncs %v, largest packet %d", r.Desyncs, r.MaxPacketBytes)
		}
	})
}

func TestANewAddressLosesNoInput(t *testing.T) {
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		s.Duration, s.Network = 10*time.Second, insteptest.Network{RTT: 80 * ms}
		s.Faults = []insteptest.Fault{{At: 5 * time.Second, Kind: "rebind", Seat: 1}}
		if seat := play(t, arena.Game, s).Seats[1]; seat.InputsMissed+seat.PressesLost > 0 {
			t.Errorf("%+v", seat)
		}
	}, allModes...)
}

func TestADriftingClockIsSteered(t *testing.T) {
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		// Either way each clock gains or loses 720 ms.
		s.Players, s.Duration, s.Network = 2, byLength(time.Minute, time.Hour), insteptest.Network{RTT: 80 * ms, Jitter: 5 * ms}
		ppm := int(200 * time.Hour / s.Duration)
		s.Faults = []insteptest.Fault{{Kind: "drift", Seat: 0, PPM: ppm}, {Kind: "drift", Seat: 1, PPM: -ppm}}
		for _, seat := range play(t, arena.Game, s).Seats {
			smooth(t, seat)
			if seat.InputsMissed > 0 {
				t.Errorf("seat %d missed %d inputs", seat.Seat, seat.InputsMissed)
			}
		}
	}, allModes...)
}

func TestAFastClockCostsOthersNothing(t *testing.T) {
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		s.Duration, s.Network = 20*time.Second, insteptest.Network{RTT: 80 * ms}
		s.Faults = []insteptest.Fault{{At: time.Second, Kind: "drift", Seat: 3, PPM: 500_000}}
		smooth(t, play(t, arena.Game, s).Seats[:3]...)
	}, allModes...)
}

func TestPressesLandOnceAtAnyFrameRate(t *testing.T) {
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		for _, s.FPS = range []int{6, 29, 240} { // five ticks an Update, about one, and mostly none
			for _, game := range []instep.AnyGame{arena.Game, swarm.Game} {
				s.Players, s.Duration, s.Network = 2, 10*time.Second, typical
				for _, seat := range play(t, game, s).Seats {
					if seat.PressesLost+seat.PressesDoubled > 0 {
						t.Errorf("at %d fps: %+v", s.FPS, seat)
					}
				}
			}
		}
	}, allModes...)
}

// BenchmarkFourArenaSeats has four players in a match of four seats, and in one
// with twelve more that stay empty.
func BenchmarkFourArenaSeats(b *testing.B) {
	for _, seats := range []int{4, arena.MaxShips} {
		for _, mode := range allModes {
			b.Run(fmt.Sprint(mode, "/seats=", seats), func(b *testing.B) {
				s := insteptest.Scenario{Mode: &mode, Players: 4, Seats: seats, Duration: 5 * time.Minute, Network: typical}
				for b.Loop() {
					finish(b, s, newWorld(b, arena.Game, s, sim.Hooks{}))
				}
				speed := float64(b.N) * s.Duration.Seconds() / b.Elapsed().Seconds()
				began := time.Now()
				play(b, arena.Game, s)
				b.ReportMetric(s.Duration.Seconds()/time.Since(began).Seconds(), "x-real-time-judged")
				b.ReportMetric(speed, "x-real-time")
				if seats == 4 && speed < 200 {
					b.Errorf("%.0f times as fast as real time, want 200", speed)
				}
			})
		}
	}
}
