package main

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
)

// pacing writes the calls that a pacer gets on a link that keeps changing, in each mode
// and with each lean, and after each frame what it made of them.
func pacing(s *sheet) {
	for round := range 12 {
		settings := clock.Settings{
			Rate: clock.Rate([]int{30, 60, 10}[s.IntN(3)]), Mode: instep.Mode(round % 4), Spectating: round%5 == 4, StateRate: 10,
			MaxPrediction: 750 * time.Millisecond, Lean: clock.Lean(round % 3), InputDelay: instep.Tick(s.IntN(2) * 2),
			InterpDelay: time.Duration(round/8) * 150 * time.Millisecond, SendRate: s.IntN(2) * 20,
		}
		paceOne(s, settings)
	}
}

func paceOne(s *sheet, c clock.Settings) {
	const ms, frames = time.Millisecond, 1500
	upTo := func(d time.Duration) time.Duration { return time.Duration(s.Int64N(int64(d) + 1)) }
	p := clock.NewPacer(0)
	restart := func() {
		p.Restart(c)
		s.put("restart", c.Rate, c.Mode, bit(c.Spectating), bit(c.Predicts()), c.StateRate, c.MaxPrediction, c.Lean, c.InputDelay, c.InterpDelay, c.SendRate)
	}
	s.put("new")
	restart()
	var now, way, jitter time.Duration
	g := clock.Progress{Started: true}
	for frame := range frames {
		now += 15*ms + upTo(10*ms) + time.Duration(s.IntN(300)/299)*400*ms
		if frame%150 == 0 {
			way, jitter = upTo(60*ms)+time.Duration(s.IntN(5)/4)*700*ms, upTo(40*ms)
			lost := s.IntN(2) * 50 // in thousandths
			p.Link = clock.Link{RTT: 2 * way, Jitter: jitter / 3, Loss: float64(lost) / 1000}
			s.put("link", p.Link.RTT, p.Link.Jitter, lost)
		}
		g.Paused, g.Quiet, g.Decided = frame%500 > 480, frame%400 > 385, frame > frames-20
		if frame == frames-40 {
			g.Last = g.Edge + 3
		}
		switch frame {
		case 400:
			p.IgnoreBacklog(now, g.Edge+5)
			s.put("backlog", now, g.Edge+5)
		case 900:
			restart()
			p.Rewind(g.Edge)
			s.put("rewind", g.Edge)
		}
		if down := way + upTo(jitter); !g.Quiet && frame%8 == 0 {
			rtt, slowest := time.Duration(min(s.IntN(6), 1))*(down+way+upTo(jitter)), upTo(200*ms)
			r := clock.Reading{Steady: now - down + now/1000, Match: now - down, Running: !g.Paused}
			transit, offset := way+upTo(jitter)+time.Duration(s.IntN(10)/9)*upTo(300*ms), p.Offset()+upTo(ms)
			p.Observe(now, rtt, r, slowest)
			p.InputArrived(now, g.Edge+1, transit, offset)
			s.put("timing", now, rtt, r.Steady, r.Match, bit(r.Running), slowest, g.Edge+1, transit, offset)
		} else if !g.Quiet {
			g.Edge = max(g.Edge, c.Rate.Floor(now-down))
			p.Arrived(now, g.Edge)
			s.put("arrived", now, g.Edge)
		}
		p.BeginFrame(now)
		own, others := p.Steer(now, g)
		input, placed := p.Input()
		s.put("frame", now, g.Edge, g.Last, bit(g.Decided), bit(g.Paused), bit(g.Quiet), own, others, input*time.Duration(bit(placed)), p.Lead(), p.Buffer())
	}
}

func bit(on bool) int {
	if on {
		return 1
	}
	return 0
}
