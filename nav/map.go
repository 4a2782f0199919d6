// Package nav finds paths and moves crowds in two dimensions, with the same bits on every machine.
//
// Its types are plain values that live in a game's state and rewind with it:
//
//   - A [Map] knows the walls, for walkers of one radius. It never changes, so tag it const.
//   - [Blocks] are the doors and buildings that come and go during play.
//   - A [Flow] leads any number of walkers to one goal.
//   - A [Walker] is one of a crowd, whose members keep out of each other's way.
//   - A [Scratch] is working memory. Tag it scratch.
//
// Queries do not allocate once these have grown to their size, but blocking and unblocking may.
// Work is bounded in steps, never in time.
package nav

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/instep/instep/fixed"
)

// Limits of a map. Within them no sum or product in this package overflows.
const (
	maxSide   = 4096             // cells
	maxRadius = 64               // cells
	minCell   = fixed.One / 1024 // units
	maxExtent = fixed.One << 22  // units from the origin
)

// Options say how large a map's cells and its walkers are.
type Options struct {
	Cell   fixed.Num // a cell's side; 0 is 1
	Radius fixed.Num // the walker's radius, at most 64 cells
}

// A Map is the ground on which walkers of one radius move. All that is outside it counts as wall.
// It is a plain value that fits a const field. No method changes it, so goroutines may share one.
// The zero Map has no open ground.
type Map struct {
	// Inside this package, places are measured from origin, which is the far corner of the ring of
	// walls around the map. So they are never negative.
	origin        fixed.Vec2
	width, height int32 // in cells, with that ring
	cell, radius  fixed.Num
	perCell       uint64 // 2^80 / cell, to divide by multiplying

	// A node is in the middle of its cell if the walker needs an odd number of cells, and at the
	// cell's least corner if it needs an even number. So it fits every straight corridor that it should.
	inset        fixed.Num
	slack        fixed.Num // how far a walker can be from an open node, along each axis, and be sure to fit
	footprint    []spot    // by row: the first and last column that a walker on node (0, 0) overlaps
	footprintTop int32     // the first of those rows

	floor   floor
	graph   graph
	bare    floor  // set by With: the floor without the blocks, for which the graph was made
	edition uint64 // set by With: changes with the blocks, and is 0 for none
}

// Scratch is working memory. No result depends on what it held, so one serves every map and every
// call, though not two goroutines at once. The zero Scratch is ready. In a state, tag it scratch.
type Scratch struct {
	forward, backward frontier
	spots, route      []spot
	bends             []bend
	crowd             crowd
}

// FromGrid makes a map of width by height cells, at most 4,096 a side. Cell (x, y) covers x to x+1
// and y to y+1, times o.Cell, and is a wall if blocked says so.
func FromGrid(width, height int, blocked func(x, y int) bool, o Options) (Map, error) {
	if blocked == nil {
		return Map{}, errors.New("nav: blocked is nil: pass a function that says which cells are walls")
	}
	m, err := newMap(fixed.Vec2{}, int64(width), int64(height), o)
	if err != nil {
		return Map{}, err
	}
	for y := range height {
		for x := range width {
			m.floor.walls.put(int32(x+1), int32(y+1), blocked(x, y))
		}
	}
	m.finish()
	return m, nil
}

// side returns the side of a cell.
func (o Options) side() (fixed.Num, error) {
	switch {
	case o.Cell == 0:
		return fixed.One, nil
	case o.Cell < minCell || o.Cell > maxExtent:
		return 0, fmt.Errorf("nav: Cell is %v, but must be from 1/1024 to %v (for a whole number n, write fixed.Int(n))", o.Cell, maxExtent)
	}
	return o.Cell, nil
}

// newMap returns a map with only the ring of walls. The caller adds the others, and calls finish.
func newMap(corner fixed.Vec2, width, height int64, o Options) (Map, error) {
	cell, err := o.side()
	switch {
	case err != nil:
		return Map{}, err
	case width < 1 || height < 1 || width > maxSide || height > maxSide:
		return Map{}, fmt.Errorf("nav: the map is %d by %d cells, but a side must be from 1 to %d", width, height, maxSide)
	case max(width, height) > int64(maxExtent)/int64(cell):
		return Map{}, fmt.Errorf("nav: %d cells of %v are more than %v units: use smaller units", max(width, height), cell, maxExtent)
	case o.Radius < 0 || o.Radius > cell*maxRadius:
		return Map{}, fmt.Errorf("nav: Radius is %v, but must be from 0 to %d cells of %v", o.Radius, maxRadius, cell)
	}
	m := Map{
		origin: corner.Sub(fixed.Vec2{X: cell, Y: cell}), width: int32(width + 2), height: int32(height + 2), cell: cell,
		radius: max(o.Radius, 1), // even a point may not pass between two walls that meet at a corner
	}
	m.perCell, _ = bits.Div64(1<<16, 0, uint64(cell))
	if across := (2*int64(m.radius) + int64(cell) - 1) / int64(cell); across%2 == 1 {
		m.inset = cell / 2
	}
	m.slack = max(cell/2-max(m.radius, cell/256), 0)
	m.measureFootprint()

	m.floor = newFloor(m.width, m.height)
	for y := range m.height {
		for x := range m.floor.walls.stride * 64 {
			past := x >= m.width // the rest of the row's last word
			m.floor.walls.put(x, y, x == 0 || y == 0 || x >= m.width-1 || y == m.height-1)
			m.floor.closed.put(x, y, past)
		}
	}
	return m, nil
}

func (m *Map) finish() {
	m.update(&m.floor, spot{}, spot{m.width, m.height})
	m.graph = newGraph(&m.floor)
}

// local returns a place as measured from the origin. One that is far outside is brought nearer.
func (m *Map) local(p fixed.Vec2) fixed.Vec2 {
	const far = 16 * maxExtent
	return fixed.Vec2{X: p.X.Clamp(-far, far) - m.origin.X, Y: p.Y.Clamp(-far, far) - m.origin.Y}
}

// inside reports whether a place is on the map or on its edge.
func (m *Map) inside(p fixed.Vec2) bool {
	return m.width > 0 && p.X >= m.cell && p.Y >= m.cell && p.X <= times(m.cell, m.width-1) && p.Y <= times(m.cell, m.height-1)
}

// place returns where a node is.
func (m *Map) place(p spot) fixed.Vec2 {
	return fixed.Vec2{X: times(m.cell, p.x) + m.inset, Y: times(m.cell, p.y) + m.inset}
}

// inCells returns a length that is not negative in 65,536ths of a cell. It may be up to 2 too small.
func (m *Map) inCells(length fixed.Num) int64 {
	hi, _ := bits.Mul64(uint64(length), m.perCell)
	return int64(hi)
}

// cellAt returns the cell under a place, or the nearest one that is on the map.
func (m *Map) cellAt(p fixed.Vec2) spot {
	index := func(v fixed.Num, cells int32) int32 {
		v = v.Clamp(m.cell, times(m.cell, cells-1)-1)
		i := int32(m.inCells(v) >> 16)
		if times(m.cell, i+1) <= v {
			i++
		}
		return i
	}
	return spot{index(p.X, m.width), index(p.Y, m.height)}
}

// nodeAt returns the node that is nearest to a place, whether it is open or not.
func (m *Map) nodeAt(p fixed.Vec2) spot {
	shift := m.cell/2 - m.inset
	return m.cellAt(fixed.Vec2{X: p.X + shift, Y: p.Y + shift})
}
