package view

import (
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

type unit struct {
	Owner  instep.Seat `instep:"owner"`
	Life   uint16      `instep:"snap"`
	Pos    fixed.Vec2  `instep:"position"`
	Facing fixed.Angle
	Health int32
}

type ship struct {
	Life   uint8      `instep:"snap"`
	Pos    fixed.Vec3 `instep:"position"`
	Turn   fixed.Quat
	Fuel   fixed.Num `instep:"noblend"`
	Trail  []fixed.Vec2
	Turret unit
}

type world struct {
	Name    string
	Terrain []fixed.Num `instep:"const"`
	Tide    [2]fixed.Num
	Ship    ship
	Slots   [2]unit
	List    []unit
	Units   instep.Table[unit]
}

var plan = mustCompile[world]()

func mustCompile[S any]() *schema.Plan {
	p, err := schema.Compile(reflect.TypeFor[S]())
	if err != nil {
		panic(err)
	}
	return p
}

func state(w world) *schema.State {
	s := plan.New()
	*in(s) = w
	plan.Seal(s)
	return s
}

func in(s *schema.State) *world { return (*world)(s.Ptr) }

func at(owner instep.Seat, x int64) unit { return unit{Owner: owner, Pos: fixed.Vec2{X: fixed.Int(x)}} }

// gone stands for an ID whose row has been removed.
var gone = unit{Health: -1}

func table(units ...unit) *schema.State {
	var w world
	for _, u := range units {
		if id := w.Units.Add(u); u == gone {
			w.Units.Remove(id)
		}
	}
	return state(w)
}

func list(units ...unit) *schema.State { return state(world{List: units}) }

// wantX checks where the rows of List and then of Units are drawn.
func wantX(t *testing.T, s *schema.State, want ...float64) {
	t.Helper()
	var got []float64
	round := func(u *unit) { got = append(got, math.Round(u.Pos.X.Float64()*1e4)/1e4) }
	for i := range in(s).List {
		round(&in(s).List[i])
	}
	for _, u := range in(s).Units.All() {
		round(u)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("drawn at %v, want %v", got, want)
	}
}

func blend(from, to *schema.State, t float64) *schema.State {
	dst := plan.New()
	New(plan).Blend(dst, from, to, t)
	return dst
}

func TestBlendMovesOnlyFixedValues(t *testing.T) {
	one := func(name string, n int64) world {
		x := fixed.Int(n)
		return world{
			Name: name, Terrain: []fixed.Num{1}, Tide: [2]fixed.Num{x, -x},
			Ship:  ship{Pos: fixed.Vec3{Z: x}, Fuel: x, Trail: []fixed.Vec2{{Y: x}}, Turret: at(1, n)},
			Slots: [2]unit{{Health: int32(n)}, at(1, n)},
		}
	}
	from, to := state(one("from", 0)), state(one("to", 8))
	want := one("from", 2)
	want.Ship.Fuel, want.Slots[0].Health = 0, 0
	for part, want := range map[float64]*schema.State{0.25: state(want), 0: from, -1: from, math.NaN(): from, 1: to, 2: to} {
		if d := plan.Diff(blend(from, to, part), want, 5); len(d) > 0 {
			t.Errorf("at %v: %v", part, d)
		}
	}
}

func TestRespawnJumpsAndTurnsTakeTheShortWay(t *testing.T) {
	from := world{Ship: ship{Turret: at(0, 0)}, Slots: [2]unit{{Facing: fixed.Degrees(fixed.Int(359))}, at(1, 5)}}
	to := world{Ship: ship{Life: 1, Turret: at(0, 900)}, Slots: [2]unit{{Facing: fixed.Degrees(fixed.One)}, at(1, 900)}}
	to.Slots[1].Life++
	for part := 0.0; part < 1; part += 1.0 / 16 {
		w := in(blend(state(from), state(to), part))
		if w.Slots[1] != from.Slots[1] || w.Ship.Turret != from.Ship.Turret {
			t.Errorf("at %v: drawn on the way to a respawn: %+v", part, w)
		}
		if got := float64(int32(w.Slots[0].Facing)) * 360 / (1 << 32); math.Abs(got-(2*part-1)) > 1e-6 {
			t.Errorf("at %v: facing %v°", part, got)
		}
	}
}

func yaw(degrees int64) fixed.Quat {
	return fixed.AxisAngle(fixed.Vec3{Z: fixed.One}, fixed.Degrees(fixed.Int(degrees)))
}

func turned(q fixed.Quat) *schema.State { return state(world{Ship: ship{Turn: q}}) }

func wantYaw(t *testing.T, s *schema.State, degrees int64) {
	t.Helper()
	if q := in(s).Ship.Turn; math.Abs(q.Dot(yaw(degrees)).Abs().Float64()-1) > 1e-6 {
		t.Errorf("turned to %v, want %d°", q, degrees)
	}
}

func TestQuaternionsTakeTheShortWay(t *testing.T) {
	q := yaw(30)
	wantYaw(t, blend(turned(yaw(10)), turned(fixed.Quat{Z: -q.Z, W: -q.W}), 0.5), 20)
}

func TestLerpNeverOverflows(t *testing.T) {
	num := rapid.OneOf(rapid.Int64(), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64}))
	rapid.Check(t, func(t *rapid.T) {
		x, y := fixed.Num(num.Draw(t, "x")), fixed.Num(num.Draw(t, "y"))
		part := fixed.Num(rapid.Int64Range(0, int64(fixed.One)).Draw(t, "t"))
		got := lerp(x, y, part)
		if off := x.Lerp(y, part) - got; off < 0 || off > 1 || got < min(x, y) || got > max(x, y) {
			t.Fatalf("got %d, off by %d", got, off)
		}
	})
}

func TestBlendMatchesRows(t *testing.T) {
	life := func(u unit, n uint16) unit { u.Life = n; return u }
	for _, c := range []struct {
		name     string
		from, to *schema.State
		want     []float64
	}{
		{"table: death and spawn", table(at(0, 0), at(0, 100)), table(gone, at(0, 102), at(0, 4)), []float64{0, 101}},
		{"table: a stream of shots", table(at(0, 4), at(0, 2)), table(gone, at(0, 4), at(0, 2)), []float64{4, 3}},
		{"table: capture and spawn", table(at(0, 0), at(0, 100)), table(at(1, 2), at(0, 102), at(0, 500)), []float64{1, 101}},
		{"slice: append", list(at(0, 0)), list(at(0, 100), at(0, 1)), []float64{50}},
		{"slice: removal", list(at(0, 0), at(0, 100), at(0, 200)), list(at(0, 102), at(0, 202)), []float64{0, 101, 201}},
		{"slice: removal and append", list(at(0, 0), at(1, 100), at(0, 200)), list(at(1, 102), at(0, 202), at(0, 300)), []float64{0, 101, 201}},
		{"slice: one owner's only row replaced", list(at(0, 0), at(1, 100)), list(at(1, 102), at(0, 300)), []float64{0, 101}},
		{"slice: the last row fills a hole", list(at(0, 0), at(1, 100), at(2, 200)), list(at(2, 202), at(1, 102)), []float64{0, 101, 201}},
		{"slice: snaps name the rows", list(life(at(0, 0), 1), life(at(0, 9), 2)), list(life(at(0, 1), 2)), []float64{0, 5}},
		{"slice: respawn", list(at(0, 0), at(0, 100)), list(life(at(0, 900), 1), at(0, 102)), []float64{0, 101}},
		{"slice: emptied", list(at(0, 7)), list(), []float64{7}},
	} {
		t.Run(c.name, func(t *testing.T) { wantX(t, blend(c.from, c.to, 0.5), c.want...) })
	}
}

func TestANewOwnerIsANewSlotButTheSameBall(t *testing.T) {
	from := world{Ship: ship{Turret: at(0, 0)}, Slots: [2]unit{at(0, 0)}}
	to := world{Ship: ship{Turret: at(1, 2)}, Slots: [2]unit{at(1, 2)}}
	if w := in(blend(state(from), state(to), 0.5)); w.Ship.Turret != at(0, 1) || w.Slots[0] != at(0, 0) {
		t.Errorf("turret %v, slot %v", w.Ship.Turret, w.Slots[0])
	}
}

func TestReckon(t *testing.T) {
	respawned := at(2, 500)
	respawned.Life = 1
	later := respawned
	later.Pos.X += fixed.Int(3)
	// Row 1 follows x = t², row 2 respawns early, row 3 late, and row 4 is new.
	past := []Sample{
		{table(at(1, 1), at(2, 0), at(2, 0)), 1},
		{table(at(1, 9), respawned, at(2, 5)), 3},
		{table(at(1, 36), later, respawned, at(1, 7)), 6},
	}
	b, dst := New(plan), plan.New()
	b.Reckon(dst, past, 1.5)
	wantX(t, dst, 56.25, 504.5, 500, 7)
	b.Reckon(dst, past[1:], 1)
	wantX(t, dst, 45, 504, 500, 7)
	b.Reckon(dst, past[2:], 1)
	wantX(t, dst, 36, 503, 500, 7)
	b.Reckon(dst, []Sample{{table(at(0, -2e9)), 1}, {table(at(0, 2e9)), 2}}, 5)
	wantX(t, dst, 1<<31)
}

func TestPositions(t *testing.T) {
	b := New(plan)
	first, second := table(at(1, 10), at(2, 20)), table(gone, at(2, 21))
	in(second).Ship = ship{Life: 3, Pos: fixed.Vec3{X: fixed.One, Y: fixed.Half, Z: -fixed.One}}
	was, is := b.Positions(nil, first), b.Positions(nil, second)
	keys := map[uint64]bool{}
	for _, p := range was {
		keys[p.Key] = true
	}
	if len(was) != 6 || len(keys) != 6 || len(is) != 5 {
		t.Fatalf("got %v, then %v", was, is)
	}
	if want := (Point{Key: was[0].Key, Owner: 255, Snap: 3, X: 1, Y: 0.5, Z: -1}); is[0] != want {
		t.Errorf("ship %v, want %v", is[0], want)
	}
	if is[1].Snap == was[1].Snap {
		t.Error("the ship's snap does not reach its turret")
	}
	if want := (Point{Key: was[5].Key, Owner: 2, X: 21}); is[4] != want {
		t.Errorf("row %v, want %v", is[4], want)
	}
}

func TestRowsAreKnownByAnInnerOwner(t *testing.T) {
	type wrapped struct{ Body unit }
	type game struct{ Rows instep.Table[wrapped] }
	p := mustCompile[game]()
	from, to, dst := p.New(), p.New(), p.New()
	(*game)(from.Ptr).Rows.Add(wrapped{at(0, 0)})
	(*game)(to.Ptr).Rows.Add(wrapped{at(1, 500)})
	(*game)(to.Ptr).Rows.Add(wrapped{at(0, 2)})
	f := New(p).NewFader()
	f.Correct(from, to, p.New(), 4)
	p.Copy(dst, to)
	f.Apply(dst, fadeTime/2)
	if got := (*game)(dst.Ptr).Rows.Get(2).Body; got != at(0, 1) {
		t.Errorf("drawn as %v", got)
	}
}

// After a long gap, a slice of mines holds only new ones. Several such gaps in a row look like a steady motion.
func TestThingsThatStoodStillDoNotSlideAcrossLongGaps(t *testing.T) {
	var samples []Sample
	for _, tick := range []int64{1, 2, 3, 4, 24, 44, 64, 65} {
		samples = append(samples, Sample{list(at(0, 10*tick+10), at(0, 10*tick+20), at(0, 10*tick+30)), tick})
	}
	track, dst := New(plan).NewTrack(), plan.New()
	for tick := 1.3; tick < 65; tick += 0.5 {
		track.Draw(dst, samples, tick)
		for _, mine := range in(dst).List {
			if mine.Pos.X%fixed.Int(10) != 0 {
				t.Fatalf("at tick %v a mine is drawn at %v", tick, mine.Pos.X)
			}
		}
	}
}
