package view

import (
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

// Reckon sets dst to the newest of one to three samples, oldest first, with its
// positions moved on by ahead ticks. A struct that the last two samples show
// has a velocity, and one that all three show has an acceleration too. Nothing
// is measured across a snap, and noblend positions stay. dst must not be a sample.
func (b *Blender) Reckon(dst *schema.State, past []Sample, ahead float64) {
	b.reckon(dst, past, ahead, identity.Steps)
}

func (b *Blender) reckon(dst *schema.State, past []Sample, ahead float64, r identity.Relation) {
	n := len(past)
	b.plan.Copy(dst, past[n-1].State)
	h := fixed.FromFloat(ahead)
	if n < 2 || h <= 0 || past[n-2].Tick >= past[n-1].Tick {
		return
	}
	middle := past[n-2]

	// Newton's form of the parabola through the samples, as weights on the
	// older move (d0 ticks long) and the newer one (d1 ticks).
	d1 := fixed.Int(past[n-1].Tick - middle.Tick)
	straight := h.Div(d1)
	var older, newer fixed.Num
	clear(b.before)
	if n > 2 && past[n-3].Tick < middle.Tick {
		d0 := fixed.Int(middle.Tick - past[n-3].Tick)
		bend := fixed.MulDiv(h, h+d1, d0+d1)
		older, newer = bend.Div(d0), straight+bend.Div(d1)
		for _, p := range b.walker.pair(b.root, past[n-3].State, middle.State, between(past[n-3], middle, r)) {
			if len(p.moving) > 0 {
				b.before[p.anchor(p.b)] = p.a
			}
		}
	}

	for _, p := range b.walker.pair(b.root, middle.State, dst, between(middle, past[n-1], r)) {
		if len(p.moving) == 0 {
			continue
		}
		oldest := b.before[p.anchor(p.a)]
		for _, at := range p.moving {
			x1, x2 := *field[fixed.Num](p.a, at), field[fixed.Num](p.b, at)
			if oldest == nil {
				*x2 = x2.Wide().AddMul(sub(*x2, x1), straight).Num()
			} else {
				x0 := *field[fixed.Num](oldest, at)
				*x2 = x2.Wide().AddMul(sub(*x2, x1), newer).SubMul(sub(x1, x0), older).Num()
			}
		}
	}
}

// add returns x+y, saturated.
func add(x, y fixed.Num) fixed.Num {
	if sum := x + y; (sum^x)&(sum^y) >= 0 {
		return sum
	}
	return fixed.Max ^ x>>63
}

// sub returns x-y, saturated.
func sub(x, y fixed.Num) fixed.Num {
	if diff := x - y; (diff^x)&(x^y) >= 0 {
		return diff
	}
	return fixed.Max ^ x>>63
}
