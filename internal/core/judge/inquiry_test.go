package judge_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/peer/peertest"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// offer checks that a seat has been asked for its state of a tick, and gives one.
func (c *court) offer(t *testing.T, seat instep.Seat, tick instep.Tick, state []byte) {
	t.Helper()
	asks := peertest.Only[*wire.Ask](c.players[seat].Exchange(0))
	if len(asks) != 1 || *asks[0] != (wire.Ask{Tick: tick, Whole: true}) {
		t.Fatalf("seat %d was asked %v", seat, asks)
	}
	c.Seat(seat).TakeOffer(&wire.Offer{Tick: tick, SHA256: []byte{1}, Packed: state})
}

func TestDisputeKeepsAStateFromEachSideAndNamesTheField(t *testing.T) {
	c := newCourt(match.Off, 4)
	c.players[2].Features = wire.FeatureCompare // seat 0 has a released client
	c.report(1, 7, 7, 8, 8)
	c.offer(t, 0, 1, []byte("red"))
	c.offer(t, 2, 1, []byte("blue"))
	compares := peertest.Only[*wire.Compare](c.players[2].Exchange(0))
	if len(compares) != 1 || string(compares[0].Packed) != "red" || len(c.players[0].Exchange(0)) > 0 {
		t.Fatalf("seat 2 got %v, and seat 0 must get nothing", compares)
	}
	c.Seat(1).TakeDifference(&wire.Difference{Field: "Unasked"})
	c.Seat(2).TakeDifference(&wire.Difference{Field: "Hp", Got: "80", Want: "79"})
	c.report(2, 7, 7, 8, 8)
	if len(c.desyncs) != 1 {
		t.Fatalf("%d bundles", len(c.desyncs))
	}
	e := c.desyncs[0]
	if e.String() != "seat 0 differs from seat 2 at tick 1: Hp is 79, want 80; disputed" || string(e.Theirs) != "red" || string(e.Ours) != "blue" {
		t.Errorf("%v, with the states %q and %q", e, e.Theirs, e.Ours)
	}
}

func TestDisputedResultWaitsBrieflyForTheStates(t *testing.T) {
	c := newCourt(match.Off, 2)
	c.Seat(0).TakeDone(0, &wire.Done{Tick: 10, Result: []byte("red")})
	c.Seat(1).TakeDone(0, &wire.Done{Tick: 9, Result: []byte("blue")})
	if o, settled := c.Result(0); settled {
		t.Fatalf("settled before the players were asked: %+v", o)
	}
	c.offer(t, 0, 9, []byte("red")) // and seat 1 never answers
	o, settled := c.Result(2 * time.Second)
	if !settled || o.Ending != match.Disputed || len(c.desyncs) != 1 || string(c.desyncs[0].Theirs) != "red" || c.desyncs[0].Ours != nil {
		t.Errorf("got %+v and %+v", o, c.desyncs)
	}
}

func TestPaddedStateOfADisputeIsNeitherKeptNorPassedOn(t *testing.T) {
	c := newCourt(match.Off, 2)
	c.players[0].Features = wire.FeatureCompare
	c.report(1, 7, 8)
	c.offer(t, 0, 1, []byte("red"))
	c.offer(t, 1, 1, bytes.Repeat([]byte{1}, 2<<20))
	c.Run(0)
	if len(c.desyncs) != 1 || c.desyncs[0].Theirs == nil || c.desyncs[0].Ours != nil || len(c.players[0].Exchange(0)) > 0 {
		t.Errorf("%d bundles, or the wrong states", len(c.desyncs))
	}
}
