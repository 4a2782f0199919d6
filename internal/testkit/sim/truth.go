package sim

import (
	"fmt"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/state/interest"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/meter"
)

// A truth is what clients and server are compared with: the journal's log, played
// once from its start. It uses no timeline, so that a fault there cannot hide itself.
type truth struct {
	log     []byte
	read    int
	reader  *matchlog.Reader
	runner  *rules.Runner
	frame   []rules.Entry
	outcome rules.Outcome

	state   *schema.State
	tick    instep.Tick
	movedAt time.Duration
	track   *meter.Track
}

func newTruth(r *rules.Rules, spec match.Spec) (*truth, error) {
	state, err := r.Init(spec.Setup())
	if err != nil {
		return nil, err
	}
	reader, err := matchlog.NewReader(spec.Seats, nil)
	return &truth{
		reader: reader, runner: r.NewRunner(spec.Seats, spec.TickRate), frame: make([]rules.Entry, spec.Seats),
		state: state, track: meter.NewTrack(r),
	}, err
}

// follow plays the ticks that the log has made final.
func (w *World) follow() (err error) {
	defer rules.Catch(&err)
	t := w.truth
	for !w.over() {
		if t.tick < t.reader.Final() {
			w.playTick()
			continue
		}
		t.reader.Forget(t.tick)
		size, err := t.reader.ReadFrom(t.log[t.read:])
		if err != nil {
			return fmt.Errorf("the log is damaged after tick %d: %w", t.tick, err)
		} else if size == 0 {
			break
		}
		t.read += size
	}
	return nil
}

func (w *World) playTick() {
	t := w.truth
	t.tick, t.movedAt = t.tick+1, w.now
	if !w.begun {
		w.begin(w.now - clock.Rate(w.spec.TickRate).At(t.reader.Final()))
	}
	for seat := range t.frame {
		t.frame[seat] = t.reader.Entry(t.tick, instep.Seat(seat))
	}
	w.rules.State.Tidy(t.state)
	if w.judge != nil {
		w.judge.Before(t.state)
	}
	t.runner.Step(t.state, t.tick, t.frame, &t.outcome)
	if w.judge != nil {
		w.judge.After(t.tick, t.frame, t.state, t.outcome.Events)
	}
	t.track.Add(t.tick, t.state)
	for seat, c := range w.clients[:w.scenario.Players] {
		c.meter.Logged(t.tick, t.frame[seat])
	}
	if w.hooks.Final != nil {
		w.hooks.Final(t.tick, t.state, t.frame)
	}
	if t.outcome.Ended || t.tick == w.spec.Length {
		w.endedAt = w.now
	}
}

// expected returns what a seat should hold of the newest final state.
func (w *World) expected(seat instep.Seat) (view *schema.State, err error) {
	defer rules.Catch(&err)
	if w.spec.Mode != instep.StateSync {
		return w.truth.state, nil
	}
	view = w.rules.State.New()
	builder := interest.NewBuilder(w.rules, w.truth.runner, w.spec.Seats)
	builder.SetSource(w.truth.state)
	builder.Build(view, seat)
	return view, nil
}
