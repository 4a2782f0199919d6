package insteptest_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/insteptest"
)

type arenaClient = client.Client[arena.State, arena.Input]

func TestPlayGivesAllThatAFrontEndHas(t *testing.T) {
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		s.Players, s.Duration, s.Network = 2, 6*time.Second, insteptest.Network{RTT: 80 * ms}
		var (
			frames   [2]int
			dashes   [3]int // of seat 0 as seat 1 saw them, by phase
			heard    []string
			paused   int
			last     client.Status
			measured client.Stats
		)
		r, err := insteptest.Play(arena.Game, s, func(_ time.Duration, c *arenaClient) (in arena.Input) {
			frames[c.Seat()]++
			if c.View() == nil {
				t.Fatal("a frame has no picture")
			}
			if c.Seat() == 0 {
				switch frames[0] {
				case 60:
					in.Dash = true
				case 90:
					if err := c.Send([]byte("hello")); err != nil {
						t.Error(err)
					}
				case 120, 210:
					c.SetPaused(frames[0] == 120)
				}
				return in
			}
			for e := range c.Events() {
				if e.Kind == arena.EventWindUp {
					dashes[e.Phase]++
				}
			}
			for m := range c.Messages() {
				heard = append(heard, string(m.Data))
			}
			last, measured = c.Status(), c.Stats()
			if last.Paused && last.PausedBy == 0 {
				paused++
			}
			return in
		})
		if err != nil || !r.Agree {
			t.Fatal(err, r)
		}
		if dashes != [3]int{1, 1, 0} || !slices.Equal(heard, []string{"hello"}) || paused < 85 || paused > 95 {
			t.Errorf("dashes %v, heard %q, paused for %d frames", dashes, heard, paused)
		}
		if last.Stage != client.Over || last.Outcome == nil || last.Outcome.Tick != r.FinalTick {
			t.Errorf("the last frame saw %+v", last)
		}
		if measured.Transport != "udp" || measured.RTT < 80*ms || measured.RTT > 100*ms {
			t.Errorf("the last frame saw %+v", measured)
		}
	}, allModes...)
}

func TestPlayFollowsProcesses(t *testing.T) {
	s := insteptest.Scenario{Players: 3, Duration: 5 * time.Second, Faults: []insteptest.Fault{
		{At: 2 * time.Second, Kind: "restart", Seat: 1},
		{At: time.Second, Kind: "spectate"},
	}}
	seen, clients := map[*arenaClient]bool{}, map[instep.Seat]int{}
	var closedAt, lastOf2 time.Duration
	var owner instep.Seat
	r, err := insteptest.Play(arena.Game, s, func(now time.Duration, c *arenaClient) arena.Input {
		if !seen[c] {
			seen[c] = true
			clients[c.Seat()]++
			if err := c.Update(time.Now(), arena.Input{}); err == nil || !strings.Contains(err.Error(), "calls Update itself") {
				t.Errorf("Update gave %v", err)
			}
		}
		switch c.Seat() {
		case 0:
			owner = c.View().Ships[2].Owner
		case 2:
			lastOf2 = now
			if now > 3*time.Second && closedAt == 0 {
				closedAt = now
				c.Close()
			}
		}
		return arena.Input{Forward: 50}
	})
	if err != nil || !r.Agree {
		t.Fatal(err, r)
	}
	if clients[0] != 1 || clients[1] != 2 || clients[instep.NoSeat] != 1 || lastOf2 != closedAt || owner != instep.NoSeat {
		t.Errorf("clients by seat: %v; seat 2 closed at %v, last played at %v, and its ship is owned by %d", clients, closedAt, lastOf2, owner)
	}
}
