package insteptest_test

import (
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/insteptest"
)

func TestStatusNamesWhoIsWaitedFor(t *testing.T) {
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		s.Players, s.Duration, s.Network = 3, 5*time.Second, insteptest.Network{RTT: 80 * ms, Loss: 0.02}
		s.Faults = []insteptest.Fault{
			{At: time.Second, Kind: "spectate"},
			{At: 2 * time.Second, Kind: "restart", Seat: 2, For: 3 * time.Second},
		}
		// For each client, when it first and last named the seat.
		first, last := map[instep.Seat]time.Duration{}, map[instep.Seat]time.Duration{}
		r, err := insteptest.Play(arena.Game, s, func(now time.Duration, c *arenaClient) (in arena.Input) {
			switch waited := c.Status().WaitingFor; {
			case c.Status().Stage.String() == "waiting" || waited.Len() == 0: // before the start, any seat may be loading
			case waited.Len() != 1 || !waited.Has(2):
				t.Fatalf("at %v seat %d is told of a wait for %v", now, c.Seat(), waited)
			default:
				if first[c.Seat()] == 0 {
					first[c.Seat()] = now
				}
				last[c.Seat()] = now
			}
			return in
		})
		if err != nil || !r.Agree {
			t.Fatal(r, err)
		}
		for _, seat := range []instep.Seat{0, 1, instep.NoSeat} {
			told := last[seat] - first[seat]
			if halts := *s.Mode == instep.Lockstep; halts && (told < 2500*ms || told > 4*time.Second) || !halts && last[seat] != 0 {
				t.Errorf("seat %d was told of an outage of 3 s for %v", seat, told)
			}
		}
	}, instep.Lockstep, instep.Rollback)
}
