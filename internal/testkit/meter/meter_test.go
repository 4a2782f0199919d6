package meter

import (
	"math"
	"testing"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

var game, _ = rules.Of(arena.Game)

func TestPressesArePairedWithWhatLanded(t *testing.T) {
	dash := unsafe.Pointer(&arena.Input{Dash: true})
	encoded := game.Input.Encode(nil, dash)
	for name, c := range map[string]struct {
		pressed, landed []instep.Tick
		lost, doubled   int
	}{
		"each once":                              {pressed: []instep.Tick{10, 11}, landed: []instep.Tick{10, 20}},
		"one lost":                               {pressed: []instep.Tick{10, 11}, landed: []instep.Tick{11}, lost: 1},
		"one doubled":                            {pressed: []instep.Tick{10}, landed: []instep.Tick{10, 15}, doubled: 1},
		"a later press excuses no double":        {pressed: []instep.Tick{10, 30}, landed: []instep.Tick{10, 15}, lost: 1, doubled: 1},
		"an old loss excuses no double":          {pressed: []instep.Tick{10, 200}, landed: []instep.Tick{200, 205}, lost: 1, doubled: 1},
		"one in the last moments is not counted": {pressed: []instep.Tick{295}},
	} {
		p, at := newPresses(game.Input), func(tick instep.Tick) time.Duration { return time.Duration(tick) * time.Second / 30 }
		for _, tick := range c.pressed {
			p.sample(at(tick), tick-1, dash)
		}
		for _, tick := range c.landed {
			p.issue(at(tick), tick, encoded)
			p.land(tick, encoded)
		}
		if lost, doubled := p.count(270); lost != c.lost || doubled != c.doubled {
			t.Errorf("%s: %d lost and %d doubled", name, lost, doubled)
		}
	}
}

// ships returns a state in which seat 0 is far off, and seat 1 is at x.
func ships(x int64, spawns uint16) *schema.State {
	state := game.State.New()
	s := (*arena.State)(state.Ptr)
	for i := range s.Ships {
		s.Ships[i].Owner = instep.NoSeat
	}
	s.Ships[0] = arena.Ship{Owner: 0, Pos: fixed.Vec2{X: fixed.Int(x * x)}}
	s.Ships[1] = arena.Ship{Owner: 1, Pos: fixed.Vec2{X: fixed.Int(x)}, Spawns: spawns}
	return state
}

func TestViewErrorIsOfOthersAtTheShownTime(t *testing.T) {
	c := viewError{final: NewTrack(game)}
	c.final.Add(10, ships(0, 1))
	c.final.Add(11, ships(8, 1))
	c.final.Add(12, ships(90, 2))
	c.final.take(c.samples.Push(), 10.25, ships(5, 1)) // 3 from 2
	c.final.take(c.samples.Push(), 11.5, ships(12, 1)) // 4 from 8: a jump is not blended
	c.final.take(c.samples.Push(), 12.5, ships(0, 2))  // not final yet
	if got, want := c.distance(), math.Sqrt((3*3+4*4)/2.0); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnOrderThatJustExpiredIsNotTakenForALaterOneLikeIt(t *testing.T) {
	const ms = time.Millisecond
	o := orders{ttl: func(int) time.Duration { return time.Second }, backlog: backlog{}}
	o.make(0, []byte("a"), origin{at: 0})
	o.make(0, []byte("a"), origin{at: 600 * ms})
	o.make(0, []byte("b"), origin{at: 600 * ms})
	o.make(0, []byte("c"), origin{at: 700 * ms})
	o.make(0, []byte("d"), origin{at: 700 * ms})
	for _, value := range []string{"a", "b", "d"} {
		o.land(30, issue{at: 1020 * ms, backlog: o.backlog}, 0, []byte(value))
	}
	if o.lost != 1 || o.doubled != 0 {
		t.Errorf("only c is lost, and the meter counts %d lost and %d doubled", o.lost, o.doubled)
	}
}
