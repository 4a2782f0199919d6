// Package judge checks what a player sees and hears against what really happened,
// for any game. It knows a client only by what a front end can read, and shares no
// code with the packages that make pictures, so that their faults cannot hide themselves.
//
// It reports a fault only when it is sure. A picture may be wrong because of a wrong
// prediction, dead reckoning or the fading of their errors. The judge works out when
// that can be the reason, and leaves those rows alone.
package judge

import (
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/report"
)

// A Client is what the judge reads of a player.
type Client interface {
	View() *schema.State
	Shown() (own, others float64)
	Confirmed() (*schema.State, instep.Tick)
	Predicted() (*schema.State, instep.Tick)
	Status() player.Status
	Stats() player.Stats
}

// A Seat judges one seat, through any number of processes.
type Seat struct {
	seat     instep.Seat
	pictures pictures
	events   events
}

// Seat returns the judge of a seat. Call Start before anything else.
func (t *Truth) Seat(seat instep.Seat) *Seat {
	s := &Seat{seat: seat, pictures: pictures{truth: t, seat: uint8(seat)}, events: events{truth: t, seat: uint8(seat)}}
	t.seats = append(t.seats, s)
	return s
}

// Start says that the seat has a new process, and the one before it, if any, has died.
func (s *Seat) Start() {
	s.pictures.restart()
	s.events.restart(false)
}

// Received takes each view that a StateSync client gets.
func (s *Seat) Received(tick instep.Tick, view *schema.State) { s.pictures.received(tick, view) }

// Updated looks at the client after each Update, and at the events that it handed over.
func (s *Seat) Updated(now time.Duration, c Client, handed []event.Event) {
	playing := c.Status().Stage == player.Playing
	s.pictures.sample(now, c, playing)
	own, others := c.Shown()
	for _, e := range handed {
		s.events.take(e, handover{own: own, others: others, timed: playing})
	}
	s.events.tidy(now)
}

// Report ends the judging, fills in its figures, and describes the first fault of each
// kind. finished says that the client reached the end, so that it had to settle every event.
func (s *Seat) Report(r *report.Picture, finished bool) []string {
	s.pictures.judgeReady()
	s.events.restart(finished)
	s.pictures.report(r)
	s.events.report(r)
	return slices.Concat(s.pictures.examples, s.events.examples)
}
