package insteptest_test

import (
	"math"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/insteptest"
)

// A mote goes round a circle of radius 2 at 3 units a second. Salt makes it costly to send.
type mote struct {
	Pos   fixed.Vec2 `instep:"position,precision=1/256"`
	Tick  uint16
	Salt  uint8
	Place fixed.Vec2 `instep:"noblend"`
}

type walker struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position"`
	Tick  uint16
}

type meadow struct {
	Walkers instep.Table[walker] `instep:"near=30"`
	Motes   instep.Table[mote]   `instep:"near=30"`
	Rand    instep.Rand
}

type stride struct{ X int8 }

const moteSpeed = 3.0

// meadowOf has side² motes, 3 units apart, and its walkers start in the middle.
func meadowOf(side int) instep.Game[meadow, stride] {
	return instep.Game[meadow, stride]{
		Name: "meadow", Seats: 2, TickRate: 30, Mode: instep.StateSync,
		Init: func(s *meadow, _ instep.Setup) error {
			for i := range side * side {
				at := fixed.Vec2{X: fixed.Int(int64(3 * (i%side - side/2))), Y: fixed.Int(int64(3 * (i/side - side/2)))}
				s.Motes.Add(mote{Place: at, Pos: at})
			}
			s.Walkers.Add(walker{Owner: 0})
			s.Walkers.Add(walker{Owner: 1})
			return nil
		},
		Step: func(s *meadow, f *instep.Frame[stride]) {
			for id, m := range s.Motes.All() {
				turned := fixed.Angle(uint32(id)*0x9e3779b9 + uint32(f.Tick)*34_178_264) // 0.05 radians a tick
				m.Pos = m.Place.Add(fixed.Vec2{X: 2 * turned.Cos(), Y: 2 * turned.Sin()})
				m.Tick, m.Salt = uint16(f.Tick), uint8(s.Rand.Uint64())
			}
			for _, w := range s.Walkers.All() {
				w.Pos.X, w.Tick = w.Pos.X+fixed.Num(f.Inputs[w.Owner].X)*fixed.One/8, uint16(f.Tick)
			}
		},
	}
}

func apart(a, b fixed.Vec2) float64 { return a.Sub(b).Len().Float64() }

// Motes circle in and out of reach all the time, but none is ever further than the margin.
func TestRowsEnterAndLeaveWithoutFlickerOrSliding(t *testing.T) {
	var bytes [2]float64
	for i, side := range []int{32, 101} {
		last, changes := map[instep.ID]fixed.Vec2{}, map[instep.ID]int{}
		s := insteptest.Scenario{Players: 1, Duration: 6 * time.Second, FPS: 30, Network: insteptest.Network{RTT: 80 * ms}}
		r, err := insteptest.Play(meadowOf(side), s, func(now time.Duration, c *client.Client[meadow, stride]) stride {
			drawn := map[instep.ID]fixed.Vec2{}
			for id, m := range c.View().Motes.All() {
				before, had := last[id]
				if had && now > 2*time.Second && apart(before, m.Pos) > 2*moteSpeed/30 || apart(m.Pos, fixed.Vec2{}) > 37.6 {
					t.Fatalf("at %v, mote %d went from %v to %v", now, id, before, m.Pos)
				}
				if !had && now > 2*time.Second {
					changes[id]++
				}
				if changes[id] > 1 {
					t.Fatalf("at %v, mote %d came back", now, id)
				}
				drawn[id] = m.Pos
			}
			last = drawn
			return stride{}
		})
		if err != nil || !r.Agree || len(last) < 300 {
			t.Fatal(len(last), r, err)
		}
		bytes[i] = r.Seats[0].DownBytesPerS
	}
	t.Logf("bytes a second: %.0f, and %.0f in ten times the world", bytes[0], bytes[1])
	if bytes[1] > 1.2*bytes[0] {
		t.Error("the bytes follow the world's size")
	}
}

func TestNearRowsGoFirstAndAllAreDrawnSmoothly(t *testing.T) {
	tight := insteptest.DefaultSettings()
	tight.StateBudget = 8000
	for name, s := range map[string]insteptest.Scenario{
		"a budget":            {Settings: tight, Network: insteptest.Network{RTT: 60 * ms}},
		"a narrow lossy link": {Network: insteptest.Network{RTT: 100 * ms, Jitter: 5 * ms, Loss: 0.02, Down: 12_000}},
	} {
		var views, frames, rough int
		var nearAge, farAge, nears, fars, oldest float64
		last, newest := map[instep.ID]fixed.Vec2{}, instep.Tick(0)
		s.Players, s.Duration, s.FPS = 1, 12*time.Second, 60
		r, err := insteptest.Play(meadowOf(32), s, func(now time.Duration, c *client.Client[meadow, stride]) stride {
			measuring := now > 6*time.Second && now < 11*time.Second
			for id, m := range c.View().Motes.All() {
				if before, had := last[id]; had && measuring {
					frames++
					if math.Abs(apart(before, m.Pos)*60/moteSpeed-1) > 0.5 {
						rough++
					}
				}
				last[id] = m.Pos
			}
			state, tick := c.Confirmed()
			if tick == newest || !measuring {
				return stride{}
			}
			views, newest = views+1, tick
			if own := state.Walkers.Get(1).Tick; own != uint16(tick) {
				t.Fatalf("%s: the own row of view %d is from tick %d", name, tick, own)
			}
			for _, m := range state.Motes.All() {
				age := float64(uint16(tick)-m.Tick) / 30
				oldest = max(oldest, age)
				if d := apart(m.Pos, fixed.Vec2{}); d < 8 {
					nearAge, nears = nearAge+age, nears+1
				} else if d > 24 {
					farAge, fars = farAge+age, fars+1
				}
			}
			return stride{}
		})
		if err != nil || !r.Agree || len(r.Desyncs) > 0 {
			t.Fatal(name, r, err)
		}
		nearAge, farAge = nearAge/nears, farAge/fars
		t.Logf("%s: %d views; near rows %.3f s old, far ones %.3f, the oldest %.2f; %d of %d moves rough\n%v", name, views, nearAge, farAge, oldest, rough, frames, r)
		if views < 80 || nearAge > farAge/2 || oldest > 2.5 || rough > frames/20 {
			t.Errorf("%s: see the log", name)
		}
	}
}
