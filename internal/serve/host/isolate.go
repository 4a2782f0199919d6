package host

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/state/rules"
)

const (
	// crowd is the number of spectators at which a match leaves a shared loop.
	crowd = 64
	// A watchdog counts this many checks instead of reading the clock, so that a
	// process that was frozen does not blame its games when it wakes.
	checks = 10
)

// isolate gives the match a loop of its own.
func (m *Match) isolate() {
	h := m.host
	l := h.newLoop(h.config.Port.Sockets[m.route%len(h.shared)])
	m.overruns = link.Bucket{Rate: 500, Burst: float64(h.config.StepLimit.Milliseconds())}
	m.moveTo(l)
	done := make(chan struct{})
	go func() {
		defer close(done)
		l.run()
	}()
	moved := func() bool { return l.alive.Swap(false) || l.writing.Load() }
	go m.watch(done, moved, func() { m.abandon(h.errStuck().Error()) })
}

// charge counts a turn that took over three ticks against the match. One that spends
// over half of its time in those is stopped, once the excess comes to StepLimit.
func (m *Match) charge(took time.Duration) {
	overran := took > 3*time.Second/time.Duration(m.spec.TickRate) && m.host.coreShare() == 1
	if overran && !m.overruns.Take(m.now, int(min(took, m.host.config.StepLimit/2).Milliseconds())) {
		m.stopSlow()
	}
}

// stopSlow aborts a match whose game cannot keep up with its clock.
func (m *Match) stopSlow() {
	m.later(func() {
		if m.room.Outcome() == nil {
			m.host.meters.stoppedMatches.Add(1)
			m.room.Abort(m.now, "the game's code is too slow for its tick rate on this server")
		}
	})
}

func (h *Host) errStuck() error {
	return fmt.Errorf("the game's code did not return within %v", h.config.StepLimit)
}

// coreShare returns how much of a core a game can count on: less than one while more
// matches are starting or resuming than there are cores.
func (h *Host) coreShare() float64 {
	starting := h.starting.Load()
	if starting <= 1 {
		return 1
	}
	return min(1, float64(runtime.GOMAXPROCS(0))/float64(starting))
}

// watch calls giveUp if, before done is closed, StepLimit passes in which no Step returns and
// moved stays false. Go cannot end a goroutine, so the watched one then counts as stuck.
func (m *Match) watch(done <-chan struct{}, moved func() bool, giveUp func()) {
	h := m.host
	ticker := time.NewTicker(max(h.config.StepLimit/checks, 20*time.Millisecond)) // an idle match has a turn every 50 ms
	defer ticker.Stop()
	for still, steps := 0.0, m.steps.Load(); still < checks; {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		still += h.coreShare()
		if now := m.steps.Load(); moved() || now != steps {
			still, steps = 0, now
		}
	}
	h.meters.stuck.Add(1)
	defer h.meters.stuck.Add(-1)
	giveUp()
	select {
	case <-done:
	case <-h.ctx.Done():
	}
}

// guard watches its caller's goroutine until that calls done.
func (m *Match) guard(giveUp func()) (done func()) {
	c := make(chan struct{})
	go m.watch(c, func() bool { return false }, giveUp)
	return func() { close(c) }
}

// runGame runs the game code of a match that has not started. It returns an error if that
// panics or hangs.
func (m *Match) runGame(ctx context.Context, run func() error) error {
	h := m.host
	h.starting.Add(1)
	defer h.starting.Add(-1)
	done := make(chan error, 2)
	go func() {
		var err error
		defer func() { done <- err }()
		defer rules.Catch(&err)
		defer m.guard(func() { done <- fmt.Errorf("game %q: %w", m.spec.Game, h.errStuck()) })()
		err = run()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
