//go:build linux

package main

import (
	"fmt"
	"math"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/rules"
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
	Bytes   int     `json:"bytes"`     // of the map, as a state holds it
	Detour  float64 `json:"detour_us"` // a query when a block is in its way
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

	r.Detour = measureDetours(g, &m)
	r.Bytes, err = encodedSize(m)

	search := newGridSearch(g)
	r.AStar = leastCPU(1, func() {
		for _, q := range g.queries {
			if length := search.length(q.from, q.to); math.Abs(length-q.length) > 0.01 {
				err = fmt.Errorf("plain A* finds a length of %v where the query says %v", length, q.length)
			}
		}
	}) / float64(r.Queries)
	return r, err
}

// measureDetours returns the microseconds of a query after a block has been put on the middle of its path.
func measureDetours(g *gridMap, m *nav.Map) (mean float64) {
	const samples = 20
	var scratch nav.Scratch
	for i := range samples {
		q := g.queries[i*len(g.queries)/samples]
		from, to := g.middle(q.from), g.middle(q.to)
		path, _ := m.Path(nil, from, to, &scratch)
		middle := path[(len(path)-1)/2].Lerp(path[(len(path)+1)/2%len(path)], fixed.Half)
		var blocks nav.Blocks
		m.Block(&blocks, middle, middle)
		ground := m.With(&blocks)
		mean += leastCPU(2, func() { path, _ = ground.Path(path[:0], from, to, &scratch) }) / samples
	}
	return mean
}

func encodedSize(m nav.Map) (int, error) {
	type state struct{ Map nav.Map }
	r, err := rules.Of(instep.Game[state, struct{ Go bool }]{
		Name: "map", Version: "1", Seats: 1, TickRate: 1,
		Init: func(s *state, _ instep.Setup) error { s.Map = m; return nil },
		Step: func(*state, *instep.Frame[struct{ Go bool }]) {},
	})
	if err != nil {
		return 0, err
	}
	s, err := r.Init(instep.Setup{Seats: 1, TickRate: 1})
	if err != nil {
		return 0, err
	}
	encoded, err := r.State.Encode(nil, s)
	return len(encoded), err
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
	t.add("Map|Solved|Worst length|Total length|µs a query|Times faster than A*|Build, ms|Build, in A* queries|MB|µs round a block")
	for _, r := range p {
		t.add("%s|%d of %d|%.3f|%.3f|%.1f|%.0f|%.0f|%.0f|%.1f|%.0f",
			r.Map, r.Solved, r.Queries, r.Worst, r.Total, r.Query, r.AStar/r.Query, r.Build/1000, r.Build/r.AStar, float64(r.Bytes)/1e6, r.Detour)
	}
	return t.String()
}
