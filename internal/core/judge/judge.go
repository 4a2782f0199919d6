// Package judge decides who has the right state of a match, and how it ended. It
// compares the players' checksums with the server's own, a referee's or each other's,
// repairs the seats that went wrong, and counts the votes on the result.
package judge

import (
	"log/slog"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
)

const (
	verdictsFor = 16 * time.Second // a checksum that comes later than this goes unchecked
	voteWithin  = 4 * time.Second  // how long a tick without a majority waits for slow voters
	// A seat that has been away this long no longer counts towards a majority.
	absentAfter = 30 * time.Second
)

// Config is what a Judge needs from its room.
type Config struct {
	Spec      *match.Spec
	Log       *matchlog.Writer
	Announced *matchlog.Cursor // how much of the log may be shown; read-only
	Archive   *archive.Archive
	Logger    *slog.Logger

	// Outcome returns how the match ended, or nil.
	Outcome func() *match.Outcome
	// OutcomeStored reports whether clients may be told that.
	OutcomeStored func() bool
	// OnChecksum gets the right checksum of one tick in every second.
	OnChecksum func(tick instep.Tick, sum uint16)
	// OnDispute tells of the first tick at which the players had no majority, and with 0
	// that a referee has settled it.
	OnDispute func(tick instep.Tick)
	// OnFlag tells that the judge has stopped repairing a seat.
	OnFlag func(seat instep.Seat)
	// OnDesync may be nil.
	OnDesync func(match.Evidence)
}

// A verdict is the right checksum of a tick, if that is known.
type verdict struct {
	sum   uint16
	known bool
}

// A Judge knows the right checksums of a match: from the server's simulation, a referee, or by vote.
type Judge struct {
	Desyncs, Disputes int64 // so far

	config   Config
	rate     clock.Rate
	seats    []Seat
	verdicts ring.Deque[verdict]
	first    instep.Tick      // of verdicts
	agreed   instep.Tick      // the newest with a known verdict
	disputed instep.Tick      // the first tick without a majority, or 0
	arbiter  *archive.Request // on demand: the run of the game that will settle the next tick
	electors []*Seat          // scratch
	result   resultVote
	referee  Referee
	inquiry  *inquiry // nil before the first dispute
}

// New returns a judge of the ticks after one.
func New(c Config, after instep.Tick) *Judge {
	j := &Judge{config: c, rate: clock.Rate(c.Spec.TickRate), first: after + 1, seats: make([]Seat, c.Spec.Seats)}
	for i := range j.seats {
		j.seats[i] = Seat{judge: j, seat: instep.Seat(i), record: j.newRecord()}
	}
	j.referee.judge = j
	return j
}

// Seat returns what the judge knows of a seat.
func (j *Judge) Seat(seat instep.Seat) *Seat { return &j.seats[seat] }

// Disputed returns the first tick at which the players had no majority, or 0.
func (j *Judge) Disputed() instep.Tick { return j.disputed }

// Agreed returns the newest tick whose right checksum is known.
func (j *Judge) Agreed() instep.Tick { return j.agreed }

// next returns the first tick without a verdict.
func (j *Judge) next() instep.Tick { return j.first + instep.Tick(j.verdicts.Len()) }

// Settle gives the right checksum of the next tick, from the server's simulation.
func (j *Judge) Settle(sum uint16) { j.settle(verdict{sum: sum, known: true}) }

func (j *Judge) settle(v verdict) {
	tick := j.next()
	*j.verdicts.Push() = v
	if instep.Tick(j.verdicts.Len()) > j.rate.Ceil(verdictsFor) {
		j.verdicts.Drop(1)
		j.first++
	}
	if !v.known {
		return
	}
	j.agreed = tick
	if tick%instep.Tick(j.rate) == 0 {
		j.config.OnChecksum(tick, v.sum)
	}
}

// Run settles the ticks that it can by vote, compares each player's checksums
// with the verdicts, and moves repairs along.
func (j *Judge) Run(now time.Duration) {
	j.followReferee()
	byVote := j.config.Spec.Simulate != match.Live
	for byVote && j.disputed == 0 && j.next() <= j.config.Announced.Final && j.vote(now, j.next()) {
	}
	for i := range j.seats {
		s := &j.seats[i]
		for s.peer != nil && s.sums.Len() > 0 && s.sums.first < j.next() {
			tick, sum := s.sums.pop()
			if tick < j.first {
				continue
			}
			if v := *j.verdicts.At(int(tick - j.first)); v.known && v.sum == sum {
				s.peer.Checked = tick
			} else if v.known {
				s.accuse(now, tick, sum)
			}
		}
		if s.repair != nil {
			s.runRepair(now)
		}
	}
	if j.inquiry != nil {
		j.runInquiry(now, j.inquiry.opened+inquiryWait)
	}
}

// electorate returns the seats that have a vote. It is good until the next call.
func (j *Judge) electorate(now time.Duration) []*Seat {
	j.electors = j.electors[:0]
	for i := range j.seats {
		s, log := &j.seats[i], j.config.Log
		recent := log.Lane(s.seat).Presence != instep.Empty && j.rate.At(log.SinceInput(s.seat)) < absentAfter
		if !s.flagged && (s.done != nil || s.peer.Active(now) || recent) {
			j.electors = append(j.electors, s)
		}
	}
	return j.electors
}

// Electors returns how many seats have a vote.
func (j *Judge) Electors(now time.Duration) int { return len(j.electorate(now)) }

// Witnesses returns the connections that should have the right state of a tick.
func (j *Judge) Witnesses(now time.Duration, tick instep.Tick) (all []*peer.Peer) {
	if j.referee.supplies(now, tick) {
		return []*peer.Peer{j.referee.peer}
	}
	for i := range j.seats {
		if s := &j.seats[i]; s.peer.Active(now) && s.Trusted() && s.sums.since <= tick {
			all = append(all, s.peer)
		}
	}
	return all
}

// vote settles a tick by the players' checksums, or reports false to wait for more.
func (j *Judge) vote(now time.Duration, tick instep.Tick) bool {
	if j.referee.awaited(now, tick) {
		return false
	}
	if j.referee.overruled && j.referee.peer.Active(now) {
		j.settle(verdict{})
		return true
	}
	electors := j.electorate(now)
	sum, votes := peer.Plurality(electors, func(s *Seat) (uint16, bool) { return s.checksumOf(tick) })
	cast, expected := 0, 0
	for _, s := range electors {
		switch {
		case s.peer == nil || s.sums.first > tick:
		case tick < s.sums.next():
			cast++
		case s.peer.Active(now) && s.repair == nil:
			expected++
		}
	}
	switch split := votes < cast; {
	case j.arbiter != nil:
		if !j.arbiter.Done {
			return false
		}
		got := j.arbiter.Got
		j.arbiter = nil
		if got != nil && got.Tick == tick {
			j.Settle(got.Checksum)
			return true
		}
	case 2*votes > len(electors):
		j.Settle(sum)
		return true
	case split && j.config.Spec.Simulate == match.OnDemand:
		j.arbiter = j.config.Archive.Request(now, tick)
		return j.arbiter.Done
	case expected > 0 && j.rate.At(j.config.Announced.Final-tick) < voteWithin:
		return false
	case split && cast == len(electors):
		j.dispute(now, tick)
		return false
	}
	j.settle(verdict{})
	return true
}

func (j *Judge) dispute(now time.Duration, tick instep.Tick) {
	j.disputed = tick
	j.Disputes++
	j.config.Logger.Warn("the players' states differ and none has a majority; the match is disputed", "tick", tick)
	j.config.OnDispute(tick)
	inquire(j, now, func(s *Seat) (uint16, bool) { return s.checksumOf(tick) }, func(_, _ uint16) instep.Tick { return tick })
}
