package room

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
)

const (
	keyEvery = 2 * time.Second
	// A room holds its log back to a snapshot that is at least shortGap old. When
	// softLog bytes have passed without one it asks for one, and at hardLog it
	// forgets the oldest part anyway.
	softLog, hardLog = 2 << 20, 64 << 20
	relayLog         = 32 << 10 // the least that stands for softLog on a relay
	maxStored        = 64 << 20 // bytes of snapshots, beyond the oldest and the newest
)

// A stored snapshot is one that the room can hand out.
type stored struct {
	match.Snapshot
	source match.Source
	sum    uint16 // of its state, if the server made it
}

// An archive holds the places from which the match can be picked up.
type archive struct {
	keys      ring.Deque[matchlog.Key]
	snapshots []*stored // by tick
	inTransit int       // bytes on their way to spectators
	trimmedAt time.Duration
	askedAt   time.Duration // for a snapshot to trim to

	requests   []*request
	simulating bool
}

func (a *archive) start(base match.Snapshot, simulate match.Simulate) {
	s := &stored{Snapshot: base, source: match.FromServer}
	if base.Packed == nil {
		s.source = match.FromLog
	} else if simulate == match.Off {
		s.source = match.FromPeer
	}
	a.snapshots = append(a.snapshots, s)
}

// index notes a key now and then.
func (a *archive) index(log *matchlog.Writer, rate clock.Rate) {
	if a.keys.Len() == 0 || rate.At(log.Final()-a.keys.Last().Final) >= keyEvery {
		log.Key(a.keys.Push())
	}
}

// key returns the last place in the log that comes before all ticks after one.
func (a *archive) key(tick instep.Tick) (matchlog.Key, bool) {
	for i := a.keys.Len() - 1; i >= 0; i-- {
		if k := *a.keys.At(i); k.Horizon <= tick {
			k.Lanes = slices.Clone(k.Lanes)
			return k, true
		}
	}
	for _, s := range slices.Backward(a.snapshots) {
		if s.Key.Horizon <= tick {
			return s.Key, true
		}
	}
	return matchlog.Key{}, false
}

// before returns the newest snapshot at or before a tick, or nil.
func (a *archive) before(tick instep.Tick) *stored {
	for _, s := range slices.Backward(a.snapshots) {
		if s.Tick <= tick {
			return s
		}
	}
	return nil
}

// store keeps a packed state, unless the log after it is already forgotten.
func (r *Room) store(tick instep.Tick, packed []byte, source match.Source, sum uint16) *stored {
	a := &r.archive
	key, ok := a.key(tick)
	if !ok {
		return nil
	}
	s := &stored{Snapshot: match.Snapshot{Tick: tick, Packed: packed, Key: key}, source: source, sum: sum}
	i, _ := slices.BinarySearchFunc(a.snapshots, tick+1, func(s *stored, t instep.Tick) int { return int(s.Tick - t) })
	a.snapshots = slices.Insert(a.snapshots, i, s)
	if r.Journal != nil && i == len(a.snapshots)-1 && r.ending.outcome == nil {
		r.Journal.Snapshot(s.Snapshot)
	}
	return s
}

// trim forgets what nobody can need any more.
func (r *Room) trim() {
	a, tape := &r.archive, r.log.Tape()
	a.inTransit = 0
	for _, p := range r.peers {
		if p != nil && p.audience != nil {
			a.inTransit += p.conn.Control.Out.Backlog()
		}
	}
	r.trimFeeds()
	if r.now-a.trimmedAt < time.Second || a.keys.Len() == 0 {
		return
	}
	a.trimmedAt = r.now

	delay := r.Spec.SpectatorDelay
	for _, audience := range r.audiences {
		delay = max(delay, audience.delay)
	}
	old := func(k matchlog.Key, tick instep.Tick) bool {
		return tick < r.announced.Final-r.rate.Ceil(shortGap+delay) || tape.End()-k.Offset > hardLog
	}
	for a.keys.Len() > 1 && old(*a.keys.At(0), a.keys.At(1).Horizon) {
		a.keys.Drop(1)
	}
	for len(a.snapshots) > 1 && old(a.snapshots[0].Key, a.snapshots[1].Tick) ||
		len(a.snapshots) == 1 && old(a.snapshots[0].Key, r.announced.Final) {
		a.snapshots = slices.Delete(a.snapshots, 0, 1)
	}
	for size, i := 0, len(a.snapshots)-2; i > 0; i-- {
		size += len(a.snapshots[i].Packed)
		if size > maxStored {
			a.snapshots = slices.Delete(a.snapshots, i, i+1)
		}
	}

	cut, covered, enough := min(a.keys.At(0).Offset, r.announced.Offset), uint64(0), uint64(softLog)
	for _, s := range a.snapshots {
		cut, covered = min(cut, s.Key.Offset), s.Key.Offset
		// A small state is cheaper to fetch than its log is to hold, if someone can vouch for it.
		if r.Spec.Simulate == match.Off && len(r.electorate()) > 1 {
			enough = uint64(min(max(8*len(s.Packed), relayLog), softLog))
		}
	}
	tape.Cut(cut)
	if tape.End()-covered > enough && r.now-a.askedAt > 10*time.Second && r.ending.outcome == nil {
		a.askedAt = r.now
		r.request(r.bestTick(r.announced.Final))
	}
}
