package nav

import "github.com/instep/instep/fixed"

// A Flow leads any number of walkers to one goal, each for much less than the cost of a path. It
// spreads outwards from the goal, as far in one tick as the game lets it. Keep it in the state: it
// takes a byte for each cell of its map. The zero Flow leads nowhere.
type Flow struct {
	from, to fixed.Vec2 // as given to Aim
	goal     end
	edition  uint64 // of the map

	// Each node has its distance from the goal, modulo 255 and plus 1, or 0 if the flow has not come
	// to it. That is enough, since it is only compared with those of neighbours, which differ little.
	marks []uint8
	open  heap // of nodes, by distance
}

var moves = [8]spot{{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}}

func markOf(distance uint32) uint8 { return uint8(distance%255 + 1) }

// fall returns by how much the distance marked b is less than that marked a.
func fall(a, b uint8) int32 { return (int32(a)-int32(b)+255+127)%255 - 127 }

// Aim starts the flow anew, for the goal to. If that cannot be reached from the place from, where
// any one of the walkers may be, the flow leads as near to it as it can. Call [Flow.Spread] next.
func (f *Flow) Aim(m *Map, from, to fixed.Vec2) {
	f.from, f.to, f.edition, f.goal = from, to, m.edition, end{at: m.local(from)}
	f.marks, f.open.n = resize(f.marks, int(m.width*m.height)), 0
	clear(f.marks)
	start, ok := m.start(m.local(from))
	if !ok {
		return
	}
	f.goal = m.goal(m.local(to), m.floor.region(start.node))
	i := f.goal.node.y*m.width + f.goal.node.x
	f.marks[i] = markOf(0)
	f.open.push(0, uint32(i))
}

// Goal returns where the flow leads.
func (f *Flow) Goal(m *Map) fixed.Vec2 { return f.goal.at.Add(m.origin) }

// Spread extends the flow, and reports whether it now covers all that it can. It takes what it
// spends from steps, about one for each cell, and stops when none are left. Call it each tick: it
// costs nothing once the flow is whole, and starts it anew if the map's blocks have changed.
func (f *Flow) Spread(m *Map, steps *int) (whole bool) {
	if len(f.marks) > 0 && !f.suits(m) {
		f.Aim(m, f.from, f.to)
	}
	for ; f.open.n > 0 && *steps > 0; *steps-- {
		distance, item := f.open.pop()
		i := int32(item)
		if f.marks[i] != markOf(distance) {
			continue // a shorter path came later
		}
		p := spot{i % m.width, i / m.width}
		for _, d := range moves {
			next, j := distance+d.octile(spot{}), i+d.y*m.width+d.x
			if (f.marks[j] == 0 || fall(f.marks[j], markOf(next)) > 0) && m.floor.canMove(p, d) {
				f.marks[j] = markOf(next)
				f.open.push(next, uint32(j))
			}
		}
	}
	if f.open.n == 0 {
		f.open.keys = f.open.keys[:0]
	}
	return f.open.n == 0
}

func (f *Flow) suits(m *Map) bool {
	return f.edition == m.edition && len(f.marks) == int(m.width*m.height) && len(f.marks) > 0
}

// Next returns the place for which a walker should head: the goal, or one a few cells along the
// way, to which it can go straight. If the flow has not come to the walker, or never will, it
// returns the walker's own place and false.
func (f *Flow) Next(m *Map, walker fixed.Vec2) (next fixed.Vec2, ok bool) {
	at := m.local(walker)
	start, ok := m.start(at)
	if !ok || !f.suits(m) || f.marks[start.node.y*m.width+start.node.x] == 0 {
		return walker, false
	}
	if start.at != at {
		return start.at.Add(m.origin), true
	}
	var ahead [9]fixed.Vec2
	n, p := 0, start.node
	for ; n < len(ahead); n++ {
		ahead[n] = m.place(p)
		if p == f.goal.node && n+1 < len(ahead) {
			ahead[n+1] = f.goal.at
			n += 2
			break
		}
		p = f.descend(m, p, start.node)
	}
	n--
	for n > 0 && !m.clear(at, ahead[n]) {
		n = n * 2 / 3
	}
	return ahead[n].Add(m.origin), true
}

// descend returns the neighbour of p that is on a shortest path. If there are several, it takes the
// one nearest to the straight line from a start to the goal.
func (f *Flow) descend(m *Map, p, start spot) spot {
	i, line := p.y*m.width+p.x, spot{f.goal.node.x - start.x, f.goal.node.y - start.y}
	best, least := p, int32(1<<31-1)
	for _, d := range moves {
		mark := f.marks[i+d.y*m.width+d.x]
		if mark == 0 || fall(f.marks[i], mark) < int32(d.octile(spot{})) || !m.floor.canMove(p, d) {
			continue
		}
		q := p.add(d)
		off := (q.x-start.x)*line.y - (q.y-start.y)*line.x
		if max(off, -off) < least {
			best, least = q, max(off, -off)
		}
	}
	return best
}
