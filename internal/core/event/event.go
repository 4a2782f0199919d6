// Package event hands a client's events to the game, each once, however often its
// tick is simulated. It pairs what was predicted with what then really happened.
package event

import "github.com/instep/instep"

// A Phase is how sure an event is.
type Phase uint8

// Every event comes as Predicted, and then as one of the other two.
const (
	Predicted Phase = iota
	Confirmed
	Cancelled
)

func (p Phase) String() string { return [...]string{"predicted", "confirmed", "cancelled"}[p] }

// An Event is a game's event in one of its phases.
type Event struct {
	instep.Event
	Tick  instep.Tick
	Key   uint64 // the same in each phase
	Phase Phase
	// CaughtUp says that its tick was passed over, and not shown. It is the same in each phase.
	CaughtUp bool
}

// A Name is what a prediction shares with the event that it turns out to be.
type Name struct {
	kind    uint16
	subject instep.ID
}

// NameOf returns an event's name.
func NameOf(e *instep.Event) Name { return Name{e.Kind, e.Subject} }
