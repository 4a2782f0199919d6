package insteptest

import (
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/check"
)

// Deterministic fails the test if the game could fall out of step. Up to four
// bots play it for a minute of game time, joining, leaving and losing inputs,
// while every tick is rolled back, restored from bytes and run on each seat's
// StateSync view. Then the match is played a second time. If the game ends a match
// within the minute, more are played.
//
// The failure names the first tick and field that differ, and the likely
// cause: state kept outside S, the order of a map, two slices on one array, a
// changed const field, a Guess or Reveal that writes to the real state, or a
// panic. It sees only code that the bots reach; `instep vet` reads the rest.
func Deterministic(t testing.TB, game instep.AnyGame) {
	t.Helper()
	r, err := rules.Of(game)
	if err == nil {
		err = check.Run(r, check.Options{Seed: 1})
	}
	if err != nil {
		t.Fatal(err)
	}
}
