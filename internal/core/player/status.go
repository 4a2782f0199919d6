package player

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
)

// A Stage is what a player is doing.
type Stage uint8

// The values of Stage.
const (
	Connecting Stage = iota
	Loading          // a state is on its way
	Waiting          // for the match to start, or for Ready
	CatchingUp
	Playing
	Reconnecting
	Over
)

func (s Stage) String() string {
	return [...]string{"connecting", "loading", "waiting", "catching up", "playing", "reconnecting", "over"}[s]
}

// Status says what is going on.
type Status struct {
	Stage    Stage
	Behind   instep.Tick   // beyond what its link accounts for
	Silence  time.Duration // since the server was heard
	Paused   bool
	PausedBy instep.Seat
	Disputed bool
	Outcome  *match.Outcome // nil until the server has told it
}

// Stats are a player's measures of its link and its work.
type Stats struct {
	RTT, Jitter time.Duration
	Loss        float64
	Lead        time.Duration // of the input clock, over the server's
	Buffer      time.Duration // how far what is not predicted is drawn behind the server's clock

	Rollbacks, MaxRollback, LastRollback int // depths are in ticks
	Corrections                          int // of the seat's own part, in StateSync
	Stalls                               int
	Stalled                              time.Duration

	InputsMissed, Reconnects int
	Dropped                  int // packets and deltas that were no good
	Sent, Received           link.Traffic
	MaxPacket                int

	RecoveredFrom match.Source
	Desyncs       int
	LastDesync    match.Desync
	CorruptedAt   instep.Tick
}

// Stats returns the player's measures.
func (p *Player) Stats() Stats {
	if c := p.conn; c != nil && c.RTT > 0 {
		p.stats.RTT, p.stats.Jitter, p.stats.Loss = c.RTT, c.Jitter, c.Loss
	}
	return p.stats
}

// Status returns what the player is doing.
func (p *Player) Status() Status {
	s := Status{
		Behind: p.behind(), Silence: max(0, p.now-p.heard),
		Paused: p.pause.On, PausedBy: p.pause.By, Disputed: p.disputed, Outcome: p.ending.outcome,
	}
	switch {
	case p.err != nil:
		s.Stage = Over
	case p.rate == 0:
		s.Stage = Connecting
	case !p.welcomed || p.dialer != nil:
		s.Stage = Reconnecting
	case !p.started:
		s.Stage = Loading
	case p.rate.At(s.Behind) > redialAfter+link.Heartbeat:
		s.Stage = CatchingUp
	case !p.timed() || !p.ready || p.picture.shown.own <= 0 && p.inputs.at(p.inputs.next-1) == nil:
		s.Stage = Waiting
	default:
		s.Stage = Playing
	}
	return s
}

// behind returns how many ticks the game lags where its link would have it be.
func (p *Player) behind() instep.Tick {
	if !p.timed() || p.atEnd() && p.ending.outcome != nil {
		return 0
	}
	_, tick := p.follower.confirmed()
	if p.predicts() && p.welcome.Mode == instep.Rollback {
		tick += instep.Tick(p.InputDelay)
	}
	return max(0, p.within(p.rate.Floor(p.matchTime()-p.lateness()))-tick)
}
