package room_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/snapshot"
	"github.com/instep/instep/internal/testkit/scenario"
)

type setting struct {
	mode     instep.Mode
	simulate match.Simulate
}

var settings = []setting{
	{instep.Rollback, match.Off}, {instep.Rollback, match.OnDemand}, {instep.Rollback, match.Live},
	{instep.FrameSync, match.Off}, {instep.Lockstep, match.Live}, {instep.StateSync, match.Live},
}

func (c setting) String() string { return fmt.Sprint(c.mode, ",", c.simulate) }

// everywhere puts a cheat among honest players in each setting.
func everywhere(t *testing.T, spec func(*match.Spec), test func(t *testing.T, s *stage, cheat *puppet)) {
	for _, c := range settings {
		t.Run(c.String(), func(t *testing.T) {
			s := peopledStage(t, c.mode, c.simulate, spec)
			test(t, s, s.play("cheat"))
		})
	}
}

// also adds to a puppet's script.
func (p *puppet) also(more func()) {
	script := p.script
	p.script = func() { script(); more() }
}

// claimSums has a puppet send a checksum for each final tick, with some bits wrong.
func (p *puppet) claimSums(wrong uint16) {
	s, next := p.stage, len(p.stage.sums)
	p.also(func() {
		for ; next < len(s.sums); next++ {
			p.tell(&wire.Sums{First: instep.Tick(next), Sums: binary.LittleEndian.AppendUint16(nil, s.sums[next]^wrong)})
		}
	})
}

// answer has a puppet act on each message of one type, once.
func answer[M wire.Message](p *puppet, act func(M)) {
	answered := 0
	p.also(func() {
		for all := heard[M](p); answered < len(all); answered++ {
			act(all[answered])
		}
	})
}

func TestDoctoredStateIsRepairedAFewTimesAndThenKicked(t *testing.T) {
	spec := func(s *match.Spec) { s.MaxRepairs, s.KickFlagged = 2, true }
	everywhere(t, spec, func(t *testing.T, s *stage, cheat *puppet) {
		cheat.claimSums(1)
		answer(cheat, func(*wire.Repair) { cheat.tell(&wire.Report{Field: "Players[3].Hits", Got: "99", Want: "0"}) })
		desyncs := s.finish()
		if len(desyncs) != 3 || !desyncs[1].Repaired || desyncs[2].Repaired || cheat.closed() != link.Kicked {
			t.Errorf("desyncs %v; told %v", desyncs, cheat.closed())
		}
		for _, m := range heard[*wire.Repair](cheat) {
			if s.Spec.Mode != instep.StateSync && !bytes.Equal(must(snapshot.Unpack(m.Packed)), s.states[m.Tick]) {
				t.Errorf("the repair at tick %d is not the match's state", m.Tick)
			}
		}
	})
}

func TestAPaddedStateIsNotKeptAsEvidence(t *testing.T) {
	for size, kept := range map[int]int{1000: 1000, 100_000: 0} {
		var evidence []match.Evidence
		s := emptyStage(t, instep.Rollback, match.Live, func(c *room.Config) {
			c.OnDesync = func(e match.Evidence) { evidence = append(evidence, e) }
		})
		cheat := s.play("cheat")
		s.run(time.Second)
		cheat.tell(&wire.Sums{First: s.Info().Final, Sums: []byte{0, 0}})
		answer(cheat, func(*wire.Repair) { cheat.tell(&wire.Report{Packed: make([]byte, size)}) })
		s.until("the evidence", func() bool { return len(evidence) > 0 })
		if len(evidence[0].Theirs) != kept {
			t.Errorf("of %d bytes, %d were kept", size, len(evidence[0].Theirs))
		}
	}
}

func TestFalseResultIsOutvoted(t *testing.T) {
	everywhere(t, nil, func(t *testing.T, s *stage, cheat *puppet) {
		s.run(time.Second)
		cheat.tell(&wire.Done{Tick: s.Info().Final, Hash: 1, Result: []byte("I won")})
		s.finish()
		if s.Outcome().Tick != s.Spec.Length || len(s.Outcome().Result) > 0 {
			t.Errorf("the outcome is %+v", s.Outcome())
		}
	})
}

func TestAnInputOutOfRangeIsClampedAlikeEverywhere(t *testing.T) {
	everywhere(t, nil, func(t *testing.T, s *stage, cheat *puppet) {
		cheat.script = func() {
			for next := max(cheat.last, cheat.tick()) + 1; next <= cheat.tick()+3; next++ {
				cheat.input(next, 255, 0)
			}
		}
		s.run(time.Second)
		x := func() int32 { return (*gallery)(s.final().Ptr).Players[cheat.seat()].X }
		was, from := x(), len(s.frames)
		s.finish()
		if int(x()-was) != 200*(len(s.frames)-from) {
			t.Errorf("it moved %d in %d ticks, at 200 a tick at most", x()-was, len(s.frames)-from)
		}
	})
}

func TestFastClockGainsNothing(t *testing.T) {
	everywhere(t, nil, func(t *testing.T, s *stage, cheat *puppet) {
		first, began := cheat.tick()+3, s.now
		cheat.script = func() {
			cheat.inputsTo(first+3*rate.Floor(s.now-began), 1)
			if final := s.Info().Final; final > cheat.tick()+1 {
				t.Fatalf("tick %d is final when the clock is at %d", final, cheat.tick())
			}
		}
		s.run(3 * time.Second)
		if s.Counters().RefusedInputs == 0 {
			t.Error("no input was too far ahead")
		}
		cheat.tell(&wire.Leave{}) // or a Lockstep match would wait for the ticks that it skipped
		cheat.script = nil
		s.finish()
		if x := (*gallery)(s.final().Ptr).Players[cheat.seat()].X; x == 0 || instep.Tick(x) > s.Spec.Length-first+3 {
			t.Errorf("it moved %d times in %d ticks", x, s.Spec.Length-first+3)
		}
	})
}

func TestInputForTheFarFutureIsRefused(t *testing.T) {
	everywhere(t, nil, func(t *testing.T, s *stage, cheat *puppet) {
		s.run(time.Second)
		last := cheat.last
		cheat.input(cheat.tick()+rate.Ceil(wire.MaxAhead)+3, 99, 0)
		cheat.input(1<<32, 99, 0)
		cheat.last = last
		s.run(time.Second)
		if s.Counters().RefusedInputs != 2 {
			t.Errorf("%d inputs were refused, want 2", s.Counters().RefusedInputs)
		}
		s.finish()
		s.wantOnlyMove(cheat.seat(), last+1, 1)
	})
}

func TestAFreezeDoesNotMakeTheFarFutureNear(t *testing.T) {
	s := emptyStage(t, instep.Rollback, match.Live)
	cheat := s.play("cheat")
	s.run(time.Second)
	const freeze = 90 * time.Second // more ticks than the log can hold open
	cheat.input(cheat.tick()+rate.Ceil(freeze), 1, 0)
	cheat.conn.Flush(&s.scratch, s.now, func(_ link.Addr, packet []byte) { s.Receive(s.now+freeze, cheat.addr, packet) })
	s.now, cheat.mute = s.now+freeze, true
	s.run(time.Second)
	if s.Outcome() != nil || s.Counters().RefusedInputs != 1 {
		t.Errorf("%d inputs were refused; outcome %+v", s.Counters().RefusedInputs, s.Outcome())
	}
}

func TestFirstInputForATickWins(t *testing.T) {
	everywhere(t, nil, func(t *testing.T, s *stage, cheat *puppet) {
		cheat.inputsTo(cheat.tick()+30, 1)
		first := cheat.last - 20
		cheat.also(func() { cheat.input(cheat.last, 99, 0) })
		s.run(100 * ms)

		cheat.mute = true
		again := s.connect(cheat.claims) // a new connection has no memory of them
		again.input(first, 99, 0)
		again.last = cheat.last
		again.script = func() { again.inputsTo(again.tick()+3, 1) }
		s.finish()
		s.wantOnlyMove(cheat.seat(), first, 1)
	})
}

// wantOnlyMove fails unless a seat made one move at every tick from one on.
func (s *stage) wantOnlyMove(seat instep.Seat, from instep.Tick, by int) {
	s.Helper()
	for tick := from; tick <= s.Spec.Length; tick++ {
		if e := s.frames[tick][seat]; e.Age > 0 || !bytes.Equal(e.Input, moves[by]) {
			s.Fatalf("seat %d at tick %d is %+v", seat, tick, e)
		}
	}
}

// An input names no seat. All that a cheat can do is use another's connection
// ID or seat number, or send inputs as a spectator.
func TestInputsForAnotherSeatGoNowhere(t *testing.T) {
	everywhere(t, nil, func(t *testing.T, s *stage, cheat *puppet) {
		stolen := cheat.claims
		stolen.Seat = 0
		if s.dial(stolen).refusal != link.SeatLost {
			t.Error("the cheat's grant is good for seat 0")
		}
		spectator := s.connect(must(s.Spectate(0)))
		spectator.tell(&wire.Ready{})
		spectator.script = func() { spectator.inputsTo(cheat.tick()+3, 2) }
		cheat.also(func() {
			cheat.conn.Flush(&s.scratch, s.now, func(_ link.Addr, packet []byte) {
				forged := slices.Clone(packet)
				binary.BigEndian.PutUint32(forged, link.ID(0, 0))
				s.Receive(s.now, cheat.addr, forged)
				s.Receive(s.now, cheat.addr, packet)
			})
		})
		s.finish()
		if c := s.Counters(); c.Drops[link.Forged] < 500 || c.RefusedInputs < 200 {
			t.Errorf("counters: %+v", c)
		}
	})
}

// The cheat is the nearest donor, so it is asked first.
func TestPoisonedSnapshotNeverReachesAPlayer(t *testing.T) {
	for name, digest := range map[string]func(right, poison []byte) []byte{
		"with the right digest": func(right, _ []byte) []byte { return right },
		"with its own digest":   func(_, poison []byte) []byte { return poison },
	} {
		t.Run(name, func(t *testing.T) {
			s := peopledStage(t, instep.Rollback, match.Off, nil)
			cheat, donations := s.play("cheat"), 0
			cheat.claimSums(0)
			answer(cheat, func(ask *wire.Ask) {
				poison := slices.Clone(s.states[ask.Tick])
				poison[1]++
				sum := sha256.Sum256(digest(s.states[ask.Tick], poison))
				offer := &wire.Offer{Tick: ask.Tick, SHA256: sum[:]}
				if ask.Whole {
					offer.Packed = snapshot.Pack(poison)
					donations++
				}
				cheat.tell(offer)
			})
			s.run(3 * time.Second)
			s.world.Apply(scenario.Fault{Kind: scenario.Spectate})
			if desyncs := s.finish(); donations != 1 || s.Counters().BadSnapshots != 1 || len(desyncs) > 0 {
				t.Errorf("%d donations, %d found bad; desyncs %v", donations, s.Counters().BadSnapshots, desyncs)
			}
		})
	}
}

func TestUnaskedLargeMessageEndsTheConnection(t *testing.T) {
	s := emptyStage(t, instep.Rollback, match.Off)
	cheat := s.play("cheat")
	cheat.tell(&wire.Offer{Packed: make([]byte, 1<<20)})
	s.run(100 * ms)
	if cheat.closed() != link.Busy || s.Counters().Drops[link.Malformed] != 1 {
		t.Errorf("told %v; counters %+v", cheat.closed(), s.Counters())
	}
}

// FuzzHostileClient lets a player and a spectator say anything on all three
// channels, a message a turn. The other player must go on having ticks.
func FuzzHostileClient(f *testing.F) {
	for i := range settings {
		var script link.Tape
		for _, m := range []wire.Message{
			&wire.Sums{First: 1, Sums: make([]byte, 60)}, &wire.Got{Wholes: 1, Tick: 9}, &wire.Chat{Serial: 1, Seats: []byte{200}},
			&wire.Pause{On: true}, &wire.Offer{Tick: 1, SHA256: []byte{1}, Packed: []byte{1}}, &wire.Report{}, &wire.Resume{Has: true, Epoch: 1 << 31, Tick: 5},
			&wire.Done{Tick: 1}, &wire.Leave{}, &wire.Resume{Has: true, Tick: 1 << 32}, &wire.Ready{},
		} {
			script.AppendMessage(append([]byte{byte(i / 5 * 4)}, new(wire.Coder).Encode(m)...))
			script.AppendMessage([]byte{1, 0x81, 40, 0x82, 0, 0x80, 1, 7, 0})
		}
		script.AppendMessage([]byte{3})
		f.Add(uint8(i), script.Slice(0, script.End()))
	}
	f.Fuzz(func(t *testing.T, which uint8, script []byte) {
		c := settings[int(which)%len(settings)]
		s := emptyStage(t, c.mode, c.simulate, func(c *room.Config) { c.Spec.PauseAllowance, c.Spec.LockstepWait = time.Second, time.Second })
		honest := s.play("honest")
		cheats := [2]*puppet{s.play("cheat"), s.connect(must(s.Spectate(0)))}
		s.run(time.Second)
		for range 100 {
			b, size, _ := link.SplitMessage(script, link.MaxDatagram)
			script = script[size:]
			if len(b) == 0 {
				break
			}
			switch p := &cheats[b[0]>>2&1]; b[0] & 3 {
			case 0:
				(*p).conn.Control.Out.Tape().AppendMessage(b[1:])
			case 1:
				(*p).conn.Live.Out.Tape().Append(b[1:])
			case 2:
				(*p).conn.Datagram(b[1:])
			case 3:
				if again := s.dial((*p).claims); again.conn != nil {
					(*p).mute, again.mute, *p = true, false, again
				}
			}
			s.run(time.Duration(1+b[0]>>3) * beat)
		}
		s.run(3 * time.Second)
		seconds := 1
		if c.mode == instep.Lockstep { // each input that is still to come may cost one LockstepWait
			seconds += int(wire.MaxAhead.Seconds()) * s.Spec.TickRate
		}
		var before instep.Tick
		for moving := false; !moving && seconds > 0; seconds-- {
			before = s.Info().Final
			s.run(time.Second)
			moving = s.Info().Final >= before+20
		}
		if s.Outcome() != nil || honest.closed() != 0 || s.Info().Final < before+20 {
			t.Fatalf("tick %d to %d in a second; outcome %+v; the honest player was told %v", before, s.Info().Final, s.Outcome(), honest.closed())
		}
	})
}
