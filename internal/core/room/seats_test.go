package room_test

import (
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/serve/store"
)

func TestLatePacketOfAnOlderHandshakeDoesNotTakeTheSeatBack(t *testing.T) {
	s := relay(t)
	claims := s.ticket("a")
	older := s.dial(claims) // whose first packet is held up on the way
	older.tell(&wire.Resume{})
	s.run(500 * ms)
	newer := s.connect(claims)

	older.mute = false
	s.run(time.Second)
	if newer.closed() != 0 || len(older.heard) > 0 {
		t.Errorf("the newer connection was told %v, and the older one %v", newer.closed(), older.heard)
	}
}

func TestJoiningAgainEarnsNoMorePause(t *testing.T) {
	s := relay(t, func(c *room.Config) { c.Spec.PauseAllowance = 2 * time.Second })
	s.play("other")
	for i, granted := range []bool{true, false} {
		p := s.play("a")
		p.tell(&wire.Pause{On: true})
		s.run(time.Second)
		if s.Info().Paused != granted {
			t.Fatalf("visit %d: paused is %v", i+1, s.Info().Paused)
		}
		s.run(2 * time.Second)
		p.tell(&wire.Leave{})
		s.run(200 * ms)
		p.mute = true
	}
}

func TestDismissedConnectionCannotLinger(t *testing.T) {
	s := relay(t)
	p := s.play("a")
	s.Kick(s.now, p.seat())
	s.Send = func(link.Addr, []byte) {}        // so that it never acknowledges the Close
	p.script = func() { p.conn.Datagram(nil) } // which is malformed
	s.run(5 * time.Second)
	if s.Counters().Drops[link.Unknown] == 0 {
		t.Error("the room still has the connection")
	}
}

func TestLeaveThatMissedTheJournalIsLoggedAfterARestart(t *testing.T) {
	var config room.Config
	var journal *store.Memory
	s := relay(t, func(c *room.Config) {
		journal = store.NewMemory(c.Spec)
		c.Journal, config = journal, *c
	})
	s.play("other")
	p := s.play("a")
	s.run(time.Second)
	s.Kick(s.now, p.seat()) // and the server dies before its next tick

	for _, p := range s.puppets {
		p.mute = true
	}
	s.Room = must(room.Restore(s.now, config, must(journal.Restart())))
	s.play("other")
	s.ticket("c")
	s.ticket("d")
	s.ticket("heir")
	s.run(time.Second)
	i := slices.IndexFunc(s.Info().Seats, func(seat room.SeatInfo) bool { return seat.Player == "heir" })
	if seat := s.Info().Seats[i]; seat.Seat != p.seat() || seat.Presence != instep.Empty {
		t.Errorf("the next player would go on as the last one: %+v", seat)
	}
}
