package insteptest_test

import (
	"math"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/insteptest"
)

type bomb struct {
	Owner instep.Seat `instep:"owner"`
	Boom  instep.Tick
}

type bombing struct {
	Targets [2]struct {
		Owner instep.Seat `instep:"owner"`
		Hits  int32
	}
	Bombs instep.Table[bomb]
}

// The kinds of event. None has a Subject, and Value is the seat that caused it.
const (
	thrown = iota
	exploded
	hurt // the other seat
	bell // nobody's
)

var bombs = instep.Game[bombing, button]{
	Init: func(s *bombing, _ instep.Setup) error {
		s.Targets[1].Owner = 1
		s.Targets[0].Hits, s.Targets[1].Hits = 1, 1
		return nil
	},
	Step: func(s *bombing, f *instep.Frame[button]) {
		for seat, in := range f.Inputs {
			if in.Down {
				s.Bombs.Add(bomb{instep.Seat(seat), f.Tick + 20})
				f.Emit(instep.Event{Kind: thrown, Value: int64(seat)})
			}
		}
		for id, b := range s.Bombs.All() {
			if f.Tick < b.Boom {
				continue
			}
			f.Emit(instep.Event{Kind: exploded, Value: int64(b.Owner)})
			if target := &s.Targets[1-b.Owner]; target.Hits > 0 {
				target.Hits++
				f.Emit(instep.Event{Kind: hurt, Value: int64(b.Owner)})
			}
			s.Bombs.Remove(id)
		}
		if f.Tick%40 == 0 && f.Tick <= 160 {
			f.Emit(instep.Event{Kind: bell, Value: -1})
		}
	},
}

func TestAnEventComesOnceWhenThePictureGetsThere(t *testing.T) {
	for _, mode := range allModes {
		type tally struct {
			seat  instep.Seat
			event instep.Event
			phase client.Phase
		}
		counts := map[tally]int{}
		watch(t, bombs, mode, func(n int, c *client.Client[bombing, button]) button {
			own, others := c.Shown()
			for e := range c.Events() {
				counts[tally{c.Seat(), e.Event, e.Phase}]++
				drawn := others
				if e.Value == int64(c.Seat()) {
					drawn = own
				}
				unforeseen := mode == instep.Rollback && e.Kind == thrown && e.Value != int64(c.Seat())
				if e.CaughtUp || e.Phase == client.Predicted && math.Abs(drawn-float64(e.Tick)) > 2 && !unforeseen {
					t.Errorf("%v, seat %d: %+v comes when tick %.1f is drawn", mode, c.Seat(), e, drawn)
				}
			}
			// The two throw at once, one just after the other, and alone.
			return button{n == 80 || n == 140+14*int(c.Seat()) || n == 220+60*int(c.Seat())}
		})
		for key, n := range counts {
			want := 3
			if key.event.Kind == bell {
				want = 4
			}
			if n != want || key.phase == client.Cancelled {
				t.Errorf("%v: %+v came %d times", mode, key, n)
			}
		}
		if len(counts) != 2*7*2 {
			t.Errorf("%v: some events never came: %v", mode, counts)
		}
	}
}

func TestEventsOfTicksThatWereCaughtUpOnAreMarked(t *testing.T) {
	g := instep.Game[bombing, button]{Step: func(_ *bombing, f *instep.Frame[button]) { f.Emit(instep.Event{}) }}
	for _, mode := range unblocked {
		marked, most := map[uint64]bool{}, 0
		watch(t, g, mode, func(_ int, c *client.Client[bombing, button]) button {
			sounds := 0
			for e := range c.Events() {
				switch {
				case c.Seat() != 0:
				case e.Phase != client.Predicted && e.CaughtUp != marked[e.Key]:
					t.Errorf("%v: the mark of %+v has changed", mode, e)
				case e.Phase == client.Predicted && e.CaughtUp:
					marked[e.Key] = true
				case e.Phase == client.Predicted:
					sounds++
				}
			}
			most = max(most, sounds)
			return button{}
		}, insteptest.Fault{Kind: "cut", At: 3 * time.Second, For: 4 * time.Second})
		if most > 4 || mode != instep.StateSync && len(marked) < 60 {
			t.Errorf("%v: %d sounds play in one frame, and %d are marked", mode, most, len(marked))
		}
	}
}

func TestSumDeliversEveryCount(t *testing.T) {
	type mouse struct {
		X int8 `instep:"sum,min=-5,max=5"`
	}
	type turned struct{ X int32 }
	g := instep.Game[turned, mouse]{Step: func(s *turned, f *instep.Frame[mouse]) { s.X += int32(f.Inputs[0].X) }}
	for _, mode := range allModes {
		var got int32
		watch(t, g, mode, func(n int, c *client.Client[turned, mouse]) mouse {
			s, _ := c.Confirmed()
			got = s.X
			switch {
			case n == 70:
				return mouse{100} // past its range
			case n > 100 && n <= 230:
				return mouse{2}
			}
			return mouse{}
		}, insteptest.Fault{Kind: "cut", At: 3 * time.Second, For: 600 * time.Millisecond})
		if got != 360 {
			t.Errorf("%v: %d counts of 360 landed", mode, got)
		}
	}
}

func TestTTLDropsStaleOrders(t *testing.T) {
	type orders struct {
		Given []instep.Tick `instep:"queue,max=4,ttl=1s"` // the frame's number
	}
	type hero struct{ Landed, Oldest instep.Tick }
	g := instep.Game[hero, orders]{Step: func(s *hero, f *instep.Frame[orders]) {
		for _, frame := range f.Inputs[0].Given {
			s.Landed, s.Oldest = s.Landed+1, max(s.Oldest, f.Tick-frame/2)
		}
	}}
	for _, mode := range unblocked {
		var got hero
		given, expired := 0, 0
		watch(t, g, mode, func(n int, c *client.Client[hero, orders]) orders {
			s, _ := c.Confirmed()
			got = *s
			expired = max(expired, c.Stats().OrdersExpired)
			if c.Seat() != 0 || n%20 != 0 || n > 660 {
				return orders{}
			}
			given++
			return orders{[]instep.Tick{instep.Tick(n)}}
		}, insteptest.Fault{Kind: "cut", At: 3 * time.Second, For: 6 * time.Second})
		if got.Oldest > 45 || expired < 12 || int(got.Landed)+expired != given {
			t.Errorf("%v: of %d orders %d landed, up to %d ticks old and %d expired", mode, given, got.Landed, got.Oldest, expired)
		}
	}
}
