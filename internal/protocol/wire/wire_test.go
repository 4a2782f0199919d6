package wire

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
)

// samples has one message of each kind, with no field left zero.
var samples = []Message{
	&Resume{Has: true, Epoch: 1, Tick: 300, Heard: 2, Platform: "js"},
	&Ready{},
	&Sums{First: 301, Sums: []byte{0x34, 0x12, 0xcd, 0xab}},
	&Offer{Tick: 300, SHA256: bytes.Repeat([]byte{0xaa}, 32), Packed: []byte{1, 2}},
	&Report{Field: "HP", Got: "91", Want: "90", Packed: []byte{1, 2}},
	&Done{Tick: 900, Hash: math.MaxUint64, Result: []byte{7}},
	&Leave{},
	&Got{Wholes: 1, Tick: 300},
	&Pause{On: true, By: 2},
	&Chat{Serial: 1, Seats: []byte{0, 3}, Data: []byte("gg")},
	&Welcome{
		Mode: instep.FrameSync, Setup: instep.Setup{Seed: 1000, Seats: 4, TickRate: 30, Options: []byte{9}}, Length: 900,
		Epoch: 1, MaxPrediction: 750 * time.Millisecond, StateRate: 20, Seat: 2,
		Player: instep.Player{ID: "p1", Data: []byte{8}}, Next: 301, Chain: 250, Said: 3,
	},
	&Start{Source: match.FromPeer, Tick: 300, Key: []byte{5}, Packed: []byte{1, 2}, Last: true},
	&Ask{Tick: 300, Whole: true},
	&Repair{Bad: 298, Tick: 300, Packed: []byte{1, 2}},
	&Over{Done: Done{Tick: 900, Hash: 5, Result: []byte{7}}, Ending: match.Aborted, Reason: "no"},
	&Close{Why: link.Kicked},
	&Timing{
		Reading: clock.Reading{Steady: 12 * time.Second, Match: 10 * time.Second, Running: true},
		Input:   302, Early: -3 * time.Millisecond, Slowest: 80 * time.Millisecond, Checked: 290,
	},
	&Summary{Tick: 300, Missing: true, Presence: []byte{2, 3}, Events: []instep.Event{{Kind: 1, Subject: 7, Value: -1, At: fixed.Vec3{X: fixed.One, Y: 1, Z: -2}}}},
	&Fragment{Update: Update{Tick: 300, Newer: 3, Older: 6, Verified: true, Delta: []byte{1, 2}}, Size: 1082, Parity: 1, Index: 1},
	&Dispute{Tick: 300},
	&Compare{Tick: 300, Packed: []byte{1, 2}},
	&Difference{Field: "HP", Got: "91", Want: "90"},
	&Waiting{Seats: match.SeatSet{}.With(1).With(127)},
}

func TestEveryMessageComesBackWholeOrNotAtAll(t *testing.T) {
	if len(samples) != len(kindOf)-1 {
		t.Errorf("%d samples for %d kinds", len(samples), len(kindOf)-1)
	}
	var c Coder
	for _, m := range samples {
		b := slices.Clone(c.Encode(m))
		for n := range b {
			if got, err := c.Decode(b[:n]); got != nil || err != ErrMalformed {
				t.Errorf("%T cut to %d bytes gave %+v, %v", m, n, got, err)
			}
		}
		if got, err := c.Decode(append(b, "\x00a later version's field"...)); !reflect.DeepEqual(got, m) {
			t.Errorf("got %+v, %v; want %+v", got, err, m)
		}
	}
	for _, kind := range []byte{0, 9, numKinds, 255} {
		if got, err := c.Decode([]byte{kind, 1}); got != nil || err != nil {
			t.Errorf("unknown kind %d gave %v, %v", kind, got, err)
		}
	}
}

func TestFeaturesFollowTheFieldsOfVersion1(t *testing.T) {
	var c Coder
	resume, welcome := *samples[0].(*Resume), Welcome{Setup: instep.Setup{Seats: 1, TickRate: 1}, StateRate: 1}
	for m, features := range map[Message]*Features{&resume: &resume.Features, &welcome: &welcome.Features} {
		old := slices.Clone(c.Encode(m))
		for _, *features = range []Features{1<<63 | 5, 0} { // the second must not keep the first's
			b := slices.Clone(c.Encode(m))
			got, err := c.Decode(b)
			if err != nil || !bytes.HasPrefix(b, old) || fmt.Sprint(got) != fmt.Sprint(m) {
				t.Errorf("%x gave %+v, %v; want %+v", b, got, err, m)
			}
		}
	}
}

func TestLimitsAreExact(t *testing.T) {
	welcome := func(seats, rate int, seat instep.Seat) Message {
		return &Welcome{Setup: instep.Setup{Seats: seats, TickRate: rate}, StateRate: 1, Seat: seat}
	}
	var c Coder
	for _, pair := range [][2]Message{
		{&Ask{Tick: 1 << 32}, &Ask{Tick: 1<<32 + 1}},
		{&Ask{Tick: 0}, &Ask{Tick: -1}},
		{&Chat{Data: make([]byte, MaxChat)}, &Chat{Data: make([]byte, MaxChat+1)}},
		{&Done{Result: make([]byte, match.MaxResult)}, &Done{Result: make([]byte, match.MaxResult+1)}},
		{&Fragment{Size: MaxUpdate}, &Fragment{Size: MaxUpdate + 1}},
		{welcome(match.MaxSeats, 1, 127), welcome(match.MaxSeats+1, 1, 127)},
		{welcome(2, 1, instep.NoSeat), welcome(2, 1, 2)},
		{welcome(2, match.MaxTickRate, 0), welcome(2, 0, 0)},
	} {
		for i, m := range pair {
			if _, err := c.Decode(c.Encode(m)); (err == nil) != (i == 0) {
				t.Errorf("%.80s: %v", fmt.Sprintf("%T%+[1]v", m), err)
			}
		}
	}
	long := strings.Repeat("x", maxText+1)
	if m, err := c.Decode(c.Encode(&Report{Field: long})); err != nil || m.(*Report).Field != long[1:] {
		t.Errorf("a long text is not cut to the limit: %v", err)
	}
	f := &Fragment{Update{1 << 32, math.MaxInt32, math.MaxInt32, true, true, make([]byte, fragmentSize)}, MaxUpdate, maxFragments, 2*maxFragments - 1}
	if size := len(c.Encode(f)); size > link.MaxDatagram {
		t.Errorf("the largest fragment takes %d bytes", size)
	}
}

func TestMessagesOfEveryTickDoNotAllocate(t *testing.T) {
	var c Coder
	for _, m := range samples {
		switch m.(type) {
		case *Sums, *Got, *Timing, *Summary, *Fragment:
			if n := testing.AllocsPerRun(10, func() { _, _ = c.Decode(c.Encode(m)) }); n != 0 {
				t.Errorf("%T: %v allocations", m, n)
			}
		}
	}
}

func FuzzMessage(f *testing.F) {
	for _, m := range samples {
		f.Add(new(Coder).Encode(m))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		var c, again Coder
		m, _ := c.Decode(b)
		if m == nil {
			return
		}
		if got, err := again.Decode(c.Encode(m)); !reflect.DeepEqual(got, m) {
			t.Fatalf("got %+v, %v; want %+v", got, err, m)
		}
	})
}

func TestUpdateSurvivesALossInEachParityGroup(t *testing.T) {
	var s Splitter
	var j Joiner
	var tick instep.Tick
	rapid.Check(t, func(t *rapid.T) {
		noise := rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "seed")})
		size := rapid.IntRange(0, maxFragments).Draw(t, "pieces")*fragmentSize + rapid.SampledFrom([]int{0, -1, 1, 500}).Draw(t, "more")
		tick++
		want := Update{Tick: tick, Newer: 2, Older: 4, Verified: true, Delta: make([]byte, min(max(size, 0), MaxUpdate))}
		_, _ = noise.Read(want.Delta)
		var all []Fragment
		s.Split(want, float64(rapid.IntRange(0, 60).Draw(t, "loss"))/100, func(f *Fragment) {
			all = append(all, *f)
			all[f.Index].Delta = slices.Clone(f.Delta)
		})
		rand.New(noise).Shuffle(len(all), reflect.Swapper(all))

		n, parity, completed := pieces(len(want.Delta)), all[0].Parity, 0
		hit := make([]bool, parity)
		for _, f := range all {
			group := f.Index - n
			if group < 0 && parity > 0 {
				group = f.Index % parity
			}
			if parity > 0 && !hit[group] && noise.Uint64()%2 == 0 {
				hit[group] = true
				continue
			}
			for range 2 {
				if got, ok := j.Add(&f); ok {
					delta := got.Delta
					got.Delta = want.Delta
					if !reflect.DeepEqual(got, want) || !bytes.Equal(delta, want.Delta) {
						t.Fatalf("the update of %d bytes came out wrong", len(want.Delta))
					}
					completed++
				}
			}
		}
		if completed != 1 {
			t.Fatalf("%d pieces with %d of parity were completed %d times", n, parity, completed)
		}
	})
}

func TestMostLargeUpdatesComeThroughLoss(t *testing.T) {
	var s Splitter
	var j Joiner
	r, whole := rand.New(rand.NewPCG(1, 1)), 0
	var late []Fragment // come after the next update's
	add := func(f *Fragment) {
		if _, ok := j.Add(f); ok {
			whole++
		}
	}
	for tick := range instep.Tick(200) {
		due := late
		late = nil
		s.Split(Update{Tick: tick + 1, Delta: make([]byte, 20_000)}, 0.05, func(f *Fragment) {
			if x := r.Float64(); x > 0.5 {
				add(f)
			} else if x > 0.05 {
				late = append(late, *f)
			}
		})
		for i := range due {
			add(&due[i])
		}
	}
	if whole < 160 {
		t.Errorf("%d of 200 updates came whole at 5%% loss", whole)
	}
}

func FuzzFragments(f *testing.F) {
	var tape link.Tape
	new(Splitter).Split(Update{Tick: 1, Delta: make([]byte, fragmentSize+9)}, 0.5, func(m *Fragment) {
		m.Delta = m.Delta[:9]
		tape.AppendMessage(new(Coder).Encode(m))
	})
	f.Add(tape.Slice(0, tape.End()))
	f.Fuzz(func(t *testing.T, b []byte) {
		var c Coder
		var j Joiner
		for {
			message, size, _ := link.SplitMessage(b, link.MaxDatagram)
			b = b[size:]
			if size == 0 {
				return
			}
			m, _ := c.Decode(message)
			if m, ok := m.(*Fragment); ok {
				if u, ok := j.Add(m); ok && (u.Tick != m.Tick || len(u.Delta) != m.Size) {
					t.Fatalf("%+v completed tick %d with %d bytes", m, u.Tick, len(u.Delta))
				}
			}
		}
	})
}
