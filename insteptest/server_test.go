package insteptest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/insteptest"
)

type bigWorld struct {
	Map    []uint8 `instep:"const"`
	Cells  []uint64
	Walker fixed.Vec2 `instep:"position"`
}

// Both ends keep a limited number of bytes of views. A baseline must still be among them a round trip later.
func TestLargeStatesKeepTheirBaselines(t *testing.T) {
	const random = 20_000 // bytes that do not compress, so a whole view is slow to send
	for _, c := range []struct {
		name            string
		constant, cells int
		rtt             time.Duration
		views           int
	}{
		{"an 8 MiB const map", 8 << 20, 0, 200 * time.Millisecond, 55},
		{"a 4 MiB state", random, 4 << 20 / 8, time.Second, 35},
	} {
		game := instep.Game[bigWorld, struct{}]{
			Name: "big", Seats: 1, TickRate: 20, Mode: instep.StateSync,
			Init: func(s *bigWorld, _ instep.Setup) error {
				s.Map, s.Cells = make([]uint8, c.constant), make([]uint64, c.cells)
				r := instep.NewRand(1)
				for i := range random {
					s.Map[i] = uint8(r.Uint64())
				}
				return nil
			},
			Step: func(s *bigWorld, _ *instep.Frame[struct{}]) { s.Walker.X += fixed.One / 8 },
		}
		views := map[instep.Tick]bool{}
		s := insteptest.Scenario{Duration: 6 * time.Second, FPS: 20, Network: insteptest.Network{RTT: c.rtt}}
		r, err := insteptest.Play(game, s, func(_ time.Duration, c *client.Client[bigWorld, struct{}]) (none struct{}) {
			_, tick := c.Confirmed()
			views[tick] = true
			return none
		})
		if err != nil || !r.Agree {
			t.Fatal(c.name, r, err)
		}
		if len(views) < c.views || r.Seats[0].Stalls > 0 {
			t.Errorf("%s: %d views, want %d and no stall\n%v", c.name, len(views), c.views, r)
		}
	}
}

type orderBook struct {
	Tick       int32
	Last, Gaps [2]uint16
}

type numberedOrders struct {
	Orders []uint16 `instep:"queue,max=2"`
}

// Orders that came late are refused, while the inputs after them land. A server that
// crashes just then must not tell the client that those orders landed.
func TestCrashLosesNoOrderOfASeatOnABadLink(t *testing.T) {
	for seed := range uint64(12) {
		var made [2]uint16
		game := instep.Game[orderBook, numberedOrders]{
			Name: "orders", Seats: 2, TickRate: 30, Mode: []instep.Mode{instep.Rollback, instep.FrameSync, instep.StateSync}[seed%3],
			Step: func(s *orderBook, f *instep.Frame[numberedOrders]) {
				s.Tick++
				for seat, in := range f.Inputs {
					for _, n := range in.Orders {
						s.Gaps[seat] += n - s.Last[seat] - 1
						s.Last[seat] = n
					}
				}
				if f.Tick == 600 {
					f.End(fmt.Append(nil, s.Last, s.Gaps))
				}
			},
			Bot: func(s *orderBook, seat instep.Seat, r *instep.Rand) (in numberedOrders) {
				if r.Below(8) == 0 && s.Tick < 300 {
					made[seat]++
					in.Orders = []uint16{made[seat]}
				}
				return in
			},
		}
		r, err := insteptest.Run(game, insteptest.Scenario{
			Seed: seed, Players: 2, Duration: time.Minute, Network: insteptest.Network{RTT: 100 * time.Millisecond},
			Faults: []insteptest.Fault{
				{At: 2 * time.Second, Kind: "network", Seat: 1, For: 7 * time.Second, Network: insteptest.Network{RTT: time.Second, Loss: 0.6, Burst: 5}},
				{At: 7500 * time.Millisecond, Kind: "slow-journal", For: time.Second, Delay: time.Duration(seed/6)*300*time.Millisecond + time.Millisecond},
				{At: 8 * time.Second, Kind: "crash-server", For: time.Second},
			},
		})
		if want := fmt.Sprint(made, [2]uint16{}); err != nil || string(r.Result) != want {
			t.Errorf("seed %d: want %s\n%v %v", seed, want, r, err)
		}
	}
}
