package timeline

import (
	"fmt"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
)

// StateOf returns the state in a snapshot.
func StateOf(r *rules.Rules, setup instep.Setup, packed []byte) (*schema.State, error) {
	if len(packed) == 0 {
		return r.Init(setup)
	}
	return snapshot.Load(r.State, packed)
}

// A Rerun plays the final ticks of a log on one state, with no going back. Its
// exported fields are read-only and tell of the last tick played.
type Rerun struct {
	Tick  instep.Tick
	State *schema.State
	Frame []rules.Entry // as logged: an Age above 0 marks a missing input
	rules.Outcome

	plan   *schema.Plan
	runner *rules.Runner
	log    *matchlog.Reader
	unread []byte
}

// NewRerun starts at a snapshot; log holds the blocks from its key on.
func NewRerun(r *rules.Rules, setup instep.Setup, from match.Snapshot, log []byte) (*Rerun, error) {
	state, err := StateOf(r, setup, from.Packed)
	if err != nil {
		return nil, err
	}
	reader, err := matchlog.NewReader(setup.Seats, from.Key.Lanes)
	if err != nil || reader.Horizon() > from.Tick {
		return nil, fmt.Errorf("the snapshot at tick %d has a damaged place in the log", from.Tick)
	}
	return &Rerun{
		Tick: from.Tick, State: state, Frame: make([]rules.Entry, setup.Seats),
		plan: r.State, runner: r.NewRunner(setup.Seats, setup.TickRate), log: reader, unread: log,
	}, nil
}

// Next plays one tick. It reports false at the end of the game or of the log.
func (r *Rerun) Next() (ok bool, err error) {
	defer rules.Catch(&err)
	if r.Ended {
		return false, nil
	}
	for r.log.Forget(r.Tick); r.log.Final() <= r.Tick; r.log.Forget(r.Tick) {
		size, err := r.log.ReadFrom(r.unread)
		if err != nil {
			return false, fmt.Errorf("the log is damaged after tick %d: %w", r.log.Final(), err)
		} else if size == 0 {
			return false, nil
		}
		r.unread = r.unread[size:]
	}
	r.Tick++
	for seat := range r.Frame {
		r.Frame[seat] = r.log.Entry(r.Tick, instep.Seat(seat))
	}
	r.plan.Tidy(r.State)
	r.runner.Step(r.State, r.Tick, r.Frame, &r.Outcome)
	return true, nil
}

// To plays up to a tick, or as far as Next goes.
func (r *Rerun) To(tick instep.Tick) error {
	for r.Tick < tick {
		if ok, err := r.Next(); !ok {
			return err
		}
	}
	return nil
}
