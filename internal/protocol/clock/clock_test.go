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
		at = quickly.steer(at, local(now)-local(now-frame), s.Match(local(now), 100*ms))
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

// feed gives a delay 30 samples a second for a time, and returns the time after that.
func feed(d *delay, from, length time.Duration, sample func(now time.Duration) time.Duration) time.Duration {
	for now := from; now < from+length; now += time.Second / 30 {
		d.add(now, sample(now))
	}
	return from + length
}

func TestADelayCoversWhatIsWorthItsPrice(t *testing.T) {
	for _, c := range []struct {
		every, by, want time.Duration // a sample is slower by some time, once in every
		price           price
	}{
		{time.Second, 30 * ms, 50 * ms, price{late: 3 * ms}},
		{5 * time.Second, 30 * ms, 20 * ms, price{late: 3 * ms}},
		{5 * time.Second, 30 * ms, 50 * ms, price{late: 12 * ms}},
		{10 * time.Second, 200 * ms, 20 * ms, price{late: 12 * ms, stall: 20 * ms, grace: 100 * ms}},
		{time.Second, 200 * ms, 120 * ms, price{late: ms, stall: 20 * ms, grace: 100 * ms}},
	} {
		d := delay{price: c.price}
		feed(&d, 0, time.Minute, func(now time.Duration) time.Duration {
			if now%c.every < time.Second/30 {
				return 20*ms + c.by
			}
			return 20 * ms
		})
		if got := d.get(time.Hour); (got - c.want).Abs() > ms {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestADelayFollowsANewLevelWithinASecondAndThenForgetsIt(t *testing.T) {
	d := delay{price: price{late: 100 * ms}}
	if d.get(time.Hour) != time.Hour {
		t.Error("no guess before a sample")
	}
	var now time.Duration
	for _, level := range []time.Duration{40 * ms, 750 * ms, 40 * ms, 100 * ms, 40 * ms} {
		for _, length := range []time.Duration{1100 * ms, 2 * time.Second} {
			now = feed(&d, now, length, func(time.Duration) time.Duration { return level })
			if got := d.get(0); got < level || length > 1100*ms && got > level+10*ms {
				t.Errorf("at %v the link takes %v, and the estimate is %v", now, level, got)
			}
		}
	}
}

// A client's first frame takes no time, and its first input may be a lucky one.
func TestALowFirstSampleLeavesNoMargin(t *testing.T) {
	d := delay{price: price{late: 3 * ms}}
	d.add(0, 0)
	feed(&d, 0, 2*time.Second, func(time.Duration) time.Duration { return 17 * ms })
	if got := d.get(0); got != 17*ms {
		t.Errorf("all later samples took 17 ms, and the estimate is %v", got)
	}
}

// A low price must not make the end of a slow spell look like a chance to wait for less than anything takes.
func TestADelayCoversACalmLinkWhateverCameBefore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := delay{price: price{late: rapid.SampledFrom([]time.Duration{ms / 2, 2 * ms, 12 * ms}).Draw(t, "price")}}
		var now time.Duration
		for _, level := range rapid.SliceOfN(rapid.Int64Range(40, 2000), 1, 5).Draw(t, "levels") {
			length := time.Duration(rapid.Int64Range(100, 4000).Draw(t, "length")) * ms
			now = feed(&d, now, length, func(time.Duration) time.Duration { return time.Duration(level) * ms })
		}
		for range 20 {
			now = feed(&d, now, time.Second, func(time.Duration) time.Duration { return 40 * ms })
			if got := d.get(0); got < 40*ms {
				t.Fatalf("at %v every sample takes 40 ms, and the estimate is %v", now, got)
			}
		}
	})
}

func TestSteeringNeverGoesBackOrOvershoots(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.SampledFrom([]steering{gently, quickly}).Draw(t, "steering")
		elapsed := time.Duration(rapid.IntRange(0, 2000).Draw(t, "elapsed")) * ms
		off := time.Duration(rapid.IntRange(-5000, 5000).Draw(t, "off")) * ms
		got := s.steer(0, elapsed, elapsed+off)
		if got < elapsed/2 || got < elapsed+min(off, 0) || got > elapsed+max(off, 0) || off <= s.leap && got > 2*elapsed {
			t.Fatalf("moved by %v", got)
		}
	})
}

func TestThePlayoutReckonsStopsAndCatchesUp(t *testing.T) {
	const frame, buffer = 10 * ms, 30 * ms
	var p playout
	var furthest time.Duration
	for now := time.Second; now < 3*time.Second; now += frame {
		edge := now
		if now > 2*time.Second && now < 2300*ms {
			edge = 2 * time.Second
		}
		before := p.at
		p.advance(frame, now-buffer, edge, logReckon)
		if p.at < before || before > 0 && p.at-before > 2*frame {
			t.Fatalf("at %v it went from %v to %v", now, before, p.at)
		}
		furthest = max(furthest, p.at-edge)
	}
	if behind := 3*time.Second - frame - p.at; furthest != logReckon || behind > buffer+10*ms {
		t.Errorf("it ran %v past its data, and ends %v behind", furthest, behind)
	}
}
