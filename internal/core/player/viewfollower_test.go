package player

import (
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/delta"
	"github.com/instep/instep/internal/state/snapshot"
)

func TestABadDeltaIsDroppedAndTheNextIsTaken(t *testing.T) {
	parts, server := newParts(t, instep.StateSync)
	plan := parts.rules.State
	base, next := counterState(parts, 1), counterState(parts, 7)
	packed, _ := snapshot.Of(plan, base)
	f := newViewFollower(parts, nil)
	if _, err := f.start(&wire.Start{Tick: 10, Packed: packed}, true); err != nil || !server.hurried {
		t.Fatalf("error %v; the ack was hurried: %v", err, server.hurried)
	}
	good := delta.New(plan).Encode(nil, next, delta.Base{State: base, Age: 3}, delta.Base{})

	send := func(u wire.Update) { new(wire.Splitter).Split(u, 0, func(m *wire.Fragment) { f.take(0, m) }) }
	send(wire.Update{Tick: 11, Newer: 5, Delta: good}) // no such baseline
	send(wire.Update{Tick: 12, Newer: 2, Delta: []byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}})
	if f.got.Tick != 10 || f.dropped != 2 {
		t.Errorf("it acknowledges tick %d, and dropped %d", f.got.Tick, f.dropped)
	}
	send(wire.Update{Tick: 13, Newer: 3, Delta: good})
	if state, tick := f.confirmed(); tick != 13 || plan.Hash(state) != plan.Hash(next) {
		t.Errorf("at tick %d it differs by %v", tick, plan.Diff(state, next, 3))
	}
}
