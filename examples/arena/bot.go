package arena

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

const (
	eighthTurn fixed.Angle = 1 << 29

	moodTicks = 50 // how long a bot keeps to one plan
	botTurn   = 7  // its fastest Turn
	botAim    = 6  // it fires when within this many turn steps of its mark
)

// bot hunts the nearest ship: it closes in, circles, leads its shots and now and then rams.
func bot(s *State, seat instep.Seat, r *instep.Rand) Input {
	me := &s.Ships[seat]
	if !me.Alive() {
		return Input{}
	}
	// A bot has no memory, so choices that should last come from dice that are seeded by the time.
	mood := instep.NewRand(uint64(seat)<<32 | uint64((s.Ticks+7*uint32(seat))/moodTicks))
	comfort := fixed.Int(6 + int64(mood.Below(12))) // the distance that it likes to fight at
	veer := eighthTurn                              // the way round that it likes to go
	if mood.Below(2) == 0 {
		veer = -veer
	}

	prey := s.nearest(me)
	mark := s.Starts[mood.Below(MaxShips)] // with nobody to hunt, it roams
	if prey != nil {
		flight := prey.Pos.Sub(me.Pos).Len().Div(ShotSpeed)
		mark = prey.Pos.Add(prey.Vel.Scale(flight))
	}
	offset := mark.Sub(me.Pos)
	aim, distance := bearing(offset), offset.Len()
	inSight := prey != nil && s.open(me.Pos, bearing(prey.Pos.Sub(me.Pos)), prey.Pos.Sub(me.Pos).Len(), ShotRadius)
	charging := me.WindUp > 0

	course := aim
	switch {
	case !inSight || charging:
	case distance < comfort/2:
		course += 3 * veer
	case distance < comfort:
		course += 2 * veer
	default:
		course += veer
	}
	for try := 0; try < 7 && !s.open(me.Pos, course, 3*fixed.One, ShipRadius); try++ {
		course += veer
	}

	// Turning by a part of the error keeps the aim from swinging when inputs are delayed.
	miss := int32(aim-me.Heading)/int32(turnStep) + int32(r.Below(3)) - 1
	stick := toward(course - me.Heading)
	return Input{
		Forward: int8(stick.X / (fixed.One / fullStick)),
		Strafe:  int8(-stick.Y / (fixed.One / fullStick)),
		Turn:    int8(min(max(miss/2, -botTurn), botTurn)),
		Fire:    inSight && -botAim <= miss && miss <= botAim,
		Dash:    me.Recharge == 0 && (distance < 9*fixed.One && r.Below(15) == 0 || r.Below(150) == 0),
	}
}

// nearest returns the closest ship that is worth hunting, or nil.
func (s *State) nearest(me *Ship) *Ship {
	var prey *Ship
	best := fixed.Max
	for i := range s.Ships {
		ship := &s.Ships[i]
		if ship == me || !ship.Alive() || ship.Away {
			continue
		}
		if d := ship.Pos.Sub(me.Pos); d.Dot(d) < best {
			prey, best = ship, d.Dot(d)
		}
	}
	return prey
}

// open reports whether something of this radius could go straight from p for a distance.
func (s *State) open(p fixed.Vec2, course fixed.Angle, distance, radius fixed.Num) bool {
	pace := toward(course)
	for ; distance >= fixed.One; distance -= fixed.One {
		p = p.Add(pace)
		if s.blocked(p, radius) {
			return false
		}
	}
	return true
}
