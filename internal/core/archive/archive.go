// Package archive holds the places from which a running match can be picked up:
// snapshots, and keys into the log. It makes a snapshot on request, and decides
// how much of the log a room keeps in memory.
package archive

import (
	"log/slog"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/state/rules"
)

// ShortGap is how much of the log is cheaper to play than a snapshot is to fetch.
// The archive keeps the log back to a snapshot that is at least this old.
const ShortGap = time.Minute

const (
	keyEvery = 2 * time.Second
	// When softLog bytes of log have passed without a snapshot, the archive asks
	// for one. At hardLog it forgets the oldest part of the log even without one.
	softLog, hardLog = 2 << 20, 64 << 20
	minRelayLog      = 32 << 10 // a relay with a small state lowers softLog, down to this
	maxStored        = 64 << 20 // bytes of snapshots, beside the oldest and the newest
)

// Config is what an Archive needs from its room.
type Config struct {
	Spec       *match.Spec
	Rules      *rules.Rules         // nil on a relay
	Simulation *timeline.Simulation // nil unless the server runs every tick
	Log        *matchlog.Writer
	Announced  *matchlog.Cursor // how much of the log may be shown; read-only
	Logger     *slog.Logger

	// Go runs slow work elsewhere, and later calls what that returns.
	Go func(work func() (then func()))
	// Wake asks for a call of Fill soon.
	Wake func()
	// OnNewest gets each snapshot that is newer than all others.
	OnNewest func(match.Snapshot)
	// OnEnd and OnCrash tell that the game ended or failed while it was run for a snapshot.
	OnEnd   func(match.Outcome)
	OnCrash func(error)
}

// Voters are the players of a match, from whom a relay gets its snapshots.
type Voters interface {
	// Witnesses returns the connections that should have the right state of a tick.
	Witnesses(now time.Duration, tick instep.Tick) []*peer.Peer
	// Electors returns how many seats have a vote.
	Electors(now time.Duration) int
	// Agreed returns the newest tick whose right checksum is known.
	Agreed() instep.Tick
}

// A Snapshot is one that the room can hand out.
type Snapshot struct {
	match.Snapshot
	Source   match.Source
	Checksum uint16 // of its state, if the server made it
}

// An Archive holds the snapshots and log keys of one match.
type Archive struct {
	// Voters must be set before any other call, if the server does not run the game.
	Voters Voters
	// BadSnapshots counts those that came from a player and were not the majority's.
	BadSnapshots int64

	config    Config
	rate      clock.Rate
	keys      ring.Deque[matchlog.Key]
	snapshots []*Snapshot // by tick
	trimmedAt time.Duration
	askedAt   time.Duration // for a snapshot to trim to

	requests   []*Request
	simulating bool
	halted     bool
	tooLarge   bool // a player has said that the state is over the limit
}

// New returns an archive that holds the snapshot from which the room started.
func New(c Config, base match.Snapshot) *Archive {
	s := &Snapshot{Snapshot: base, Source: match.FromServer}
	if base.Packed == nil {
		s.Source = match.FromLog
	} else if c.Spec.Simulate == match.Off {
		s.Source = match.FromPeer
	}
	return &Archive{config: c, rate: clock.Rate(c.Spec.TickRate), snapshots: []*Snapshot{s}}
}

// Index notes a key at the end of the log, if the last one is old enough.
func (a *Archive) Index() {
	if a.keys.Len() == 0 || a.rate.At(a.config.Log.Final()-a.keys.Last().Final) >= keyEvery {
		a.config.Log.Key(a.keys.Push())
	}
}

// Key returns the last place in the log that comes before all ticks after one.
func (a *Archive) Key(tick instep.Tick) (matchlog.Key, bool) {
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

// Before returns the newest snapshot at or before a tick, or nil.
func (a *Archive) Before(tick instep.Tick) *Snapshot {
	for _, s := range slices.Backward(a.snapshots) {
		if s.Tick <= tick {
			return s
		}
	}
	return nil
}

// Oldest returns the oldest snapshot, or nil.
func (a *Archive) Oldest() *Snapshot {
	if len(a.snapshots) == 0 {
		return nil
	}
	return a.snapshots[0]
}

// LogAfter returns a copy of the announced log from a snapshot's key on.
func (a *Archive) LogAfter(s *Snapshot) []byte {
	return slices.Clone(a.config.Log.Tape().Slice(s.Key.Offset, max(s.Key.Offset, a.config.Announced.Offset)))
}

// store keeps a packed state. It returns nil if the log after it is already forgotten.
func (a *Archive) store(tick instep.Tick, packed []byte, source match.Source, checksum uint16) *Snapshot {
	key, ok := a.Key(tick)
	if !ok {
		return nil
	}
	s := &Snapshot{Snapshot: match.Snapshot{Tick: tick, Packed: packed, Key: key}, Source: source, Checksum: checksum}
	i, _ := slices.BinarySearchFunc(a.snapshots, tick+1, func(s *Snapshot, t instep.Tick) int { return int(s.Tick - t) })
	a.snapshots = slices.Insert(a.snapshots, i, s)
	if i == len(a.snapshots)-1 {
		a.config.OnNewest(s.Snapshot)
	}
	return s
}

// Trim forgets the keys, snapshots and log that nobody can need any more. delay is
// the longest of any spectator. While the match is running, Trim also asks for a
// new snapshot when the log since the last one has grown long.
func (a *Archive) Trim(now, delay time.Duration, running bool) {
	if now-a.trimmedAt < time.Second || a.keys.Len() == 0 {
		return
	}
	a.trimmedAt = now
	a.dropOld(delay)

	tape, announced := a.config.Log.Tape(), a.config.Announced
	cut, covered, enough := min(a.keys.At(0).Offset, announced.Offset), uint64(0), uint64(softLog)
	for _, s := range a.snapshots {
		cut, covered = min(cut, s.Key.Offset), s.Key.Offset
		// A small state is cheaper to fetch than its log is to hold, if a second player can confirm it.
		if a.config.Spec.Simulate == match.Off && a.Voters.Electors(now) > 1 {
			enough = uint64(min(max(8*len(s.Packed), minRelayLog), softLog))
		}
	}
	tape.Cut(cut)
	if tape.End()-covered > enough && now-a.askedAt > 10*time.Second && running {
		a.askedAt = now
		a.Request(now, a.BestTick(announced.Final))
	}
}

func (a *Archive) dropOld(delay time.Duration) {
	final, end := a.config.Announced.Final, a.config.Log.Tape().End()
	// old reports whether a key can go, given the tick from which the next one serves.
	old := func(k matchlog.Key, next instep.Tick) bool {
		return next < final-a.rate.Ceil(ShortGap+delay) || end-k.Offset > hardLog
	}
	for a.keys.Len() > 1 && old(*a.keys.At(0), a.keys.At(1).Horizon) {
		a.keys.Drop(1)
	}
	for len(a.snapshots) > 1 && old(a.snapshots[0].Key, a.snapshots[1].Tick) ||
		len(a.snapshots) == 1 && old(a.snapshots[0].Key, final) {
		a.snapshots = slices.Delete(a.snapshots, 0, 1)
	}
	for size, i := 0, len(a.snapshots)-2; i > 0; i-- {
		size += len(a.snapshots[i].Packed)
		if size > maxStored {
			a.snapshots = slices.Delete(a.snapshots, i, i+1)
		}
	}
}
