package nav

import (
	"math/bits"
	"slices"
)

const (
	none      = ^uint32(0) // no corner, or no distance
	landmarks = 11
)

// A graph joins a floor's corners, and holds what makes a search over them short.
//
// Most corners are contracted: taken out one after another, with shortcuts between their
// neighbours that keep every distance the same (Geisberger and others, "Contraction Hierarchies",
// 2008). That stops where it would be slow, and the rest of the corners are the core. A corner
// keeps its edges only to those that outlasted it, so a shortest path climbs from each of its ends,
// and may cross the core between them.
//
// The distances from a few far corners, the landmarks, lead the search through the core: a path
// cannot be shorter than the difference between its ends' distances from any of them (Goldberg and
// Harrelson, "Computing the Shortest Path", 2005).
//
// A graph with few corners has a table of all their distances in place of both, and needs no search.
type graph struct {
	corners   []corner // and one more, where the last one's edges end
	edges     []edge
	shortcuts []shortcut // the first is not used
	table     []uint16   // by two corners
	cluttered bool       // the core is large
}

// A corner takes half a cache line, since a search spends most of its time waiting for memory.
type corner struct {
	x, y      uint16
	firstEdge uint32
	core      bool
	distances [landmarks]uint16 // from the landmarks of its region; they wrap, every 5,461 cells
}

type edge struct {
	to, length uint32
	via        via
}

// A via is the number of the shortcut that an edge is. It is negative for the other way, and 0 for
// an edge that is a straight line.
type via int32

// A shortcut stands for two edges that meet at a corner.
type shortcut struct {
	x, y          uint16
	first, second via
}

func (c *corner) spot() spot { return spot{int32(c.x), int32(c.y)} }

func (g *graph) edgesOf(c uint32) []edge {
	return g.edges[g.corners[c].firstEdge:g.corners[c+1].firstEdge]
}

// unpack appends the corners that an edge passes between its ends.
func (g *graph) unpack(dst []spot, v via) []spot {
	for v != 0 {
		s := g.shortcuts[max(v, -v)]
		if v < 0 {
			s.first, s.second = -s.second, -s.first
		}
		if s.first != 0 {
			dst = g.unpack(dst, s.first)
		}
		dst, v = append(dst, spot{int32(s.x), int32(s.y)}), s.second
	}
	return dst
}

func newGraph(f *floor) graph {
	g := graph{corners: make([]corner, 0, f.corners+1)}
	for i, stops := range f.stops.words {
		for w := stops &^ f.closed.words[i]; w != 0; w &= w - 1 {
			x, y := int32(i)%f.stops.stride*64+int32(bits.TrailingZeros64(w)), int32(i)/f.stops.stride
			g.corners = append(g.corners, corner{x: uint16(x), y: uint16(y), core: true})
		}
	}
	g.corners = append(g.corners, corner{})
	edges := g.findEdges(f)
	contracted := g.contract(edges)
	g.setEdges(edges)
	if f.corners <= maxTabled {
		g.table = g.newTable(contracted)
	}
	if g.table == nil {
		g.placeLandmarks(f, contracted)
		g.cluttered = len(edges)-len(contracted) > 4096
		return g
	}
	g.shortcuts = nil // they have made the table quick to fill, and are of no more use
	g.setEdges(g.findEdges(f))
	return g
}

// findEdges returns the straight edges of each corner.
func (g *graph) findEdges(f *floor) [][]edge {
	edges := make([][]edge, f.corners)
	var near []spot
	var pool []edge
	for c := range edges {
		p := g.corners[c].spot()
		near = f.neighbours(near[:0], p)
		if len(pool) < len(near) {
			pool = make([]edge, len(near)+4096)
		}
		edges[c], pool = pool[:len(near):len(near)], pool[len(near):]
		for i, q := range near {
			edges[c][i] = edge{to: f.corner(q), length: p.octile(q)}
		}
	}
	return edges
}

func (g *graph) setEdges(edges [][]edge) {
	g.edges = slices.Concat(edges...)
	for c := range edges {
		g.corners[c+1].firstEdge = g.corners[c].firstEdge + uint32(len(edges[c]))
	}
}

// placeLandmarks gives each region its landmarks. Each is the corner furthest from those before it.
func (g *graph) placeLandmarks(f *floor, contracted []uint32) {
	n := len(g.corners) - 1
	regions, nearest, distances := make([]uint32, n), make([]uint32, n), make([]uint32, n)
	for c := range regions {
		regions[c], nearest[c] = f.region(g.corners[c].spot()), none
	}
	furthest := make([]uint32, len(f.regions))
	var open buckets
	for landmark := range landmarks {
		for region := range furthest {
			furthest[region] = none
		}
		for c, region := range regions {
			distances[c] = none
			if furthest[region] == none || nearest[c] > nearest[furthest[region]] {
				furthest[region] = uint32(c)
			}
		}
		for _, c := range furthest {
			if c != none {
				distances[c] = 0
				open.push(0, c)
			}
		}
		g.spread(distances, &open, contracted)
		for c, distance := range distances {
			g.corners[c].distances[landmark], nearest[c] = uint16(distance), min(nearest[c], distance)
		}
	}
}

// spread finds every corner's distance from those that are open: by Dijkstra's algorithm up to the
// core and across it, and then down again, from the last corner that was contracted to the first.
func (g *graph) spread(distances []uint32, open *buckets, contracted []uint32) {
	for bucket := uint32(0); int(bucket) < len(open.last); bucket++ {
		for i := open.last[bucket]; i != 0; i = open.entries[i-1].before {
			c := open.entries[i-1].corner
			distance := distances[c]
			if distance/straight != bucket {
				continue
			}
			for _, e := range g.edgesOf(c) {
				if known, next := distances[e.to], distance+e.length; next < known {
					distances[e.to] = next
					if next/straight != known/straight {
						open.push(next, e.to)
					}
				}
			}
		}
	}
	open.last, open.entries = open.last[:0], open.entries[:0]
	for _, c := range slices.Backward(contracted) {
		for _, e := range g.edgesOf(c) {
			distances[c] = min(distances[c], distances[e.to]+e.length)
		}
	}
}

// buckets hold corners by their distance in whole cells. No edge is shorter than a cell, so the
// corners of one bucket cannot shorten each other's paths, and may be taken in any order.
type buckets struct {
	last    []uint32 // by bucket: its latest entry, counted from 1
	entries []bucketEntry
}

type bucketEntry struct{ corner, before uint32 }

func (b *buckets) push(distance, corner uint32) {
	bucket := int(distance / straight)
	for len(b.last) <= bucket {
		b.last = append(b.last, 0)
	}
	b.entries = append(b.entries, bucketEntry{corner, b.last[bucket]})
	b.last[bucket] = uint32(len(b.entries))
}
