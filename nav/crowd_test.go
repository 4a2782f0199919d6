package nav

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/instep/instep/fixed"
)

// A march is a crowd on a map, with what leads each walker to its goal.
type march struct {
	m       Map
	walkers []Walker
	lead    func(i int, w *Walker) fixed.Vec2
	scratch Scratch
}

func (c *march) tick() {
	for i := range c.walkers {
		c.walkers[i].Next = c.lead(i, &c.walkers[i])
	}
	c.m.Walk(len(c.walkers), func(i int) *Walker { return &c.walkers[i] }, &c.scratch)
}

// byPaths leads each walker along a path of its own.
func (c *march) byPaths() {
	var path []fixed.Vec2
	c.lead = func(_ int, w *Walker) fixed.Vec2 {
		if w.Arrived {
			return w.Goal
		}
		path, _ = c.m.Path(path[:0], w.Pos, w.Goal, &c.scratch)
		return path[min(1, len(path)-1)]
	}
}

// byFlows gives the walkers with even and odd numbers one goal each.
func (c *march) byFlows(goals [2]fixed.Vec2) {
	var flows [2]Flow
	for i := range flows {
		steps := math.MaxInt
		flows[i].Aim(&c.m, c.walkers[i].Pos, goals[i])
		flows[i].Spread(&c.m, &steps)
	}
	for i := range c.walkers {
		c.walkers[i].Goal = goals[i%2]
	}
	c.lead = func(i int, w *Walker) fixed.Vec2 {
		next, _ := flows[i%2].Next(&c.m, w.Pos)
		return next
	}
}

// twoSides returns a field that a wall with a gap divides, with 100 walkers on each side. Each is
// bound for the place of one on the other side.
func twoSides(t testing.TB, gap int, radius, speed float64) *march {
	const width, height = 64, 40
	wall := func(x, y int) bool { return x/2 == width/4 && (y < height/2 || y >= height/2+gap) }
	c := &march{m: must(FromGrid(width, height, wall, Options{Radius: fixed.FromFloat(radius)}))}
	for i := range 100 {
		x, y := 4+float64(i%10)*2.6*radius, 10+float64(i/10)*2.6*radius
		left, right := at(x, y), at(x+40, y)
		c.walkers = append(c.walkers, Walker{Pos: left, Goal: right}, Walker{Pos: right, Goal: left})
	}
	for i := range c.walkers {
		c.walkers[i].Speed = fixed.FromFloat(speed)
	}
	return c
}

// settle runs until all have arrived and a tick moves nobody. It checks each step of each walker,
// and returns the ticks taken and the share of walkers that were deep in another, over all ticks.
func (c *march) settle(t *testing.T, limit int) (ticks int, squeezed float64) {
	t.Helper()
	for ; ; ticks++ {
		before := slices.Clone(c.walkers)
		c.tick()
		moving := 0
		for i, w := range c.walkers {
			if !c.m.Clear(before[i].Pos, w.Pos) || w.Pos.Sub(before[i].Pos).Len() > w.Speed {
				t.Fatalf("tick %d: walker %d went from %v to %v, through a wall or too fast", ticks, i, before[i].Pos, w.Pos)
			}
			if w != before[i] || !w.Arrived {
				moving++
			}
			if ticks%8 == 0 && c.overlaps(i, c.m.radius) {
				squeezed += 8
			}
		}
		if moving == 0 {
			return ticks, squeezed / float64(max(ticks, 1)*len(c.walkers))
		}
		if ticks == limit {
			t.Fatalf("%d walkers are still not at rest after %d ticks", moving, ticks)
		}
	}
}

func (c *march) overlaps(i int, distance fixed.Num) bool {
	for j := range c.walkers {
		if j != i && shorter(c.walkers[j].Pos.Sub(c.walkers[i].Pos), distance) {
			return true
		}
	}
	return false
}

func TestTwoCrowdsSwapSidesThroughAGap(t *testing.T) {
	for _, s := range []struct {
		gap           int
		radius, speed float64
		sharedGoal    bool
		squeezed      float64 // at most
	}{{1, 0.4, 0.2, false, 0.3}, {4, 0.4, 0.2, false, 0.02}, {6, 0.7, 0.3, true, 0.08}, {4, 0.25, 0.4, true, 0.03}} {
		t.Run(fmt.Sprintf("%+v", s), func(t *testing.T) {
			c := twoSides(t, s.gap, s.radius, s.speed)
			c.byPaths()
			near := s.radius / 2
			if s.sharedGoal {
				c.byFlows([2]fixed.Vec2{at(52, 20), at(12, 20)})
				near = 16 * s.radius // a hundred packed tight reach 10.5 radii from their middle
			}
			if _, squeezed := c.settle(t, int(240/s.speed)); squeezed > s.squeezed { // six times the walk alone
				t.Errorf("walkers spent %.1f%% of their time deep in each other", 100*squeezed)
			}
			for i, w := range c.walkers {
				if left := w.Pos.Sub(w.Goal).Len().Float64(); left > near || c.overlaps(i, c.m.radius*3/2) {
					t.Fatalf("walker %d rests %.2f from its goal, or inside another", i, left)
				}
			}
			rest := slices.Clone(c.walkers)
			for range 20 {
				c.tick()
			}
			if !slices.Equal(rest, c.walkers) {
				t.Error("walkers at rest have moved")
			}
		})
	}
}

func TestWalkersGoRoundOneThatHoldsItsGround(t *testing.T) {
	c := &march{m: must(FromGrid(20, 9, func(_, _ int) bool { return false }, Options{Radius: fixed.Half}))}
	post := Walker{Pos: at(10, 4.5), Goal: at(10, 4.5)}
	c.walkers = []Walker{post, {Pos: at(2, 4.5), Goal: at(18, 4.5), Speed: fixed.One / 4}, {Pos: at(18, 2), Goal: post.Pos, Speed: fixed.One / 4}}
	c.byPaths()
	ticks, squeezed := c.settle(t, 200)
	if c.walkers[0].Pos != post.Pos || c.walkers[1].Pos != at(18, 4.5) || squeezed > 0 || ticks > 80 {
		t.Errorf("after %d ticks, %v of them squeezed: %+v", ticks, squeezed, c.walkers)
	}
}

func TestAHeapInOnePlaceSpreadsOutAndCanBeSentOn(t *testing.T) {
	c := &march{m: must(FromGrid(30, 12, func(_, _ int) bool { return false }, Options{Radius: fixed.Half}))}
	c.walkers = slices.Repeat([]Walker{{Pos: at(6, 6), Speed: fixed.One / 4}}, 40)
	for _, goal := range []fixed.Vec2{at(6, 6), at(29, 11)} {
		c.byFlows([2]fixed.Vec2{goal, goal})
		c.settle(t, 1000)
		for i, w := range c.walkers {
			if c.overlaps(i, fixed.One*3/4) || w.Pos.Sub(goal).Len() > fixed.Int(9) {
				t.Fatalf("bound for %v, walker %d rests at %v", goal, i, w.Pos)
			}
		}
	}
}

func TestAWalkerLeavesADoorThatClosesOnIt(t *testing.T) {
	m := must(FromGrid(9, 9, func(_, _ int) bool { return false }, Options{Radius: fixed.One / 4}))
	var doors Blocks
	m.Block(&doors, at(4, 0), at(5, 9))
	shut, w := m.With(&doors), Walker{Pos: at(4.25, 3.5), Goal: at(4.25, 3.5), Next: at(4.25, 3.5), Speed: fixed.One / 8}
	for range 8 {
		shut.Walk(1, func(int) *Walker { return &w }, nil)
	}
	if !shut.Clear(w.Pos, w.Pos) || w.Pos.X > fixed.Int(4) {
		t.Errorf("it is at %v, and not out on the nearer side", w.Pos)
	}
}

func TestWorkIsBoundedForWalkersInOnePlace(t *testing.T) {
	c := twoSides(t, 4, 0.5, 0.2)
	c.walkers = slices.Repeat(c.walkers[:1], 2000)
	c.lead = func(_ int, w *Walker) fixed.Vec2 { return w.Goal }
	c.tick()
	if pairs := len(c.scratch.crowd.pairs); pairs > 24*len(c.walkers) {
		t.Errorf("%d pairs", pairs)
	}
}
