package room_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
)

func relay(t testing.TB, options ...func(*room.Config)) *stage {
	return emptyStage(t, instep.Rollback, match.Off, options...)
}

func TestWrongTicketChangesNothingAndTheRightOneWorks(t *testing.T) {
	s := relay(t)
	first, other := s.play("a"), s.play("b")
	if _, err := s.Seat(s.now, instep.Player{ID: "a"}, false); !errors.Is(err, room.ErrSeated) {
		t.Errorf("a join with only the player's name: %v", err)
	}
	anotherMatch, anotherPlayer := first.claims, first.claims
	anotherMatch.Instance++
	anotherPlayer.Grant = other.claims.Grant
	if a, b := s.dial(anotherMatch).refusal, s.dial(anotherPlayer).refusal; a != link.Gone || b != link.SeatLost {
		t.Errorf("another match's ticket: %v; another player's: %v", a, b)
	}
	fresh := s.ticket("a")
	for range 10 {
		s.dial(fresh) // and never uses the keys
	}
	s.run(time.Second)
	if first.closed() != 0 || s.seatInfo(0).Presence != instep.Present || s.Counters().MissedInputs > 0 {
		t.Fatalf("the seat is %+v, and its player was told %v", s.seatInfo(0), first.closed())
	}

	second := s.connect(fresh)
	s.run(200 * ms)
	if first.closed() != link.SeatLost || heard[*wire.Welcome](second)[0].Seat != 0 {
		t.Errorf("the old connection was told %v", first.closed())
	}
	if got := s.dial(first.claims).refusal; got != link.SeatLost {
		t.Errorf("the old ticket, once the new one is used: %v", got)
	}
}

func TestAbandonedMatchCloses(t *testing.T) {
	s := relay(t, func(c *room.Config) { c.Spec.Abandon = 5 * time.Second })
	p := s.play("a")
	s.connect(must(s.Spectate(0)))
	s.run(time.Second)
	p.mute = true
	wrong := p.claims
	for wrong.Grant++; s.Outcome() == nil && s.now < 20*time.Second; s.run(time.Second) {
		s.dial(wrong) // neither these nor a spectator keep it open
	}
	if o := s.Outcome(); o == nil || o.Ending != match.Abandoned || s.now < 15*time.Second {
		t.Fatalf("after %v: %+v", s.now, o)
	}
	s.run(31 * time.Second)
	if !s.Closed() || s.dial(p.claims).refusal != link.Gone {
		t.Error("the room is still open")
	}
}

func TestSeatIsKeptOnlySoLong(t *testing.T) {
	s := relay(t, func(c *room.Config) { c.Spec.Seats, c.Spec.SeatKept = 1, 15*time.Second })
	p := s.play("a")
	s.run(time.Second)
	p.mute = true
	s.run(14 * time.Second)
	if _, err := s.Seat(s.now, instep.Player{ID: "b"}, false); !errors.Is(err, room.ErrFull) || s.seatInfo(0).Presence != instep.Away {
		t.Errorf("while it is kept: %v, %+v", err, s.seatInfo(0))
	}
	s.run(2 * time.Second)
	s.play("b")
	s.run(time.Second)
	if s.seatInfo(0).Presence != instep.Present || s.dial(p.claims).refusal != link.SeatLost {
		t.Errorf("afterwards: %+v", s.seatInfo(0))
	}
}

func TestPanicInStepAbortsTheMatch(t *testing.T) {
	faulty := game
	faulty.Step = func(_ *gallery, f *instep.Frame[move]) {
		if f.Tick == 20 {
			panic("boom")
		}
	}
	for _, c := range []setting{{instep.Rollback, match.Live}, {instep.StateSync, match.Live}, {instep.Rollback, match.OnDemand}} {
		s := emptyStage(t, c.mode, c.simulate, func(c *room.Config) { c.Rules = must(rules.Of(faulty)) })
		p := s.play("a")
		s.run(3 * time.Second)
		if c.simulate == match.OnDemand {
			s.connect(must(s.Spectate(0))) // who needs a snapshot
		}
		s.until("word of the end", func() bool { return len(heard[*wire.Over](p)) > 0 })
		if over := heard[*wire.Over](p)[0]; over.Ending != match.Aborted || !strings.Contains(over.Reason, "boom") {
			t.Errorf("%v: %+v", c, over)
		}
	}
}

func withRoster(c *room.Config) {
	c.Spec.Roster, c.Spec.ReadyTimeout = []instep.Player{{ID: "a"}, {ID: "b", Data: []byte("mage")}, {ID: "c"}}, 5*time.Second
}

func TestRosterStartsWhenAllAreReady(t *testing.T) {
	s := relay(t, withRoster)
	if _, err := s.Seat(s.now, instep.Player{ID: "stranger"}, true); !errors.Is(err, room.ErrNotInvited) {
		t.Errorf("a stranger: %v", err)
	}
	for _, id := range []string{"c", "a", "b"} {
		p := s.connect(s.ticket(id))
		s.run(time.Second)
		if s.Info().Started || p.timedAt > 0 {
			t.Fatalf("started before %s was ready", id)
		}
		p.tell(&wire.Ready{})
	}
	s.run(time.Second)
	if w := heard[*wire.Welcome](s.puppets[2])[0]; s.Info().Final == 0 || w.Seat != 1 || string(w.Player.Data) != "mage" {
		t.Errorf("%+v; b's welcome is %+v", s.Info(), w)
	}
}

func TestRosterThatDoesNotLoadIsNamed(t *testing.T) {
	s := relay(t, withRoster)
	ready := s.connect(s.ticket("b"))
	ready.tell(&wire.Ready{})
	s.connect(s.ticket("a"))
	s.until("word of the end", func() bool { return len(heard[*wire.Over](ready)) > 0 })
	if o := s.Outcome(); o.Ending != match.Aborted || !slices.Equal(o.Missing, []string{"a", "c"}) || s.now.Round(time.Second) != 5*time.Second {
		t.Errorf("after %v: %+v", s.now, o)
	}
}

func TestKickedPlayerStaysOut(t *testing.T) {
	s := peopledStage(t, instep.Lockstep, match.Off, nil)
	p := s.play("rude")
	s.run(time.Second)
	if !s.Kick(s.now, p.seat()) || s.Kick(s.now, 9) {
		t.Error("Kick is wrong about who has a seat")
	}
	_, err := s.Seat(s.now, instep.Player{ID: "rude"}, true)
	s.run(time.Second)
	if p.closed() != link.Kicked || s.dial(p.claims).refusal != link.Kicked || !errors.Is(err, room.ErrKicked) {
		t.Errorf("told %v; a new join gives %v", p.closed(), err)
	}
	s.finish()
	if !slices.ContainsFunc(s.frames[1:], func(f []rules.Entry) bool { return f[p.seat()].Presence == instep.Left }) {
		t.Error("the game never saw it leave")
	}
}

func TestPauseEndsWithItsAllowance(t *testing.T) {
	for _, c := range settings {
		s := emptyStage(t, c.mode, c.simulate, func(c *room.Config) { c.Spec.PauseAllowance = 3 * time.Second })
		a, b := s.play("a"), s.play("b")
		s.run(time.Second)
		// lost returns how much of five seconds the match did not play.
		lost := func(during func()) time.Duration {
			from, end := s.Info().Final, s.now+5*time.Second
			during()
			s.run(end - s.now)
			return (5*time.Second - rate.At(s.Info().Final-from)).Round(500 * ms)
		}
		got := []time.Duration{
			lost(func() { a.tell(&wire.Pause{On: true}); s.run(time.Second); a.tell(&wire.Pause{}) }),
			lost(func() { a.tell(&wire.Pause{On: true}); s.run(time.Second); b.tell(&wire.Pause{}) }), // not b's to end
			lost(func() { a.tell(&wire.Pause{On: true}) }),
			lost(func() { b.tell(&wire.Pause{On: true}) }),
		}
		if fmt.Sprint(got) != "[1s 2s 0s 3s]" || len(heard[*wire.Pause](b)) != 6 {
			t.Errorf("%v: pauses of %v, and %d messages", c, got, len(heard[*wire.Pause](b)))
		}
	}
}

func inbox(p *puppet) (texts []string) {
	for _, m := range heard[*wire.Chat](p) {
		texts = append(texts, fmt.Sprintf("%d:%s", m.Seats[0], m.Data))
	}
	return texts
}

func TestChat(t *testing.T) {
	s := relay(t)
	a, b, spectator := s.play("a"), s.play("b"), s.connect(must(s.Spectate(0)))
	absent := s.ticket("c")
	a.tell(&wire.Chat{Serial: 1, Data: []byte("to all")})
	a.tell(&wire.Chat{Serial: 1, Data: []byte("to all")}) // as after a reconnection
	a.tell(&wire.Chat{Serial: 2, Seats: []byte{2, 200}, Data: []byte("to c")})
	spectator.tell(&wire.Chat{Serial: 1, Data: []byte("boo")})
	s.run(time.Second)
	c := s.connect(absent)
	if got := fmt.Sprint(inbox(a), inbox(b), inbox(c)); got != "[] [0:to all] [0:to all 0:to c]" || bytes.Contains(spectator.plain, []byte("to ")) {
		t.Errorf("the inboxes are %s, and the spectator got %q", got, spectator.plain)
	}
	for serial := range uint32(100) {
		b.tell(&wire.Chat{Serial: serial + 1, Data: []byte("spam")})
	}
	s.run(time.Second)
	if len(inbox(a)) != 2*wire.ChatBurst || s.Counters().RefusedChat != 100-2*wire.ChatBurst {
		t.Errorf("%d of 100 messages came, and %d were refused", len(inbox(a)), s.Counters().RefusedChat)
	}
}

func TestOddDelaysDoNotShutOutOtherSpectators(t *testing.T) {
	s := relay(t, func(c *room.Config) { c.Spec.SpectatorDelay = time.Second })
	odd := 0
	for ; odd < 20; odd++ {
		claims, err := s.Spectate(time.Duration(2+odd) * time.Second)
		if err != nil {
			break
		}
		s.connect(claims)
	}
	claims, err := s.Spectate(0)
	if odd != 7 || err != nil {
		t.Fatalf("after %d odd delays, the match's own got %v", odd, err)
	}
	s.connect(claims)
}

func TestSilentSpectatorIsDropped(t *testing.T) {
	for _, c := range settings {
		s := peopledStage(t, c.mode, c.simulate, func(s *match.Spec) { s.Length, s.MaxSpectators = 450, 1 })
		spectator := s.connect(must(s.Spectate(0)))
		if _, err := s.Spectate(0); !errors.Is(err, room.ErrFull) {
			t.Errorf("%v: one spectator too many: %v", c, err)
		}
		spectator.mute = true
		s.run(2 * time.Second)
		before := spectator.conn.Received.Bytes
		s.run(9 * time.Second)
		if s.Info().Spectators != 0 || spectator.conn.Received.Bytes-before > 5000 {
			t.Errorf("%v: %d spectators; the silent one got %d more bytes", c, s.Info().Spectators, spectator.conn.Received.Bytes-before)
		}
		s.finish()
	}
}

func TestLockstepWaitsForASilentSeatOnlySoLong(t *testing.T) {
	s := emptyStage(t, instep.Lockstep, match.Off)
	s.play("a")
	silent := s.play("b")
	s.run(time.Second)
	silent.script = nil
	s.run(9 * time.Second)
	if s.Info().Final != silent.last {
		t.Errorf("tick %d is final, and its last input was for %d", s.Info().Final, silent.last)
	}
	s.run(3 * time.Second)
	if s.Info().Final < silent.last+45 || s.seatInfo(1).Presence != instep.Away {
		t.Errorf("later: %+v", s.Info())
	}
}

// A disk is a journal whose writes can hang.
type disk struct {
	room.Journal
	given, written uint64
	hung           bool
}

func (d *disk) Log(blocks []byte) { d.given += uint64(len(blocks)) }
func (*disk) Holder(match.Holder) {}

func (d *disk) Written() uint64 {
	if !d.hung {
		d.written = d.given
	}
	return d.written
}

func TestNothingIsShownBeforeItIsWritten(t *testing.T) {
	d := new(disk)
	s := relay(t, func(c *room.Config) { c.Journal = d })
	p := s.play("a")
	s.run(time.Second)
	d.hung = true
	final, shown := s.Info().Final, p.conn.Received.Packets
	s.run(5 * time.Second)
	if s.Info().Final != final || p.live != d.written || p.timing.Running || p.conn.Received.Packets == shown {
		t.Errorf("%d bytes shown of %d written; tick %d, was %d; %+v", p.live, d.written, s.Info().Final, final, p.timing)
	}
	d.hung = false
	s.run(time.Second)
	if s.Info().Final < final+30 || s.Info().Final > final+50 || s.Counters().MissedInputs > 0 {
		t.Errorf("afterwards: tick %d, was %d; %+v", s.Info().Final, final, s.Counters())
	}
}
