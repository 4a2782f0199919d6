package room

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
)

const (
	linger     = 30 * time.Second // after the end, for a player who is cut off to see it
	lastCall   = 3 * time.Second  // for the other players' word on the end
	stragglers = 10 * time.Second // for votes on a match that has run its length
)

// An ending is how a match gets to its outcome, and then closes.
type ending struct {
	outcome   *match.Outcome
	at        time.Duration
	crashed   bool          // the game's code is not to be run again
	firstDone time.Duration // when the first vote came
	unspent   time.Duration // when the match last had ticks left
	arbiter   *request
}

// Outcome returns how the match ended, or nil while it goes on.
func (r *Room) Outcome() *match.Outcome { return r.ending.outcome }

// Closed reports whether the match is over and nobody needs the room any more.
func (r *Room) Closed() bool {
	e := &r.ending
	if e.outcome == nil {
		return false
	}
	wait, needed := linger, false
	for _, a := range r.audiences {
		wait, needed = max(wait, linger+a.delay), true
	}
	for i := range r.seats {
		s := &r.seats[i]
		needed = needed || s.peer != nil || s.taken() && !s.finished && (s.ready || s.lane.Presence != instep.Empty) && e.outcome.Ending != match.Abandoned
	}
	return !needed || r.now-e.at > wait
}

// Abort ends the match now, unless it is over.
func (r *Room) Abort(now time.Duration, reason string) {
	r.now = now
	r.finish(match.Outcome{Ending: match.Aborted, Tick: r.announced.Final, Reason: reason})
}

// crash ends the match because its game failed.
func (r *Room) crash(err error) {
	var stack []byte
	if p, ok := errors.AsType[*rules.PanicError](err); ok {
		stack = p.Stack
	}
	r.ending.crashed = true
	r.Log.Error("the game failed", "error", err, "stack", string(stack))
	r.Abort(r.now, "the game failed on the server: "+err.Error())
}

func (r *Room) finish(o match.Outcome) {
	if r.ending.outcome != nil {
		return
	}
	r.ending.outcome, r.ending.at = &o, r.now
	if r.Journal != nil {
		r.Journal.Outcome(o)
	}
	r.Log.Info("match over", "ending", o.Ending, "tick", o.Tick, "reason", o.Reason)
	r.wake()
}

// lastTick returns tick, or the match's last if that is earlier.
func (r *Room) lastTick(tick instep.Tick) instep.Tick {
	if o := r.ending.outcome; o != nil {
		return min(tick, o.Tick)
	}
	return tick
}

func (r *Room) takeDone(s *seat, m *wire.Done) {
	if s.done != nil || m.Tick > r.announced.Final {
		return
	}
	if !slices.ContainsFunc(r.seats, func(s seat) bool { return s.done != nil }) {
		r.ending.firstDone = r.now
	}
	s.done = &wire.Done{Tick: m.Tick, Hash: m.Hash, Result: slices.Clone(m.Result)}
	r.wake()
}

func (r *Room) watchEnding() {
	switch {
	case r.ending.outcome != nil:
	case r.Spec.Roster != nil && r.log.Tape().End() == 0 && !r.clock.started:
		if r.now-r.opened > r.Spec.ReadyTimeout {
			r.giveUpLoading()
		}
	case r.now-r.visited > r.Spec.Abandon:
		r.finish(match.Outcome{Ending: match.Abandoned, Tick: r.announced.Final})
	case r.referee == nil:
		r.voteOnEnd()
	}
}

func (r *Room) giveUpLoading() {
	o := match.Outcome{Ending: match.Aborted}
	for i, p := range r.Spec.Roster {
		if s := &r.seats[i]; !s.ready || s.peer == nil {
			o.Missing = append(o.Missing, p.ID)
		}
	}
	o.Reason = "not ready in time: " + strings.Join(o.Missing, ", ")
	r.finish(o)
}

// voteOnEnd settles the outcome where there is no referee.
func (r *Room) voteOnEnd() {
	type claim struct {
		tick   instep.Tick
		hash   uint64
		result string
	}
	e, electors := &r.ending, r.electorate()
	spent := r.Spec.Length > 0 && r.announced.Final == r.Spec.Length
	if !spent {
		e.unspent = r.now
	}
	cast, expected, latest := 0, 0, instep.Tick(0)
	for _, s := range electors {
		if s.done != nil && s.repair == nil {
			cast, latest = cast+1, max(latest, s.done.Tick)
		} else if r.active(s.peer) {
			expected++
		}
	}
	if cast == 0 {
		return
	}
	winner, votes := plurality(electors, func(s *seat) (claim, bool) {
		if s.done == nil || s.repair != nil {
			return claim{}, false
		}
		return claim{s.done.Tick, s.done.Hash, string(s.done.Result)}, true
	})
	waited, quorum := r.now-e.firstDone, len(electors)
	if min(waited, r.now-e.unspent) > stragglers {
		quorum = cast // no more ticks will pass, so nobody will become an absentee
	}
	switch onDemand := r.Spec.Simulate == match.OnDemand; {
	case onDemand && votes == cast && expected > 0 && waited < lastCall:
	case onDemand && votes < len(electors): // some differ, play on, or are cut off
		if spent {
			latest = r.Spec.Length
		}
		if e.arbiter == nil || e.arbiter.done && e.arbiter.tick != latest {
			e.arbiter = r.request(latest) // which finishes the match where it really ends
		}
	case r.judge.disputed != 0 && (cast == quorum || waited > lastCall), 2*votes <= quorum && cast == quorum:
		r.finish(match.Outcome{Ending: match.Disputed, Tick: latest, Reason: "the players' states or results differ"})
	case r.judge.disputed == 0 && 2*votes > quorum:
		r.finish(match.Outcome{Ending: match.Finished, Tick: winner.tick, Hash: winner.hash, Result: []byte(winner.result)})
	}
}

// tellOutcome sends Over once a connection has all that it needs, and nobody needs it.
func (r *Room) tellOutcome(p *peer) {
	o := r.ending.outcome
	if o == nil || p.toldOver {
		return
	}
	if o.Ending == match.Finished || o.Ending == match.Disputed {
		if p.stage != playing || r.horizon(p).Final < o.Tick || p.tap != nil && !p.tap.ended {
			return
		}
		for i := 0; r.Spec.Simulate == match.Off && r.now-r.ending.at < lastCall && i < len(r.seats); i++ {
			if s := &r.seats[i]; s.peer != nil && !s.peer.conn.Quiet(r.now) && (s.done == nil || s.repair != nil) {
				return // it may yet want a snapshot from a player
			}
		}
	}
	r.tellOver(p, o)
}

func (r *Room) tellOver(p *peer, o *match.Outcome) {
	p.toldOver, p.urgent = true, true
	r.tell(p, &wire.Over{Done: wire.Done{Tick: o.Tick, Hash: o.Hash, Result: o.Result}, Ending: o.Ending, Reason: o.Reason})
}
