//go:build linux

package main

import "math"

// A gridSearch is a plain A* on a grid, to measure against: eight moves, the octile estimate and a
// binary heap. It allocates and clears nothing for a query, and breaks ties towards the goal.
type gridSearch struct {
	*gridMap
	cells []gridCell
	open  []gridEntry
	query uint32
}

type gridCell struct {
	length float64
	query  uint32 // the last one that came here
	from   int32
}

type gridEntry struct {
	total, length float64
	x, y          int32
}

func (a gridEntry) before(b gridEntry) bool {
	return a.total < b.total || a.total == b.total && a.length > b.length
}

func newGridSearch(g *gridMap) *gridSearch {
	return &gridSearch{gridMap: g, cells: make([]gridCell, len(g.walls))}
}

// length returns the length of the shortest path between two cells, which is infinite if there is none.
func (s *gridSearch) length(from, to int) float64 {
	const diagonal = 1482910. / (1 << 20) // the root of 2, rounded so that sums are exact and ties are ties
	s.query++
	s.cells[from] = gridCell{query: s.query}
	s.open = append(s.open[:0], gridEntry{x: int32(from % s.width), y: int32(from / s.width)})
	goalX, goalY := to%s.width, to/s.width
	for len(s.open) > 0 {
		e := s.pop()
		x, y := int(e.x), int(e.y)
		if x == goalX && y == goalY {
			return e.length
		}
		if e.length > s.cells[y*s.width+x].length {
			continue
		}
		for _, d := range [...][2]int{{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}} {
			nx, ny, length := x+d[0], y+d[1], e.length+1
			slanted := d[0] != 0 && d[1] != 0
			if s.blocked(nx, ny) || slanted && (s.blocked(nx, y) || s.blocked(x, ny)) {
				continue
			}
			if slanted {
				length = e.length + diagonal
			}
			if c := &s.cells[ny*s.width+nx]; c.query != s.query || length < c.length {
				*c = gridCell{length, s.query, int32(y*s.width + x)}
				dx, dy := max(nx-goalX, goalX-nx), max(ny-goalY, goalY-ny)
				s.push(gridEntry{length + float64(max(dx, dy)) + (diagonal-1)*float64(min(dx, dy)), length, int32(nx), int32(ny)})
			}
		}
	}
	return math.Inf(1)
}

func (s *gridSearch) push(e gridEntry) {
	s.open = append(s.open, e)
	i := len(s.open) - 1
	for ; i > 0 && e.before(s.open[(i-1)/2]); i = (i - 1) / 2 {
		s.open[i] = s.open[(i-1)/2]
	}
	s.open[i] = e
}

func (s *gridSearch) pop() gridEntry {
	n := len(s.open) - 1
	top, last, i := s.open[0], s.open[n], 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && s.open[child+1].before(s.open[child]) {
			child++
		}
		if !s.open[child].before(last) {
			break
		}
		s.open[i] = s.open[child]
	}
	s.open[i] = last
	s.open = s.open[:n]
	return top
}
