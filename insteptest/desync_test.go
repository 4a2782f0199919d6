package insteptest_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/insteptest"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/sim"
)

var index = regexp.MustCompile(`\[\d+\]`)

// A corrupter damages one seat after another in a running match.
type corrupter struct {
	*sim.World
	t     *testing.T
	found []match.Desync
}

func newCorrupter(t *testing.T, game instep.AnyGame, s insteptest.Scenario) *corrupter {
	c := &corrupter{t: t}
	s.Players, s.Duration, s.FPS, s.Network, s.Settings = 3, time.Hour, 30, typical, insteptest.DefaultSettings()
	s.Settings.MaxRepairs = 1000
	c.World = newWorld(t, game, s, sim.Hooks{Room: func(config *room.Config) {
		config.OnDesync = func(e match.Evidence) { c.found = append(c.found, e.Desync) }
	}})
	c.RunFor(3 * time.Second)
	return c
}

// corrupt reports false if the field went, with its row, before it could be damaged.
func (c *corrupter) corrupt(seat instep.Seat, field string) bool {
	p := c.Player(seat)
	before := p.Stats().CorruptedAt
	c.found = nil
	c.Apply(insteptest.Fault{Kind: "corrupt", Seat: seat, Field: field})
	if !c.RunUntil(time.Second, func() bool { return p.Stats().CorruptedAt != before }) {
		return false
	}
	if !c.RunUntil(2*time.Second, func() bool { return len(c.found) > 0 }) {
		c.t.Fatalf("seat %d, %s: not repaired within 2 s; it is %v", seat, field, p.Status().Stage)
	}
	c.RunFor(200 * ms)
	d := c.found[0]
	if len(c.found) > 1 || d.Seat != seat || d.Tick != p.Stats().CorruptedAt || d.Field != field || d.Got == d.Want || !d.Repaired {
		c.t.Errorf("seat %d, %s at tick %d: found %v", seat, field, p.Stats().CorruptedAt, c.found)
	}
	return true
}

// Each field of the types is damaged once, in the last row that has it.
func TestEveryLeafIsFoundAndRepaired(t *testing.T) {
	for _, game := range []instep.AnyGame{arena.Game, swarm.Game} {
		r := rulesOf(t, game)
		var paths []string
		r.State.Root.Walk(func(n *schema.Node) {
			if n.Kind.Scalar() || n.Kind == schema.String {
				paths = append(paths, n.Path)
			}
		})
		for _, s := range []insteptest.Scenario{
			{Mode: new(instep.Rollback), Simulate: match.Live},
			{Mode: new(instep.Rollback), Simulate: match.Off},
			{Mode: new(instep.FrameSync), Simulate: match.OnDemand},
			{Mode: new(instep.Lockstep), Simulate: match.Off},
			{Mode: new(instep.StateSync), Simulate: match.Live},
		} {
			t.Run(fmt.Sprint(r.Name, "/", s.Mode, "/", s.Simulate), func(t *testing.T) {
				t.Parallel()
				c := newCorrupter(t, game, s)
				for i := range len(paths) * byLength(1, 9) {
					c.corruptLast(r.State, instep.Seat(i%3), paths[i/byLength(1, 9)])
				}
			})
		}
	}
}

func (c *corrupter) corruptLast(plan *schema.Plan, seat instep.Seat, path string) {
	for range 50 { // a table may be empty for a while
		state, _ := c.Player(seat).Confirmed()
		leaves := plan.Leaves(state)
		slices.Reverse(leaves)
		i := slices.IndexFunc(leaves, func(leaf string) bool { return index.ReplaceAllString(leaf, "[]") == path })
		if i >= 0 && c.corrupt(seat, leaves[i]) {
			return
		}
		c.RunFor(300 * ms)
	}
	c.t.Errorf("no state had %s", path)
}

func TestWithoutAMajorityNobodyIsRepaired(t *testing.T) {
	r, err := insteptest.Run(arena.Game, insteptest.Scenario{
		Simulate: "off", Players: 2, Duration: 10 * time.Second,
		Faults: []insteptest.Fault{{At: 3 * time.Second, Kind: "corrupt", Seat: 1, Field: "Ticks"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	if r.Agree || len(r.Desyncs) > 0 || !slices.Equal(r.Problems, []string{"seat 1: at tick 300, Ticks is 301, want 300"}) ||
		!slices.Equal(r.Notes, []string{"the match ended as disputed"}) {
		t.Errorf("\n%v", r)
	}
}

func TestDisputeIsKeptWithBothStatesAndItsField(t *testing.T) {
	var found []match.Evidence
	w := newWorld(t, arena.Game, insteptest.Scenario{
		Simulate: "off", Players: 2, Duration: 10 * time.Second, Network: typical,
		Faults: []insteptest.Fault{{At: 3 * time.Second, Kind: "corrupt", Seat: 1, Field: "Ticks"}},
	}, sim.Hooks{Room: func(config *room.Config) {
		config.OnDesync = func(e match.Evidence) { found = append(found, e) }
	}})
	w.RunFor(8 * time.Second)
	if len(found) != 1 || found[0].Field != "Ticks" || found[0].Rival.Seat != 1 || len(found[0].Theirs) == 0 || len(found[0].Ours) == 0 || len(found[0].Log) == 0 {
		t.Errorf("the evidence is %v", found)
	}
}
