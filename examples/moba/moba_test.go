package moba

import (
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/insteptest"
)

// A match plays the rules with no network.
type match struct {
	State
	frame frame
}

// newMatch returns a match in which every seat has one presence.
func newMatch(t testing.TB, seed uint64, presence instep.Presence) *match {
	m := &match{frame: frame{Seats: make([]instep.Presence, Heroes), Inputs: make([]Input, Heroes)}}
	if err := start(&m.State, instep.Setup{Seed: seed, Seats: Heroes}); err != nil {
		t.Fatal(err)
	}
	for seat := range m.frame.Seats {
		m.frame.Seats[seat] = presence
	}
	return m
}

// run plays some ticks. The orders are seat 0's, on the first of them.
func (m *match) run(ticks int, orders ...Order) {
	for range ticks {
		m.frame = frame{Tick: m.frame.Tick + 1, Seats: m.frame.Seats, Inputs: m.frame.Inputs}
		m.frame.Inputs[0].Orders, orders = orders, nil
		step(&m.State, &m.frame)
	}
}

// put stands a seat's hero at a place.
func (m *match) put(seat instep.Seat, x, y int64) *Unit {
	hero := m.Units.Get(instep.ID(seat) + 1)
	hero.Pos, hero.Goal = xy(x, y), xy(x, y)
	return hero
}

func TestBotsPlayAMatchToItsEnd(t *testing.T) {
	m := newMatch(t, 1, instep.Empty)
	for ended := false; !ended; _, ended = m.frame.Result() {
		m.run(1)
		ground := m.Field.Map.With(&m.Towers)
		for id, u := range m.Units.All() {
			if u.Kind < Tower && m.Now%10 == 0 && !ground.Clear(u.Pos, u.Pos) {
				t.Fatalf("tick %d: unit %d is in a wall, at %v", m.Now, id, u.Pos)
			}
		}
		if m.Now > 15*60*20 {
			t.Fatal("no end after 15 minutes")
		}
	}
	if m.Now < 2*60*20 || m.Kills[0] == 0 || m.Kills[1] == 0 {
		t.Errorf("it ended at tick %d, with %v kills", m.Now, m.Kills)
	}
}

func TestAHeroWalksRoundTheForestAndStopsAtItsEdge(t *testing.T) {
	m := newMatch(t, 1, instep.Present)
	m.Waves = false
	hero := m.Units.Get(1)
	m.run(200, orderAt(xy(38, 21)))
	if hero.Pos != xy(38, 21) {
		t.Errorf("it is at %v", hero.Pos)
	}
	m.run(200, orderAt(xy(45, 16)))
	if !hero.Arrived || !within(hero.Pos, xy(45, 16), 3*fixed.One) {
		t.Errorf("sent into the trees, it is at %v; at rest: %v", hero.Pos, hero.Arrived)
	}
}

func TestMinionsKeepToTheirLanes(t *testing.T) {
	m := newMatch(t, 1, instep.Present)
	for lane := range uint8(lanes) {
		for p := base; !within(p, mirror(1, base), fixed.One); {
			next := m.Field.along(0, lane, p)
			p = p.Add(next.Sub(p).Unit().Scale(fixed.Half))
			if off := p.Y - fixed.Int(8+24*int64(lane)); (p.X-width/2).Abs() < 22*fixed.One && off.Abs() > 9*fixed.One {
				t.Fatalf("lane %d passes %v", lane, p)
			}
		}
	}
}

func TestABlastLandsAfterItsWindUpAndCanBeDodged(t *testing.T) {
	for _, dodge := range []bool{false, true} {
		m := newMatch(t, 1, instep.Present)
		m.Waves = false
		caster, victim := m.put(0, 52, 32), m.put(1, 60, 32)
		if dodge {
			victim.Goal = xy(70, 32)
		}
		blast := orderAt(victim.Pos)
		blast.Blast = true
		m.run(blastWindUp, blast, orderAt(xy(40, 32)))
		if victim.Health != kinds[Hero].health || caster.Pos != xy(52, 32) {
			t.Fatalf("during the wind-up, the victim has %d health and the caster is at %v", victim.Health, caster.Pos)
		}
		m.run(2*blastWindUp, blast) // this one is too soon
		if lost := kinds[Hero].health - victim.Health; dodge && lost != 0 || !dodge && lost != blastDamage {
			t.Errorf("dodging %v, it lost %d", dodge, lost)
		}
	}
}

func TestABotPlaysOnlyWhileThePlayerIsAway(t *testing.T) {
	m := newMatch(t, 1, instep.Present)
	hero := m.Units.Get(1)
	home := hero.Pos
	m.run(15)
	stayed := hero.Pos == home
	m.frame.Seats[0] = instep.Away
	m.run(60)
	left := hero.Bot && !within(hero.Pos, home, sight)
	m.frame.Seats[0] = instep.Present
	m.run(100, orderAt(home))
	if !stayed || !left || hero.Bot || !within(hero.Pos, home, fixed.One) {
		t.Errorf("stayed %v, left %v, and is now at %v", stayed, left, hero.Pos)
	}
}

func TestAFallenTowerFreesItsGround(t *testing.T) {
	m := newMatch(t, 1, instep.Present)
	tower := m.Units.Get(Heroes + 2)
	site := tower.Pos
	before := m.Field.Map.With(&m.Towers)
	blocked := !before.Clear(site, site)
	tower.Health = 0
	m.run(1)
	if after := m.Field.Map.With(&m.Towers); !blocked || !after.Clear(site, site) {
		t.Errorf("blocked before: %v", blocked)
	}
}

func TestATeamSharesItsSightAndTreesBlockIt(t *testing.T) {
	m := newMatch(t, 1, instep.Present)
	m.put(2, 56, 20)
	m.put(1, 56, 30).Goal = xy(1, 1) // along the river from seat 2
	m.put(3, 64, 12)                 // as near, but behind trees
	behind := instep.Event{Kind: EventBlast, At: flat(xy(64, 12))}
	if revealEvent(&m.State, behind, 0) || !revealEvent(&m.State, behind, 5) || !revealEvent(&m.State, behind, instep.NoSeat) {
		t.Error("a blast behind the trees is told to the wrong seats")
	}
	reveal(&m.State, 0)
	if seen := m.Units.Get(2); seen == nil || seen.Goal != (fixed.Vec2{}) || m.Units.Get(4) != nil || m.Units.Len() != 5+1+14 {
		t.Errorf("the view has %v", m.Units)
	}
}

func TestDeterministic(t *testing.T) { insteptest.Deterministic(t, Game) }

func TestItPlaysInEveryMode(t *testing.T) {
	for mode := range instep.StateSync + 1 {
		network := insteptest.Network{RTT: 80 * time.Millisecond}
		report, err := insteptest.Run(Game, insteptest.Scenario{Mode: &mode, Players: 2, Seats: Heroes, Duration: 16 * time.Second, Network: network})
		if err != nil || !report.Agree || len(report.Desyncs) > 0 {
			t.Errorf("%v: %v\n%v", mode, err, report)
		}
	}
}

func TestAStepDoesNotAllocate(t *testing.T) {
	m := newMatch(t, 1, instep.Empty)
	m.run(60)
	if allocations := testing.AllocsPerRun(50, func() { m.run(1) }); allocations > 0 {
		t.Errorf("%v allocations a tick", allocations)
	}
}
