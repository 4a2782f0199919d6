package host

import (
	"fmt"
	"time"

	"github.com/instep/instep/internal/protocol/link"
)

const (
	// crowd is the number of spectators at which a match leaves a shared loop.
	crowd = 64
	// A limit is counted in this many looks, not read off the clock, so that a
	// process that was frozen does not blame its games when it wakes.
	looks = 10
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
	go h.watch(h.config.StepLimit, done, moved, func() {
		m.abandon(fmt.Sprintf("the game's code did not return within %v", h.config.StepLimit))
	})
}

// charge counts a turn that took over three ticks against the match. One that spends
// over half of its time in those is stopped, once the excess comes to StepLimit.
func (m *Match) charge(took time.Duration) {
	overran := took > 3*time.Second/time.Duration(m.spec.TickRate)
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

// watch calls giveUp if moved stays false for limit before done is closed.
// Go cannot end a goroutine, so the one that is watched then counts as stuck.
func (h *Host) watch(limit time.Duration, done <-chan struct{}, moved func() bool, giveUp func()) {
	// A match with nothing to do has a turn every 50 ms.
	ticker := time.NewTicker(max(limit/looks, 20*time.Millisecond))
	for still := 0; still < looks; still++ {
		select {
		case <-done:
			ticker.Stop()
			return
		case <-ticker.C:
		}
		if moved() {
			still = -1
		}
	}
	ticker.Stop()
	h.meters.stuck.Add(1)
	defer h.meters.stuck.Add(-1)
	giveUp()
	select {
	case <-done:
	case <-h.ctx.Done():
	}
}

// guard calls giveUp if the function that it returns is not called within limit.
func (h *Host) guard(limit time.Duration, giveUp func()) (done func()) {
	c := make(chan struct{})
	go h.watch(limit, c, func() bool { return false }, giveUp)
	return func() { close(c) }
}
