package nav

import "github.com/instep/instep/fixed"

// A body is a walker during one tick.
type body struct {
	Walker
	square  spot   // of the spatial hash
	next    uint32 // in its bucket, counted from 1
	heading fixed.Vec2
	pace    fixed.Num  // how far it would go if it were alone
	swerve  fixed.Num  // to the left, over its pace
	to      fixed.Vec2 // where it will be
	crowded bool       // it touches one that rests on its goal, or between it and its goal
}

// A walker's delay grows by radiusTime while it stands for as long as its own radius takes to walk.
const (
	radiusTime   = 64
	settleDelay  = 2 * radiusTime  // from here it rests against those who have taken its goal
	squeezeDelay = 24 * radiusTime // from here it begins to squeeze past those who are in its way
	fullDelay    = 96 * radiusTime // and here they no longer stop it
)

func (m *Map) newBody(w *Walker) body {
	b := body{Walker: *w}
	b.Arrived = w.Arrived && w.restGoal == hashOf(w.Goal)
	b.Pos, b.Goal, b.Speed = m.local(w.Pos), m.local(w.Goal), w.Speed.Clamp(0, maxExtent)
	way := m.local(w.Next).Sub(b.Pos)
	b.heading, b.pace = way.Unit(), min(way.Len(), b.Speed)
	b.Next, b.to = b.Pos.Add(way), b.Pos
	return b
}

// impatience returns how far a body is ready to squeeze, from 0 to 1.
func (b *body) impatience() fixed.Num {
	if b.Arrived || b.delay <= squeezeDelay {
		return 0
	}
	return fixed.Ratio(int64(min(b.delay, fullDelay)-squeezeDelay), fullDelay-squeezeDelay)
}

// notice makes a body swerve from another that is ahead of it and is not going its way.
func (b *body) notice(other *body, radius fixed.Num) {
	to := other.Pos.Sub(b.Pos)
	b.crowded = b.crowded || b.keptOffBy(other, radius)
	ahead, aside := b.heading.Dot(to), b.heading.Cross(to)
	oncoming := !other.Arrived && other.Speed > 0
	if ahead <= 0 || aside.Abs() >= 2*radius || oncoming && b.heading.Dot(other.heading) > 0 || shorter(b.Next.Sub(b.Pos), ahead-radius) {
		return
	}
	// Two that meet squarely both keep to the right, and so do those behind them.
	urge := (2*radius - aside.Abs()).Div(2 * radius)
	if aside > -radius/2 {
		urge = -urge
	}
	b.swerve += urge
}

// keptOffBy reports whether another body is a reason for this one to rest short of its goal.
func (b *body) keptOffBy(other *body, radius fixed.Num) bool {
	touch := 2*radius + radius/2
	if b.Arrived {
		touch += radius // it takes more to start a walker than to stop it
	} else if !other.Arrived && other.Speed > 0 {
		return false
	}
	if !shorter(other.Pos.Sub(b.Pos), touch) {
		return false
	}
	ours, theirs := b.Pos.Sub(b.Goal), other.Pos.Sub(b.Goal)
	if other.Speed == 0 {
		return shorter(theirs, 2*radius)
	}
	rival := shorter(other.Goal.Sub(b.Goal), 2*radius-radius/4) // there is no room for both on their goals
	return rival && (theirs.LenSq().Cmp(ours.LenSq()) < 0 || shorter(ours, 2*radius))
}

// setOut decides whether a body rests, and if not, where it would like to be after this tick.
func (b *body) setOut(radius fixed.Num, resting uint32) {
	tolerance := fixed.Num(1)
	if b.Arrived || b.delay >= settleDelay {
		tolerance = radius / 2
	}
	way := b.Goal.Sub(b.Pos)
	if b.crowded && !b.Arrived && b.delay >= settleDelay {
		// It stops at the rim of a round heap of those at rest. Further out it tries for longer.
		rim := radius.Mul(2*fixed.One + fixed.Int(int64(resting)*3/2).Sqrt())
		b.Arrived = b.delay >= fullDelay || shorter(way, rim)
	}
	b.Arrived = b.Arrived && b.crowded || shorter(way, tolerance)
	switch {
	case b.Arrived || b.Speed == 0:
		b.pace = 0
	case b.pace < b.Speed:
		b.to = b.Next
	default:
		swerve := b.swerve.Clamp(-fixed.One, fixed.One).Mul(fixed.One - b.impatience())
		b.to = b.Pos.Add(b.heading.Add(fixed.Vec2{X: -b.heading.Y, Y: b.heading.X}.Scale(swerve)).Unit().Scale(b.pace))
	}
}

// confine keeps a body's step within its speed, and pushes it out of the walls.
func (m *Map) confine(b *body) {
	if b.to == b.Pos {
		return
	}
	b.limit()
	reach := fixed.Vec2{X: m.radius, Y: m.radius}
	lo, hi := m.cellAt(b.to.Sub(reach)), m.cellAt(b.to.Add(reach))
	// The nearest wall goes first, so that the seams between the cells of a straight one do not catch.
	for range 3 {
		deepest := reach
		for y := lo.y - 1; y <= hi.y+1; y++ {
			for x := m.floor.walls.first(lo.x-1, hi.x+1, y); x <= hi.x+1; x = m.floor.walls.first(x+1, hi.x+1, y) {
				if away := m.away(b.to, spot{x, y}); shorter(away, m.radius) && away.LenSq().Cmp(deepest.LenSq()) < 0 {
					deepest = away
				}
			}
		}
		if deepest == reach || deepest == (fixed.Vec2{}) {
			return
		}
		b.to = b.to.Sub(deepest).Add(m.standOff(deepest))
	}
}

// standOff returns a vector in the direction of v that is no shorter than the radius.
func (m *Map) standOff(v fixed.Vec2) fixed.Vec2 {
	if v.X == 0 || v.Y == 0 {
		return v.Unit().Scale(m.radius)
	}
	return v.Unit().Scale(m.radius + m.radius/64)
}

func (b *body) limit() {
	if step := b.to.Sub(b.Pos); step.LenSq().Cmp(fixed.Product(b.Speed, b.Speed)) > 0 {
		b.to = b.Pos.Add(step.Unit().Scale(max(b.Speed-b.Speed>>30-2, 0)))
	}
}

// move settles where a body goes, by a straight line that is sure to be clear, and counts its delay.
func (m *Map) move(b *body) {
	b.limit()
	if !m.clear(b.Pos, b.to) {
		b.to = m.sidestep(b)
	}
	b.countDelay(m.radius)
}

// countDelay lowers a body's delay if it makes a sixth of its speed, and raises it if not. Neither
// to go round in a circle nor to go back and forth counts.
func (b *body) countDelay(radius fixed.Num) {
	if b.pace == 0 {
		b.delay, b.drift = 0, [2]int16{}
		return
	}
	const unit = fixed.One / 4096
	step := b.to.Sub(b.Pos)
	drift := fixed.Vec2{X: times(unit, int32(b.drift[0])), Y: times(unit, int32(b.drift[1]))}
	drift = drift.Lerp(fixed.Vec2{X: step.X.Div(b.Speed), Y: step.Y.Div(b.Speed)}, fixed.One/8)
	b.drift = [2]int16{int16(drift.X / unit), int16(drift.Y / unit)}
	lost := b.Speed.Mul(fixed.One - 6*drift.Dot(b.heading))
	change := (lost.Div(radius).Clamp(-8*fixed.One, 8*fixed.One) * radiusTime).Ceil().Int64()
	b.delay = uint16(min(max(int64(b.delay)+change, 0), fullDelay+squeezeDelay))
}

// sidestep returns where a body can go instead, if a wall is in the way of its step. One that is
// inside a wall, as when a door has closed on it, takes the shortest way out.
func (m *Map) sidestep(b *body) fixed.Vec2 {
	if !m.clear(b.Pos, b.Pos) {
		out, ok := m.start(b.Pos)
		if !ok {
			return b.Pos
		}
		b.to = out.at
		b.limit()
		return b.to
	}
	step := b.to.Sub(b.Pos)
	along, across := fixed.Vec2{X: step.X}, fixed.Vec2{Y: step.Y}
	if step.X.Abs() < step.Y.Abs() {
		along, across = across, along
	}
	left := fixed.Vec2{X: -step.Y / 4, Y: step.X / 4}
	half := fixed.Vec2{X: step.X / 2, Y: step.Y / 2}
	for _, try := range [...]fixed.Vec2{half.Add(left), half.Sub(left), along, across, half.Scale(fixed.Half)} {
		if to := b.Pos.Add(try); to != b.Pos && m.clear(b.Pos, to) {
			return to
		}
	}
	return b.Pos
}
