package quota

import (
	"net/netip"
	"testing"
	"testing/synctest"
	"time"
)

var addr = netip.MustParseAddr

// taken counts how many of n requests pass.
func taken(r *Rate, from netip.Addr, n int) (passed int) {
	for range n {
		if r.Take(from) {
			passed++
		}
	}
	return passed
}

func TestWhoIsLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			setting int
			from    string
			want    int
		}{{0, "192.0.2.1", 6}, {0, "127.0.0.1", 100}, {1, "127.0.0.1", 2}, {-1, "192.0.2.1", 100}} {
			if got := taken(NewRate(c.setting, 3, 2*time.Second), addr(c.from), 100); got != c.want {
				t.Errorf("set to %d, %d of 100 from %s passed, want %d", c.setting, got, c.from, c.want)
			}
		}
		r := NewRate(1, 0, time.Second)
		if !r.Take(addr("2001:db8::1")) || r.Take(addr("2001:db8::2")) || !r.Take(addr("2001:db8:0:1::1")) {
			t.Error("an allowance is not that of one /64")
		}
	})
}

func TestAChargeCountsWhenNothingIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, from, passed := NewRate(10, 0, time.Second), addr("192.0.2.1"), 0
		for range 1000 { // ten seconds of requests that each cost ten
			time.Sleep(10 * time.Millisecond)
			if r.Take(from) {
				r.Charge(from, 9)
				passed++
			}
		}
		if passed < 10 || passed > 12 {
			t.Errorf("%d passed, want one a second", passed)
		}
	})
}

func TestARateHasBoundedMemory(t *testing.T) {
	r := NewRate(1, 0, time.Second)
	for i := range 3 * maxSenders {
		r.Take(netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)}))
	}
	if n := len(r.new) + len(r.old); n > 2*maxSenders {
		t.Errorf("it remembers %d addresses", n)
	}
}

func TestAGaugeForgetsWhoHoldsNothing(t *testing.T) {
	g, from := NewGauge(2, 0), addr("192.0.2.1")
	if !g.Add(from, 2) || g.Add(from, 1) || !g.Add(from, -2) || len(g.held) > 0 {
		t.Errorf("it holds %v", g.held)
	}
}
