package session

import (
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/dial"
	"github.com/instep/instep/internal/state/schema"
)

// A Driver is what a client.Client runs on: a [Session], or a machine in the simulator.
type Driver interface {
	Update(now time.Time, input unsafe.Pointer) error
	Close()
	Seat() instep.Seat
	Transport() dial.Transport
	NetworkChanged()

	// As in [player.Player].
	View() *schema.State
	Shown() (own, others float64)
	Confirmed() (*schema.State, instep.Tick)
	Predicted() (*schema.State, instep.Tick)
	NextEvent() (event.Event, bool)
	NextMessage() (player.Message, bool)
	Say(data []byte, to []instep.Seat) error
	Ready()
	SetPaused(on bool)
	Status() player.Status
	Stats() player.Stats
}

// Attach makes a zero *client.Client run on a driver. Package client sets it, which
// keeps the method behind it out of the public API.
var Attach func(client any, d Driver)
