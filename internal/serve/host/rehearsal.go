package host

import (
	"context"
	"fmt"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
)

const (
	// maxRehearsing is how many matches may run game code at once while they resume.
	maxRehearsing = 32
	// maxDeaths is how many servers may die in the same ticks of a resume. The first death
	// may have been another match's fault. The second is not, since those ticks then run alone.
	maxDeaths = 2
	// A run of ticks under one crash mark starts at firstRun, and grows to take about
	// runTime. Short runs make it unlikely that two kills from outside hit the same one.
	firstRun, runTime = 16, 100 * time.Millisecond
	// lookAhead, with the late window, bounds how far beyond its journal a StateSync server runs.
	lookAhead = 600 * time.Millisecond
)

// rehearse runs a resumed match's game from its snapshot to the end of its journal, and
// returns what lets the room go on without doing that again.
//
// Go cannot recover from a stack overflow and some other faults, so a game can kill the
// process. It does so again here, as games are deterministic. Each run of ticks has a crash
// mark in the store meanwhile, from which the next server knows which match to abort.
func (m *Match) rehearse(ctx context.Context, o store.Orphan) (room.Saved, error) {
	found := o.Mark
	if m.spec.Simulate != match.Live && found == (store.CrashMark{}) {
		return o.Saved, nil // no game code was running
	}
	if found.Deaths >= maxDeaths {
		return o.Saved, fmt.Errorf("the game's code kills the server between ticks %d and %d, as a stack overflow does; the server's standard error has the cause", found.From, found.To)
	}
	r := newRehearsal(m.rules, m.spec, o)
	for from, size := o.Saved.Base.Tick, instep.Tick(firstRun); ; {
		mark := store.CrashMark{From: from, To: min(from+size, r.last), Deaths: 1}
		if mark.From <= found.To && found.From <= mark.To {
			mark.Deaths += found.Deaths
		}
		took, err := m.runMarked(ctx, mark, func() error { return r.runTo(mark.To) })
		if err != nil {
			return o.Saved, err
		}
		if mark.To == r.last {
			break
		}
		from, size = mark.To, min(max(size*instep.Tick(runTime)/instep.Tick(took+1), 1), 8*size)
	}
	saved := o.Saved
	packed, err := snapshot.Of(m.rules.State, r.base)
	saved.Base.Tick, saved.Base.Packed = r.baseTick, packed
	if err == nil && saved.Outcome == nil && r.baseTick > o.Saved.Base.Tick {
		m.journal.Snapshot(saved.Base)
	}
	return saved, err
}

// runMarked runs game code under a crash mark: alone, if a server has died in it before.
func (m *Match) runMarked(ctx context.Context, mark store.CrashMark, run func() error) (took time.Duration, err error) {
	h, weight := m.host, int64(1)
	if mark.Deaths > 1 {
		weight = maxRehearsing
	}
	if err := h.rehearsing.Acquire(ctx, weight); err != nil {
		return 0, err
	}
	defer h.rehearsing.Release(weight)
	m.mark(mark)
	defer m.mark(store.CrashMark{})
	began := time.Now()
	err = m.runGame(ctx, run)
	return time.Since(began), err
}

// mark goes on after a failure, since a match is worth more than the protection.
func (m *Match) mark(mark store.CrashMark) {
	if m.journal == nil {
		return
	}
	if err := m.journal.Mark(m.host.ctx, mark); err != nil && m.host.ctx.Err() == nil {
		m.log.Warn("crash mark not stored", "error", err)
	}
}

// A rehearsal calls a game as its room did before the restart.
type rehearsal struct {
	rules       *rules.Rules
	spec        match.Spec
	saved       room.Saved
	final, last instep.Tick // beyond final, inputs may be guesses

	line *timeline.Timeline
	log  *matchlog.Reader

	// The newest state that a room may start from. It is from before the last final tick,
	// since a state does not say whether the game ended there.
	base     *schema.State
	baseTick instep.Tick
}

func newRehearsal(game *rules.Rules, spec match.Spec, o store.Orphan) *rehearsal {
	r := &rehearsal{rules: game, spec: spec, saved: o.Saved, final: o.Final(), last: o.Final()}
	if ended := o.Saved.Outcome; ended != nil {
		r.final, r.last = ended.Tick, ended.Tick
	} else if spec.Mode == instep.StateSync {
		r.last += clock.Rate(spec.TickRate).Ceil(spec.LateWindow + lookAhead)
	}
	if spec.Length > 0 {
		r.last = min(r.last, spec.Length)
	}
	r.last = max(r.last, o.Saved.Base.Tick)
	return r
}

func (r *rehearsal) load() (err error) {
	base := r.saved.Base
	r.base, err = timeline.StateOf(r.rules, r.spec.Setup(), base.Packed)
	if err != nil {
		return err
	}
	r.baseTick, r.line = base.Tick, timeline.New(r.rules, r.spec.Seats, r.spec.TickRate)
	r.line.Reset(base.Tick, r.base)
	r.log, err = matchlog.NewReader(r.spec.Seats, base.Key.Lanes)
	return err
}

func (r *rehearsal) runTo(tick instep.Tick) error {
	if r.line == nil {
		if err := r.load(); err != nil {
			return err
		}
	}
	for r.line.Head() < tick && !r.line.At(r.line.Head()).Ended {
		before := r.line.Head()
		err := r.step()
		if before >= r.final && err != nil {
			return nil // a panic in a guess need not happen in play
		} else if err != nil {
			return err
		}
		if head := r.line.Head(); head <= r.final && (head == r.final || r.line.At(head).Ended) {
			r.baseTick = before
			r.rules.State.Copy(r.base, r.line.At(before).State)
		}
	}
	return nil
}

func (r *rehearsal) step() (err error) {
	defer rules.Catch(&err)
	r.line.Forget(r.line.Final(), 0)
	r.log.Forget(min(r.line.Head(), r.log.Final()))
	for r.log.Final() <= r.line.Head() {
		size, err := r.log.ReadFrom(r.saved.Log)
		if err != nil {
			return fmt.Errorf("the log is damaged after tick %d: %w", r.log.Final(), err)
		} else if size == 0 {
			break
		}
		r.saved.Log = r.saved.Log[size:]
	}
	r.line.Step(r.log)
	moment := r.line.Confirm()
	if r.spec.Mode == instep.StateSync && r.line.Head() >= r.final {
		r.reveal(moment)
	}
	return nil
}

// reveal makes the calls from which each seat's view is built.
func (r *rehearsal) reveal(moment *timeline.Moment) {
	view := r.rules.State.New()
	for seat, entry := range moment.Frame {
		if entry.Presence == instep.Empty {
			continue
		}
		if r.rules.HasReveal {
			r.rules.State.Copy(view, moment.State)
			r.line.Runner.Reveal(view, instep.Seat(seat))
		}
		for _, e := range moment.Events {
			r.line.Runner.RevealEvent(moment.State, e, instep.Seat(seat))
		}
	}
}
