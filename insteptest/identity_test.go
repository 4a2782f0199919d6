package insteptest_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/insteptest"
)

// These tests look at every picture of small games, in virtual time.

type button struct {
	Down bool `instep:"press"`
}

// unblocked are the modes in which a match goes on while a seat is cut off.
var unblocked = []instep.Mode{instep.FrameSync, instep.Rollback, instep.StateSync}

// watch plays a game for 7 seconds on a round trip of 150 ms, at 30 ticks and 60
// frames a second. n counts the frames of a seat.
func watch[S, I any](t *testing.T, g instep.Game[S, I], mode instep.Mode, frame func(n int, c *client.Client[S, I]) I, faults ...insteptest.Fault) *insteptest.Report {
	t.Helper()
	g.Name, g.TickRate, g.Seats = "watched", 30, max(g.Seats, 2)
	s := insteptest.Scenario{
		Mode: &mode, Seed: 1, Players: g.Seats, FPS: 60, Duration: 7 * time.Second,
		Network: insteptest.Network{RTT: 150 * time.Millisecond}, Faults: faults,
	}
	for _, f := range faults {
		s.Duration += f.For
	}
	frames := map[instep.Seat]int{}
	r, err := insteptest.Play(g, s, func(_ time.Duration, c *client.Client[S, I]) (in I) {
		if t.Failed() || c.View() == nil {
			return in
		}
		frames[c.Seat()]++
		return frame(frames[c.Seat()], c)
	})
	if err != nil || !r.Agree {
		t.Fatalf("%v: %v\n%v", mode, err, r)
	}
	return r
}

func along(x int64) fixed.Vec2 { return fixed.Vec2{X: fixed.Int(x)} }

type car struct {
	Driver instep.Seat `instep:"owner"`
	Pos    fixed.Vec2  `instep:"position"`
}

type keyedCar struct {
	Plate  uint8       `instep:"key"`
	Driver instep.Seat `instep:"owner"`
	Pos    fixed.Vec2  `instep:"position"`
}

type garage struct {
	Field car
	Array [2]car
	Slice []car
	Keyed []keyedCar
	Table instep.Table[car]
}

// each visits the cars, which keep to lanes of their own.
func (s *garage) each(visit func(driver *instep.Seat, pos *fixed.Vec2)) {
	visit(&s.Field.Driver, &s.Field.Pos)
	for _, cars := range [][]car{s.Array[:], s.Slice} {
		for i := range cars {
			visit(&cars[i].Driver, &cars[i].Pos)
		}
	}
	for i := range s.Keyed {
		visit(&s.Keyed[i].Driver, &s.Keyed[i].Pos)
	}
	for _, c := range s.Table.All() {
		visit(&c.Driver, &c.Pos)
	}
}

func TestAThingThatChangesOwnerIsDrawnOnceAndGlides(t *testing.T) {
	const lanes, speed = 9, fixed.One / 3
	g := instep.Game[garage, button]{
		Seats: 3,
		Init: func(s *garage, _ instep.Setup) error {
			s.Slice, s.Keyed = make([]car, 2), []keyedCar{{Plate: 1}, {Plate: 2}}
			s.Table.Add(car{})
			s.Table.Add(car{})
			lane := int64(0)
			s.each(func(driver *instep.Seat, pos *fixed.Vec2) {
				*driver, pos.Y = instep.NoSeat, fixed.Int(lane)
				lane++
			})
			return nil
		},
		Step: func(s *garage, f *instep.Frame[button]) {
			s.each(func(driver *instep.Seat, pos *fixed.Vec2) {
				pos.X += speed
				for seat, in := range f.Inputs {
					if in.Down && pos.Y%fixed.Int(2) == 0 && *driver == instep.Seat(seat) {
						*driver = []instep.Seat{instep.NoSeat, 0, instep.NoSeat}[seat] // seat 1 hands it to seat 0
					} else if in.Down && pos.Y%fixed.Int(2) == 0 {
						*driver = instep.Seat(seat)
					}
				}
			})
			slices.Reverse(s.Keyed)
		},
	}
	// Taken, left, taken for an instant, taken by one and then another, handed over, and lost and taken back at once.
	presses := map[int]instep.Seat{70: 0, 120: 0, 170: 0, 176: 0, 220: 2, 260: 1, 310: 1, 340: 2, 346: 0, 380: 2}
	for _, mode := range allModes {
		var before [3][lanes]fixed.Num
		watch(t, g, mode, func(n int, c *client.Client[garage, button]) button {
			var seen [lanes]int
			c.View().each(func(_ *instep.Seat, pos *fixed.Vec2) {
				lane := int(pos.Y.Float64())
				last := &before[c.Seat()][lane]
				if step := pos.X - *last; n > 60 && (step < 0 || step > speed) {
					t.Errorf("%v, seat %d, frame %d: the car in lane %d moves by %v", mode, c.Seat(), n, lane, step)
				}
				*last = pos.X
				seen[lane]++
			})
			if slices.Min(seen[:]) != 1 || slices.Max(seen[:]) != 1 {
				t.Errorf("%v, seat %d, frame %d: the lanes have %v cars", mode, c.Seat(), n, seen)
			}
			seat, pressed := presses[n]
			return button{pressed && seat == c.Seat()}
		})
	}
}

type streams struct {
	Bare, Newest []fixed.Vec2 // the second grows at its start
	Owned        []car
	Pool         [12]car
	Keyed        []struct {
		Born uint32     `instep:"key"`
		Pos  fixed.Vec2 `instep:"position"`
	}
	Mines []car
	Ring  [3]fixed.Vec2
}

func TestStreamsFlyForwardsAndMinesStandStill(t *testing.T) {
	const life = 12
	for _, every := range []instep.Tick{1, 2, 3, 4, 7} {
		g := instep.Game[streams, button]{
			Init: func(s *streams, _ instep.Setup) error {
				for i := range s.Pool {
					s.Pool[i].Driver = instep.NoSeat
				}
				return nil
			},
			Step: func(s *streams, f *instep.Frame[button]) {
				s.each(func(_ string, pos *fixed.Vec2) { pos.X += fixed.One })
				old := func(pos fixed.Vec2) bool { return pos.X > fixed.Int(life) }
				s.Bare, s.Newest = slices.DeleteFunc(s.Bare, old), slices.DeleteFunc(s.Newest, old)
				s.Owned = slices.DeleteFunc(s.Owned, func(c car) bool { return old(c.Pos) })
				for len(s.Keyed) > 0 && old(s.Keyed[0].Pos) {
					s.Keyed = s.Keyed[1:]
				}
				for i := range s.Pool {
					if old(s.Pool[i].Pos) {
						s.Pool[i] = car{Driver: instep.NoSeat}
					}
				}
				if f.Tick < 30 || f.Tick%every != 0 {
					return
				}
				s.Bare, s.Owned = append(s.Bare, along(1)), append(s.Owned, car{1, along(1)})
				s.Newest = slices.Insert(s.Newest, 0, along(1))
				s.Pool[slices.IndexFunc(s.Pool[:], func(c car) bool { return c.Pos.X == 0 })] = car{instep.NoSeat, along(1)}
				s.Keyed = slices.Grow(s.Keyed, 1)[:len(s.Keyed)+1]
				s.Keyed[len(s.Keyed)-1].Born, s.Keyed[len(s.Keyed)-1].Pos = uint32(f.Tick), along(1)
				s.Mines = append(s.Mines[max(0, len(s.Mines)-3):], car{0, along(50 * int64(f.Tick))})
				s.Ring[f.Tick/every%3] = along(50 * int64(f.Tick))
			},
		}
		for _, mode := range allModes {
			t.Run(fmt.Sprint(mode, " every ", every), func(t *testing.T) {
				drawn, held := map[string]int{}, map[string]int{}
				watch(t, g, mode, func(n int, c *client.Client[streams, button]) button {
					own, others := c.Shown()
					v := c.View()
					v.each(func(list string, pos *fixed.Vec2) {
						tick := others
						if list == "Owned" && c.Seat() == 1 {
							tick = own
						}
						// A shot that blends is exactly on its way. One that is held is where a state had it.
						born := tick - pos.X.Float64() + 1
						drawn[list]++
						if math.Abs(math.Remainder(born, float64(every))) < 1e-3 {
							return
						}
						held[list]++
						if pos.X%fixed.One != 0 {
							t.Errorf("seat %d, tick %.2f: a shot of %s is at %v", c.Seat(), tick, list, pos.X)
						}
					})
					for _, mine := range append(v.Mines[:len(v.Mines):len(v.Mines)], car{Pos: v.Ring[0]}, car{Pos: v.Ring[1]}) {
						if mine.Pos.X%fixed.Int(50) != 0 {
							t.Errorf("seat %d, tick %.2f: a mine is at %v", c.Seat(), own, mine.Pos.X)
						}
					}
					return button{}
				})
				for list, n := range drawn {
					// With a shot in every tick, Newest looks just like mines that are appended.
					if held[list] > n/5 && (list != "Newest" || every > 1) { // each is held in its last step
						t.Errorf("the shots of %s stand still in %d pictures of %d", list, held[list], n)
					}
				}
			})
		}
	}
}

func (s *streams) each(visit func(list string, pos *fixed.Vec2)) {
	for i := range s.Bare {
		visit("Bare", &s.Bare[i])
	}
	for i := range s.Newest {
		visit("Newest", &s.Newest[i])
	}
	for i := range s.Owned {
		visit("Owned", &s.Owned[i].Pos)
	}
	for i := range s.Pool {
		if s.Pool[i].Pos.X != 0 {
			visit("Pool", &s.Pool[i].Pos)
		}
	}
	for i := range s.Keyed {
		visit("Keyed", &s.Keyed[i].Pos)
	}
}

func TestWhatRevealBlanksDoesNotSlide(t *testing.T) {
	type spot struct {
		Pos fixed.Vec2 `instep:"position"`
	}
	type fog struct {
		Hidden bool
		Field  spot
		Array  [2]car
		Table  instep.Table[spot]
	}
	each := func(s *fog) []*fixed.Vec2 { return []*fixed.Vec2{&s.Field.Pos, &s.Array[1].Pos, &s.Table.Get(1).Pos} }
	g := instep.Game[fog, button]{
		Init: func(s *fog, _ instep.Setup) error { s.Table.Add(spot{}); s.Array[1].Driver = 5; return nil },
		Step: func(s *fog, f *instep.Frame[button]) {
			s.Hidden = f.Tick%20 >= 10
			for _, pos := range each(s) {
				*pos = along(100 + int64(f.Tick))
			}
		},
		Reveal: func(v *fog, _ instep.Seat) {
			for _, pos := range each(v) {
				if v.Hidden {
					*pos = fixed.Vec2{}
				}
			}
		},
	}
	watch(t, g, instep.StateSync, func(n int, c *client.Client[fog, button]) button {
		for i, pos := range each(c.View()) {
			if pos.X != 0 && pos.X < fixed.Int(100) {
				t.Errorf("frame %d: thing %d is at %v", n, i, pos.X)
			}
		}
		return button{}
	})
}

func TestASpawnKeepsTheIDThatAddForGave(t *testing.T) {
	type drone struct {
		Owner   instep.Seat `instep:"owner"`
		Pos     fixed.Vec2  `instep:"position"`
		Ordered bool
	}
	type sky struct {
		Pilot struct {
			Owner instep.Seat `instep:"owner"`
			Drone instep.ID
		}
		Drones instep.Table[drone]
	}
	type orders struct {
		Throw bool        `instep:"press"`
		Order []instep.ID `instep:"queue,max=1"`
	}
	g := instep.Game[sky, orders]{Step: func(s *sky, f *instep.Frame[orders]) {
		for seat, in := range slices.Backward(f.Inputs) {
			if in.Throw {
				id := s.Drones.AddFor(instep.Seat(seat), drone{Owner: instep.Seat(seat)})
				s.Pilot.Drone = []instep.ID{id, s.Pilot.Drone}[seat]
			}
			for _, id := range in.Order {
				if d := s.Drones.Get(id); d != nil {
					d.Ordered = true
				}
			}
		}
	}}
	for _, mode := range allModes {
		seen, ordered := map[instep.ID]bool{}, 0
		watch(t, g, mode, func(n int, c *client.Client[sky, orders]) (in orders) {
			if c.Seat() == 1 {
				return orders{Throw: n%6 == 0}
			}
			v := c.View()
			if d := v.Drones.Get(v.Pilot.Drone); v.Pilot.Drone != 0 && (d == nil || d.Owner != 0) {
				t.Errorf("%v, frame %d: the pilot's ID finds %v", mode, n, d)
			}
			ordered = 0
			for id, d := range v.Drones.All() {
				if d.Owner == 0 && !seen[id] {
					seen[id], in.Order = true, append(in.Order, id)
				}
				if d.Owner == 0 && d.Ordered {
					ordered++
				}
			}
			in.Throw = n%60 == 0 && n <= 300
			return in
		})
		if len(seen) != 5 || ordered != 5 {
			t.Errorf("%v: 5 drones had %d IDs, and %d got their orders", mode, len(seen), ordered)
		}
	}
}

func TestPredictDrawsSharedThingsAtTheSeatsTime(t *testing.T) {
	type loot struct{ Pos fixed.Vec2 }
	type level struct {
		Rider car
		Lift  struct {
			Pos fixed.Vec2 `instep:"position,precision=1/16"`
		} `instep:"predict"`
		Loot   instep.Table[loot] `instep:"predict"`
		Cursed instep.ID          `instep:"secret"`
	}
	g := instep.Game[level, button]{
		Init: func(s *level, _ instep.Setup) error {
			s.Loot.Add(loot{})
			s.Cursed = s.Loot.Add(loot{})
			return nil
		},
		Step: func(s *level, f *instep.Frame[button]) {
			s.Lift.Pos.Y += fixed.One / 7
			s.Rider.Pos = s.Lift.Pos
			for id := range s.Loot.All() {
				if f.Inputs[0].Down && id != s.Cursed {
					s.Loot.Remove(id)
				}
			}
		},
	}
	left := map[int]int{}
	watch(t, g, instep.StateSync, func(n int, c *client.Client[level, button]) button {
		if v := c.View(); c.Seat() == 0 {
			left[n] = v.Loot.Len()
			if v.Rider.Pos != v.Lift.Pos && n > 60 {
				t.Errorf("frame %d: the rider is at %v, and the lift at %v", n, v.Rider.Pos, v.Lift.Pos)
			}
		}
		return button{n == 100}
	})
	if left[100] != 2 || left[105] != 0 || left[130] != 1 {
		t.Errorf("the loot is %d before the press, %d just after it and %d in the end, want 2, 0 and 1", left[100], left[105], left[130])
	}
}

// With an input delay on a short link, the view of a tick comes before the picture is there.
func TestARowThatGetsAnotherIDDoesNotSlideToTheRowThatTookIt(t *testing.T) {
	type shots struct{ Rows instep.Table[car] }
	g := instep.Game[shots, button]{Name: "lanes", Seats: 2, TickRate: 30, Mode: instep.StateSync, Step: func(s *shots, f *instep.Frame[button]) {
		for seat, in := range f.Inputs {
			if in.Down {
				s.Rows.Add(car{instep.Seat(seat), fixed.Vec2{Y: fixed.Int(100 * int64(seat))}})
			}
		}
		for id, row := range s.Rows.All() {
			row.Pos.X += fixed.One
			if row.Pos.X > fixed.Int(8) {
				s.Rows.Remove(id)
			}
		}
	}}
	for rtt := 10 * ms; rtt < 100*ms; rtt += 10 * ms {
		dice, drawn := instep.NewRand(1), 0
		s := insteptest.Scenario{Seed: 1, Duration: 10 * time.Second, InputDelay: 2, Network: insteptest.Network{RTT: rtt, Jitter: rtt / 4}}
		_, err := insteptest.Play(g, s, func(_ time.Duration, c *client.Client[shots, button]) button {
			if c.View() == nil || t.Failed() {
				return button{}
			}
			for _, row := range c.View().Rows.All() {
				drawn++
				if row.Pos.Y != fixed.Int(100*int64(row.Driver)) {
					t.Errorf("at %v, seat %d draws %+v", rtt, c.Seat(), *row)
				}
			}
			return button{dice.Below(10) == 0}
		})
		if err != nil || drawn < 1000 {
			t.Fatalf("at %v, %d rows were drawn: %v", rtt, drawn, err)
		}
	}
}
