package match

import (
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
)

func TestCheckNamesWhatIsWrong(t *testing.T) {
	for want, change := range map[string]func(*Spec){
		"": func(s *Spec) { s.Seats, s.TickRate = MaxSeats, MaxTickRate },
		"tick_rate is 121: it must be from 1 to 120": func(s *Spec) { s.TickRate = 121 },
		"seats is -1":                  func(s *Spec) { s.Seats = -1 },
		"match ID is 0":                func(s *Spec) { s.ID = "" },
		"late_window is 3s":            func(s *Spec) { s.LateWindow = 3 * time.Second },
		"unknown mode 9":               func(s *Spec) { s.Mode = 9 },
		`unknown simulate setting "x"`: func(s *Spec) { s.Simulate = "x" },
		"statesync needs simulate":     func(s *Spec) { s.Mode = instep.StateSync },
		`"a" is on the roster twice`:   func(s *Spec) { s.Roster = []instep.Player{{ID: "a"}, {ID: "a"}} },
		"the size of the roster is 3":  func(s *Spec) { s.Roster = []instep.Player{{ID: "a"}, {ID: "b"}, {ID: "c"}} },
		"a player's data is 5000":      func(s *Spec) { s.Roster = []instep.Player{{ID: "a", Data: make([]byte, 5000)}} },
	} {
		s := Spec{ID: "m", Game: "g", Simulate: Off, TickRate: 30, Seats: 2, Settings: Defaults()}
		change(&s)
		if err := s.Check(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSimulateReadsAnyLetterCase(t *testing.T) {
	var s Simulate
	if err := s.UnmarshalText([]byte("On-Demand")); err != nil || s != OnDemand {
		t.Errorf("got %q, %v", s, err)
	}
}

func TestDesyncReadsAsASentence(t *testing.T) {
	for want, d := range map[string]Desync{
		"seat 2 left the match's state at tick 601: Ships[3].Health is 91, want 90; repaired": {2, 601, "Ships[3].Health", "91", "90", true},
		"seat 0 left the match's state at tick 5; not repaired":                               {Tick: 5},
	} {
		if d.String() != want {
			t.Errorf("got %q, want %q", d, want)
		}
	}
}
