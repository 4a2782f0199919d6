// Package view turns the states of a game into pictures: it blends between
// ticks, dead-reckons past the newest one, and fades corrections out.
//
// All three need to know which struct of one state is which struct of another.
// One walk asks package identity and makes a list of pairs, and each of them is
// a loop over the list. What is in no pair is only ever copied.
package view

import (
	"unsafe"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

// A Blender makes pictures of one type of state. It holds scratch memory, so
// it and its Faders belong to one goroutine.
type Blender struct {
	plan    *schema.Plan
	matcher *identity.Matcher
	shapes  map[*schema.Node]*shape
	root    *shape
	walker  walker
	before  map[unsafe.Pointer]unsafe.Pointer // Reckon: a struct's anchor in the middle sample, to its address in the oldest
}

// New returns a Blender for the states of p.
func New(p *schema.Plan) *Blender {
	b := &Blender{plan: p, matcher: identity.New(p), shapes: map[*schema.Node]*shape{}, before: map[unsafe.Pointer]unsafe.Pointer{}}
	b.root = b.compile(p.Root)
	return b
}

// Matcher returns what b asks which thing is which, for others to share.
func (b *Blender) Matcher() *identity.Matcher { return b.matcher }

// Blend sets dst to the picture a fraction t of the way between two states.
// Fixed values blend, angles and quaternions the short way, unless they are
// noblend or a snap counter around them differs. All else, and which rows
// exist, is from's until t is 1. dst must be a third state.
//
// The result depends on the arguments alone, and has the same bits on every
// platform. A [Track] gives the same for things with IDs or keys, and does
// better for those without.
func (b *Blender) Blend(dst, from, to *schema.State, t float64) {
	b.blend(dst, from, to, t, identity.Gap{Relation: identity.Steps})
}

// blend reports whether it had to match the two states.
func (b *Blender) blend(dst, from, to *schema.State, t float64, g identity.Gap) bool {
	part := fixed.FromFloat(t)
	if t >= 1 {
		from, part = to, 0
	}
	b.plan.Copy(dst, from)
	if part <= 0 {
		return false
	}
	blendPairs(b.walker.pair(b.root, dst, to, g), part)
	return true
}

// BlendRow moves the fixed values of a table's row a fraction t of the way to those
// of the same row in another state, by the rules of Blend.
func (b *Blender) BlendRow(table *schema.Node, row, other unsafe.Pointer, t float64) {
	if s, w := b.shapes[table.Elem], &b.walker; s != nil {
		w.gap, w.shallow, w.pairs = identity.Gap{Relation: identity.Steps}, false, w.pairs[:0]
		w.visit(s, row, other)
		blendPairs(w.pairs, fixed.FromFloat(t))
	}
}

// blendPairs moves the first struct of each pair a part of the way to the second.
func blendPairs(pairs []pair, part fixed.Num) {
	for _, p := range pairs {
		for _, at := range p.nums {
			x := field[fixed.Num](p.a, at)
			*x = lerp(*x, *field[fixed.Num](p.b, at), part)
		}
		for _, at := range p.angles {
			x := field[fixed.Angle](p.a, at)
			*x += fixed.Angle(lerp(0, turn(*x, *field[fixed.Angle](p.b, at)), part))
		}
		for _, at := range p.quats {
			if x, y := field[fixed.Quat](p.a, at), field[fixed.Quat](p.b, at); *x != *y {
				*x = x.Slerp(*y, part)
			}
		}
	}
}

// lerp is Num.Lerp for t in [0, One], rounded down. It inlines, and needs no
// 128-bit product. The terms may wrap, but their sum lies between x and y.
func lerp(x, y, t fixed.Num) fixed.Num {
	const low = fixed.One - 1
	lows := uint64(x&low)*uint64(fixed.One-t) + uint64(y&low)*uint64(t)
	return x&^low + (y>>32-x>>32)*t + fixed.Num(lows>>32)
}

// turn returns the short way from one angle to another, in steps of an Angle.
func turn(from, to fixed.Angle) fixed.Num { return fixed.Num(int32(to - from)) }

// field returns the T that lies at bytes into a struct.
func field[T any](base unsafe.Pointer, at uintptr) *T { return (*T)(unsafe.Add(base, at)) }
