package shooter

import (
	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/geom"
)

// A soldier's measures.
const (
	Radius       = fixed.One * 5 / 8
	Speed        = fixed.One * 5 / 16
	FullHealth   = 100
	MaxGrenades  = 3
	RespawnTicks = 75
)

// The kinds of crate, which are also their marks on the map.
const (
	CrateOfHealth   = '+'
	CrateOfGrenades = 'o'
)

const (
	crateReach  = 2 * Radius
	refillTicks = 450
)

// A Soldier is a player's body. It moves by its own fields, its input and the walls alone, so a
// StateSync client predicts it exactly.
type Soldier struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position,rewind,precision=1/64"`
	Vel   fixed.Vec2  `instep:"precision=1/64"`
	Face  fixed.Angle `instep:"precision=1/256"`
	// Health is rewound too. Otherwise a shot at a corpse could hurt a soldier who has just respawned.
	Health   uint8 `instep:"rewind"`
	Lives    uint8 `instep:"snap"`
	Down     uint8 // ticks since it died
	Reload   uint8 // ticks until it can fire
	Grenades uint8
}

// A Crate gives what it holds to the first soldier who needs it, and later fills again.
type Crate struct {
	Pos    fixed.Vec2 `instep:"position"`
	Kind   uint8
	Refill uint16 // ticks until it is full
}

var walker = geom.Mover{Body: geom.Circle(fixed.Vec2{}, Radius)}

func (field *Field) spawn(seat instep.Seat, lives uint8) Soldier {
	starts := field.Starts[team(seat)]
	pos := starts[(int(seat/2)+int(lives))%len(starts)]
	return Soldier{Owner: seat, Pos: pos, Health: FullHealth, Lives: lives, Grenades: 1}
}

// move runs a soldier for one tick. A dead one keeps its row, so its player still gets what is near.
func (s *State) move(me *Soldier, in Input) {
	if me.Health == 0 {
		me.Vel = fixed.Vec2{}
		me.Down++
		if me.Down >= RespawnTicks {
			*me = s.Field.spawn(me.Owner, me.Lives+1)
		}
		return
	}
	way := fixed.Vec2{X: fixed.Ratio(int64(in.X), fullStick), Y: fixed.Ratio(int64(in.Y), fullStick)}
	if way.Len() > fixed.One {
		way = way.Unit()
	}
	moved := walker.Move(me.Pos, me.Vel.Lerp(way.Scale(Speed), fixed.Half), &s.Field.Walls)
	me.Pos, me.Vel, me.Face = moved.Pos, moved.Vel, fixed.Angle(in.Face)<<24
	me.Reload = max(me.Reload, 1) - 1
}

func (s *State) openCrates(f *frame) {
	for _, crate := range s.Crates.All() {
		crate.Refill = max(crate.Refill, 1) - 1
		for _, soldier := range s.Soldiers.All() {
			if crate.Refill == 0 && soldier.needs(crate) && within(soldier.Pos, crate.Pos, crateReach) {
				soldier.take(crate)
				emit(f, EventPickUp, soldier.Owner, int64(crate.Kind), crate.Pos)
			}
		}
	}
}

func (me *Soldier) needs(crate *Crate) bool {
	if crate.Kind == CrateOfHealth {
		return me.Health > 0 && me.Health < FullHealth
	}
	return me.Health > 0 && me.Grenades < MaxGrenades
}

func (me *Soldier) take(crate *Crate) {
	crate.Refill = refillTicks
	if crate.Kind == CrateOfHealth {
		me.Health = FullHealth
	} else {
		me.Grenades = MaxGrenades
	}
}

// Soldier returns a seat's soldier, or nil if the seat is empty or a view leaves it out.
func (s *State) Soldier(seat instep.Seat) *Soldier {
	for _, soldier := range s.Soldiers.All() {
		if soldier.Owner == seat {
			return soldier
		}
	}
	return nil
}
