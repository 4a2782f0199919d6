package sim

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/testkit/report"
	"github.com/instep/instep/internal/testkit/scenario"
)

const (
	// allowance is how long after the end a client may take to get there, beside a spectator's delay.
	allowance = 10 * time.Second
	// stuckAfter is how long a match may stand still, with no fault left to end and
	// beyond what its settings allow, before it is given up.
	stuckAfter = 2 * time.Minute
	// checkEvery is how often Play checks whether the match is done.
	checkEvery = 100 * time.Millisecond
)

var errNoProcess = errors.New("its client is not running")

// Finish plays the rest of the match and reports on it.
func (w *World) Finish() *report.Report {
	r, _ := w.Play(context.Background(), func(_, _ time.Duration) {})
	return r
}

// Play is like Finish, but reports the game time played so far, and stops when ctx ends.
func (w *World) Play(ctx context.Context, progress func(done, total time.Duration)) (*report.Report, error) {
	rate, patience := clock.Rate(w.spec.TickRate), stuckAfter+w.spec.LockstepWait+w.spec.PauseAllowance
	for !w.over() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		progress(rate.At(w.truth.tick), w.scenario.Duration)
		w.RunFor(checkEvery)
		if w.now > max(w.truth.movedAt, w.lastFault)+patience {
			w.fail(w.stuck(patience))
		}
	}
	r := &report.Report{FinalTick: w.truth.tick, FinalHash: report.Hash(w.rules.State.Hash(w.truth.state)), Result: w.truth.outcome.Result}
	if w.failure != nil {
		r.Problems = []string{w.failure.Error()}
	} else {
		r.Problems = w.checkClients()
	}
	w.fill(r)
	return r, nil
}

// stuck explains a match that stands still. It may be waiting for a client that has failed.
func (w *World) stuck(since time.Duration) error {
	err := fmt.Errorf("the match stood still at tick %d for %v", w.truth.tick, since)
	if i := slices.IndexFunc(w.clients, func(c *client) bool { return c.present && c.err != nil }); i >= 0 {
		return fmt.Errorf("%w; %v: %w", err, w.clients[i], w.clients[i].err)
	}
	return err
}

// checkClients gives each client time to finish, and describes those that end with a wrong state.
func (w *World) checkClients() (problems []string) {
	times := map[string]int{}
	for _, c := range slices.SortedStableFunc(slices.Values(w.clients), func(a, b *client) int { return cmp.Compare(a.delay, b.delay) }) {
		if !c.present {
			continue
		}
		w.RunUntil(max(0, w.endedAt+allowance+c.delay-w.now), func() bool { return c.err != nil })
		if err := w.checkEnd(c); err != nil {
			problem := fmt.Sprintf("%v: %v", c, err)
			times[problem]++
			if times[problem] == 1 {
				problems = append(problems, problem)
			}
		}
	}
	for i, problem := range problems {
		if n := times[problem]; n > 1 {
			problems[i] = fmt.Sprintf("%s (and %d more like it)", problem, n-1)
		}
	}
	return problems
}

// checkEnd returns why a client did not end with the right state.
func (w *World) checkEnd(c *client) error {
	if c.err != nil && !errors.Is(c.err, player.ErrMatchOver) {
		return c.err
	} else if c.player == nil {
		return errNoProcess
	}
	got, tick := c.player.Confirmed()
	if got == nil {
		return errors.New("it never got a state")
	} else if tick != w.truth.tick {
		return fmt.Errorf("it got to tick %d, not %d", tick, w.truth.tick)
	}
	want, err := w.expected(c.seat)
	if err != nil {
		return err
	}
	if d := w.rules.State.Diff(got, want, 1); len(d) > 0 {
		return fmt.Errorf("at tick %d, %s is %s, want %s", tick, d[0].Field, d[0].Got, d[0].Want)
	}
	return nil
}

// fill adds a seat's figures and faults.
func (c *client) fill(r *report.Report) {
	s := c.meter.Report(r.FinalTick)
	if c.judge != nil {
		for _, fault := range c.judge.Report(&s.Picture, errors.Is(c.err, player.ErrMatchOver)) {
			r.Findings = append(r.Findings, fmt.Sprintf("%v: %s", c, fault))
		}
	}
	if s.OrdersLost+s.OrdersDoubled > 0 {
		r.Problems = append(r.Problems, fmt.Sprintf("%v: %d orders were lost, and %d were doubled", c, s.OrdersLost, s.OrdersDoubled))
	}
	r.Seats = append(r.Seats, s)
}

// WritePlot draws a seat's figures over time as SVG, with the faults that concern it.
func (w *World) WritePlot(to io.Writer, seat instep.Seat) error {
	var marks []report.Mark
	for i, f := range w.scenario.Faults {
		if scenario.Concerns(f, seat) && !slices.Contains(w.unstarted, i) {
			marks = append(marks, report.Mark{At: f.At, Label: string(f.Kind)})
		}
	}
	slices.SortStableFunc(marks, func(a, b report.Mark) int { return cmp.Compare(a.At, b.At) })
	title := fmt.Sprintf("%s, %v, seat %d", w.spec.Game, w.spec.Mode, seat)
	return report.Plot(to, title, w.Series(seat), marks)
}

// Series returns a seat's figures over time.
func (w *World) Series(seat instep.Seat) report.Series { return w.clients[seat].meter.Series(w.origin) }

// fill adds the figures, and compares the server's outcome with the truth.
func (w *World) fill(r *report.Report) {
	r.MaxPacketBytes, r.Desyncs, r.Notes = w.network.MaxPacket, append([]match.Desync{}, w.desyncs...), slices.Clone(w.notes)
	for _, c := range w.clients[:w.scenario.Players] {
		c.fill(r)
	}
	if len(r.Desyncs) > 0 && !slices.ContainsFunc(w.scenario.Faults, func(f scenario.Fault) bool { return f.Kind == scenario.Corrupt }) {
		r.Notes = append(r.Notes, "no fault caused a desync, so the game is probably not deterministic: run check and vet")
	}
	for _, i := range w.unstarted {
		f := w.scenario.Faults[i]
		r.Notes = append(r.Notes, fmt.Sprintf("fault %d (%s at %v) did not happen: the match was over by then", i+1, f.Kind, f.At))
	}
	if room := w.server.room; room != nil && room.Outcome() != nil && w.failure == nil {
		switch o := room.Outcome(); {
		case o.Ending == match.Aborted:
			r.Problems = append(r.Problems, "the match was aborted: "+o.Reason)
		case o.Ending != match.Finished:
			r.Notes = append(r.Notes, fmt.Sprintf("the match ended as %s", o.Ending))
		case o.Tick != r.FinalTick || report.Hash(o.Hash) != r.FinalHash:
			r.Problems = append(r.Problems, fmt.Sprintf("the server ended the match at tick %d with hash %s", o.Tick, report.Hash(o.Hash)))
		case !bytes.Equal(o.Result, r.Result):
			r.Problems = append(r.Problems, fmt.Sprintf("the server's result is %.200q, so the game is probably not deterministic: run check and vet", o.Result))
		}
	}
	r.Agree = len(r.Problems) == 0
}
