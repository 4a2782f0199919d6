package wire

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
)

// Waiting tells which seats the match is waiting for. With none, it goes on. It needs FeatureWaiting.
type Waiting struct{ Seats match.SeatSet }

func (m *Waiting) code(c *Coder) {
	count := m.Seats.Len()
	unsigned(c, &count, match.MaxSeats)
	if !c.reading {
		for seat := range m.Seats.All() {
			unsigned(c, &seat, match.MaxSeats-1)
		}
		return
	}
	m.Seats = match.SeatSet{}
	for range count {
		var seat instep.Seat
		unsigned(c, &seat, match.MaxSeats-1)
		m.Seats = m.Seats.With(seat)
	}
}
