package host_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/serve/transport"
)

func TestMatchesAgree(t *testing.T) {
	t.Parallel()
	for name, port := range map[string]*transport.Port{"native": must(transport.Listen(anyPort)), "portable": must(transport.ListenPortable(anyPort))} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, clients := start(t, host.Config{Port: port}), map[string][]*client{}
			for mode := range instep.StateSync + 1 {
				for _, simulate := range []match.Simulate{match.Off, match.OnDemand, match.Live} {
					s := spec(fmt.Sprint(mode, "-", simulate), simulate, 60)
					s.Mode, s.Roster = mode, []instep.Player{{ID: "udp"}, {ID: "stream"}}
					if s.Check() != nil {
						continue
					}
					m := r.create(s)
					stream, _ := r.session("127.0.0.1")
					clients[s.ID] = []*client{play(t.Context(), r.udp(), r.ticket(m, "udp")), play(t.Context(), stream, r.ticket(m, "stream"))}
				}
			}
			for id, pair := range clients {
				r.agree(id, pair...)
			}
			s := r.Stats()
			if s.Lateness.Count() == 0 || s.PacketsIn == 0 || s.BytesOut < s.PacketsOut*link.Overhead || s.Desyncs > 0 || s.Sessions != len(clients) {
				t.Errorf("stats after %d matches: %+v", len(clients), s)
			}
		})
	}
}

func TestCreateIsOnceAndBounded(t *testing.T) {
	r := start(t, host.Config{MaxMatches: 2})
	var made atomic.Int32
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			m, err := r.Create(t.Context(), spec("b", match.Live, 0))
			if err == nil {
				made.Add(1)
			} else if !errors.Is(err, host.ErrExists) || m != r.Match("b") || m == nil {
				t.Errorf("got %v and %v, want the match and ErrExists", m, err)
			}
		})
	}
	wg.Wait()
	if made.Load() != 1 {
		t.Errorf("the match was made %d times", made.Load())
	}

	bad := spec("a", match.Live, 0)
	bad.Version = "2"
	if _, err := r.Create(t.Context(), bad); err == nil || !strings.Contains(err.Error(), "linked") {
		t.Errorf("a version that is not linked in: %v", err)
	}
	a := r.create(spec("a", match.Off, 0)) // the failure left the ID and the route free
	if _, err := r.Create(t.Context(), spec("c", match.Off, 0)); !errors.Is(err, host.ErrTooMany) {
		t.Errorf("a third match: %v", err)
	}
	if all, s := r.Matches(), r.Stats(); len(all) != 2 || all[0] != a || s.Matches != 2 || s.RefusedMatches != 1 || !a.Status().Free {
		t.Errorf("matches %v, stats %+v", all, s)
	}

	k := r.ticket(a, "p")
	r.Abort(t.Context(), "closing time")
	if o := r.outcome("a"); o.Reason != "closing time" {
		t.Errorf("outcome %+v", o)
	}
	eventually(t, "the match is closed", func() bool { return r.Match("a") == nil })
	if _, err := r.Create(t.Context(), spec("c", match.Off, 0)); !errors.Is(err, host.ErrClosed) {
		t.Errorf("a match while draining: %v", err)
	}
	if err := a.Do(t.Context(), func(time.Duration, *room.Room) { t.Error("a closed room was used") }); !errors.Is(err, host.ErrGone) {
		t.Errorf("Do on a closed match: %v", err)
	}
	if err := r.udp().shake(k); err != link.Gone {
		t.Errorf("a ticket for a closed match: %v", err)
	}
}

func TestHandshakesAreLimitedByNetwork(t *testing.T) {
	r := start(t, host.Config{HandshakeRate: 1})
	k := r.ticket(r.create(spec("m", match.Off, 0)), "p")
	passed := 0
	for i := range 40 {
		l, s := r.session(fmt.Sprintf("2001:db8::%d", i)) // only a label: sessions send nothing there
		if err := l.shake(k); err == nil {
			passed++
		} else if err != link.Busy || s.Proven() {
			t.Fatalf("got %v, proven %v", err, s.Proven())
		}
	}
	if refused := r.Stats().RefusedHandshakes; passed < 4 || passed > 20 || int(refused) != 40-passed {
		t.Errorf("%d of 40 handshakes passed and %d were counted as refused", passed, refused)
	}
	for _, from := range []string{"2001:db8:0:1::1", "192.0.2.1", "::ffff:192.0.2.2"} {
		if l, s := r.session(from); l.shake(k) != nil || !s.Proven() {
			t.Errorf("%s did not get in", from)
		}
	}
}

func TestASessionThatIsNotReadIsBounded(t *testing.T) {
	r := start(t, host.Config{})
	k := r.ticket(r.create(spec("m", match.Off, 0)), "p")
	s, hello := r.Attach(anyPort), link.NewDialer(0, k.key, k.sealed, strings.NewReader(strings.Repeat("n", 64))).Hello()
	const hellos = 5000
	for range hellos {
		s.Receive(hello)
	}
	s.Close()
	written := int64(0)
	err := s.Pump(t.Context(), func([]byte) error { written++; return nil })
	if stats := r.Stats(); !errors.Is(err, net.ErrClosed) || stats.SendDrops == 0 || written+stats.SendDrops != hellos || stats.Sessions != 0 {
		t.Errorf("%d replies written, then %v; stats %+v", written, err, stats)
	}
}

func TestACrowdOfSpectators(t *testing.T) {
	t.Parallel()
	r := start(t, host.Config{})
	m := r.create(spec("m", match.Off, 0))
	players := r.fill(m)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	var spectators []*client
	for range 70 {
		l, _ := r.session("127.0.0.1")
		spectators = append(spectators, play(ctx, l, r.ticket(m, "")))
	}
	eventually(t, "all are counted", func() bool { s := r.Stats(); return s.Spectators == 70 && s.Seats == 2 })

	// By now it has a loop of its own: while that is held up, the other relays go on.
	held, release := make(chan struct{}), make(chan struct{})
	go func() { _ = m.Do(ctx, func(time.Duration, *room.Room) { close(held); <-release }) }()
	<-held
	for i := range runtime.GOMAXPROCS(0) {
		r.ticket(r.create(spec(fmt.Sprint(i), match.Off, 0)), "p")
	}
	close(release)
	r.reach(players[0].tick.Load()+10, append(players, spectators...)...)
}

func TestCloseLeavesNothing(t *testing.T) {
	before := runtime.NumGoroutine()
	r := start(t, host.Config{})
	for i := range 20 {
		r.ticket(r.create(spec(fmt.Sprint(i), []match.Simulate{match.Off, match.Live}[i%2], 0)), "p")
	}
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= before })
	must(transport.Listen(r.addr)).Close()
}

// A countingSocket counts how often its loop wakes.
type countingSocket struct {
	transport.Socket
	reads *atomic.Int64
}

func (s countingSocket) Read() ([]transport.Packet, bool) {
	s.reads.Add(1)
	return s.Socket.Read()
}

func TestAnIdleHostSleeps(t *testing.T) {
	t.Parallel()
	port, reads := must(transport.Listen(anyPort)), new(atomic.Int64)
	for i, s := range port.Sockets {
		port.Sockets[i] = countingSocket{s, reads}
	}
	r := start(t, host.Config{Port: port})
	r.udp().send([]byte("junk"))
	eventually(t, "the packet has woken it", func() bool { return r.Stats().Drops[link.Malformed] == 1 })
	eventually(t, "it is still for 300 ms", func() bool {
		before := reads.Load()
		time.Sleep(300 * time.Millisecond)
		return reads.Load() == before
	})
}

func TestQuantile(t *testing.T) {
	h := host.Histogram{Bounds: []float64{1, 2, 5}, Counts: []uint64{50, 0, 49, 1}}
	if got := fmt.Sprint(h.Quantile(.5), h.Quantile(.51), h.Quantile(.99), h.Quantile(1)); got != "1 5 5 +Inf" {
		t.Errorf("quantiles are %s", got)
	}
}
