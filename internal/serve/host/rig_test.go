package host_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/serve/transport"
	"github.com/instep/instep/internal/state/rules"
)

const patience = 30 * time.Second // for anything that takes a moment on a quiet machine

type (
	tally struct{ Sum uint64 }
	move  struct{ N uint8 }
)

// game folds every input into one number. It calls fault, if any, with each tick and 0 in Init.
func game(fault func(instep.Tick)) *rules.Rules {
	if fault == nil {
		fault = func(instep.Tick) {}
	}
	return must(rules.Of(instep.Game[tally, move]{
		Name: "tally", Version: "1", Seats: 2, TickRate: 60,
		Init: func(*tally, instep.Setup) error { fault(0); return nil },
		Step: func(s *tally, f *instep.Frame[move]) {
			fault(f.Tick)
			for _, in := range f.Inputs {
				s.Sum = s.Sum*31 + uint64(in.N)
			}
		},
	}))
}

var sound = game(nil)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func spec(id string, simulate match.Simulate, length instep.Tick) match.Spec {
	return match.Spec{ID: id, Game: "tally", Version: "1", Simulate: simulate, TickRate: 60, Seats: 2, Length: length, Settings: match.Defaults()}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until", what)
		}
	}
}

// A rig is a host on loopback.
type rig struct {
	*host.Host
	t        *testing.T
	addr     netip.AddrPort
	outcomes sync.Map // by match ID
}

var anyPort = netip.MustParseAddrPort("127.0.0.1:0")

func start(t *testing.T, c host.Config) *rig {
	t.Helper()
	if c.Port == nil {
		c.Port = must(transport.Listen(anyPort))
	}
	if c.Games == nil {
		c.Games = []*rules.Rules{sound}
	}
	r := &rig{t: t, addr: c.Port.Addr()}
	c.OnOutcome = func(s match.Spec, o match.Outcome) {
		if _, again := r.outcomes.Swap(s.ID, o); again {
			t.Errorf("match %s had a second outcome", s.ID)
		}
	}
	r.Host = must(host.New(c))
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

func (r *rig) create(s match.Spec) *host.Match {
	r.t.Helper()
	m, err := r.Create(r.t.Context(), s)
	if err != nil {
		r.t.Fatal(err)
	}
	return m
}

func (r *rig) outcome(id string) (o match.Outcome) {
	r.t.Helper()
	eventually(r.t, "match "+id+" has an outcome", func() bool {
		v, ok := r.outcomes.Load(id)
		o, _ = v.(match.Outcome)
		return ok
	})
	return o
}

type ticket struct{ key, sealed []byte }

// ticket is for a player, or with no name for a spectator.
func (r *rig) ticket(m *host.Match, name string) ticket {
	r.t.Helper()
	_, key, sealed, err := m.Issue(r.t.Context(), time.Now().Add(time.Hour), func(now time.Duration, room *room.Room) (link.Claims, error) {
		if name == "" {
			return room.Spectate(0)
		}
		return room.Seat(now, instep.Player{ID: name}, false)
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return ticket{key, sealed}
}

// A line carries packets between a test and a host.
type line struct {
	send func([]byte)
	got  chan []byte
}

func (r *rig) udp() line {
	conn := must(net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(r.addr)))
	r.t.Cleanup(func() { conn.Close() })
	l := line{func(b []byte) { _, _ = conn.Write(b) }, make(chan []byte, 256)}
	go func() {
		for b := make([]byte, link.MaxPacket); ; {
			if n, err := conn.Read(b); errors.Is(err, net.ErrClosed) {
				return
			} else if err == nil {
				_ = l.put(b[:n])
			}
		}
	}()
	return l
}

func (r *rig) session(from string) (line, *host.Session) {
	s := r.Attach(netip.AddrPortFrom(netip.MustParseAddr(from), 1))
	l := line{s.Receive, make(chan []byte, 256)}
	go func() { _ = s.Pump(r.t.Context(), l.put) }()
	return l, s
}

func (l line) put(b []byte) error {
	select {
	case l.got <- append([]byte(nil), b...):
	default:
	}
	return nil
}

// shake makes one handshake, and returns nil or the refusal.
func (l line) shake(k ticket) error {
	d := link.NewDialer(0, k.key, k.sealed, rand.Reader)
	for {
		l.send(d.Hello())
		select {
		case b := <-l.got:
			if conn, err := d.Receive(0, b); conn != nil || err != nil {
				return err
			}
		case <-time.After(patience):
			return errors.New("no answer")
		}
	}
}

// A client is a real player on a goroutine.
type client struct {
	tick atomic.Int64 // the last final one
	done chan struct{}
	// Once done:
	err   error
	hash  uint64
	stats player.Stats
}

func play(ctx context.Context, l line, k ticket) *client {
	c, origin, finished := &client{done: make(chan struct{})}, time.Now(), make(chan func(), 64)
	p := player.New(0, player.Config{
		Rules: sound, Key: k.key, Sealed: k.sealed, Rand: rand.Reader, Send: l.send,
		Go: func(work func() func()) { go func() { finished <- work() }() },
	})
	go func() {
		defer close(c.done)
		frames := time.NewTicker(time.Second / 60)
		defer frames.Stop()
		for in := new(move); c.err == nil; {
			select {
			case b := <-l.got:
				p.Receive(time.Since(origin), b)
			case then := <-finished:
				then()
			case <-frames.C:
				in.N++
				c.err = p.Update(time.Since(origin), unsafe.Pointer(in))
				_, tick := p.Confirmed()
				c.tick.Store(int64(tick))
			case <-ctx.Done():
				c.err = ctx.Err()
			}
		}
		if state, _ := p.Confirmed(); state != nil {
			c.hash = sound.State.Hash(state)
		}
		c.stats = p.Stats()
	}()
	return c
}

// fill seats two players over UDP.
func (r *rig) fill(m *host.Match) (clients []*client) {
	for i := range 2 {
		clients = append(clients, play(r.t.Context(), r.udp(), r.ticket(m, fmt.Sprint("p", i))))
	}
	return clients
}

// reach waits until each client has a tick final.
func (r *rig) reach(tick int64, clients ...*client) {
	r.t.Helper()
	for _, c := range clients {
		eventually(r.t, fmt.Sprint("a client is at tick ", tick), func() bool { return c.tick.Load() >= tick })
	}
}

// over waits until each client has been told that its match is over.
func (r *rig) over(clients ...*client) {
	r.t.Helper()
	for i, c := range clients {
		select {
		case <-c.done:
		case <-time.After(patience):
			r.t.Fatalf("client %d is still playing, at tick %d", i, c.tick.Load())
		}
		if !errors.Is(c.err, player.ErrMatchOver) {
			r.t.Errorf("client %d ended with: %v", i, c.err)
		}
	}
}

// agree checks that a match is played to its end, with one state everywhere.
func (r *rig) agree(id string, clients ...*client) {
	r.t.Helper()
	r.over(clients...)
	o := r.outcome(id)
	for i, c := range clients {
		if o.Ending != match.Finished || c.tick.Load() != int64(o.Tick) || c.hash != o.Hash || c.hash == sound.State.Hash(sound.State.New()) {
			r.t.Errorf("client %d ended at tick %d with hash %x; the outcome is %+v", i, c.tick.Load(), c.hash, o)
		}
	}
}
