package player

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/delta"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
	"github.com/instep/instep/internal/state/view"
)

// Bounds on the views held. If a baseline is dropped, the server sends a whole view.
const (
	maxViews     = 256
	maxViewBytes = 64 << 20
)

// states follows a StateSync match from the views that the server sends.
type states struct {
	*Player
	codec  *delta.Codec
	joiner wire.Joiner
	got    wire.Got

	views    ring.Deque[view.Sample] // by tick
	spare    []*schema.State
	baseline instep.Tick // the oldest that the server last named
	last     bool        // the newest view is the match's last
	told     instep.Tick // the newest digest's

	prediction
	others *schema.State // scratch for a picture
	past   [3]view.Sample
}

func newStates(p *Player) *states {
	return &states{Player: p, codec: delta.New(p.Rules.State), prediction: newPrediction(p), others: p.Rules.State.New()}
}

func (s *states) newest() view.Sample { return *s.views.Last() }

func (s *states) edge() instep.Tick { return instep.Tick(s.newest().Tick) }

// view returns the view of a tick, or nil.
func (s *states) view(tick instep.Tick) *schema.State {
	for i := s.views.Len() - 1; i >= 0; i-- {
		if v := s.views.At(i); v.Tick == int64(tick) {
			return v.State
		}
	}
	return nil
}

// dropFrom forgets the views of a tick and all after it.
func (s *states) dropFrom(tick instep.Tick) {
	for s.views.Len() > 0 && s.edge() >= tick {
		s.views.Keep(s.views.Len() - 1)
	}
}

func (s *states) push(tick instep.Tick, state *schema.State) {
	if s.views.Len() > 0 && s.picture.shown.others > s.rate.At(s.edge()) {
		s.picture.corrected = true // the picture was dead-reckoned
	}
	*s.views.Push() = view.Sample{State: state, Tick: int64(tick)}
	s.got.Tick = tick
	if s.OnView != nil {
		s.OnView(tick, state)
	}
}

func (s *states) start(m *wire.Start) error {
	state, err := snapshot.Load(s.Rules.State, m.Packed)
	if err != nil {
		return err
	}
	if !s.started {
		s.got.Wholes, s.told, s.joiner = 0, 0, wire.Joiner{}
	}
	if s.audit.epoch != s.welcome.Epoch {
		s.rewind(m.Tick)
	}
	s.last = m.Last
	if s.last {
		s.welcome.Length = m.Tick
	}
	s.dropFrom(m.Tick)
	s.pushWhole(m.Tick, state)
	return nil
}

func (s *states) repair(m *wire.Repair) error {
	right, err := snapshot.Load(s.Rules.State, m.Packed)
	if err != nil {
		return err
	}
	s.report(m, s.view(m.Tick), right)
	s.dropFrom(0) // each later view grew from the wrong one
	s.pushWhole(m.Tick, right)
	return nil
}

func (s *states) pushWhole(tick instep.Tick, state *schema.State) {
	s.push(tick, state)
	s.got.Wholes++
	s.baseline, s.verified, s.urgent, s.picture.corrected = tick, tick, true, true
}

// takeFragment decodes the view that a fragment completes. One that cannot be
// decoded is dropped: it is never acknowledged, so no later one depends on it.
func (s *states) takeFragment(f *wire.Fragment) {
	if s.last || f.Tick <= s.edge() {
		return
	}
	u, whole := s.joiner.Add(f)
	if !whole {
		return
	}
	newer, older := delta.Base{State: s.view(u.Tick - instep.Tick(u.Newer)), Age: u.Newer}, delta.Base{}
	if u.Older > 0 {
		older = delta.Base{State: s.view(u.Tick - instep.Tick(u.Older)), Age: u.Older}
	}
	if len(s.spare) == 0 {
		s.spare = append(s.spare, s.Rules.State.New())
	}
	state := s.spare[len(s.spare)-1]
	if newer.State == nil || u.Older > 0 && older.State == nil || s.codec.Decode(state, u.Delta, newer, older) != nil {
		s.stats.Dropped++
		return
	}
	s.spare, s.baseline = s.spare[:len(s.spare)-1], u.Tick-instep.Tick(max(u.Newer, u.Older))
	s.corrupt(u.Tick, state)
	s.addSum(u.Tick, state)
	s.push(u.Tick, state)
	if u.Verified {
		s.verified = u.Tick
	}
}

// read takes in the digests of final ticks.
func (s *states) read() error {
	for in := &s.conn.Live.In; ; {
		b, size, err := link.SplitMessage(in.Bytes(), maxUnread/2)
		if err != nil {
			return broken(err)
		} else if size == 0 {
			return nil
		}
		m, err := s.coder.Decode(b)
		if err != nil {
			return broken(err)
		}
		if d, ok := m.(*wire.Digest); ok && d.Tick > s.told {
			s.takeDigest(d)
		}
		in.Discard(size)
	}
}

func (s *states) takeDigest(d *wire.Digest) {
	if s.told == 0 {
		s.told = d.Tick - 1
	}
	for s.told = max(s.told, d.Tick-readAhead); s.told < d.Tick; {
		s.told++
		landed := !s.spectating() && (s.told < d.Tick || !d.Missing)
		s.settle(s.told, landed)
		if s.OnFinal != nil {
			s.OnFinal(Final{Tick: s.told, Landed: landed})
		}
	}
	s.seat(d)
	s.events.confirm(d.Tick, d.Events, s.drift())
}

func (s *states) run(want instant) instant {
	shown := instant{others: min(max(want.others, s.rate.At(instep.Tick(s.views.At(0).Tick))), s.rate.At(s.edge())+maxReckon)}
	if s.last {
		shown.others = min(shown.others, s.rate.At(s.edge()))
	}
	shown.own = shown.others
	if s.predict(want.own) {
		shown.own = max(min(want.own, s.rate.At(s.line.Head())), s.rate.At(s.line.First()))
	}
	s.trim()
	return shown
}

// trim drops the views that no delta, picture or repair can need.
func (s *states) trim() {
	needed := min(s.baseline, s.rate.Floor(s.picture.oldest(s.now).others), s.edge()-s.rate.Ceil(wire.History))
	for s.views.Len() > 4 {
		oldest := s.views.At(0).State
		if instep.Tick(s.views.At(1).Tick) > needed && s.views.Len() <= min(maxViews, maxViewBytes/max(1, s.Rules.State.Size(oldest))) {
			return
		}
		s.views.Drop(1)
		if len(s.spare) < 8 {
			s.spare = append(s.spare, oldest)
		}
	}
}

func (s *states) draw(dst *schema.State, at instant) bool {
	if !s.predicting {
		return s.interpolate(dst, at)
	}
	if !s.interpolate(s.others, at) || !s.blend(dst, s.line, at.own) {
		return false
	}
	s.part.Compose(dst, s.others, dst)
	return true
}

// interpolate draws the views at a time: between two, or dead-reckoned past the newest.
func (s *states) interpolate(dst *schema.State, at instant) bool {
	tick, i := s.rate.Ticks(at.others), s.views.Len()-1
	for i >= 0 && float64(s.views.At(i).Tick) > tick {
		i--
	}
	if i < 0 {
		return false
	}
	from := s.views.At(i)
	if i < s.views.Len()-1 {
		to := s.views.At(i + 1)
		s.blender().Blend(dst, from.State, to.State, (tick-float64(from.Tick))/float64(to.Tick-from.Tick))
		return true
	}
	past := s.past[:0]
	for j := max(0, i-2); j <= i; j++ {
		past = append(past, *s.views.At(j))
	}
	s.blender().Reckon(dst, past, tick-float64(from.Tick))
	return true
}

func (s *states) confirmed() (*schema.State, instep.Tick) { return s.newest().State, s.edge() }

func (s *states) predicted() (*schema.State, instep.Tick) {
	if !s.predicting {
		return s.confirmed()
	}
	return s.line.At(s.line.Head()).State, s.line.Head()
}

func (s *states) finished(o *match.Outcome) (reached, agrees bool) {
	return s.last, s.last && o != nil && (s.told == 0 || s.told >= o.Tick)
}
