package moba

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/geom"
	"github.com/instep/instep/nav"
)

// A Kind is a kind of unit.
type Kind uint8

// The kinds of unit.
const (
	Hero Kind = iota
	Minion
	Tower
	Core
)

var kinds = [...]struct {
	health, damage     int16
	reload             instep.Tick
	size, reach, speed fixed.Num // reach is from its middle to the edge of its target
}{
	Hero:   {900, 42, 16, radius, 5 * fixed.One, fixed.One * 3 / 10},
	Minion: {170, 18, 20, radius, 2 * fixed.One, fixed.One / 5},
	Tower:  {1200, 60, 22, fixed.One, 7 * fixed.One, 0},
	Core:   {2000, 50, 22, 2 * fixed.One, 8 * fixed.One, 0},
}

// The heroes' skill.
const (
	blastWindUp   = 14
	blastRecharge = 120
	blastDamage   = 170
	blastReach    = 10 * fixed.One
	blastRadius   = 3 * fixed.One
)

const notice = 6 * fixed.One // how near an enemy must be for a minion to leave its way

// A Unit is a hero, a minion or a building.
type Unit struct {
	Kind       Kind
	Team, Lane uint8
	Owner      instep.Seat `instep:"owner"`
	nav.Walker `instep:"precision=1/64"`
	Health     int16
	Target     instep.ID   // whom it is after
	Reloaded   instep.Tick // when it may strike again

	// The rest are for heroes.
	Bot        bool
	Lives      uint8       `instep:"snap"`
	Returns    instep.Tick // when it comes back, if it has fallen
	Aim        fixed.Vec2  `instep:"noblend"`
	BlastLands instep.Tick // when its wind-up ends, or 0
	BlastReady instep.Tick
}

func (u *Unit) spawn() {
	at := mirror(u.Team, fountain.Add(xy(0, int64(u.Owner/2*2)-4)))
	u.Walker, u.Health, u.Target, u.Returns = nav.Walker{Pos: at, Goal: at}, kinds[Hero].health, 0, 0
	u.Lives++
}

func (u *Unit) obey(o Order, now instep.Tick) {
	at := fixed.Vec2{X: fixed.Ratio(int64(o.X), 8), Y: fixed.Ratio(int64(o.Y), 8)}
	switch {
	case u.Health <= 0:
	case !o.Blast:
		u.Goal, u.Target = at, o.Target
	case now >= u.BlastReady:
		way := at.Sub(u.Pos)
		u.Aim = u.Pos.Add(way.Unit().Scale(min(way.Len(), blastReach)))
		u.BlastLands, u.BlastReady = now+blastWindUp, now+blastRecharge
	}
}

// act has a living unit strike, or get ready to walk.
func (s *State) act(id instep.ID, u *Unit, ground *nav.Map, f *frame) {
	kind := &kinds[u.Kind]
	target := s.choose(u)
	u.Speed = kind.speed
	switch {
	case u.BlastLands != 0:
		u.Speed = 0
		if f.Tick >= u.BlastLands {
			s.blast(id, u, f)
		}
	case target != nil && within(u.Pos, target.Pos, kind.reach+kinds[target.Kind].size):
		u.Speed, u.Goal = 0, u.Pos
		if f.Tick >= u.Reloaded {
			u.Reloaded = f.Tick + kind.reload
			target.Health -= s.damage(u, target)
			f.Emit(instep.Event{Kind: EventStrike, Subject: id, Value: int64(u.Target), At: flat(target.Pos)})
		}
	case target != nil:
		u.Goal = target.Pos
	case u.Kind == Minion:
		u.Goal = s.Field.along(u.Team, u.Lane, u.Pos)
	}
	if u.Kind == Hero && within(u.Pos, mirror(u.Team, fountain), 6*fixed.One) {
		u.Health = min(u.Health+10, kind.health)
	}
	if kind.speed == 0 {
		return
	}
	if u.Speed > 0 {
		s.path, _ = ground.Path(s.path[:0], u.Pos, u.Goal, &s.nav)
		u.Next, u.Goal = s.path[min(1, len(s.path)-1)], s.path[len(s.path)-1]
	}
	s.walkers = append(s.walkers, &u.Walker)
}

// choose returns a unit's target, or nil. A hero keeps its own as long as its team sees it, and
// takes none while it walks. The others keep theirs while it is near.
func (s *State) choose(u *Unit) *Unit {
	near := kinds[u.Kind].reach
	if u.Kind == Minion {
		near = notice
	}
	old := s.Units.Get(u.Target)
	if old != nil && old.Health > 0 && old.Team != u.Team {
		if u.Kind == Hero && s.sees(u.Team, old.Pos) || within(u.Pos, old.Pos, near+kinds[old.Kind].size) {
			return old
		}
	}
	u.Target = 0
	if u.Kind == Hero && !u.Arrived && u.Goal != u.Pos {
		return nil
	}
	enemy := func(id instep.ID) bool {
		other := s.Units.Get(id)
		return other.Team != u.Team && s.Field.inSight(u.Pos, other.Pos)
	}
	if hit, ok := s.nearby.Nearest(u.Pos, near, enemy); ok {
		u.Target = hit.ID
	}
	return s.Units.Get(u.Target)
}

// damage returns what one blow takes. Buildings take more with each minute, so that a match ends.
func (s *State) damage(from, to *Unit) int16 {
	if to.Kind >= Tower {
		return kinds[from.Kind].damage * int16(min(1+s.Now/1200, 20))
	}
	return kinds[from.Kind].damage
}

func (s *State) blast(id instep.ID, u *Unit, f *frame) {
	u.BlastLands = 0
	s.hit = s.nearby.Overlapping(s.hit[:0], geom.Circle(u.Aim, blastRadius))
	for _, id := range s.hit {
		if other := s.Units.Get(id); other.Team != u.Team && other.Kind < Tower {
			other.Health -= blastDamage
		}
	}
	f.Emit(instep.Event{Kind: EventBlast, Subject: id, Value: int64(u.Team), At: flat(u.Aim)})
}

func within(a, b fixed.Vec2, distance fixed.Num) bool {
	return a.Sub(b).LenSq().Cmp(fixed.Product(distance, distance)) <= 0
}
