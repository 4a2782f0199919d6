// Package meter measures what one seat goes through, from the player's API
// alone, so that a simulated match and a real one report the same figures.
package meter

import (
	"bytes"
	"math"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/report"
)

const (
	// lastMoments is the time before the last tick in which a picture that stops is not a stall.
	lastMoments = 250 * time.Millisecond
	// maxChanges bounds the changed inputs that wait to be shown. Later ones go unmeasured.
	maxChanges = 4096
	// An order that has waited for orderWait and four round trips is lost, unless the
	// server was silent for badSilence in that time.
	orderWait, badSilence = 2 * time.Second, 400 * time.Millisecond
)

// A Meter measures one seat, through any number of processes. Call Before and
// After around each Update.
type Meter struct {
	rules  *rules.Rules
	rate   clock.Rate
	seat   instep.Seat
	logged bool // the driver has the final log

	now        time.Duration
	past, life totals // of the processes that have died, and of this one
	stats      player.Stats
	process

	stalls    []stall
	waited    time.Duration // by all the changed inputs that were shown
	shown     int
	missed    int
	lastTick  instep.Tick // at which the log has the seat taken
	presses   presses
	viewError viewError
	outage    outage
	behind    histogram
	series    series
}

// A process is what a Meter forgets when the seat's client dies.
type process struct {
	started, playing bool
	stage            player.Stage
	issued           instep.Tick // the newest own input

	others  float64 // the shown time at the last Update
	moving  bool    // it has moved since the start
	stalled bool

	input, before []byte // encoded, at this Update and the last
	changes       ring.Deque[change]
}

// A change is an input that differed from the one before.
type change struct {
	at   time.Duration
	tick instep.Tick // 0 until it is issued
}

type stall struct {
	shown  float64
	length time.Duration
}

type totals struct {
	rollbacks, maxRollback, missed int
	up, down                       int64
	seated                         time.Duration
}

type outage struct {
	open  bool
	ended time.Duration
	after instep.Tick // inputs up to this one may have been final before its end
	took  time.Duration
	from  match.Source
}

// New returns the meter of a seat. A driver that has the final log passes the
// track that it fills from it, and calls Logged for each tick. With a nil track,
// the meter goes by what the player itself sees become final.
func New(r *rules.Rules, seat instep.Seat, final *Track) *Meter {
	m := &Meter{rules: r, rate: clock.Rate(r.TickRate), seat: seat, logged: final != nil, presses: newPresses(r.Input), behind: histogram{}}
	if final == nil {
		final = NewTrack(r)
	}
	m.viewError = viewError{final: final, seat: seat}
	return m
}

// Watch adds the meter's callbacks to the config of the seat's next player.
func (m *Meter) Watch(c *player.Config) {
	m.past, m.life, m.process = m.totals(), totals{}, process{}
	m.presses.orders.restart()
	onInput, onFinal, onView := c.OnInput, c.OnFinal, c.OnView
	c.OnInput = func(tick instep.Tick, input []byte) {
		m.onInput(tick, input)
		if onInput != nil {
			onInput(tick, input)
		}
	}
	c.OnFinal = func(f player.Final) {
		m.onFinal(f)
		if onFinal != nil {
			onFinal(f)
		}
	}
	if !m.logged {
		c.OnView = func(tick instep.Tick, view *schema.State) {
			m.viewError.final.Add(tick, view)
			if onView != nil {
				onView(tick, view)
			}
		}
	}
}

// Playing reports whether this process has got into the match. Until then it
// should be fed nothing, since no press could land.
func (m *Meter) Playing() bool { return m.playing }

// Before notes the *I, or nil, that the Update at now is about to sample.
func (m *Meter) Before(now time.Duration, input unsafe.Pointer) {
	if !m.started {
		m.started, m.now = true, now
	}
	m.life.seated += now - m.now
	if m.stalled {
		m.stalls[len(m.stalls)-1].length += now - m.now
		m.series.at(now).stalled += now - m.now
	}
	m.now = now
	if input == nil {
		return
	}
	m.presses.sample(now, m.issued, input)
	m.before, m.input = m.input, m.rules.Input.Encode(m.before[:0], input)
	if m.playing && !bytes.Equal(m.input, m.before) && m.changes.Len() < maxChanges {
		*m.changes.Push() = change{at: now}
	}
}

// Refused says that the Update returned ErrInputFull.
func (m *Meter) Refused() { m.presses.orders.refuse(m.now) }

// Behind notes how far the picture of the last Update was behind the server's clock.
func (m *Meter) Behind(d time.Duration) {
	if m.playing && m.stage != player.Over {
		m.behind.add(milliseconds(d))
		m.series.at(m.now).behind.add(milliseconds(d))
	}
}

// After looks at the player as that Update left it.
func (m *Meter) After(now time.Duration, p *player.Player) {
	status := p.Status()
	m.stats = p.Stats()
	point := m.series.at(now)
	point.up, point.down = point.up+m.stats.Sent.Bytes-m.life.up, point.down+m.stats.Received.Bytes-m.life.down
	if m.playing {
		point.rtt.add(milliseconds(m.stats.RTT))
		point.buffer.add(milliseconds(m.stats.Buffer))
	}
	if status.Stage != player.Over && (status.Stage != player.Playing || status.Silence > badSilence) {
		m.presses.orders.progress = max(m.presses.orders.progress, m.issued, m.lastTick)
	}
	m.life = totals{m.stats.Rollbacks, m.stats.MaxRollback, m.stats.InputsMissed, m.stats.Sent.Bytes, m.stats.Received.Bytes, m.life.seated}
	if m.stage == player.Reconnecting && status.Stage != m.stage && !m.outage.open {
		m.Outage(now)
	}
	m.stage, m.playing = status.Stage, m.playing || status.Stage == player.Playing
	if m.outage.took > 0 && m.outage.from == "" {
		m.outage.from = m.stats.RecoveredFrom
	}

	own, others := p.Shown()
	_, head := p.Predicted() // a dead-reckoned picture does not show the input yet
	for m.changes.Len() > 0 {
		c := m.changes.At(0)
		if c.tick == 0 || own <= float64(c.tick-1) || head < c.tick {
			break
		}
		m.waited, m.shown = m.waited+now-c.at, m.shown+1
		point.latency.add(milliseconds(now - c.at))
		m.changes.Drop(1)
	}
	still := others == m.others
	stalled := still && m.moving && !status.Paused && status.Stage != player.Over
	if stalled && !m.stalled {
		m.stalls = append(m.stalls, stall{shown: others})
	}
	// The first picture also changes the shown time, but that is not motion.
	m.moving = m.moving || !still && m.others != 0 && m.playing
	m.others, m.stalled = others, stalled
	if m.moving {
		m.viewError.sample(now, others, p)
	}
}

// Thawed says that the process was frozen until now, so the gap is not a stall.
func (m *Meter) Thawed() {
	m.stalled, m.moving, m.others = false, false, 0
	m.changes.Keep(0)
}

// Outage says that the seat was cut off until now. Without it the meter knows only
// of those outages that made the player reconnect.
func (m *Meter) Outage(now time.Duration) {
	m.outage = (outage{open: true, ended: now, after: m.issued})
	if m.logged {
		m.outage.after = m.lastTick
	}
	m.presses.orders.progress = max(m.presses.orders.progress, m.outage.after)
}

func (m *Meter) onInput(tick instep.Tick, input []byte) {
	m.issued = tick
	for i := m.changes.Len() - 1; i >= 0 && m.changes.At(i).tick == 0; i-- {
		m.changes.At(i).tick = tick
	}
	m.presses.issue(m.now, tick, input)
}

func (m *Meter) onFinal(f player.Final) {
	if o := &m.outage; o.open && f.Landed && f.Tick > o.after {
		o.open, o.took = false, max(m.now-o.ended, 1)
	}
	if !m.logged {
		if f.Tick > m.lastTick+1 {
			m.presses.skip(f.Tick)
		}
		m.presses.settle(f.Tick, f.Landed)
		m.lastTick = f.Tick
		if f.State != nil {
			m.viewError.final.Add(f.Tick, f.State)
		}
	}
}

// Logged gives the seat's entry in the final log, for each tick in turn.
func (m *Meter) Logged(tick instep.Tick, e rules.Entry) {
	switch {
	case e.Presence == instep.Empty:
		return
	case e.Age == 0:
		m.presses.land(tick, e.Input)
	case e.Presence != instep.Left:
		m.missed++
	}
	m.lastTick = tick
}

func (m *Meter) totals() totals {
	a, b := m.past, m.life
	return totals{a.rollbacks + b.rollbacks, max(a.maxRollback, b.maxRollback), a.missed + b.missed, a.up + b.up, a.down + b.down, a.seated + b.seated}
}

// Report returns the figures of a match whose last tick is given.
func (m *Meter) Report(final instep.Tick) report.Seat {
	t := m.totals()
	s := report.Seat{
		Seat: m.seat, Rollbacks: t.rollbacks, MaxRollback: t.maxRollback, InputsMissed: t.missed,
		InputLatencyMS: round(ratio(milliseconds(m.waited), float64(m.shown)), 1),
		ViewError:      round(m.viewError.distance(), 4),
		UpBytesPerS:    round(ratio(float64(t.up), t.seated.Seconds()), 1),
		DownBytesPerS:  round(ratio(float64(t.down), t.seated.Seconds()), 1),
		RecoveredMS:    round(milliseconds(m.outage.took), 1),
		RecoveredFrom:  m.outage.from,
	}
	if m.logged {
		s.InputsMissed = m.missed
	} else {
		m.presses.settleSkipped()
	}
	var stalled time.Duration
	for _, stall := range m.stalls {
		if stall.shown < float64(final)-m.rate.Ticks(lastMoments) {
			s.Stalls, stalled = s.Stalls+1, stalled+stall.length
		}
	}
	s.StalledMS = round(milliseconds(stalled), 1)
	if m.lastTick > 0 {
		final = min(final, m.lastTick)
	}
	// A press from the last moments had no time to be missed and sent again.
	recent := final - m.rate.Ceil(time.Second+2*m.stats.RTT)
	lost, doubled := m.presses.count(recent)
	due := final - m.rate.Ceil(orderWait+4*m.stats.RTT)
	if m.stage != player.Over { // it died, or never heard of the end
		due = 0
	}
	orders := m.presses.orders.count(m.now, due, recent)
	s.PressesLost, s.PressesDoubled = lost+orders.lost+orders.overdue, doubled+orders.doubled
	s.OrdersLost, s.OrdersDoubled, s.OrdersExpired, s.OrdersPending = orders.lost, orders.doubled, orders.expired, orders.pending
	behind, p95 := m.behind.summary()
	s.Picture.BehindMS, s.Picture.BehindP95MS = round(behind, 1), p95
	return s
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

func round(x float64, places int) float64 {
	return math.Round(x*math.Pow10(places)) / math.Pow10(places)
}
