package recipes

import (
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/fixed"
	"github.com/instep/instep/insteptest"
)

const second = time.Second

// play runs a match on a bad network, and returns the last final state that seat 0 had.
func play[S, I any](t *testing.T, game instep.Game[S, I], s insteptest.Scenario, frame func(time.Duration, *client.Client[S, I]) I) (last S) {
	t.Helper()
	s.Network = insteptest.Network{RTT: 100 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05}
	report, err := insteptest.Play(game, s, func(now time.Duration, c *client.Client[S, I]) I {
		if state, _ := c.Confirmed(); state != nil && c.Seat() == 0 {
			last = *state
		}
		return frame(now, c)
	})
	if err != nil || !report.Agree {
		t.Fatal(err, report)
	}
	return last
}

func eachMode(t *testing.T, test func(t *testing.T, mode *instep.Mode)) {
	for _, mode := range []instep.Mode{instep.Rollback, instep.Lockstep, instep.FrameSync, instep.StateSync} {
		t.Run(mode.String(), func(t *testing.T) { test(t, &mode) })
	}
}

func TestEachGameIsDeterministic(t *testing.T) {
	for _, game := range []instep.AnyGame{Teams, Takeover, HeroPick, Mouse, Couch} {
		insteptest.Deterministic(t, game)
	}
}

// Seat 0 stays at its base, while its teammate walks to the other team's.
func TestTeamsShareWhatTheySee(t *testing.T) {
	var own, enemies []int // how many scouts seat 0 sees, each time that it changes
	play(t, Teams, insteptest.Scenario{Duration: 8 * second}, func(now time.Duration, c *client.Client[TeamState, TeamInput]) (in TeamInput) {
		s, seat := c.View(), c.Seat()
		if now < 2*second {
			return in
		}
		var friends, others int
		for _, scout := range s.Scouts.All() {
			if s.TeamOf[scout.Owner] == s.TeamOf[seat] {
				friends++
			} else {
				others++
			}
		}
		if seat == 0 {
			own, enemies = slices.Compact(append(own, friends)), slices.Compact(append(enemies, others))
		} else if s.TeamOf[seat] == s.TeamOf[0] && others == 0 {
			in.Walk = 3 - 2*int8(s.TeamOf[seat])
		}
		return in
	})
	if !slices.Equal(own, []int{2}) || !slices.Equal(enemies, []int{0, 2}) {
		t.Errorf("seat 0 saw %v of its team and %v of the other; want [2], and [0 2]", own, enemies)
	}
}

func TestTeamsFillTheSmallerTeam(t *testing.T) {
	// Seats 0 and 2 make up team 1. Seat 1 leaves team 2, so seat 3 is the only one in it.
	faults := []insteptest.Fault{
		{At: second, Kind: "join", Seat: 1}, {At: 2 * second, Kind: "join", Seat: 2},
		{At: 3 * second, Kind: "leave", Seat: 1}, {At: 4 * second, Kind: "join", Seat: 3},
	}
	last := play(t, Teams, insteptest.Scenario{Duration: 6 * second, Faults: faults}, func(time.Duration, *client.Client[TeamState, TeamInput]) (in TeamInput) { return in })
	if want := [4]uint8{1, 0, 1, 2}; last.TeamOf != want {
		t.Errorf("the teams are %v, want %v", last.TeamOf, want)
	}
}

// The players never move, so only the bot can score.
func TestTakeoverPlaysWhileThePlayerIsGone(t *testing.T) {
	eachMode(t, func(t *testing.T, mode *instep.Mode) {
		faults := []insteptest.Fault{{At: 3 * second, Kind: "cut", Seat: 1, For: 15 * second}, {At: 25 * second, Kind: "leave", Seat: 1}}
		var isBot []bool    // each time that it changes
		var scores []uint32 // at those times
		last := play(t, Takeover, insteptest.Scenario{Mode: mode, Duration: 30 * second, Faults: faults}, func(now time.Duration, c *client.Client[RaceState, RaceInput]) (in RaceInput) {
			s, _ := c.Confirmed()
			if r := s.Runners[1]; c.Seat() == 0 && now > 2*second && (isBot == nil || isBot[len(isBot)-1] != r.IsBot) {
				isBot, scores = append(isBot, r.IsBot), append(scores, r.Score)
			}
			return in
		})
		if !slices.Equal(isBot, []bool{false, true, false, true}) {
			t.Fatalf("IsBot was %v, want the player, the bot, the player and the bot", isBot)
		}
		// The bot may score in the very tick in which it takes over.
		if end := last.Runners[1].Score; scores[2] < scores[1]+3 || scores[3] > scores[2]+1 || end < scores[3]+3 {
			t.Errorf("the scores were %v and then %d, want them to rise only while the bot plays", scores, end)
		}
	})
}

// Seats 0 and 1 want one hero. Seat 2 picks while its link is down. Seat 3 asks for a hero that does not exist.
func TestHeroPickGivesEachSeatItsOwnHero(t *testing.T) {
	eachMode(t, func(t *testing.T, mode *instep.Mode) {
		faults := []insteptest.Fault{{At: second, Kind: "cut", Seat: 2, For: 5 * second}}
		var picked [4]bool
		last := play(t, HeroPick, insteptest.Scenario{Mode: mode, Duration: 12 * second, Faults: faults}, func(now time.Duration, c *client.Client[PickState, PickInput]) (in PickInput) {
			if s, tick := c.Confirmed(); s.Playing != (tick >= pickEnds) {
				t.Fatalf("at tick %d, Playing is %v", tick, s.Playing)
			}
			if seat := c.Seat(); now > 2*second && !picked[seat] {
				picked[seat], in.Pick = true, []uint8{[]uint8{5, 5, 7, 200}[seat]}
			}
			return in
		})
		if last.HeroOf != [4]uint8{5, 1, 7, 2} && last.HeroOf != [4]uint8{1, 5, 7, 2} {
			t.Errorf("the heroes are %v", last.HeroOf)
		}
	})
}

func TestHeroPickEndsWhenAllHavePicked(t *testing.T) {
	var picked [4]bool
	last := play(t, HeroPick, insteptest.Scenario{Duration: 3 * second}, func(_ time.Duration, c *client.Client[PickState, PickInput]) (in PickInput) {
		if seat := c.Seat(); !picked[seat] {
			picked[seat], in.Pick = true, []uint8{8 - uint8(seat)}
		}
		return in
	})
	if want := (PickState{HeroOf: [4]uint8{8, 7, 6, 5}, Playing: true}); last != want {
		t.Errorf("the state is %+v, want %+v", last, want)
	}
}

func TestMouseLosesNoMovementAndNoClick(t *testing.T) {
	eachMode(t, func(t *testing.T, mode *instep.Mode) {
		for _, fps := range []int{20, 144} {
			want, frames := Gunner{}, int64(0)
			last := play(t, Mouse, insteptest.Scenario{Mode: mode, FPS: fps, Duration: 8 * second}, func(now time.Duration, c *client.Client[MouseState, MouseInput]) (in MouseInput) {
				if c.Seat() != 0 || now < second || now > 5*second {
					return in
				}
				frames++
				in.Turn = int16(frames%41*7 - 150)
				want.Facing += fixed.Angle(in.Turn) * turnPerCount
				if frames%15 == 0 {
					in.Click = Click{Down: true, At: fixed.Vec2{X: fixed.Ratio(frames, 7), Y: -fixed.One}}
					want.Target, want.Shots = in.Click.At, want.Shots+1
				}
				return in
			})
			if last.Gunners[0] != want || want.Shots == 0 {
				t.Errorf("at %d frames a second the gunner is %+v, want %+v", fps, last.Gunners[0], want)
			}
		}
	})
}

// The two players of seat 0 walk apart. One jumps twice as often, and at times both jump in one frame.
func TestCouchKeepsTwoPlayersApart(t *testing.T) {
	eachMode(t, func(t *testing.T, mode *instep.Mode) {
		frames := 0
		last := play(t, Couch, insteptest.Scenario{Mode: mode, Duration: 6 * second}, func(now time.Duration, c *client.Client[CouchState, CouchInput]) (in CouchInput) {
			if c.Seat() != 0 || now < second || frames == 120 {
				return in
			}
			frames++
			return CouchInput{Pads: [2]Pad{{Walk: -1, Jump: frames%10 == 0}, {Walk: 1, Jump: frames%20 == 0}}}
		})
		if a, b := last.Jumpers[0][0], last.Jumpers[0][1]; a.X >= 0 || b.X != -a.X || a.Jumps != 12 || b.Jumps != 6 {
			t.Errorf("the players are %+v and %+v, want them on opposite sides with 12 and 6 jumps", a, b)
		}
	})
}
