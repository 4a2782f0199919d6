//go:build linux

package main

import (
	"math"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/nav"
)

// walkers are the costs of a tick for crowds of several sizes.
type walkers []crowdTick

type crowdTick struct {
	Walkers int     `json:"walkers"`
	Tick    float64 `json:"tick_us"`
}

// measureWalkers lets the crowds take turns, each for as many walkers' ticks, so that noise hits both alike.
func measureWalkers(options) (walkers, error) {
	const ticks, most = 400, 2000
	w := walkers{{200, math.Inf(1)}, {most, math.Inf(1)}}
	for turn := range 4 * len(w) {
		c := &w[turn%len(w)]
		swap, err := newSwap(c.Walkers, ticks)
		if err != nil {
			return nil, err
		}
		repeats := most / c.Walkers
		cpu := leastCPU(1, func() {
			for range repeats {
				swap()
			}
		})
		c.Tick = min(c.Tick, cpu/float64(ticks*repeats))
	}
	return w, nil
}

// newSwap returns a run in which two crowds swap sides through a gap, each led by one flow. The scene
// grows with their number, so that each walker has about the same journey, in a crowd as dense.
func newSwap(n, ticks int) (run func(), _ error) {
	const width, columns = 64, 10
	rows := n / 2 / columns
	wall := func(x, y int) bool { return x == width/2 && (y < rows/2 || y >= rows) }
	m, err := nav.FromGrid(width, rows*3/2, wall, nav.Options{Radius: fixed.Ratio(2, 5)})
	if err != nil {
		return nil, err
	}
	at := func(x, y int) fixed.Vec2 { return fixed.Vec2{X: fixed.Int(int64(x)), Y: fixed.Int(int64(y))} }
	var flows [2]nav.Flow
	for side := range flows {
		goal, steps := at(56-48*side, rows*3/4), math.MaxInt
		flows[side].Aim(&m, goal, goal)
		flows[side].Spread(&m, &steps)
	}
	var scratch nav.Scratch
	crowd := make([]nav.Walker, n)
	return func() {
		for i := range crowd {
			crowd[i] = nav.Walker{Pos: at(16+i%2*23+i/2%columns, rows/4+i/2/columns), Goal: flows[i%2].Goal(&m), Speed: fixed.One / 6}
		}
		for range ticks {
			for i := range crowd {
				crowd[i].Next, _ = flows[i%2].Next(&m, crowd[i].Pos)
			}
			m.Walk(n, func(i int) *nav.Walker { return &crowd[i] }, &scratch)
		}
	}, nil
}

func (w walkers) String() string {
	var t table
	t.add("Walkers|µs a tick|Over the first")
	for _, c := range w {
		t.add("%d|%.0f|%.1f", c.Walkers, c.Tick, c.Tick/w[0].Tick)
	}
	return t.String()
}
