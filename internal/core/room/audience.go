package room

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/matchlog"
)

// maxAudiences bounds the different delays in one match, each of which costs a
// simulation in StateSync.
const maxAudiences = 8

// An audience is the spectators who share a delay, and so all the work done for them.
type audience struct {
	delay   time.Duration
	members int
	cursor  matchlog.Cursor // how much of the log they may have
	open    bool            // the cursor has been placed

	referee *referee // StateSync only
	feed    *feed
}

func (r *Room) audience(delay time.Duration) *audience {
	for _, a := range r.audiences {
		if a.delay == delay {
			return a
		}
	}
	return nil
}

func (r *Room) spectators() (n int) {
	for _, a := range r.audiences {
		n += a.members
	}
	return n
}

func (r *Room) spectator(grant uint32) *peer {
	for _, p := range r.peers {
		if p != nil && p.audience != nil && p.caller.Grant == grant {
			return p
		}
	}
	return nil
}

// delayFor returns the delay that a spectator gets for the one that it asks for.
func (r *Room) delayFor(asked time.Duration) time.Duration {
	return max(asked, r.Spec.SpectatorDelay).Round(time.Millisecond)
}

// roomForSpectator keeps one audience for the match's own delay, so that a few
// spectators with odd ones cannot shut out the rest.
func (r *Room) roomForSpectator(delay time.Duration) bool {
	taken := len(r.audiences)
	if own := r.delayFor(0); delay != own && r.audience(own) == nil {
		taken++
	}
	return r.spectators() < r.Spec.MaxSpectators && (taken < maxAudiences || r.audience(delay) != nil)
}

func (r *Room) joinAudience(delay time.Duration) *audience {
	a := r.audience(delay)
	if a == nil {
		a = &audience{delay: delay}
		r.audiences = append(r.audiences, a)
	}
	a.members++
	return a
}

func (r *Room) leaveAudience(a *audience) {
	a.members--
	if a.members == 0 {
		r.audiences = slices.DeleteFunc(r.audiences, func(b *audience) bool { return a == b })
	}
}

// horizon returns how much of the log a connection may have.
func (r *Room) horizon(p *peer) matchlog.Cursor {
	if p.audience != nil {
		return p.audience.cursor
	}
	return r.announced
}

func (r *Room) runAudiences() {
	for _, a := range r.audiences {
		if a.delay == 0 {
			a.cursor, a.open, a.referee = r.announced, true, r.referee
		} else {
			r.runDelayed(a)
		}
		if a.referee != nil && a.feed == nil && r.Spec.Mode == instep.StateSync {
			a.feed = newFeed(instep.NoSeat, a.referee)
		}
	}
}

func (r *Room) runDelayed(a *audience) {
	last := r.rate.Floor(r.clock.at - a.delay)
	if !a.open || a.cursor.Offset < r.log.Tape().Start() {
		key, ok := r.archive.key(max(last, 0))
		a.cursor, a.open = key.Cursor, ok
		if !ok {
			return // that far back is forgotten, so they wait for the delay to pass
		}
	}
	if last >= 0 {
		a.cursor.Advance(r.log.Tape(), r.announced.Offset, last)
	}
	if r.Spec.Mode != instep.StateSync || r.ending.crashed {
		return
	}
	if a.referee == nil || a.referee.offset < r.log.Tape().Start() {
		base := r.archive.before(a.cursor.Final)
		if base == nil {
			return
		}
		a.referee = check(r.newReferee(base.Snapshot))
		if a.feed != nil {
			a.feed.referee = a.referee
		}
	}
	final := r.lastTick(a.cursor.Final)
	for a.referee.read(r.log.Tape(), a.cursor.Offset); a.referee.confirm(final); {
		if a.feed != nil {
			r.digest(a.feed)
		}
	}
	a.referee.forget(0)
}
