package clock

import (
	"time"

	"github.com/instep/instep"
)

const (
	// Outage is a silence that no margin should cover, so what follows it teaches a Pacer nothing.
	Outage = 350 * time.Millisecond
	// LongFrame is a gap between Updates that is a hitch and not the frame rate.
	LongFrame = 250 * time.Millisecond

	// How far a picture may be dead-reckoned beyond the newest tick of the log, or the newest view.
	logReckon, viewReckon = 100 * time.Millisecond, 250 * time.Millisecond

	// rounding covers the whole milliseconds in which a server reports times.
	rounding = 700 * time.Microsecond
	// A link that loses less than this share of packets need miss no input at all. So there
	// an input gets up to maxSafety more, for jitter beyond what has been seen and for drift.
	lossless, maxSafety = 0.002, 4 * time.Millisecond
	// firstMargin is an input's time to spare until the server has reported on some.
	firstMargin = time.Second / 30
	// surge is how far beyond its estimate a delay must be to be followed at once.
	surge = 50 * time.Millisecond
	// maxLead leaves room below the 4 s by which a server lets an input be early.
	maxLead = 3500 * time.Millisecond
	// lockstepSlack is how late a Lockstep tick may be before the match is taken to be waiting.
	lockstepSlack = 250 * time.Millisecond
)

// Settings are what a Pacer needs to know of a match and of its player's options.
type Settings struct {
	Rate          Rate
	Mode          instep.Mode
	Spectating    bool
	StateRate     int // views a second, in StateSync
	MaxPrediction time.Duration

	Lean        Lean
	InputDelay  instep.Tick
	InterpDelay time.Duration
	SendRate    int
}

// Predicts reports whether the picture runs ahead of what the server has told.
func (s *Settings) Predicts() bool {
	return !s.Spectating && (s.Mode == instep.Rollback || s.Mode == instep.StateSync)
}

// MaxReckon returns how far beyond the newest data the playout may run.
func (s *Settings) MaxReckon() time.Duration {
	switch {
	case s.Mode == instep.StateSync:
		return viewReckon
	case s.Predicts():
		return 0
	}
	return logReckon
}

// interval returns the time between the server's ticks or views.
func (s *Settings) interval() time.Duration {
	if s.Mode == instep.StateSync {
		return s.Rate.At(instep.Tick((int(s.Rate) + s.StateRate - 1) / s.StateRate))
	}
	return s.Rate.At(1)
}

// Link is what acks have shown of a connection.
type Link struct {
	RTT, Jitter time.Duration // smoothed, and its mean deviation
	Loss        float64
}

// Progress is what a Pacer needs to know of its player in each Update.
type Progress struct {
	Edge    instep.Tick // the newest tick that the server has told of
	Last    instep.Tick // the match's last; 0 while that is not known
	Started bool        // the present connection has given a state
	Decided bool        // the outcome is known
	Paused  bool
	Quiet   bool // the server has been silent for long
}

// A Pacer keeps a client's two places in match time. The input clock runs ahead of the
// server's, by the time that an input takes to get there. The playout runs behind it,
// by the time that a tick takes to come back. docs/internals/architecture.md describes both, and
// the C# client's Pacer gives the same results for the same calls.
type Pacer struct {
	Settings
	Link Link // the caller keeps it up to date

	sync    Sync
	lastRTT time.Duration // the newest sample
	updated time.Duration
	elapsed time.Duration // between the last two Updates
	frames  delay

	input       time.Duration
	placed      bool // input has been set on this connection
	lead        time.Duration
	transits    delay
	lastTransit time.Duration
	trusted     instep.Tick   // the first input that no outage held up
	slowest     time.Duration // of the seats' round trips, in Lockstep

	playout      playout
	buffer       time.Duration
	arrivals     delay
	lastLateness time.Duration // what the newest data alone would call for
	calmAt       time.Duration // arrivals before this are the backlog of an outage
	edge         instep.Tick   // at the last call of Arrived
}

// NewPacer returns a pacer whose first frame starts now.
func NewPacer(now time.Duration) Pacer {
	return Pacer{updated: now, transits: delay{margin: firstMargin}, frames: delay{price: price{late: 3 * time.Millisecond}}}
}

// Restart makes ready for a new connection. What was learned of the link is kept.
func (p *Pacer) Restart(s Settings) {
	p.Settings, p.sync, p.placed = s, Sync{}, false
	p.transits.price, p.arrivals.price = s.prices()
}

// Rewind lets the playout go back to a tick.
func (p *Pacer) Rewind(tick instep.Tick) { p.playout, p.edge = playout{}, tick }

// IgnoreBacklog keeps what an outage has held up out of the estimates.
func (p *Pacer) IgnoreBacklog(now time.Duration, nextInput instep.Tick) {
	p.trusted, p.calmAt = nextInput, now+p.Link.RTT+Outage
}

// BeginFrame starts an Update, and returns the time since the last.
func (p *Pacer) BeginFrame(now time.Duration) (elapsed time.Duration) {
	p.elapsed, p.updated = now-p.updated, now
	p.frames.add(now, min(p.elapsed, LongFrame))
	return p.elapsed
}

// Observe takes a reading of the server's clocks, and the round trip that its packet
// closed (0 if none). slowest is the longest round trip of any seat in Lockstep.
func (p *Pacer) Observe(now, rtt time.Duration, r Reading, slowest time.Duration) {
	if rtt > 0 {
		p.lastRTT = rtt
	} else if !p.sync.Known() {
		rtt = p.Link.RTT
	}
	known, before := p.sync.Known(), p.sync.offset
	p.sync.Observe(now, rtt, r)
	if known {
		// Delays are measured against the estimate of the server's clock. When that moves,
		// the link is still the same, and so the right moments to send and to draw are too.
		p.transits.shift(before - p.sync.offset)
		p.arrivals.shift(p.sync.offset - before)
	}
	p.slowest = slowest
}

// InputArrived takes the server's report of how long the input of a tick took to reach it.
// offset is what Offset gave when the input was sent.
func (p *Pacer) InputArrived(now time.Duration, tick instep.Tick, transit, offset time.Duration) {
	transit += offset - p.sync.offset
	p.lastTransit = transit
	// No error of the offset explains less than this. It means that the match clock halted or skipped.
	if tick >= p.trusted && transit >= -p.Link.RTT {
		p.transits.add(now, transit)
	}
}

// Arrived takes the newest tick that the server has told of, after each packet.
func (p *Pacer) Arrived(now time.Duration, edge instep.Tick) {
	if edge > p.edge && p.sync.Known() {
		match := p.Match(now)
		p.lastLateness = match - p.Rate.At(edge) + p.interval()
		if now >= p.calmAt {
			p.arrivals.add(now, match-p.Rate.At(p.edge))
		}
	}
	p.edge = edge
}

// Updated returns the time of the last Update.
func (p *Pacer) Updated() time.Duration { return p.updated }

// Frame returns how long it may be until the next Update.
func (p *Pacer) Frame() time.Duration { return p.frames.get(0) }

// Timed reports whether the match time is known.
func (p *Pacer) Timed() bool { return p.sync.Known() }

// Match returns the server's match time.
func (p *Pacer) Match(now time.Duration) time.Duration { return p.sync.Match(now, p.Link.RTT) }

// Offset returns the estimate of the server's steady clock less the client's.
func (p *Pacer) Offset() time.Duration { return p.sync.offset }

// Input returns the input clock, if it has been set on this connection. A tick's input
// is sampled when this clock passes the tick before.
func (p *Pacer) Input() (at time.Duration, ok bool) { return p.input, p.placed }

// Lead returns how far ahead of the server's clock the input clock is meant to be.
func (p *Pacer) Lead() time.Duration { return p.lead }

// Buffer returns how far behind the server's clock the playout is meant to be.
func (p *Pacer) Buffer() time.Duration { return p.buffer }

// Transit returns how long to allow for an input to reach the server.
func (p *Pacer) Transit() time.Duration {
	guess := p.Link.RTT/2 + firstMargin
	if p.SendRate > 0 {
		guess += time.Second / time.Duration(p.SendRate)
	}
	transit := p.transits.get(guess)
	// After a blip the newest round trip is short again. If it is long too, the link has changed.
	if now := min(p.lastTransit, p.lastRTT); now > transit+surge {
		transit = now
	}
	if p.Mode == instep.Lockstep {
		transit = max(transit, p.Link.RTT/2) // a match that waits hides how late an input was
	}
	return transit
}

// Lateness returns how far to expect the newest data to lag the match clock.
func (p *Pacer) Lateness() time.Duration { return p.arrivals.get(p.Link.RTT*3/4 + p.interval()) }

// Steer moves both clocks on, and returns the times at which to draw what the seat
// predicts and all else.
func (p *Pacer) Steer(now time.Duration, g Progress) (own, others time.Duration) {
	timed := g.Started && p.Timed()
	p.steerPlayout(now, g, timed)
	if timed && !p.Spectating {
		p.steerInput(now, g)
	}
	own = p.playout.at
	if p.Predicts() && p.placed {
		own = min(p.input-p.Rate.At(p.InputDelay), own+p.MaxPrediction)
	}
	if p.Mode == instep.StateSync {
		// The seat's own rows are not drawn older than the others, as far as inputs or views reach.
		own = max(own, min(p.playout.at, max(p.input, p.Rate.At(g.Edge))))
	}
	return own, p.playout.at
}

func (p *Pacer) steerPlayout(now time.Duration, g Progress, timed bool) {
	edge, reckon := p.Rate.At(g.Edge), p.MaxReckon()
	if g.Last > 0 {
		reckon = min(reckon, max(0, p.Rate.At(g.Last)-edge))
	}
	if g.Paused {
		reckon = 0
	}
	switch {
	case g.Last > 0 && g.Edge >= g.Last && (g.Decided || !timed):
		p.playout.advance(p.elapsed, edge, edge, 0)
	case timed:
		p.buffer = max(p.Lateness(), p.lastLateness-surge)
		if p.InterpDelay > 0 && p.Mode == instep.StateSync {
			p.buffer = p.Link.RTT/2 + p.InterpDelay
		}
		p.playout.advance(p.elapsed, p.Match(now)-p.buffer, edge, reckon)
	}
}

func (p *Pacer) steerInput(now time.Duration, g Progress) {
	lead := p.Transit() + rounding + p.Frame()
	if p.Link.Loss < lossless {
		lead += min(p.Link.Jitter, maxSafety)
	}
	if p.Mode == instep.Lockstep {
		lead += max(0, p.slowest-p.Link.RTT) // so that all seats have one input delay
	}
	if !p.Predicts() {
		lead = max(lead, p.Rate.At(p.InputDelay))
	}
	p.lead = min(max(lead, time.Millisecond), maxLead) - p.Rate.At(1)

	match := p.Match(now)
	if p.Mode == instep.Lockstep {
		match = min(match, p.Rate.At(g.Edge)+p.Lateness()+lockstepSlack)
	}
	target := match + p.lead
	switch {
	case !p.placed:
		p.input, p.placed = target, true
	case !p.Predicts(): // nobody sees this clock, so it may jump or wait
		p.input = max(p.input, target)
	case !p.sync.Running() || g.Quiet || p.elapsed > LongFrame:
		p.input = max(p.input, min(gently.steer(p.input, p.elapsed, target), target))
	default:
		p.input = gently.steer(p.input, p.elapsed, target)
	}
}
