package clock

import (
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/instep/instep"
)

const ms = time.Millisecond

func TestTicksAndTimesAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, tick := Rate(rapid.IntRange(1, 120).Draw(t, "rate")), instep.Tick(rapid.Int64Range(-1000, 1<<32).Draw(t, "tick"))
		at := r.At(tick)
		got := [...]instep.Tick{r.Floor(at - 1), r.Floor(at), r.Ceil(at), r.Ceil(at + 1)}
		if got != [...]instep.Tick{tick - 1, tick, tick, tick + 1} || r.Ticks(at) != float64(tick) || r.At(tick+instep.Tick(r))-at != time.Second {
			t.Fatalf("tick %d is at %v, and around that are %v", tick, at, got)
		}
	})
}

// The client's clock is 200 ppm fast, and each way takes 30 to 70 ms.
func TestDriftingClockIsSteeredGentlyForAnHour(t *testing.T) {
	const frame = 50 * ms
	r := rand.New(rand.NewPCG(1, 2))
	local := func(t time.Duration) time.Duration { return 1234*time.Second + t + t/5000 }
	var s Sync
	var at time.Duration
	for now := time.Second; now < time.Hour; now += frame {
		if now%(250*ms) == 0 {
			up, down := 30*ms+time.Duration(r.Int64N(int64(40*ms))), 30*ms+time.Duration(r.Int64N(int64(40*ms)))
			s.Observe(local(now), up+down, Reading{Steady: now - down + time.Minute, Match: now - down, Running: true})
		}
		before := at
		at = Steer(at, local(now)-local(now-frame), s.Match(local(now), 100*ms), 500*ms)
		if now > 10*time.Second && ((at-now).Abs() > 10*ms || (at-before-frame).Abs() > frame/20) {
			t.Fatalf("at %v the clock is off by %v, after a step of %v", now, at-now, at-before)
		}
	}
}

func TestMatchTimeRunsOnOnlySoFar(t *testing.T) {
	var s Sync
	s.Observe(0, 0, Reading{})
	if s.Known() {
		t.Error("known without a round trip")
	}
	s.Observe(time.Second, 100*ms, Reading{Steady: 5 * time.Second, Match: 2 * time.Second, Running: true})
	for now, want := range map[time.Duration]time.Duration{time.Second: 2050 * ms, 1500 * ms: 2550 * ms, time.Minute: 3100 * ms} {
		if got := s.Match(now, 100*ms); got != want {
			t.Errorf("running, at %v: %v, want %v", now, got, want)
		}
	}
	s.Observe(2*time.Second, 100*ms, Reading{Steady: 6 * time.Second, Match: 3 * time.Second})
	s.Observe(2*time.Second, 0, Reading{Steady: 5900 * ms, Match: 2900 * ms, Running: true}) // overtaken
	if got := s.Match(time.Minute, 100*ms); s.Running() || got != 3050*ms {
		t.Errorf("halted: %v", got)
	}
}

func TestPeakForgetsASpikeButNotAHabit(t *testing.T) {
	for every, want := range map[int]time.Duration{100: 10 * ms, 6: 90 * ms} {
		var p Peak
		if p.Get(time.Hour) != time.Hour {
			t.Error("no guess before a sample")
		}
		for second := range 17 {
			p.Add(time.Duration(second)*time.Second, 10*ms)
			if second%every == 0 {
				p.Add(time.Duration(second)*time.Second, 90*ms)
			}
		}
		if got := p.Get(time.Hour); got != want {
			t.Errorf("a spike every %d s: %v, want %v", every, got, want)
		}
	}
}

func TestSteerNeverGoesBackOrOvershoots(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		elapsed := time.Duration(rapid.IntRange(0, 2000).Draw(t, "elapsed")) * ms
		off := time.Duration(rapid.IntRange(-5000, 5000).Draw(t, "off")) * ms
		got := Steer(0, elapsed, elapsed+off, time.Second)
		if got < elapsed/2 || got < elapsed+min(off, 0) || got > elapsed+max(off, 0) || off <= time.Second && got > elapsed*6/5 {
			t.Fatalf("moved by %v", got)
		}
	})
}

func TestPlayoutSlowsStopsAndDrains(t *testing.T) {
	const frame, delay = 10 * ms, 100 * ms
	var p Playout
	slowed := false
	for now := time.Second; now < 10*time.Second; now += frame {
		edge := now
		if now > 2*time.Second && now < 2300*ms {
			edge = 2 * time.Second
		}
		before := p.At
		p.Advance(frame, now-delay, edge, 30*ms)
		if p.At < before || p.At > edge || before > 0 && p.At-before > frame*6/5 {
			t.Fatalf("at %v it went from %v to %v, with data up to %v", now, before, p.At, edge)
		}
		slowed = slowed || p.At < edge && p.At-before <= frame*2/3
	}
	if behind := 10*time.Second - frame - p.At; !slowed || (behind-delay).Abs() > ms {
		t.Errorf("slowed: %v; it ends %v behind", slowed, behind)
	}
}
