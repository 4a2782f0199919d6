package player

import (
	"cmp"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/delta"
	"github.com/instep/instep/internal/state/owned"
	"github.com/instep/instep/internal/state/partial"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
	"github.com/instep/instep/internal/state/view"
)

// Bounds on the views held. If a baseline is dropped, the server sends a whole view.
const (
	maxViews     = 256
	maxViewBytes = 64 << 20
)

// A viewFollower follows a StateSync match from the views that the server sends.
type viewFollower struct {
	followerParts
	onView func(instep.Tick, *schema.State) // may be nil

	coder  wire.Coder
	codec  *delta.Codec
	joiner wire.Joiner
	got    wire.Got

	views    ring.Deque[view.Sample] // by tick
	merged   mergedViews
	spare    []*schema.State
	baseline instep.Tick // the oldest that the server last named
	last     bool        // the newest view is the match's last
	told     instep.Tick // the newest summary's
	dropped  int         // deltas that could not be decoded

	prediction prediction
	verified   instep.Tick // the newest view that has all the own inputs up to its tick

	others  *schema.State // scratch for a picture
	track   *view.Track
	samples []view.Sample
}

func newViewFollower(parts followerParts, onView func(instep.Tick, *schema.State)) *viewFollower {
	plan := parts.rules.State
	f := &viewFollower{
		followerParts: parts, onView: onView, codec: delta.New(plan), others: plan.New(), track: parts.picture.blender().NewTrack(),
		merged:     mergedViews{merger: partial.NewMerger(plan, parts.match.Seat, parts.picture.blender())},
		prediction: newPrediction(parts.rules, parts.match, parts.inputs, parts.events, parts.picture.blender().Matcher()),
	}
	if r := f.prediction.line.Runner.Rewinder; r != nil {
		r.Picture = f.pictureOfOthers
	}
	return f
}

// pictureOfOthers draws the views at a time in ticks, for instep.Seen in the prediction.
func (f *viewFollower) pictureOfOthers(tick float64) *schema.State {
	at := time.Duration(tick * float64(time.Second) / float64(f.match.rate))
	if !f.interpolate(f.others, instant{others: min(at, f.match.rate.At(f.edge())+f.match.pacing.MaxReckon())}) {
		return nil
	}
	return f.others
}

func (f *viewFollower) ack() wire.Message { return &f.got }

func (*viewFollower) held() (instep.Tick, bool) { return 0, false }

func (*viewFollower) source() match.Source { return match.FromServer }

func (f *viewFollower) addStats(s *Stats) {
	f.prediction.addStats(s)
	s.Dropped += f.dropped
}

func (f *viewFollower) newest() view.Sample { return *f.views.Last() }

func (f *viewFollower) edge() instep.Tick { return instep.Tick(f.newest().Tick) }

// view returns the view of a tick, or nil.
func (f *viewFollower) view(tick instep.Tick) *schema.State {
	for i := f.views.Len() - 1; i >= 0; i-- {
		if v := f.views.At(i); v.Tick == int64(tick) {
			return v.State
		}
	}
	return nil
}

// decoded returns the view of a tick as the server has it, or nil.
func (f *viewFollower) decoded(tick instep.Tick) *schema.State {
	return cmp.Or(f.merged.at(tick), f.view(tick))
}

// fresh returns a state to overwrite.
func (f *viewFollower) fresh() *schema.State {
	n := len(f.spare) - 1
	if n < 0 {
		return f.rules.State.New()
	}
	state := f.spare[n]
	f.spare = f.spare[:n]
	return state
}

func (f *viewFollower) recycle(state *schema.State) {
	if state != nil && len(f.spare) < 8 {
		f.spare = append(f.spare, state)
	}
}

// dropFrom forgets the views of a tick and all after it.
func (f *viewFollower) dropFrom(tick instep.Tick) {
	f.merged.dropFrom(tick)
	for f.views.Len() > 0 && f.edge() >= tick {
		f.views.Keep(f.views.Len() - 1)
	}
}

func (f *viewFollower) push(tick instep.Tick, state *schema.State) {
	if f.views.Len() > 0 && f.picture.shown.others > f.match.rate.At(f.edge()) {
		f.picture.corrected = true // the picture was dead-reckoned
	}
	*f.views.Push() = view.Sample{State: state, Tick: int64(tick)}
	f.got.Tick = tick
	if f.onView != nil {
		f.onView(tick, state)
	}
}

func (f *viewFollower) start(m *wire.Start, first bool) (replaced bool, err error) {
	state, err := snapshot.Load(f.rules.State, m.Packed)
	if err != nil {
		return false, err
	}
	if first {
		f.got.Wholes, f.told, f.joiner = 0, 0, wire.Joiner{}
	}
	f.last = m.Last
	if f.last {
		f.match.Length = m.Tick
	}
	f.dropFrom(m.Tick)
	f.pushWhole(m.Tick, state)
	return true, nil
}

func (f *viewFollower) repair(m *wire.Repair) error {
	right, err := snapshot.Load(f.rules.State, m.Packed)
	if err != nil {
		return err
	}
	f.audit.report(m, f.decoded(m.Tick), right)
	f.dropFrom(0) // each later view grew from the wrong one
	f.pushWhole(m.Tick, right)
	return nil
}

func (f *viewFollower) pushWhole(tick instep.Tick, state *schema.State) {
	f.push(tick, state)
	f.got.Wholes++
	f.baseline, f.verified, f.picture.corrected = tick, tick, true
	f.server.hurry() // the server sends no delta until it has the ack
}

func (f *viewFollower) take(now time.Duration, m wire.Message) {
	if fragment, ok := m.(*wire.Fragment); ok {
		f.takeFragment(now, fragment)
	}
}

// takeFragment decodes the view that a fragment completes. One that cannot be
// decoded is dropped: it is never acknowledged, so no later one depends on it.
func (f *viewFollower) takeFragment(now time.Duration, m *wire.Fragment) {
	if f.last || m.Tick <= f.edge() {
		return
	}
	u, whole := f.joiner.Add(m)
	if !whole {
		return
	}
	newer, older := delta.Base{State: f.decoded(u.Tick - instep.Tick(u.Newer)), Age: u.Newer}, delta.Base{}
	if u.Older > 0 {
		older = delta.Base{State: f.decoded(u.Tick - instep.Tick(u.Older)), Age: u.Older}
	}
	state := f.fresh()
	waiting, encoded, ok := splitUpdate(u)
	if !ok || newer.State == nil || u.Older > 0 && older.State == nil || f.codec.Decode(state, encoded, newer, older) != nil {
		f.recycle(state)
		f.dropped++
		return
	}
	f.baseline = u.Tick - instep.Tick(max(u.Newer, u.Older))
	if f.audit.corrupt(u.Tick, state) {
		f.picture.corrected = true
	}
	f.audit.add(now, u.Tick, state)
	if u.Partial || f.merged.merger.Lagging() {
		step := partial.Step{View: state, Base: newer.State, List: waiting, Tick: u.Tick, Picture: f.newest().State, PictureTick: f.edge()}
		state = f.fresh()
		f.merged.add(state, step)
	}
	f.push(u.Tick, state)
	if u.Verified {
		f.verified = u.Tick
	}
}

// read takes in the summaries of final ticks.
func (f *viewFollower) read(live *link.Receiver) error {
	for {
		b, size, err := link.SplitMessage(live.Bytes(), maxUnread/2)
		if err != nil {
			return unreadable(err)
		} else if size == 0 {
			return nil
		}
		m, err := f.coder.Decode(b)
		if err != nil {
			return unreadable(err)
		}
		if summary, ok := m.(*wire.Summary); ok && summary.Tick > f.told {
			f.takeSummary(summary)
		}
		live.Discard(size)
	}
}

func (f *viewFollower) takeSummary(summary *wire.Summary) {
	if f.told == 0 {
		f.told = summary.Tick - 1
	}
	for f.told = max(f.told, summary.Tick-readAhead); f.told < summary.Tick; {
		f.told++
		landed := !f.match.spectating() && (f.told < summary.Tick || !summary.Missing)
		f.inputs.settle(f.told, landed)
		if f.onFinal != nil {
			f.onFinal(Final{Tick: f.told, Landed: landed})
		}
	}
	f.prediction.takePresence(summary)
	f.events.ConfirmAhead(summary.Tick, summary.Events, f.prediction.drift(f.edge()))
}

func (f *viewFollower) run(fr frame) instant {
	rate, edge := f.match.rate, f.match.rate.At(f.edge())
	others := min(max(fr.want.others, rate.At(instep.Tick(f.views.At(0).Tick))), edge+f.match.pacing.MaxReckon())
	if f.last {
		others = min(others, edge)
	}
	shown := instant{own: others, others: others}
	if line := f.prediction.line; f.predict(fr) {
		shown.own = max(min(fr.want.own, rate.At(line.Head())), rate.At(line.First()))
	}
	f.events.Pass(rate, f.picture.shown.others, others)
	f.trim(fr.now)
	return shown
}

// predict brings the prediction up to a frame's time, and reports whether there is one.
func (f *viewFollower) predict(fr frame) bool {
	p, rate := &f.prediction, f.match.rate
	if !p.possible(f.verified) || f.last && f.picture.shown.others >= rate.At(f.edge()) {
		f.picture.corrected = f.picture.corrected || p.running
		p.running = false
		return false
	}
	if truth := f.view(f.verified); truth != nil && p.check(f.verified, truth) {
		f.picture.corrected = true
	}
	if p.running {
		p.advance(fr.want.own, f.edge())
		p.line.Forget(rate.Floor(f.picture.oldest(fr.now).own), 0)
	}
	return p.running
}

// trim drops the views that no delta, picture or repair can need.
func (f *viewFollower) trim(now time.Duration) {
	needed := min(f.baseline, f.match.rate.Floor(f.picture.oldest(now).others), f.edge()-f.match.rate.Ceil(wire.History))
	for f.views.Len() > 4 {
		oldest := f.views.At(0).State
		if instep.Tick(f.views.At(1).Tick) > needed && f.views.Len() <= min(maxViews, maxViewBytes/max(1, f.rules.State.Size(oldest))) {
			return
		}
		f.recycle(f.merged.take(instep.Tick(f.views.At(0).Tick)))
		f.recycle(oldest)
		f.views.Drop(1)
	}
}

func (f *viewFollower) draw(dst *schema.State, at instant, again bool) (crossings []owned.Crossing, ok bool) {
	p, rate := &f.prediction, f.match.rate
	if !p.running {
		return nil, f.interpolate(dst, at)
	}
	if !f.interpolate(f.others, at) || !f.picture.blend(dst, p.line, at.own) {
		return nil, false
	}
	views := owned.Views{Picture: f.others, Tick: int64(rate.Floor(at.others)), Ahead: int64(rate.Floor(at.own)), Base: f.view(p.checked)}
	if again {
		p.part.Recompose(dst, views)
		return nil, true
	}
	return p.part.Compose(dst, views), true
}

// interpolate draws the views at a time: between two, or dead-reckoned past the newest.
func (f *viewFollower) interpolate(dst *schema.State, at instant) bool {
	f.samples = f.samples[:0]
	for i := range f.views.Len() {
		f.samples = append(f.samples, *f.views.At(i))
	}
	return f.track.Draw(dst, f.samples, f.match.rate.Ticks(at.others))
}

func (f *viewFollower) certain() instep.Tick {
	if f.prediction.running {
		return f.prediction.checked
	}
	return f.edge()
}

func (f *viewFollower) certainState(tick instep.Tick) *schema.State { return f.view(tick) }

func (f *viewFollower) confirmed() (*schema.State, instep.Tick) {
	if f.merged.at(f.edge()) != nil {
		return f.merged.merger.Latest(), f.edge()
	}
	return f.newest().State, f.edge()
}

func (f *viewFollower) predicted() (*schema.State, instep.Tick) {
	if !f.prediction.running {
		return f.confirmed()
	}
	return f.prediction.line.At(f.prediction.line.Head()).State, f.prediction.line.Head()
}

func (f *viewFollower) finished(o *match.Outcome) (reached, agrees bool) {
	return f.last, f.last && o != nil && (f.told == 0 || f.told >= o.Tick)
}
