package nav

import (
	"math/bits"

	"github.com/instep/instep/fixed"
)

// A floor says where the walls are, and holds what follows from them and is cheap to bring up to
// date. A Map has one, and Blocks has another that takes its place.
//
// Each cell has a node: a place where the walker may stand, if no wall is within its radius. Walls
// end on whole cells, so the walker can go straight between two open nodes side by side, and
// anywhere in a square of four. A corner is an open node at which a shortest path can turn: it has
// a closed node on a diagonal, and the two nodes beside that one are open.
//
// A ring of wall cells surrounds the map, so no scan needs to check for its edge.
type floor struct {
	walls   bitmap // cells
	closed  bitmap // nodes
	stops   bitmap // nodes that are closed or corners
	columns bitmap // stops, with rows and columns swapped

	// A run is a stretch of open nodes in a row. Corners and runs are numbered in reading order.
	cornersBefore []uint32 // by word of a bitmap
	runsBefore    []uint32 // likewise
	regions       []uint32 // by run: the first run that it is connected to
	corners       uint32   // how many there are
}

// anyRegion stands for every region.
const anyRegion = ^uint32(0)

func newFloor(width, height int32) floor {
	return floor{
		walls: newBitmap(width, height), closed: newBitmap(width, height),
		stops: newBitmap(width, height), columns: newBitmap(height, width),
	}
}

func (f *floor) open(p spot) bool { return !f.closed.has(p.x, p.y) }

// wraps reports whether a path can turn at the open node p, round a closed one in the diagonal direction d.
func (f *floor) wraps(p, d spot) bool {
	return f.closed.has(p.x+d.x, p.y+d.y) && !f.closed.has(p.x+d.x, p.y) && !f.closed.has(p.x, p.y+d.y)
}

// canMove reports whether the walker can go from the open node p to its neighbour in the direction d.
func (f *floor) canMove(p, d spot) bool {
	return !f.closed.has(p.x+d.x, p.y+d.y) && !f.closed.has(p.x+d.x, p.y) && !f.closed.has(p.x, p.y+d.y)
}

// corner returns the number of the corner at p.
func (f *floor) corner(p spot) uint32 {
	i := p.y*f.closed.stride + p.x>>6
	return f.cornersBefore[i] + countBelow(f.stops.words[i]&^f.closed.words[i], p.x)
}

// runStarts returns the bits of word i at which a run begins. The first word is all closed.
func (f *floor) runStarts(i int32) uint64 {
	w := f.closed.words[i]
	return ^w & (w<<1 | f.closed.words[max(i-1, 0)]>>63)
}

// run returns the number of the run that holds the open node p.
func (f *floor) run(p spot) uint32 {
	i := p.y*f.closed.stride + p.x>>6
	return f.runsBefore[i] + uint32(bits.OnesCount64(f.runStarts(i)<<(63-p.x&63))) - 1
}

// region returns a number that is the same for two open nodes only if a path joins them.
func (f *floor) region(p spot) uint32 { return f.regions[f.run(p)] }

// update brings a floor up to date after its walls have changed in the cells from lo to hi.
func (m *Map) update(f *floor, lo, hi spot) {
	reach := int32(int64(m.radius)/int64(m.cell)) + 2
	for y := max(lo.y-reach, 0); y <= min(hi.y+reach, m.height-1); y++ {
		for x := max(lo.x-reach, 0); x <= min(hi.x+reach, m.width-1); x++ {
			f.closed.put(x, y, f.walls.has(x, y) || m.radius > m.cell/2 && m.crowded(f, spot{x, y}))
		}
	}
	for y := max(lo.y-reach-1, 0); y <= min(hi.y+reach+1, m.height-1); y++ {
		for x := max(lo.x-reach-1, 0); x <= min(hi.x+reach+1, m.width-1); x++ {
			p := spot{x, y}
			stop := !f.open(p) || f.wraps(p, diagonals[0]) || f.wraps(p, diagonals[1]) || f.wraps(p, diagonals[2]) || f.wraps(p, diagonals[3])
			f.stops.put(x, y, stop)
			f.columns.put(y, x, stop)
		}
	}
	f.number()
	f.connect()
}

// crowded reports whether a wall is within the walker's radius of the node p.
func (m *Map) crowded(f *floor, p spot) bool {
	for i, span := range m.footprint {
		y, lo, hi := p.y+m.footprintTop+int32(i), p.x+span.x, p.x+span.y
		if y < 0 || y >= m.height || lo < 0 || hi >= m.width || f.walls.first(lo, hi, y) <= hi {
			return true
		}
	}
	return false
}

// measureFootprint finds the cells that a walker overlaps when it stands on node (0, 0).
func (m *Map) measureFootprint() {
	reach := int32(int64(m.radius)/int64(m.cell)) + 1
	for y := -reach; y <= reach; y++ {
		span := spot{reach, -reach}
		for x := -reach; x <= reach; x++ {
			if m.overlaps(m.place(spot{}), spot{x, y}) {
				span = spot{min(span.x, x), max(span.y, x)}
			}
		}
		if span.x <= span.y {
			m.footprintTop = min(m.footprintTop, y)
			m.footprint = append(m.footprint, span)
		}
	}
}

// number counts the corners and the runs.
func (f *floor) number() {
	words := len(f.closed.words)
	f.cornersBefore, f.runsBefore, f.corners = resize(f.cornersBefore, words), resize(f.runsBefore, words), 0
	var runs uint32
	for i, closed := range f.closed.words {
		f.cornersBefore[i], f.runsBefore[i] = f.corners, runs
		f.corners += uint32(bits.OnesCount64(f.stops.words[i] &^ closed))
		runs += uint32(bits.OnesCount64(f.runStarts(int32(i))))
	}
	f.regions = resize(f.regions, int(runs))
}

// connect finds the regions, by a union-find over the runs that touch from one row to the next.
func (f *floor) connect() {
	for run := range f.regions {
		f.regions[run] = uint32(run)
	}
	root := func(run uint32) uint32 {
		for f.regions[run] != run {
			f.regions[run] = f.regions[f.regions[run]]
			run = f.regions[run]
		}
		return run
	}
	stride := f.closed.stride
	for i := stride; i < int32(len(f.closed.words)); i++ {
		both := ^f.closed.words[i] &^ f.closed.words[i-stride]
		for starts := both &^ (both << 1); starts != 0; starts &= starts - 1 {
			p := spot{i%stride*64 + int32(bits.TrailingZeros64(starts)), i / stride}
			a, b := root(f.run(p)), root(f.run(spot{p.x, p.y - 1}))
			f.regions[max(a, b)] = min(a, b)
		}
	}
	for run, parent := range f.regions { // a parent comes first, so it already names its root
		f.regions[run] = f.regions[parent]
	}
}

// gap returns how many nodes follow p along a row or a column, before a corner or a closed one.
func (f *floor) gap(p, d spot) int32 {
	if d.y == 0 {
		return f.stops.gap(p.x, p.y, d.x)
	}
	return f.columns.gap(p.y, p.x, d.y)
}

// neighbours appends the corners that the open node p reaches directly: each shortest eight-way
// path to one of them is free, and passes no other corner. So the straight line is free too.
// Every shortest path is a chain of such moves (Uras, Koenig and Hernández, "Subgoal Graphs for
// Optimal Pathfinding in Eight-Neighbor Grids", 2013).
func (f *floor) neighbours(dst []spot, p spot) []spot {
	var gaps [len(sides)]int32
	for i, d := range sides {
		gaps[i] = f.gap(p, d)
		dst = f.appendIfOpen(dst, p, d, gaps[i]+1)
	}
	for i, d := range diagonals {
		// Between the diagonal and each side next to it is a wedge, which only narrows.
		a, b := sides[i], sides[(i+1)%4]
		widthA, widthB := gaps[i], gaps[(i+1)%4]
		for q := p; f.canMove(q, d); {
			q = q.add(d)
			if f.stops.has(q.x, q.y) {
				dst = append(dst, q)
				break
			}
			if gap := f.gap(q, a); gap < widthA {
				dst, widthA = f.appendIfOpen(dst, q, a, gap+1), gap
			}
			if gap := f.gap(q, b); gap < widthB {
				dst, widthB = f.appendIfOpen(dst, q, b, gap+1), gap
			}
		}
	}
	return dst
}

func (f *floor) appendIfOpen(dst []spot, p, d spot, moves int32) []spot {
	if q := (spot{p.x + d.x*moves, p.y + d.y*moves}); f.open(q) {
		return append(dst, q)
	}
	return dst
}

// entrances appends the corners by which a path from the open node p joins the others.
func (f *floor) entrances(dst []spot, p spot) []spot {
	if f.stops.has(p.x, p.y) {
		return append(dst, p)
	}
	return f.neighbours(dst, p)
}

// times returns n cells, or n of any other length.
func times(length fixed.Num, n int32) fixed.Num { return fixed.Num(int64(length) * int64(n)) }
