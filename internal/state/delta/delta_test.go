package delta

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/base/bits"
	"github.com/instep/instep/internal/base/rowid"
	"github.com/instep/instep/internal/state/schema"
)

// blob is an opaque field that refuses the byte 0xFF at its start.
type blob struct{ data []byte }

var errBlob = errors.New("bad blob")

func (b *blob) AppendBinary(dst []byte) ([]byte, error) {
	if bytes.HasPrefix(b.data, []byte{0xFF}) {
		return dst, errBlob
	}
	return append(dst, b.data...), nil
}

func (b *blob) UnmarshalBinary(data []byte) error {
	if bytes.HasPrefix(data, []byte{0xFF}) {
		return errBlob
	}
	b.data = bytes.Clone(data)
	return nil
}

type squad struct {
	Name    string
	Lead    unit
	Owner   instep.Seat  `instep:"owner"`
	Path    []fixed.Vec3 `instep:"precision=0.01"`
	Members instep.Table[unit]
	Plans   []uint16 `instep:"secret"`
	Body    *blob    `instep:"opaque"`
}

type awkward struct {
	flag    bool
	I8      int8
	U64     uint64
	Map     []uint8     `instep:"const"`
	Coarse  fixed.Num   `instep:"precision=2000000000"`
	Whole   fixed.Angle `instep:"precision=3"`
	Facing  fixed.Quat  `instep:"precision=1/1024"`
	Pair    [2]int32
	Flags   [9]bool
	Grid    [][]int16
	Names   [2]string
	Squads  instep.Table[squad]
	Reserve [2]squad
	Marks   instep.Table[struct{}]
	Nothing []struct{}
	Dice    []instep.Rand
	Keyed   []struct {
		Key  int8 `instep:"key"`
		Tail []int8
	}
	World blob `instep:"opaque"`
	Last  struct{}
}

func start[S any](t testing.TB) (*schema.Plan, *schema.State, *S) {
	t.Helper()
	p, err := schema.Compile(reflect.TypeFor[S]())
	if err != nil {
		t.Fatal(err)
	}
	s := p.New()
	return p, s, (*S)(s.Ptr)
}

func clone(p *schema.Plan, s *schema.State) *schema.State {
	c := p.New()
	p.Copy(c, s)
	return c
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// roundTrip returns the delta of view, having checked that it decodes to view.
func roundTrip(t failer, p *schema.Plan, view *schema.State, newer, older Base) []byte {
	t.Helper()
	b, got := New(p).Encode(nil, view, newer, older), p.New()
	if err := New(p).Decode(got, b, newer, older); err != nil {
		t.Fatalf("%v", err)
	}
	if p.Hash(got) != p.Hash(view) {
		t.Fatalf("decoded wrongly: %v", p.Diff(got, view, 5))
	}
	return b
}

// A mutator changes about one in rarity of the things in a state.
type mutator struct {
	*rand.Rand
	state  *schema.State
	rarity int
}

func (m mutator) length(was int) int { return max(0, was+m.IntN(7)-3) }

func (m mutator) text() []byte {
	text := make([]byte, m.IntN(5))
	for i := range text {
		text[i] = byte(m.IntN(255))
	}
	return text
}

func (m mutator) mutate(n *schema.Node, p unsafe.Pointer) {
	hit := m.IntN(m.rarity) == 0
	switch {
	case n.Const:
	case n.Kind.HasFields():
		for _, f := range n.Fields {
			m.mutate(f, f.At(p))
		}
	case !hit:
	case n.Owner:
		n.Store(p, uint64(m.IntN(3)-1))
	case n.Kind.Scalar():
		top := uint64(1) << (8*n.Size - 1)
		choices := []uint64{0, top, top - 1, math.MaxUint64, n.Load(p) + 1, n.Load(p) - m.Uint64()>>m.IntN(64)}
		n.Store(p, choices[m.IntN(len(choices))])
	case n.Kind == schema.String:
		s := (*string)(p)
		*s = (*s)[:m.IntN(len(*s)+1)] + string(m.text())
	case n.Kind == schema.Opaque && n.Type.Kind() == reflect.Pointer:
		*(**blob)(p) = []*blob{nil, {m.text()}}[m.IntN(2)]
	case n.Kind == schema.Opaque:
		*(*blob)(p) = blob{m.text()}
	case n.Kind == schema.Slice:
		m.state.Resize(n, p, m.length(n.Len(p)))
	case n.Kind == schema.Table:
		// Rows vanish and come back under old IDs, as in a fog of war.
		old := n.Rows(p)
		issued := rowid.Issued{Last: uint32(m.length(int(n.Issued(p).Last)))}
		for seat := range m.IntN(2) * m.IntN(4) {
			issued.BySeat = append(issued.BySeat, uint32(m.length(int(n.Issued(p).Count(seat)))))
		}
		if !issued.Valid() {
			issued.BySeat[len(issued.BySeat)-1] = 1
		}
		m.state.ResetTable(n, p, issued)
		for i := range len(issued.BySeat) + 1 {
			for id, last := series(issued, i); id < last; id++ {
				if was := seek(&old, id+1, nil); m.IntN(4) > 0 {
					if row := m.state.AppendRow(n, p, id+1); was != nil {
						n.Elem.Move(row, was)
					}
				}
			}
		}
	}
	if n.Elem != nil && !n.Const {
		eachElement(n, p, func(elem unsafe.Pointer) { m.mutate(n.Elem, elem) })
	}
}

// history returns successive views of an awkward state.
func history(t testing.TB, seed uint64, rarity, n int) (*schema.Plan, []*schema.State) {
	p, truth, s := start[awkward](t)
	s.flag, s.Map = true, []uint8{1, 2, 3}
	p.Seal(truth)
	m, c := mutator{rand.New(rand.NewPCG(seed, 0)), truth, 1}, New(p)
	var views []*schema.State
	for i := range n + 4 {
		m.mutate(p.Root, truth.Ptr)
		p.Tidy(truth)
		if i >= 4 {
			m.rarity = rarity
			view := clone(p, truth)
			c.Filter(view, 0)
			views = append(views, view)
		}
	}
	return p, views
}

func TestAnyViewAgainstAnyBaselines(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		p, views := history(t, rapid.Uint64().Draw(rt, "seed"), rapid.IntRange(1, 20).Draw(rt, "rarity"), 6)
		sender, receiver, got := New(p), New(p), p.New()
		pick, age := rapid.IntRange(0, len(views)-1), rapid.IntRange(1, 300)
		for range 8 {
			view := views[pick.Draw(rt, "view")]
			newer, older := Base{views[pick.Draw(rt, "newer")], age.Draw(rt, "age")}, Base{}
			if rapid.Bool().Draw(rt, "two") {
				older = Base{views[pick.Draw(rt, "older")], age.Draw(rt, "older age")}
			}
			before := p.Hash(newer.State)
			b := roundTrip(rt, p, view, newer, older)
			if used := sender.Encode([]byte{7}, view, newer, older); used[0] != 7 || !bytes.Equal(used[1:], b) {
				rt.Fatalf("a used codec wrote %x, a new one %x", used, b)
			}
			if len(b) > 0 && receiver.Decode(got, b[:len(b)-1], newer, older) == nil {
				rt.Fatalf("a cut delta was accepted")
			}
			if receiver.Decode(got, append(b, 0), newer, older) == nil {
				rt.Fatalf("a delta with a byte too many was accepted")
			}
			if err := receiver.Decode(got, b, newer, older); err != nil || p.Hash(got) != p.Hash(view) {
				rt.Fatalf("the next delta did not heal: %v, %v", err, p.Diff(got, view, 5))
			}
			if p.Hash(newer.State) != before {
				rt.Fatalf("the baseline was changed")
			}
		}
	})
}

func TestLengthsAroundEachBoundary(t *testing.T) {
	type lists struct {
		Words []uint64
		Rows  instep.Table[int8]
	}
	random := rand.New(rand.NewPCG(1, 2))
	var p *schema.Plan
	var states []*schema.State
	for _, n := range []int{0, 1, stride - 1, stride, stride + 1, groupSize - 1, groupSize, groupSize + 1, 2*groupSize + 1} {
		var state *schema.State
		var s *lists
		p, state, s = start[lists](t)
		for range n {
			s.Words = append(s.Words, random.Uint64()>>random.IntN(64))
			s.Rows.Add(int8(random.IntN(2)))
		}
		states = append(states, state)
	}
	for _, view := range states {
		for _, newer := range states {
			roundTrip(t, p, view, Base{newer, 2}, Base{states[4], 5})
		}
	}
}

func TestBlocks(t *testing.T) {
	number := rapid.OneOf(rapid.Just(uint64(0)), rapid.Uint64(), rapid.Uint64Min(1<<63))
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(number, 1, groupSize).Draw(t, "values")
		var w bits.Writer
		var r bits.Reader
		writeBlock(&w, slices.Clone(want))
		r.Reset(w.Bytes())
		got := make([]uint64, len(want))
		readBlock(&r, got)
		if r.Err() != nil || r.Left() >= 8 || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v, with %d bits left", got, r.Err(), r.Left())
		}
	})
}

func TestAStateAtRestTakesABitAField(t *testing.T) {
	p, views, _ := march{tickRate: 20, units: 2000, moving: 1, speed: 5}.views(t)
	if b := roundTrip(t, p, views[1], Base{views[1], 1}, Base{views[0], 2}); len(b) != 1 {
		t.Errorf("the delta is %x", b)
	}
}

func TestOpaqueFailures(t *testing.T) {
	type world struct {
		World blob `instep:"opaque"`
	}
	p, view, s := start[world](t)
	c, zero := New(p), Base{p.New(), 1}
	s.World.data = []byte{0xFF}
	if c.Decode(p.New(), c.Encode(nil, view, zero, Base{}), zero, Base{}) == nil {
		t.Error("a delta whose opaque field could not be written was accepted")
	}

	// A string is sent just as an opaque field is.
	q, text, named := start[struct{ Name string }](t)
	named.Name = "\xff"
	err := c.Decode(p.New(), New(q).Encode(nil, text, Base{q.New(), 1}, Base{}), zero, Base{})
	if !errors.Is(err, errBlob) || !strings.Contains(err.Error(), "World") {
		t.Errorf("got %v, want the field and its error", err)
	}
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestImpossibleLengthsCostNoMemory(t *testing.T) {
	p, zero, _ := start[struct{ Words []uint64 }](t)
	c, got := New(p), p.New()
	for _, length := range []int64{-1, math.MinInt64, 1 << 20, schema.MaxState/8 + 1, 1 << 32, math.MaxInt64} {
		var w bits.Writer
		var differ runs
		differ.add(0)
		differ.write(&w)
		w.Int(length)
		w.Uint(0)
		var err error
		if n := allocated(func() { err = c.Decode(got, w.Bytes(), Base{zero, 1}, Base{}) }); err == nil || n > 1<<16 {
			t.Errorf("length %d: took %d bytes, error %v", length, n, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	p, views := history(f, 1, 3, 8)
	newer, older := Base{views[1], 2}, Base{views[0], 5}
	c, got, again := New(p), p.New(), p.New()
	for _, view := range views {
		f.Add(c.Encode(nil, view, newer, older))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		var err error
		// Only the rows of Dice, which take no bits, may outgrow the delta.
		if n := allocated(func() { err = c.Decode(got, b, newer, older) }); n > 4*schema.MaxState+uint64(len(b))<<17 {
			t.Fatalf("%d bytes of delta took %d of memory", len(b), n)
		}
		if err != nil || p.Size(got) > 1<<16 {
			return
		}
		encoded, err := p.Encode(nil, got)
		if err == nil {
			err = p.Decode(again, encoded)
		}
		if err != nil {
			t.Fatalf("the delta gave an impossible state: %v", err)
		}
		roundTrip(t, p, got, newer, older)
	})
}

func TestAKeyedSliceThatShedsItsHeadSendsLittle(t *testing.T) {
	type shot struct {
		Born uint16     `instep:"key"`
		Pos  fixed.Vec2 `instep:"position"`
	}
	type stream struct{ Shots []shot }
	var p *schema.Plan
	var views [3]*schema.State
	for tick := range views {
		var s *stream
		p, views[tick], s = start[stream](t)
		for born := tick; born < tick+100; born++ {
			s.Shots = append(s.Shots, shot{uint16(born), fixed.Vec2{X: fixed.Int(int64(born * born % 97 * (tick + 99 - born)))}})
		}
	}
	if b := roundTrip(t, p, views[2], Base{views[1], 1}, Base{views[0], 2}); len(b) > 30 {
		t.Errorf("100 steady shots take %d bytes", len(b))
	}
}
