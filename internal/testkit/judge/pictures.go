package judge

import (
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/report"
)

const (
	// fadeTime is how long an error may take to fade from the picture.
	fadeTime = 400 * time.Millisecond

	// Every picture is judged while that takes at most bytesPerSecond of state for a
	// seat. A larger game is judged for runLength at a time, with rests between.
	bytesPerSecond = 2 << 20
	runLength      = 2 * time.Second

	maxSamples = 1024 // that wait for their ticks to be final
	maxViews   = 256
)

// A source is a state that a client makes pictures from: a view, or its newest prediction.
type source struct {
	tick   instep.Tick
	groups []list
	errors []*mistakes // by group; nil until it has been compared with the truth
}

// A sample is one picture, and what the client knew when it drew it.
type sample struct {
	now         time.Duration
	first       bool // the judge does not know what came just before
	unseen      bool // the tick that is drawn was simulated in this Update, or again
	own, others float64
	drawn       []list
	newest      *source // what Predicted gave
	predicting  bool    // StateSync: that is not just the newest view
	from, to    *source // StateSync: the views around others; to is nil past the newest
}

// needs returns the last final tick that it takes to judge the sample.
func (s *sample) needs() instep.Tick {
	last := max(s.newest.tick, instep.Tick(s.own)+1)
	if s.to != nil {
		last = max(last, s.to.tick)
	}
	return last + 1 // a jump shows only in the tick after it
}

// pictures samples what one seat draws, and judges each sample once its ticks are final.
type pictures struct {
	truth *Truth
	seat  uint8

	views      ring.Deque[*source]
	samples    ring.Deque[sample]
	running    bool        // the last Update was sampled
	predicting bool        // at that Update
	rollbacks  int         // by then
	head       instep.Tick // the newest predicted tick then
	own        float64     // the seat's shown time then
	began      time.Duration
	spent      int // bytes of state, since began
	restUntil  time.Duration

	excuses []excuses // by group
	rowCounts
}

func (p *pictures) restart() {
	p.views.Keep(0)
	p.running = false
}

func (p *pictures) received(tick instep.Tick, view *schema.State) {
	for p.views.Len() > 0 && (*p.views.Last()).tick >= tick {
		p.views.Keep(p.views.Len() - 1)
	}
	if p.views.Len() == maxViews {
		p.views.Drop(1)
	}
	if p.running {
		*p.views.Push() = &source{tick: tick, groups: p.truth.layout.read(view)}
	}
}

func (p *pictures) sample(now time.Duration, c Client, playing bool) {
	p.judgeReady()
	layout := p.truth.layout
	if !playing || now < p.restUntil || len(layout.groups) == 0 || p.samples.Len() == maxSamples {
		p.restart()
		return
	}
	picture := c.View()
	predicted, tick := c.Predicted()
	confirmed, _ := c.Confirmed()
	s := sample{now: now, drawn: layout.read(picture), newest: &source{tick: tick, groups: layout.read(predicted)}}
	s.own, s.others = c.Shown()
	s.predicting = p.truth.stateSync && predicted != confirmed
	rollbacks := c.Stats().Rollbacks
	s.unseen = rollbacks != p.rollbacks || p.head < instep.Tick(s.own)
	p.rollbacks, p.head = rollbacks, tick
	// A repair can take the prediction back. The picture then fades from where it was.
	s.first = !p.running || s.predicting != p.predicting || s.own < p.own
	p.own = s.own
	for p.views.Len() > 1 && float64((*p.views.At(1)).tick) <= s.others {
		p.views.Drop(1)
	}
	if p.views.Len() > 0 && float64((*p.views.At(0)).tick) <= s.others {
		s.from = *p.views.At(0)
		if float64(s.from.tick) == s.others {
			s.to = s.from
		} else if p.views.Len() > 1 {
			s.to = *p.views.At(1)
		}
	}
	*p.samples.Push() = s

	if !p.running {
		p.began, p.spent = now, 0
	}
	p.running, p.predicting, p.spent = true, s.predicting, p.spent+p.truth.rules.State.Size(picture)
	if now-p.began >= runLength {
		p.restUntil = p.began + time.Duration(float64(p.spent)/bytesPerSecond*float64(time.Second))
		p.began, p.spent = now, 0
	}
}

func (p *pictures) judgeReady() {
	for p.samples.Len() > 0 && p.samples.At(0).needs() <= p.truth.newest() {
		p.judge(p.samples.At(0))
		*p.samples.At(0) = sample{}
		p.samples.Drop(1)
	}
}

// A span is the part of the truth that some rows of a picture are drawn from.
type span struct {
	from, to *finalTick
	weight   float64 // of to
}

func (t *Truth) span(from, to instep.Tick, shown float64) (s span, held bool) {
	s = span{from: t.at(from), to: t.at(to)}
	if to > from {
		s.weight = (shown - float64(from)) / float64(to-from)
	}
	return s, s.from != nil && s.to != nil
}

func (p *pictures) judge(s *sample) {
	t := p.truth
	if p.excuses == nil {
		p.excuses = make([]excuses, len(t.layout.groups))
	}
	tick := instep.Tick(s.own)
	own, held := t.span(tick, tick+1, s.own)
	others := own
	if t.stateSync {
		held = held && s.from != nil
	}
	if t.stateSync && held {
		to := s.from
		if s.to != nil {
			to = s.to
		}
		others, held = t.span(s.from.tick, to.tick, s.others)
	}
	// Beyond its newest state, a client can only dead-reckon.
	reckoned := !t.stateSync && s.own > float64(s.newest.tick)
	for g := range t.layout.groups {
		if s.first || reckoned || !held || t.at(s.newest.tick) == nil {
			e := &p.excuses[g]
			e.all, e.count = max(e.all, t.glideEnds(s)), s.now+fadeTime
			continue
		}
		c := groupCheck{
			sample: s, truth: t, seat: p.seat, excuses: &p.excuses[g], rowCounts: &p.rowCounts,
			g: g, group: &t.layout.groups[g], ownSpan: own, othersSpan: others,
		}
		c.findExcuses()
		c.countRows()
		c.checkPlaces()
	}
}

func (p *pictures) report(r *report.Picture) {
	r.RowsJudged, r.RowsTwice, r.RowsMissing, r.RowsMisplaced = p.judged, p.twice, p.missing, p.misplaced
}
