package geom

import (
	"math/bits"
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

const (
	leafSize  = 4  // the most items under a node that has no children
	indexBits = 24 // of an entry of tree.order, which limits the number of items
	curveBits = 20 // of each coordinate on the Hilbert curve

	// MaxShapes is the most shapes that a Static or a Dynamic can hold.
	MaxShapes = 1 << indexBits
)

// A tree is a bounding volume hierarchy in flat slices. The items are sorted along a Hilbert curve,
// which keeps neighbours together. Each node covers a run of them, and its children cover the two
// halves of that run. The tree only saves work: no result depends on its form.
type tree struct {
	items   []item
	corners []fixed.Vec2 // of all items
	order   []uint64     // for each item in the tree, its place on the curve above its index
	nodes   []rect       // node i has the children 2i+1 and 2i+2
}

type item struct {
	bounds     rect
	radius     fixed.Num
	id         instep.ID
	start, end uint32 // in tree.corners
}

func (t *tree) add(id instep.ID, s Shape) {
	if len(t.items) == MaxShapes {
		panic("geom: more than MaxShapes shapes: merge them, or call Dynamic.Reset at the start of each tick")
	}
	c, start := s.convex(), len(t.corners)
	t.corners = append(t.corners, c.corners...)
	t.items = append(t.items, item{c.bounds(), c.radius, id, uint32(start), uint32(len(t.corners))})
}

func (t *tree) shape(it *item) convex { return convex{t.corners[it.start:it.end], it.radius} }

func (t *tree) sorted(i int) *item { return &t.items[t.order[i]%MaxShapes] }

// build puts all items into the tree. There must be at least one.
func (t *tree) build() {
	all := t.items[0].bounds
	for i := range t.items {
		all = all.union(t.items[i].bounds)
	}
	shift := max(bits.Len64(uint64(all.size().X|all.size().Y))-curveBits, 0)
	t.order = t.order[:0]
	for i := range t.items {
		p := t.items[i].bounds.center().Sub(all.lo)
		t.order = append(t.order, hilbert(uint32(p.X>>shift), uint32(p.Y>>shift))<<indexBits|uint64(i))
	}
	slices.Sort(t.order)

	nodes := 2<<bits.Len(uint((len(t.items)-1)/leafSize)) - 1
	t.nodes = slices.Grow(t.nodes[:0], nodes)[:nodes]
	t.fit(0, 0, len(t.order))
}

// fit sets the bounds of a node, which covers order[lo:hi], and of all below it.
func (t *tree) fit(node, lo, hi int) rect {
	r := t.sorted(lo).bounds
	if hi-lo <= leafSize {
		for i := lo + 1; i < hi; i++ {
			r = r.union(t.sorted(i).bounds)
		}
	} else {
		mid := (lo + hi) / 2
		r = t.fit(2*node+1, lo, mid).union(t.fit(2*node+2, mid, hi))
	}
	t.nodes[node] = r
	return r
}

// hilbert returns how far along the Hilbert curve a cell lies.
func hilbert(x, y uint32) (place uint64) {
	for bit := curveBits - 1; bit >= 0; bit-- {
		right, up := x>>bit&1, y>>bit&1
		place = place<<2 | uint64(3*right^up)
		// The curve is turned in the two lower quarters, and mirrored too in the lower right one.
		mirror, swap := -(right &^ up), (x^y)&(up-1)
		x, y = x^swap^mirror, y^swap^mirror
	}
	return place
}

// A gauge returns at most the distance to anything inside a rect.
type gauge func(rect) fixed.Num

// A visitor looks at an item, and returns the limit for the rest of the search.
type visitor func(*item) fixed.Num

// search visits the items that are within a limit of something, nearer nodes first.
func (t *tree) search(distance gauge, visit visitor, limit fixed.Num) {
	if len(t.order) > 0 {
		limit = t.descend(distance, visit, limit, 0, 0, len(t.order))
	}
	for i := len(t.order); i < len(t.items); i++ { // those added since the build
		if it := &t.items[i]; distance(it.bounds) <= limit {
			limit = visit(it)
		}
	}
}

func (t *tree) descend(distance gauge, visit visitor, limit fixed.Num, node, lo, hi int) fixed.Num {
	if hi-lo <= leafSize {
		for i := lo; i < hi; i++ {
			if it := t.sorted(i); distance(it.bounds) <= limit {
				limit = visit(it)
			}
		}
		return limit
	}
	type child struct {
		node, lo, hi int
		distance     fixed.Num
	}
	mid := (lo + hi) / 2
	near := child{2*node + 1, lo, mid, distance(t.nodes[2*node+1])}
	far := child{2*node + 2, mid, hi, distance(t.nodes[2*node+2])}
	if far.distance < near.distance {
		near, far = far, near
	}
	if near.distance <= limit {
		limit = t.descend(distance, visit, limit, near.node, near.lo, near.hi)
	}
	if far.distance <= limit {
		limit = t.descend(distance, visit, limit, far.node, far.lo, far.hi)
	}
	return limit
}
