package swarm

import (
	"fmt"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// An engine plays armies with nobody at their seats, the way that a server does.
type engine struct {
	plan   *schema.Plan
	state  *schema.State
	runner *rules.Runner
	seats  [MaxArmies]rules.Entry
	out    rules.Outcome
}

func newEngine(t testing.TB, units int) *engine {
	r, err := rules.Of(Game)
	if err != nil {
		t.Fatal(err)
	}
	state, err := r.Init(setup(MaxArmies, units))
	if err != nil {
		t.Fatal(err)
	}
	return &engine{plan: r.State, state: state, runner: r.NewRunner(MaxArmies, Game.TickRate)}
}

func (e *engine) step(tick instep.Tick) (err error) {
	defer rules.Catch(&err)
	e.runner.Step(e.state, tick, e.seats[:], &e.out)
	e.plan.Tidy(e.state)
	return nil
}

func TestACorruptFieldDoesNotStopTheGame(t *testing.T) {
	e := newEngine(t, MinUnits)
	sound := e.plan.New()
	e.plan.Copy(sound, e.state)
	for _, field := range e.plan.Leaves(sound) {
		e.plan.Copy(e.state, sound)
		if err := e.plan.Poke(e.state, field); err != nil {
			t.Fatal(err)
		}
		if err := e.step(2 * waveTicks); err != nil { // a tick with a volley and a wave
			t.Errorf("with %s corrupt: %v", field, err)
		}
	}
}

func BenchmarkStep(b *testing.B) {
	for _, units := range []int{MinUnits, 2000, MaxUnits} {
		b.Run(fmt.Sprint(units, "units"), func(b *testing.B) {
			e := newEngine(b, units)
			b.ReportAllocs()
			for tick := instep.Tick(1); b.Loop(); tick++ {
				if err := e.step(tick); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
