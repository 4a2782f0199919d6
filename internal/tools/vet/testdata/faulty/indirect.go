package faulty

import (
	"sort"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/tools/vet/testdata/kit"
)

type frame = instep.Frame[Input]

func Assigned() (g instep.Game[State, Input], calls int) {
	step := func(*State, *frame) {
		calls++ // want `writes captured variable calls`
	}
	g.Step = step
	return g, 0
}

type world struct{ age int }

func (w *world) step(*State, *frame) {
	w.age++
	time.Sleep(1) // want `time.Sleep.*Step > faulty.world.step`
}

var Method = &instep.Game[State, Input]{
	Step: new(world).step, // want `faulty.world.step writes to its receiver`
}

func counted(step func(*State, *frame)) func(*State, *frame) {
	var n int
	return func(s *State, f *frame) {
		n++ // want `writes captured variable n`
		step(s, f)
	}
}

var Wrapped = instep.Game[State, Input]{Step: counted(dynamic)}

var Made = kit.New(
	func(*State, *frame) { time.Sleep(2) }, // want `time.Sleep`
	func(*State, instep.Seat, *instep.Rand) Input { time.Sleep(3); return Input{} },
)

type (
	thinker interface{ think() }
	ghost   struct{}
	boss    struct{ ghost }
	bat     struct{}
	unused  struct{}
	byAge   struct{ sort.IntSlice }
)

func (ghost) think()  { time.Sleep(4) } // want `time.Sleep.*faulty.ghost.think`
func (unused) think() { time.Sleep(5) }
func (bat) fly()      { time.Sleep(6) } // want `time.Sleep.*faulty.flyAll > faulty.bat.fly`

func (byAge) Less(int, int) bool { return time.Now().IsZero() } // want `time.Now.*byAge.Less`

func flyAll[T interface{ fly() }](all []T) { all[0].fly() }

var weapons = []struct{ fire, draw func() }{{
	fire: func() { time.Sleep(7) }, // want `time.Sleep`
	draw: func() { time.Sleep(8) },
}}

var spells []func()

func register(spell func()) { spells = append(spells, spell) }

func init() {
	register(func() { time.Sleep(9) }) // want `time.Sleep`
}

// An engine is put together at run time, from parts that it knows only as values.
type engine struct {
	systems  []func()
	orders   map[string]func()
	minds    []planner
	painters []func()
}

type (
	planner interface{ plan() }
	wolf    struct{}
)

func (wolf) plan() { time.Sleep(10) } // want `time.Sleep.*faulty.wolf.plan`
func paintSheep()  { time.Sleep(11) }

func (e *engine) add(system func()) { e.systems = append(e.systems, system) }
func (e *engine) hire(mind planner) { e.minds = append(e.minds, mind) }

func (e *engine) step(*State, *frame) {
	for _, system := range e.systems {
		system()
	}
	e.orders["wait"]()
	e.minds[0].plan()
}

func Assembled() instep.Game[State, Input] {
	e := &engine{orders: map[string]func(){}, painters: []func(){paintSheep}}
	e.add(func() { time.Sleep(12) })             // want `time.Sleep.*Step > faulty.engine.step`
	e.orders["wait"] = func() { time.Sleep(13) } // want `time.Sleep`
	e.hire(wolf{})
	return instep.Game[State, Input]{Step: e.step}
}

func Variants() (games []instep.Game[State, Input]) {
	steps := map[string]func(*State, *frame){
		"slow": func(*State, *frame) { time.Sleep(14) }, // want `time.Sleep`
	}
	steps["slower"] = func(*State, *frame) { time.Sleep(15) } // want `time.Sleep`
	for name, step := range steps {
		games = append(games, instep.Game[State, Input]{Name: name, Step: step})
	}
	return games
}

var pack = []*world{{}}

var Ageing = instep.Game[State, Input]{Step: func(*State, *frame) {
	for _, w := range pack {
		w.age++ // want `writes package variable faulty.pack`
	}
}}

func dynamic(*State, *frame) {
	var t thinker = boss{}
	t.think()
	flyAll([]bat{{}})
	sort.Stable(byAge{})
	weapons[0].fire()
	spells[0]()
}
