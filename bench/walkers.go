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

// measureWalkers has two crowds swap sides through a gap, each led by one flow. The scene grows
// with their number, so that each walker has about the same journey, in a crowd as dense.
func measureWalkers(options) (w walkers, _ error) {
	for _, n := range []int{200, 2000} {
		const width, columns, ticks = 64, 10, 400
		rows := n / 2 / columns
		wall := func(x, y int) bool { return x == width/2 && (y < rows/2 || y >= rows) }
		m, err := nav.FromGrid(width, rows*3/2, wall, nav.Options{Radius: fixed.Ratio(2, 5)})
		if err != nil {
			return nil, err
		}
		crowd := make([]nav.Walker, n)
		var flows [2]nav.Flow
		for side := range flows {
			steps := math.MaxInt
			goal := fixed.Vec2{X: fixed.Int(int64(56 - 48*side)), Y: fixed.Int(int64(rows * 3 / 4))}
			flows[side].Aim(&m, goal, goal)
			flows[side].Spread(&m, &steps)
		}
		var scratch nav.Scratch
		cpu := leastCPU(3, func() {
			for i := range crowd {
				x, y := 16+i%2*23+i/2%columns, rows/4+i/2/columns
				crowd[i] = nav.Walker{Pos: fixed.Vec2{X: fixed.Int(int64(x)), Y: fixed.Int(int64(y))}, Goal: flows[i%2].Goal(&m), Speed: fixed.One / 6}
			}
			for range ticks {
				for i := range crowd {
					crowd[i].Next, _ = flows[i%2].Next(&m, crowd[i].Pos)
				}
				m.Walk(n, func(i int) *nav.Walker { return &crowd[i] }, &scratch)
			}
		})
		w = append(w, crowdTick{n, cpu / ticks})
	}
	return w, nil
}

func (w walkers) String() string {
	var t table
	t.add("Walkers|µs a tick|Over the first")
	for _, c := range w {
		t.add("%d|%.0f|%.1f", c.Walkers, c.Tick, c.Tick/w[0].Tick)
	}
	return t.String()
}
