package insteptest_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/insteptest"
)

// The yard mixes the features that shape a picture, as one game would.
type (
	yard struct {
		Runners instep.Table[yardRunner] `instep:"near=400"`
		Units   instep.Table[yardUnit]   `instep:"near=400"`
		Trees   instep.Table[yardThing]  `instep:"near=40"`
		Cars    []yardCar
		Keyed   []yardKeyed
		Plain   []yardThing
		Lift    struct {
			Pos fixed.Vec2 `instep:"position"`
		} `instep:"predict"`
		Shots, Hits, Turn, Right, Wrong [4]int32
	}
	yardRunner struct {
		Owner instep.Seat `instep:"owner"`
		Pos   fixed.Vec2  `instep:"position,rewind"`
		Life  uint8       `instep:"snap"`
	}
	yardUnit struct {
		Owner instep.Seat `instep:"owner"`
		Pos   fixed.Vec2  `instep:"position"`
		Fuse  instep.Tick
	}
	yardThing struct {
		Pos fixed.Vec2 `instep:"position"`
	}
	yardCar struct {
		Owner instep.Seat `instep:"owner"`
		Pos   fixed.Vec2  `instep:"position"`
	}
	yardKeyed struct {
		Key int32      `instep:"key"`
		Pos fixed.Vec2 `instep:"position"`
	}
	yardInput struct {
		Run    int8 `instep:"min=-1,max=1"`
		Fire   bool
		Aim    fixed.Vec2
		Turn   int16       `instep:"sum,min=-5,max=5"`
		Take   bool        `instep:"press"`
		Spawn  bool        `instep:"press"`
		Orders []instep.ID `instep:"queue,max=2,ttl=1s"`
	}
)

const yardBlast = 1

func yardGame() instep.Game[yard, yardInput] {
	return instep.Game[yard, yardInput]{
		Name: "yard", Seats: 4, TickRate: 30,
		Team: func(_ *yard, seat instep.Seat) int { return int(seat) % 2 },
		Init: func(s *yard, _ instep.Setup) error {
			s.Cars = []yardCar{{Owner: instep.NoSeat}}
			for i := range 40 {
				s.Trees.Add(yardThing{fixed.Vec2{X: fixed.Int(int64(i*4 - 80))}})
			}
			return nil
		},
		Step: func(s *yard, f *instep.Frame[yardInput]) {
			for seat, presence := range f.Seats {
				if presence == instep.Joined {
					s.Runners.AddFor(instep.Seat(seat), yardRunner{Owner: instep.Seat(seat)})
				}
			}
			way := fixed.Int(int64(f.Tick/40%2*2 - 1))
			s.Lift.Pos.Y += way / 4
			for i := range s.Cars {
				s.Cars[i].Pos.X += fixed.Half
			}
			for i := range s.Keyed {
				s.Keyed[i].Pos.X += fixed.One
			}
			for i := range s.Plain {
				s.Plain[i].Pos.X += fixed.One
			}
			if f.Tick%4 == 0 {
				at := fixed.Vec2{Y: fixed.Int(int64(f.Tick / 4))}
				s.Keyed, s.Plain = append(s.Keyed, yardKeyed{int32(f.Tick / 4), at}), append(s.Plain, yardThing{at})
				if len(s.Keyed) > 5 {
					s.Keyed, s.Plain = slices.Delete(s.Keyed, 0, 1), slices.Delete(s.Plain, 0, 1)
				}
			}
			for id, u := range s.Units.All() {
				if f.Tick >= u.Fuse {
					f.Emit(instep.Event{Kind: yardBlast, Subject: id})
					s.Units.Remove(id)
				}
			}
			for _, r := range s.Runners.All() {
				in := f.Inputs[r.Owner]
				r.Pos = fixed.Vec2{X: r.Pos.X + fixed.Int(int64(in.Run)), Y: s.Lift.Pos.Y}
				s.Turn[r.Owner] += int32(in.Turn)
				if f.Tick%91 == 0 {
					r.Pos.X, r.Life = 0, r.Life+1
				}
				if in.Take && len(s.Cars) > 0 {
					s.Cars[0].Owner = r.Owner
				}
				if in.Spawn {
					s.Units.AddFor(r.Owner, yardUnit{r.Owner, r.Pos, f.Tick + 45})
				}
				for _, id := range in.Orders {
					if u := s.Units.Get(id); u != nil && u.Owner == r.Owner {
						s.Right[r.Owner]++
					} else {
						s.Wrong[r.Owner]++
					}
				}
				if !in.Fire || f.Tick%3 != 0 {
					continue
				}
				s.Shots[r.Owner]++
				for _, target := range instep.Seen(s, f, r.Owner).Runners.All() {
					if target.Owner == (r.Owner+1)%3 && target.Pos.Sub(in.Aim).Len() < fixed.One*3/4 {
						s.Hits[r.Owner]++
					}
				}
			}
		},
	}
}

// A yardPlayer plays a seat from its picture, and checks each picture.
type yardPlayer struct {
	t       *testing.T
	frames  int32
	car     fixed.Num
	ordered map[instep.ID]bool
	blasts  map[instep.ID]int
}

const yardFPS = 144

func (p *yardPlayer) look(c *client.Client[yard, yardInput]) {
	view := c.View()
	if len(view.Cars) != 1 || view.Cars[0].Pos.X < p.car-fixed.One/100 {
		p.t.Fatalf("seat %d: the car was at %v, and now the cars are %v", c.Seat(), p.car, view.Cars)
	}
	p.car = view.Cars[0].Pos.X
	for i, keyed := range view.Keyed {
		if lane := fixed.Int(int64(keyed.Key)); keyed.Pos.Y != lane || view.Plain[i].Pos.Y != lane {
			p.t.Fatalf("seat %d: a thing has left its lane: %v, %v", c.Seat(), view.Keyed, view.Plain)
		}
	}
}

func (p *yardPlayer) play(now time.Duration, c *client.Client[yard, yardInput]) (in yardInput) {
	seat := c.Seat()
	for e := range c.Events() {
		if e.Phase == client.Predicted {
			p.blasts[e.Subject]++
		}
	}
	for id, unit := range c.View().Units.All() {
		if unit.Owner == seat && !p.ordered[id] {
			p.ordered[id], in.Orders = true, append(in.Orders, id)
		}
	}
	if now < 2*time.Second || now > 9*time.Second {
		return in
	}
	p.look(c)
	p.frames++
	in.Turn, in.Run = 1, int8((p.frames+50*int32(seat))/233%2*2-1)
	in.Spawn, in.Take = p.frames%(2*yardFPS) == 0, p.frames%(3*yardFPS) == int32(seat)*yardFPS
	for _, r := range c.View().Runners.All() {
		if r.Owner == (seat+1)%3 {
			in.Fire, in.Aim = true, r.Pos
		}
	}
	return in
}

func TestFeaturesWorkTogether(t *testing.T) {
	eachMode(t, func(t *testing.T, s insteptest.Scenario) {
		s.Players, s.Duration, s.FPS, s.Network = 3, 12*time.Second, yardFPS, insteptest.Network{RTT: 120 * ms, Jitter: 5 * ms}
		var players [3]yardPlayer
		for i := range players {
			players[i] = yardPlayer{t: t, ordered: map[instep.ID]bool{}, blasts: map[instep.ID]int{}}
		}
		var end yard
		r, err := insteptest.Play(yardGame(), s, func(now time.Duration, c *client.Client[yard, yardInput]) yardInput {
			confirmed, _ := c.Confirmed()
			end.Shots, end.Hits, end.Turn, end.Right, end.Wrong = confirmed.Shots, confirmed.Hits, confirmed.Turn, confirmed.Right, confirmed.Wrong
			return players[c.Seat()].play(now, c)
		})
		if err != nil || !r.Agree || len(r.Findings) > 0 {
			t.Fatal(r, err)
		}
		for seat, p := range players {
			if end.Turn[seat] != p.frames || end.Right[seat] != 3 || end.Wrong[seat] != 0 {
				t.Errorf("seat %d: %d of %d counts; %d orders reached their units and %d did not", seat, end.Turn[seat], p.frames, end.Right[seat], end.Wrong[seat])
			}
			if counts := slices.Collect(maps.Values(p.blasts)); len(counts) != 9 || slices.Max(counts) != 1 {
				t.Errorf("seat %d: want 9 blasts once each, got %v", seat, p.blasts)
			}
			if *s.Mode != instep.Rollback && (end.Shots[seat] < 60 || end.Hits[seat]*100 < end.Shots[seat]*95) {
				t.Errorf("seat %d: %d hits of %d shots", seat, end.Hits[seat], end.Shots[seat])
			}
		}
	})
}
