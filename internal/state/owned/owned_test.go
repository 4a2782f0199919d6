package owned

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/identity"
	"github.com/instep/instep/internal/state/schema"
)

type unit struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position"`
	Plan  int32       `instep:"secret"`
	Luck  instep.Rand
}

type truck struct {
	Owner instep.Seat `instep:"owner"`
	Fuel  int32
	Cargo []int32
	Rider unit
}

// A Stack is opaque: its count is never more than the length of its items.
type Stack struct {
	items []int32
	count int32
}

type world struct {
	Tick, Score int64
	Terrain     []int32 `instep:"const"`
	Log         []int32
	Work        Stack
	Slots       [2]unit
	List        []unit
	Units       instep.Table[unit]
	Trucks      instep.Table[truck]
}

const nobody = instep.NoSeat

var plan = func() *schema.Plan {
	p, err := schema.Compile(reflect.TypeFor[world]())
	if err != nil {
		panic(err)
	}
	return p
}()

func state(w world) *schema.State {
	s := plan.New()
	w.Terrain = []int32{1, 2}
	*(*world)(s.Ptr) = w
	plan.Seal(s)
	return s
}

func at(owner instep.Seat, x int64) unit { return unit{Owner: owner, Pos: fixed.Vec2{X: fixed.Int(x)}} }

// gone stands for an ID whose row has been removed.
var gone = unit{Plan: -1}

func table(units ...unit) (w world) {
	for _, u := range units {
		if id := w.Units.Add(u); u == gone {
			w.Units.Remove(id)
		}
	}
	return w
}

func list(units ...unit) world { return world{List: units} }
func slots(a, b unit) world    { return world{Slots: [2]unit{a, b}} }

func trucks(rows ...truck) (w world) {
	for _, r := range rows {
		w.Trucks.Add(r)
	}
	return w
}

func wantState(t *testing.T, got *schema.State, want world) {
	t.Helper()
	if plan.Hash(got) != plan.Hash(state(want)) {
		t.Errorf("%+v", plan.Diff(got, state(want), 10))
	}
}

func compose(o *Part, dst, others, mine *schema.State) {
	plan.Copy(dst, mine)
	o.Compose(dst, Views{Picture: others, Base: others})
}

func TestSame(t *testing.T) {
	hidden := at(0, 1)
	hidden.Plan, hidden.Luck = 7, instep.NewRand(1)
	for _, c := range []struct {
		name string
		a, b world
		want bool
	}{
		{"nobody's differs", world{Score: 1}, world{Score: 2}, true},
		{"another's differs", slots(at(0, 1), at(1, 1)), slots(at(0, 1), at(1, 2)), true},
		{"ours differs", slots(at(0, 1), at(1, 1)), slots(at(0, 2), at(1, 1)), false},
		{"secrets", table(hidden), table(at(0, 1)), true},
		{"another takes an unused slot", slots(at(0, 1), unit{}), slots(at(0, 1), at(2, 5)), true},
		{"we take an unused slot", slots(at(0, 1), unit{}), slots(at(0, 1), at(0, 5)), false},
		{"captured", slots(at(0, 1), unit{}), slots(at(1, 1), unit{}), false},
		{"other IDs", table(at(0, 1), at(0, 2)), table(at(1, 9), at(0, 1), gone, at(0, 2)), true},
		{"another order", table(at(0, 1), at(0, 2)), table(at(0, 2), at(0, 1)), false},
		{"a zero row is a row", table(unit{}), table(), false},
		{"other indexes", list(at(0, 1)), list(at(1, 9), at(0, 1)), true},
		{"our cargo", trucks(truck{Cargo: []int32{1}}), trucks(truck{Cargo: []int32{2}}), false},
		{"their rider in our truck", trucks(truck{Rider: at(1, 1)}), trucks(truck{Rider: at(1, 2)}), true},
		{"their truck under our rider", trucks(truck{Owner: 1, Rider: at(0, 1)}), trucks(truck{Owner: 1, Fuel: 2, Rider: at(0, 1)}), true},
		{"our rider in their truck", trucks(truck{Owner: 1, Rider: at(0, 1)}), trucks(truck{Owner: 1, Rider: at(0, 2)}), false},
		{"their empty truck", trucks(), trucks(truck{Owner: 1}), true},
	} {
		a, b := state(c.a), state(c.b)
		if o := New(identity.New(plan), 0); o.Same(a, b) != c.want || o.Same(b, a) != c.want {
			t.Errorf("%s: want %v", c.name, c.want)
		}
		if !New(identity.New(plan), noSeat).Same(a, b) {
			t.Errorf("%s: a spectator owns something", c.name)
		}
	}
}

func TestGraft(t *testing.T) {
	for _, c := range []struct {
		name                    string
		guess, truth, dst, want world
		fails                   bool
	}{
		{
			name:  "nobody's fields",
			guess: world{Tick: 5, Log: []int32{1}}, truth: world{Tick: 5, Score: 1, Log: []int32{1}},
			dst: world{Tick: 9, Log: []int32{1, 2}}, want: world{Tick: 9, Score: 1, Log: []int32{1, 2}},
		}, {
			name:  "nobody's slice guessed wrong",
			guess: world{Log: []int32{1}}, truth: world{Log: []int32{1, 7, 8}},
			dst: world{Log: []int32{1, 2}}, want: world{Log: []int32{1, 7, 8}},
		}, {
			name:  "nobody's opaque struct guessed wrong in part",
			guess: world{Work: Stack{[]int32{1}, 0}}, truth: world{},
			dst: world{Work: Stack{[]int32{1, 2}, 2}}, want: world{},
		}, {
			name:  "slots",
			guess: slots(at(0, 1), unit{}), truth: slots(at(0, 1), at(1, 5)),
			dst: slots(at(0, 3), unit{}), want: slots(at(0, 3), at(1, 5)),
		}, {
			name:  "another's spawn came first",
			guess: table(at(0, 1)), truth: table(at(1, 50), at(0, 1)),
			dst:   table(at(0, 2), at(1, 60), at(0, 7)),
			fails: true,
		}, {
			name:  "another's spawn never came",
			guess: table(at(1, 50), at(0, 1)), truth: table(at(0, 1)),
			dst:   table(at(1, 51), at(0, 2), at(0, 7)),
			fails: true,
		}, {
			name:  "removed since",
			guess: table(at(0, 1), at(1, 2), at(nobody, 3)), truth: table(at(0, 1), at(1, 4), at(nobody, 3)),
			dst: table(gone, gone, gone, at(0, 7)), want: table(gone, at(1, 4), gone, at(0, 7)),
		}, {
			name:  "captured and lost since",
			guess: table(at(0, 1), at(1, 2)), truth: table(at(0, 1), at(1, 4)),
			dst: table(at(1, 5), at(0, 6)), want: table(at(1, 5), at(0, 6)),
		}, {
			name:  "slice",
			guess: list(at(0, 1), at(nobody, 20)), truth: list(at(1, 50), at(0, 1), at(nobody, 20)),
			dst: list(at(0, 2), at(nobody, 21), at(2, 9)), want: list(at(1, 50), at(0, 2), at(nobody, 21)),
		}, {
			name:  "a spawn or a capture in a slice without keys",
			guess: list(at(0, 1), at(nobody, 20)), truth: list(at(0, 1), at(nobody, 20)),
			dst: list(at(0, 2), at(0, 21)), fails: true,
		}, {
			name:  "nested owners",
			guess: trucks(truck{Owner: 1, Rider: at(0, 1)}, truck{Fuel: 9, Rider: at(1, 1)}),
			truth: trucks(truck{Owner: 1, Cargo: []int32{4}, Rider: at(0, 1)}, truck{Fuel: 9, Rider: at(1, 5)}),
			dst:   trucks(truck{Owner: 1, Rider: at(0, 2)}, truck{Fuel: 8, Cargo: []int32{3}, Rider: at(1, 2)}),
			want:  trucks(truck{Owner: 1, Cargo: []int32{4}, Rider: at(0, 2)}, truck{Fuel: 8, Cargo: []int32{3}, Rider: at(1, 5)}),
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			o, dst := New(identity.New(plan), 0), state(c.dst)
			if !o.Same(state(c.guess), state(c.truth)) {
				t.Fatal("guess and truth are not Same")
			}
			if ok := o.Graft(dst, state(c.guess), state(c.truth), 4); ok == c.fails {
				t.Errorf("Graft reports %v", ok)
			} else if ok {
				wantState(t, dst, c.want)
			}
		})
	}
}

func TestCompose(t *testing.T) {
	for _, c := range []struct {
		name               string
		others, mine, want world
	}{
		{"nobody's", world{Tick: 1}, world{Tick: 9, Log: []int32{1}}, world{Tick: 1}},
		{"our slot freed, theirs not yet", slots(at(0, 1), at(1, 2)), slots(unit{}, unit{}), slots(unit{}, at(1, 2))},
		{"deaths and spawns", table(at(0, 1), at(1, 2)), table(gone, gone, at(1, 3), at(0, 4)), table(gone, at(1, 2), gone, at(0, 4))},
		{"one ID for two spawns", table(at(1, 50)), table(at(0, 1), at(0, 2)), table(at(1, 50), at(0, 2), at(0, 1))},
		{"a capture in place", table(at(nobody, 5)), table(at(0, 5)), table(at(0, 5))},
		{"a capture of an old row", table(at(1, 5), at(1, 8)), table(at(0, 6), at(1, 9)), table(at(0, 6), at(1, 8))},
		{"a shifted slice", list(at(1, 5), at(1, 8)), list(at(1, 9), at(0, 1)), list(at(1, 5), at(1, 8), at(0, 1))},
		{"a capture in a slice", list(at(1, 5), at(1, 8)), list(at(0, 5), at(1, 9)), list(at(0, 5), at(1, 8))},
		{"we board their truck", trucks(truck{Owner: 1, Fuel: 9}), trucks(truck{Owner: 1, Rider: at(0, 1)}), trucks(truck{Owner: 1, Fuel: 9, Rider: at(0, 1)})},
	} {
		t.Run(c.name, func(t *testing.T) {
			dst, base := state(c.mine), state(c.others)
			if c.name == "one ID for two spawns" {
				base = plan.New()
			}
			New(identity.New(plan), 0).Compose(dst, Views{Picture: state(c.others), Base: base})
			wantState(t, dst, c.want)
		})
	}
}

func TestAny(t *testing.T) {
	p, err := schema.Compile(reflect.TypeFor[struct{ Scores []int32 }]())
	if err != nil {
		t.Fatal(err)
	}
	if New(identity.New(p), 0).Any() || !New(identity.New(plan), 0).Any() {
		t.Error("Any is wrong")
	}
}

// drawWorld gives each unit a position of its own, so that none are alike.
func drawWorld(t *rapid.T, x *int64) *schema.State {
	units := func(owners ...instep.Seat) (units []unit) {
		for _, owner := range rapid.SliceOfN(rapid.SampledFrom(owners), 0, 6).Draw(t, "owners") {
			*x++
			units = append(units, at(owner, *x))
		}
		return units
	}
	w := table(units(0, 1, 2, nobody)...)
	w.List, w.Score = units(0, 1, 2, nobody), *x
	return state(w)
}

func TestLaws(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var x int64
		seat := rapid.Uint8Range(0, 1).Draw(t, "seat")
		o, a, b, dst := New(identity.New(plan), seat), drawWorld(t, &x), drawWorld(t, &x), plan.New()
		equal := func(law string, got, want *schema.State) {
			if plan.Hash(got) != plan.Hash(want) {
				t.Fatalf("%s: %+v", law, plan.Diff(got, want, 5))
			}
		}
		compose(o, dst, a, a)
		equal("a state composed with itself", dst, a)

		compose(o, dst, a, b)
		got, others, mine := (*world)(dst.Ptr).List, (*world)(a.Ptr).List, (*world)(b.Ptr).List
		only := func(units []unit, own bool) []unit {
			return slices.DeleteFunc(slices.Clone(units), func(u unit) bool { return (uint8(u.Owner) == seat) != own })
		}
		if !slices.Equal(only(got, true), only(mine, true)) || !slices.Equal(only(got, false), only(others, false)) {
			t.Fatalf("composed %v", got)
		}

		if o.Same(a, b) {
			plan.Copy(dst, a)
			if o.Graft(dst, a, b, 0) {
				equal("grafting onto the guess itself", dst, b)
			}
		}
		plan.Copy(dst, b)
		plan.Copy(a, b)
		if !New(identity.New(plan), seat).Graft(dst, a, b, 0) {
			t.Fatal("a right guess could not be grafted")
		}
		equal("grafting a right guess", dst, b)
	})
}

type job struct {
	name string
	run  func()
}

// jobs returns the work on n units, a quarter of them ours. Copy is the yardstick.
func jobs(n int) []job {
	crowd := func(step int64) *schema.State {
		var units []unit
		for i := range int64(n) {
			units = append(units, at(instep.Seat(i%4), i+step*(i%4)))
		}
		w := table(units...)
		w.List = units[:10+step]
		return state(w)
	}
	o, guess, truth, dst := New(identity.New(plan), 0), crowd(0), crowd(1), plan.New()
	return []job{
		{"Copy", func() { plan.Copy(dst, guess) }},
		{"Same", func() { o.Same(guess, truth) }},
		{"Graft", func() { plan.Copy(dst, guess); o.Graft(dst, guess, truth, 4) }},
		{"Compose", func() { compose(o, dst, truth, guess) }},
	}
}

func TestNoAllocationOnceWarm(t *testing.T) {
	for _, j := range jobs(300) {
		for range 4 {
			j.run()
		}
		if n := testing.AllocsPerRun(5, j.run); n > 0 {
			t.Errorf("%s allocates %v times", j.name, n)
		}
	}
}

func Benchmark5000(b *testing.B) {
	for _, j := range jobs(5000) {
		b.Run(j.name, func(b *testing.B) {
			for range 4 { // warm up
				j.run()
			}
			b.ReportAllocs()
			for b.Loop() {
				j.run()
			}
		})
	}
}
