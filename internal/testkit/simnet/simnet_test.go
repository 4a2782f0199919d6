package simnet

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const ms = time.Millisecond

// arrivals sends a packet each millisecond, and returns the delays of each one's copies.
func arrivals(seed uint64, c Conditions, packets int) [][]time.Duration {
	n := New(seed)
	l, delays := n.Attach(c), make([][]time.Duration, packets)
	for i := range packets {
		now := time.Duration(i) * ms
		l.SendUp(now, []byte{1})
		for p := n.Server.Take(Never); p != nil; p = n.Server.Take(Never) {
			delays[i] = append(delays[i], p.At-now)
		}
	}
	return delays
}

func TestLossBurstsAndDuplicates(t *testing.T) {
	const packets = 200_000
	for _, c := range []Conditions{{Loss: 0.05, Burst: 1}, {Loss: 0.05, Burst: 4}, {Loss: 0.4, Burst: 10, Duplicate: 0.1}, {Loss: 0.9, Burst: 2}} {
		var lost, runs, twice float64
		delays := arrivals(1, c, packets)
		for i, copies := range delays {
			switch len(copies) {
			case 0:
				lost++
				if i == 0 || len(delays[i-1]) > 0 {
					runs++
				}
			case 2:
				twice++
			}
		}
		burst := max(c.Burst, c.Loss/(1-c.Loss))
		if c.Burst == 1 {
			burst = 1 / (1 - c.Loss)
		}
		for _, f := range [][2]float64{{lost / packets, c.Loss}, {lost / runs, burst}, {twice / (packets - lost), c.Duplicate}} {
			if math.Abs(f[0]-f[1]) > f[1]/15 {
				t.Errorf("%+v: got %.3f, want %.3f", c, f[0], f[1])
			}
		}
	}
}

func TestDelays(t *testing.T) {
	for _, c := range []struct{ rtt, jitter, least, most time.Duration }{{0, 0, 0, 0}, {100 * ms, 20 * ms, 30 * ms, 70 * ms}, {20 * ms, 30 * ms, 0, 40 * ms}} {
		delays := slices.Concat(arrivals(1, Conditions{RTT: c.rtt, Jitter: c.jitter}, 5000)...)
		if least, most := slices.Min(delays), slices.Max(delays); len(delays) != 5000 || least < c.least || least > c.least+ms || most > c.most || most < c.most-ms {
			t.Errorf("%+v: %d delays from %v to %v", c, len(delays), least, most)
		}
	}
}

func TestTheSeedDecides(t *testing.T) {
	fates := func(seed uint64) []time.Duration {
		return slices.Concat(arrivals(seed, Conditions{RTT: 50 * ms, Jitter: 9 * ms, Loss: 0.2}, 100)...)
	}
	if first := fates(1); !slices.Equal(first, fates(1)) || slices.Equal(first, fates(2)) {
		t.Error("want the same fates from one seed, and others from another")
	}
}

func TestCutAndRebind(t *testing.T) {
	n := New(1)
	n.Attach(Conditions{})
	l := n.Attach(Conditions{RTT: 10 * ms})
	old := l.Addr()
	l.SendDown(0, []byte("to the old port"))
	l.Rebind()
	if n.Index(old) != -1 || n.Index(l.Addr()) != 1 || l.Client.Take(Never) != nil {
		t.Error("the old address still works")
	}
	l.Cut = true
	l.SendUp(0, []byte("cut"))
	if n.Server.Take(Never) != nil || l.Up.Sent.Bytes != 3 {
		t.Error("want a packet on a cut link counted and lost")
	}
}

func TestAnInboxIsBounded(t *testing.T) {
	l, held := New(1).Attach(Conditions{}), 0
	for range 2 * clientBuffer {
		l.SendDown(0, []byte{1})
	}
	for ; l.Client.Take(0) != nil; held++ {
	}
	if held != clientBuffer {
		t.Errorf("%d packets held, want %d", held, clientBuffer)
	}
}

func TestNoAllocationOnceWarm(t *testing.T) {
	l, packet, now := New(1).Attach(Conditions{RTT: 100 * ms, Jitter: 20 * ms, Loss: 0.1, Duplicate: 0.1}), make([]byte, 1200), time.Duration(0)
	second := func() {
		for range 1000 {
			now += ms
			l.SendDown(now, packet)
			l.Client.Discard(now)
		}
	}
	if allocs := testing.AllocsPerRun(100, second); allocs > 0 {
		t.Errorf("%v allocations in 1,000 packets", allocs)
	}
}

func TestQueueIsAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOf(rapid.IntRange(0, 9)).Draw(t, "times")
		var q Queue[int]
		var got, want []int
		for i, at := range times {
			q.Push(time.Duration(at), i)
			want = append(want, i)
		}
		for q.Next() != Never {
			got = append(got, q.Pop())
		}
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
