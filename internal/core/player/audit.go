package player

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
)

const (
	sumsEvery = 300 * time.Millisecond
	maxSums   = 512 // in one batch
	maxAsks   = 16

	keyEvery   = 2 * time.Second
	timedEvery = 10 * time.Second
)

// An audit is what a client does to show that its state is right, and to keep it:
// checksums, answers to a relay's polls, reports of a desync, and snapshots.
type audit struct {
	epoch   uint32 // that the state is from
	sums    []checksum
	batch   wire.Sums
	sentAt  time.Duration
	checked instep.Tick // the last tick that the server found right
	asks    []wire.Ask
	poke    string // a field to corrupt

	key, timed saving
}

type checksum struct {
	tick instep.Tick
	sum  uint16
}

// A saving is the last snapshot of one kind.
type saving struct {
	tick instep.Tick
	at   time.Duration
	busy bool
}

func (a *audit) restart() { a.sums, a.asks, a.checked = a.sums[:0], a.asks[:0], 0 }

func (p *Player) addSum(tick instep.Tick, state *schema.State) {
	if a := &p.audit; !p.spectating() {
		a.sums = append(a.sums, checksum{tick, wire.Sum(p.Rules.State.Hash(state))})
		if len(a.sums) == maxSums {
			p.sendSums()
		}
	}
}

// sendSums queues the waiting checksums, a message for each run of ticks.
func (p *Player) sendSums() {
	a, m := &p.audit, &p.audit.batch
	for i := 0; p.started && i < len(a.sums); {
		m.First, m.Sums = a.sums[i].tick, m.Sums[:0]
		for ; i < len(a.sums) && a.sums[i].tick == m.First+instep.Tick(len(m.Sums)/2); i++ {
			m.Sums = binary.LittleEndian.AppendUint16(m.Sums, a.sums[i].sum)
		}
		p.tell(m)
	}
	a.sums, a.sentAt = a.sums[:0], p.now
}

// report answers a repair with how the player's state, if it still has it, was wrong.
func (p *Player) report(m *wire.Repair, wrong, right *schema.State) {
	var r wire.Report
	if wrong != nil {
		if diff := p.Rules.State.Diff(wrong, right, 1); len(diff) > 0 {
			r.Field, r.Got, r.Want = diff[0].Field, diff[0].Got, diff[0].Want
		}
		r.Packed, _ = snapshot.Of(p.Rules.State, wrong) // a state too wrong to encode goes without
	}
	p.audit.sums = p.audit.sums[:0]
	p.tell(&r)
	p.stats.Desyncs++
	p.stats.LastDesync = match.Desync{Seat: p.welcome.Seat, Tick: m.Bad, Field: r.Field, Got: r.Got, Want: r.Want, Repaired: true}
}

// Corrupt adds one to a field of the next final state that has it, to show or to
// test how a desync is repaired.
func (p *Player) Corrupt(field string) error {
	if err := p.Rules.State.CheckPath(field); err != nil {
		return err
	}
	p.audit.poke = field
	return nil
}

func (p *Player) corrupt(tick instep.Tick, state *schema.State) bool {
	if p.audit.poke == "" || p.Rules.State.Poke(state, p.audit.poke) != nil {
		return false
	}
	p.audit.poke, p.stats.CorruptedAt, p.picture.corrected = "", tick, true
	return true
}

// encode returns the bytes of a final tick, or nil. Only this much of a snapshot is
// made on the game's loop.
func (f *frames) encode(tick instep.Tick) (encoded []byte, ok bool) {
	m := f.final(tick)
	if m == nil {
		return nil, false
	}
	encoded, err := f.Rules.State.Encode(nil, m.State)
	return encoded, err == nil
}

func (f *frames) answerAsks() {
	f.audit.asks = slices.DeleteFunc(f.audit.asks, func(ask wire.Ask) bool {
		if ask.Tick > f.line.Final() && f.done == nil {
			return false
		}
		offer, conn := &wire.Offer{Tick: ask.Tick}, f.conn
		encoded, ok := f.encode(ask.Tick)
		if !ok {
			f.tell(offer)
			return true
		}
		f.Go(func() func() {
			digest := sha256.Sum256(encoded)
			offer.SHA256 = digest[:]
			if ask.Whole {
				offer.Packed = snapshot.Pack(encoded)
			}
			return func() {
				if f.conn == conn {
					f.tell(offer)
				}
			}
		})
		return true
	})
}

func (f *frames) saveSnapshots() {
	if f.Save != nil && f.done == nil {
		f.save(&f.audit.key, f.audit.checked, keyEvery)
		f.save(&f.audit.timed, f.line.Final(), timedEvery)
	}
}

func (f *frames) save(last *saving, tick instep.Tick, every time.Duration) {
	if tick == 0 || tick == last.tick || last.busy || last.tick > 0 && f.now-last.at < every {
		return
	}
	encoded, ok := f.encode(tick)
	if !ok {
		return
	}
	*last = saving{tick: tick, at: f.now, busy: true}
	s, save := Snapshot{Key: last == &f.audit.key, Epoch: f.audit.epoch, Tick: tick}, f.Save
	f.Go(func() func() {
		s.Packed = snapshot.Pack(encoded)
		save(s)
		return func() { last.busy = false }
	})
}

// restore loads the snapshot from the client's disk, if there is a good one.
func (p *Player) restore() {
	if p.Saved == nil || p.Saved.Tick <= 0 {
		return
	}
	if state, err := snapshot.Load(p.Rules.State, p.Saved.Packed); err == nil {
		p.restored, p.audit.epoch = state, p.Saved.Epoch
	}
}
