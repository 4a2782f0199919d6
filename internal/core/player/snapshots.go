package player

import (
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
)

const (
	maxAsks = 16

	keyEvery   = 2 * time.Second
	timedEvery = 10 * time.Second
)

// A savedState is a final state from the client's disk.
type savedState struct {
	tick  instep.Tick
	state *schema.State
}

// restore loads a snapshot from the client's disk, or returns nil if there is no good one.
func restore(plan *schema.Plan, s *Snapshot) *savedState {
	if s == nil || s.Tick <= 0 {
		return nil
	}
	state, err := snapshot.Load(plan, s.Packed)
	if err != nil {
		return nil
	}
	return &savedState{s.Tick, state}
}

// snapshots gives copies of final states to a relay that asks for them, and to the client's disk.
type snapshots struct {
	restored   *savedState    // until the first start
	save       func(Snapshot) // nil without a disk
	background func(work func() (then func()))

	asks       []wire.Ask
	key, timed saving
}

// A saving is the last snapshot of one kind.
type saving struct {
	tick instep.Tick
	at   time.Duration
	busy bool
}

// finalStates encodes a final tick, if it is still held. Only this much of a snapshot
// is made on the game's loop.
type finalStates interface {
	encode(instep.Tick) ([]byte, error)
}

var errNotHeld = errors.New("the state of that tick is no longer held")

func (s *snapshots) ask(m *wire.Ask) {
	if len(s.asks) < maxAsks {
		s.asks = append(s.asks, *m)
	}
}

// answer sends an Offer for each Ask up to a tick.
func (s *snapshots) answer(server uplink, states finalStates, upTo instep.Tick) {
	s.asks = slices.DeleteFunc(s.asks, func(ask wire.Ask) bool {
		if ask.Tick > upTo {
			return false
		}
		offer := &wire.Offer{Tick: ask.Tick}
		encoded, err := states.encode(ask.Tick)
		if err != nil {
			if size, ok := errors.AsType[schema.TooLargeError](err); ok {
				offer.Packed = snapshot.TooLarge(size)
			}
			server.tell(offer)
			return true
		}
		reply := server.replier()
		s.background(func() func() {
			hash := sha256.Sum256(encoded)
			offer.SHA256 = hash[:]
			if ask.Whole {
				offer.Packed = snapshot.Pack(encoded)
			}
			return func() { reply(offer) }
		})
		return true
	})
}

// saveDue saves the last tick that the server found right and the last final one, each at its own interval.
func (s *snapshots) saveDue(now time.Duration, states finalStates, epoch uint32, checked, final instep.Tick) {
	if s.save != nil {
		s.saveOne(now, states, &s.key, keyEvery, Snapshot{Key: true, Epoch: epoch, Tick: checked})
		s.saveOne(now, states, &s.timed, timedEvery, Snapshot{Epoch: epoch, Tick: final})
	}
}

func (s *snapshots) saveOne(now time.Duration, states finalStates, last *saving, every time.Duration, want Snapshot) {
	if want.Tick == 0 || want.Tick == last.tick || last.busy || last.tick > 0 && now-last.at < every {
		return
	}
	encoded, err := states.encode(want.Tick)
	if err != nil {
		return
	}
	*last = saving{tick: want.Tick, at: now, busy: true}
	s.background(func() func() {
		s.save(Snapshot{Key: want.Key, Epoch: want.Epoch, Tick: want.Tick, Packed: snapshot.Pack(encoded)})
		return func() { last.busy = false }
	})
}
