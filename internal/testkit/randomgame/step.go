package randomgame

import (
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

type frame = instep.Frame[Input]

func at(x, y int64) fixed.Vec2 { return fixed.Vec2{X: fixed.Int(x), Y: fixed.Int(y)} }

// speed returns the step of a tick, from units a second.
func (c Config) speed(x, y int64) fixed.Vec2 {
	return fixed.Vec2{X: fixed.Ratio(x, int64(c.TickRate)), Y: fixed.Ratio(y, int64(c.TickRate))}
}

func (c Config) start(s *State, _ instep.Setup) error {
	for i := range s.Walkers {
		s.Walkers[i].Owner = instep.NoSeat
	}
	for i := range s.Slots {
		s.Slots[i].Owner = instep.NoSeat
	}
	for i := int64(1); c.has(Cars) && i <= 2; i++ {
		s.Cars.Add(Thing{Owner: instep.NoSeat, Pos: at(1, 10*i), Vel: c.speed(5*i, 1)})
	}
	s.Lift = Thing{Owner: instep.NoSeat, Pos: at(-5, 1)}
	return nil
}

func (c Config) step(s *State, f *frame) {
	s.Tick = f.Tick
	for seat, presence := range f.Seats {
		w := &s.Walkers[seat]
		switch presence {
		case instep.Joined:
			*w = Walker{Owner: instep.Seat(seat), Pos: at(10+3*int64(seat), 10), Lives: w.Lives + 1}
		case instep.Left:
			*w = Walker{Owner: instep.NoSeat, Lives: w.Lives + 1}
		}
		if w.Owner == instep.Seat(seat) && w.Lives > 0 { // and so not hidden by fog
			c.walk(s, w, f.Inputs[seat], f)
		}
	}
	c.spawn(s, f)
	c.move(s, f)
}

// walk does what one player asks for.
func (c Config) walk(s *State, w *Walker, in Input, f *frame) {
	w.Pos = w.Pos.Add(c.speed(6*int64(in.X), 6*int64(in.Y)))
	for _, order := range slices.Concat(in.Orders, in.Hurried) {
		w.Orders = 31*w.Orders + uint32(order)
	}
	if car := s.Cars.Get(1 + instep.ID(w.Owner%2)); in.Door && car != nil {
		if car.Owner == w.Owner {
			car.Owner = instep.NoSeat
		} else {
			car.Owner = w.Owner
		}
	}
	thrown := Thing{Owner: w.Owner, Pos: w.Pos, Vel: c.speed(20, 3*int64(in.Y)), Until: f.Tick + c.ticks(900)}
	if in.Fire && c.has(Shots) {
		s.Shots.Add(thrown)
		f.Emit(instep.Event{Kind: EventShot, Subject: instep.ID(w.Owner)})
	}
	if in.Fire && c.has(Drones) {
		w.Drone = s.Drones.AddFor(w.Owner, thrown)
	}
	if in.Throw && c.has(Bombs) {
		s.Bombs.AddFor(w.Owner, thrown)
	}
	for id, loot := range s.Loot.All() {
		if loot.Pos.Sub(w.Pos).Len() < fixed.Int(3) {
			s.Loot.Remove(id)
		}
	}
}

// spawn does what happens by the clock.
func (c Config) spawn(s *State, f *frame) {
	tick := int64(f.Tick)
	if period := c.ticks(300); f.Tick%period == 0 {
		n := int64(f.Tick / period)
		if c.has(Mines) {
			s.Mines = append(s.Mines, Thing{Owner: instep.Seat(n / 3 % 2), Pos: at(7*n, 20+n%3)})
			s.Mines = s.Mines[max(0, len(s.Mines)-5):]
		}
		if c.has(Stream) {
			s.Stream = append(s.Stream, Thing{Owner: instep.NoSeat, Pos: at(1, 30), Vel: c.speed(12, 0)})
			s.Stream = s.Stream[max(0, len(s.Stream)-6):]
		}
		if c.has(Slots) {
			s.Slots[n%int64(len(s.Slots))] = Thing{Owner: instep.NoSeat, Pos: at(1, 5), Vel: c.speed(25, 0)}
		}
		if c.has(Tokens) {
			s.Tokens = append(s.Tokens, Token{Key: uint32(n), Pos: at(1+n%4, 40)})
		}
		if last := len(s.Tokens) - 1; last >= 5 {
			s.Tokens[n%5], s.Tokens = s.Tokens[last], s.Tokens[:last]
		}
		if c.has(Shared) {
			s.Loot.Add(Thing{Owner: instep.NoSeat, Pos: at(5+n*7%20, 5+n*3%10), Until: f.Tick + c.ticks(3000)})
		}
	}
	for i := 0; c.has(Sparks) && f.Tick%c.ticks(1700) == 0 && i < 200; i++ {
		f.Emit(instep.Event{Kind: EventSpark, Subject: instep.ID(i / 2), Value: tick})
	}
}

func (c Config) move(s *State, f *frame) {
	for _, table := range [...]*instep.Table[Thing]{&s.Cars, &s.Shots, &s.Drones, &s.Bombs, &s.Loot} {
		for id, t := range table.All() {
			t.Pos = t.Pos.Add(t.Vel)
			if t.Until == 0 || f.Tick < t.Until {
				continue
			}
			if table == &s.Bombs {
				f.Emit(instep.Event{Kind: EventBlast, Subject: id, At: fixed.Vec3{X: t.Pos.X, Y: t.Pos.Y}})
			}
			table.Remove(id)
		}
	}
	for _, things := range [...][]Thing{s.Stream, s.Slots[:]} {
		for i := range things {
			things[i].Pos = things[i].Pos.Add(things[i].Vel)
		}
	}
	for i := range s.Tokens {
		t := &s.Tokens[i]
		wind := instep.NewRand(uint64(f.Tick)<<32 | uint64(t.Key))
		t.Pos = t.Pos.Add(c.speed(int64(wind.Below(21))-10, int64(wind.Below(21))-10))
	}
	if c.has(Shared) {
		s.Lift.Pos = s.Lift.Pos.Add(c.speed(0, 5))
	}
}

// reveal hides what is far from a seat's walker.
func reveal(view *State, to instep.Seat) {
	if to == instep.NoSeat {
		return
	}
	eye := view.Walkers[to].Pos
	far := func(p fixed.Vec2) bool { return p.Sub(eye).Len() > fixed.Int(9) }
	for i, w := range view.Walkers {
		if w.Owner != to && far(w.Pos) {
			view.Walkers[i] = Walker{Owner: instep.NoSeat}
		}
	}
	for i, t := range view.Slots {
		if far(t.Pos) {
			view.Slots[i] = Thing{Owner: instep.NoSeat}
		}
	}
	for _, table := range [...]*instep.Table[Thing]{&view.Shots, &view.Drones} {
		for id, t := range table.All() {
			if t.Owner != to && far(t.Pos) {
				table.Remove(id)
			}
		}
	}
}
