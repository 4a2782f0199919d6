//go:build linux

package relay

import "testing"

// The server is 20 ticks behind when the measurement begins, and catches up during it.
func TestABacklogIsNotCountedAsDelivered(t *testing.T) {
	const backlog, measured, lost = 20, 10, 3
	measuring := false
	seen, h := &tally{measuring: func() bool { return measuring }}, newHub(Seats)
	for tick := range backlog + measured + 5 {
		measuring = tick >= backlog && tick < backlog+measured
		for player := range Seats {
			m := seen.message(player, []byte{0xff, 0xff, 0xff})
			if tick != backlog || player >= lost {
				h.receive(m[:], seen.frame)
			}
		}
	}
	h.tick()
	if got, want := seen.inputs.Load(), int64(measured*Seats); got != want {
		t.Errorf("%d inputs were counted, want %d", got, want)
	}
	if got, want := seen.delivered.Load(), int64((measured*Seats-lost)*Seats); got != want {
		t.Errorf("%d deliveries were counted, want %d", got, want)
	}
}
