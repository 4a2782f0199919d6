package archive_test

import (
	"crypto/sha256"
	"log/slog"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/peer"
	"github.com/instep/instep/internal/core/peer/peertest"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/snapshot"
)

type counter struct{ Ticks int32 }

const lastTick = 5000

var game = instep.Game[counter, struct{}]{Name: "counter", Seats: 3, TickRate: 10, Step: func(s *counter, f *instep.Frame[struct{}]) {
	s.Ticks++
	if f.Tick == lastTick {
		f.End([]byte("done"))
	}
}}

// A bench is an archive with a log, and the voters that it asks.
type bench struct {
	*archive.Archive
	rules     *rules.Rules
	log       *matchlog.Writer
	announced matchlog.Cursor
	work      []func() func()
	players   []*peertest.Pair
	ended     []match.Outcome
}

func newBench(t *testing.T, simulate match.Simulate) *bench {
	r, err := rules.Of(game)
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{rules: r, log: matchlog.NewWriter(3)}
	b.Archive = archive.New(archive.Config{
		Spec:  &match.Spec{Simulate: simulate, Seats: 3, TickRate: 10, Settings: match.Defaults()},
		Rules: r, Log: b.log, Announced: &b.announced, Logger: slog.New(slog.DiscardHandler),
		Go:   func(work func() func()) { b.work = append(b.work, work) },
		Wake: func() {}, OnNewest: func(match.Snapshot) {},
		OnEnd:   func(o match.Outcome) { b.ended = append(b.ended, o) },
		OnCrash: func(err error) { t.Error(err) },
	}, match.Snapshot{})
	b.Voters = b
	return b
}

func (b *bench) Electors(time.Duration) int { return len(b.players) }
func (*bench) Agreed() instep.Tick          { return 0 }

func (b *bench) Witnesses(time.Duration, instep.Tick) (all []*peer.Peer) {
	for _, p := range b.players {
		all = append(all, p.Peer)
	}
	return all
}

func (b *bench) playTo(tick instep.Tick) {
	for b.log.Final() < tick {
		b.log.Seal(b.log.Final() + 1)
		b.Index()
	}
	b.announced = matchlog.Cursor{Offset: b.log.Tape().End(), Final: tick}
}

func (b *bench) fill() {
	b.Fill(0)
	for ; len(b.work) > 0; b.work = b.work[1:] {
		b.work[0]()()
	}
	b.Fill(0)
}

func TestRequestIsFilledByRunningTheGame(t *testing.T) {
	b := newBench(t, match.OnDemand)
	b.playTo(lastTick + 10)
	q := b.Request(0, 70)
	if b.Request(0, 70) != q {
		t.Error("two requests for one tick are not shared")
	}
	b.fill()
	state, err := snapshot.Load(b.rules.State, q.Got.Packed)
	if err != nil || (*counter)(state.Ptr).Ticks != 70 || b.Before(99) != q.Got || len(b.ended) > 0 {
		t.Fatalf("got %+v, %v", q.Got, err)
	}
	b.Request(0, lastTick+5)
	b.fill()
	if len(b.ended) != 1 || b.ended[0].Tick != lastTick || string(b.ended[0].Result) != "done" {
		t.Errorf("a run past the game's end gave %+v", b.ended)
	}
}

func TestLogIsKeptForTheMostDelayedSpectator(t *testing.T) {
	for delay, kept := range map[time.Duration]bool{0: false, 2 * time.Minute: true} {
		b := newBench(t, match.OnDemand)
		b.playTo(2000)
		b.Request(0, 1000)
		b.fill()
		b.Trim(time.Hour, delay, true)
		if _, ok := b.Key(500); ok != kept || (b.log.Tape().Start() == 0) != kept || b.Before(1500).Tick != 1000 {
			t.Errorf("with a delay of %v: key found %v, log from byte %d", delay, ok, b.log.Tape().Start())
		}
	}
}

func TestRelayTakesOnlyTheMajoritysSnapshot(t *testing.T) {
	b := newBench(t, match.Off)
	b.players = []*peertest.Pair{peertest.New(0), peertest.New(1), peertest.New(2)}
	b.playTo(50)
	q := b.Request(0, 40)
	right, sum := []byte("right"), sha256.Sum256([]byte("right"))
	for range 3 {
		b.fill()
		for seat, p := range b.players {
			for _, ask := range peertest.Only[*wire.Ask](p.Exchange(0)) {
				offer := wire.Offer{Tick: ask.Tick, SHA256: sum[:]}
				if ask.Whole && seat == 0 {
					offer.Packed = snapshot.Pack([]byte("forged"))
				} else if ask.Whole {
					offer.Packed = snapshot.Pack(right)
				}
				b.TakeOffer(p.Peer, &offer)
			}
		}
	}
	if q.Got == nil || string(q.Got.Packed) != string(snapshot.Pack(right)) || b.BadSnapshots != 1 {
		t.Errorf("got %+v, after %d bad snapshots", q.Got, b.BadSnapshots)
	}
}
