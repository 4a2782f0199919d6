package room

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/statesync"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
)

const (
	// maxAudiences bounds the different delays in one match, each of which costs a
	// simulation in StateSync.
	maxAudiences = 8
	// maxInTransit bounds the bytes queued for spectators; more of them wait their turn.
	maxInTransit = 32 << 20
)

// An audience is the spectators who share a delay, and so all the work done for them.
type audience struct {
	delay      time.Duration
	spectators int
	cursor     matchlog.Cursor // how much of the log they may have
	placed     bool            // the cursor has been set

	// In StateSync only.
	sim   *timeline.Simulation
	views *statesync.History
}

// advance moves the cursor of a delayed audience up to a tick.
func (a *audience) advance(last instep.Tick, log *link.Tape, announced matchlog.Cursor, keys *archive.Archive) {
	if !a.placed || a.cursor.Offset < log.Start() {
		key, ok := keys.Key(max(last, 0))
		a.cursor, a.placed = key.Cursor, ok
		if !ok {
			return // that part of the log is forgotten, so they wait for the delay to pass
		}
	}
	if last >= 0 {
		a.cursor.Advance(log, announced.Offset, last)
	}
}

// audiences are all the spectators of a match.
type audiences struct {
	settings  *match.Settings
	all       []*audience
	inTransit int // bytes of states on their way to spectators
}

func (as *audiences) find(delay time.Duration) *audience {
	for _, a := range as.all {
		if a.delay == delay {
			return a
		}
	}
	return nil
}

func (as *audiences) spectators() (n int) {
	for _, a := range as.all {
		n += a.spectators
	}
	return n
}

// longestDelay returns that of any audience, or 0 without one.
func (as *audiences) longestDelay() (delay time.Duration) {
	for _, a := range as.all {
		delay = max(delay, a.delay)
	}
	return delay
}

// delayFor returns the delay that a spectator gets for the one that it asks for.
func (as *audiences) delayFor(asked time.Duration) time.Duration {
	return max(asked, as.settings.SpectatorDelay).Round(time.Millisecond)
}

// hasRoom reports whether one more spectator with a delay fits. It keeps one audience
// for the match's own delay, so a few spectators with odd ones cannot shut out the rest.
func (as *audiences) hasRoom(delay time.Duration) bool {
	taken := len(as.all)
	if own := as.delayFor(0); delay != own && as.find(own) == nil {
		taken++
	}
	return as.spectators() < as.settings.MaxSpectators && (taken < maxAudiences || as.find(delay) != nil)
}

func (as *audiences) join(delay time.Duration) *audience {
	a := as.find(delay)
	if a == nil {
		a = &audience{delay: delay}
		as.all = append(as.all, a)
	}
	a.spectators++
	return a
}

func (as *audiences) leave(a *audience) {
	a.spectators--
	if a.spectators > 0 {
		return
	}
	as.all = slices.DeleteFunc(as.all, func(b *audience) bool { return a == b })
	if a.views != nil {
		a.views.Close()
	}
}

// mayStart reports whether a spectator of an audience may be sent a state now.
func (as *audiences) mayStart(a *audience) bool { return a.placed && as.inTransit < maxInTransit }

func (r *Room) runAudiences() {
	for _, a := range r.audiences.all {
		if a.delay == 0 {
			a.cursor, a.placed = r.announced, true
		} else {
			a.advance(r.rate.Floor(r.clock.at-a.delay), r.log.Tape(), r.announced, r.archive)
		}
		if !r.ending.crashed {
			r.mode.runAudience(a, r.ending.outcome.Limit(a.cursor.Final))
		}
	}
}
