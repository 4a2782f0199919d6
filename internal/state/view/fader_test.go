package view

import (
	"testing"
	"time"

	"github.com/instep/instep/fixed"
	"github.com/instep/instep/internal/state/schema"
)

func corrected(before, after *schema.State) *Fader {
	f := New(plan).NewFader()
	f.Correct(before, after, plan.New(), 4)
	return f
}

func draw(f *Fader, raw *schema.State, ms time.Duration) *schema.State {
	picture := plan.New()
	plan.Copy(picture, raw)
	f.Apply(picture, ms*time.Millisecond)
	return picture
}

func TestFadeIsEvenAndEnds(t *testing.T) {
	f := corrected(table(at(0, 100)), table(at(0, 0)))
	wantX(t, draw(f, table(at(0, 0)), 0), 100)
	wantX(t, draw(f, table(at(0, 1)), 25), 76)
	wantX(t, draw(f, table(at(0, 2)), 50), 27)
	wantX(t, draw(f, table(at(0, 3)), 25), 3)
	if len(f.now.fades) > 0 {
		t.Error("still fading")
	}
}

func TestCorrectionsJoinAndKeepTheirOwnDeadlines(t *testing.T) {
	raw := table(at(0, 0), at(1, 0))
	f := corrected(table(at(0, 100), at(1, 100)), raw)
	wantX(t, draw(f, raw, 50), 50, 50)
	again := table(at(0, 0), at(1, -30))
	f.Correct(raw, again, raw, 4)
	wantX(t, draw(f, again, 0), 50, 50)
	wantX(t, draw(f, again, 88), 0, 10) // its error was 80% of the largest, so it takes 176 ms
	f.Reset()
	wantX(t, draw(f, again, 0), 0, -30)
}

func TestSnapDropsTheError(t *testing.T) {
	respawned := at(0, 500)
	respawned.Life = 1
	f := corrected(table(at(0, 10), at(1, 10)), table(at(0, 0), at(1, 0)))
	wantX(t, draw(f, table(respawned, at(1, 0)), 50), 500, 5)
	wantX(t, draw(corrected(table(at(0, 0)), table(respawned)), table(respawned), 0), 500)
}

func TestErrorsFollowTheirRows(t *testing.T) {
	for name, first := range map[string]unit{"seen": at(1, 500), "unseen": gone} {
		t.Run("another's spawn came first, "+name, func(t *testing.T) {
			after := table(first, at(0, 2), at(0, 104))
			picture := draw(corrected(table(at(0, 0), at(0, 100)), after), after, 50)
			in(picture).Units.Remove(1)
			wantX(t, picture, 1, 102)
		})
	}
	t.Run("one row cancelled and another added", func(t *testing.T) {
		after := table(gone, at(0, 102), at(0, 500))
		wantX(t, draw(corrected(table(at(0, 0), at(0, 100)), after), after, 50), 101, 500)
	})
	t.Run("a slice closes up", func(t *testing.T) {
		f := corrected(list(at(0, 8), at(0, 104), at(0, 200)), list(at(0, 0), at(0, 100), at(0, 200)))
		wantX(t, draw(f, list(at(0, 100), at(0, 200)), 50), 102, 200)
	})
}

func TestTurnsFadeTheShortWay(t *testing.T) {
	facing := func(degrees int64) *schema.State { return list(unit{Facing: fixed.Degrees(fixed.Int(degrees))}) }
	picture := draw(corrected(facing(350), facing(10)), facing(10), 50)
	if off := int32(in(picture).List[0].Facing); off < -2 || off > 2 {
		t.Errorf("facing %v, want 0", in(picture).List[0].Facing)
	}
	f := corrected(turned(yaw(350)), turned(yaw(10)))
	wantYaw(t, draw(f, turned(yaw(10)), 0), 350)
	wantYaw(t, draw(f, turned(yaw(40)), 50), 30)
}

func TestFadeBetweenFarCornersStaysBetweenThem(t *testing.T) {
	after := table(at(0, -2e9))
	f := corrected(table(at(0, 2e9)), after)
	if x := in(draw(f, after, 50)).Units.Get(1).Pos.X; x <= fixed.Int(-2e9) || x > 0 {
		t.Errorf("drawn at %v", x)
	}
}
