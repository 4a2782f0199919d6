package interest_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/interest"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

type unit struct {
	Owner instep.Seat `instep:"owner"`
	Body  struct {
		Pos fixed.Vec3 `instep:"position"`
	}
	Cargo []uint8
}

type world struct {
	Units instep.Table[unit] `instep:"near=10"`
	Camps [1]struct {
		Owner instep.Seat `instep:"owner"`
		Wards []struct {
			Pos fixed.Vec3 `instep:"position"`
		}
	}
	Teams [4]int8
}

type input struct{}

// A scene is a state and a builder of its views.
type scene[S any] struct {
	*interest.Builder
	plan  *schema.Plan
	state *schema.State
	s     *S
}

func newScene[S any](game instep.Game[S, input]) *scene[S] {
	game.Name, game.Seats, game.TickRate, game.Step = "scene", 4, 10, func(*S, *instep.Frame[input]) {}
	r, err := rules.Of(game)
	if err != nil {
		panic(err)
	}
	state, err := r.Init(instep.Setup{})
	if err != nil {
		panic(err)
	}
	b := interest.NewBuilder(r, r.NewRunner(4, 10), 4)
	b.SetSource(state)
	return &scene[S]{b, r.State, state, (*S)(state.Ptr)}
}

func (c *scene[S]) view(to instep.Seat) *S {
	view := c.plan.New()
	c.Build(view, to)
	return (*S)(view.Ptr)
}

func distance(a, b fixed.Vec3) float64 {
	return math.Sqrt(math.Pow(float64(a.X-b.X), 2)+math.Pow(float64(a.Y-b.Y), 2)+math.Pow(float64(a.Z-b.Z), 2)) / float64(fixed.One)
}

// The grid must give what a look at every pair of positions gives, as rows come, move and go.
func TestSeatGetsTheRowsNearItsTeam(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newScene(instep.Game[world, input]{Team: func(s *world, seat instep.Seat) int { return int(s.Teams[seat]) }})
		w, r := c.s, instep.NewRand(rapid.Uint64().Draw(t, "seed"))
		var size [3]uint64
		for i := range size {
			size[i] = rapid.SampledFrom([]uint64{1, 30, 200}).Draw(t, "size")
		}
		origin := fixed.Int(rapid.SampledFrom([]int64{0, -50, 2_000_000_000}).Draw(t, "origin"))
		place := func() fixed.Vec3 {
			axis := func(i int) fixed.Num { return origin + fixed.Int(int64(r.Uint64()%size[i])) }
			return fixed.Vec3{X: axis(0), Y: axis(1), Z: axis(2)}
		}
		w.Teams = [4]int8{-1, 5, -1, 7}
		w.Camps[0].Owner, w.Camps[0].Wards = 2, slices.Grow(w.Camps[0].Wards, 1)[:1]
		w.Camps[0].Wards[0].Pos = place()
		had := map[instep.ID]bool{}
		for range 6 {
			for range r.Uint64() % 40 {
				u := unit{Owner: instep.Seat(r.Uint64() % 24), Cargo: []uint8{1, 2}}
				u.Body.Pos = place()
				w.Units.AddFor(instep.Seat(r.Uint64()%4), u)
			}
			eyes := []fixed.Vec3{w.Camps[0].Wards[0].Pos}
			for id, u := range w.Units.All() {
				u.Body.Pos.X += fixed.Int(int64(r.Uint64()%5) - 2)
				if r.Uint64()%10 == 0 {
					w.Units.Remove(id)
				} else if u.Owner == 0 || u.Owner == 2 {
					eyes = append(eyes, u.Body.Pos)
				}
			}
			want := map[instep.ID]bool{}
			for id, u := range w.Units.All() {
				for _, eye := range eyes {
					if d := distance(eye, u.Body.Pos); d <= 10 || had[id] && d <= 12.5 {
						want[id] = true
					}
				}
			}
			c.SetSource(c.state)
			for _, seat := range []instep.Seat{2, 0} {
				got := map[instep.ID]bool{}
				for id, u := range c.view(seat).Units.All() {
					got[id] = fmt.Sprint(*u) == fmt.Sprint(*w.Units.Get(id))
				}
				if !maps.Equal(got, want) {
					t.Fatalf("seat %d got %v, want %v", seat, got, want)
				}
			}
			if got := c.view(instep.NoSeat).Units.Len(); got != w.Units.Len() {
				t.Fatalf("a spectator got %d rows of %d", got, w.Units.Len())
			}
			had = want
		}
	})
}

func TestRevealRunsOnceForATeamAndHasTheLastWord(t *testing.T) {
	calls := 0
	c := newScene(instep.Game[world, input]{
		Team: func(_ *world, seat instep.Seat) int { return int(seat % 2) },
		Reveal: func(view *world, _ instep.Seat) {
			calls++
			view.Units.Remove(1)
		},
	})
	c.s.Units.Add(unit{Owner: 0})
	c.s.Units.Add(unit{Owner: 2})
	for seat, want := range []int{1, 0, 1, 0} {
		if got := c.view(instep.Seat(seat)).Units.Len(); got != want {
			t.Errorf("seat %d got %d rows, want %d", seat, got, want)
		}
	}
	if calls != 2 {
		t.Errorf("Reveal ran %d times for two teams", calls)
	}
}

type chest struct {
	At   fixed.Num `instep:"precision=1"`
	Gold uint8     `instep:"secret"`
}

type dungeon struct {
	List     []chest             `instep:"const"`
	Table    instep.Table[chest] `instep:"const"`
	NearList []chest
	Near     instep.Table[chest]
	Exact    []fixed.Num
	Rounded  []fixed.Num `instep:"precision=1"`
}

func TestFilterNeverWritesThroughWhatRevealShares(t *testing.T) {
	c := newScene(instep.Game[dungeon, input]{
		Init: func(s *dungeon, _ instep.Setup) error {
			s.List, s.Exact = []chest{{fixed.Half, 7}}, []fixed.Num{fixed.Half}
			s.Table.Add(s.List[0])
			return nil
		},
		Reveal: func(v *dungeon, _ instep.Seat) { v.NearList, v.Near, v.Rounded = v.List[:1], v.Table, v.Exact },
	})
	first, v := c.view(0), c.view(1)
	if c.plan.ConstChanged(c.state) {
		t.Fatalf("the real state is now %v and %v", c.s.List, c.s.Table.Get(1))
	}
	got := fmt.Sprint(v.List, *v.Table.Get(1), v.NearList, *v.Near.Get(1), v.Exact, v.Rounded)
	if want := "[{0.5 0}] {0.5 0} [{1 0}] {1 0} [0.5] [1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if &first.List[0] != &v.List[0] {
		t.Error("each view has its own copy of the const data")
	}
}

func refusal[S any]() string {
	_, err := rules.Of(instep.Game[S, input]{Name: "g", Seats: 1, TickRate: 1, Step: func(*S, *instep.Frame[input]) {}})
	return fmt.Sprint(err)
}

func TestMisplacedNearIsRefused(t *testing.T) {
	for want, got := range map[string]string{
		"use an instep.Table": refusal[struct {
			A []unit `instep:"near=5"`
		}](),
		"rows with a position": refusal[struct {
			A instep.Table[chest] `instep:"near=5"`
		}](),
		"as in near=24": refusal[struct {
			A instep.Table[unit] `instep:"near=-1"`
		}](),
		"sent once": refusal[struct {
			A instep.Table[unit] `instep:"near=5,const"`
		}](),
		"inside a slice": refusal[struct{ A []world }](),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want it to say %q", got, want)
		}
	}
}
