// Package statesync is the server's side of the StateSync mode. It turns the
// states of a simulation into views, keeps the views that may be a baseline, and
// sends each connection deltas against those that it has acknowledged.
package statesync

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/timeline"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/delta"
	"github.com/instep/instep/internal/state/interest"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// Config is what a Server needs from its room.
type Config struct {
	Spec    *match.Spec
	Rules   *rules.Rules
	Scratch *Scratch
	// Go runs slow work elsewhere, and later calls what that returns.
	Go func(work func() (then func()))
	// Wake asks for a call of each downlink's Serve soon.
	Wake func()
}

// Scratch is working memory that the servers of one goroutine may share.
type Scratch struct {
	coder        wire.Coder
	splitter     wire.Splitter
	summary      wire.Summary
	list, update []byte
}

// A Server makes the views of one match. Its methods, and those of its histories
// and downlinks, let a panic in the game's code through.
type Server struct {
	config    Config
	rate      clock.Rate
	codec     *delta.Codec
	histories []*History
	builder   *interest.Builder
	source    *schema.State // that the builder has, or nil if that may have changed
}

// New returns a server without any receivers.
func New(c Config) *Server {
	builder := interest.NewBuilder(c.Rules, c.Rules.NewRunner(c.Spec.Seats, c.Spec.TickRate), c.Spec.Seats)
	return &Server{config: c, rate: clock.Rate(c.Spec.TickRate), codec: delta.New(c.Rules.State), builder: builder}
}

// buildView sets view to what a seat may know of a state. The seats that are served
// from one state share the work on it.
func (s *Server) buildView(view, from *schema.State, to instep.Seat) {
	if s.source != from {
		s.source = from
		s.builder.SetSource(from)
	}
	s.builder.Build(view, to)
}

// Confirmed tells the histories that follow a simulation of its newest final tick.
// Call it once for each tick.
func (s *Server) Confirmed(sim *timeline.Simulation) {
	for _, h := range s.histories {
		if h.sim == sim {
			h.summarize()
		}
	}
}

// Trim drops the views and summaries that no connection needs. Call it after serving
// the downlinks, and before a simulation runs again.
func (s *Server) Trim() {
	s.source = nil
	for _, h := range s.histories {
		h.trim()
	}
}
