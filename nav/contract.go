package nav

import "slices"

// Contraction stops at corners with more edges than maxDegree, or when it has looked at effort edges
// for each corner. Beyond that a map takes longer to make, and its queries are no faster.
const (
	maxDegree = 12
	effort    = 120
)

// A contractor takes corners out of a graph, and adds the shortcuts that keep its distances.
type contractor struct {
	*graph
	edges   [][]edge  // by corner; those of one that is taken out no longer change
	lengths []uint32  // by corner: of the edge to it from the one being looked at, or far
	needed  [][2]edge // by plan: the pairs of a corner's edges that need a shortcut
	work    int64     // edges looked at
}

// far is longer than any path, and can be added to one.
const far = 1 << 31

// contract takes out the corners for which that is cheap, and returns them in order. It works in
// rounds. No round takes two neighbours, which keeps the climb from any corner short.
func (g *graph) contract(edges [][]edge) (order []uint32) {
	g.shortcuts = make([]shortcut, 1)
	k := contractor{graph: g, edges: edges, lengths: slices.Repeat([]uint32{far}, len(edges))}
	left := make([]uint32, len(edges))
	for c := range left {
		left[c] = uint32(c)
	}
	changed, refused := make([]int32, len(edges)), make([]bool, len(edges)) // by corner: in which round; since then
	budget := effort * int64(len(edges)+1000)
	for round, degree := int32(1), 2; degree <= maxDegree && k.work < budget; round++ {
		kept := left[:0]
		for _, c := range left {
			if changed[c] == round || refused[c] || len(edges[c]) > degree || k.work >= budget {
				kept = append(kept, c)
				continue
			}
			if !k.plan(c) {
				kept, refused[c] = append(kept, c), true
				continue
			}
			k.takeOut(c)
			order = append(order, c)
			for _, e := range edges[c] {
				changed[e.to], refused[e.to] = round, false
			}
		}
		if taken := len(left) - len(kept); taken <= len(left)/16 {
			degree += 1 + degree/4
		}
		left = kept
	}
	return order
}

// plan finds the shortcuts that must stand in for a corner, and gives up if they outnumber its edges.
// Two neighbours need none if they have another path of one or two edges that is no longer.
func (k *contractor) plan(c uint32) bool {
	k.needed = k.needed[:0]
	around := k.edges[c]
	for i, a := range around[:max(len(around)-1, 0)] {
		for _, e := range k.edges[a.to] {
			k.lengths[e.to] = e.length
		}
		k.lengths[c] = far
		for _, b := range around[i+1:] {
			if !k.within(b.to, a.length+b.length) {
				k.needed = append(k.needed, [2]edge{a, b})
			}
		}
		for _, e := range k.edges[a.to] {
			k.lengths[e.to] = far
		}
		k.work += int64(len(k.edges[a.to]))
		if len(k.needed) > len(around) {
			return false
		}
	}
	return true
}

// within reports whether one or two edges, of at most a length in all, lead from the corner being looked at to c.
func (k *contractor) within(c, length uint32) bool {
	if k.lengths[c] <= length {
		return true
	}
	k.work += int64(len(k.edges[c]))
	for _, e := range k.edges[c] {
		if k.lengths[e.to]+e.length <= length {
			return true
		}
	}
	return false
}

// takeOut replaces the edges to a corner by the shortcuts that plan has found.
func (k *contractor) takeOut(c uint32) {
	for _, e := range k.edges[c] {
		k.unlink(e.to, c)
	}
	k.corners[c].core = false
	for _, pair := range k.needed {
		a, b, v := pair[0], pair[1], via(len(k.shortcuts))
		k.shortcuts = append(k.shortcuts, shortcut{k.corners[c].x, k.corners[c].y, -a.via, b.via})
		k.unlink(a.to, b.to)
		k.unlink(b.to, a.to)
		k.edges[a.to] = append(k.edges[a.to], edge{b.to, a.length + b.length, v})
		k.edges[b.to] = append(k.edges[b.to], edge{a.to, a.length + b.length, -v})
	}
}

func (k *contractor) unlink(from, to uint32) {
	edges := k.edges[from]
	for i, e := range edges {
		if e.to == to {
			edges[i] = edges[len(edges)-1]
			k.edges[from] = edges[:len(edges)-1]
			return
		}
	}
}
