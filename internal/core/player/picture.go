package player

import (
	"time"

	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

// A picture is what View shows. It costs nothing until View is called.
type picture struct {
	shown     instant
	corrected bool // the states under the last picture have changed
	stalled   bool

	blender    *view.Blender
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

func (p *Player) blender() *view.Blender {
	if v, plan := &p.picture, p.Rules.State; v.blender == nil {
		v.blender, v.raw, v.faded = view.New(plan), plan.New(), plan.New()
		v.fader = v.blender.NewFader()
	}
	return p.picture.blender
}

// blend draws a timeline at a time, and reports false if that is not held.
func (p *Player) blend(dst *schema.State, line *timeline.Timeline, at time.Duration) bool {
	tick := p.rate.Floor(at)
	from, to := line.At(tick), line.At(tick+1)
	if from == nil {
		return false
	} else if to == nil {
		to = from
	}
	p.blender().Blend(dst, from.State, to.State, p.rate.Ticks(at)-float64(tick))
	return true
}

// show moves the picture on. If the past has changed, it draws the last picture
// again: the difference is the correction that is to fade.
func (p *Player) show(at instant, elapsed time.Duration) {
	v := &p.picture
	if v.fading && (p.now-v.drawnAt > longFrame || v.corrected && !p.follower.draw(v.faded, v.drawn)) {
		v.fading = false
	} else if v.fading && v.corrected {
		v.fader.Correct(v.raw, v.faded)
		v.raw, v.faded = v.faded, v.raw
	}
	if elapsed > 0 {
		stalled := at.others <= v.shown.others && at.others > 0 && !p.pause.On && p.rate.At(p.within(p.rate.Floor(at.others)+1)) > at.others
		if stalled && !v.stalled {
			p.stats.Stalls++
		}
		v.stalled = stalled
		if stalled {
			p.stats.Stalled += elapsed
		}
	}
	v.shown, v.corrected, v.fresh = at, false, false
}

func (p *Player) rolledBack(depth int) {
	s := &p.stats
	s.Rollbacks, s.LastRollback, s.MaxRollback = s.Rollbacks+1, depth, max(s.MaxRollback, depth)
	p.picture.corrected = true
}

// View returns the picture of the last Update, or nil before the first state.
func (p *Player) View() *schema.State {
	if p.follower == nil {
		return nil
	}
	if !p.picture.fresh {
		p.fail(p.paint())
	}
	return p.picture.faded
}

func (p *Player) paint() (err error) {
	defer rules.Catch(&err)
	v := &p.picture
	p.blender()
	if !p.follower.draw(v.raw, v.shown) {
		state, _ := p.follower.predicted()
		p.Rules.State.Copy(v.raw, state)
	}
	p.Rules.State.Copy(v.faded, v.raw)
	if !v.fading {
		v.fader.Reset()
	}
	v.fader.Apply(v.faded, p.clocks.updated-v.drawnAt)
	v.fresh, v.fading, v.drawn, v.drawnAt = true, !p.NoFade, v.shown, p.clocks.updated
	return nil
}

// Shown returns the ticks at which View draws the seat's own part and the rest.
// They differ only in StateSync.
func (p *Player) Shown() (own, others float64) {
	if p.follower == nil {
		return 0, 0
	}
	return p.rate.Ticks(p.picture.shown.own), p.rate.Ticks(p.picture.shown.others)
}
