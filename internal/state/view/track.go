package view

import (
	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

// Lookback is how many states before the one that it draws from a Track has a use for.
const Lookback = 6

// A Sample is a state and its tick.
type Sample struct {
	State *schema.State
	Tick  int64
}

// A Track draws one timeline. It shows every state to the Matcher in turn, drawn
// or not, so that things without names are known by how they move.
type Track struct {
	b           *Blender
	drawn, seen int64 // the last ticks that were tracked: up to the picture, and beyond it
}

// NewTrack returns a Track that has drawn nothing.
func (b *Blender) NewTrack() *Track { return &Track{b: b} }

// Revise notes that states which were drawn have been replaced.
func (t *Track) Revise() { t.drawn -= 2 }

// Draw sets dst to the picture at a tick: between two samples, or dead-reckoned
// past the newest. The samples are in order and leave none out. It reports
// false if the first is too late.
func (t *Track) Draw(dst *schema.State, samples []Sample, tick float64) bool {
	from := len(samples) - 1
	for from >= 0 && float64(samples[from].Tick) > tick {
		from--
	}
	if from < 0 {
		return false
	}
	t.follow(samples[max(0, from-Lookback):from+1], &t.drawn)
	if from == len(samples)-1 {
		t.b.reckon(dst, samples[max(0, from-2):], tick-float64(samples[from].Tick), identity.Tracked)
		return true
	}
	a, b := samples[from], samples[from+1]
	if t.b.blend(dst, a.State, b.State, (tick-float64(a.Tick))/float64(b.Tick-a.Tick), between(a, b, identity.Tracked)) {
		t.drawn = b.Tick
	}
	// A prediction may need to know of a change of owner before this picture comes to it.
	t.follow(samples[from+1:], &t.seen)
	return true
}

// follow tracks the samples after the tick at last, and moves that on.
func (t *Track) follow(samples []Sample, last *int64) {
	for i := 1; i < len(samples) && t.b.root.infers; i++ {
		if a, b := samples[i-1], samples[i]; b.Tick > *last {
			t.b.walker.pair(t.b.root, a.State, b.State, between(a, b, identity.Tracked))
		}
	}
	*last = max(min(*last, samples[len(samples)-1].Tick+Lookback), samples[len(samples)-1].Tick)
}

func between(a, b Sample, r identity.Relation) identity.Gap {
	return identity.Gap{Relation: r, Start: a.Tick, Ticks: b.Tick - a.Tick}
}
