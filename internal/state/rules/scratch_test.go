package rules_test

import (
	"bytes"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

func rulesOf[S any](t *testing.T, step func(*S)) *rules.Rules {
	t.Helper()
	r, err := rules.Of(instep.Game[S, struct{}]{Name: "g", Seats: 1, TickRate: 10, Step: func(s *S, _ *instep.Frame[struct{}]) { step(s) }})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestScratchIsNoPartOfTheState(t *testing.T) {
	type plain struct{ A, B int32 }
	type working struct {
		A    int32
		Sum  int32   `instep:"scratch"`
		Open []int64 `instep:"scratch"`
		B    int32
	}
	without := rulesOf(t, func(s *plain) { s.A, s.B = s.A+1, s.B-1 })
	arrays := map[*int64]bool{}
	with := rulesOf(t, func(s *working) {
		s.A, s.B, s.Sum, s.Open = s.A+1, s.B-1, 9, append(s.Open[:0], 1, 2, 3)
		arrays[&s.Open[0]] = true
	})
	play := func(r *rules.Rules) *schema.State {
		states := []*schema.State{r.State.New(), r.State.New(), r.State.New()}
		runner, frame, out, tick := r.NewRunner(1, 10), make([]rules.Entry, 1), new(rules.Outcome), 0
		allocs := testing.AllocsPerRun(20, func() {
			tick++
			r.State.Copy(states[tick%3], states[(tick-1)%3])
			runner.Step(states[tick%3], instep.Tick(tick), frame, out)
		})
		if allocs > 0 {
			t.Errorf("a tick allocates %v times", allocs)
		}
		return states[tick%3]
	}
	a, b := play(without), play(with)
	want, _ := without.State.Encode(nil, a)
	got, _ := with.State.Encode(nil, b)
	if !bytes.Equal(got, want) || with.State.Hash(b) != without.State.Hash(a) || with.Layout != without.Layout {
		t.Errorf("scratch shows in the encoding, the hash or the layout: %x, want %x", got, want)
	}
	if len(arrays) != 1 {
		t.Errorf("the states of one runner used %d arrays, want 1", len(arrays))
	}
	copied := with.State.New()
	with.State.Copy(copied, b)
	if s := (*working)(copied.Ptr); s.Sum != 0 || s.Open != nil || s.B != -21 {
		t.Errorf("the copy is %+v", *s)
	}
}

func TestAddForSurvivesCopiesAndBytes(t *testing.T) {
	type world struct {
		Rand instep.Rand
		Rows instep.Table[[2]uint32]
	}
	step := func(s *world) {
		for id, row := range s.Rows.All() {
			row[1]++
			if row[0] != uint32(id) {
				t.Fatalf("row %d holds %d", id, row[0])
			}
			if row[1] > 12 || s.Rand.Below(9) == 0 {
				s.Rows.Remove(id)
			}
		}
		for range 3 {
			id := s.Rows.AddFor([]instep.Seat{0, 2, 127, instep.NoSeat}[s.Rand.Below(4)], [2]uint32{})
			s.Rows.Get(id)[0] = uint32(id)
		}
	}
	r := rulesOf(t, step)
	plan, runner, frame, out := r.State, r.NewRunner(1, 10), make([]rules.Entry, 1), new(rules.Outcome)
	untouched, packed, decoded := plan.New(), plan.New(), plan.New()
	tick := func() {
		plan.Tidy(packed)
		runner.Step(packed, 1, frame, out)
	}
	for i := range 300 {
		step((*world)(untouched.Ptr))
		tick()
		b, _ := plan.Encode(nil, packed)
		if err := plan.Decode(decoded, b); err != nil {
			t.Fatal(err)
		}
		if diff := plan.Diff(decoded, untouched, 1); len(diff) > 0 || plan.Hash(packed) != plan.Hash(untouched) {
			t.Fatalf("tick %d: %v", i, diff)
		}
	}
	if allocs := testing.AllocsPerRun(100, tick); allocs > 0 {
		t.Errorf("a tick allocates %v times", allocs)
	}
}
