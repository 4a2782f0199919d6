//go:build linux

package main

import (
	"fmt"
	"math"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/nav"
)

// paths are what package nav gives and costs on each map, for a radius of a quarter cell.
type paths []mapPaths

type mapPaths struct {
	Map     string  `json:"map"`
	Queries int     `json:"queries"`
	Solved  int     `json:"solved"`
	Worst   float64 `json:"worst"` // a path's length over the published one
	Total   float64 `json:"total"` // the same for all paths together
	Query   float64 `json:"query_us"`
	AStar   float64 `json:"astar_us"`
	Build   float64 `json:"build_us"`
}

func measurePaths(o options) (p paths, _ error) {
	maps, err := readGridMaps(o.maps)
	if err != nil {
		return nil, err
	}
	for _, g := range append(maps, madeUpMaps(512, 100)...) {
		r, err := measureMap(g)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", g.name, err)
		}
		p = append(p, r)
	}
	return p, nil
}

func measureMap(g *gridMap) (r mapPaths, err error) {
	r = mapPaths{Map: g.name, Queries: len(g.queries)}
	var m nav.Map
	r.Build = leastCPU(2, func() { m, err = nav.FromGrid(g.width, g.height, g.blocked, nav.Options{Radius: fixed.One / 4}) })
	if err != nil {
		return r, err
	}
	var scratch nav.Scratch
	var path []fixed.Vec2
	find := func(q gridQuery) (reached bool) {
		path, reached = m.Path(path[:0], g.middle(q.from), g.middle(q.to), &scratch)
		return reached
	}
	var ours, published float64
	for _, q := range g.queries {
		if find(q) {
			r.Solved++
		}
		var length float64
		for i := 1; i < len(path); i++ {
			length += path[i].Sub(path[i-1]).Len().Float64()
		}
		ours, published = ours+length, published+q.length
		if q.length > 0 {
			r.Worst = max(r.Worst, length/q.length)
		}
	}
	r.Total = ours / published
	r.Query = leastCPU(3, func() {
		for _, q := range g.queries {
			find(q)
		}
	}) / float64(r.Queries)

	search := newGridSearch(g)
	r.AStar = leastCPU(1, func() {
		for _, q := range g.queries {
			if length := search.length(q.from, q.to); math.Abs(length-q.length) > 0.01 {
				err = fmt.Errorf("A* finds a length of %v where the query says %v", length, q.length)
			}
		}
	}) / float64(r.Queries)
	return r, err
}

func (g *gridMap) middle(cell int) fixed.Vec2 {
	return fixed.Vec2{X: fixed.Int(int64(cell%g.width)) + fixed.Half, Y: fixed.Int(int64(cell/g.width)) + fixed.Half}
}

// leastCPU returns the microseconds of this process's CPU time that the fastest of some runs takes.
func leastCPU(runs int, run func()) float64 {
	now := func() time.Duration {
		var t unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t) // which Linux always has
		return time.Duration(t.Nano())
	}
	least := math.Inf(1)
	for range runs {
		runtime.GC()
		start := now()
		run()
		least = min(least, float64(now()-start)/float64(time.Microsecond))
	}
	return least
}

func (p paths) String() string {
	var t table
	t.add("Map|Solved|Worst length|Total length|µs a query|Times faster than A*|Build, ms|Build, in A* queries")
	for _, r := range p {
		t.add("%s|%d of %d|%.3f|%.3f|%.1f|%.0f|%.0f|%.0f",
			r.Map, r.Solved, r.Queries, r.Worst, r.Total, r.Query, r.AStar/r.Query, r.Build/1000, r.Build/r.AStar)
	}
	return t.String()
}
