package delta

import (
	"fmt"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

type unit struct {
	Pos     fixed.Vec2  `instep:"position,precision=1/64"`
	Heading fixed.Angle `instep:"precision=1/256"`
	Health  int16
	Owner   instep.Seat `instep:"owner"`
	Turn    int32       `instep:"secret"` // angle a tick
}

type swarm struct {
	Tick  instep.Tick
	Rand  instep.Rand
	Units instep.Table[unit]
}

// A march is a swarm in motion, as one client sees it at 20 states a second.
type march struct {
	tickRate, units int
	speed           int64 // lengths a second
	turn            int64 // the most degrees a second; each unit picks anew about once a second
	moving, own     int   // how many of the units
}

// lag is how many states old the newest acknowledged one is at a round trip of
// 100 ms: two are under way, and the acknowledgement just misses the third.
const lag = 3

// views returns the filtered states that are sent in 3 seconds, and their ticks.
func (m march) views(t testing.TB) (p *schema.Plan, views []*schema.State, ticks []int) {
	p, truth, s := start[swarm](t)
	s.Rand = instep.NewRand(1)
	for i := range m.units {
		u := unit{Pos: fixed.Vec2{X: 500 * s.Rand.Num(), Y: 500 * s.Rand.Num()}, Heading: s.Rand.Angle(), Health: 100}
		if i >= m.own {
			u.Owner = 1
		}
		s.Units.Add(u)
	}
	c := New(p)
	step := fixed.Ratio(m.speed, int64(m.tickRate))
	most := uint32(fixed.Degrees(fixed.Ratio(m.turn, int64(m.tickRate))))
	for tick := 1; tick <= 3*m.tickRate; tick++ {
		s.Tick++
		for id, u := range s.Units.All() {
			if int(id)%(m.units/m.moving) != 0 {
				continue
			}
			if tick == 1 || s.Rand.Below(uint32(m.tickRate)) == 0 {
				u.Turn = int32(s.Rand.Below(2*most+1) - most)
			}
			u.Heading += fixed.Angle(u.Turn)
			u.Pos = u.Pos.Add(fixed.Vec2{X: step}.Rotate(u.Heading))
		}
		if tick*20/m.tickRate > len(views) {
			view := p.New()
			p.Copy(view, truth)
			c.Filter(view, 0)
			views, ticks = append(views, view), append(ticks, tick)
		}
	}
	return p, views, ticks
}

func bases(views []*schema.State, ticks []int, i int) (newer, older Base) {
	return Base{views[i-lag], ticks[i] - ticks[i-lag]}, Base{views[i-lag-1], ticks[i] - ticks[i-lag-1]}
}

// size returns the mean bytes of a delta, each of which it checks.
func (m march) size(t testing.TB) float64 {
	p, views, ticks := m.views(t)
	total := 0
	for i := lag + 1; i < len(views); i++ {
		newer, older := bases(views, ticks, i)
		total += len(roundTrip(t, p, views[i], newer, older))
	}
	return float64(total) / float64(len(views)-lag-1)
}

var (
	turning = march{tickRate: 60, units: 200, moving: 200, speed: 5, turn: 90}
	marches = []struct {
		name string
		march
		most float64 // bytes a unit and update
	}{
		{"turning", turning, 1.5},
		{"turning-30Hz", march{tickRate: 30, units: 200, moving: 200, speed: 5, turn: 90}, 1.5},
		{"fast", march{tickRate: 60, units: 200, moving: 200, speed: 10, turn: 180}, 2},
		{"straight", march{tickRate: 60, units: 200, moving: 200, speed: 5}, 0.8},
		{"tenth-own", march{tickRate: 60, units: 200, moving: 200, own: 20, speed: 5, turn: 90}, 2.2},
		{"own-straight", march{tickRate: 30, units: 200, moving: 200, own: 200, speed: 5}, 0.1},
		{"mostly-still", march{tickRate: 60, units: 5000, moving: 50, speed: 5, turn: 90}, 0.03},
	}
)

func TestBytesPerUnit(t *testing.T) {
	for _, m := range marches {
		got := m.size(t) / float64(m.units)
		t.Logf("%s: %.3f", m.name, got)
		if got > m.most {
			t.Errorf("%s takes %.2f bytes a unit and update, want at most %v", m.name, got, m.most)
		}
	}
}

func TestNoAllocationOnceWarm(t *testing.T) {
	p, views, ticks := turning.views(t)
	s := (*swarm)(views[10].Ptr)
	s.Units.Remove(7)
	s.Units.Add(unit{Health: 1})
	s.Units.Add(unit{Health: 2})
	newer, older := bases(views, ticks, 10)
	c, got := New(p), p.New()
	var b []byte
	run := func() {
		c.Filter(views[10], 0)
		b = c.Encode(b[:0], views[10], newer, older)
		if err := c.Decode(got, b, newer, older); err != nil {
			t.Fatal(err)
		}
	}
	for range 4 {
		run()
	}
	if n := testing.AllocsPerRun(10, run); n > 0 {
		t.Errorf("%v allocations a delta", n)
	}
}

func BenchmarkDelta(b *testing.B) {
	for _, m := range marches {
		p, views, ticks := m.views(b)
		c, scratch := New(p), p.New()
		deltas := make([][]byte, len(views))
		// Each pass takes the next state, so that branches are not learnt.
		bench := func(name string, op func(i int, newer, older Base)) {
			b.Run(fmt.Sprintf("%s/%s", name, m.name), func(b *testing.B) {
				for n := 0; b.Loop(); n++ {
					i := lag + 1 + n%(len(views)-lag-1)
					newer, older := bases(views, ticks, i)
					op(i, newer, older)
				}
				b.ReportMetric(m.size(b)/float64(m.units), "bytes/unit")
			})
		}
		encode := func(i int, newer, older Base) { deltas[i] = c.Encode(deltas[i][:0], views[i], newer, older) }
		for i := lag + 1; i < len(views); i++ {
			newer, older := bases(views, ticks, i)
			encode(i, newer, older)
		}
		bench("encode", encode)
		bench("decode", func(i int, newer, older Base) { _ = c.Decode(scratch, deltas[i], newer, older) })
		bench("filter", func(i int, _, _ Base) {
			p.Copy(scratch, views[i])
			c.Filter(scratch, 0)
		})
	}
}
