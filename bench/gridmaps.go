//go:build linux

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A gridMap is a map with its queries, as in the Moving AI benchmarks.
type gridMap struct {
	name          string
	width, height int
	walls         []bool // row by row
	queries       []gridQuery
}

type gridQuery struct {
	from, to int     // cells
	length   float64 // of the shortest eight-way path that cuts no corner
}

func (g *gridMap) blocked(x, y int) bool {
	return x < 0 || y < 0 || x >= g.width || y >= g.height || g.walls[y*g.width+x]
}

// readGridMaps reads the .map files that match a pattern, each with its .map.scen.
func readGridMaps(pattern string) (maps []*gridMap, err error) {
	paths, err := filepath.Glob(pattern)
	for _, path := range paths {
		g, err := readGridMap(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		maps = append(maps, g)
	}
	return maps, err
}

func readGridMap(path string) (*gridMap, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	g := &gridMap{name: strings.TrimSuffix(filepath.Base(path), ".map")}
	header, rows, _ := strings.Cut(strings.ReplaceAll(string(text), "\r", ""), "map\n")
	if _, err := fmt.Sscanf(header, "type octile\nheight %d\nwidth %d", &g.height, &g.width); err != nil {
		return nil, fmt.Errorf("the header: %w", err)
	}
	for _, cell := range strings.Join(strings.Fields(rows), "") {
		g.walls = append(g.walls, cell != '.')
	}
	if len(g.walls) != g.width*g.height {
		return nil, fmt.Errorf("it has %d cells, not %d by %d", len(g.walls), g.width, g.height)
	}
	text, err = os.ReadFile(path + ".scen")
	if err != nil {
		return nil, err
	}
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		var skip string
		var x0, y0, x1, y1 int
		var length float64
		if _, err := fmt.Sscan(line, &skip, &skip, &skip, &skip, &x0, &y0, &x1, &y1, &length); err != nil {
			return nil, fmt.Errorf("the query %q: %w", line, err)
		}
		if g.blocked(x0, y0) || g.blocked(x1, y1) {
			return nil, fmt.Errorf("the query %q has an end that is not open", line)
		}
		g.queries = append(g.queries, gridQuery{y0*g.width + x0, y1*g.width + x1, length})
	}
	return g, nil
}

// madeUpMaps returns square maps of the other kinds that those benchmarks have.
func madeUpMaps(side, queries int) (maps []*gridMap) {
	dice := rand.New(rand.NewPCG(1, 2))
	add := func(name string, walls []bool) {
		g := &gridMap{name: "made up: " + name, width: side, height: side, walls: walls}
		for search := newGridSearch(g); len(g.queries) < queries; {
			from, to := dice.IntN(len(walls)), dice.IntN(len(walls))
			if walls[from] || walls[to] || from == to {
				continue
			}
			if length := search.length(from, to); !math.IsInf(length, 1) {
				g.queries = append(g.queries, gridQuery{from, to, length})
			}
		}
		maps = append(maps, g)
	}
	add("maze, corridors of 1", rooms(side, 1, 1, 0, dice))
	add("maze, corridors of 2", rooms(side, 2, 2, 0, dice))
	add("maze, corridors of 8", rooms(side, 8, 8, 0, dice))
	add("rooms of 7", rooms(side, 7, 1, 0.6, dice))
	add("rooms of 31", rooms(side, 31, 1, 0.6, dice))
	for _, percent := range []int{10, 20, 35} {
		walls := make([]bool, side*side)
		for i := range walls {
			walls[i] = dice.IntN(100) < percent
		}
		add(fmt.Sprintf("%d%% random walls", percent), walls)
	}
	return maps
}

// rooms returns square rooms with doors of some width. The doors make a maze, and a share of the
// other walls have one too.
func rooms(side, room, door int, share float64, dice *rand.Rand) []bool {
	pitch := room + 1
	n, walls := (side-1)/pitch, make([]bool, side*side)
	for i := range walls {
		x, y := i%side, i/side
		walls[i] = x%pitch == 0 || y%pitch == 0 || max(x, y) > n*pitch
	}
	open := func(a, b int) {
		x, y, along := max(a, b)%n*pitch, max(a, b)/n*pitch, 1
		if a/n == b/n {
			along = side
		}
		for i, first := 0, 1+dice.IntN(room-door+1); i < door; i++ {
			walls[y*side+x+(first+i)*along] = false
		}
	}
	seen := make([]bool, n*n)
	for trail := []int{0}; len(trail) > 0; {
		a := trail[len(trail)-1]
		seen[a] = true
		next := slices.DeleteFunc([]int{a - 1, a + 1, a - n, a + n}, func(b int) bool {
			return b < 0 || b >= n*n || a/n != b/n && a%n != b%n || seen[b]
		})
		if len(next) == 0 {
			trail = trail[:len(trail)-1]
			continue
		}
		trail = append(trail, next[dice.IntN(len(next))])
		open(a, trail[len(trail)-1])
	}
	for a := range n * n {
		if a%n > 0 && dice.Float64() < share {
			open(a, a-1)
		}
		if a >= n && dice.Float64() < share {
			open(a, a-n)
		}
	}
	return walls
}
