package room_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
)

// Deltas are packed and states compressed, so a search for a secret's bytes would
// prove little. Instead, two matches that differ only in their secrets must
// decrypt to the same bytes: then no coding can be carrying them.
func TestHiddenDataNeverLeavesTheServer(t *testing.T) {
	overheard := func(g instep.Game[gallery, move], seed uint64) (plain [4][]byte) {
		s := emptyStage(t, instep.StateSync, match.Live, func(c *room.Config) {
			c.Rules, c.Spec.Seed, c.Spec.Options = must(rules.Of(g)), seed, []byte{byte(seed)}
		})
		s.play("owner")
		other := s.play("other")
		s.connect(must(s.Spectate(0)))
		s.connect(must(s.Spectate(time.Second)))
		s.run(2 * time.Second)
		other.tell(&wire.Sums{First: other.got.Tick, Sums: []byte{0, 0}}) // fishes for a repair
		s.run(2 * time.Second)
		if len(heard[*wire.Repair](other)) != 1 {
			t.Fatal("there was no repair")
		}
		for i, p := range s.puppets {
			plain[i] = p.plain
			if p.got.Tick < 60 {
				t.Fatalf("puppet %d has had views only to tick %d", i, p.got.Tick)
			}
		}
		return plain
	}
	noReveal, noRevealEvent := game, game
	noReveal.Reveal, noRevealEvent.RevealEvent = nil, nil
	for name, c := range map[string]struct {
		game  instep.Game[gallery, move]
		leaks bool
	}{"hidden": {game, false}, "without Reveal": {noReveal, true}, "without RevealEvent": {noRevealEvent, true}} {
		a, b := overheard(c.game, 1), overheard(c.game, 2)
		for i, who := range []string{"the owner", "another seat", "a spectator", "a delayed spectator"} {
			if differ := !bytes.Equal(a[i], b[i]); differ != (c.leaks || i == 0) {
				t.Errorf("%s: %s can tell the matches apart: %v", name, who, differ)
			}
		}
	}
}

func TestLateShotHitsAtItsOwnTick(t *testing.T) {
	const shot = 90 // when the target shows
	for window, want := range map[time.Duration]uint8{200 * ms: 1, 0: 0} {
		s := peopledStage(t, instep.StateSync, match.Live, func(s *match.Spec) { s.LateWindow = window })
		p := s.join("shooter")
		p.script = func() { p.inputsTo(min(p.tick()+3, shot-1), 0) }
		s.until("three ticks after the shot", func() bool { return p.tick() == shot+3 })
		before := *s.Counters()
		p.input(shot, 0, 1)
		p.input(shot+1, 2, 0) // two more that are late, and not as guessed
		p.input(shot+2, 1, 0)
		p.script = func() { p.inputsTo(p.tick()+3, 1) }
		s.run(300 * ms)

		seen, _ := s.world.Player(0).Confirmed()
		got, rewinds := (*gallery)(seen.Ptr).Players[p.seat()].Hits, s.Counters().Rewinds-before.Rewinds
		if got != want || rewinds != int64(want) {
			t.Errorf("with a late window of %v, another player sees %d hits, after %d rewinds", window, got, rewinds)
		}
		s.finish()
	}
}
