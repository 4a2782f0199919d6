package view

import (
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/owned"
	"github.com/instep/instep/internal/state/schema"
)

// An error fades in fadeTime from its latest correction. The largest errors would
// then look like a jump, so they take up to slowFade.
const fadeTime, slowFade = 100 * time.Millisecond, 220 * time.Millisecond

// frameTicks is how far a thing is taken to move from one picture to the next, at most.
const frameTicks = 2

// A Fader hides corrections: it keeps drawing each struct where it was, and
// moves it to where it should be at an even pace.
//
// Errors belong to the structs of the last raw picture, and are handed from
// each picture to the next by pairing the two. So they follow a row that moves
// in its slice or gets another ID, and end with a snap or with the row.
type Fader struct {
	b         *Blender
	now, next errorSet
	index     map[unsafe.Pointer]int // from an anchor in now.picture into now.fades
	spare     *schema.State          // for Glide
	largest   float64                // the largest error so far, against which others count as large or small
}

// An errorSet is a raw picture and the errors of its structs.
type errorSet struct {
	picture *schema.State
	fades   []fade
	errors  []fixed.Num // for each fade: one for a Num or an Angle, four for a Quat
}

// A fade is the error of one struct.
type fade struct {
	anchor unsafe.Pointer
	left   time.Duration
	first  int // index of its errors
}

// NewFader returns a Fader with nothing to fade.
func (b *Blender) NewFader() *Fader {
	return &Fader{
		b:     b,
		now:   errorSet{picture: b.plan.New()},
		next:  errorSet{picture: b.plan.New()},
		index: map[unsafe.Pointer]int{},
	}
}

// Reset drops every error.
func (f *Fader) Reset() { f.now.fades = f.now.fades[:0] }

// Correct takes two raw pictures of one instant, without and with a correction.
// Their difference joins what is still fading. Both grew from the state common,
// which may be nil, in so many ticks.
func (f *Fader) Correct(before, after, common *schema.State, ticks int64) {
	before = f.catchUp(before)
	f.add(before, after, f.b.matcher.Forked(identity.Gap{Relation: identity.Instants, Ticks: ticks}, before, common), 0)
}

// Glide takes a raw picture in which some structs have changed their timeline.
// Each starts from where the old one has it, and takes a time to reach the new.
func (f *Fader) Glide(picture *schema.State, crossings []owned.Crossing, over time.Duration) {
	if f.spare == nil {
		f.spare = f.b.plan.New()
	}
	f.b.plan.Copy(f.spare, picture)
	copies := identity.Gap{Relation: identity.Copies}
	for _, c := range crossings {
		if s := f.b.shapes[c.Node]; s != nil {
			for _, p := range f.b.walker.pairOwned(s, c.Was, c.Now, copies) {
				overwrite(p)
			}
		}
	}
	f.add(f.catchUp(picture), f.spare, copies, over)
	f.b.plan.Copy(picture, f.spare)
}

// overwrite gives p.b the values of p.a that blend.
func overwrite(p pair) {
	for _, at := range p.nums {
		*field[fixed.Num](p.b, at) = *field[fixed.Num](p.a, at)
	}
	for _, at := range p.angles {
		*field[fixed.Angle](p.b, at) = *field[fixed.Angle](p.a, at)
	}
	for _, at := range p.quats {
		*field[fixed.Quat](p.b, at) = *field[fixed.Quat](p.a, at)
	}
}

// catchUp hands the errors on to a picture, and returns the copy of it that they belong to.
func (f *Fader) catchUp(picture *schema.State) *schema.State {
	if len(f.now.fades) == 0 {
		return picture
	}
	f.follow(picture, 0)
	return f.now.picture
}

// add adds the difference of two pictures to the errors. It fades over a given
// time or, if that is 0, over one that suits its size.
func (f *Fader) add(before, after *schema.State, g identity.Gap, over time.Duration) {
	scaled := f.largest > 0
	for _, p := range f.open(before, after, g) {
		first, left := len(f.next.errors), time.Duration(0)
		if old := f.find(p); old != nil {
			f.next.errors = append(f.next.errors, f.now.errors[old.first:][:p.width()]...)
			left = old.left
		} else {
			f.next.errors = slices.Grow(f.next.errors, p.width())[:first+p.width()]
			clear(f.next.errors[first:])
		}
		differ := measure(p, f.next.errors[first:])
		if differ && over > 0 {
			left = max(left, over, fadeTime)
		} else if differ {
			share := f.share(f.next.errors[first:][:len(p.nums)])
			left = max(left, fadeTime)
			if scaled {
				left = max(left, time.Duration(share*float64(slowFade)))
			}
		}
		if left > 0 {
			f.next.fades = append(f.next.fades, fade{p.anchor(p.b), left, first})
		} else {
			f.next.errors = f.next.errors[:first]
		}
	}
	f.now, f.next = f.next, f.now
}

// share returns the size of a struct's errors as a share of the largest.
func (f *Fader) share(errors []fixed.Num) float64 {
	size := 0.0
	for _, e := range errors {
		size = math.Hypot(size, e.Float64())
	}
	f.largest = max(f.largest, size)
	return size / f.largest
}

// Apply ages the errors by elapsed, then adds what is left of them to a raw
// picture. It does no work while there are none.
func (f *Fader) Apply(picture *schema.State, elapsed time.Duration) {
	if len(f.now.fades) == 0 {
		return
	}
	f.follow(picture, max(elapsed, 0))
	f.reindex()
	for _, p := range f.b.walker.pair(f.b.root, f.now.picture, picture, identity.Gap{Relation: identity.Copies}) {
		if fd := f.find(p); fd != nil {
			displace(p, f.now.errors[fd.first:])
		}
	}
}

// follow hands the errors on to a picture that is later by elapsed.
func (f *Fader) follow(picture *schema.State, elapsed time.Duration) {
	var keep fixed.Num
	var keepOf time.Duration // most structs share a deadline, and so one division
	for _, p := range f.open(f.now.picture, picture, identity.Gap{Relation: identity.Instants, Ticks: frameTicks}) {
		old := f.find(p)
		if old == nil || old.left <= elapsed {
			continue
		}
		if old.left != keepOf {
			keep, keepOf = fixed.Ratio(int64(old.left-elapsed), int64(old.left)), old.left
		}
		f.next.fades = append(f.next.fades, fade{p.anchor(p.b), old.left - elapsed, len(f.next.errors)})
		for _, e := range f.now.errors[old.first:][:p.width()] {
			f.next.errors = append(f.next.errors, lerp(0, e, keep))
		}
	}
	f.now, f.next = f.next, f.now
}

// open starts the next errorSet on a copy of b, and pairs a with that copy.
func (f *Fader) open(a, b *schema.State, g identity.Gap) []pair {
	f.reindex()
	f.b.plan.Copy(f.next.picture, b)
	f.next.fades, f.next.errors = f.next.fades[:0], f.next.errors[:0]
	return f.b.walker.pair(f.b.root, a, f.next.picture, g)
}

func (f *Fader) reindex() {
	clear(f.index)
	for i, fd := range f.now.fades {
		f.index[fd.anchor] = i
	}
}

// find returns the fade of p.a, or nil.
func (f *Fader) find(p pair) *fade {
	if i, ok := f.index[p.anchor(p.a)]; ok {
		return &f.now.fades[i]
	}
	return nil
}

// measure adds p.a - p.b to errors, and reports whether the two differ.
func measure(p pair, errors []fixed.Num) (differ bool) {
	for i, at := range p.nums {
		if x, y := *field[fixed.Num](p.a, at), *field[fixed.Num](p.b, at); x != y {
			errors[i], differ = add(errors[i], sub(x, y)), true
		}
	}
	errors = errors[len(p.nums):]
	for i, at := range p.angles {
		if x, y := *field[fixed.Angle](p.a, at), *field[fixed.Angle](p.b, at); x != y {
			errors[i], differ = turn(y, x+fixed.Angle(errors[i])), true
		}
	}
	errors = errors[len(p.angles):]
	for i, at := range p.quats {
		if x, y := *field[fixed.Quat](p.a, at), *field[fixed.Quat](p.b, at); x != y {
			e := (*twist)(errors[4*i:])
			e.set(e.turn(x).Mul(y.Inverse()))
			differ = true
		}
	}
	return differ
}

// displace adds errors to p.b.
func displace(p pair, errors []fixed.Num) {
	for i, at := range p.nums {
		x := field[fixed.Num](p.b, at)
		*x = add(*x, errors[i])
	}
	errors = errors[len(p.nums):]
	for i, at := range p.angles {
		*field[fixed.Angle](p.b, at) += fixed.Angle(errors[i])
	}
	errors = errors[len(p.angles):]
	for i, at := range p.quats {
		x := field[fixed.Quat](p.b, at)
		*x = (*twist)(errors[4*i:]).turn(*x)
	}
}

// A twist is the error of a quaternion: a rotation less the identity, so that
// it is zero when there is none and fades by scaling, as other errors do.
type twist [4]fixed.Num

func (e *twist) set(q fixed.Quat) {
	q = q.Unit()
	if q.W < 0 { // the same rotation, the short way round
		q = fixed.Quat{X: -q.X, Y: -q.Y, Z: -q.Z, W: -q.W}
	}
	*e = twist{q.X, q.Y, q.Z, q.W - fixed.One}
}

// turn returns q with the error added.
func (e *twist) turn(q fixed.Quat) fixed.Quat {
	if *e == (twist{}) {
		return q
	}
	return fixed.Quat{X: e[0], Y: e[1], Z: e[2], W: e[3] + fixed.One}.Unit().Mul(q)
}
