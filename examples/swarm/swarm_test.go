package swarm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"pgregory.net/rapid"
)

func TestSetup(t *testing.T) {
	for options, want := range map[string]int{"": 200, "{}": 200, `{"units": 5000}`: 5000, `{"units": 203}`: 203} {
		var s State
		if err := start(&s, instep.Setup{Seats: 3, Options: []byte(options)}); err != nil || s.Units.Len() != want {
			t.Errorf("%q: %d units, error %v", options, s.Units.Len(), err)
		}
	}
	for options, want := range map[string]string{
		`{"units": 199}`: "200 to 5000", `{"units": 5001}`: "200 to 5000", `{"unit": 300}`: `unknown field "unit"`,
		`{} {"units": 300}`: "one JSON object",
	} {
		err := start(new(State), instep.Setup{Seats: 2, Options: []byte(options)})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", options, err, want)
		}
	}
	if start(new(State), instep.Setup{Seats: MaxArmies + 1}) == nil {
		t.Error("too many seats were accepted")
	}
}

func TestOrdersMoveOnlyOwnUnits(t *testing.T) {
	m := newField(t)
	a, b, foe := m.add(0, 10, 10), m.add(0, 10, 10), m.add(1, 90, 90)
	m.play(1, send(Spot{50, 50}, a, b, foe, 0, 999))
	if a, b := m.Units.Get(a), m.Units.Get(b); a.Idle() || b.Idle() || a.Goal == b.Goal {
		t.Errorf("want a goal each, got %v and %v", a.Goal, b.Goal)
	}
	if !m.Units.Get(foe).Idle() {
		t.Error("an enemy obeyed")
	}
}

func TestAUnitArrivesAnywhere(t *testing.T) {
	m := newMatch(t, 1, 1, MinUnits)
	rapid.Check(t, func(t *rapid.T) {
		near := rapid.IntRange(-20, m.Size()+20)
		from := m.spot(near.Draw(t, "x"), near.Draw(t, "y"))
		unit := Unit{Pos: from.Vec2(), Heading: fixed.Angle(rapid.Uint32().Draw(t, "heading"))}
		goal := m.spot(near.Draw(t, "goal x"), near.Draw(t, "goal y"))
		unit.Goal = goal
		for range 2*int(goal.Vec2().Sub(unit.Pos).Len()/Speed) + 2*headings {
			m.march(&unit)
		}
		if !unit.Idle() || unit.Pos.Sub(goal.Vec2()).Len() > fixed.One {
			t.Fatalf("sent to %v, it is %+v", goal, unit)
		}
	})
}

func TestMarshHalvesSpeed(t *testing.T) {
	m := newField(t)
	m.Terrain[3][1] = Marsh
	dry, wet := m.add(0, 9, 4), m.add(0, 9, 28)
	m.play(8, Input{Orders: append(send(Spot{50, 4}, dry).Orders, send(Spot{50, 28}, wet).Orders...)})
	if dry, wet := m.Units.Get(dry).Pos.X, m.Units.Get(wet).Pos.X; dry != fixed.Int(11) || wet != fixed.Int(10) {
		t.Errorf("from 9, grass led to %v and marsh to %v", dry, wet)
	}
}

func TestNumbersWinAFight(t *testing.T) {
	m := newField(t)
	m.add(0, 15, 15)
	m.add(0, 15, 15)
	lone, far := m.add(1, 17, 17), m.add(1, 21, 15) // across a corner of the grid; out of range
	m.play(volleyTicks * FullHealth / Damage / 2)
	want := instep.Event{Kind: EventFall, Subject: lone, Value: 1, At: flat(Spot{17, 17}.Vec2())}
	if len(m.last.Events()) != 1 || m.last.Events()[0] != want || m.Kills != [MaxArmies]uint32{1} {
		t.Errorf("events %v, kills %v", m.last.Events(), m.Kills)
	}
	if m.Units.Len() != 3 || m.Units.Get(1).Health != FullHealth/2 || m.Units.Get(far).Health != FullHealth {
		t.Errorf("%d units are left, among them %+v and %+v", m.Units.Len(), m.Units.Get(1), m.Units.Get(far))
	}
}

func TestArmiesStayNearStrengthAndOnTheMove(t *testing.T) {
	for _, c := range []struct{ seats, players, units int }{{8, 0, 200}, {8, 4, 200}, {2, 2, 200}, {4, 4, 2000}, {2, 2, 5000}} {
		m, r := newMatch(t, c.seats, c.players, c.units), instep.NewRand(1)
		fewest, moving := c.units, c.units
		for range 60 * Game.TickRate {
			m.play(1, m.bots(&r)...)
			if m.Units.Len() > c.units {
				t.Fatalf("%+v: %d units at tick %d", c, m.Units.Len(), m.tick)
			}
			fewest = min(fewest, m.Units.Len())
		}
		for _, unit := range m.Units.All() {
			if unit.Idle() {
				moving--
			}
		}
		t.Logf("%+v: fewest %d, moving %d, kills %v", c, fewest, moving, m.Kills)
		if fewest < c.units*8/10 || moving < c.units*8/10 || m.Kills[0] == 0 {
			t.Errorf("%+v: fewest %d, moving %d, kills %v", c, fewest, moving, m.Kills)
		}
	}
}

func TestFog(t *testing.T) {
	for seat, want := range map[instep.Seat]string{0: "[1 2] [1]", 1: "[1 2 3] [2 3]", instep.NoSeat: "[1 2 3] []"} {
		m := newField(t)
		mine, near, far := m.add(0, 20, 20), m.add(1, 30, 30), m.add(1, 34, 20)
		m.play(1, send(Spot{90, 90}, mine), send(Spot{90, 90}, near, far))
		reveal(m.State, seat)
		var seen, goals []instep.ID
		for id, unit := range m.Units.All() {
			seen = append(seen, id)
			if !unit.Idle() {
				goals = append(goals, id)
			}
		}
		if got := fmt.Sprint(seen, goals); got != want {
			t.Errorf("seat %d sees units and goals %s, want %s", seat, got, want)
		}
	}
}

func TestFogHidesEvents(t *testing.T) {
	m := newField(t)
	m.add(0, 20, 20)
	near, far := flat(Spot{30, 30}.Vec2()), flat(Spot{34, 20}.Vec2())
	for e, want := range map[instep.Event]bool{
		{Kind: EventFall, Value: 1, At: near}: true,
		{Kind: EventFall, Value: 1, At: far}:  false,
		{Kind: EventFall, Value: 0, At: far}:  true,
		{Kind: EventWave, Value: 1, At: near}: false,
	} {
		if revealEvent(m.State, e, 0) != want || !revealEvent(m.State, e, instep.NoSeat) {
			t.Errorf("%+v: want it shown to a spectator, and to seat 0: %v", e, want)
		}
	}
}

func TestAViewPredictsItsOwnMarch(t *testing.T) {
	truth, view := newMatch(t, 8, 2, MinUnits), newMatch(t, 8, 2, MinUnits)
	reveal(view.State, 0)
	view.Dice, view.NextWave = instep.Rand{}, 0
	known, r := view.Units.Len(), instep.NewRand(1)
	for range 100 {
		inputs := truth.bots(&r)
		truth.play(1, inputs...)
		view.play(1, inputs[0])
	}
	compared := 0
	for id, unit := range view.Units.All() {
		if want := truth.Units.Get(id); unit.Owner == 0 && want != nil {
			compared++
			if unit.Pos != want.Pos || unit.Heading != want.Heading {
				t.Errorf("unit %d is %+v, want %+v", id, unit, want)
			}
		}
	}
	if compared == 0 || view.Units.Len() > known {
		t.Errorf("compared %d units; the view went from %d to %d", compared, known, view.Units.Len())
	}
}
