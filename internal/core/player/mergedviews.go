package player

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/partial"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

// mergedViews handles the views in which some rows wait. What is drawn and predicted from is
// a merge of such a view with earlier ones. The view as decoded is kept here, as a baseline.
type mergedViews struct {
	merger  *partial.Merger
	decoded ring.Deque[view.Sample] // by tick
}

// splitUpdate returns an update's list of waiting rows, or nil, and its delta.
func splitUpdate(u wire.Update) (list, delta []byte, ok bool) {
	if !u.Partial {
		return nil, u.Delta, true
	}
	list, size, _ := link.SplitMessage(u.Delta, wire.MaxUpdate)
	return list, u.Delta[size:], size > 0 && partial.Check(list) == nil
}

// add keeps a decoded view, and sets picture to the merge for its tick.
func (m *mergedViews) add(picture *schema.State, s partial.Step) {
	m.merger.Merge(picture, s)
	*m.decoded.Push() = view.Sample{State: s.View, Tick: int64(s.Tick)}
}

// at returns the view of a tick as it was decoded, or nil if that view was not merged.
func (m *mergedViews) at(tick instep.Tick) *schema.State {
	for i := m.decoded.Len() - 1; i >= 0 && m.decoded.At(i).Tick >= int64(tick); i-- {
		if v := m.decoded.At(i); v.Tick == int64(tick) {
			return v.State
		}
	}
	return nil
}

// dropFrom forgets the views of a tick and all after it, for a whole view.
func (m *mergedViews) dropFrom(tick instep.Tick) {
	m.merger.Reset()
	for m.decoded.Len() > 0 && m.decoded.Last().Tick >= int64(tick) {
		m.decoded.Keep(m.decoded.Len() - 1)
	}
}

// take removes the oldest view and returns it, if it is of a tick. Else it returns nil.
func (m *mergedViews) take(tick instep.Tick) *schema.State {
	if m.decoded.Len() == 0 || m.decoded.At(0).Tick != int64(tick) {
		return nil
	}
	state := m.decoded.At(0).State
	m.decoded.Drop(1)
	return state
}
