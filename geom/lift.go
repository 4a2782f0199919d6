package geom

import (
	"cmp"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// A body stands on a lift if the gap between them is no more than this.
const standingGap = fixed.One >> 10

// A lift is an item of a Dynamic's tree that carries what stands on it.
type lift struct {
	item   int
	motion fixed.Vec2
}

// AddLift is like [Dynamic.Add], for a platform that carries what stands on it. The shape is where
// the lift is now, and motion is how far it has moved in this tick. So move the lifts first, and
// then each body once. Give all the shapes of one lift the same ID.
//
// A [Mover] with Up set finds out by itself whether its body stood on a lift, so the game need not
// remember that. Walls stop a rider. Of several lifts, the one that rises most carries it, and then
// the one with the lowest ID. Each move looks at the bounds of every lift.
func (d *Dynamic) AddLift(id instep.ID, s Shape, motion fixed.Vec2) {
	d.Add(id, s)
	d.lifts = append(d.lifts, lift{len(d.tree.items) - 1, motion})
}

// ride moves the body with the lift that it stood on before the lifts moved.
func (mv *move) ride(obstacles []Obstacles, out *Moved) {
	if mv.up == (fixed.Vec2{}) {
		return
	}
	var motion fixed.Vec2
	for set, o := range obstacles {
		d, ok := o.(*Dynamic)
		if !ok {
			continue
		}
		for _, l := range d.lifts {
			t, stood := mv.standsOn(&d.tree, set, l, out.Pos)
			if stood && (!mv.riding || mv.compareLifts(t, l.motion, mv.lift, motion) < 0) {
				mv.riding, mv.lift, motion = true, t, l.motion
			}
		}
	}
	if mv.riding {
		from := out.Pos
		mv.slide(obstacles, out, motion)
		// The body's own move says whether it is still on the ground.
		out.Carried, out.OnGround, out.Ground, mv.riding = out.Pos.Sub(from), false, Touch{}, false
	}
}

// standsOn reports whether a body at pos stood on a lift before that moved.
func (mv *move) standsOn(tree *tree, set int, l lift, pos fixed.Vec2) (Touch, bool) {
	it, own := &tree.items[l.item], mv.body.bounds()
	pos = pos.Add(l.motion)
	if it.bounds.gap(rect{own.lo.Add(pos), own.hi.Add(pos)}) > standingGap {
		return Touch{}, false
	}
	depth, normal := overlap(mv.body, pos, tree.shape(it))
	t := Touch{set, it.id, normal.unit(), max(depth, 0)}
	return t, depth >= -standingGap && mv.isGround(t.Normal) && (mv.blocks == nil || mv.blocks(t))
}

// compareLifts puts first the lift that carries a body which stands on both. The order in which
// they were added has no part in it.
func (mv *move) compareLifts(a Touch, aMotion fixed.Vec2, b Touch, bMotion fixed.Vec2) int {
	return cmp.Or(
		cmp.Compare(bMotion.Dot(mv.up), aMotion.Dot(mv.up)), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Set, b.Set),
		cmp.Compare(aMotion.X, bMotion.X), cmp.Compare(aMotion.Y, bMotion.Y))
}
