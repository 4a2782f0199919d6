package arena

import (
	"fmt"
	"slices"
	"testing"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// record has bots play through the engine, and returns the last state and each tick's inputs.
func record(t testing.TB, players, ticks int) (*rules.Rules, *schema.State, [][]rules.Entry) {
	r, err := rules.Of(Game)
	if err != nil {
		t.Fatal(err)
	}
	state, err := r.Init(instep.Setup{Seed: 1, Seats: players, TickRate: Game.TickRate})
	if err != nil {
		t.Fatal(err)
	}
	runner, dice, presence := r.NewRunner(players, Game.TickRate), instep.NewRand(1), instep.Joined
	script := make([][]rules.Entry, ticks)
	for i := range script {
		for seat := range players {
			in := bot((*State)(state.Ptr), instep.Seat(seat), &dice)
			script[i] = append(script[i], rules.Entry{Presence: presence, Input: r.Input.Encode(nil, unsafe.Pointer(&in))})
		}
		runner.Step(state, instep.Tick(i+1), script[i], new(rules.Outcome))
		r.State.Tidy(state)
		presence = instep.Present
	}
	return r, state, script
}

func TestACorruptFieldDoesNotStopTheGame(t *testing.T) {
	r, sound, script := record(t, 8, 100)
	leaves := r.State.Leaves(sound)
	if !slices.Contains(leaves, "Ships[15].Owner") || (*State)(sound.Ptr).Shots.Len() == 0 {
		t.Fatal("want unused slots and shots among the fields")
	}
	runner, state := r.NewRunner(8, Game.TickRate), r.State.New()
	for _, field := range leaves {
		r.State.Copy(state, sound)
		if err := r.State.Poke(state, field); err != nil {
			t.Fatal(err)
		}
		err := func() (err error) {
			defer rules.Catch(&err)
			for i, entries := range script[70:] {
				runner.Step(state, instep.Tick(101+i), entries, new(rules.Outcome))
				r.State.Tidy(state)
			}
			return nil
		}()
		if err != nil {
			t.Errorf("with %s corrupt: %v", field, err)
		}
	}
}

func BenchmarkStep(b *testing.B) {
	for _, players := range []int{4, MaxShips} {
		b.Run(fmt.Sprint(players, "ships"), func(b *testing.B) {
			r, state, script := record(b, players, 1000)
			runner := r.NewRunner(players, Game.TickRate)
			var out rules.Outcome
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				runner.Step(state, instep.Tick(len(script)+i+1), script[i%len(script)], &out)
				r.State.Tidy(state)
			}
		})
	}
}
