package player

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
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

// A pacer keeps a client's two places in match time. The input clock runs ahead of
// the server's by enough for inputs to arrive in time. The playout runs behind it
// by enough for the server's data to arrive in time.
type pacer struct {
	match    *matchInfo
	options  Options
	link     *link.Quality // of the latest connection
	measured link.Quality  // the last that had a round trip, for Stats

	sync    clock.Sync
	updated time.Duration
	frame   time.Duration // the usual time between Updates
	elapsed time.Duration // the last one
	calmAt  time.Duration // arrivals before this are the backlog of an outage

	input    time.Duration
	placed   bool // input has been set on this connection
	lead     time.Duration
	transits clock.Peak
	trusted  instep.Tick   // the first input that was not held up by an outage
	slowest  time.Duration // of the seats' round trips, in Lockstep

	playout clock.Playout
	buffer  time.Duration
	edge    instep.Tick // the newest tick that had come at the last look
}

// progress is what a pacer needs to know of the rest of a Player, in each Update.
type progress struct {
	edge    instep.Tick // the newest tick that the server has told of
	shown   instant
	timed   bool // the match has started and its time is known
	decided bool // the outcome is known
	quiet   bool // the server has been silent for long
}

// tick begins an Update.
func (c *pacer) tick(now time.Duration) (elapsed time.Duration) {
	c.elapsed, c.updated = now-c.updated, now
	if c.frame == 0 {
		c.frame = min(c.elapsed, longFrame)
	}
	c.frame += (min(c.elapsed, longFrame) - c.frame) / 16
	return c.elapsed
}

// restart makes ready for a new connection.
func (c *pacer) restart(q *link.Quality) { c.link, c.sync = q, clock.Sync{} }

// rewind lets the playout go back to a tick.
func (c *pacer) rewind(tick instep.Tick) { c.playout, c.edge = clock.Playout{}, tick }

// ignoreBacklog keeps the backlog that follows an outage out of the clocks' margins.
func (c *pacer) ignoreBacklog(now time.Duration, nextInput instep.Tick) {
	c.trusted, c.calmAt = nextInput, now+c.link.RTT+outage
}

func (c *pacer) matchTime(now time.Duration) time.Duration { return c.sync.Match(now, c.link.RTT) }

func (c *pacer) inputTime(now time.Duration) inputTime {
	return inputTime{now: now, match: c.matchTime(now), clock: c.input, transit: c.transit()}
}

// observe takes a Timing, the round trip that its packet closed (or 0), and the input that it names (or nil).
func (c *pacer) observe(now, rtt time.Duration, m *wire.Timing, sent *sentInput) {
	if rtt == 0 && !c.sync.Known() {
		rtt = c.link.RTT
	}
	c.sync.Observe(now, rtt, m.Reading)
	c.slowest = m.Slowest
	if sent != nil && m.Input >= c.trusted {
		c.transits.Add(now, min(sent.ahead-m.Early, c.transit()+maxRise))
	}
}

// arrived lets the playout learn from how late new data has come.
func (c *pacer) arrived(now time.Duration, edge instep.Tick) {
	if edge > c.edge && c.sync.Known() && now >= c.calmAt {
		match := c.matchTime(now)
		c.playout.Arrived(now, match, max(c.match.rate.At(c.edge), match-c.lateness()-maxRise))
	}
	c.edge = edge
}

// transit returns how long an input may take to reach the server.
func (c *pacer) transit() time.Duration {
	return c.transits.Get(c.link.RTT*3/4 + min(c.match.rate.At(2), 100*time.Millisecond))
}

// lateness returns how far the newest data may lag the match clock.
func (c *pacer) lateness() time.Duration {
	return c.playout.Delay(c.link.RTT*3/4 + c.interval() + min(c.interval(), 100*time.Millisecond))
}

// interval returns the time between the server's reports.
func (c *pacer) interval() time.Duration {
	m := c.match
	if m.Mode == instep.StateSync {
		return m.rate.At(instep.Tick((int(m.rate) + m.StateRate - 1) / m.StateRate))
	}
	return m.rate.At(1)
}

// margin returns the time to spare that a deadline gets beyond the worst delay seen.
// A deadline that stalls the picture when it is missed gets more.
func (c *pacer) margin(stalls bool) time.Duration {
	margin := 4*time.Millisecond + c.link.Jitter/2
	if stalls && c.link.Loss > link.Lossy {
		margin += min(c.match.rate.At(1), link.RepeatAfter) // for one more loss in a row
	}
	return margin
}

// wantedLead returns how far the input clock should run ahead of the server's. A
// tick's input is sampled when that clock passes the tick before.
func (c *pacer) wantedLead() time.Duration {
	m := c.match
	lead := c.transit() + c.margin(m.Mode == instep.Lockstep) + c.frame
	if m.Mode == instep.Lockstep {
		lead += max(0, c.slowest-c.link.RTT) // so that all seats have one input delay
	}
	if !m.predicts() {
		lead = max(lead, m.rate.At(instep.Tick(c.options.InputDelay)))
	}
	return min(max(lead, time.Millisecond), wire.MaxAhead*7/8) - m.rate.At(1)
}

// steer moves both clocks on, and returns the time that the picture should show.
func (c *pacer) steer(now time.Duration, p progress) instant {
	m := c.match
	edge, atEnd := m.rate.At(p.edge), m.endsBy(p.edge)
	if m.Mode == instep.StateSync && !atEnd {
		edge += maxReckon
	}
	switch {
	case atEnd && (p.decided || !p.timed):
		c.playout.Advance(c.elapsed, edge, edge, 0)
	case p.timed:
		margin := c.margin(!m.predicts())
		c.buffer = c.lateness() + margin
		if c.options.InterpDelay > 0 && m.Mode == instep.StateSync {
			c.buffer = c.link.RTT/2 + c.options.InterpDelay
		}
		c.playout.Advance(c.elapsed, c.matchTime(now)-c.buffer, edge, margin*3/4)
	}
	if p.timed && !m.spectating() {
		c.steerInput(now, p)
	}
	want := instant{own: c.playout.At, others: c.playout.At}
	if m.predicts() && c.placed {
		want.own = min(c.input-m.rate.At(instep.Tick(c.options.InputDelay)), want.own+m.MaxPrediction)
	}
	return instant{own: max(want.own, p.shown.own), others: max(want.others, p.shown.others)}
}

func (c *pacer) steerInput(now time.Duration, p progress) {
	m := c.match
	c.lead = c.wantedLead()
	match, halted := c.matchTime(now), !c.sync.Running() || p.quiet
	if most := m.rate.At(p.edge) + c.lateness() + maxRise; m.Mode == instep.Lockstep && match > most {
		match, halted = most, true // the match is probably waiting for this seat
	}
	target := match + c.lead
	leap := 50 * time.Millisecond
	if m.predicts() {
		leap = 250 * time.Millisecond // this clock is the picture's too
	}
	switch next := clock.Steer(c.input, c.elapsed, target, leap); {
	case !c.placed:
		c.input, c.placed = target, true
	case halted || c.elapsed > longFrame:
		c.input = max(c.input, min(next, target))
	default:
		c.input = next
	}
}

func (c *pacer) addStats(s *Stats) {
	s.Lead, s.Buffer = c.lead, c.buffer
	if c.link != nil && c.link.RTT > 0 {
		c.measured = *c.link
	}
	s.RTT, s.Jitter, s.Loss = c.measured.RTT, c.measured.Jitter, c.measured.MeasuredLoss
}
