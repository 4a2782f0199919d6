package player

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

// A scene is the states that a picture is made of.
type scene interface {
	// draw makes a raw picture, and reports false if that time is not held.
	draw(dst *schema.State, at instant) bool
	predicted() (*schema.State, instep.Tick)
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
	fader      *view.Fader
	raw, faded *schema.State
	fresh      bool    // faded is of the last Update
	fading     bool    // raw is the last picture drawn, without its fades
	drawn      instant // what raw shows
	drawnAt    time.Duration
}

// oldest returns the earliest time that a picture may yet be made of.
func (v *picture) oldest(now time.Duration) instant {
	if v.fading && now-v.drawnAt <= longFrame {
		return v.drawn
	}
	return v.shown
}

// blender returns the picture's blender. The first call makes all that drawing needs.
func (v *picture) blender() *view.Blender {
	if v.mixer == nil {
		v.mixer, v.raw, v.faded = view.New(v.plan), v.plan.New(), v.plan.New()
		v.fader = v.mixer.NewFader()
	}
	return v.mixer
}

// blend draws a timeline at a time, and reports false if that is not held.
func (v *picture) blend(dst *schema.State, line *timeline.Timeline, at time.Duration) bool {
	tick := v.match.rate.Floor(at)
	from, to := line.At(tick), line.At(tick+1)
	if from == nil {
		return false
	} else if to == nil {
		to = from
	}
	v.blender().Blend(dst, from.State, to.State, v.match.rate.Ticks(at)-float64(tick))
	return true
}

// show moves the picture on. If the past has changed, it draws the last picture
// again: the difference is the correction that is to fade.
func (v *picture) show(s scene, f frame, at instant, paused bool) {
	if v.fading && (f.now-v.drawnAt > longFrame || v.corrected && !s.draw(v.faded, v.drawn)) {
		v.fading = false
	} else if v.fading && v.corrected {
		v.fader.Correct(v.raw, v.faded)
		v.raw, v.faded = v.faded, v.raw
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
	v.blender()
	if !s.draw(v.raw, v.shown) {
		state, _ := s.predicted()
		v.plan.Copy(v.raw, state)
	}
	v.plan.Copy(v.faded, v.raw)
	if !v.fading {
		v.fader.Reset()
	}
	v.fader.Apply(v.faded, now-v.drawnAt)
	v.fresh, v.fading, v.drawn, v.drawnAt = true, !v.noFade, v.shown, now
	return nil
}

func (v *picture) addStats(s *Stats) { s.Stalls, s.Stalled = v.stalls, v.stalled }
