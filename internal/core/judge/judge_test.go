package judge_test

import (
	"log/slog"
	"slices"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/judge"
	"github.com/instep/instep/internal/core/peer/peertest"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/wire"
)

// A court is a judge with connected players, in a match whose first ten ticks are final.
type court struct {
	*judge.Judge
	players []*peertest.Pair
	desyncs []match.Evidence
	flagged []instep.Seat
}

func newCourt(simulate match.Simulate, seats int) *court {
	spec := &match.Spec{Simulate: simulate, Seats: seats, TickRate: 10, Settings: match.Defaults()}
	spec.MaxRepairs = 1
	log, announced, logger := matchlog.NewWriter(seats), &matchlog.Cursor{Final: 10}, slog.New(slog.DiscardHandler)
	saved := archive.New(archive.Config{Spec: spec, Log: log, Announced: announced}, match.Snapshot{Tick: 1, Packed: []byte("right")})
	c := new(court)
	c.Judge = judge.New(judge.Config{
		Spec: spec, Log: log, Announced: announced, Archive: saved, Logger: logger,
		Outcome:       func() *match.Outcome { return nil },
		OutcomeStored: func() bool { return true },
		OnChecksum:    func(instep.Tick, uint16) {}, OnDispute: func(instep.Tick) {},
		OnFlag:   func(seat instep.Seat) { c.flagged = append(c.flagged, seat) },
		OnDesync: func(e match.Evidence) { c.desyncs = append(c.desyncs, e) },
	}, 0)
	for seat := range instep.Seat(seats) {
		c.players = append(c.players, peertest.New(seat))
		c.Seat(seat).Connect(c.players[seat].Peer, "player")
		c.Seat(seat).Started(0)
	}
	return c
}

// report gives each seat's checksum of a tick, and lets the judge work.
func (c *court) report(tick instep.Tick, sums ...uint16) {
	for seat, sum := range sums {
		c.Seat(instep.Seat(seat)).AddChecksum(tick, sum)
	}
	c.Run(0)
	c.Run(0)
}

func TestOutvotedSeatIsRepairedAndThenFlagged(t *testing.T) {
	c := newCourt(match.Off, 3)
	c.report(1, 7, 7, 8)
	repairs := peertest.Only[*wire.Repair](c.players[2].Exchange(0))
	if len(repairs) != 1 || string(repairs[0].Packed) != "right" || c.players[0].Checked != 1 || len(c.players[0].Exchange(0)) > 0 {
		t.Fatalf("seat 2 got %v, and seat 0 is checked up to tick %d", repairs, c.players[0].Checked)
	}
	c.Seat(2).TakeReport(&wire.Report{Field: "Gold"})
	if len(c.desyncs) != 1 || c.desyncs[0].Field != "Gold" || !c.desyncs[0].Repaired || !c.Seat(2).Trusted() {
		t.Fatalf("after the report: %+v", c.desyncs)
	}
	c.report(2, 7, 7, 8)
	if !slices.Equal(c.flagged, []instep.Seat{2}) || c.Electors(0) != 2 {
		t.Errorf("flagged %v, leaving %d electors", c.flagged, c.Electors(0))
	}
}

func TestSimulationOutranksEveryPlayer(t *testing.T) {
	c := newCourt(match.Live, 2)
	c.Settle(9)
	c.report(1, 7, 7)
	if !c.Seat(0).InRepair() || !c.Seat(1).InRepair() {
		t.Error("two seats that agree with each other were believed")
	}
}

func TestEvenSplitIsADispute(t *testing.T) {
	c := newCourt(match.Off, 2)
	c.report(1, 7, 7)
	c.report(2, 7, 8)
	if c.Agreed() != 1 || c.Disputed() != 2 || c.Seat(1).InRepair() {
		t.Errorf("agreed up to tick %d, disputed at %d", c.Agreed(), c.Disputed())
	}
}

func TestResultNeedsAMajority(t *testing.T) {
	c := newCourt(match.Off, 3)
	for seat, result := range []string{"red", "blue", "blue"} {
		if o, settled := c.Result(0); settled {
			t.Fatalf("settled after %d votes: %+v", seat, o)
		}
		c.Seat(instep.Seat(seat)).TakeDone(0, &wire.Done{Tick: 10, Result: []byte(result)})
	}
	if o, settled := c.Result(0); !settled || o.Ending != match.Finished || string(o.Result) != "blue" {
		t.Errorf("got %+v", o)
	}
}
