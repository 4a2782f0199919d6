package player

import (
	"encoding/binary"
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
)

// An audit shows the server that the client's state is right: it sends checksums,
// and reports how the state was wrong after a desync.
type audit struct {
	plan   *schema.Plan
	match  *matchInfo
	server uplink

	sums    []checksum
	batch   wire.Sums
	sentAt  time.Duration
	checked instep.Tick // the last tick that the server found right

	desyncs    int
	lastDesync match.Desync

	poke        string // a field to corrupt
	corruptedAt instep.Tick
}

type checksum struct {
	tick instep.Tick
	sum  uint16
}

// restart makes ready for a new connection.
func (a *audit) restart() { a.sums, a.checked = a.sums[:0], 0 }

// discard drops the checksums that are not yet sent.
func (a *audit) discard() { a.sums = a.sums[:0] }

func (a *audit) add(now time.Duration, tick instep.Tick, state *schema.State) {
	if !a.match.audited() {
		return
	}
	a.sums = append(a.sums, checksum{tick, wire.Sum(a.plan.Hash(state))})
	if len(a.sums) == maxSums {
		a.send(now)
	}
}

func (a *audit) sendIfDue(now time.Duration) {
	if now-a.sentAt >= sumsEvery {
		a.send(now)
	}
}

// send queues the waiting checksums, a message for each run of ticks.
func (a *audit) send(now time.Duration) {
	m := &a.batch
	for i := 0; i < len(a.sums); {
		m.First, m.Sums = a.sums[i].tick, m.Sums[:0]
		for ; i < len(a.sums) && a.sums[i].tick == m.First+instep.Tick(len(m.Sums)/2); i++ {
			m.Sums = binary.LittleEndian.AppendUint16(m.Sums, a.sums[i].sum)
		}
		a.server.tell(m)
	}
	a.sums, a.sentAt = a.sums[:0], now
}

// report answers a repair with how the client's state, if it still has it, was wrong.
func (a *audit) report(m *wire.Repair, wrong, right *schema.State) {
	var r wire.Report
	if wrong != nil {
		if diff := a.plan.Diff(wrong, right, 1); len(diff) > 0 {
			r.Field, r.Got, r.Want = diff[0].Field, diff[0].Got, diff[0].Want
		}
		r.Packed, _ = snapshot.Of(a.plan, wrong) // a state that cannot be encoded is left out
	}
	a.discard()
	a.server.tell(&r)
	a.desyncs++
	a.lastDesync = match.Desync{Seat: a.match.Seat, Tick: m.Bad, Field: r.Field, Got: r.Got, Want: r.Want, Repaired: true}
}

// compare answers the other side of a dispute with how the client's state, if it still has it, differs.
func (a *audit) compare(m *wire.Compare, own *schema.State) {
	var d wire.Difference
	if other, err := snapshot.Load(a.plan, m.Packed); err == nil && own != nil {
		for _, first := range a.plan.Diff(own, other, 1) {
			d = wire.Difference{Field: first.Field, Got: first.Got, Want: first.Want}
			a.lastDesync = match.Desync{Seat: a.match.Seat, Tick: m.Tick, Field: d.Field, Got: d.Got, Want: d.Want}
		}
	}
	a.server.tell(&d)
}

func (a *audit) corruptNext(field string) error {
	if err := a.plan.CheckPath(field); err != nil {
		return err
	}
	a.poke = field
	return nil
}

// corrupt changes a final state if corruptNext has asked for that, and reports whether it did.
func (a *audit) corrupt(tick instep.Tick, state *schema.State) bool {
	if a.poke == "" || a.plan.Poke(state, a.poke) != nil {
		return false
	}
	a.poke, a.corruptedAt = "", tick
	return true
}

func (a *audit) addStats(s *Stats) {
	s.Desyncs, s.LastDesync, s.CorruptedAt = a.desyncs, a.lastDesync, a.corruptedAt
}
