package player

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	// outage is a silence that no margin should cover, so it teaches the clocks nothing.
	outage = 350 * time.Millisecond
	// maxRise is how much one sample may raise a margin.
	maxRise = 250 * time.Millisecond
	// longFrame is a gap between Updates that is a hitch and not the frame rate.
	longFrame = 250 * time.Millisecond
	// maxReckon is how far StateSync draws beyond its newest state.
	maxReckon = 250 * time.Millisecond
)

// An instant is what a picture shows, in match time. The two differ only in StateSync.
type instant struct{ own, others time.Duration }

// clocks are a client's two places in match time. The input clock runs ahead of
// the server's by enough for inputs to arrive in time. The playout runs behind it
// by enough for the server's data to arrive in time.
type clocks struct {
	sync    clock.Sync
	updated time.Duration
	frame   time.Duration // the usual time between Updates
	elapsed time.Duration // the last one
	calmAt  time.Duration // arrivals before this are the backlog of an outage

	input   time.Duration
	placed  bool // input has been set on this connection
	transit clock.Peak
	trusted instep.Tick   // the first input that was not held up by an outage
	slowest time.Duration // of the seats' round trips, in Lockstep

	playout clock.Playout
	edge    instep.Tick // the newest tick that had come at the last look
}

func (c *clocks) tick(now time.Duration) (elapsed time.Duration) {
	c.elapsed, c.updated = now-c.updated, now
	if c.frame == 0 {
		c.frame = min(c.elapsed, longFrame)
	}
	c.frame += (min(c.elapsed, longFrame) - c.frame) / 16
	return c.elapsed
}

// timed reports whether the match has started and its time is known.
func (p *Player) timed() bool { return p.started && p.clocks.sync.Known() }

func (p *Player) matchTime() time.Duration { return p.clocks.sync.Match(p.now, p.conn.RTT) }

func (p *Player) takeTiming(m *wire.Timing, rtt time.Duration) {
	c := &p.clocks
	if rtt == 0 && !c.sync.Known() {
		rtt = p.conn.RTT
	}
	c.sync.Observe(p.now, rtt, m.Reading)
	c.slowest, p.audit.checked = m.Slowest, max(p.audit.checked, m.Checked)
	if sent := p.inputs.at(m.Input); sent != nil && m.Input >= c.trusted {
		c.transit.Add(p.now, min(sent.ahead-m.Early, p.transit()+maxRise))
	}
}

// backInTouch notes that a connection works again after an outage.
func (p *Player) backInTouch() {
	p.stats.RecoveredFrom = match.FromLog
	if p.welcome.Mode == instep.StateSync {
		p.stats.RecoveredFrom = match.FromServer
	}
	p.settleDown()
}

// settleDown keeps the backlog that follows an outage out of the clocks' margins.
func (p *Player) settleDown() {
	p.clocks.trusted, p.clocks.calmAt = p.inputs.next, p.now+p.conn.RTT+outage
}

// arrived lets the playout learn from how late new data has come.
func (p *Player) arrived() {
	c, edge := &p.clocks, p.follower.edge()
	if edge > c.edge && p.timed() && p.now >= c.calmAt {
		now := p.matchTime()
		c.playout.Arrived(p.now, now, max(p.rate.At(c.edge), now-p.lateness()-maxRise))
	}
	c.edge = edge
}

// transit returns how long an input may take to reach the server.
func (p *Player) transit() time.Duration {
	return p.clocks.transit.Get(p.conn.RTT*3/4 + min(p.rate.At(2), 100*time.Millisecond))
}

// lateness returns how far the newest data may lag the match clock.
func (p *Player) lateness() time.Duration {
	return p.clocks.playout.Delay(p.conn.RTT*3/4 + p.interval() + min(p.interval(), 100*time.Millisecond))
}

// interval returns the time between the server's reports.
func (p *Player) interval() time.Duration {
	if p.welcome.Mode == instep.StateSync {
		return p.rate.At(instep.Tick((int(p.rate) + p.welcome.StateRate - 1) / p.welcome.StateRate))
	}
	return p.rate.At(1)
}

// margin returns the time to spare that a deadline gets beyond the worst delay seen.
// Missing one that would stall the picture is worth more of it.
func (p *Player) margin(stalls bool) time.Duration {
	margin := 4*time.Millisecond + p.conn.Jitter/2
	if stalls && p.conn.Loss > link.Lossy {
		margin += min(p.rate.At(1), link.RepeatAfter) // for one more loss in a row
	}
	return margin
}

// lead returns how far the input clock should run ahead of the server's. A
// tick's input is sampled when that clock passes the tick before.
func (p *Player) lead() time.Duration {
	lead := p.transit() + p.margin(p.welcome.Mode == instep.Lockstep) + p.clocks.frame
	if p.welcome.Mode == instep.Lockstep {
		lead += max(0, p.clocks.slowest-p.conn.RTT) // so that all seats have one input delay
	}
	if !p.predicts() {
		lead = max(lead, p.rate.At(instep.Tick(p.InputDelay)))
	}
	return min(max(lead, time.Millisecond), wire.MaxAhead*7/8) - p.rate.At(1)
}

// steer moves both clocks on, and returns the time that the picture should show.
func (p *Player) steer(elapsed time.Duration) instant {
	c, edge := &p.clocks, p.rate.At(p.follower.edge())
	if p.welcome.Mode == instep.StateSync && !p.atEnd() {
		edge += maxReckon
	}
	switch {
	case p.atEnd() && (p.ending.outcome != nil || !p.timed()):
		c.playout.Advance(elapsed, edge, edge, 0)
	case p.timed():
		now, margin := p.matchTime(), p.margin(!p.predicts())
		p.stats.Buffer = p.lateness() + margin
		if p.InterpDelay > 0 && p.welcome.Mode == instep.StateSync {
			p.stats.Buffer = p.conn.RTT/2 + p.InterpDelay
		}
		c.playout.Advance(elapsed, now-p.stats.Buffer, edge, margin*3/4)
	}
	if p.timed() && !p.spectating() {
		p.steerInput(elapsed)
	}
	want := instant{own: c.playout.At, others: c.playout.At}
	if p.predicts() && c.placed {
		want.own = min(c.input-p.rate.At(instep.Tick(p.InputDelay)), want.own+p.welcome.MaxPrediction)
	}
	want.own, want.others = max(want.own, p.picture.shown.own), max(want.others, p.picture.shown.others)
	return want
}

// atEnd reports whether the match's last tick has come.
func (p *Player) atEnd() bool { return p.welcome.Length > 0 && p.follower.edge() >= p.welcome.Length }

func (p *Player) steerInput(elapsed time.Duration) {
	c := &p.clocks
	p.stats.Lead = p.lead()
	now, halted := p.matchTime(), !c.sync.Running() || p.conn.Quiet(p.now)
	if most := p.rate.At(p.follower.edge()) + p.lateness() + maxRise; p.welcome.Mode == instep.Lockstep && now > most {
		now, halted = most, true // the match is probably waiting for this seat
	}
	target := now + p.stats.Lead
	leap := 50 * time.Millisecond
	if p.predicts() {
		leap = 250 * time.Millisecond // this clock is the picture's too
	}
	switch next := clock.Steer(c.input, elapsed, target, leap); {
	case !c.placed:
		c.input, c.placed = target, true
	case halted || elapsed > longFrame:
		c.input = max(c.input, min(next, target))
	default:
		c.input = next
	}
}
