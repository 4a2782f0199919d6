package statesync

import (
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/archive"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/delta"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/snapshot"
)

// Bounds on one history. A client whose baseline is dropped gets a whole view, and
// one whose summaries are dropped must reconnect.
const (
	maxViews        = 256
	maxViewBytes    = 64 << 20
	spareBaselines  = 4 // kept beyond those two bounds
	maxSummaryBytes = 4 << 20
)

// A History is what one seat, or all spectators with one delay, may know of a
// match: recent views, and summaries of the final ticks.
type History struct {
	server    *Server
	to        instep.Seat
	sim       *timeline.Simulation
	downlinks []*Downlink

	summaries  link.Tape
	summarized instep.Tick // the tick of the last summary
	presence   []byte      // by seat, as last told

	views  []*view // that may be a baseline, oldest first
	size   int     // of a recent view, in bytes
	spare  []*view
	last   *view         // of the match's last tick
	deltas []cachedDelta // of the newest view
}

// A view is a state filtered for a history's receivers.
type view struct {
	tick  instep.Tick
	state *schema.State
	whole *archive.Request // its packed form, once someone wants that
}

type cachedDelta struct {
	newer, older instep.Tick
	bytes        []byte
}

// NewHistory starts a history for a seat, or with instep.NoSeat for spectators.
func (s *Server) NewHistory(to instep.Seat, sim *timeline.Simulation) *History {
	h := &History{server: s, to: to, sim: sim}
	s.histories = append(s.histories, h)
	return h
}

// Follow takes later views from another simulation.
func (h *History) Follow(sim *timeline.Simulation) { h.sim = sim }

// Close ends the history.
func (h *History) Close() {
	h.server.histories = slices.DeleteFunc(h.server.histories, func(other *History) bool { return other == h })
}

// view returns the view of a tick, or nil if it is not held.
func (h *History) view(tick instep.Tick) *view {
	for _, v := range slices.Backward(h.views) {
		if v.tick == tick {
			return v
		}
	}
	return nil
}

// newView builds the view of a tick that the simulation holds.
func (h *History) newView(tick instep.Tick) *view {
	var v *view
	if n := len(h.spare) - 1; n >= 0 {
		v, h.spare = h.spare[n], h.spare[:n]
	} else {
		v = &view{state: h.server.config.Rules.State.New()}
	}
	v.tick, v.whole = tick, nil
	h.server.buildView(v.state, h.sim.At(tick).State, h.to)
	return v
}

// newestView returns the view of the simulation's newest tick. A tick's view is built
// only once, even if a late input changes that tick, so a tick number names a baseline.
func (h *History) newestView() *view {
	head := h.sim.Head()
	if n := len(h.views); n > 0 {
		// Spectators who are served a little late share the view of the others.
		if v := h.views[n-1]; v.tick >= head || len(h.downlinks) > 1 && h.slot(v.tick) == h.slot(head) {
			return v
		}
	}
	v := h.newView(head)
	h.views, h.deltas, h.size = append(h.views, v), h.deltas[:0], h.server.config.Rules.State.Size(v.state)
	return v
}

// rebuildNewest builds the newest view again, before anyone has been sent it.
func (h *History) rebuildNewest() {
	v := h.views[len(h.views)-1]
	h.server.buildView(v.state, h.sim.At(v.tick).State, h.to)
	h.deltas = h.deltas[:0]
}

// slot numbers the times at which a view is due.
func (h *History) slot(tick instep.Tick) instep.Tick {
	return tick * instep.Tick(h.rate()) / instep.Tick(h.server.rate)
}

// rate returns the most views a second.
func (h *History) rate() int { return h.server.config.Spec.StatesPerSecond(h.to == instep.NoSeat) }

// lastView returns the view of the tick at which the match ended. It depends on that
// tick's state alone, so it can be checked against a replay.
func (h *History) lastView(tick instep.Tick) *view {
	if h.last == nil {
		h.server.builder.Forget()
		h.last = h.newView(tick)
	}
	return h.last
}

// delta encodes the newest view, once for all who have the same baselines.
func (h *History) delta(newer, older *view) []byte {
	v, key := h.views[len(h.views)-1], cachedDelta{newer: newer.tick, older: noBaseline}
	bases := [2]delta.Base{{State: newer.state, Age: int(v.tick - newer.tick)}}
	if older != nil {
		key.older, bases[1] = older.tick, delta.Base{State: older.state, Age: int(v.tick - older.tick)}
	}
	for _, d := range h.deltas {
		if d.newer == key.newer && d.older == key.older {
			return d.bytes
		}
	}
	h.deltas = slices.Grow(h.deltas, 1)[:len(h.deltas)+1]
	d := &h.deltas[len(h.deltas)-1]
	key.bytes = h.server.codec.Encode(d.bytes[:0], v.state, bases[0], bases[1])
	*d = key
	return d.bytes
}

// pack returns a request for a view in packed form.
func (h *History) pack(v *view) *archive.Request {
	if v.whole != nil {
		return v.whole
	}
	encoded, err := h.server.config.Rules.State.Encode(nil, v.state)
	if err != nil {
		panic(err) // only the game can cause this
	}
	q := &archive.Request{Tick: v.tick}
	v.whole = q
	h.server.config.Go(func() func() {
		got := &archive.Snapshot{Snapshot: match.Snapshot{Tick: q.Tick, Packed: snapshot.Pack(encoded)}}
		return func() { q.Done, q.Got = true, got }
	})
	return q
}

// summarize adds a summary of the simulation's newest final tick, if there is anything to tell.
func (h *History) summarize() {
	tick := h.sim.Final()
	m, s := h.sim.At(tick), h.emptySummary(tick)
	for _, e := range m.Events {
		if h.sim.Runner.RevealEvent(m.State, e, h.to) {
			s.Events = append(s.Events, e)
		}
	}
	if h.to != instep.NoSeat {
		own := h.sim.Log.Entry(tick, h.to)
		s.Missing = own.Age > 0 || own.Presence == instep.Empty || own.Presence == instep.Left
		if h.presence == nil {
			h.presence = make([]byte, len(m.Frame))
		}
		for seat, e := range m.Frame {
			if h.presence[seat] != byte(e.Presence) {
				h.presence[seat], s.Presence = byte(e.Presence), h.presence
			}
		}
	}
	if s.Missing || s.Presence != nil || len(s.Events) > 0 {
		h.add(s)
	}
}

// tellFinal adds an empty summary, if the newest final ticks had nothing to tell.
func (h *History) tellFinal() {
	if h.summarized < h.sim.Final() {
		h.add(h.emptySummary(h.sim.Final()))
	}
}

// emptySummary returns a summary that is good until the next call.
func (h *History) emptySummary(tick instep.Tick) *wire.Summary {
	s := &h.server.config.Scratch.summary
	*s = wire.Summary{Tick: tick, Events: s.Events[:0]}
	return s
}

func (h *History) add(s *wire.Summary) {
	h.summarized = s.Tick
	h.summaries.AppendMessage(h.server.config.Scratch.coder.Encode(s))
}

// capacity returns how many views of some size a history, or a client, keeps.
func capacity(size int) int { return min(max(maxViewBytes/max(1, size), 4), maxViews) }

// trim drops the views and summaries that none of the history's downlinks needs. If
// more views are needed than fit, it drops the oldest that is not a baseline.
func (h *History) trim() {
	end := h.summaries.End()
	tick, offset := h.sim.Head(), end
	for _, d := range h.downlinks {
		tick, offset = min(tick, d.oldestNeeded()), min(offset, d.peer.Conn.Live.Out.Acked())
	}
	h.summaries.Cut(max(offset, end-min(end, maxSummaryBytes)))
	for len(h.views) > 1 && h.views[0].tick < tick {
		h.drop(0)
	}
	for fit := capacity(h.size); len(h.views) > fit+spareBaselines; {
		i := slices.IndexFunc(h.views[:len(h.views)-fit], func(v *view) bool { return !h.isBaseline(v.tick) })
		h.drop(max(i, 0))
	}
}

func (h *History) isBaseline(tick instep.Tick) bool {
	return slices.ContainsFunc(h.downlinks, func(d *Downlink) bool {
		return tick == d.newer || tick == d.older || tick == d.sent && d.newer == noBaseline
	})
}

func (h *History) drop(i int) {
	h.spare = append(h.spare, h.views[i])
	h.views = slices.Delete(h.views, i, i+1)
}
