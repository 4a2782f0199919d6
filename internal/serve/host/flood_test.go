package host_test

import (
	"encoding/binary"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/host"
)

// A recorder keeps a client's hellos and its latest sealed packets.
type recorder struct {
	mu             sync.Mutex
	hellos, sealed [][]byte
}

func (r *recorder) tap(l line) line {
	return line{got: l.got, send: func(b []byte) {
		l.send(b)
		r.mu.Lock()
		defer r.mu.Unlock()
		if _, _, sealed := link.Route(b); sealed {
			r.sealed = append(r.sealed[max(0, len(r.sealed)-100):], slices.Clone(b))
		} else {
			r.hellos = append(r.hellos, slices.Clone(b))
		}
	}}
}

// bad appends a junk, replayed or forged packet.
func (r *recorder) bad(b []byte, random *rand.Rand) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	kind := random.IntN(6)
	from := [][][]byte{r.hellos, r.sealed[:len(r.sealed)-5]}[kind%2] // the newest may not have arrived yet
	b = append(b, from[random.IntN(len(from))]...)
	switch kind / 2 {
	case 1: // forged
		b[len(b)-1-random.IntN(16)] ^= 1 << random.IntN(8)
	case 2: // junk, half of it with a good connection ID
		b = b[:4*(kind%2)]
		for range random.IntN(170) {
			b = binary.BigEndian.AppendUint64(b, random.Uint64())
		}
	}
	return b
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestAFloodChangesNothing(t *testing.T) {
	rate, length, long := 10_000, time.Second, os.Getenv("INSTEP_LONG") == "1"
	if long {
		rate, length = 50_000, 20*time.Second
	}
	r := start(t, host.Config{})
	var clients [2][]*client
	var heard recorder
	for i, simulate := range []match.Simulate{match.Off, match.Live} {
		m := r.create(spec(string(simulate), simulate, instep.Tick(length.Seconds()*60)+90))
		for _, name := range []string{"a", "b"} {
			clients[i] = append(clients[i], play(t.Context(), heard.tap(r.udp()), r.ticket(m, name)))
		}
	}
	r.reach(20, slices.Concat(clients[:]...)...)

	conn := must(net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(r.addr)))
	defer conn.Close()
	var answered atomic.Int64
	go func() {
		b := make([]byte, link.MaxPacket)
		for n, err := conn.Read(b); err == nil; n, err = conn.Read(b) {
			answered.Add(int64(n))
		}
	}()
	random, sent, bytes, b := rand.New(rand.NewPCG(1, 2)), 0, int64(0), []byte(nil)
	flood := func(d time.Duration) {
		for began, first := time.Now(), sent; time.Since(began) < d; time.Sleep(time.Millisecond) {
			for due := first + int(min(time.Since(began), d).Seconds()*float64(rate)); sent < due; sent++ {
				b = heard.bad(b[:0], random)
				bytes += int64(must(conn.Write(b)))
			}
		}
	}
	flood(length * 3 / 10) // by when the matches' histories are full
	warm := liveHeap()
	flood(length * 7 / 10)
	grown := liveHeap() - warm

	r.agree("off", clients[0]...)
	r.agree("live", clients[1]...)
	s := r.Stats()
	t.Logf("%d packets of %d bytes were answered with %d; drops %v; the heap grew by %d; p99 lateness %v s",
		sent, bytes, answered.Load(), s.Drops, grown, s.Lateness.Quantile(.99))
	if answered.Load() == 0 || answered.Load() > bytes {
		t.Errorf("%d bytes were answered with %d", bytes, answered.Load())
	}
	for _, why := range []link.Drop{link.Malformed, link.Oversized, link.Forged, link.Replayed, link.Unknown} {
		if s.Drops[why] == 0 {
			t.Errorf("no %v was counted", why.Error())
		}
	}
	if grown > 8<<20 { // two inboxes, each with a spare, at their bounds
		t.Errorf("the heap grew by %d bytes", grown)
	}
	for i, c := range slices.Concat(clients[:]...) {
		if long && (c.stats.Stalls > 0 || c.stats.Reconnects > 0) { // a short run shares the machine with other tests
			t.Errorf("client %d: %+v", i, c.stats)
		}
	}
}
