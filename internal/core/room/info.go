package room

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
)

// Counters count what has happened in a room. They only rise.
type Counters struct {
	Drops         [link.NumDrops]int64 // packets, by reason
	LateInputs    int64                // came after their tick, and still counted
	MissedInputs  int64                // came too late to count
	RefusedInputs int64                // a second one for a tick, too far ahead, or from no ready seat
	Rewinds       int64                // of a StateSync server
	Desyncs       int64
	Disputes      int64
	BadSnapshots  int64 // from a player, and not the majority's
	RefusedChat   int64 // over the rate limit
	SlowClients   int64 // dropped for falling too far behind
}

// Counters returns the room's counters as they stand now. They are read-only.
func (r *Room) Counters() *Counters {
	c := &r.counters
	c.Desyncs, c.Disputes, c.BadSnapshots = r.judge.Desyncs, r.judge.Disputes, r.archive.BadSnapshots
	return c
}

// Info describes a room at one moment.
type Info struct {
	Started, Paused bool
	Final           instep.Tick
	Disputed        bool
	Refereed        bool // a referee is connected
	Spectators      int
	Seats           []SeatInfo // those that have, or await, a player
}

// SeatInfo describes a seat and its link.
type SeatInfo struct {
	Seat                      instep.Seat
	Player                    string
	Presence                  instep.Presence
	Connected, Ready, Flagged bool
	RTT, Jitter               time.Duration
	Loss                      float64
	Sent, Received            link.Traffic // on its present connection
}

// Info returns a description that shares no memory with the room.
func (r *Room) Info() (info Info) {
	r.Describe(&info)
	return info
}

// Describe is Info into memory that it reuses.
func (r *Room) Describe(info *Info) {
	*info = Info{
		Started: r.clock.started, Paused: r.clock.pauser != nil, Final: r.ending.outcome.Limit(r.announced.Final),
		Disputed: r.judge.Disputed() != 0, Spectators: r.audiences.spectators(), Seats: info.Seats[:0],
	}
	info.Refereed = r.judge.Referee().Active(r.now)
	for i := range r.seats {
		s := &r.seats[i]
		if s.Player.ID == "" || s.Left && r.Spec.Roster == nil {
			continue
		}
		si := SeatInfo{Seat: s.Seat, Player: s.Player.ID, Presence: s.lane.Presence, Ready: s.ready, Flagged: s.judged.Flagged()}
		if p := s.conn; p != nil {
			c := p.Conn
			si.Connected, si.RTT, si.Jitter, si.Loss, si.Sent, si.Received = !c.Quiet(r.now), c.RTT, c.Jitter, c.MeasuredLoss, c.Sent, c.Received
		}
		info.Seats = append(info.Seats, si)
	}
}
