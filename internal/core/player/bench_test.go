package player_test

import (
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/simnet"
)

// A bench is a room and its players with nothing round them that allocates or takes time.
type bench struct {
	now     time.Duration
	rules   *rules.Rules
	gate    *link.Gate
	room    *room.Room
	network *simnet.Network
	seats   []*benchSeat
	work    []func() func()
	busy    time.Duration // in seat 0's player
}

type benchSeat struct {
	*player.Player
	link  *simnet.Link
	input unsafe.Pointer
	next  func() uint64
}

func newBench(tb testing.TB, game instep.AnyGame, mode instep.Mode, seats int, options string) *bench {
	r, err := rules.Of(game)
	if err != nil {
		tb.Fatal(err)
	}
	b, entropy := &bench{rules: r, gate: link.NewGate([]byte("secret")), network: simnet.New(1)}, rand.NewChaCha8([32]byte{})
	later := func(work func() func()) { b.work = append(b.work, work) }
	spec := match.Spec{ID: "m", Game: r.Name, Mode: mode, Simulate: match.Live, TickRate: r.TickRate, Seats: seats, Options: []byte(options), Settings: match.Defaults()}
	spec.SnapshotEvery = time.Minute
	links := map[netip.AddrPort]*simnet.Link{}
	b.room, err = room.New(0, room.Config{Spec: spec, Rules: r, Rand: entropy, Go: later,
		Send: func(to link.Addr, packet []byte) { links[to.AddrPort].SendDown(b.now, packet) }})
	if err != nil {
		tb.Fatal(err)
	}
	for i := range seats {
		claims, err := b.room.Seat(0, instep.Player{ID: string(rune('a' + i))}, false)
		if err != nil {
			tb.Fatal(err)
		}
		claims.Expires = time.Unix(1, 0)
		s := &benchSeat{link: b.network.Attach(rough), input: r.Input.New(), next: rand.NewPCG(uint64(i), 1).Uint64}
		config := player.Config{Rules: r, Rand: entropy, Go: later, Send: func(packet []byte) { s.link.SendUp(b.now, packet) }}
		config.Key, config.Sealed = b.gate.Issue(claims, entropy)
		s.Player, links[s.link.Addr().AddrPort] = player.New(0, config), s.link
		b.seats = append(b.seats, s)
	}
	return b
}

// frame runs a sixtieth of a second.
func (b *bench) frame(tb testing.TB) {
	b.now += time.Second / 60
	for _, work := range b.work {
		work()()
	}
	b.work = b.work[:0]
	for p := b.network.Server.Take(b.now); p != nil; p = b.network.Server.Take(b.now) {
		if _, _, sealed := link.Route(p.Data); sealed {
			b.room.Receive(b.now, p.Addr, p.Data)
		} else if caller, reply, _ := b.gate.Handshake(time.Unix(0, 0), p.Addr, p.Data); caller != nil {
			b.room.Admit(b.now, caller)
		} else {
			b.room.Send(p.Addr, reply)
		}
	}
	if b.now >= b.room.Next() {
		b.room.Advance(b.now)
		b.room.Flush(b.now)
	}
	for i, s := range b.seats {
		b.rules.Input.Random(s.input, s.next)
		began := time.Now()
		for p := s.link.Client.Take(b.now); p != nil; p = s.link.Client.Take(b.now) {
			s.Receive(p.At, p.Data)
		}
		if err := s.Update(b.now, s.input); err != nil {
			tb.Fatal(err)
		}
		for s.View(); ; {
			if _, more := s.NextEvent(); !more {
				break
			}
		}
		if i == 0 {
			b.busy += time.Since(began)
		}
	}
}

func (b *bench) run(tb testing.TB, d time.Duration) {
	for until := b.now + d; b.now < until; {
		b.frame(tb)
	}
}

// The mean is rounded down: histories still grow when the game sets a record for rows.
func TestNoAllocationATickOnceWarm(t *testing.T) {
	eachMode(t, func(t *testing.T, mode instep.Mode) {
		b := newBench(t, arena.Game, mode, 2, "")
		b.run(t, 60*time.Second)
		if n := testing.AllocsPerRun(450, func() { b.frame(t); b.frame(t) }); n > 0 {
			t.Errorf("%v allocations a tick", n)
		}
	})
}

// One op is a tick of a simulating server and four players, with two pictures each.
func BenchmarkTick(b *testing.B) {
	for _, mode := range modes {
		b.Run(mode.String(), func(b *testing.B) {
			m := newBench(b, arena.Game, mode, 4, "")
			m.run(b, 60*time.Second)
			for b.ReportAllocs(); b.Loop(); {
				m.frame(b)
				m.frame(b)
			}
		})
	}
}

// One op is a second of play at 60 frames a second. The share is that of hashing
// each final tick in all the time spent in one client, pictures included.
func BenchmarkChecksumShare(b *testing.B) {
	for _, mode := range modes {
		b.Run(mode.String(), func(b *testing.B) {
			m := newBench(b, swarm.Game, mode, 2, `{"units":2000}`)
			m.run(b, 7*time.Second)
			var hashing time.Duration
			for m.busy = 0; b.Loop(); {
				for range m.rules.TickRate {
					m.run(b, time.Second/time.Duration(m.rules.TickRate)-time.Millisecond)
					state, _ := m.seats[0].Confirmed()
					began := time.Now()
					m.rules.State.Hash(state)
					hashing += time.Since(began)
				}
			}
			share := 100 * float64(hashing) / float64(m.busy)
			b.ReportMetric(share, "%checksums")
			if share >= 5 {
				b.Errorf("checksums take %.1f%% of the client's time, want under 5%%", share)
			}
		})
	}
}
