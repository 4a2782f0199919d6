package player

import (
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/delta"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/snapshot"
)

func TestABadDeltaIsDroppedAndTheNextHeals(t *testing.T) {
	r, err := rules.Of(arena.Game)
	if err != nil {
		t.Fatal(err)
	}
	setup, codec := instep.Setup{Seats: 2, TickRate: 30}, delta.New(r.State)
	base, _ := r.Init(setup)
	codec.Filter(base, 0)
	packed, _ := snapshot.Of(r.State, base)
	s := newStates(&Player{Config: Config{Rules: r}, welcome: wire.Welcome{Setup: setup}, rate: 30})
	if err := s.start(&wire.Start{Tick: 10, Packed: packed}); err != nil {
		t.Fatal(err)
	}
	next := r.State.New()
	r.State.Copy(next, base)
	(*arena.State)(next.Ptr).Ships[1].Health = 7
	good := codec.Encode(nil, next, delta.Base{State: base, Age: 3}, delta.Base{})

	send := func(u wire.Update) { new(wire.Splitter).Split(u, 0, s.takeFragment) }
	send(wire.Update{Tick: 11, Newer: 5, Delta: good}) // no such baseline
	send(wire.Update{Tick: 12, Newer: 2, Delta: []byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}})
	if s.got.Tick != 10 || s.stats.Dropped != 2 {
		t.Errorf("it acknowledges tick %d, and dropped %d", s.got.Tick, s.stats.Dropped)
	}
	send(wire.Update{Tick: 13, Newer: 3, Delta: good})
	if state, tick := s.confirmed(); tick != 13 || r.State.Hash(state) != r.State.Hash(next) {
		t.Errorf("at tick %d it differs by %v", tick, r.State.Diff(state, next, 3))
	}
}
