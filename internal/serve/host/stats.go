package host

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/link"
)

const sampleEvery = time.Second

// Stats describe a host. What comes from its rooms is up to a second old.
type Stats struct {
	Matches, Spectators, Sessions int
	Seats                         int // with a player connected
	Stuck                         int // goroutines given up in a game's code, each of which may be using a core

	// The rest only rises, and includes matches that have closed.
	room.Counters
	PacketsIn, PacketsOut, BytesIn, BytesOut int64
	SendDrops                                int64 // packets that found a socket or a session full
	RefusedMatches, RefusedHandshakes        int64 // over their limits
	StoppedMatches                           int64 // too slow, stuck or broken
	LostMatches                              int64 // to another server

	Lateness  Histogram // seconds from when a tick was due until it ran
	RTT, Loss Histogram // seconds, and a share; a sample a second of each connected seat
}

// Stats never waits for a match.
func (h *Host) Stats() Stats {
	c := &h.meters
	s := Stats{
		Stuck:     int(c.stuck.Load()),
		PacketsIn: c.in.packets.Load(), BytesIn: c.in.bytes.Load(),
		PacketsOut: c.out.packets.Load(), BytesOut: c.out.bytes.Load(), SendDrops: c.sendDrops.Load(),
		RefusedMatches: c.refusedMatches.Load(), RefusedHandshakes: c.refusedHandshakes.Load(),
		StoppedMatches: c.stoppedMatches.Load(), LostMatches: c.lostMatches.Load(),
		Lateness: c.lateness.read(), RTT: c.rtt.read(), Loss: c.loss.read(),
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	s.Counters, s.Sessions = h.retired, len(h.sessions)
	for why := range s.Drops {
		s.Drops[why] += c.drops[why].Load()
	}
	for _, m := range h.matches {
		sample := m.lastSample()
		addCounters(&s.Counters, sample.counters)
		if m.running() {
			s.Matches, s.Seats, s.Spectators = s.Matches+1, s.Seats+sample.seats, s.Spectators+sample.spectators
		}
	}
	return s
}

func addCounters(to *room.Counters, c room.Counters) {
	for why, n := range c.Drops {
		to.Drops[why] += n
	}
	to.LateInputs += c.LateInputs
	to.MissedInputs += c.MissedInputs
	to.RefusedInputs += c.RefusedInputs
	to.Rewinds += c.Rewinds
	to.Desyncs += c.Desyncs
	to.Disputes += c.Disputes
	to.BadSnapshots += c.BadSnapshots
	to.RefusedChat += c.RefusedChat
	to.SlowClients += c.SlowClients
}

// A sample is what a room last showed.
type sample struct {
	counters          room.Counters
	final             instep.Tick
	seats, spectators int
}

// describe returns the room's Info, which is good until its loop next needs one.
func (m *Match) describe() *room.Info {
	m.room.Describe(&m.loop.info)
	return &m.loop.info
}

func (m *Match) takeSample() {
	info, c := m.describe(), &m.host.meters
	s := sample{counters: *m.room.Counters(), final: info.Final, spectators: info.Spectators}
	for _, seat := range info.Seats {
		if seat.Connected {
			s.seats++
			c.rtt.observe(seat.RTT.Seconds())
			c.loss.observe(seat.Loss)
		}
	}
	m.sampledAt = m.now
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sample = s
}

func (m *Match) lastSample() sample {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sample
}

// meters are the host's own counts.
type meters struct {
	in, out                           traffic
	drops                             [link.NumDrops]atomic.Int64
	sendDrops, stuck                  atomic.Int64
	refusedMatches, refusedHandshakes atomic.Int64
	stoppedMatches, lostMatches       atomic.Int64
	lateness, rtt, loss               *histogram
}

func newMeters() meters {
	return meters{
		lateness: newHistogram(.0005, .001, .002, .003, .004, .005, .0075, .01, .02, .05, .1, .25, 1),
		rtt:      newHistogram(.005, .01, .02, .04, .06, .08, .1, .15, .2, .3, .5, 1, 2),
		loss:     newHistogram(.001, .005, .01, .02, .05, .1, .2, .5),
	}
}

type traffic struct{ packets, bytes atomic.Int64 }

func (t *traffic) add(packets, bytes int) {
	t.packets.Add(int64(packets))
	t.bytes.Add(int64(bytes))
}

// A Histogram counts samples by size.
type Histogram struct {
	Bounds []float64
	Counts []uint64 // of samples up to each bound and above the one before; last, of the rest
	Sum    float64
}

// Count returns the number of samples.
func (h Histogram) Count() (n uint64) {
	for _, c := range h.Counts {
		n += c
	}
	return n
}

// Quantile returns the lowest bound that a share q of the samples do not exceed, or infinity.
func (h Histogram) Quantile(q float64) float64 {
	left := q * float64(h.Count())
	for i, bound := range h.Bounds {
		left -= float64(h.Counts[i])
		if left <= 0 {
			return bound
		}
	}
	return math.Inf(1)
}

type histogram struct {
	bounds []float64
	counts []atomic.Uint64
	sum    atomic.Int64 // in millionths
}

func newHistogram(bounds ...float64) *histogram {
	return &histogram{bounds: bounds, counts: make([]atomic.Uint64, len(bounds)+1)}
}

func (h *histogram) observe(v float64) {
	i, _ := slices.BinarySearch(h.bounds, v)
	h.counts[i].Add(1)
	h.sum.Add(int64(v * 1e6))
}

func (h *histogram) read() Histogram {
	read := Histogram{Bounds: h.bounds, Sum: float64(h.sum.Load()) / 1e6}
	for i := range h.counts {
		read.Counts = append(read.Counts, h.counts[i].Load())
	}
	return read
}
