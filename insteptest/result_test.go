package insteptest_test

import (
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/insteptest"
)

func TestTheReportHasTheGamesResult(t *testing.T) {
	type State struct{ Ticks uint8 }
	r, err := insteptest.Run(instep.Game[State, struct{}]{
		Name: "duel", Seats: 2, TickRate: 30,
		Step: func(s *State, f *instep.Frame[struct{}]) {
			s.Ticks++
			if s.Ticks == 20 {
				f.End([]byte("ada"))
			}
		},
	}, insteptest.Scenario{})
	if err != nil || !r.Agree || string(r.Result) != "ada" || !strings.Contains(r.String(), `result: "ada"`) {
		t.Error(err, r)
	}
}

func TestAResultThatDiffersIsNoAgreement(t *testing.T) {
	var calls byte
	r, err := insteptest.Run(instep.Game[struct{ Unused bool }, struct{}]{
		Name: "duel", Seats: 2, TickRate: 30,
		Step: func(_ *struct{ Unused bool }, f *instep.Frame[struct{}]) {
			if f.Tick == 20 {
				calls++
				f.End([]byte{calls})
			}
		},
	}, insteptest.Scenario{})
	if err != nil || r.Agree || !strings.Contains(r.String(), "the server's result is") {
		t.Error(err, r)
	}
}
