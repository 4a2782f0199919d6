package judge

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// refereeWait is how far a referee may be behind, in checksums or in reporting the end,
// before the players' vote decides instead.
const refereeWait = 2500 * time.Millisecond

// A Referee is what the judge knows of the studio's own client in a relayed match. It has
// no seat. Its checksums, snapshots and result outrank the players' vote.
type Referee struct {
	judge     *Judge
	expected  bool       // it has been given a ticket
	peer      *peer.Peer // nil while it has no connection
	sums      checksums
	from      instep.Tick // the players' snapshot that it started from, or 0
	overruled bool        // it has contradicted a vote, so the majority is not trusted while it is there
	done      *wire.Done
	doneAt    time.Duration
}

// Referee returns what the judge knows of the match's referee.
func (j *Judge) Referee() *Referee { return &j.referee }

// Expect notes that the match has a referee, so that its outcome says if that failed.
func (r *Referee) Expect() { r.expected = true }

// Connect gives the referee a new connection.
func (r *Referee) Connect(p *peer.Peer) {
	r.expected, r.peer = true, p
	r.sums.restart(0)
}

// Disconnect takes the referee's connection away.
func (r *Referee) Disconnect() { r.peer = nil }

// Active reports whether the referee is in the match and can be heard.
func (r *Referee) Active(now time.Duration) bool { return r.peer.Active(now) }

// Started notes the state that the connection goes on from: a snapshot, or else its own.
func (r *Referee) Started(tick instep.Tick, snapshot bool) {
	r.sums.restart(tick)
	if snapshot || tick == 0 {
		r.from = tick
	}
}

// AddChecksum queues the checksum of a final tick, for the next Run.
func (r *Referee) AddChecksum(tick instep.Tick, sum uint16) { r.sums.add(r.judge, tick, sum) }

// TakeDone takes the referee's report of the end, and reports whether it counts.
func (r *Referee) TakeDone(now time.Duration, m *wire.Done) bool {
	if r.done != nil || m.Tick > r.judge.config.Announced.Final {
		return false
	}
	r.done, r.doneAt = &wire.Done{Tick: m.Tick, Hash: m.Hash, Result: slices.Clone(m.Result)}, now
	return true
}

// awaited reports whether the verdict on a tick should wait for the referee.
func (r *Referee) awaited(now time.Duration, tick instep.Tick) bool {
	wait := refereeWait
	if r.overruled {
		wait = verdictsFor / 2
	}
	return r.peer.Active(now) && r.sums.since < tick && r.judge.rate.At(r.judge.config.Announced.Final-tick) < wait
}

// supplies reports whether the referee should be the one source of a tick's state.
func (r *Referee) supplies(now time.Duration, tick instep.Tick) bool {
	onTime := r.judge.rate.At(tick-r.sums.newest) < refereeWait
	return r.peer.Active(now) && r.sums.since <= tick && (onTime || r.overruled)
}

func (r *Referee) fault(now time.Duration) match.RefereeFault {
	switch {
	case !r.expected:
		return ""
	case r.peer.Active(now):
		return match.RefereeLate
	}
	return match.RefereeGone
}

// followReferee makes verdicts of the referee's checksums.
func (j *Judge) followReferee() {
	for r := &j.referee; r.sums.Len() > 0; {
		tick, sum := r.sums.pop()
		if tick < j.next() {
			j.review(tick, sum)
			continue
		}
		if j.disputed != 0 {
			j.disputed = 0
			j.config.Logger.Info("the referee settles the dispute", "tick", tick)
			j.config.OnDispute(0)
		}
		for j.next() < tick {
			j.settle(verdict{})
		}
		j.Settle(sum)
	}
}

// review holds a tick that was settled by vote against the referee's late checksum.
func (j *Judge) review(tick instep.Tick, sum uint16) {
	if tick < j.first {
		return
	}
	i := int(tick - j.first)
	if v := j.verdicts.At(i); v.known && v.sum != sum {
		j.config.Logger.Warn("the referee contradicts the players' majority", "tick", tick)
		j.referee.overruled = true
		for later := i; later < j.verdicts.Len(); later++ {
			j.verdicts.At(later).known = false
		}
	}
	*j.verdicts.At(i) = verdict{sum: sum, known: true}
}
