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

// In an alley three seats shoot along one line at a fourth, which runs to and fro and ducks.
// So a shooter often predicts a hit at the wrong tick, or one that does not happen.
type alley struct {
	Target struct {
		Owner  instep.Seat `instep:"owner"`
		Pos    fixed.Vec2  `instep:"position"`
		Ducked bool
	}
	Bullets instep.Table[bullet]
	Dice    instep.Rand
}

type bullet struct {
	Owner instep.Seat `instep:"owner"`
	Pos   fixed.Vec2  `instep:"position"`
	Fired instep.Tick
}

type alleyInput struct {
	Run  int8
	Duck bool
	Fire bool `instep:"press"`
}

const targetSeat = 3

// alleyGame emits an event for each hit. Its At tells a test which bullet it was. That does not
// help the client, because At also holds the tick.
func alleyGame(value func(*alley, *bullet) int64) instep.Game[alley, alleyInput] {
	return instep.Game[alley, alleyInput]{
		Name: "alley", Version: "1", Seats: targetSeat + 1, TickRate: 30,
		Init: func(s *alley, setup instep.Setup) error {
			s.Target.Owner, s.Target.Pos, s.Dice = targetSeat, along(20), instep.NewRand(setup.Seed)
			return nil
		},
		Step: func(s *alley, f *instep.Frame[alleyInput]) {
			if in := f.Inputs[targetSeat]; in.Run != 0 {
				s.Target.Pos.X = min(max(s.Target.Pos.X+fixed.Ratio(int64(in.Run), 3), fixed.Int(12)), fixed.Int(28))
				s.Target.Ducked = in.Duck
			}
			for seat, in := range f.Inputs {
				if in.Fire {
					s.Bullets.AddFor(instep.Seat(seat), bullet{Owner: instep.Seat(seat), Fired: f.Tick})
				}
			}
			for id, b := range s.Bullets.All() {
				b.Pos.X += fixed.One
				hit := !s.Target.Ducked && (b.Pos.X-s.Target.Pos.X).Abs() < fixed.One && s.Target.Pos.X > 0
				if hit {
					at := fixed.Vec3{X: fixed.Int(int64(b.Owner)), Y: fixed.Int(int64(b.Fired)), Z: fixed.Int(int64(f.Tick))}
					f.Emit(instep.Event{Subject: targetSeat, Value: value(s, b), At: at})
				}
				if hit || b.Pos.X > fixed.Int(30) {
					s.Bullets.Remove(id)
				}
			}
		},
	}
}

// A hitCount says how the hits came to the shooters.
type hitCount struct {
	real    int // own hits that were confirmed
	twice   int // those that were also predicted under a key that was cancelled
	swapped int // own predictions that another seat's hit confirmed
}

func countHits(t *testing.T, g instep.Game[alley, alleyInput], network insteptest.Network, seed uint64) (n hitCount) {
	type shot struct{ seat, fired fixed.Num }
	type key struct {
		seat instep.Seat
		key  uint64
	}
	first, wasted, landed := map[key]shot{}, map[shot]bool{}, map[shot]bool{}
	mode, dice := instep.StateSync, instep.NewRand(seed)
	var target alleyInput
	s := insteptest.Scenario{Mode: &mode, Seed: seed, Duration: time.Minute, Network: network}
	r, err := insteptest.Play(g, s, func(_ time.Duration, c *client.Client[alley, alleyInput]) alleyInput {
		if c.Seat() == targetSeat {
			if dice.Below(20) == 0 {
				target = alleyInput{Run: int8(2*dice.Below(2)) - 1, Duck: dice.Below(4) == 0}
			}
			return target
		}
		for e := range c.Events() {
			k, it, me := key{c.Seat(), e.Key}, shot{e.At.X, e.At.Y}, fixed.Int(int64(c.Seat()))
			switch {
			case e.Phase == client.Predicted:
				first[k] = it
			case e.Phase == client.Cancelled:
				wasted[first[k]] = true
			case it.seat == me:
				landed[it] = true
			case first[k].seat == me:
				n.swapped++
			}
		}
		return alleyInput{Fire: dice.Below(50) == 0}
	})
	if err != nil || !r.Agree {
		t.Fatalf("%v\n%v", err, r)
	}
	for it := range landed {
		n.real++
		if wasted[it] {
			n.twice++
		}
	}
	return n
}

// Bullets that arrive together can still be mixed up, so the counts are small but not zero.
func TestAPredictedHitIsHeardOnce(t *testing.T) {
	for name, value := range map[string]func(*alley, *bullet) int64{
		"shooter":       func(_ *alley, b *bullet) int64 { return int64(b.Owner) },
		"nothing":       func(*alley, *bullet) int64 { return 0 },
		"random damage": func(s *alley, _ *bullet) int64 { return int64(s.Dice.Below(1000)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var sum hitCount
			for seed, network := range []insteptest.Network{{RTT: 60 * ms}, {RTT: 200 * ms}, {RTT: 120 * ms, Jitter: 20 * ms, Loss: 0.05}} {
				n := countHits(t, alleyGame(value), network, uint64(seed))
				sum = hitCount{sum.real + n.real, sum.twice + n.twice, sum.swapped + n.swapped}
			}
			t.Logf("%+v", sum)
			if sum.real < 400 || sum.twice > sum.real/100 || name == "shooter" && sum.swapped > sum.real/50 {
				t.Errorf("with seeds 0 to 2 the hits came as %+v", sum)
			}
		})
	}
}

// In a duel seat 0 attacks seat 1, which paces towards it and away. Every attack hits.
type duel struct {
	Fighters [2]struct {
		Owner          instep.Seat `instep:"owner"`
		Pos            fixed.Vec2  `instep:"position"`
		WindUp, Health int32
	}
	Bullets instep.Table[bullet]
	Dice    instep.Rand
}

// The kinds of event in a duel. Each has the tick of its attack in At.X.
const (
	shotHit = iota
	blowHit
)

var duelGame = instep.Game[duel, alleyInput]{
	Init: func(s *duel, setup instep.Setup) error {
		s.Fighters[0].Health, s.Dice = 1, instep.NewRand(setup.Seed)
		s.Fighters[1].Owner, s.Fighters[1].Pos = 1, along(5)
		return nil
	},
	Step: func(s *duel, f *instep.Frame[alleyInput]) {
		attacker, target := &s.Fighters[0], &s.Fighters[1]
		hit := func(kind uint16, began instep.Tick) {
			damage := 5 + s.Dice.Below(10)
			attacker.Health, target.Health = attacker.Health+1, target.Health-int32(damage)
			f.Emit(instep.Event{Kind: kind, Subject: 1, Value: int64(damage), At: fixed.Vec3{X: fixed.Int(int64(began))}})
		}
		target.Pos.X += fixed.Ratio(int64(f.Inputs[1].Run), 8)
		if attacker.WindUp == 1 && target.Pos.X > 0 {
			hit(blowHit, f.Tick-10)
		}
		attacker.WindUp = max(0, attacker.WindUp-1)
		if f.Inputs[0].Fire && f.Tick%3 == 0 {
			s.Bullets.AddFor(0, bullet{Fired: f.Tick})
		}
		if f.Inputs[0].Fire && attacker.WindUp == 0 {
			attacker.WindUp = 10
		}
		for id, b := range s.Bullets.All() {
			b.Pos.X += fixed.Half
			if target.Pos.X > 0 && b.Pos.X >= target.Pos.X {
				hit(shotHit, b.Fired)
				s.Bullets.Remove(id)
			}
		}
	},
}

func TestAttacksComeAtOnceForTheAttackerAndWithThePictureForTheTarget(t *testing.T) {
	type attack struct {
		seat  instep.Seat
		kind  uint16
		began fixed.Num
	}
	heard := map[attack]int{}
	watch(t, duelGame, instep.StateSync, func(n int, c *client.Client[duel, alleyInput]) alleyInput {
		own, others := c.Shown()
		for e := range c.Events() {
			if e.Phase == client.Confirmed {
				continue
			}
			heard[attack{c.Seat(), e.Kind, e.At.X}]++
			drawn := [...]float64{own, others}[c.Seat()]
			if e.Phase == client.Cancelled || math.Abs(drawn-float64(e.Tick)) > 2 {
				t.Errorf("seat %d: %+v comes when tick %.1f is drawn", c.Seat(), e, drawn)
			}
		}
		return alleyInput{Fire: n > 60 && n < 360, Run: int8(1 - n/50%2*2)}
	})
	for a, n := range heard {
		if other := heard[attack{1 - a.seat, a.kind, a.began}]; n != 1 || other != 1 {
			t.Errorf("%+v is heard %d times, and %d times by the other seat", a, n, other)
		}
	}
	if len(heard) < 2*60 {
		t.Errorf("only %d attacks were heard", len(heard))
	}
}
