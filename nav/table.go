package nav

import (
	"math"
	"slices"
)

// maxTabled is the most corners for which a graph has a table, which then takes up to 1.2 MB.
const maxTabled = 768

// newTable returns the distance between every two corners of a graph, or nil if one is too great.
func (g *graph) newTable(contracted []uint32) []uint16 {
	n := len(g.corners) - 1
	table, distances := make([]uint16, 0, n*n), make([]uint32, n)
	var open buckets
	for from := range distances {
		for c := range distances {
			distances[c] = far
		}
		distances[from] = 0
		open.push(0, uint32(from))
		g.spread(distances, &open, contracted)
		for _, distance := range distances {
			if distance > math.MaxUint16 && distance < far {
				return nil
			}
			table = append(table, uint16(distance))
		}
	}
	return slices.Clip(table)
}

// lookUp does the work of run for a graph that has a table. It finds the best corners at which to
// join and to leave the graph, and then takes the edges that keep to that distance.
func (s *search) lookUp() (whole bool) {
	g, n := s.graph, s.floor.corners
	s.spots = s.floor.entrances(s.spots[:0], s.start)
	s.route = s.floor.entrances(s.route[:0], s.goal)
	best, at, last := none, none, none
	for _, p := range s.spots {
		a, before := s.floor.corner(p), s.start.octile(p)
		for _, q := range s.route {
			b := s.floor.corner(q)
			if length := before + uint32(g.table[a*n+b]) + q.octile(s.goal); length < best {
				best, at, last = length, a, b
			}
		}
	}
	s.route = append(s.route[:0], s.start)
	for best != none && s.steps > 0 && !whole {
		s.steps--
		s.route, whole = append(s.route, g.corners[at].spot()), at == last
		rest := g.table[last*n:][:n]
		for _, e := range g.edgesOf(at) {
			if e.length+uint32(rest[e.to]) == uint32(rest[at]) {
				at = e.to
				break
			}
		}
	}
	if whole {
		s.route = append(s.route, s.goal)
	}
	return whole
}
