package judge

import (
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
	// After a match has run its length, players who have not voted within stragglerWait are not counted.
	stragglerWait = 10 * time.Second
)

// A resultVote is the players' vote on how the match ended.
type resultVote struct {
	firstAt   time.Duration    // when the first vote came
	runningAt time.Duration    // when the match last had ticks left
	arbiter   *archive.Request // on demand: the run of the game that will give the result
}

// A claim is a player's vote, in a form that can be compared.
type claim struct {
	tick   instep.Tick
	hash   uint64
	result string
}

func (s *Seat) claim() (claim, bool) {
	if s.done == nil || s.repair != nil {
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

// Result counts the votes on a server that does not run every tick. It reports
// false while they settle nothing. On demand, it may instead ask the archive for a
// run of the game, which then ends the match.
func (j *Judge) Result(now time.Duration) (match.Outcome, bool) {
	v, spec, electors := &j.result, j.config.Spec, j.electorate(now)
	ranItsLength := spec.Length > 0 && j.config.Announced.Final == spec.Length
	if !ranItsLength {
		v.runningAt = now
	}
	cast, expected, latest := 0, 0, instep.Tick(0)
	for _, s := range electors {
		if s.done != nil && s.repair == nil {
			cast, latest = cast+1, max(latest, s.done.Tick)
		} else if s.peer.Active(now) {
			expected++
		}
	}
	if cast == 0 {
		return match.Outcome{}, false
	}
	winner, votes := peer.Plurality(electors, (*Seat).claim)
	waited, quorum := now-v.firstAt, len(electors)
	if min(waited, now-v.runningAt) > stragglerWait {
		quorum = cast // absence is measured in ticks, and no more ticks will pass
	}
	switch onDemand := spec.Simulate == match.OnDemand; {
	case onDemand && votes == cast && expected > 0 && waited < ResultWait:
	case onDemand && votes < len(electors): // some differ, play on, or are cut off
		if ranItsLength {
			latest = spec.Length
		}
		if v.arbiter == nil || v.arbiter.Done && v.arbiter.Tick != latest {
			v.arbiter = j.config.Archive.Request(now, latest)
		}
	case j.disputed != 0 && (cast == quorum || waited > ResultWait), 2*votes <= quorum && cast == quorum:
		return match.Outcome{Ending: match.Disputed, Tick: latest, Reason: "the players' states or results differ"}, true
	case j.disputed == 0 && 2*votes > quorum:
		return match.Outcome{Ending: match.Finished, Tick: winner.tick, Hash: winner.hash, Result: []byte(winner.result)}, true
	}
	return match.Outcome{}, false
}
