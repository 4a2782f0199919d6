package room_test

import (
	"testing"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

func TestAFlaggedSeatStaysUnlessTheMatchSaysOtherwise(t *testing.T) {
	everywhere(t, func(s *match.Spec) { s.MaxRepairs = 1 }, func(t *testing.T, s *stage, cheat *puppet) {
		cheat.claimSums(1)
		answer(cheat, func(*wire.Repair) { cheat.tell(&wire.Report{Field: "Hand"}) })
		s.until("the flag", func() bool { return s.seatInfo(cheat.seat()).Flagged })
		s.run(3 * time.Second)
		if info, repairs := s.seatInfo(cheat.seat()), len(heard[*wire.Repair](cheat)); !info.Connected || repairs != 1 {
			t.Errorf("%+v, after %d repairs", info, repairs)
		}
		s.finish()
	})
}
