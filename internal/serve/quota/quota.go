// Package quota bounds what one client address may ask of a server. An IPv6
// address counts together with its /64, which is what one subscriber has.
//
// A setting is as the operator gave it: a negative one is no limit, and zero is
// the default, from which loopback is exempt.
package quota

import (
	"net/netip"
	"sync"
	"time"

	"github.com/instep/instep/internal/protocol/link"
)

// maxSenders is how many addresses a Rate tells apart at once. Past it, some start again with a full allowance.
const maxSenders = 1 << 16

type bound struct {
	most    int
	lenient bool
}

func newBound(setting, byDefault int) bound {
	if setting == 0 {
		return bound{byDefault, true}
	}
	return bound{most: setting}
}

// Most returns the limit in force.
func (b bound) Most() int { return b.most }

// key returns what to count an address under, or false if it is exempt.
func (b bound) key(addr netip.Addr) (netip.Prefix, bool) {
	prefix, _ := addr.Prefix(min(addr.BitLen(), 64))
	return prefix, b.most > 0 && (!b.lenient || !addr.IsLoopback())
}

// A Rate bounds how often each address does something. It is safe for concurrent use.
type Rate struct {
	bound
	burst time.Duration
	start time.Time

	mu       sync.Mutex
	new, old map[netip.Prefix]*link.Bucket // an address unseen for a whole turn is forgotten
	turned   time.Duration
}

// NewRate returns a limit of so many a second, of which a burst's worth may come at once.
func NewRate(setting, byDefault int, burst time.Duration) *Rate {
	return &Rate{bound: newBound(setting, byDefault), burst: burst, start: time.Now(), new: map[netip.Prefix]*link.Bucket{}}
}

// Take spends one of an address's allowance, and reports false if none is left.
func (r *Rate) Take(addr netip.Addr) bool {
	ok := true
	r.with(addr, func(b *link.Bucket, now time.Duration) { ok = b.Take(now, 1) })
	return ok
}

// Charge spends n whatever is left, for a request that has proved costly.
func (r *Rate) Charge(addr netip.Addr, n int) {
	r.with(addr, func(b *link.Bucket, now time.Duration) { b.Charge(now, n) })
}

// with calls use with the bucket of an address that is not exempt.
func (r *Rate) with(addr netip.Addr, use func(b *link.Bucket, now time.Duration)) {
	key, limited := r.key(addr)
	if !limited {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Since(r.start)
	if now-r.turned > 3*r.burst || len(r.new) == maxSenders {
		r.new, r.old, r.turned = map[netip.Prefix]*link.Bucket{}, r.new, now
	}
	bucket := r.new[key]
	if bucket == nil {
		bucket = r.old[key]
		if bucket == nil {
			bucket = &link.Bucket{Rate: float64(r.most), Burst: float64(r.most) * r.burst.Seconds()}
		}
		r.new[key] = bucket
	}
	use(bucket, now)
}

// A Gauge bounds how many of something each address holds at once. It is safe for
// concurrent use.
type Gauge struct {
	bound
	mu   sync.Mutex
	held map[netip.Prefix]int
}

// NewGauge returns a gauge at which no address holds anything.
func NewGauge(setting, byDefault int) *Gauge {
	return &Gauge{bound: newBound(setting, byDefault), held: map[netip.Prefix]int{}}
}

// Add changes an address's count, unless that would take it over the limit.
func (g *Gauge) Add(addr netip.Addr, n int) bool {
	key, limited := g.key(addr)
	if !limited {
		return true
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.held[key]+n > g.most {
		return false
	}
	g.held[key] += n
	if g.held[key] == 0 {
		delete(g.held, key)
	}
	return true
}
