package api

import (
	"testing"

	"github.com/instep/instep/internal/protocol/match"
)

// A backend takes "decided_by: referee" without referee_from as proof that no player had a say.
func TestAListSaysThatARefereeCameLate(t *testing.T) {
	var f found
	f.Outcome = &match.Outcome{Ending: match.Finished, Tick: 9000, DecidedBy: match.ByReferee, RefereeFrom: 6000}
	if got := f.summarize().Outcome; got.DecidedBy != match.ByReferee || got.RefereeFrom != 6000 {
		t.Errorf("the list has %+v, want the referee's start at tick 6000", got)
	}
}
