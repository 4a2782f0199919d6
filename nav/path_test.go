package nav

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep/fixed"
)

var anyRadius = []int64{0, 2, 3, 4, 5, 8, 11, 20}

// picture makes a map from rows of text, in which # is a wall.
func picture(radius float64, rows ...string) Map {
	return must(FromGrid(len(rows[0]), len(rows), func(x, y int) bool { return rows[y][x] == '#' }, Options{Radius: fixed.FromFloat(radius)}))
}

func TestClearIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, 10, anyRadius...)
		m, radius := w.build(), max(w.Radius, 1)
		for range 40 {
			a, b := w.anywhere(), w.anywhere()
			b = []fixed.Vec2{a, b, b, {X: a.X, Y: b.Y}, {X: b.X, Y: a.Y}}[w.dice.IntN(5)]
			slanted := a.X != b.X && a.Y != b.Y
			if got := m.Clear(a, b); got != w.keeps(a, b, radius) && (got || !slanted || w.keeps(a, b, radius+1)) {
				t.Fatalf("from %v to %v: %v", a, b, got)
			}
		}
	})
}

// checkPath tests all that Path promises about one query, other than its length.
func (w *world) checkPath(t *rapid.T, m *Map, from, to fixed.Vec2, s *Scratch) (path []fixed.Vec2, reached bool) {
	path, reached = m.Path(nil, from, to, s)
	if path[0] != from || reached && path[len(path)-1] != to || !reached && len(path) > 1 && path[len(path)-1] == to {
		t.Fatalf("from %v to %v: %v, %v", from, to, path, reached)
	}
	for i := 1; i < len(path); i++ {
		leavesAWall := i == 1 && !w.keeps(from, from, max(w.Radius, 1))
		if path[i] == path[i-1] || !leavesAWall && !w.keeps(path[i-1], path[i], max(w.Radius, 1)) {
			t.Fatalf("from %v to %v: part %d of %v is empty or too near a wall", from, to, i, path)
		}
	}
	return path, reached
}

func TestPathsKeepTheirRadiusFromWalls(t *testing.T) {
	var s Scratch
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, 70, anyRadius...)
		m := w.build()
		for range 6 {
			from := w.anywhere()
			path, _ := w.checkPath(t, &m, from, w.anywhere(), &s)
			end := path[len(path)-1]
			if _, back := w.checkPath(t, &m, end, from, &s); !back && len(path) > 1 && m.Clear(from, from) && w.Radius <= w.Cell/2 {
				t.Fatalf("there is a way from %v to %v, but none back", from, end)
			}
		}
	})
}

// checkLengths compares paths from one cell with the shortest on the grid.
func (w *world) checkLengths(t *rapid.T, m *Map, from int, s *Scratch) {
	distances := w.distances(from)
	for range 20 {
		to := w.dice.IntN(len(w.walls))
		path, reached := m.Path(nil, w.middle(from), w.middle(to), s)
		if reached == math.IsInf(distances[to], 1) || reached && w.length(path) > 1.02*distances[to] {
			t.Fatalf("%v, %v is %v long; on the grid it is %v", path, reached, w.length(path), distances[to])
		}
		// No cell that can be reached is nearer to the goal than the end is.
		left := path[len(path)-1].Sub(w.middle(to)).Len()
		for cell := 0; cell < len(distances) && !reached; cell++ {
			if !math.IsInf(distances[cell], 1) && shorter(w.middle(cell).Sub(w.middle(to)), left-1) {
				t.Fatalf("%v ends further from %v than %v is", path, w.middle(to), w.middle(cell))
			}
		}
	}
}

func TestPathsAreShortAndEndAsNearAsTheyCan(t *testing.T) {
	var s Scratch
	var tabled, searched int
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, 90, 0, 2, 4)
		from := w.openCell()
		m := w.build()
		w.checkLengths(t, &m, from, &s)
		if len(m.graph.table) > 0 {
			tabled++
		} else if m.floor.corners > 0 {
			searched++
			m.graph.cluttered = true // as on a far larger map
			w.checkLengths(t, &m, from, &s)
		}
	})
	if tabled == 0 || searched == 0 {
		t.Errorf("%d maps had a table and %d had none, but both kinds must be tried", tabled, searched)
	}
}

func TestAPathMayBeLongerThanALandmarkCanCount(t *testing.T) {
	const side = 161
	w := &world{width: side, height: side, walls: make([]bool, side*side), Options: Options{Cell: fixed.One, Radius: fixed.One / 4}}
	for i := range w.walls {
		x, y := i%side, i/side
		w.walls[i] = y%2 == 1 && x != y/2%2*(side-1)
	}
	m := w.build()
	path, reached := m.Path(nil, w.middle(0), w.middle(side*side-1), nil)
	if shortest := w.distances(0)[side*side-1]; !reached || w.length(path) > shortest || shortest < 12000 {
		t.Errorf("%v: %v cells, and %v on the grid", reached, w.length(path), shortest)
	}
}

func TestAWalkerFitsEveryCorridorAsWideAsItself(t *testing.T) {
	for width := 1; width <= 6; width++ {
		wall := func(x, y int) bool { return x >= 10 && x < 14 && (y < 12 || y >= 12+width) }
		for extra, want := range []bool{true, false} {
			m := must(FromGrid(24, 24, wall, Options{Radius: fixed.Ratio(int64(width), 2) + fixed.Num(extra)}))
			if _, reached := m.Path(nil, at(4, 4), at(20, 4), nil); reached != want {
				t.Errorf("a corridor of %d, with %d steps too little: reached is %v", width, extra, reached)
			}
		}
	}
}

func TestEndsThatAreNotOnOpenGround(t *testing.T) {
	m := picture(0.25,
		"....#...",
		"....#.#.",
		"....####",
	)
	for _, c := range []struct {
		name     string
		from, to fixed.Vec2
		want     []fixed.Vec2
		reached  bool
	}{
		{"there already", at(1, 1), at(1, 1), nil, true},
		{"touching a wall", at(1, 1), at(3.75, 1), []fixed.Vec2{at(3.75, 1)}, true},
		{"in a wall", at(1, 1), at(4.5, 1.25), []fixed.Vec2{at(3.75, 1.25)}, false},
		{"behind a wall", at(1, 1), at(7.5, 0.5), []fixed.Vec2{at(3.75, 0.5)}, false},
		{"off the map", at(1, 1), fixed.Vec2{X: fixed.Min, Y: fixed.Max}, []fixed.Vec2{at(0.25, 2.75)}, false},
		{"from a wall", at(4.25, 0.5), at(1, 1), []fixed.Vec2{at(3.75, 0.5), at(1, 1)}, true},
	} {
		if path, reached := m.Path(nil, c.from, c.to, nil); reached != c.reached || !slices.Equal(path[1:], c.want) {
			t.Errorf("%s: %v, %v", c.name, path, reached)
		}
	}
	for _, m := range []Map{{}, picture(0.25, "##"), picture(2, "..")} {
		var blocks Blocks
		var flow Flow
		steps := 10
		m.Block(&blocks, at(0, 0), at(1, 1))
		m = m.With(&blocks)
		flow.Aim(&m, at(1, 0.5), at(0, 0))
		flow.Spread(&m, &steps)
		_, leads := flow.Next(&m, at(1, 0.5))
		if path, reached := m.Path(nil, at(1, 0.5), at(0, 0), nil); reached || leads || len(path) != 1 {
			t.Errorf("with no room at all: %v, %v, %v", path, reached, leads)
		}
	}
}

// specks returns a large map on which a query must search.
func specks() (*world, Map) {
	w := &world{width: 120, height: 120, walls: make([]bool, 120*120), dice: rand.New(rand.NewPCG(1, 1))}
	w.Options = Options{Cell: fixed.One, Radius: fixed.One / 4}
	for i := range w.walls {
		w.walls[i] = w.dice.IntN(6) == 0
	}
	w.fill(box{spot{0, 0}, spot{2, 2}}, false)
	w.fill(box{spot{100, 100}, spot{110, 110}}, false)
	return w, w.build()
}

func TestAGoalOutOfReachTakesNoMoreSearchThanOneBesideIt(t *testing.T) {
	_, m := specks()
	var walls Blocks
	m.Block(&walls, at(103, 103), at(108, 104))
	m.Block(&walls, at(103, 107), at(108, 108))
	m.Block(&walls, at(103, 103), at(104, 108))
	m.Block(&walls, at(107, 103), at(108, 108))
	m = m.With(&walls)
	var spent [2]int
	for i, to := range []fixed.Vec2{at(104.5, 105.5), at(102.75, 105.5)} {
		steps := math.MaxInt
		path, reached := m.PathWithin(nil, at(1, 1), to, &steps, nil)
		spent[i] = math.MaxInt - steps
		if reached != (i == 1) || path[len(path)-1] != at(102.75, 105.5) {
			t.Errorf("to %v: %v, %v", to, path, reached)
		}
	}
	if spent[0] != spent[1] || spent[0] > int(m.floor.corners)/4 {
		t.Errorf("%v steps, among %d corners", spent, m.floor.corners)
	}
}

func TestAQueryStopsWhenItsStepsRunOut(t *testing.T) {
	large, _ := specks()
	small := *large
	small.height = 12
	for _, w := range []*world{large, &small} {
		m, from, to, steps := w.build(), at(1, 1), at(105, 105), math.MaxInt
		whole, _ := m.PathWithin(nil, from, to, &steps, nil)
		needed := math.MaxInt - steps
		for allowed := range needed + 1 {
			steps = allowed
			var s Scratch
			path, reached := m.PathWithin(nil, from, to, &steps, &s)
			if steps != 0 || allowed == needed && !slices.Equal(path, whole) || allowed < 5 && (reached || len(path) > 5) {
				t.Fatalf("with %d steps of %d: %v, %v, and %d left", allowed, needed, path, reached, steps)
			}
			if len(s.forward.visits) > 40*allowed || !m.passable(bendsOf(&m, path)) {
				t.Fatalf("with %d steps: %d visits for %v", allowed, len(s.forward.visits), path)
			}
		}
	}
}

func bendsOf(m *Map, path []fixed.Vec2) (bends []bend) {
	for _, p := range path {
		bends = append(bends, bend{at: m.local(p)})
	}
	return bends
}

func TestBadMapsAreRefused(t *testing.T) {
	open := func(_, _ int) bool { return false }
	second := func(_ Map, err error) error { return err }
	for want, err := range map[string]error{
		"0 by 5 cells":       second(FromGrid(0, 5, open, Options{})),
		"from 1 to 4096":     second(FromGrid(5, math.MaxInt, open, Options{})),
		"blocked is nil":     second(FromGrid(5, 5, nil, Options{})),
		"fixed.Int(n)":       second(FromGrid(5, 5, open, Options{Cell: 2})),
		"Cell is -1":         second(FromPolygons(at(0, 0), at(5, 5), nil, Options{Cell: -fixed.One})),
		"smaller units":      second(FromGrid(4000, 5, open, Options{Cell: fixed.Int(2000)})),
		"Radius is -1":       second(FromGrid(5, 5, open, Options{Radius: -fixed.One})),
		"0 to 64 cells":      second(FromGrid(5, 5, open, Options{Radius: fixed.Max})),
		"least corner first": second(FromPolygons(at(5, 5), at(0, 0), nil, Options{})),
		"obstacle 0 has 1":   second(FromPolygons(at(0, 0), at(5, 5), [][]fixed.Vec2{{{}}}, Options{})),
		"a corner at":        second(FromPolygons(at(0, 0), at(5, 5), [][]fixed.Vec2{{{}, {X: fixed.Min}}}, Options{})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestPathsKeepTheirRadiusFromPolygons(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, 30, 0, 2, 4, 7)
		lo := at(-1e6, 1e6)
		var obstacles [][]fixed.Vec2
		for range w.dice.IntN(4) {
			polygon := make([]fixed.Vec2, 2+w.dice.IntN(4))
			for i := range polygon {
				polygon[i] = lo.Add(w.anywhere())
			}
			obstacles = append(obstacles, polygon)
		}
		m := must(FromPolygons(lo, lo.Add(w.corner(w.width, w.height)), obstacles, w.Options))
		clear(w.walls)
		keeps := func(a, b fixed.Vec2, distance fixed.Num) bool {
			hits := func(p []fixed.Vec2) bool { return !keepsFrom(p, a, b, max(distance, 1)) }
			return !slices.ContainsFunc(obstacles, hits) && w.keeps(a.Sub(lo), b.Sub(lo), max(distance, 1))
		}
		for range 10 {
			from, to := lo.Add(w.anywhere()), lo.Add(w.anywhere())
			path, _ := m.Path(nil, from, to, nil)
			for i := 1; i < len(path); i++ {
				if (i > 1 || m.Clear(from, from)) && !keeps(path[i-1], path[i], w.Radius) {
					t.Fatalf("part %d of %v is too near one of %v", i, path, obstacles)
				}
			}
			if keeps(from, to, w.Radius+w.Cell*3/2) && !m.Clear(from, to) {
				t.Fatalf("the way from %v to %v is far from %v, yet blocked", from, to, obstacles)
			}
		}
	})
}

func TestAPolygonOnTheGridTakesOnlyItsOwnCells(t *testing.T) {
	ell := []fixed.Vec2{at(1, 1), at(4, 1), at(4, 2), at(2, 2), at(2, 3), at(1, 3)}
	got, want := must(FromPolygons(at(0, 0), at(5, 4), [][]fixed.Vec2{ell}, Options{})), picture(0, ".....", ".###.", ".#...", ".....")
	if !slices.Equal(got.floor.walls.words, want.floor.walls.words) {
		t.Errorf("got %b, want %b", got.floor.walls.words, want.floor.walls.words)
	}
}
