package nav

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/instep/instep/fixed"
)

func TestBlocksActLikeWallsOfTheMap(t *testing.T) {
	var s Scratch
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, 66, anyRadius...)
		m, own := w.build(), slices.Clone(w.walls)
		var blocks Blocks
		var boxes []box
		corners := func(b box) (lo, hi fixed.Vec2) {
			return w.corner(int(b.hi.x+1), int(b.lo.y)), w.corner(int(b.lo.x), int(b.hi.y+1))
		}
		for range w.dice.IntN(12) {
			if i := w.dice.IntN(3*len(boxes) + 1); i < len(boxes) {
				lo, hi := corners(boxes[i])
				boxes = slices.Delete(boxes, i, i+1)
				if !m.Unblock(&blocks, lo, hi) {
					t.Fatal("a block was not there")
				}
				continue
			}
			boxes = append(boxes, w.slab())
			lo, hi := corners(boxes[len(boxes)-1])
			m.Block(&blocks, lo, hi)
		}
		if m.Unblock(&blocks, fixed.Vec2{X: fixed.Min}, fixed.Vec2{X: -1}) || !reflect.DeepEqual(m, w.build()) {
			t.Fatal("a block off the map was found, or the map itself has changed")
		}
		copy(w.walls, own)
		for _, b := range boxes {
			w.fill(b, true)
		}
		with := m.With(&blocks)
		if want := w.build().floor; !reflect.DeepEqual(with.floor, want) && len(want.regions) > 0 {
			t.Fatal("the floor differs from that of a map with the same walls")
		}
		w.checkPath(t, &with, w.anywhere(), w.anywhere(), &s)
		if from := w.dice.IntN(len(w.walls)); !w.walls[from] && w.Radius <= w.Cell/2 {
			w.checkLengths(t, &with, from, &s)
		}
	})
}

func TestAFlowLeadsToItsGoalHoweverItsWorkIsShared(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, 50, anyRadius...)
		m, from, to := w.build(), w.anywhere(), w.anywhere()
		var once, slowly Flow
		once.Aim(&m, from, to)
		slowly.Aim(&m, from, to)
		steps, each := math.MaxInt, 1+w.dice.IntN(50)
		once.Spread(&m, &steps)
		ticks := 1
		for left := each; !slowly.Spread(&m, &left); left = each {
			ticks++
		}
		if !slices.Equal(once.marks, slowly.marks) || ticks != max((math.MaxInt-steps+each-1)/each, 1) {
			t.Fatalf("%d steps in %d ticks of %d give another flow", math.MaxInt-steps, ticks, each)
		}

		walked := []fixed.Vec2{from}
		for p := from; p != once.Goal(&m); walked = append(walked, p) {
			next, ok := once.Next(&m, p)
			if !ok || len(walked) > len(w.walls)+2 || m.Clear(p, p) && !m.Clear(p, next) {
				t.Fatalf("after %v comes %v, %v", walked, next, ok)
			}
			p = next
		}
		path, reached := m.Path(nil, from, to, nil)
		if w.Radius <= w.Cell/2 && (path[len(path)-1] != once.Goal(&m) || reached && w.length(walked) > 1.45*w.length(path)+2) {
			t.Fatalf("the flow goes %v, and a path %v", walked, path)
		}
	})
}

func TestAFlowFollowsTheDoors(t *testing.T) {
	m := picture(0.25, ".....", ".###.", ".....")
	var doors Blocks
	var flow Flow
	flow.Aim(&m, at(0.5, 0.5), at(4.5, 0.5))
	heads := func() fixed.Vec2 {
		with, steps := m.With(&doors), 100
		flow.Spread(&with, &steps)
		next, _ := flow.Next(&with, at(0.5, 0.5))
		return next
	}
	open := heads()
	m.Block(&doors, at(2, 0), at(3, 1))
	shut := heads()
	m.Unblock(&doors, at(2, 0), at(3, 1))
	if again := heads(); open != at(4.5, 0.5) || shut.X != fixed.Half || shut.Y < fixed.One || again != open {
		t.Errorf("it heads for %v, with the door shut for %v, and then for %v", open, shut, again)
	}
}

// A workout uses every part of the package, a tick at a time.
type workout struct {
	m       Map
	blocks  Blocks
	flow    Flow
	walkers [60]Walker
	paths   []fixed.Vec2
	tick    int
}

func newWorkout(m Map) *workout {
	o := &workout{m: m}
	for i := range o.walkers {
		o.walkers[i] = Walker{Pos: at(float64(i%8)/2, float64(i/8)/2), Goal: at(105, 5), Speed: fixed.One / 5}
	}
	o.flow.Aim(&m, at(1, 1), at(105, 5))
	return o
}

func (o *workout) step(s *Scratch) {
	o.tick++
	if o.tick%10 == 0 && !o.m.Unblock(&o.blocks, at(50, 0), at(51, 10)) {
		o.m.Block(&o.blocks, at(50, 0), at(51, 10))
	}
	m, steps := o.m.With(&o.blocks), 5000
	o.flow.Spread(&m, &steps)
	o.paths, _ = m.Path(o.paths[:0], at(1, 1), at(100, float64(o.tick%20)), s)
	for i := range o.walkers {
		o.walkers[i].Next, _ = o.flow.Next(&m, o.walkers[i].Pos)
	}
	m.Walk(len(o.walkers), func(i int) *Walker { return &o.walkers[i] }, s)
}

// scramble overwrites all the memory that v reaches. Small numbers pass for indexes, so most are small.
func scramble(v reflect.Value, dice *rand.Rand) {
	v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
	n := dice.Uint64() >> (dice.IntN(4) * 19)
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			scramble(v.Field(i), dice)
		}
	case v.Kind() == reflect.Slice:
		v.SetLen(v.Cap())
		defer v.SetLen(dice.IntN(v.Cap() + 1))
		fallthrough
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			scramble(v.Index(i), dice)
		}
	case v.CanInt():
		v.SetInt(int64(n))
	case v.CanUint():
		v.SetUint(n)
	default:
		v.SetBool(n%2 == 0)
	}
}

func TestNoResultDependsOnTheScratch(t *testing.T) {
	w, large := specks()
	w.height = 12
	var used Scratch
	for _, m := range []Map{large, w.build()} {
		a, b := newWorkout(m), newWorkout(m)
		for tick := range 30 {
			scramble(reflect.ValueOf(&used).Elem(), w.dice)
			a.step(new(Scratch))
			b.step(&used)
			if a.walkers != b.walkers || !slices.Equal(a.paths, b.paths) {
				t.Fatalf("tick %d differs", tick)
			}
		}
	}
}

func TestNothingAllocatesOnceWarm(t *testing.T) {
	_, m := specks()
	o, s := newWorkout(m), new(Scratch)
	start := o.walkers
	run := func() {
		o.walkers = start
		for range 20 {
			o.step(s)
		}
	}
	run()
	if allocations := testing.AllocsPerRun(2, run); allocations > 0 {
		t.Errorf("%v allocations in 20 ticks", allocations)
	}
}
