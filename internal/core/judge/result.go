package judge

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	// ResultWait is how long the first vote on the result waits for the other players' votes.
	ResultWait = 3 * time.Second
	// lastVotesWait is how long a result that is already certain waits, so as to list all votes.
	lastVotesWait = time.Second
	// silentWait is how long after the last vote the seats that cannot be heard stop counting.
	silentWait = 2 * time.Second
	// After a match has run its length, players who have not voted within stragglerWait are not counted.
	stragglerWait = 10 * time.Second
)

// A resultVote is the players' vote on how the match ended.
type resultVote struct {
	firstAt, lastAt time.Duration    // when the first and the last vote came
	runningAt       time.Duration    // when the match last had ticks left
	imminent        bool             // there is a result, which only waits for more votes or for the referee
	arbiter         *archive.Request // on demand: the run of the game that will give the result
}

// A claim is a player's vote, in a form that can be compared.
type claim struct {
	tick   instep.Tick
	hash   uint64
	result string
}

// claim reports false if the seat has no vote that counts. A referee that has run past a
// tick has shown that the match did not end there.
func (s *Seat) claim() (claim, bool) {
	if s.done == nil || s.repair != nil || s.done.Tick < s.judge.referee.sums.newest {
		return claim{}, false
	}
	return claim{s.done.Tick, s.done.Hash, string(s.done.Result)}, true
}

// TakeDone takes a player's vote on the result, and reports whether it counts.
func (s *Seat) TakeDone(now time.Duration, m *wire.Done) bool {
	j := s.judge
	if s.done != nil || m.Tick > j.config.Announced.Final {
		return false
	}
	if !slices.ContainsFunc(j.seats, func(s Seat) bool { return s.done != nil }) {
		j.result.firstAt = now
	}
	j.result.lastAt = now
	s.done = &wire.Done{Tick: m.Tick, Hash: m.Hash, Result: slices.Clone(m.Result)}
	return true
}

// AwaitsVotes reports whether a connected player has yet to give a right vote on the result.
func (j *Judge) AwaitsVotes(now time.Duration) bool {
	for i := range j.seats {
		if s := &j.seats[i]; s.peer != nil && !s.peer.Conn.Quiet(now) && (s.done == nil || s.repair != nil) {
			return true
		}
	}
	return false
}

// A tally is the vote on the result as it stands.
type tally struct {
	electors int
	cast     int
	winner   claim
	votes    int         // for the winner
	latest   instep.Tick // that any vote names
	expected int         // electors who have not voted, and can be heard
	silent   int         // electors who have not voted, cannot be heard, and were not seen to play on
}

func (j *Judge) count(now time.Duration) tally {
	electors := j.electorate(now)
	t := tally{electors: len(electors)}
	t.winner, t.votes = peer.Plurality(electors, (*Seat).claim)
	for _, s := range electors {
		if c, voted := s.claim(); voted {
			t.cast, t.latest = t.cast+1, max(t.latest, c.tick)
		}
	}
	for _, s := range electors {
		switch _, voted := s.claim(); {
		case voted:
		case s.peer.Active(now):
			t.expected++
		case s.sums.newest <= t.latest && (s.peer == nil || s.peer.Conn.Silence(now) > silentWait/2):
			t.silent++
		}
	}
	return t
}

// Result gives the outcome on a server that does not run every tick: the referee's, or else
// that of the players' vote. It reports false while there is none. On demand, it may instead
// ask the archive for a run of the game, which then ends the match.
func (j *Judge) Result(now time.Duration) (match.Outcome, bool) {
	r, v := &j.referee, &j.result
	if r.done != nil {
		v.imminent = true
		o := match.Outcome{Ending: match.Finished, Tick: r.done.Tick, Hash: r.done.Hash, Result: r.done.Result, DecidedBy: match.ByReferee, RefereeFrom: r.from}
		return o, now-r.doneAt >= lastVotesWait || j.count(now).expected == 0
	}
	t := j.count(now)
	o, settled := j.resultByVote(now, t)
	o.DecidedBy, o.Referee, v.imminent = match.ByVote, r.fault(now), settled
	if settled && o.Ending == match.Disputed {
		inquire(j, now, (*Seat).claim, func(a, b claim) instep.Tick { return min(a.tick, b.tick) })
		settled = j.runInquiry(now, v.lastAt+lastInquiryWait)
	}
	var wait time.Duration
	if r.expected {
		wait = refereeWait
	} else if t.expected > 0 && o.Ending == match.Finished {
		wait = lastVotesWait
	}
	return o, settled && now-v.lastAt >= wait
}

func (j *Judge) resultByVote(now time.Duration, t tally) (match.Outcome, bool) {
	v, spec := &j.result, j.config.Spec
	ranItsLength := spec.Length > 0 && j.config.Announced.Final == spec.Length
	if !ranItsLength {
		v.runningAt = now
	}
	if t.cast == 0 {
		return match.Outcome{}, false
	}
	waited, quorum := now-v.firstAt, t.electors
	if min(waited, now-v.runningAt) > stragglerWait {
		quorum = t.cast // absence is measured in ticks, and no more ticks will pass
	} else if now-v.lastAt >= silentWait {
		quorum -= t.silent
	}
	disputed := match.Outcome{Ending: match.Disputed, Tick: t.latest, Reason: "the players' states or results differ"}
	switch onDemand := spec.Simulate == match.OnDemand; {
	case onDemand && t.votes == t.cast && t.expected > 0 && waited < ResultWait:
	case onDemand && t.votes < max(t.electors, spec.MinWitnesses): // some differ, play on, or are cut off
		if ranItsLength {
			t.latest = spec.Length
		}
		if v.arbiter == nil || v.arbiter.Done && v.arbiter.Tick != t.latest {
			v.arbiter = j.config.Archive.Request(now, t.latest)
		}
	case j.disputed != 0 && (t.cast == quorum || waited > ResultWait), 2*t.votes <= quorum && t.cast == quorum:
		return disputed, true
	case j.disputed != 0 || 2*t.votes <= quorum:
	case t.votes >= spec.MinWitnesses:
		return match.Outcome{Ending: match.Finished, Tick: t.winner.tick, Hash: t.winner.hash, Result: []byte(t.winner.result)}, true
	case t.cast == quorum || now-v.lastAt >= stragglerWait:
		disputed.Reason = fmt.Sprintf("too few witnesses: the result has %d, and min_witnesses is %d", t.votes, spec.MinWitnesses)
		return disputed, true
	}
	return match.Outcome{}, false
}

// AddVotes completes an outcome with the seats' votes, counted or not.
func (j *Judge) AddVotes(o *match.Outcome) {
	room := match.MaxVoteResults
	for i := range j.seats {
		s := &j.seats[i]
		if s.done == nil {
			continue
		}
		vote := match.Vote{Seat: s.seat, Player: s.player, Tick: s.done.Tick, Hash: s.done.Hash}
		if result := s.done.Result; len(result) <= room {
			vote.Result, room = result, room-len(result)
		} else {
			vote.ResultSHA256 = new(sha256.Sum256(result))[:]
		}
		o.Votes = append(o.Votes, vote)
		if o.Ending == match.Finished && vote.Tick == o.Tick && vote.Hash == o.Hash && bytes.Equal(s.done.Result, o.Result) {
			o.Witnesses++
		}
	}
}
