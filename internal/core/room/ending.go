package room

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/judge"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// linger is how long a room stays open after the end, so that a player who is cut off can still see it.
const linger = 30 * time.Second

// An ending is how a match ended, once it has.
type ending struct {
	outcome *match.Outcome
	at      time.Duration
	crashed bool // the game's code must not be run again
}

// Outcome returns how the match ended, or nil while it goes on.
func (r *Room) Outcome() *match.Outcome { return r.ending.outcome }

// Closed reports whether the match is over and nobody needs the room any more.
func (r *Room) Closed() bool {
	e := &r.ending
	if e.outcome == nil {
		return false
	}
	wait, needed := linger+r.audiences.longestDelay(), len(r.audiences.all) > 0
	for i := range r.seats {
		s := &r.seats[i]
		needed = needed || s.conn != nil || s.taken() && !s.finished && (s.ready || s.lane.Presence != instep.Empty) && e.outcome.Ending != match.Abandoned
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
	if size, ok := errors.AsType[schema.TooLargeError](err); ok {
		err, stack = size, nil // it was carried by a panic, but not by the game's
	}
	r.ending.crashed = true
	r.archive.Halt()
	r.Log.Error("the game failed", "error", err, "stack", string(stack))
	r.Abort(r.now, "the game failed on the server: "+err.Error())
}

func (r *Room) finish(o match.Outcome) {
	if r.ending.outcome != nil {
		return
	}
	if o.Ending == match.Finished || o.Ending == match.Disputed {
		o.DecidedBy = cmp.Or(o.DecidedBy, match.ByServer)
		r.judge.AddVotes(&o)
	}
	r.ending.outcome, r.ending.at = &o, r.now
	if r.Journal != nil {
		r.Journal.Outcome(o)
	}
	r.Log.Info("match over", "ending", o.Ending, "tick", o.Tick, "reason", o.Reason, "decided_by", o.DecidedBy)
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
	case r.sim == nil:
		o, settled := r.judge.Result(r.now)
		if settled {
			r.finish(o)
		}
	}
}

func (r *Room) giveUpLoading() {
	o := match.Outcome{Ending: match.Aborted}
	for i, p := range r.Spec.Roster {
		if s := &r.seats[i]; !s.ready || s.conn == nil {
			o.Missing = append(o.Missing, p.ID)
		}
	}
	o.Reason = "not ready in time: " + strings.Join(o.Missing, ", ")
	r.finish(o)
}

// tellOutcome sends Over once a connection has the whole match, and no other player needs it.
func (r *Room) tellOutcome(p *connection) {
	o := r.ending.outcome
	if o == nil || !r.OutcomeStored() {
		return
	}
	if o.Ending == match.Finished || o.Ending == match.Disputed {
		if p.Stage != peer.Playing || !p.downlink.reached(o.Tick) {
			return
		}
		// On a relay, a player who is still behind may need a snapshot from this one.
		if r.Spec.Simulate == match.Off && r.now-r.ending.at < judge.ResultWait && r.judge.AwaitsVotes(r.now) {
			return
		}
	}
	p.TellOver(o)
}
