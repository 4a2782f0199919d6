package timeline

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/matchlog"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
)

type tally struct {
	Sum    uint64
	Spawns instep.Table[instep.Tick]
}

type move struct{ N uint8 }

const spawn, end, crash = 3, 100, 101

var setup = instep.Setup{Seats: 2, TickRate: 30}

// game remembers every input. Its guesses depend on the state, so a rewind changes them.
var game, _ = rules.Of(instep.Game[tally, move]{
	Name: "tally", Version: "1", Seats: 2, TickRate: 30,
	Init: func(*tally, instep.Setup) error { return nil },
	Step: func(s *tally, f *instep.Frame[move]) {
		for seat, in := range f.Inputs {
			s.Sum = s.Sum*31 + uint64(in.N) + 7*uint64(f.Seats[seat])
			switch in.N {
			case spawn:
				f.Emit(instep.Event{Subject: s.Spawns.Add(f.Tick)})
			case end:
				f.End([]byte("done"))
			case crash:
				panic("boom")
			}
		}
	},
	Guess: func(s *tally, _ instep.Seat, last move, age int) move {
		if age > 2 {
			last.N = uint8(s.Sum % 4)
		}
		return last
	},
})

// A table is a log with a timeline that follows it.
type table struct {
	*Timeline
	*matchlog.Writer
	log  *matchlog.Reader
	read uint64
}

func newTable() *table {
	b := &table{Timeline: New(game, 2, 30), Writer: matchlog.NewWriter(2)}
	b.log, _ = matchlog.NewReader(2, nil)
	s, _ := game.Init(setup)
	b.Reset(0, s)
	b.Join(0, 1, instep.Player{ID: "a"})
	b.Join(1, 1, instep.Player{ID: "b"})
	return b
}

func (b *table) play(seat instep.Seat, ns ...byte) {
	for _, n := range ns {
		b.Input(seat, b.Lane(seat).Next, []byte{n})
	}
}

// follow seals the log at final and predicts to head. It returns the ticks undone.
func (b *table) follow(final, head instep.Tick) int {
	b.Seal(final)
	size, _ := b.log.ReadFrom(b.Tape().Slice(b.read, b.Tape().End()))
	b.read += uint64(size)
	undone := b.Reconcile(b.log)
	for b.Head() < head && b.Step(b.log) {
	}
	return undone
}

func (b *table) blocks(from uint64) []byte { return b.Tape().Slice(from, b.Tape().End()) }

func TestFinalTicksAreThoseOfAPlainRerun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newTable()
		hashes, events := []uint64{0}, 0
		for range rapid.IntRange(1, 40).Draw(t, "rounds") {
			b.play(instep.Seat(rapid.IntRange(0, 1).Draw(t, "seat")), rapid.SliceOfN(rapid.ByteRange(0, spawn), 0, 4).Draw(t, "inputs")...)
			final := b.log.Final() + instep.Tick(rapid.IntRange(0, 2).Draw(t, "final"))
			b.follow(final, final+instep.Tick(rapid.IntRange(0, 8).Draw(t, "ahead")))
			for b.Timeline.Final() < final {
				m := b.Confirm()
				hashes, events = append(hashes, game.State.Hash(m.State)), events+len(m.Events)
			}
			b.Forget(final, 3)
			if b.First() != max(0, final-3) {
				t.Fatalf("holds ticks from %d at final tick %d", b.First(), final)
			}
		}
		run, err := NewRerun(game, setup, match.Snapshot{}, b.blocks(0))
		for tick := 1; err == nil && tick < len(hashes); tick++ {
			err = run.To(instep.Tick(tick))
			if game.State.Hash(run.State) != hashes[tick] {
				t.Fatalf("tick %d differs", tick)
			}
		}
		if err != nil || (*tally)(run.State.Ptr).Spawns.Len() != events {
			t.Fatalf("%d events for %+v; %v", events, (*tally)(run.State.Ptr), err)
		}
	})
}

func TestOnlyAWrongGuessRewinds(t *testing.T) {
	b := newTable()
	b.play(0, 1, 1, 1, 1)
	b.play(1, 2, 2)
	b.follow(0, 4)
	b.play(1, 2)
	if b.follow(0, 4) != 0 {
		t.Error("a right guess was undone")
	}
	b.play(1, 1)
	if b.follow(0, 4) != 1 || b.At(4).Frame[1].Input[0] != 1 {
		t.Errorf("after a wrong guess, tick 4 has %v", b.At(4).Frame)
	}
	if b.At(5) != nil || b.At(-1) != nil {
		t.Error("holds a tick that it never ran")
	}
}

func TestStopsAtTheEndUntilReset(t *testing.T) {
	b := newTable()
	b.play(0, 1, end)
	b.follow(0, 5)
	if b.Head() != 2 || string(b.At(2).Result) != "done" {
		t.Fatalf("ran to tick %d", b.Head())
	}
	b.Reset(7, b.At(2).State)
	if b.First() != 7 || b.Head() != 7 || b.At(7).Ended {
		t.Errorf("after a reset: ticks %d to %d, %+v", b.First(), b.Head(), b.At(7))
	}
}

func TestWarmRollbackDoesNotAllocate(t *testing.T) {
	b := newTable()
	var final instep.Tick
	round := func() {
		final++
		b.play(0, byte(final%2))
		b.follow(final, final+2)
		b.Confirm()
		b.Forget(final, 4)
		b.log.Forget(final)
		b.Tape().Cut(b.read)
	}
	for range 50 {
		round()
	}
	if n := testing.AllocsPerRun(200, round); n != 0 {
		t.Errorf("%v allocations a tick", n)
	}
}

func TestRerunFromASnapshot(t *testing.T) {
	b := newTable()
	b.play(0, 1, 2, spawn)
	b.follow(1, 1)
	from := match.Snapshot{Tick: 4}
	b.Key(&from.Key)
	b.play(0, 2, 1, end, 1)
	b.follow(7, 7)
	from.Packed, _ = snapshot.Of(game.State, b.At(4).State)

	run, err := NewRerun(game, setup, from, b.blocks(from.Key.Offset))
	if err != nil || run.To(100) != nil || run.Tick != 6 || !run.Ended || differ(run.State, b.At(6).State) {
		t.Errorf("got %+v, %v; want the end at tick 6", run, err)
	}
	from.Tick = 2 // seat 0's input for tick 3 is before the key
	if _, err := NewRerun(game, setup, from, nil); err == nil {
		t.Error("started from before the key's horizon")
	}
}

func differ(a, b *schema.State) bool { return game.State.Hash(a) != game.State.Hash(b) }

func TestRerunReportsFailures(t *testing.T) {
	b := newTable()
	b.play(0, 1, crash)
	b.Seal(1)
	run, _ := NewRerun(game, setup, match.Snapshot{}, append(b.blocks(0), 1, 0))
	if err := run.To(9); err == nil || !strings.Contains(err.Error(), "damaged after tick 1") {
		t.Errorf("a damaged block: %v", err)
	}
	b.Seal(2)
	run, _ = NewRerun(game, setup, match.Snapshot{}, b.blocks(0))
	if _, ok := errors.AsType[*rules.PanicError](run.To(9)); !ok {
		t.Error("a panic in Step is not a PanicError")
	}
}
