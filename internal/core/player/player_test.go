package player_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
)

func TestStatusTellsTheStory(t *testing.T) {
	var stages []string
	behind := instep.Tick(0)
	s := scenario.Scenario{Players: 2, Duration: 40 * time.Second,
		Faults: []scenario.Fault{{At: 2 * time.Second, Kind: scenario.Cut, For: 30 * time.Second}}}
	s.Network.RTT = 100 * time.Millisecond
	finish(t, world(t, ledgerGame, s, sim.Hooks{Updated: func(seat instep.Seat, _ time.Duration, p *player.Player, _ error) {
		if seat == 0 {
			stages, behind = append(stages, p.Status().Stage.String()), max(behind, p.Status().Behind)
		}
	}}))
	got := strings.Join(slices.Compact(stages), ", ")
	if !strings.HasPrefix(got, "connecting, waiting, playing, reconnecting, ") || !strings.HasSuffix(got, "catching up, playing, over") || behind < 800 {
		t.Errorf("the stages were %s, and it was at most %d ticks behind", got, behind)
	}
}

func TestCatchingUpKeepsToItsBudget(t *testing.T) {
	var most, last instep.Tick
	spare := 0
	s := scenario.Scenario{Players: 2, Duration: 40 * time.Second, Network: rough,
		Faults: []scenario.Fault{{At: 2 * time.Second, Kind: scenario.Freeze, For: 20 * time.Second}}}
	finish(t, world(t, ledgerGame, s, sim.Hooks{
		Player: func(_ instep.Seat, c *player.Config) { c.Spare = func() bool { spare++; return spare <= 10 } },
		Updated: func(seat instep.Seat, _ time.Duration, p *player.Player, _ error) {
			if _, tick := p.Predicted(); seat == 0 {
				most, last = max(most, tick-last), tick
			}
			spare = 0
		},
	}))
	if most < 10 || most > 20 {
		t.Errorf("one Update ran %d ticks, with time for 10 beyond its own", most)
	}
}

func TestMessagesComeOnceAndInOrder(t *testing.T) {
	var want []string
	got := map[instep.Seat][]string{}
	s := scenario.Scenario{Players: 3, Duration: 45 * time.Second, Network: awful, Seed: 4, Faults: []scenario.Fault{
		{At: 5 * time.Second, Seat: 0, Kind: scenario.Cut, For: 11 * time.Second},
		{At: 18 * time.Second, Seat: 1, Kind: scenario.Cut, For: 11 * time.Second},
	}}
	w := world(t, ledgerGame, s, sim.Hooks{Updated: func(seat instep.Seat, _ time.Duration, p *player.Player, _ error) {
		for m, ok := p.NextMessage(); ok; m, ok = p.NextMessage() {
			got[seat] = append(got[seat], fmt.Sprintf("%d: %s", m.From, m.Data))
		}
	}})
	underway(t, w)
	for i := range 60 {
		if err := w.Player(0).Say(fmt.Append(nil, i), []instep.Seat{1}); err != nil {
			t.Fatal(err)
		}
		want = append(want, fmt.Sprint("0: ", i))
		w.RunFor(500 * time.Millisecond)
	}
	finish(t, w)
	if !slices.Equal(got[1], want) || len(got) != 1 {
		t.Errorf("got %q", got)
	}
}

func TestSayRefusesTooMuch(t *testing.T) {
	w := world(t, ledgerGame, scenario.Scenario{Players: 2}, sim.Hooks{})
	underway(t, w)
	if err := w.Player(0).Say(make([]byte, 1001), nil); err == nil || !strings.Contains(err.Error(), "at most 1000") {
		t.Errorf("a long message gave %v", err)
	}
	sent := 0
	for sent < 100 && w.Player(0).Say(nil, nil) == nil {
		sent++
	}
	if sent != 20 {
		t.Errorf("%d messages were taken at once", sent)
	}
}

func TestPauseHaltsEveryoneAndMissesNothing(t *testing.T) {
	eachMode(t, func(t *testing.T, mode instep.Mode) {
		s := scenario.Scenario{Mode: &mode, Players: 2, Duration: 10 * time.Second}
		s.Network.RTT = 100 * time.Millisecond
		w := world(t, ledgerGame, s, sim.Hooks{})
		underway(t, w)
		w.Player(1).SetPaused(true)
		w.RunFor(2 * time.Second)
		before, _ := w.Player(0).Shown()
		w.RunFor(5 * time.Second)
		if after, _ := w.Player(0).Shown(); after-before > 0.5 || !w.Player(0).Status().Paused || w.Player(0).Status().PausedBy != 1 {
			t.Errorf("the picture went from tick %v to %v with %+v", before, after, w.Player(0).Status())
		}
		w.Player(1).SetPaused(false)
		if r := finish(t, w); r.Seats[0].InputsMissed+r.Seats[1].InputsMissed > 2 || w.Player(0).Status().Paused {
			t.Errorf("after the pause: %+v", r.Seats)
		}
	})
}

func TestAPauseEndsAfterALongFreeze(t *testing.T) {
	w := world(t, ledgerGame, scenario.Scenario{Players: 2, Network: rough}, sim.Hooks{})
	underway(t, w)
	w.Player(1).SetPaused(true)
	w.RunFor(time.Second)
	w.Apply(scenario.Fault{Kind: scenario.Freeze, Seat: 1, For: 15 * time.Second})
	w.RunFor(14 * time.Second)
	w.Player(1).SetPaused(false) // the connection that it knows of is dead
	if paused := w.Room().Info().Paused; !paused || !w.RunUntil(4*time.Second, func() bool { return !w.Room().Info().Paused }) {
		t.Errorf("paused before: %v; after: %v", paused, w.Room().Info().Paused)
	}
}

func TestHowAPlayerIsToldToStop(t *testing.T) {
	errs := map[instep.Seat]error{}
	w := world(t, ledgerGame, scenario.Scenario{Players: 3, Network: rough}, sim.Hooks{
		Updated: func(seat instep.Seat, _ time.Duration, _ *player.Player, err error) { errs[seat] = err },
	})
	underway(t, w)
	w.Room().Kick(w.Now(), 0)
	w.Player(2).Leave()
	w.RunFor(time.Second)
	w.Room().Abort(w.Now(), "closing time")
	w.RunFor(time.Second)
	for seat, want := range []error{player.ErrKicked, player.ErrMatchOver, player.ErrLeft} {
		if got := errs[instep.Seat(seat)]; !errors.Is(got, want) {
			t.Errorf("seat %d got %v, want %v", seat, got, want)
		}
	}
	if o := w.Player(1).Status().Outcome; o == nil || o.Ending != match.Aborted || o.Reason != "closing time" {
		t.Errorf("the outcome is %+v", o)
	}
}

func TestAPlayerGivesUpOnASilentServer(t *testing.T) {
	var last error
	s := scenario.Scenario{Players: 1, FPS: 5, Faults: []scenario.Fault{{Kind: scenario.Cut, At: time.Second}}}
	w := world(t, ledgerGame, s, sim.Hooks{Updated: func(_ instep.Seat, _ time.Duration, _ *player.Player, err error) { last = err }})
	w.RunUntil(10*time.Minute, func() bool { return last != nil })
	if !errors.Is(last, player.ErrUnreachable) || w.Now() < 5*time.Minute {
		t.Errorf("after %v: %v", w.Now(), last)
	}
}

func TestBadPacketsAreDroppedAndCounted(t *testing.T) {
	var genuine []byte
	w := world(t, ledgerGame, scenario.Scenario{Players: 2, Duration: 5 * time.Second}, sim.Hooks{Packet: func(p sim.Packet) []byte {
		if p.Seat == 0 && !p.Up {
			genuine = slices.Clone(p.Data)
		}
		return p.Data
	}})
	underway(t, w)
	forged, before := slices.Clone(genuine), w.Player(0).Stats().Dropped
	forged[len(forged)-1]++
	bad := [][]byte{genuine, forged, genuine[:10], {1}, append(slices.Clone(genuine), make([]byte, 1200)...)}
	for _, packet := range bad {
		w.Inject(sim.Packet{At: w.Now() + time.Millisecond, Data: packet})
	}
	finish(t, w)
	if w.Player(0).Stats().Dropped-before != len(bad) {
		t.Errorf("%d of %d were counted", w.Player(0).Stats().Dropped-before, len(bad))
	}
}
