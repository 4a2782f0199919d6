package shooter

import (
	"sync"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/nav"
)

const (
	botRange    = 17 * fixed.One // it starts no fight from beyond a player's screen
	botSpread   = fixed.One      // its aim is off by up to this much
	dodgeTicks  = 24             // between changes of side
	patrolTicks = 300            // between changes of post
)

// searches holds working memory for paths. A Bot must not change the state, so it cannot keep that there.
var searches = sync.Pool{New: func() any { return new(nav.Scratch) }}

// bot fights the nearest enemy that it can see. Otherwise it fetches a crate, joins a teammate's
// fight, or patrols. It uses only what a player would know, in every mode.
func bot(s *State, seat instep.Seat, r *instep.Rand) (in Input) {
	me := s.Soldier(seat)
	if me == nil || me.Health == 0 {
		return in
	}
	goal := s.Field.Posts[int(s.Tick/patrolTicks*5)%len(s.Field.Posts)]
	if enemy := s.nearestEnemy(me, func(e *Soldier) bool { return s.spotted(e, team(seat)) }); enemy != nil {
		goal = enemy.Pos
	}
	crate := s.wantedCrate(me)
	if crate != nil {
		goal = crate.Pos
	}
	way := s.Field.wayTo(me.Pos, goal)
	look := way

	inSight := func(e *Soldier) bool { return within(me.Pos, e.Pos, botRange) && s.Field.open(me.Pos, e.Pos) }
	if enemy := s.nearestEnemy(me, inSight); enemy != nil {
		look = enemy.Pos.Sub(me.Pos)
		if crate == nil || me.Health > FullHealth/2 {
			way = dodge(look, s.Tick+7*instep.Tick(seat))
		}
		aim := Trigger{Pulled: true, At: enemy.Pos.Add(fixed.Vec2{X: botSpread.Mul(r.Num())}.Rotate(r.Angle()))}
		if me.Grenades > 0 && r.Below(60) == 0 {
			in.Throw = aim
		} else if me.Reload <= 1 && r.Below(4) == 0 {
			in.Fire = aim
		}
	}
	for _, grenade := range s.Grenades.All() {
		if team(grenade.Owner) != team(seat) && grenade.Fuse < FuseTicks/2 && within(me.Pos, grenade.Pos, BlastRadius) {
			way = me.Pos.Sub(grenade.Pos)
		}
	}

	stick := way.Unit().Scale(fixed.Int(fullStick))
	in.X, in.Y, in.Face = int8(stick.X.Round().Int64()), int8(stick.Y.Round().Int64()), uint8(look.Angle()>>24)
	return in
}

// dodge runs from side to side of the line to an enemy, and keeps to half of botRange.
func dodge(toEnemy fixed.Vec2, clock instep.Tick) fixed.Vec2 {
	turn := fixed.QuarterTurn / 4 * 3
	if toEnemy.Len() < botRange/2 {
		turn = fixed.HalfTurn - turn
	}
	if clock/dodgeTicks%2 == 0 {
		turn = -turn
	}
	return toEnemy.Rotate(turn)
}

func (s *State) nearestEnemy(me *Soldier, accept func(*Soldier) bool) (nearest *Soldier) {
	least := fixed.Max
	for _, other := range s.Soldiers.All() {
		distance := other.Pos.Sub(me.Pos).Len()
		if distance < least && other.Health > 0 && team(other.Owner) != team(me.Owner) && accept(other) {
			nearest, least = other, distance
		}
	}
	return nearest
}

func (s *State) wantedCrate(me *Soldier) (nearest *Crate) {
	least := botRange
	for _, crate := range s.Crates.All() {
		if distance := crate.Pos.Sub(me.Pos).Len(); distance < least && crate.Refill == 0 && me.needs(crate) {
			nearest, least = crate, distance
		}
	}
	return nearest
}

// wayTo returns the direction in which to run, or zero at the goal. It leaves out corners that are
// very near, since an input may take some ticks to show.
func (field *Field) wayTo(from, goal fixed.Vec2) fixed.Vec2 {
	scratch := searches.Get().(*nav.Scratch)
	defer searches.Put(scratch)
	path, _ := field.Paths.Path(nil, from, goal, scratch)
	for _, corner := range path {
		if !within(from, corner, Radius) {
			return corner.Sub(from)
		}
	}
	return fixed.Vec2{}
}
