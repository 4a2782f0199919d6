package player

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/state/owned"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

// An instant is what a picture shows, in match time. The two differ only in StateSync.
type instant struct{ own, others time.Duration }

// A scene is the states that a picture is made of.
type scene interface {
	// draw makes a raw picture, and reports false if that time is not held. It returns
	// what has changed its timeline, unless it is drawing the last picture again.
	draw(dst *schema.State, at instant, again bool) (crossings []owned.Crossing, ok bool)
	predicted() (*schema.State, instep.Tick)
	// certain returns the newest tick that no correction will change, and certainState
	// the state of such a tick, or nil if it is no longer held.
	certain() instep.Tick
	certainState(instep.Tick) *schema.State
}

// A picture is what View shows. It costs nothing until View is called.
type picture struct {
	plan   *schema.Plan
	match  *matchInfo
	noFade bool

	shown     instant
	corrected bool // the states under the last picture have changed

	standing bool // the last Update did not move it on
	stalls   int
	stalled  time.Duration

	mixer      *view.Blender // see blender
	track      *view.Track   // of the timeline that is simulated here
	samples    []view.Sample
	fader      *view.Fader
	raw, faded *schema.State
	fresh      bool    // faded is of the last Update
	fading     bool    // raw is the last picture drawn, without its fades
	drawn      instant // what raw shows
	drawnAt    time.Duration
	base       instep.Tick // the certain tick that raw grew from
}

// oldest returns the earliest time that a picture may yet be made of.
func (v *picture) oldest(now time.Duration) instant {
	if v.fading && now-v.drawnAt <= clock.LongFrame {
		return v.drawn
	}
	return v.shown
}

// blender returns the picture's blender.
func (v *picture) blender() *view.Blender {
	if v.mixer == nil {
		v.mixer = view.New(v.plan)
		v.track = v.mixer.NewTrack()
	}
	return v.mixer
}

// blend draws a timeline at a time, which is dead-reckoned if it is past the head.
// It reports false if that time is not held.
func (v *picture) blend(dst *schema.State, line *timeline.Timeline, at time.Duration) bool {
	last := min(v.match.rate.Floor(at)+1, line.Head())
	v.samples = v.samples[:0]
	for tick := max(line.First(), last-view.Lookback-1); tick <= last; tick++ {
		v.samples = append(v.samples, view.Sample{State: line.At(tick).State, Tick: int64(tick)})
	}
	return v.track.Draw(dst, v.samples, max(v.match.rate.Ticks(at), float64(v.match.rate.Floor(at))))
}

// redraw draws the last picture again, after the past has changed. The difference
// is the correction that is to fade. It reports false if that time is not held.
func (v *picture) redraw(s scene) bool {
	v.track.Revise()
	if _, ok := s.draw(v.faded, v.drawn, true); !ok {
		return false
	}
	common := min(v.base, s.certain()) // a repair goes back to an older state
	v.fader.Correct(v.raw, v.faded, s.certainState(common), int64(v.match.rate.Ceil(v.drawn.own)-common)+1)
	v.raw, v.faded, v.base = v.faded, v.raw, s.certain()
	return true
}

// show moves the picture on.
func (v *picture) show(s scene, f frame, at instant, paused bool) {
	if v.fading {
		v.fading = f.now-v.drawnAt <= clock.LongFrame && (!v.corrected || v.redraw(s))
	}
	if f.elapsed > 0 {
		rate := v.match.rate
		more := rate.At(v.match.within(rate.Floor(at.others)+1)) > at.others // the match goes on from here
		v.countStall(at.others <= v.shown.others && at.others > 0 && more && !paused, f.elapsed)
	}
	v.shown, v.corrected, v.fresh = at, false, false
}

func (v *picture) countStall(standing bool, elapsed time.Duration) {
	if standing && !v.standing {
		v.stalls++
	}
	if standing {
		v.stalled += elapsed
	}
	v.standing = standing
}

// paint makes faded the picture of the last Update, whose time was now.
func (v *picture) paint(s scene, now time.Duration) (err error) {
	if v.fresh {
		return nil
	}
	defer rules.Catch(&err)
	if v.fader == nil {
		v.fader, v.raw, v.faded = v.blender().NewFader(), v.plan.New(), v.plan.New()
	}
	crossings, ok := s.draw(v.raw, v.shown, false)
	if !ok {
		state, _ := s.predicted()
		v.plan.Copy(v.raw, state)
	}
	if !v.fading {
		v.fader.Reset()
	} else if len(crossings) > 0 {
		// In longer than the time between the timelines, a steady mover slows down and never turns back.
		v.fader.Glide(v.raw, crossings, (v.shown.own-v.shown.others)*3/2)
	}
	v.plan.Copy(v.faded, v.raw)
	v.fader.Apply(v.faded, now-v.drawnAt)
	v.fresh, v.fading, v.drawn, v.drawnAt, v.base = true, !v.noFade, v.shown, now, s.certain()
	return nil
}

func (v *picture) addStats(s *Stats) { s.Stalls, s.Stalled = v.stalls, v.stalled }
