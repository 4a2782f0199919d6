package browser

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/state/view"
)

// A Screen turns the states of one match or replay into bytes for the page.
// What its methods return is good until the next call.
type Screen struct {
	root    *schema.Node
	blender *view.Blender
	begun   bool // the page has the const fields
	points  []view.Point
	bytes   []byte
}

// NewScreen returns a screen that has shown nothing yet.
func NewScreen(r *rules.Rules) *Screen {
	return &Screen{root: r.State.Root, blender: view.New(r.State)}
}

// State returns the whole of a state, as the page's stateReader takes it.
func (s *Screen) State(state *schema.State) []byte {
	s.bytes, s.begun = appendState(s.bytes[:0], s.root, state, !s.begun), true
	return s.bytes
}

// Points returns the position fields of a state, which may be nil, as the
// page's readPoints takes them.
func (s *Screen) Points(state *schema.State) []byte {
	s.points = s.points[:0]
	if state != nil {
		s.points = s.blender.Positions(s.points, state)
	}
	s.bytes = appendPoints(s.bytes[:0], s.points)
	return s.bytes
}

// About is what the page needs to know of a game.
type About struct {
	TickRate int    `json:"tickRate"`
	State    layout `json:"state"`
	Input    layout `json:"input"`
}

// Describe returns what the page needs to know of a game.
func Describe(r *rules.Rules) About {
	return About{TickRate: r.TickRate, State: layoutOf(r.State.Root), Input: layoutOf(r.Input.Root)}
}

// A Moment is the tick that is shown, and the events since the last one.
type Moment struct {
	Tick   float64 `json:"tick"`
	Events []event `json:"events"`
}

// An event has Go's field names, as a state does.
type event struct {
	Kind    uint16
	Subject instep.ID
	Value   int64
	At      struct{ X, Y, Z float64 }
	Tick    instep.Tick
	Key     uint64
	Phase   string
}

func (m *Moment) add(e player.Event) {
	out := event{Kind: e.Kind, Subject: e.Subject, Value: e.Value, Tick: e.Tick, Key: e.Key, Phase: e.Phase.String()}
	out.At.X, out.At.Y, out.At.Z = e.At.X.Float64(), e.At.Y.Float64(), e.At.Z.Float64()
	m.Events = append(m.Events, out)
}
