package nav

import (
	"slices"

	"github.com/instep/instep/fixed"
)

// Blocks are the walls that come and go on one map during play, such as doors and buildings. Keep
// them in the state, where they rewind with it. The zero value has none.
//
// While it holds any block, it takes about a byte for each cell of the map.
type Blocks struct {
	boxes   []box
	floor   floor  // the map's, with the boxes
	edition uint64 // a hash of the boxes, or 0 for none
}

// A box is the cells from lo to hi, both included.
type box struct{ lo, hi spot }

// With returns the map as it is with some blocks, for any of a map's methods to be called on. It
// costs almost nothing, since the result shares the memory of m and b. So keep it in a local
// variable, never in the state, and call With again after a change to b.
func (m *Map) With(b *Blocks) Map {
	with := *m
	with.floor, with.edition = *m.bareFloor(), 0
	if len(b.boxes) > 0 {
		with.bare, with.floor, with.edition = with.floor, b.floor, b.edition
	}
	return with
}

func (m *Map) bareFloor() *floor {
	if m.edition != 0 {
		return &m.bare
	}
	return &m.floor
}

// Block adds a block to b: every cell that a rectangle overlaps becomes a wall. The rectangle is
// given by two opposite corners. Blocks may overlap each other, and the map's own walls.
func (m *Map) Block(b *Blocks, corner, opposite fixed.Vec2) {
	cells, ok := m.cellsUnder(corner, opposite)
	if !ok {
		return
	}
	if len(b.boxes) == 0 {
		bare := m.bareFloor()
		b.floor.walls.copyFrom(&bare.walls)
		b.floor.closed.copyFrom(&bare.closed)
		b.floor.stops.copyFrom(&bare.stops)
		b.floor.columns.copyFrom(&bare.columns)
	}
	b.boxes = append(b.boxes, cells)
	m.repaint(b, cells)
}

// Unblock removes a block that was added with the same rectangle, and reports whether there was
// one. Cells that are also under another block, or are walls of the map, stay walls.
func (m *Map) Unblock(b *Blocks, corner, opposite fixed.Vec2) bool {
	cells, ok := m.cellsUnder(corner, opposite)
	i := slices.Index(b.boxes, cells)
	if !ok || i < 0 {
		return false
	}
	b.boxes = slices.Delete(b.boxes, i, i+1)
	m.repaint(b, cells)
	return true
}

// cellsUnder returns the cells of the map that a rectangle overlaps, if there are any.
func (m *Map) cellsUnder(corner, opposite fixed.Vec2) (cells box, ok bool) {
	a, b := m.local(corner), m.local(opposite)
	lo := fixed.Vec2{X: min(a.X, b.X), Y: min(a.Y, b.Y)}
	hi := fixed.Vec2{X: max(a.X-1, b.X-1, lo.X), Y: max(a.Y-1, b.Y-1, lo.Y)}
	if m.width == 0 || hi.X < m.cell || hi.Y < m.cell || lo.X >= times(m.cell, m.width-1) || lo.Y >= times(m.cell, m.height-1) {
		return box{}, false
	}
	return box{m.cellAt(lo), m.cellAt(hi)}, true
}

// repaint brings b up to date after a change to its boxes that is confined to some cells.
func (m *Map) repaint(b *Blocks, cells box) {
	bare := m.bareFloor()
	for y := cells.lo.y; y <= cells.hi.y; y++ {
		for x := cells.lo.x; x <= cells.hi.x; x++ {
			b.floor.walls.put(x, y, bare.walls.has(x, y))
		}
	}
	b.edition = 0
	for _, c := range b.boxes {
		for y := max(c.lo.y, cells.lo.y); y <= min(c.hi.y, cells.hi.y); y++ {
			for x := max(c.lo.x, cells.lo.x); x <= min(c.hi.x, cells.hi.x); x++ {
				b.floor.walls.put(x, y, true)
			}
		}
		b.edition = mix(b.edition+uint64(c.lo.x)<<48+uint64(c.lo.y)<<32+uint64(c.hi.x)<<16+uint64(c.hi.y)) | 1
	}
	if len(b.boxes) == 0 {
		b.floor.empty()
		return
	}
	m.update(&b.floor, cells.lo, cells.hi)
}

// empty makes a floor encode as the zero one does. It keeps its memory for the next block.
func (f *floor) empty() {
	for _, b := range [...]*bitmap{&f.walls, &f.closed, &f.stops, &f.columns} {
		b.words, b.stride = b.words[:0], 0
	}
	f.cornersBefore, f.runsBefore, f.regions, f.corners = f.cornersBefore[:0], f.runsBefore[:0], f.regions[:0], 0
}

// mix spreads each bit of x over all those of the result.
func mix(x uint64) uint64 {
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	x = (x ^ x>>29) * 0x9e3779b97f4a7c15
	return x ^ x>>32
}
