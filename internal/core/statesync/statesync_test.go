package statesync_test

import (
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/core/peer/peertest"
	"github.com/instep/instep/internal/core/statesync"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
)

type counter struct{ Ticks int32 }

var game = instep.Game[counter, struct{}]{Name: "counter", Seats: 1, TickRate: 10, Step: func(s *counter, _ *instep.Frame[struct{}]) { s.Ticks++ }}

// A bench is one downlink, the simulation behind it, and a judge that repairs every wrong view.
type bench struct {
	*statesync.Downlink
	*peertest.Pair
	server *statesync.Server
	sim    *timeline.Simulation
	now    time.Duration
	work   []func() func()
	repair *archive.Request
}

func newBench(t *testing.T) *bench {
	r, err := rules.Of(game)
	if err != nil {
		t.Fatal(err)
	}
	spec := &match.Spec{Seats: 1, TickRate: 10, Settings: match.Defaults()}
	b := &bench{Pair: peertest.New(0)}
	b.sim, err = timeline.NewSimulation(r, spec.Setup(), match.Snapshot{})
	if err != nil {
		t.Fatal(err)
	}
	b.server = statesync.New(statesync.Config{
		Spec: spec, Rules: r, Scratch: new(statesync.Scratch), Wake: func() {},
		Go: func(work func() func()) { b.work = append(b.work, work) },
	})
	b.Stage = peer.Waiting
	b.Downlink = b.server.NewHistory(0, b.sim).Open(statesync.Receiver{Peer: b.Peer, Judge: b, OnStart: func(instep.Tick, int) {}})
	if starts := peertest.Only[*wire.Start](b.tick()); len(starts) != 1 || starts[0].Tick != 1 {
		t.Fatalf("it began with %v", starts)
	}
	b.Acknowledge(&wire.Got{Wholes: 1, Tick: 1})
	return b
}

func (*bench) WrongView(time.Duration, instep.Tick, uint16) bool     { return true }
func (*bench) WrongLastView(instep.Tick)                             {}
func (b *bench) RepairFrom(q *archive.Request)                       { b.repair = q }
func (b *bench) SendRepair(_ time.Duration, q *archive.Request) bool { return q == b.repair }

// tick runs the game for a tick, and returns what the client gets.
func (b *bench) tick() []wire.Message {
	b.now += 100 * time.Millisecond
	b.sim.RunTo(b.sim.Head() + 1)
	b.Serve(b.now, nil)
	for ; len(b.work) > 0; b.work = b.work[1:] {
		b.work[0]()()
	}
	b.Serve(b.now, nil)
	b.server.Trim()
	return b.Exchange(b.now)
}

func TestDeltasNameOnlyAcknowledgedBaselines(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		got          wire.Got
		newer, older int
	}{
		{wire.Got{}, 1, 0},
		{wire.Got{Wholes: 1, Tick: 9}, 2, 0}, // never sent
		{wire.Got{Wholes: 0, Tick: 3}, 3, 0}, // from before the whole view
		{wire.Got{Wholes: 1, Tick: 3}, 2, 4},
	} {
		b.Acknowledge(&c.got)
		f := peertest.Only[*wire.Fragment](b.tick())
		if len(f) != 1 || f[0].Newer != c.newer || f[0].Older != c.older {
			t.Fatalf("after %+v: %v, want baselines %d and %d ticks old", c.got, f, c.newer, c.older)
		}
	}
}

func TestUnacknowledgedDeltasGiveWayToAWholeView(t *testing.T) {
	b, wholes := newBench(t), 0
	for range 30 {
		wholes += len(peertest.Only[*wire.Start](b.tick()))
	}
	if wholes != 1 {
		t.Errorf("%d whole views", wholes)
	}
}

func TestWrongChecksumIsRepairedWithThatView(t *testing.T) {
	b := newBench(t)
	b.tick()
	b.tick()
	b.Check(b.now, 2, 0)
	b.tick()
	if b.repair == nil || b.repair.Tick != 2 || b.Checked != 0 {
		t.Errorf("the repair is %+v", b.repair)
	}
}
