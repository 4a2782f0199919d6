package host_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/state/rules"
)

// faulty starts a host whose game calls fault from a tick on. Clients run the sound one.
func faulty(t *testing.T, from instep.Tick, fault func()) *rig {
	return start(t, host.Config{StepLimit: time.Second, Games: []*rules.Rules{game(func(tick instep.Tick) {
		if tick >= from {
			fault()
		}
	})}})
}

func TestAFaultyStepEndsOnlyItsMatch(t *testing.T) {
	t.Parallel()
	hang := func() { <-t.Context().Done() }
	var cases sync.WaitGroup
	defer cases.Wait()
	for _, c := range []struct {
		name     string
		simulate match.Simulate
		fault    func()
		reason   string
		stuck    int
	}{
		{"panic", match.Live, func() { panic("boom") }, "boom", 0},
		{"endless", match.Live, hang, "did not return", 1},
		{"slow", match.Live, func() { time.Sleep(40 * time.Millisecond) }, "the game's code", 0},
		{"endless on demand", match.OnDemand, hang, "too slow", 1},
	} {
		test := func(t *testing.T) {
			r := faulty(t, 10, c.fault)
			s := spec("bad", c.simulate, 0)
			s.Mode, s.SnapshotEvery, s.Seats = instep.FrameSync, time.Second, 3
			bad := r.create(s)
			victims, others := r.fill(bad), r.fill(r.create(spec("good", match.Off, 120)))
			if c.simulate == match.OnDemand { // a late joiner needs a snapshot
				r.reach(140, victims...)
				victims = append(victims, play(t.Context(), r.udp(), r.ticket(bad, "late")))
			}
			if o := r.outcome("bad"); o.Ending != match.Aborted || !strings.Contains(o.Reason, c.reason) {
				t.Errorf("the outcome is %+v", o)
			}
			r.over(victims...)
			r.agree("good", others...)
			if s := r.Stats(); s.Stuck < c.stuck || s.StoppedMatches == 0 && c.name != "panic" {
				t.Errorf("%d stuck and %d stopped", s.Stuck, s.StoppedMatches)
			}
		}
		cases.Go(func() { t.Run(c.name, test) }) // all at once, since they mostly wait
	}
}

func TestAStuckMatchHangsNoRequest(t *testing.T) {
	t.Parallel()
	stuck, free := make(chan struct{}), make(chan struct{})
	r := faulty(t, 1, func() { close(stuck); <-free; panic("too late") })
	m := r.create(spec("m", match.Live, 0))
	r.fill(m)
	<-stuck
	never := func(time.Duration, *room.Room) { t.Error("a request ran after it had failed") }
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := m.Do(ctx, never); err == nil {
		t.Error("a request with a deadline did not fail")
	}
	if err := m.Do(t.Context(), never); !errors.Is(err, host.ErrGone) {
		t.Errorf("a request with none: %v", err)
	}
	close(free)
	eventually(t, "the goroutine has ended", func() bool { return r.Stats().Stuck == 0 })
	if o := r.outcome("m"); !strings.Contains(o.Reason, "did not return") {
		t.Errorf("the outcome is %+v", o)
	}
}

func TestAFaultyInitMakesNoMatch(t *testing.T) {
	t.Parallel()
	for want, fault := range map[string]func(){"boom": func() { panic("boom") }, "did not return": func() { <-t.Context().Done() }} {
		r := faulty(t, 0, fault)
		if _, err := r.Create(t.Context(), spec("m", match.Live, 0)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		r.create(spec("m", match.Off, 0))
	}
}

func TestAPanicInARequestEndsOnlyItsMatch(t *testing.T) {
	r := start(t, host.Config{})
	m := r.create(spec("m", match.Off, 0))
	_ = m.Do(t.Context(), func(time.Duration, *room.Room) { panic("bug") })
	if o := r.outcome("m"); o.Ending != match.Aborted {
		t.Errorf("the outcome is %+v", o)
	}
	r.ticket(r.create(spec("next", match.Off, 0)), "p")
}
