package interest

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

// keepFactor is how much further than its table's distance a row may be and stay in sight.
const keepFactor = 1.25

// A grid finds the rows of one table by position. It is rebuilt for each state, once
// for all seats. Its square cells are folded into a list about as long as the table,
// so it needs no bounds of the world.
type grid struct {
	table    *schema.Node
	offset   uintptr // of the table in the state
	position *schema.Node
	at       uintptr // the offset of the position in a row
	reach    float64 // the tag's distance
	shift    uint    // a cell's side is 1<<shift, in the raw units of a fixed.Num

	axis   int          // the second axis of the cells; the first is X
	stride uint64       // between the buckets of two cells that are neighbours on that axis
	rows   []schema.Row // in order of ID
	bucket []uint32     // by row
	ends   []int32      // by bucket, where its part of sorted ends
	sorted []entry      // by bucket
}

// An entry repeats a row's position, so that a search reads neighbouring memory and not rows all over the table.
type entry struct {
	at  Point
	row int32 // its index
}

func newGrids(root *schema.Node) (grids []grid) {
	root.Places(0, func(n *schema.Node, offset uintptr) bool {
		if n.Near > 0 {
			g := grid{table: n, offset: offset, reach: float64(n.Near) / float64(fixed.One)}
			g.position, g.at = n.Elem.PositionIn()
			g.shift = uint(bits.Len64(uint64(n.Near))) - 1
			grids = append(grids, g)
		}
		return n.Has&schema.TagNear != 0
	})
	return grids
}

// coordinate returns the raw value of one axis of a row's position.
func (g *grid) coordinate(row unsafe.Pointer, axis int) int64 {
	return *(*int64)(unsafe.Add(row, g.at+8*uintptr(axis)))
}

func (g *grid) bucketOf(cellX, cellY int64) uint32 {
	return uint32(uint64(cellX)+uint64(cellY)*g.stride) & uint32(len(g.ends)-1)
}

// index sorts the table's rows into buckets, by counting.
func (g *grid) index(s *schema.State) {
	g.rows = g.rows[:0]
	c := g.table.Rows(unsafe.Add(s.Ptr, g.offset))
	for c.Next() {
		g.rows = append(g.rows, schema.Row{ID: c.ID, Ptr: c.Ptr})
	}
	n := len(g.rows)
	buckets := 1 << bits.Len(uint(n/4))
	g.ends, g.bucket, g.sorted = resize(g.ends, buckets), resize(g.bucket, n), resize(g.sorted, n)
	clear(g.ends)
	// Steps of the golden ratio spread the lines of cells evenly over the buckets.
	g.axis, g.stride = g.widerAxis(), uint64(float64(buckets)/math.Phi)|1
	for i, row := range g.rows {
		b := g.bucketOf(g.coordinate(row.Ptr, 0)>>g.shift, g.coordinate(row.Ptr, g.axis)>>g.shift)
		g.bucket[i] = b
		g.ends[b]++
	}
	start := int32(0)
	for b, count := range g.ends {
		g.ends[b], start = start, start+count
	}
	for i, b := range g.bucket {
		g.sorted[g.ends[b]] = entry{PointAt(g.position, unsafe.Add(g.rows[i].Ptr, g.at)), int32(i)}
		g.ends[b]++
	}
}

// widerAxis returns Y or Z, whichever a sample of the rows is spread along. The other one is "up".
func (g *grid) widerAxis() int {
	if g.position.Kind == schema.Vec2 {
		return 1
	}
	var spread [3]float64
	for i := 0; i < len(g.rows); i += 1 + len(g.rows)/32 {
		for axis := 1; axis <= 2; axis++ {
			spread[axis] += math.Abs(float64(g.coordinate(g.rows[i].Ptr, axis)) - float64(g.coordinate(g.rows[0].Ptr, axis)))
		}
	}
	if spread[2] > spread[1] {
		return 2
	}
	return 1
}

// in returns the rows in a cell, among those of other cells that share its bucket.
func (g *grid) in(cellX, cellY int64) []entry {
	b := g.bucketOf(cellX, cellY)
	if b == 0 {
		return g.sorted[:g.ends[0]]
	}
	return g.sorted[g.ends[b-1]:g.ends[b]]
}

// cells returns the first and last cell on one axis that are within a distance of a value.
func (g *grid) cells(center, distance float64) (first, last int64) {
	side := float64(uint64(1)<<g.shift) / float64(fixed.One)
	return int64(math.Floor((center - distance) / side)), int64(math.Floor((center + distance) / side))
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// A chooser picks the rows that a team can see. It holds only scratch memory.
type chooser struct {
	eyes       []Point  // the positions that the team owns
	near, edge []uint64 // a bit for each row: within reach; within the margin beyond it
	chosen     []schema.Row
}

// choose returns the rows within reach of an eye, and those of sight that are still
// within the margin. It sets sight to their IDs. The result is good until the next call.
func (c *chooser) choose(g *grid, sight *[]uint32) []schema.Row {
	words := (len(g.rows) + 63) / 64
	c.near, c.edge = resize(c.near, words), resize(c.edge, words)
	clear(c.near)
	clear(c.edge)
	for i := range c.eyes {
		c.mark(g, &c.eyes[i])
	}
	c.chosen = c.chosen[:0]
	before := *sight
	for w, near := range c.near {
		for left := near | c.edge[w]; left != 0; left &= left - 1 {
			bit := bits.TrailingZeros64(left)
			row := g.rows[64*w+bit]
			for len(before) > 0 && before[0] < row.ID {
				before = before[1:]
			}
			if near>>bit&1 == 1 || len(before) > 0 && before[0] == row.ID {
				c.chosen = append(c.chosen, row)
			}
		}
	}
	*sight = (*sight)[:0]
	for _, row := range c.chosen {
		*sight = append(*sight, row.ID)
	}
	return c.chosen
}

// mark sets the bits of the rows around one eye.
func (c *chooser) mark(g *grid, eye *Point) {
	from := *eye
	if g.position.Kind == schema.Vec2 {
		from[2] = 0
	}
	outer := keepFactor * g.reach
	firstX, lastX := g.cells(from[0], outer)
	firstY, lastY := g.cells(from[g.axis], outer)
	for y := firstY; y <= lastY; y++ {
		for x := firstX; x <= lastX; x++ {
			entries := g.in(x, y)
			for i := range entries {
				e := &entries[i]
				word, bit := e.row>>6, uint64(1)<<(e.row&63)
				if d := from.DistanceSquared(&e.at); d <= g.reach*g.reach {
					c.near[word] |= bit
				} else if d <= outer*outer {
					c.edge[word] |= bit
				}
			}
		}
	}
}
