package archive

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/snapshot"
)

// A Request asks for the state at a final tick. It is filled from the history of
// the server's simulation, by running the game from an older snapshot, or by the players.
type Request struct {
	Tick   instep.Tick
	Placed time.Duration
	Done   bool
	Got    *Snapshot // once Done; nil if the state could not be had

	started bool
	poll    *poll
}

// Request returns a request for a tick, which other callers may share. Like the
// game's own code, it panics if the state cannot be encoded.
func (a *Archive) Request(now time.Duration, tick instep.Tick) *Request {
	if i := slices.IndexFunc(a.requests, func(q *Request) bool { return q.Tick == tick && !q.Done }); i >= 0 {
		return a.requests[i]
	}
	q := &Request{Tick: tick, Placed: now}
	if s := a.Before(tick); s != nil && s.Tick == tick && s.Packed != nil {
		q.Done, q.Got = true, s
		return q
	}
	a.requests = append(a.requests, q)
	if sim := a.config.Simulation; sim != nil && tick <= sim.Final() && sim.At(tick) != nil {
		a.pack(q, sim.At(tick))
	}
	return q
}

// pack fills a request from a state that the simulation still holds.
func (a *Archive) pack(q *Request, m *timeline.Moment) {
	plan := a.config.Rules.State
	encoded, err := plan.Encode(nil, m.State)
	if err != nil {
		panic(err)
	}
	checksum := wire.Sum(plan.Hash(m.State))
	q.started = true
	a.config.Go(func() func() {
		packed := snapshot.Pack(encoded)
		return func() { q.Done, q.Got = true, a.store(q.Tick, packed, match.FromServer, checksum) }
	})
}

// BestTick returns the tick to request for someone who wants a state near newest.
func (a *Archive) BestTick(newest instep.Tick) instep.Tick {
	for _, q := range a.requests {
		if !q.Done && q.Tick <= newest && a.rate.At(newest-q.Tick) < a.config.Spec.SnapshotEvery {
			return q.Tick
		}
	}
	if a.config.Spec.Simulate != match.Off {
		return newest
	}
	// For a tick that the players have voted on, it is known who has the right state.
	// Take the tick before, because a snapshot cannot show that the game ended there.
	if voted := a.Voters.Agreed() - 1; voted > 0 && a.rate.At(newest-voted) < wire.History/2 {
		return min(voted, newest)
	}
	return newest
}

// Fill works on the open requests.
func (a *Archive) Fill(now time.Duration) {
	for _, q := range a.requests {
		switch {
		case q.Done:
		case a.config.Spec.Simulate == match.Off:
			a.runPoll(now, q)
		case !q.started && !a.simulating:
			a.simulate(q)
		}
	}
	a.requests = slices.DeleteFunc(a.requests, func(q *Request) bool {
		if q.Done {
			a.config.Wake() // someone is waiting for it
		}
		return q.Done
	})
}

// Halt stops the archive from running the game, after the game has failed.
func (a *Archive) Halt() { a.halted = true }

// simulate fills a request off the room's goroutine, from the snapshot before it.
func (a *Archive) simulate(q *Request) {
	base := a.Before(q.Tick)
	if base == nil || a.halted {
		q.Done = true
		return
	}
	q.started, a.simulating = true, true
	game, spec, log := a.config.Rules, *a.config.Spec, a.LogAfter(base)
	a.config.Go(func() func() {
		var packed []byte
		var hash uint64
		run, err := timeline.NewRerun(game, spec.Setup(), base.Snapshot, log)
		if err == nil {
			err = run.To(q.Tick)
		}
		if err == nil {
			hash = game.State.Hash(run.State)
			packed, err = snapshot.Of(game.State, run.State)
		}
		return func() {
			q.Done, a.simulating = true, false
			if err != nil {
				a.config.OnCrash(err)
				return
			}
			q.Got = a.store(run.Tick, packed, match.FromServer, wire.Sum(hash))
			if run.Ended || run.Tick == spec.Length && run.Tick > 0 {
				a.config.OnEnd(match.Outcome{Ending: match.Finished, Tick: run.Tick, Hash: hash, Result: run.Result})
			}
		}
	})
}
