package room

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/snapshot"
)

// A request is a wish for the state at a final tick. It is filled from the
// referee's history, by simulating from an older snapshot, or by the players.
type request struct {
	tick    instep.Tick
	placed  time.Duration
	started bool
	done    bool
	got     *stored // nil if it could not be had
	poll    *poll
}

func (r *Room) request(tick instep.Tick) *request {
	a := &r.archive
	if i := slices.IndexFunc(a.requests, func(q *request) bool { return q.tick == tick && !q.done }); i >= 0 {
		return a.requests[i]
	}
	q := &request{tick: tick, placed: r.now}
	if s := a.before(tick); s != nil && s.Tick == tick && s.Packed != nil {
		q.done, q.got = true, s
		return q
	}
	a.requests = append(a.requests, q)
	if r.referee != nil && tick <= r.referee.Final() && r.referee.At(tick) != nil {
		state := r.referee.At(tick).State
		encoded, sum := check(r.Rules.State.Encode(nil, state)), wire.Sum(r.Rules.State.Hash(state))
		q.started = true
		r.later(func() func() {
			packed := snapshot.Pack(encoded)
			return func() { q.done, q.got = true, r.store(tick, packed, match.FromServer, sum) }
		})
	}
	return q
}

// bestTick returns the tick to request for someone who wants a state near newest.
func (r *Room) bestTick(newest instep.Tick) instep.Tick {
	for _, q := range r.archive.requests {
		if !q.done && q.tick <= newest && r.rate.At(newest-q.tick) < r.Spec.SnapshotEvery {
			return q.tick
		}
	}
	// Players have a tick that they have voted on, and it is known who had it right.
	// The one before is never the game's last, which a snapshot could not show.
	if voted := r.judge.newest - 1; r.Spec.Simulate == match.Off && voted > 0 && r.rate.At(newest-voted) < wire.History/2 {
		return min(voted, newest)
	}
	return newest
}

func (r *Room) fillRequests() {
	a := &r.archive
	for _, q := range a.requests {
		switch {
		case q.done:
		case r.Spec.Simulate == match.Off:
			r.runPoll(q)
		case !q.started && !a.simulating:
			r.simulate(q)
		}
	}
	a.requests = slices.DeleteFunc(a.requests, func(q *request) bool {
		if q.done {
			r.wake() // someone is waiting for it
		}
		return q.done
	})
}

// simulate fills a request off the room's goroutine, from the snapshot before it.
func (r *Room) simulate(q *request) {
	base := r.archive.before(q.tick)
	if base == nil || r.ending.crashed {
		q.done = true
		return
	}
	q.started, r.archive.simulating = true, true
	game, spec := r.Rules, r.Spec
	log := slices.Clone(r.log.Tape().Slice(base.Key.Offset, max(base.Key.Offset, r.announced.Offset)))
	r.later(func() func() {
		var packed []byte
		var hash uint64
		run, err := timeline.NewRerun(game, spec.Setup(), base.Snapshot, log)
		if err == nil {
			err = run.To(q.tick)
		}
		if err == nil {
			hash = game.State.Hash(run.State)
			packed, err = snapshot.Of(game.State, run.State)
		}
		return func() {
			q.done, r.archive.simulating = true, false
			if err != nil {
				r.crash(err)
				return
			}
			q.got = r.store(run.Tick, packed, match.FromServer, wire.Sum(hash))
			if run.Ended || run.Tick == spec.Length && run.Tick > 0 {
				r.finish(match.Outcome{Ending: match.Finished, Tick: run.Tick, Hash: hash, Result: run.Result})
			}
		}
	})
}
