package browser

import (
	"bytes"
	"testing"
	"time"

	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
)

func TestReplayBlendsAndGivesEventsOnlyInPlay(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	world, err := sim.New(arena.Game, scenario.Scenario{Players: 4, Duration: 10 * time.Second, Seed: 1}, sim.Hooks{})
	check(err)
	world.Finish()
	var file bytes.Buffer
	check(world.WriteReplay(&file))
	game, err := rules.Of(arena.Game)
	check(err)
	replay, err := OpenReplay(game, file.Bytes())
	check(err)

	seek := func(tick float64) (x float64, m Moment) {
		m, err := replay.Seek(tick)
		check(err)
		return (*arena.State)(replay.View().Ptr).Ships[0].Pos.X.Float64(), m
	}
	_, played := seek(40)
	after, _ := seek(41)
	before, _ := seek(40)
	_, jumped := seek(1e9)
	between, _ := seek(40.25)
	if want := before + (after-before)/4; before == after || between < want-1e-6 || between > want+1e-6 {
		t.Errorf("a quarter of the way from %v to %v is %v", before, after, between)
	}
	if len(played.Events) == 0 || len(jumped.Events) != 0 || jumped.Tick != 300 {
		t.Errorf("playing gave %d events, and a jump past the end %+v", len(played.Events), jumped)
	}
}
