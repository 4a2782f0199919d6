package shooter

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/geom"
)

// The weapons' measures.
const (
	ShotDamage  = 20
	ReloadTicks = 5

	ThrowRange  = 18 * fixed.One
	FuseTicks   = 40
	BlastRadius = 5 * fixed.One
	BlastDamage = 120 // at the centre; it falls to 0 at BlastRadius
)

// drag is the share of its speed that a grenade loses in a tick. So it rolls speed/drag in all.
const drag = fixed.One / 10

// A Grenade rolls and bounces until its fuse ends.
type Grenade struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position,precision=1/64"`
	Vel   fixed.Vec2  `instep:"precision=1/256"`
	Fuse  uint8
}

// fire tests a shot against the soldiers as its player saw them, and hurts the one in s.
func (s *State) fire(me *Soldier, f *frame) {
	trigger := f.Inputs[me.Owner].Fire
	if !trigger.Pulled || me.Reload > 0 {
		return
	}
	me.Reload = ReloadTicks

	seen := instep.Seen(s, f, me.Owner)
	s.targets.Reset()
	for id, other := range seen.Soldiers.All() {
		if other.Health > 0 && team(other.Owner) != team(me.Owner) {
			s.targets.Add(id, geom.Circle(other.Pos, Radius))
		}
	}
	from := seen.Soldier(me.Owner).Pos
	to := from.Add(trigger.At.Sub(from).Unit().Scale(Sight))
	if wall, ok := s.Field.Walls.Ray(from, to, nil); ok {
		to = wall.Point
	}
	hit, ok := s.targets.Ray(from, to, nil)
	if ok {
		to = hit.Point
		s.hurt(s.Soldiers.Get(hit.ID), ShotDamage, me.Owner, f)
	}
	emit(f, EventShot, me.Owner, 0, to)

	// The rest is only for the overlay. It names the target that was hit, or else the one that was
	// aimed at, if that is in sight.
	if !ok {
		hit, ok = s.targets.Nearest(trigger.At, 4*Radius, nil)
		ok = ok && within(from, hit.Point, Sight) && s.Field.open(from, hit.Point)
	}
	if target := seen.Soldiers.Get(hit.ID); ok {
		emit(f, EventRewound, me.Owner, int64(target.Owner), target.Pos)
		emit(f, EventActual, me.Owner, int64(target.Owner), s.Soldiers.Get(hit.ID).Pos)
	}
}

// throw uses AddFor, so the grenade keeps the ID under which its thrower predicts it.
func (s *State) throw(me *Soldier, trigger Trigger) {
	if !trigger.Pulled || me.Grenades == 0 {
		return
	}
	me.Grenades--
	way := trigger.At.Sub(me.Pos)
	vel := way.Unit().Scale(way.Len().Clamp(0, ThrowRange).Mul(drag))
	s.Grenades.AddFor(me.Owner, Grenade{Owner: me.Owner, Pos: me.Pos, Vel: vel, Fuse: FuseTicks})
}

func (s *State) moveGrenades(f *frame) {
	for id, grenade := range s.Grenades.All() {
		to := grenade.Pos.Add(grenade.Vel)
		if wall, ok := s.Field.Walls.Sweep(geom.Circle(fixed.Vec2{}, Radius/2), grenade.Pos, to, nil); ok {
			to, grenade.Vel = wall.Point, grenade.Vel.Sub(wall.Normal.Scale(2*grenade.Vel.Dot(wall.Normal)))
		}
		grenade.Pos, grenade.Vel = to, grenade.Vel.Scale(fixed.One-drag)
		grenade.Fuse--
		if grenade.Fuse == 0 {
			s.blast(grenade, f)
			s.Grenades.Remove(id)
		}
	}
}

// blast hurts enemies where they are now. Nobody aims it, so there is nothing to rewind.
func (s *State) blast(grenade *Grenade, f *frame) {
	emit(f, EventBlast, grenade.Owner, 0, grenade.Pos)
	for _, other := range s.Soldiers.All() {
		share := fixed.One - other.Pos.Sub(grenade.Pos).Len().Div(BlastRadius)
		if share > 0 && team(other.Owner) != team(grenade.Owner) && s.Field.open(grenade.Pos, other.Pos) {
			s.hurt(other, uint8((share * BlastDamage).Ceil().Int64()), grenade.Owner, f)
		}
	}
}

func (s *State) hurt(victim *Soldier, damage uint8, by instep.Seat, f *frame) {
	if victim.Health == 0 {
		return // it died after the picture that was shot at
	}
	victim.Health -= min(damage, victim.Health)
	emit(f, EventHit, by, int64(victim.Owner), victim.Pos)
	if victim.Health > 0 {
		return
	}
	emit(f, EventKill, by, int64(victim.Owner), victim.Pos)
	s.Players[victim.Owner].Deaths++
	s.Players[by].Kills++
	s.Score[team(by)]++
	if s.Score[team(by)] >= RoundKills {
		emit(f, EventWin, by, 0, fixed.Vec2{})
		s.Score = [2]uint8{}
	}
}
