package main

import (
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// awkward has every kind of field, nested and badly named, and changes them at random.
var awkward = instep.Game[world, choices]{
	Name: "awkward-2 \"é\"", Version: "\\1", Seats: 2, TickRate: 30,
	Init: func(s *world, setup instep.Setup) error {
		s.Dice, s.Map, s.Posts[1].Home = instep.NewRand(setup.Seed), [][]uint8{{1, 2}, nil, {3}}, 7
		for range 600 { // more than two groups
			s.Crowd.Add(table{Score: int8(s.Dice.Uint64())})
		}
		return nil
	},
	Step: (*world).step,
}

type choices struct {
	Cast struct {
		Spell uint8 `instep:"max=5"`
		At    fixed.Vec2
		Words string `instep:"max=6"`
	} `instep:"press"`
	Jump   [2]bool     `instep:"press"`
	Plans  []plan      `instep:"queue,max=40"`
	Sticks [2][2]int16 `instep:"min=-3,max=300"`
	Big    uint64
	Least  int64 `instep:"max=0"`
	Aim    fixed.Angle
	Say    string              `instep:"max=9"`
	Marks  []uint8             `instep:"queue,max=3,ttl=1s"`
	Fixed  []struct{ On bool } `instep:"max=2"`
	Mouse  int8                `instep:"sum,min=-5,max=6"`
	Look   struct {
		Turn  fixed.Angle
		Zoom  fixed.Vec2
		Wheel uint16 `instep:"max=9"`
	} `instep:"sum"`
}

type plan struct {
	Steps []int32 `instep:"max=7"`
	Far   [3]fixed.Num
}

type table struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec3  `instep:"position,precision=0.01"`
	Score int8
	score uint64
	Table struct{}
	Bag   instep.Table[struct{ Name string }]
	Plan  []plan
}

type shot struct {
	Serial uint16     `instep:"key"`
	Pos    fixed.Vec2 `instep:"position"`
	Trail  []int8
}

type world struct {
	Dice  instep.Rand
	Map   [][]uint8 `instep:"const"`
	Crowd instep.Table[table]
	Posts [3]struct {
		Home  int32 `instep:"const"`
		Lives uint8 `instep:"snap"`
		Turn  fixed.Quat
		Aim   [2]fixed.Angle `instep:"precision=1/100"`
		Code  uint32         `instep:"secret"`
	}
	Grid   [5][6]bool
	Trail  []fixed.Num `instep:"noblend"`
	Nobody []struct{}
	World  string
	Engine engine `instep:"opaque"`
	Shapes int16
	Stream []shot
	Drones instep.Table[plan] `instep:"predict"`
	Memo   []int              `instep:"scratch"`
}

type engine struct{ memory []byte }

func (e engine) AppendBinary(b []byte) ([]byte, error) { return append(b, e.memory...), nil }

func (e *engine) UnmarshalBinary(b []byte) error {
	e.memory = slices.Clone(b)
	return nil
}

func (s *world) step(f *instep.Frame[choices]) {
	d := &s.Dice
	noise := func() []byte { return []byte("h\xffé\x00llo")[d.Below(3):][:d.Below(6)] }
	for id, row := range s.Crowd.All() {
		row.Pos.X += fixed.Num(id%3) * fixed.One / 7
		switch d.Below(150) {
		case 0:
			s.Crowd.Remove(id)
		case 1:
			s.Crowd.Add(table{Owner: instep.Seat(d.Below(2)), score: d.Uint64()})
		case 2:
			row.Owner, row.Score = 1-row.Owner, row.Score-100
		case 3, 4:
			row.Bag.Remove(row.Bag.Add(struct{ Name string }{string(noise())}) - 2)
		case 5, 6:
			row.Plan = append(row.Plan[:d.Below(uint32(len(row.Plan)+1))], plan{Steps: []int32{-1, int32(d.Uint64())}, Far: [3]fixed.Num{1: d.Num()}})
		}
	}
	s.stream(f.Tick)
	post := &s.Posts[d.Below(3)]
	post.Turn, post.Code = fixed.AxisAngle(fixed.Vec3{Z: fixed.One}, d.Angle()), uint32(d.Uint64())
	post.Aim[1] += fixed.QuarterTurn / 3
	post.Lives += uint8(d.Below(2))
	s.Grid[d.Below(5)][d.Below(6)] = d.Below(2) == 0
	s.Trail = append(s.Trail[min(len(s.Trail), int(d.Below(3))):], fixed.Num(d.Uint64()))
	s.Nobody, s.World, s.Engine.memory = make([]struct{}, d.Below(4)), string(noise()), noise()
	s.Shapes -= 3000 + f.Inputs[0].Sticks[0][0]
}

// stream shuffles a slice whose keys sometimes repeat, and adds rows for seats and for nobody.
func (s *world) stream(tick instep.Tick) {
	d := &s.Dice
	for i := range s.Stream {
		s.Stream[i].Pos.X += fixed.Num(s.Stream[i].Serial) * fixed.One / 3
	}
	s.Stream = slices.Insert(s.Stream, int(d.Below(uint32(len(s.Stream)+1))), shot{Serial: uint16(tick % 23), Trail: make([]int8, d.Below(3))})
	s.Stream = s.Stream[min(len(s.Stream), len(s.Stream)/12*int(d.Below(3))):]
	if d.Below(9) == 0 {
		slices.Reverse(s.Stream)
	}
	for id := range s.Drones.All() {
		if d.Below(8) == 0 {
			s.Drones.Remove(id)
		}
	}
	if tick > 20 {
		s.Drones.AddFor([]instep.Seat{0, 1, 127, instep.NoSeat}[d.Below(4)], plan{Steps: []int32{int32(tick)}})
	}
}
