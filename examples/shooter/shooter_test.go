package shooter

import (
	"slices"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
)

// A match plays the rules with no network.
type match struct {
	State
	seats  []instep.Presence
	events []instep.Event
}

func xy(x, y int64) fixed.Vec2 { return fixed.Vec2{X: fixed.Int(x), Y: fixed.Int(y)} }

func at(pos fixed.Vec2) Trigger { return Trigger{Pulled: true, At: pos} }

// newMatch has a soldier at each of some places, by seat.
func newMatch(t *testing.T, places ...fixed.Vec2) *match {
	m := &match{seats: slices.Repeat([]instep.Presence{instep.Joined}, len(places))}
	if err := start(&m.State, instep.Setup{}); err != nil {
		t.Fatal(err)
	}
	m.play(1)
	for seat, pos := range places {
		m.seats[seat], m.Soldier(instep.Seat(seat)).Pos = instep.Present, pos
	}
	return m
}

// play runs some ticks with these inputs for the first seats, and none for the rest.
func (m *match) play(ticks int, inputs ...Input) {
	for range ticks {
		f := &frame{Tick: m.Tick + 1, Seats: m.seats, Inputs: make([]Input, len(m.seats))}
		copy(f.Inputs, inputs)
		step(&m.State, f)
		m.events = append(m.events, f.Events()...)
	}
}

func (m *match) count(kind uint16) (n int) {
	for _, e := range m.events {
		if e.Kind == kind {
			n++
		}
	}
	return n
}

// A wall stands from (14, 26) to (16, 38), in front of team 0's starts.
var (
	behindWall = xy(12, 32)
	beforeWall = xy(18, 32)
	inTheOpen  = xy(28, 32)
)

func TestAShotPassesTeammatesAndStopsAtWalls(t *testing.T) {
	m := newMatch(t, beforeWall, inTheOpen, xy(22, 32), behindWall)
	m.play(ReloadTicks, Input{Fire: at(inTheOpen)})
	m.play(ReloadTicks, Input{Fire: at(behindWall)})
	for seat, want := range []uint8{FullHealth, FullHealth - ShotDamage, FullHealth, FullHealth} {
		if got := m.Soldier(instep.Seat(seat)).Health; got != want || m.count(EventShot) != 2 {
			t.Errorf("after %d shots seat %d has health %d, want %d", m.count(EventShot), seat, got, want)
		}
	}
	if m.count(EventRewound) != 1 {
		t.Error("the overlay should name the enemy in the open, and not the one behind the wall")
	}
}

func TestAnEvenDuelKillsBothAndTheyRespawn(t *testing.T) {
	m := newMatch(t, beforeWall, inTheOpen)
	m.play(FullHealth/ShotDamage*ReloadTicks, Input{Fire: at(inTheOpen)}, Input{Fire: at(beforeWall)})
	if m.Score != [2]uint8{1, 1} {
		t.Fatalf("the score is %v", m.Score)
	}
	m.play(RespawnTicks)
	if me := m.Soldier(1); me.Health != FullHealth || me.Lives != 1 || !slices.Contains(m.Field.Starts[1], me.Pos) {
		t.Errorf("seat 1 is %+v", me)
	}
}

func TestTheLastKillWinsTheRound(t *testing.T) {
	m := newMatch(t, beforeWall, inTheOpen)
	m.Score, m.Soldier(1).Health = [2]uint8{RoundKills - 1, 3}, 1
	m.play(1, Input{Fire: at(inTheOpen)})
	if m.count(EventWin) != 1 || m.Score != [2]uint8{} {
		t.Errorf("%d wins, and the score is %v", m.count(EventWin), m.Score)
	}
}

func TestAGrenadeBouncesAndAWallGivesCover(t *testing.T) {
	m := newMatch(t, xy(22, 32), beforeWall, xy(2, 2), xy(13, 32))
	m.play(FuseTicks, Input{Throw: at(xy(15, 32))})
	exposed, covered := m.Soldier(1).Health, m.Soldier(3).Health
	if m.count(EventBlast) != 1 || exposed != 0 || covered != FullHealth {
		t.Errorf("%d blasts left health %d in the open and %d behind the wall", m.count(EventBlast), exposed, covered)
	}
}

func TestACrateGoesToOneWhoNeedsItAndRefills(t *testing.T) {
	crate := xy(31, 29)
	m := newMatch(t, crate, crate, crate)
	m.Soldier(1).Health, m.Soldier(2).Health = 1, 1
	m.play(refillTicks)
	if m.Soldier(1).Health != FullHealth || m.Soldier(2).Health != 1 {
		t.Fatalf("the soldiers are %v", m.Soldiers)
	}
	m.play(1)
	if m.Soldier(2).Health != FullHealth {
		t.Error("the crate did not refill")
	}
}

func TestATeamSharesItsSightAndWallsBlockIt(t *testing.T) {
	for teammate, want := range map[fixed.Vec2]bool{xy(8, 32): false, beforeWall: true} {
		m := newMatch(t, behindWall, inTheOpen, teammate)
		reveal(&m.State, 0)
		if got := m.Soldier(1) != nil; got != want {
			t.Errorf("with a teammate at %v, the enemy is in the view: %v", teammate, got)
		}
	}
}

func TestAnAimFarOutsideTheMapDoesNoHarm(t *testing.T) {
	for _, aim := range []fixed.Vec2{beforeWall, {X: fixed.Min, Y: fixed.Max}, {X: fixed.Max, Y: fixed.Max}} {
		m := newMatch(t, beforeWall)
		m.play(FuseTicks, Input{Fire: at(aim), Throw: at(aim)})
		for _, e := range m.events {
			if !within(fixed.Vec2{X: e.At.X, Y: e.At.Y}, beforeWall, Sight+fixed.One) {
				t.Errorf("aimed at %v: %+v", aim, e)
			}
		}
	}
}

func TestBotsFightAndUseEverything(t *testing.T) {
	m := newMatch(t, slices.Repeat([]fixed.Vec2{behindWall, xy(100, 32)}, 3)...)
	dice, inputs := instep.NewRand(1), make([]Input, len(m.seats))
	for range 60 * Game.TickRate {
		for seat := range inputs {
			inputs[seat] = bot(&m.State, instep.Seat(seat), &dice)
		}
		m.play(1, inputs...)
	}
	shots, hits, kills, blasts, crates := m.count(EventShot), m.count(EventHit), m.count(EventKill), m.count(EventBlast), m.count(EventPickUp)
	t.Logf("%d shots, %d hits, %d kills, %d blasts, %d crates", shots, hits, kills, blasts, crates)
	if hits < shots/2 || kills < 10 || blasts < 3 || crates < 3 {
		t.Error("that is too little for a minute of play")
	}
}
