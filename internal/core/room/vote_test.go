package room_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/snapshot"
)

// gang seats some cheats who agree on the same wrong checksums.
func (s *stage) gang(names ...string) (cheats []*puppet) {
	for _, name := range names {
		cheats = append(cheats, s.play(name))
	}
	s.run(200 * ms)
	for _, p := range cheats {
		p.claimSums(1)
	}
	return cheats
}

func withSeats(n int) func(*match.Spec) { return func(s *match.Spec) { s.Seats = n } }

func TestRelayWithoutAMajorityIsDisputed(t *testing.T) {
	s := peopledStage(t, instep.Rollback, match.Off, withSeats(6))
	cheats := s.gang("x", "y", "z")
	s.until("the end", func() bool { return s.Outcome() != nil })
	if s.Outcome().Ending != match.Disputed || s.Counters().Desyncs > 0 || !s.world.Player(0).Status().Disputed {
		t.Errorf("outcome %+v; counters %+v", s.Outcome(), s.Counters())
	}
	if len(heard[*wire.Dispute](cheats[0])) != 1 || len(heard[*wire.Repair](cheats[0])) > 0 {
		t.Errorf("a cheat heard %v", cheats[0].heard)
	}
}

func TestSimulationOverrulesAColludingMajority(t *testing.T) {
	for _, names := range [][]string{{"x", "y", "z"}, {"w", "x", "y", "z"}} {
		s := peopledStage(t, instep.Rollback, match.OnDemand, withSeats(7))
		cheats := s.gang(names...)
		s.finish()
		for _, p := range cheats {
			repairs := heard[*wire.Repair](p)
			if len(repairs) == 0 || !bytes.Equal(must(snapshot.Unpack(repairs[0].Packed)), s.states[repairs[0].Tick]) {
				t.Errorf("of %d cheats, seat %d got the repairs %v", len(cheats), p.seat(), repairs)
			}
		}
	}
}

func TestColludersCannotHaveAnHonestSeatKickedFromAnOnDemandMatch(t *testing.T) {
	s := peopledStage(t, instep.Rollback, match.OnDemand, func(s *match.Spec) { s.Seats, s.MaxRepairs, s.KickFlagged = 7, 0, true })
	cheats := s.gang("w", "x", "y", "z")
	s.finish()
	if cheats[0].closed() != link.Kicked {
		t.Errorf("a cheat was told %v", cheats[0].closed())
	}
}

func TestColludersCannotEndAnOnDemandMatch(t *testing.T) {
	s := peopledStage(t, instep.Rollback, match.OnDemand, withSeats(7))
	cheats := []*puppet{s.play("w"), s.play("x"), s.play("y"), s.play("z")}
	s.run(time.Second)
	for _, p := range cheats {
		p.tell(&wire.Done{Tick: s.Info().Final, Hash: 1, Result: []byte("we won")})
	}
	s.finish()
	if s.Outcome().Tick != s.Spec.Length {
		t.Errorf("the outcome is %+v", s.Outcome())
	}
}

func TestColludersCannotEndAnOnDemandMatchWhileTheOtherPlayerIsCutOff(t *testing.T) {
	s := emptyStage(t, instep.Rollback, match.OnDemand, func(c *room.Config) { c.Spec.Length = 300 })
	honest, cheats := s.play("honest"), []*puppet{s.play("x"), s.play("y")}
	s.run(time.Second)
	honest.mute = true
	for _, p := range cheats {
		p.tell(&wire.Done{Tick: 20, Hash: 1, Result: []byte("we won")})
	}
	s.until("the end", func() bool { return s.Outcome() != nil })
	if s.Outcome().Tick != 300 || len(s.Outcome().Result) > 0 {
		t.Errorf("the outcome is %+v", s.Outcome())
	}
}

// The wait for the others' votes must not begin with the cheat's.
func TestAnEarlyFalseResultDoesNotBeatTheOthersToTheEnd(t *testing.T) {
	s := peopledStage(t, instep.Rollback, match.Off, func(s *match.Spec) { s.Length = 450 })
	s.play("cheat").tell(&wire.Done{Tick: s.Info().Final, Hash: 1, Result: []byte("I won")})
	s.finish()
	if s.Outcome().Tick != 450 {
		t.Errorf("the outcome is %+v", s.Outcome())
	}
}

func TestAFalseResultInAPauseAtTheStartEndsNothing(t *testing.T) {
	s := relay(t, func(c *room.Config) { c.Spec.Roster = []instep.Player{{ID: "cheat"}, {ID: "honest"}} })
	cheat, honest := s.connect(s.ticket("cheat")), s.connect(s.ticket("honest"))
	cheat.tell(&wire.Ready{})
	honest.tell(&wire.Ready{})
	s.until("the countdown", func() bool { return s.Info().Started })
	cheat.tell(&wire.Pause{On: true})
	cheat.tell(&wire.Done{Result: []byte("I won")})
	s.run(20 * time.Second)
	if s.Info().Final != 0 || s.Outcome() != nil {
		t.Errorf("at tick %d the outcome is %+v", s.Info().Final, s.Outcome())
	}
}

func TestAMatchThatHasRunItsLengthEndsWithoutThoseWhoNeverVote(t *testing.T) {
	s := relay(t, func(c *room.Config) { c.Spec.Length = 60 })
	voter := s.play("voter")
	s.play("silent")
	s.until("the last tick", func() bool { return s.Info().Final == 60 })
	voter.tell(&wire.Done{Tick: 60, Result: []byte("a draw")})
	s.run(9 * time.Second)
	if s.Outcome() != nil {
		t.Errorf("it did not wait: %+v", s.Outcome())
	}
	s.run(2 * time.Second)
	if s.Outcome() == nil || string(s.Outcome().Result) != "a draw" {
		t.Errorf("the outcome is %+v", s.Outcome())
	}
}
