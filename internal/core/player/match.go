package player

import (
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/wire"
)

// matchInfo is what the server has said of the match and of this client's seat.
// The parts of a Player share one.
type matchInfo struct {
	wire.Welcome            // the latest; Length is set again when the end becomes known
	rate         clock.Rate // 0 before the first Welcome
	referee      bool       // the ticket is a referee's
	pacing       clock.Settings
}

func (m *matchInfo) set(w *wire.Welcome, o Options) {
	m.Welcome, m.rate = *w, clock.Rate(w.Setup.TickRate)
	m.Setup.Options, m.Player.Data = slices.Clone(w.Setup.Options), slices.Clone(w.Player.Data)
	m.pacing = clock.Settings{
		Rate: m.rate, Mode: m.Mode, Spectating: m.spectating(), StateRate: m.StateRate, MaxPrediction: m.MaxPrediction,
		Lean: o.Lean, InputDelay: instep.Tick(o.InputDelay), InterpDelay: o.InterpDelay, SendRate: o.SendRate,
	}
}

// known reports whether a server has answered.
func (m *matchInfo) known() bool { return m.rate > 0 }

func (m *matchInfo) spectating() bool { return m.Seat == instep.NoSeat }

// audited reports whether the server wants this client's checksums and result.
func (m *matchInfo) audited() bool { return !m.spectating() || m.referee }

// predicts reports whether the picture runs ahead of what the server has told.
func (m *matchInfo) predicts() bool { return m.pacing.Predicts() }

// within returns tick, or the match's last if that is earlier.
func (m *matchInfo) within(tick instep.Tick) instep.Tick {
	if m.Length > 0 {
		return min(tick, m.Length)
	}
	return tick
}

// endsBy reports whether the match's last tick is known, and is no later than tick.
func (m *matchInfo) endsBy(tick instep.Tick) bool { return m.Length > 0 && tick >= m.Length }
