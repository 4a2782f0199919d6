package nav

import (
	"fmt"
	"slices"

	"github.com/instep/instep/fixed"
)

// FromPolygons makes a map of the rectangle from lo to hi, with some obstacles. Each is the corners
// of a polygon, in order either way round. It may be concave, overlap others or reach outside the
// rectangle; with two corners it is a thin wall.
//
// Every cell that an obstacle overlaps becomes a wall, so o.Cell says how closely paths follow the
// obstacles. A gap is sure to stay open if it is three cells wider than the walker.
func FromPolygons(lo, hi fixed.Vec2, obstacles [][]fixed.Vec2, o Options) (Map, error) {
	cell, err := o.side()
	if err != nil {
		return Map{}, err
	}
	if !inRange(lo) || !inRange(hi) || hi.X <= lo.X || hi.Y <= lo.Y {
		return Map{}, fmt.Errorf("nav: the rectangle from %v to %v must have its least corner first, and be within %v of zero", lo, hi, maxExtent)
	}
	m, err := newMap(lo, int64(hi.X-lo.X)/int64(cell), int64(hi.Y-lo.Y)/int64(cell), o)
	if err != nil {
		return Map{}, err
	}
	var corners []fixed.Vec2
	var crossings []fixed.Num
	for i, obstacle := range obstacles {
		if len(obstacle) < 2 {
			return Map{}, fmt.Errorf("nav: obstacle %d has %d corners, but needs at least 2", i, len(obstacle))
		}
		corners = corners[:0]
		for _, p := range obstacle {
			if !inRange(p) {
				return Map{}, fmt.Errorf("nav: obstacle %d has a corner at %v, which is more than %v from zero", i, p, maxExtent)
			}
			corners = append(corners, m.local(p))
		}
		crossings = m.paint(corners, crossings)
	}
	m.finish()
	return m, nil
}

func inRange(p fixed.Vec2) bool { return max(p.X.Abs(), p.Y.Abs()) <= maxExtent }

// paint makes walls of the cells that a polygon overlaps: row by row, those that its outline passes
// through, and those whose middles are inside it. It returns the buffer of crossings for use again.
func (m *Map) paint(corners []fixed.Vec2, crossings []fixed.Num) []fixed.Num {
	top, bottom, area := m.height, int32(0), fixed.Wide{}
	for i, p := range corners {
		y := m.cellAt(p).y
		top, bottom = min(top, y), max(bottom, y)
		area = area.Add(cross(p, corners[(i+1)%len(corners)]))
	}
	// An outline that runs between two cells leaves the outer one open, unless it has no inside.
	var margin fixed.Num
	if area == (fixed.Wide{}) {
		margin = 1
	}
	for y := max(top-1, 1); y <= bottom; y++ {
		low, high := times(m.cell, y), times(m.cell, y+1)
		middle := low + m.cell/2
		crossings = crossings[:0]
		for i, a := range corners {
			b := corners[(i+1)%len(corners)]
			if a.Y > b.Y {
				a, b = b, a
			}
			if a.Y <= middle && middle < b.Y {
				x, _ := columnAt(a, b, middle)
				crossings = append(crossings, x)
			}
			if a.Y-margin < high && b.Y+margin > low {
				left, right := min(a.X, b.X), max(a.X, b.X)
				if a.Y != b.Y {
					left, right = columnAt(a, b, max(a.Y, low))
					l, r := columnAt(a, b, min(b.Y, high))
					left, right = min(left, l), max(right, r)
				}
				m.paintRow(y, left-margin, right+margin)
			}
		}
		slices.Sort(crossings)
		for i := 0; i < len(crossings); i += 2 {
			m.paintRow(y, crossings[i], crossings[i+1])
		}
	}
	return crossings
}

// columnAt returns where the line from a to b, with a.Y < b.Y, is at height y, rounded down and up.
func columnAt(a, b fixed.Vec2, y fixed.Num) (down, up fixed.Num) {
	x := fixed.MulDiv(b.X-a.X, y-a.Y, b.Y-a.Y)
	off := fixed.Num(fixed.Product(x, b.Y-a.Y).Cmp(fixed.Product(b.X-a.X, y-a.Y)))
	return a.X + x - max(off, 0), a.X + x - min(off, 0)
}

// paintRow makes walls of the cells in row y that reach past left and start before right.
func (m *Map) paintRow(y int32, left, right fixed.Num) {
	for x := m.cellAt(fixed.Vec2{X: left}).x; x < m.width && times(m.cell, x) < right; x++ {
		if times(m.cell, x+1) > left {
			m.floor.walls.put(x, y, true)
		}
	}
}
