package nav

import "slices"

// A frontier is the corners that one search has come to.
type frontier struct {
	// A corner's entry in index counts only if that visit names the corner in turn. So index is
	// never cleared, and may begin with any contents.
	index  []uint32
	visits []visit
	open   heap // of visits
}

type visit struct {
	corner   uint32
	at       spot
	length   uint32 // of the best path to it so far
	estimate uint32 // of the rest of the path
	from     uint32 // the visit before it, or none
	via      via    // as in the edge from there
	done     bool
}

func (f *frontier) reset(corners uint32) {
	f.index, f.visits, f.open.n = resize(f.index, int(corners)), f.visits[:0], 0
}

// find returns the visit to a corner, or nil.
func (f *frontier) find(corner uint32) *visit {
	if i := f.index[corner]; i < uint32(len(f.visits)) && f.visits[i].corner == corner {
		return &f.visits[i]
	}
	return nil
}

// add returns a first visit to a corner, to which no path leads yet.
func (f *frontier) add(corner uint32, at spot, estimate uint32) *visit {
	f.index[corner] = uint32(len(f.visits))
	f.visits = append(f.visits, visit{corner: corner, at: at, length: none, estimate: estimate})
	return &f.visits[len(f.visits)-1]
}

// offer gives a visit another path, which it takes if that is shorter.
func (f *frontier) offer(v *visit, length, from uint32, via via) {
	if length < v.length && !v.done {
		v.length, v.from, v.via = length, from, via
		f.open.push(length+v.estimate, f.index[v.corner])
	}
}

// next returns the most promising visit that is not done, or none if it cannot beat a length.
func (f *frontier) next(best uint32) uint32 {
	for f.open.n > 0 && f.open.least() < best {
		if _, i := f.open.pop(); !f.visits[i].done {
			f.visits[i].done = true
			return i
		}
	}
	return none
}

// trace appends the corners on the way from visit i back to where the search began.
func (f *frontier) trace(dst []spot, g *graph, i uint32) []spot {
	for i != none {
		v := &f.visits[i]
		dst = g.unpack(append(dst, v.at), -v.via)
		i = v.from
	}
	return dst
}

// A search is an A* from one open node to another of its region, over the corners of a floor.
type search struct {
	*Scratch
	floor       *floor
	graph       *graph // nil if none was made for this floor: then edges are found by scanning
	start, goal spot
	steps       int               // left to spend
	hasty       bool              // the result may be 6% longer than the shortest
	least       uint32            // set by run: no path is shorter
	distances   [landmarks]uint16 // of the goal
	fetched     uint32            // never read: see reachEdges
}

// run puts the nodes of a shortest path in route, and reports whether it got to the goal. If the
// steps run out first, the route ends at the corner that seemed nearest.
func (s *search) run() (whole bool) {
	if s.graph != nil && len(s.graph.table) > 0 {
		whole = s.lookUp()
	} else {
		whole = s.explore()
	}
	s.route = slices.Compact(s.route) // an end may be a corner itself
	return whole
}

func (s *search) explore() (whole bool) {
	s.climbFromGoal()
	ahead := &s.forward
	ahead.reset(s.floor.corners)
	s.spots = s.floor.entrances(s.spots[:0], s.start)
	s.reachSpots(s.start, 0, none)
	s.least = far
	for _, v := range ahead.visits {
		s.least = min(s.least, v.length+s.bound(v.corner, v.at))
	}

	best, meeting, closest := none, none, none
	for i := ahead.next(best); i != none && s.steps > 0; i = ahead.next(best) {
		s.steps--
		v := ahead.visits[i]
		if rest := s.backward.find(v.corner); rest != nil && v.length+rest.length < best {
			best, meeting = v.length+rest.length, i
		}
		if closest == none || v.estimate < ahead.visits[closest].estimate {
			closest = i
		}
		if s.graph == nil {
			s.spots = s.floor.neighbours(s.spots[:0], v.at)
			s.reachSpots(v.at, v.length, i)
		} else {
			s.reachEdges(s.graph.edgesOf(v.corner), v.length, i)
		}
	}

	whole = meeting != none
	if !whole {
		meeting = closest
	}
	s.route = append(ahead.trace(s.route[:0], s.graph, meeting), s.start)
	slices.Reverse(s.route)
	if whole {
		rest := s.backward.index[ahead.visits[meeting].corner]
		s.route = append(s.backward.trace(s.route[:len(s.route)-1], s.graph, rest), s.goal)
	}
	return whole
}

// reachEdges offers a path to the corners at the ends of some edges.
func (s *search) reachEdges(edges []edge, length, from uint32) {
	// With no branch between them, the processor fetches all of these from memory at once.
	for _, e := range edges {
		s.fetched += s.forward.index[e.to] + s.graph.corners[e.to].firstEdge
	}
	for _, e := range edges {
		v := s.forward.find(e.to)
		if v == nil {
			at := s.graph.corners[e.to].spot()
			v = s.forward.add(e.to, at, s.estimate(e.to, at))
		}
		s.forward.offer(v, length+e.length, from, e.via)
	}
}

// reachSpots offers the corners in spots a path by way of p.
func (s *search) reachSpots(p spot, length, from uint32) {
	for _, q := range s.spots {
		corner := s.floor.corner(q)
		v := s.forward.find(corner)
		if v == nil {
			v = s.forward.add(corner, q, s.estimate(corner, q))
		}
		s.forward.offer(v, length+p.octile(q), from, 0)
	}
}

// climbFromGoal finds the corners from which the last part of a path can come down to the goal,
// and the goal's distances from the landmarks.
func (s *search) climbFromGoal() {
	back := &s.backward
	back.reset(s.floor.corners)
	s.spots = s.floor.entrances(s.spots[:0], s.goal)
	for _, q := range s.spots {
		back.offer(back.add(s.floor.corner(q), q, 0), s.goal.octile(q), none, 0)
	}
	if s.graph == nil {
		return
	}
	for i := range back.visits {
		v := &back.visits[i]
		for landmark, distance := range &s.graph.corners[v.corner].distances {
			distance += uint16(v.length)
			if i == 0 || int16(distance-s.distances[landmark]) < 0 {
				s.distances[landmark] = distance
			}
		}
	}
	for i := back.next(none); i != none && s.steps > 0; i = back.next(none) {
		v := back.visits[i]
		if s.graph.corners[v.corner].core {
			continue
		}
		s.steps--
		for _, e := range s.graph.edgesOf(v.corner) {
			w := back.find(e.to)
			if w == nil {
				w = back.add(e.to, s.graph.corners[e.to].spot(), 0)
			}
			back.offer(w, v.length+e.length, i, e.via)
		}
	}
}

// allow returns a length plus 1.76%, which is the most by which a path may exceed the shortest.
func allow(length uint32) uint32 { return length + length>>6 + length>>9 }

// estimate returns a little more than the least length from a corner to the goal. The excess spares
// the search most of the paths that are about as good as each other, and it is also the most by
// which the result can be longer than the shortest.
func (s *search) estimate(corner uint32, at spot) uint32 {
	bound := s.bound(corner, at)
	if s.hasty {
		return bound + bound>>4
	}
	return allow(bound)
}

// bound returns a length that no path from a corner to the goal can beat.
func (s *search) bound(corner uint32, at spot) uint32 {
	bound := int32(at.octile(s.goal))
	if s.graph != nil {
		for landmark, distance := range &s.graph.corners[corner].distances {
			d := int32(int16(distance - s.distances[landmark]))
			bound = max(bound, d, -d)
		}
	}
	return uint32(bound)
}
