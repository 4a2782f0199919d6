package room

import (
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/delta"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
)

// Bounds on one feed. A client whose baseline is dropped gets a whole view, and
// one whose digests are dropped must reconnect.
const (
	maxViews     = 256
	maxViewBytes = 64 << 20
	maxDigests   = 4 << 20
)

// A feed is what one seat, or one audience, may know of a StateSync match.
type feed struct {
	to      instep.Seat
	referee *referee

	digests  link.Tape
	told     instep.Tick // the last digest's
	presence []byte

	views  ring.Deque[*view] // that may be a baseline
	spare  []*view
	last   *view         // of the match's last tick
	deltas []cachedDelta // of the newest view

	neededView   instep.Tick // scratch for trimFeeds
	neededDigest uint64
}

// A view is a state as a feed shows it.
type view struct {
	tick  instep.Tick
	state *schema.State
	whole *request // its packed form, once someone wants that
}

type cachedDelta struct {
	newer, older instep.Tick
	bytes        []byte
}

func newFeed(to instep.Seat, from *referee) *feed { return &feed{to: to, referee: from} }

func (f *feed) view(tick instep.Tick) *view {
	for i := f.views.Len() - 1; i >= 0; i-- {
		if v := *f.views.At(i); v.tick == tick {
			return v
		}
	}
	return nil
}

// reveal makes the view of a tick that the feed's referee holds.
func (r *Room) reveal(f *feed, tick instep.Tick) *view {
	var v *view
	if n := len(f.spare) - 1; n >= 0 {
		v, f.spare = f.spare[n], f.spare[:n]
	} else {
		v = &view{state: r.Rules.State.New()}
	}
	v.tick, v.whole = tick, nil
	r.Rules.State.Copy(v.state, f.referee.At(tick).State)
	f.referee.Runner.Reveal(v.state, f.to)
	r.codec.Filter(v.state, uint8(f.to))
	return v
}

// newestView returns the view of the referee's newest tick. A tick is shown only
// once, even if a late input changes it, so that its number names a baseline.
func (r *Room) newestView(f *feed) *view {
	if f.views.Len() == 0 || (*f.views.Last()).tick < f.referee.Head() {
		*f.views.Push() = r.reveal(f, f.referee.Head())
		f.deltas = f.deltas[:0]
	}
	return *f.views.Last()
}

// delta encodes the newest view once for all who have the same baselines.
func (r *Room) delta(f *feed, newer, older *view) []byte {
	v, key := *f.views.Last(), cachedDelta{newer: newer.tick, older: -1}
	bases := [2]delta.Base{{State: newer.state, Age: int(v.tick - newer.tick)}}
	if older != nil {
		key.older, bases[1] = older.tick, delta.Base{State: older.state, Age: int(v.tick - older.tick)}
	}
	for _, d := range f.deltas {
		if d.newer == key.newer && d.older == key.older {
			return d.bytes
		}
	}
	f.deltas = slices.Grow(f.deltas, 1)[:len(f.deltas)+1]
	d := &f.deltas[len(f.deltas)-1]
	key.bytes = r.codec.Encode(d.bytes[:0], v.state, bases[0], bases[1])
	*d = key
	return d.bytes
}

// pack returns a request for a view in packed form.
func (r *Room) pack(v *view) *request {
	if v.whole == nil {
		q, encoded := &request{tick: v.tick}, check(r.Rules.State.Encode(nil, v.state))
		v.whole = q
		r.later(func() func() {
			got := &stored{Snapshot: match.Snapshot{Tick: q.tick, Packed: snapshot.Pack(encoded)}}
			return func() { q.done, q.got = true, got }
		})
	}
	return v.whole
}

// digestAll tells the feeds of the main referee about its newest final tick.
func (r *Room) digestAll() {
	for i := range r.seats {
		if p := r.seats[i].peer; p != nil && p.tap != nil {
			r.digest(p.tap.feed)
		}
	}
	if a := r.audience(0); a != nil && a.feed != nil {
		r.digest(a.feed)
	}
}

// digest tells a feed of its referee's newest final tick, if there is anything to tell.
func (r *Room) digest(f *feed) {
	tick := f.referee.Final()
	m, d := f.referee.At(tick), &r.Scratch.digest
	*d = wire.Digest{Tick: tick, Events: d.Events[:0]}
	for _, e := range m.Events {
		if f.referee.Runner.RevealEvent(m.State, e, f.to) {
			d.Events = append(d.Events, e)
		}
	}
	if f.to != instep.NoSeat {
		own := f.referee.log.Entry(tick, f.to)
		d.Missing = own.Age > 0 || own.Presence == instep.Empty || own.Presence == instep.Left
		if f.presence == nil {
			f.presence = make([]byte, len(m.Frame))
		}
		for seat, e := range m.Frame {
			if f.presence[seat] != byte(e.Presence) {
				f.presence[seat], d.Presence = byte(e.Presence), f.presence
			}
		}
	}
	if d.Missing || d.Presence != nil || len(d.Events) > 0 {
		f.told = tick
		f.digests.AppendMessage(r.Scratch.coder.Encode(d))
	}
}

// tellFinal lets a feed know of the final ticks that had nothing to tell.
func (r *Room) tellFinal(f *feed) {
	if d := &r.Scratch.digest; f.told < f.referee.Final() {
		f.told = f.referee.Final()
		*d = wire.Digest{Tick: f.told, Events: d.Events[:0]}
		f.digests.AppendMessage(r.Scratch.coder.Encode(d))
	}
}

// trimFeeds drops the views and digests that no connection needs.
func (r *Room) trimFeeds() {
	if r.Spec.Mode != instep.StateSync {
		return
	}
	taps := func(yield func(*peer) bool) {
		for _, p := range r.peers {
			if p != nil && p.tap != nil && !yield(p) {
				return
			}
		}
	}
	for p := range taps {
		f := p.tap.feed
		f.neededView, f.neededDigest = f.referee.Head(), f.digests.End()
	}
	for p := range taps {
		f, needed := p.tap.feed, p.tap.oldest()
		if p.seat != nil { // a view may have to be sent again until its checksum has come
			needed = min(needed, max(p.checks.right, needed-r.rate.Ceil(wire.History)))
		}
		f.neededView, f.neededDigest = min(f.neededView, needed), min(f.neededDigest, p.conn.Live.Out.Acked())
	}
	for p := range taps {
		f := p.tap.feed
		f.digests.Cut(max(f.neededDigest, f.digests.End()-min(f.digests.End(), maxDigests)))
		for f.views.Len() > 1 {
			v := *f.views.At(0)
			if v.tick >= f.neededView && f.views.Len() <= max(4, min(maxViews, maxViewBytes/max(1, r.Rules.State.Size(v.state)))) {
				break
			}
			f.spare = append(f.spare, v)
			f.views.Drop(1)
		}
	}
}
