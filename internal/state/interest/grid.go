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
//
// Rebuilding is the only work that grows with the world. So a grid holds only the numbers
// of rows, and leaves their positions and IDs in the table.
type grid struct {
	table    *schema.Node
	offset   uintptr // of the table in the state
	position *schema.Node
	at       uintptr // the offset of the position in a row
	reach    float64 // the tag's distance
	shift    uint    // a cell's side is 1<<shift, in the raw units of a fixed.Num

	axis   int    // the second axis of the cells; the first is X
	stride uint64 // between the buckets of two cells that are neighbours on that axis
	slots  schema.Slots
	bucket []uint32 // by slot
	ends   []int32  // by bucket, where its part of sorted ends
	sorted []int32  // the slots, by bucket. Those of removed rows are left for choose to skip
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

// coordinate returns the raw value of one axis of the position in a slot.
func (g *grid) coordinate(slot, axis int) int64 {
	return *(*int64)(unsafe.Add(g.slots.Row(slot), g.at+8*uintptr(axis)))
}

func (g *grid) bucketOf(cellX, cellY int64) uint32 {
	return uint32(uint64(cellX)+uint64(cellY)*g.stride) & uint32(len(g.ends)-1)
}

// index sorts the table's rows into buckets, by counting.
func (g *grid) index(s *schema.State) {
	g.slots = g.table.Slots(unsafe.Add(s.Ptr, g.offset))
	n := g.slots.Len()
	buckets := 1 << bits.Len(uint(n/4))
	g.ends, g.bucket, g.sorted = resize(g.ends, buckets), resize(g.bucket, n), resize(g.sorted, n)
	// Steps of the golden ratio spread the lines of cells evenly over the buckets.
	g.axis, g.stride = g.widerAxis(), uint64(float64(buckets)/math.Phi)|1

	// The loops work on copies of the fields, which stay in registers.
	slots, bucket, ends, sorted := g.slots, g.bucket, g.ends, g.sorted
	atX, atY, shift := g.at, g.at+8*uintptr(g.axis), g.shift&63
	clear(ends)
	for slot := range bucket {
		row := slots.Row(slot)
		b := g.bucketOf(*(*int64)(unsafe.Add(row, atX))>>shift, *(*int64)(unsafe.Add(row, atY))>>shift)
		bucket[slot] = b
		ends[b]++
	}
	start := int32(0)
	for b, count := range ends {
		ends[b], start = start, start+count
	}
	for slot, b := range bucket {
		sorted[ends[b]] = int32(slot)
		ends[b]++
	}
}

// widerAxis returns Y or Z, whichever a sample of the rows is spread along. The other one is "up".
func (g *grid) widerAxis() int {
	if g.position.Kind == schema.Vec2 {
		return 1
	}
	var spread [3]float64
	for i := 0; i < g.slots.Len(); i += 1 + g.slots.Len()/32 {
		for axis := 1; axis <= 2; axis++ {
			spread[axis] += math.Abs(float64(g.coordinate(i, axis)) - float64(g.coordinate(0, axis)))
		}
	}
	if spread[2] > spread[1] {
		return 2
	}
	return 1
}

// in returns the slots in a cell, among those of other cells that share its bucket.
func (g *grid) in(cellX, cellY int64) []int32 {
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

// around appends the slots in the cells that a circle's bounding square touches.
func (g *grid) around(slots []int32, x, y, radius float64) []int32 {
	firstX, lastX := g.cells(x, radius)
	firstY, lastY := g.cells(y, radius)
	for cellY := firstY; cellY <= lastY; cellY++ {
		for cellX := firstX; cellX <= lastX; cellX++ {
			slots = append(slots, g.in(cellX, cellY)...)
		}
	}
	return slots
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// A chooser picks the rows that a team can see. It holds only scratch memory.
//
// In a large table, each row and each ID that it reads is likely to miss the cache. So it
// fetches them in loops that do nothing else, where the processor waits for many at once.
type chooser struct {
	eyes       []Point  // the positions that the team owns
	near, kept []uint64 // a bit for each slot: within reach; within reach and its margin
	slots      []int32
	xs         []int64 // by element of slots
	chosen     []schema.Row
}

// choose returns the rows within reach of an eye, and those of sight that are still
// within the margin. It sets sight to their IDs. The result is good until the next call.
func (c *chooser) choose(g *grid, sight *[]uint32) []schema.Row {
	words := (g.slots.Len() + 63) / 64
	c.near, c.kept = resize(c.near, words), resize(c.kept, words)
	clear(c.near)
	clear(c.kept)
	for i := range c.eyes {
		c.mark(g, &c.eyes[i])
	}
	table, slots := g.slots, c.slots[:0]
	for w, left := range c.kept {
		for ; left != 0; left &= left - 1 {
			if slot := 64*w + bits.TrailingZeros64(left); table.Live(slot) {
				slots = append(slots, int32(slot))
			}
		}
	}
	rows := resize(c.chosen, len(slots))
	for i, slot := range slots {
		rows[i].ID = table.ID(int(slot))
	}
	before, chosen := *sight, rows[:0]
	for i, slot := range slots {
		id := rows[i].ID
		for len(before) > 0 && before[0] < id {
			before = before[1:]
		}
		if len(before) > 0 && before[0] == id || c.near[slot>>6]>>(slot&63)&1 == 1 {
			chosen = append(chosen, schema.Row{ID: id, Ptr: table.Row(int(slot))})
		}
	}
	*sight = (*sight)[:0]
	for _, row := range chosen {
		*sight = append(*sight, row.ID)
	}
	c.slots, c.chosen = slots, chosen
	return chosen
}

// mark sets the bits of the rows around one eye.
func (c *chooser) mark(g *grid, eye *Point) {
	from, outer := *eye, keepFactor*g.reach
	table, at, slots := g.slots, g.at, g.around(c.slots[:0], from[0], from[g.axis], outer)
	xs := resize(c.xs, len(slots))
	for i, slot := range slots {
		xs[i] = *(*int64)(unsafe.Add(table.Row(int(slot)), at))
	}
	const unit = 1 / float64(fixed.One)
	near, kept, deep := c.near, c.kept, g.position.Kind == schema.Vec3
	for i, slot := range slots {
		p := unsafe.Add(table.Row(int(slot)), at)
		x, y := float64(xs[i])*unit-from[0], float64(*(*int64)(unsafe.Add(p, 8)))*unit-from[1]
		d := x*x + y*y
		if deep {
			z := float64(*(*int64)(unsafe.Add(p, 16)))*unit - from[2]
			d += z * z
		}
		near[slot>>6] |= oneIf(d <= g.reach*g.reach) << (slot & 63)
		kept[slot>>6] |= oneIf(d <= outer*outer) << (slot & 63)
	}
	c.slots, c.xs = slots, xs
}

// oneIf compiles to no branch. A branch on a row's distance would often be mispredicted.
func oneIf(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
