package room

import (
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/wire"
)

// A referee runs the game from the log, as a client would.
type referee struct {
	*timeline.Timeline
	log    *matchlog.Reader
	offset uint64 // how far it has read
	ended  bool
}

func (r *Room) newReferee(from match.Snapshot) (*referee, error) {
	state, err := timeline.StateOf(r.Rules, r.Spec.Setup(), from.Packed)
	if err != nil {
		return nil, err
	}
	log, err := matchlog.NewReader(r.Spec.Seats, from.Key.Lanes)
	if err != nil {
		return nil, err
	}
	f := &referee{Timeline: timeline.New(r.Rules, r.Spec.Seats, r.Spec.TickRate), log: log, offset: from.Key.Offset}
	f.Reset(from.Tick, state)
	return f, nil
}

// read takes in the log up to an offset, and returns how many ticks that undid.
func (f *referee) read(log *link.Tape, offset uint64) int {
	if f.offset >= offset {
		return 0
	}
	for f.offset < offset {
		f.offset += uint64(check(f.log.ReadFrom(log.Slice(f.offset, offset))))
	}
	return f.Reconcile(f.log)
}

// confirm makes one more tick final, if there is one up to last.
func (f *referee) confirm(last instep.Tick) bool {
	if f.ended || f.Final() >= last {
		return false
	}
	if f.Head() == f.Final() {
		f.Step(f.log)
	}
	f.ended = f.Confirm().Ended
	return true
}

func (f *referee) forget(history instep.Tick) {
	f.log.Forget(f.Final())
	f.Forget(f.Final(), history)
}

// runReferee brings the game up to date: to the last final tick, and in
// StateSync on to the clock. However many inputs were late, it rewinds once.
func (r *Room) runReferee() {
	f := r.referee
	if f.read(r.log.Tape(), r.log.Tape().End()) > 0 {
		r.counters.Rewinds++
	}
	for f.confirm(r.lastTick(r.announced.Final)) {
		tick, m := f.Final(), f.At(f.Final())
		hash := r.Rules.State.Hash(m.State)
		r.settle(verdict{sum: wire.Sum(hash), known: true})
		r.digestAll()
		switch {
		case m.Ended || tick == r.Spec.Length:
			r.finish(match.Outcome{Ending: match.Finished, Tick: tick, Hash: hash, Result: slices.Clone(m.Result)})
		case tick%r.rate.Ceil(r.Spec.SnapshotEvery) == 0:
			r.request(tick)
		}
	}
	for r.Spec.Mode == instep.StateSync && r.ending.outcome == nil && f.Head() < r.reached() && f.Step(f.log) {
	}
	if r.Spec.Mode == instep.StateSync {
		f.forget(0) // repairs are made from the views that were sent
	} else {
		f.forget(r.rate.Ceil(wire.History))
	}
}
