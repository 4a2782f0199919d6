package room

import (
	"encoding/binary"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	verdictsFor = 16 * time.Second // a checksum that comes later than this goes unchecked
	voteWithin  = 4 * time.Second  // how long a tick without a majority waits for slow voters
	// A seat that has been away this long no longer counts towards a majority.
	absentee = 30 * time.Second
)

// A verdict is the right checksum of a tick.
type verdict struct {
	sum   uint16
	known bool
}

// A judge knows the right checksums: from the referee, or by vote.
type judge struct {
	verdicts ring.Deque[verdict]
	first    instep.Tick // of verdicts
	newest   instep.Tick // with a known verdict
	disputed instep.Tick // the first tick without a majority, or 0
	arbiter  *request    // on-demand: the simulation that will settle the next tick
	electors []*seat     // scratch
}

func (j *judge) next() instep.Tick { return j.first + instep.Tick(j.verdicts.Len()) }

// checks are the checksums from one connection that await a verdict.
type checks struct {
	sums  ring.Deque[uint16]
	first instep.Tick // of sums
	since instep.Tick // the state that it last started from
	right instep.Tick // the last tick found right
}

func (c *checks) restart(tick instep.Tick) {
	c.sums.Keep(0)
	c.first, c.since = tick+1, tick
}

func (c *checks) next() instep.Tick { return c.first + instep.Tick(c.sums.Len()) }

func (c *checks) pop() (tick instep.Tick, sum uint16) {
	tick, sum = c.first, *c.sums.At(0)
	c.sums.Drop(1)
	c.first++
	return tick, sum
}

func (r *Room) takeSums(p *peer, m *wire.Sums) {
	c, tick := &p.checks, m.First
	for b := m.Sums; len(b) >= 2 && p.stage == playing && p.seat.repair == nil && !p.seat.flagged; b, tick = b[2:], tick+1 {
		sum := binary.LittleEndian.Uint16(b)
		switch {
		case p.tap != nil:
			r.checkView(p, tick, sum)
		case tick >= c.next() && tick <= r.announced.Final:
			if tick > c.next() {
				c.restart(tick - 1)
			}
			*c.sums.Push() = sum
			if c.next()-c.first > r.rate.Ceil(verdictsFor) {
				c.pop()
			}
		}
	}
}

// settle gives the verdict on the next tick.
func (r *Room) settle(v verdict) {
	j, tick := &r.judge, r.judge.next()
	*j.verdicts.Push() = v
	if instep.Tick(j.verdicts.Len()) > r.rate.Ceil(verdictsFor) {
		j.verdicts.Drop(1)
		j.first++
	}
	if v.known {
		j.newest = tick
	}
	if v.known && r.Journal != nil && tick%instep.Tick(r.rate) == 0 && r.ending.outcome == nil {
		r.Journal.Checksum(tick, v.sum)
	}
}

// checkSums compares each player's checksums with the verdicts, and sees to repairs.
func (r *Room) checkSums() {
	j := &r.judge
	for r.referee == nil && j.disputed == 0 && j.next() <= r.announced.Final && r.vote(j.next()) {
	}
	for i := range r.seats {
		s := &r.seats[i]
		for p := s.peer; p != nil && p.checks.sums.Len() > 0 && p.checks.first < j.next(); {
			tick, sum := p.checks.pop()
			if tick < j.first {
				continue
			}
			if v := *j.verdicts.At(int(tick - j.first)); v.known && v.sum == sum {
				p.checks.right = tick
			} else if v.known {
				r.accuse(s, tick, sum)
			}
		}
		if s.repair != nil {
			r.runRepair(s)
		}
	}
}

// electorate returns the seats that have a vote. It is good until the next call.
func (r *Room) electorate() []*seat {
	electors := r.judge.electors[:0]
	for i := range r.seats {
		s := &r.seats[i]
		if !s.flagged && (s.done != nil || r.active(s.peer) || s.lane.Presence != instep.Empty && r.absence(s) < absentee) {
			electors = append(electors, s)
		}
	}
	r.judge.electors = electors
	return electors
}

// vote settles a tick by the players' checksums, or reports false to wait for more.
func (r *Room) vote(tick instep.Tick) bool {
	j, electors := &r.judge, r.electorate()
	cast, expected := 0, 0
	sum, votes := plurality(electors, func(s *seat) (uint16, bool) {
		if p := s.peer; p != nil && p.checks.first <= tick && tick < p.checks.next() {
			return *p.checks.sums.At(int(tick - p.checks.first)), true
		}
		return 0, false
	})
	for _, s := range electors {
		switch p := s.peer; {
		case p == nil || p.checks.first > tick:
		case tick < p.checks.next():
			cast++
		case r.active(p) && s.repair == nil:
			expected++
		}
	}
	switch split := votes < cast; {
	case j.arbiter != nil:
		if !j.arbiter.done {
			return false
		}
		got := j.arbiter.got
		j.arbiter = nil
		if got != nil && got.Tick == tick {
			r.settle(verdict{sum: got.sum, known: true})
			return true
		}
	case 2*votes > len(electors):
		r.settle(verdict{sum: sum, known: true})
		return true
	case split && r.Spec.Simulate == match.OnDemand:
		j.arbiter = r.request(tick)
		return j.arbiter.done
	case expected > 0 && r.rate.At(r.announced.Final-tick) < voteWithin:
		return false
	case split && cast == len(electors):
		r.dispute(tick)
		return false
	}
	r.settle(verdict{})
	return true
}

func (r *Room) dispute(tick instep.Tick) {
	r.judge.disputed = tick
	r.counters.Disputes++
	r.Log.Warn("the players' states differ and none has a majority; the match is disputed", "tick", tick)
	r.tellAll(&wire.Dispute{Tick: tick})
}
