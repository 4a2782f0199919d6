package delta

import (
	"bytes"
	"slices"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

func TestFilterRoundsWhatTheSeatDoesNotOwn(t *testing.T) {
	third := fixed.Ratio(1, 3)
	at := func(owner instep.Seat) unit { return unit{Owner: owner, Pos: fixed.Vec2{X: third}, Turn: 9} }
	for to, exact := range map[uint8][4]bool{ // the path, the lead, and two members
		0:   {true, false, true, false},
		1:   {false, true, false, false},
		255: {},
	} {
		p, view, s := start[struct{ Squads []squad }](t)
		s.Squads = []squad{{Owner: 0, Lead: at(1), Path: []fixed.Vec3{{X: third}}, Plans: []uint16{1}}}
		q := &s.Squads[0]
		a, b := q.Members.Add(at(0)), q.Members.Add(at(instep.NoSeat))
		New(p).Filter(view, to)

		got := []fixed.Num{q.Path[0].X, q.Lead.Pos.X, q.Members.Get(a).Pos.X, q.Members.Get(b).Pos.X}
		want := []fixed.Num{fixed.Ratio(43, 128), fixed.Ratio(21, 64), fixed.Ratio(21, 64), fixed.Ratio(21, 64)}
		for i := range want {
			if exact[i] {
				want[i] = third
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("seat %d sees %v, want %v", to, got, want)
		}
		if q.Plans != nil || q.Lead.Turn != 0 || q.Members.Get(a).Turn != 0 {
			t.Errorf("seat %d sees a secret: %+v", to, *q)
		}
	}
}

func TestFilterAtTheEndsOfARange(t *testing.T) {
	p, view, s := start[unit](t)
	*s = unit{Pos: fixed.Vec2{X: fixed.Max, Y: fixed.Min}, Heading: 1<<32 - 1}
	New(p).Filter(view, 1)
	if want := (unit{Pos: fixed.Vec2{X: fixed.Max - fixed.One/64 + 1, Y: fixed.Min}}); *s != want {
		t.Errorf("got %+v, want %+v", *s, want)
	}
}

func TestASecretOwnerStillOwns(t *testing.T) {
	type spy struct {
		Owner instep.Seat `instep:"owner,secret"`
		Trail []fixed.Num `instep:"precision=1"`
	}
	for to, want := range []fixed.Num{0, 1} {
		p, view, s := start[spy](t)
		*s = spy{Owner: 1, Trail: []fixed.Num{1}}
		New(p).Filter(view, uint8(to))
		if s.Owner != 0 || s.Trail[0] != want {
			t.Errorf("seat %d sees %+v", to, *s)
		}
	}
}

func TestFilterBlanksConstSecretsInTheViewAlone(t *testing.T) {
	type cell struct {
		Height uint8
		Gold   uint8 `instep:"secret"`
	}
	type level struct {
		Cells []cell `instep:"const"`
		Dice  []instep.Rand
	}
	p, truth, s := start[level](t)
	*s = level{Cells: []cell{{1, 2}}, Dice: []instep.Rand{instep.NewRand(3)}}
	p.Seal(truth)
	view := clone(p, truth)
	New(p).Filter(view, 0)

	_, want, w := start[level](t)
	*w = level{Cells: []cell{{1, 0}}, Dice: []instep.Rand{{}}}
	p.Seal(want)
	if p.Hash(view) != p.Hash(want) {
		t.Errorf("the view is %s", p.AppendJSON(nil, view))
	}
	if s.Cells[0].Gold != 2 {
		t.Error("the true state lost its secret")
	}
}

func TestHiddenFieldsLeaveNoTraceInADelta(t *testing.T) {
	p, views, _ := turning.views(t)
	c, base := New(p), Base{views[0], 3}
	other := clone(p, views[1])
	s := (*swarm)(other.Ptr)
	s.Rand = instep.NewRand(5)
	s.Units.Get(1).Turn = 77
	if !bytes.Equal(c.Encode(nil, other, base, Base{}), c.Encode(nil, views[1], base, Base{})) {
		t.Error("the delta depends on a secret")
	}
}
