package client

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/protocol/match"
)

// A Stage is what a client is doing.
type Stage uint8

// The values of Stage.
const (
	Connecting   = Stage(player.Connecting)
	Loading      = Stage(player.Loading) // a state is on its way
	Waiting      = Stage(player.Waiting) // for the match to start, for Ready, or after the last tick for the outcome
	CatchingUp   = Stage(player.CatchingUp)
	Playing      = Stage(player.Playing)
	Reconnecting = Stage(player.Reconnecting)
	Over         = Stage(player.Over) // Update has returned a final error
)

// String returns the stage in lower-case words.
func (s Stage) String() string { return player.Stage(s).String() }

// Status says what is going on, for a game to show.
type Status struct {
	Stage    Stage
	Behind   instep.Tick   // how far it has to catch up
	Silence  time.Duration // since the server was last heard
	Paused   bool
	PausedBy instep.Seat
	Disputed bool     // a relay's players differ, and none has a majority
	Outcome  *Outcome // nil until the server has told it

	// WaitingFor holds the seats that keep the match from going on: those of a roster that
	// are not ready, or in Lockstep those whose input is over a quarter of a second late.
	WaitingFor SeatSet
}

// A SeatSet is a set of seats, with the methods Has, Len and All. Two may be compared with ==.
type SeatSet = match.SeatSet

// An Outcome is how a match ended. Its Ending is "finished", "disputed", "aborted"
// or "abandoned". Tick is the last, Result is what Step gave to End, and Reason
// says why a match did not finish. The votes, and who decided, are told only to the backend.
type Outcome = match.Outcome

// A Desync tells where a client's state went wrong: the first bad Tick, and the
// Field that was Got instead of Want. Its String says so in one line.
type Desync = match.Desync

// Stats are a client's measures of its link and its work. Counts are since Dial.
type Stats struct {
	Transport   string // "udp", "websocket" or "webtransport"
	RTT, Jitter time.Duration
	Loss        float64       // the share of its packets that are lost
	Buffer      time.Duration // how far what is not predicted is drawn behind the server's clock

	Rollbacks   int
	MaxRollback int // the deepest, in ticks
	Stalls      int // times that the picture stood still
	Stalled     time.Duration

	InputsMissed             int // came too late to count
	BytesSent, BytesReceived int64
	Dropped                  int // packets that were forged, repeated or no longer wanted

	Reconnects    int
	RecoveredFrom string  // where it last got its state: "log", "disk", "server" or "peer"
	Desyncs       int     // each of which was repaired
	LastDesync    *Desync // nil until there is one

	OrdersExpired int // dropped because they had waited past their ttl
}

// Status returns what the client is doing.
func (c *Client[S, I]) Status() Status {
	s := c.session.Status()
	return Status{Stage(s.Stage), s.Behind, s.Silence, s.Paused, s.PausedBy, s.Disputed, s.Outcome, s.WaitingFor}
}

// Stats returns the client's measures.
func (c *Client[S, I]) Stats() Stats {
	s := c.session.Stats()
	var last *Desync
	if s.Desyncs > 0 {
		last = new(s.LastDesync)
	}
	return Stats{
		Transport: string(c.session.Transport()), RTT: s.RTT, Jitter: s.Jitter, Loss: s.Loss, Buffer: s.Buffer,
		Rollbacks: s.Rollbacks, MaxRollback: s.MaxRollback, Stalls: s.Stalls, Stalled: s.Stalled,
		InputsMissed: s.InputsMissed, BytesSent: s.Sent.Bytes, BytesReceived: s.Received.Bytes, Dropped: s.Dropped,
		Reconnects: s.Reconnects, RecoveredFrom: string(s.RecoveredFrom), Desyncs: s.Desyncs, LastDesync: last,
		OrdersExpired: s.OrdersExpired,
	}
}
