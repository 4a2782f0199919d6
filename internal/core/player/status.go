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
	Waiting          // for the match to start, for Ready, or after the last tick for the outcome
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

	WaitingFor match.SeatSet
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
	OrdersExpired            int // by their ttl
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
	s := Stats{InputsMissed: p.inputs.missed, OrdersExpired: p.inputs.commands.expired, Reconnects: p.reconnects, RecoveredFrom: p.recoveredFrom}
	p.channel.addStats(&s)
	s.Lead, s.Buffer = p.pacer.Lead(), p.pacer.Buffer()
	p.picture.addStats(&s)
	p.audit.addStats(&s)
	if p.follower != nil {
		p.follower.addStats(&s)
	}
	return s
}

// Status returns what the player is doing.
func (p *Player) Status() Status {
	s := Status{
		Behind: p.behind(), Silence: max(0, p.now-p.channel.heard),
		Paused: p.pause.current.On, PausedBy: p.pause.current.By, Disputed: p.disputed, Outcome: p.outcome,
	}
	switch {
	case p.err != nil:
		s.Stage = Over
	case !p.match.known():
		s.Stage = Connecting
	case !p.welcomed || p.channel.dialing():
		s.Stage = Reconnecting
	case !p.started:
		s.Stage = Loading
	case p.playedToEnd() && p.outcome == nil:
		s.Stage = Waiting
	case p.match.rate.At(s.Behind) > redialAfter+link.Heartbeat:
		s.Stage = CatchingUp
	case !p.timed() || !p.ready || p.picture.shown.own <= 0 && p.inputs.at(p.inputs.next-1) == nil:
		s.Stage = Waiting
	default:
		s.Stage = Playing
	}
	if s.Stage != Over && s.Stage != Reconnecting { // otherwise what the server last said may be out of date
		s.WaitingFor = p.waitingFor
	}
	return s
}

// playedToEnd reports whether the game has ended here.
func (p *Player) playedToEnd() bool {
	reached, _ := p.follower.finished(nil)
	return reached
}

// behind returns by how many ticks the game lags, beyond the delay of its link.
func (p *Player) behind() instep.Tick {
	m := &p.match
	if !p.timed() || p.playedToEnd() || p.outcome != nil && m.endsBy(p.follower.edge()) {
		return 0
	}
	_, tick := p.follower.confirmed()
	if m.predicts() && m.Mode == instep.Rollback {
		tick += instep.Tick(p.InputDelay)
	}
	return max(0, m.within(m.rate.Floor(p.pacer.Match(p.now)-p.pacer.Lateness()))-tick)
}
