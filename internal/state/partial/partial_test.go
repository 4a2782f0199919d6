package partial

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/interest"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

func TestListRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		marks := rapid.SliceOf(rapid.SampledFrom([]mark{unchanged, waiting})).Draw(t, "marks")
		list := appendList(nil, marks)
		var r listReader
		r.reset(list)
		for i, m := range marks {
			if r.next() != (m == waiting) || Check(list) != nil {
				t.Fatalf("flag %d of % x is wrong", i, list)
			}
		}
	})
}

type row struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position"`
	Ticks []int32     // the one at which it last changed
}

type field struct{ Rows instep.Table[row] }

// A stream is a server's chooser and a client's merger, with baselines that are three views old.
type stream struct {
	plan    *schema.Plan
	chooser *Chooser
	merger  *Merger
	truth   *schema.State
	views   []*schema.State
	picture *schema.State
}

// newStream has 200 rows at the own one's side, and one more that is very far away.
func newStream(t testing.TB) *stream {
	plan, err := schema.Compile(reflect.TypeFor[field]())
	if err != nil {
		t.Fatal(err)
	}
	s := &stream{plan: plan, chooser: NewChooser(plan, 0, 10), merger: NewMerger(plan, 0, view.New(plan)), truth: plan.New()}
	rows := &(*field)(s.truth.Ptr).Rows
	rows.Add(row{Owner: 0, Ticks: []int32{0}})
	for range 200 {
		rows.Add(row{Owner: instep.NoSeat, Ticks: []int32{0}})
	}
	rows.Add(row{Owner: instep.NoSeat, Pos: fixed.Vec2{X: fixed.Int(1000)}, Ticks: []int32{0}})
	s.picture = s.copy()
	s.views = []*schema.State{s.picture}
	for range 20 {
		s.chooser.Fit(1000, 1)
	}
	return s
}

func (s *stream) copy() *schema.State {
	c := s.plan.New()
	s.plan.Copy(c, s.truth)
	return c
}

// send passes the truth on as the view of the next tick. damage may replace the list.
func (s *stream) send(damage []byte) {
	tick, v, base := instep.Tick(len(s.views)), s.copy(), s.views[max(0, len(s.views)-3)]
	list, picture := s.chooser.Choose(nil, v, base, tick, []interest.Point{{}}), s.plan.New()
	if damage != nil {
		list = damage
	}
	s.merger.Merge(picture, Step{View: v, Base: base, List: list, Tick: tick, Picture: s.picture, PictureTick: tick - 1})
	s.views, s.picture = append(s.views, v), picture
}

func TestNoRowStarvesOrGoesBackAndAllSettle(t *testing.T) {
	s, known := newStream(t), map[instep.ID]int32{}
	for tick := range int32(200) {
		for _, r := range (*field)(s.truth.Ptr).Rows.All() {
			r.Pos.Y, r.Ticks[0] = fixed.Int(int64(tick)%2), tick
		}
		s.send(nil)
		for id, r := range (*field)(s.merger.Latest().Ptr).Rows.All() {
			if age := tick - r.Ticks[0]; r.Ticks[0] < known[id] || age > 40 || id == 1 && age > 0 {
				t.Fatalf("at tick %d, row %d is from tick %d, after one from %d", tick, id, r.Ticks[0], known[id])
			}
			known[id] = r.Ticks[0]
		}
	}
	for range 600 {
		s.send(nil)
	}
	if d := s.plan.Diff(s.picture, s.truth, 1); len(d) > 0 || s.merger.Lagging() {
		t.Errorf("long after the last change, the picture differs by %v", d)
	}
}

func FuzzList(f *testing.F) {
	f.Add(appendList(nil, slices.Repeat([]mark{waiting, unchanged, unchanged}, 90)))
	f.Fuzz(func(t *testing.T, list []byte) {
		s := newStream(t)
		if Check(list) == nil {
			s.send(list)
			s.send(list)
		}
		if rows := (*field)(s.picture.Ptr).Rows.Len(); rows != 202 {
			t.Errorf("%d rows", rows)
		}
	})
}
