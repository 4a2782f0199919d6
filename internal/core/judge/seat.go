package judge

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
)

// A Seat is what the judge knows of one seat.
type Seat struct {
	judge  *Judge
	seat   instep.Seat
	player string     // its ID, for the server's log
	peer   *peer.Peer // nil while the seat has no connection
	sums   checksums
	record
}

// A record is what starts afresh when a seat goes to another player.
type record struct {
	repair  *repair     // the one in progress
	repairs link.Bucket // how many more the seat may have
	flagged bool
	done    *wire.Done // its vote on the result
}

func (j *Judge) newRecord() record {
	return record{repairs: link.Bucket{Rate: repairRate, Burst: float64(j.config.Spec.MaxRepairs)}}
}

// checksums are those from one connection that await a verdict.
type checksums struct {
	ring.Deque[uint16]
	first  instep.Tick // of the deque
	since  instep.Tick // the state that the client last started from
	newest instep.Tick // the last tick that it has sent one for
}

func (c *checksums) restart(tick instep.Tick) {
	c.Keep(0)
	c.first, c.since = tick+1, tick
}

func (c *checksums) next() instep.Tick { return c.first + instep.Tick(c.Len()) }

func (c *checksums) add(j *Judge, tick instep.Tick, sum uint16) {
	if tick < c.next() || tick > j.config.Announced.Final {
		return
	}
	if tick > c.next() {
		c.restart(tick - 1)
	}
	*c.Push(), c.newest = sum, tick
	if c.next()-c.first > j.rate.Ceil(verdictsFor) {
		c.pop()
	}
}

func (c *checksums) pop() (tick instep.Tick, sum uint16) {
	tick, sum = c.first, *c.At(0)
	c.Drop(1)
	c.first++
	return tick, sum
}

// Reset forgets the seat's last player.
func (s *Seat) Reset() { s.record = s.judge.newRecord() }

// Connect gives the seat a new connection.
func (s *Seat) Connect(p *peer.Peer, player string) {
	s.peer, s.player, s.sums = p, player, checksums{newest: s.sums.newest}
}

// Disconnect takes the seat's connection away.
func (s *Seat) Disconnect() { s.peer = nil }

// Started notes that the connection has been sent a right state to start from.
// That also completes any repair.
func (s *Seat) Started(tick instep.Tick) {
	s.sums.restart(tick)
	s.endRepair(&wire.Report{})
}

// Leave notes that the player has left, so a repair in progress has failed.
func (s *Seat) Leave() { s.endRepair(nil) }

// Flagged reports whether the judge has stopped repairing the seat and counting its votes.
func (s *Seat) Flagged() bool { return s.flagged }

// InRepair reports whether the seat's state is known to be wrong.
func (s *Seat) InRepair() bool { return s.repair != nil }

// Trusted reports whether the seat's checksums are worth looking at.
func (s *Seat) Trusted() bool { return s.repair == nil && !s.flagged }

// Done reports whether the player has said that the match ended.
func (s *Seat) Done() bool { return s.done != nil }

// checksumOf returns the seat's vote on a tick, if it has one that awaits a verdict.
func (s *Seat) checksumOf(tick instep.Tick) (uint16, bool) {
	if s.peer == nil || tick < s.sums.first || tick >= s.sums.next() {
		return 0, false
	}
	return *s.sums.At(int(tick - s.sums.first)), true
}

// AddChecksum queues the checksum of a final tick, for the next Run.
func (s *Seat) AddChecksum(tick instep.Tick, sum uint16) { s.sums.add(s.judge, tick, sum) }
