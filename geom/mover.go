package geom

import (
	"cmp"
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

const (
	maxSlides  = 6 // the most surfaces that one move follows; the rest of the move is dropped
	maxPushes  = 4 // the most times that one move pushes the body out of a shape
	maxTouches = 8

	// A move is stopped only by what it would enter by more than 1/slack of the body's size.
	slack = 1 << 14
	// A body reaches at least this far from its middle, so that the slack is more than rounding.
	leastThickness = fixed.One >> 10
)

// Obstacles is what a [Mover] collides with: a *[Static] or a *[Dynamic].
type Obstacles interface{ ready() *tree }

// Mover moves a body and slides it along what it meets. It holds only settings, so one Mover can
// serve many bodies. For a game seen from above, set only Body. For a platformer, also set Up.
type Mover struct {
	// Body is the shape that moves, placed around the origin. One that is thinner than 1/512, such
	// as a point, is made that thick.
	Body Shape
	// Up is the direction against gravity, or zero if there is none. With it, the body stands still
	// on ground that slopes, keeps its speed across such ground, and cannot walk up steeper slopes.
	Up fixed.Vec2
	// MaxSlope is the steepest slope that is ground. 0 means 50 degrees.
	MaxSlope fixed.Angle
	// Snap is the furthest that a standing body is pulled down in one move to stay on the ground, as
	// it walks down slopes and stairs. A body that moves up is not pulled. 0 turns this off.
	Snap fixed.Num
	// Blocks reports whether a shape stops the body. Use it to leave out the body itself, and for
	// platforms that can be jumped through. Nil means that all shapes do. Like a Filter, it must
	// have no effects.
	Blocks func(Touch) bool
}

// Touch is a shape that a moving body met.
type Touch struct {
	// Set is the index, among the obstacles given to Move, of the one that holds the shape.
	Set int
	ID  instep.ID
	// Normal points out of the shape, towards the body. Its length is 1.
	Normal fixed.Vec2
	// Depth is how far the body was inside the shape already, or 0 if it came from outside.
	Depth fixed.Num
}

// Moved is the result of a move.
type Moved struct {
	// Pos is where the body ends.
	Pos fixed.Vec2
	// Vel is the move that was asked for, less the parts that were blocked. A game that keeps a
	// velocity in units a tick can go on with it.
	Vel fixed.Vec2
	// OnGround reports whether the body met ground, and Ground is the last that it met.
	OnGround bool
	Ground   Touch
	// Carried is how far a lift took the body; see [Dynamic.AddLift]. It is part of Pos, but not of
	// Vel. Add it to the velocity of a jump if the body should keep the lift's speed.
	Carried fixed.Vec2
	// Stuck reports that the body began inside a shape and found no room outside it, as when it is
	// crushed against a wall.
	Stuck bool

	touches [maxTouches]Touch
	count   int
}

// Touches returns the shapes that pushed or stopped the body, each once, in the order that it met
// them. It holds the first eight.
func (m *Moved) Touches() []Touch { return m.touches[:m.count] }

// Move moves the body from pos by vel, which is this tick's motion. First it lets a lift carry the
// body, and pushes the body out of any shape that it is inside. The body never passes through a
// shape, and does not catch on the seams between shapes that form one surface. It may end inside a
// shape by 1/16,384 of its own size.
func (m Mover) Move(pos, vel fixed.Vec2, obstacles ...Obstacles) Moved {
	body, inner := bodies(m.Body)
	mv := move{blocks: m.Blocks, body: body.convex(), inner: inner.convex()}
	if m.Up != (fixed.Vec2{}) {
		mv.up, mv.leastRise = m.Up.Unit(), cmp.Or(m.MaxSlope, fixed.Degrees(50*fixed.One)).Cos()-tolerance
	}

	out := Moved{Pos: pos}
	mv.ride(obstacles, &out)
	mv.pushOut(obstacles, &out)
	start := out.Pos
	out.Vel = mv.slide(obstacles, &out, vel)
	if m.Snap > 0 && vel.Dot(mv.up) <= 0 {
		mv.snap(obstacles, &out, start, m.Snap)
	}
	return out
}

// bodies returns s, thickened if it is too thin, and a copy that is smaller by 1/slack.
func bodies(s Shape) (body, inner Shape) {
	const scale = fixed.One - fixed.One/slack
	var middle fixed.Vec2
	for i, p := range s.convex().corners {
		middle = middle.Lerp(p, fixed.Ratio(1, int64(i+1)))
	}
	if thickness, _ := overlap(new(Shape).convex(), middle, s.convex()); thickness < leastThickness {
		s.radius += leastThickness - thickness
	}
	body = s
	corners := s.convex().corners
	for i, p := range corners {
		corners[i] = middle.Lerp(p, scale)
	}
	return body, hull(corners, s.radius.Mul(scale))
}

// A move is one call of Move. The obstacles are not a field, because that would put all the other
// fields on the heap.
//
// Whether a shape is in the way, and its normal, are found with a slightly smaller body. That one
// is clear of the floor that the real body rests on, so it never meets the side of the next tile,
// and it fits a gap of exactly the body's width. Where the move stops is found with the real body.
type move struct {
	blocks      func(Touch) bool
	body, inner convex
	up          fixed.Vec2 // a unit vector, or zero
	leastRise   fixed.Num  // how far the normal of ground points up, at least
	riding      bool       // while lift carries the body, and so is not in its way
	lift        Touch
}

func (mv *move) isGround(normal fixed.Vec2) bool {
	rise := normal.Dot(mv.up)
	return rise > 0 && rise >= mv.leastRise
}

func (mv *move) record(out *Moved, t Touch) {
	if mv.isGround(t.Normal) {
		out.OnGround, out.Ground = true, t
	}
	known := slices.ContainsFunc(out.Touches(), func(o Touch) bool { return o.Set == t.Set && o.ID == t.ID })
	if !known && out.count < maxTouches {
		out.touches[out.count] = t
		out.count++
	}
}

// pushOut moves the body out of the shapes that it is inside, the deepest first. A push is a move
// too, so it cannot take the body through a wall.
func (mv *move) pushOut(obstacles []Obstacles, out *Moved) {
	for range maxPushes {
		t, ok := mv.deepest(obstacles, mv.body, out.Pos)
		if !ok {
			return
		}
		mv.record(out, t)
		mv.slide(obstacles, out, t.Normal.Scale(t.Depth))
	}
	_, out.Stuck = mv.deepest(obstacles, mv.inner, out.Pos)
}

func (mv *move) deepest(obstacles []Obstacles, body convex, pos fixed.Vec2) (deepest Touch, ok bool) {
	best := closest{hit: Hit{Distance: -tolerance}}
	for set, o := range obstacles {
		o.ready().overlaps(body, pos, func(id instep.ID, depth fixed.Num, normal axis) {
			t := Touch{set, id, normal.unit(), depth}
			if (mv.blocks == nil || mv.blocks(t)) && best.offer(Hit{ID: id, Distance: -depth, Normal: t.Normal}) {
				deepest = t
			}
		})
	}
	return deepest, best.found
}

// first finds what stops the body first on a path, and where the body then stands.
func (mv *move) first(obstacles []Obstacles, p path) (touch Touch, stop Hit, ok bool) {
	var shape convex
	best := closest{hit: Hit{Distance: p.length}}
	lane := laneOf(p, mv.inner)
	for set, o := range obstacles {
		tree := o.ready()
		tree.search(lane.distance, func(it *item) fixed.Num {
			if mv.riding && set == mv.lift.Set && it.id == mv.lift.ID {
				return best.hit.Distance
			}
			hit, ok := p.sweep(mv.inner, tree.shape(it))
			if !ok || hit.Normal.Dot(p.to.Sub(p.from)) >= 0 {
				return best.hit.Distance // a body that is inside a shape may leave it
			}
			hit.ID = it.id
			t := Touch{Set: set, ID: it.id, Normal: hit.Normal}
			if hit.Distance == 0 {
				t.Depth, _ = overlap(mv.body, p.from, tree.shape(it))
			}
			if (mv.blocks == nil || mv.blocks(t)) && best.offer(hit) {
				touch, shape = t, tree.shape(it)
			}
			return best.hit.Distance
		}, best.hit.Distance)
	}
	if !best.found {
		return Touch{}, Hit{}, false
	}
	// Rounding must not move a body that rests on a slope.
	if depth, _ := overlap(mv.body, p.from, shape); depth >= -tolerance {
		return touch, Hit{Point: p.from}, true
	}
	stop, ok = p.sweep(mv.body, shape)
	return touch, stop, ok
}

// slide moves the body by vel, along whatever it meets, and returns what is left of vel.
func (mv *move) slide(obstacles []Obstacles, out *Moved, vel fixed.Vec2) fixed.Vec2 {
	wanted, step := vel, vel // step is the motion along the latest surface, for a whole tick
	left := fixed.One        // of the tick
	var surface fixed.Vec2   // the latest surface's normal
	for range maxSlides {
		p := pathOf(out.Pos, out.Pos.Add(step.Scale(left)))
		if p.length == 0 {
			break
		}
		touch, stop, ok := mv.first(obstacles, p)
		if !ok {
			out.Pos = p.to
			break
		}
		mv.record(out, touch)
		out.Pos, left = stop.Point, fixed.MulDiv(left, p.length-stop.Distance, p.length)

		if mv.isGround(touch.Normal) {
			// The ground carries the body's weight, so the body does not slide down.
			wanted = wanted.Sub(mv.up.Scale(min(wanted.Dot(mv.up), 0)))
			step, vel = mv.walk(wanted, touch.Normal), wanted
		} else {
			step = mv.deflect(wanted, touch.Normal)
			vel = step
		}
		if stop.Distance == 0 && step.Dot(surface) < -tolerance {
			return fixed.Vec2{} // in a corner, each surface leads into the other
		}
		surface = touch.Normal
	}
	return vel
}

// walk returns the motion along the ground that goes as far sideways as vel does.
func (mv *move) walk(vel, normal fixed.Vec2) fixed.Vec2 {
	return vel.Sub(mv.up.Scale(vel.Dot(normal).Div(mv.up.Dot(normal))))
}

// deflect returns the part of vel that goes along a surface which is not ground.
func (mv *move) deflect(vel, normal fixed.Vec2) fixed.Vec2 {
	if vertical := mv.up.Scale(vel.Dot(mv.up)); normal.Dot(mv.up) > 0 && vel.Sub(vertical).Dot(normal) < 0 {
		vel = vertical // walking into a steep slope neither lifts the body nor holds it up
		if vel.Dot(normal) > 0 {
			return vel
		}
	}
	return vel.Sub(normal.Scale(vel.Dot(normal)))
}

// snap pulls the body down to ground that is within reach, if it stood on ground at start.
func (mv *move) snap(obstacles []Obstacles, out *Moved, start fixed.Vec2, reach fixed.Num) {
	down := mv.up.Scale(-reach)
	if !out.OnGround {
		touch, stop, ok := mv.first(obstacles, pathOf(start, start.Add(down)))
		if !ok || !mv.isGround(touch.Normal) || stop.Distance > reach/64 {
			return
		}
	}
	if touch, stop, ok := mv.first(obstacles, pathOf(out.Pos, out.Pos.Add(down))); ok && mv.isGround(touch.Normal) {
		mv.record(out, touch)
		out.Pos, out.Vel = stop.Point, out.Vel.Sub(mv.up.Scale(min(out.Vel.Dot(mv.up), 0)))
	}
}
