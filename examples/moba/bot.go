package moba

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

func (s *State) bot(seat instep.Seat) Input {
	if order, ok := s.decide(seat); ok {
		return Input{Orders: []Order{order}}
	}
	return Input{}
}

// decide plays a hero, with an order every six ticks. It goes home when hurt, keeps out of a
// tower's reach unless minions draw its fire, and otherwise fights its way along its lane. It uses
// only what the hero can see. Step calls it too, so it is bound by the rules of determinism.
func (s *State) decide(seat instep.Seat) (o Order, ok bool) {
	hero := s.Units.Get(instep.ID(seat) + 1)
	if hero == nil || hero.Health <= 0 || (s.Now+instep.Tick(seat))%6 != 0 {
		return Order{}, false
	}
	var prey *Unit
	var preyID instep.ID
	var threatened, escorted bool
	best := sight
	for id, u := range s.Units.All() {
		if u.Health <= 0 || !within(u.Pos, hero.Pos, blastReach) || !s.Field.inSight(hero.Pos, u.Pos) {
			continue
		}
		if u.Team == hero.Team {
			escorted = escorted || u.Kind == Minion && mirror(u.Team, u.Pos).X > mirror(u.Team, hero.Pos).X
			continue
		}
		threatened = threatened || u.Kind >= Tower
		distance := u.Pos.Sub(hero.Pos).Len()
		if u.Kind == Hero {
			distance -= 3 * fixed.One
		}
		if distance < best {
			prey, preyID, best = u, id, distance
		}
	}
	home, full := mirror(hero.Team, fountain), kinds[Hero].health
	healing := hero.Health < full && within(hero.Pos, home, 6*fixed.One) && prey == nil
	switch {
	case hero.Health < full/5 || healing || threatened && !escorted:
		return orderAt(home), true
	case prey == nil:
		return orderAt(s.Field.along(hero.Team, hero.Lane, hero.Pos)), true
	}
	o = orderAt(prey.Pos)
	o.Target, o.Blast = preyID, prey.Kind < Tower && s.Now >= hero.BlastReady
	return o, true
}

func orderAt(p fixed.Vec2) Order {
	return Order{X: int16((p.X * 8).Int64()), Y: int16((p.Y * 8).Int64())}
}
