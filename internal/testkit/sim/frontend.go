package sim

import (
	"errors"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/dial"
	"github.com/instep/instep/internal/play/session"
)

// maxUnread is how many events a client keeps for a front end that does not read them.
const maxUnread = 4 * instep.MaxEvents

var errUpdate = errors.New("insteptest.Play calls Update itself: return the input from the frame function")

// A Frame is a front end's work before one Update. It returns the *I to sample.
type Frame func(now time.Duration) (input unsafe.Pointer)

// A frontEnd is one process of a client, as the game's own loop sees it.
type frontEnd struct {
	*player.Player
	machine *client
	frame   Frame
	drawing bool                    // it has had its first picture
	events  ring.Deque[event.Event] // the simulator takes them first, and passes them on
}

var _ session.Driver = (*frontEnd)(nil)

// play runs the frame function, if there is a picture for it to draw.
func (f *frontEnd) play() unsafe.Pointer {
	f.drawing = f.drawing || f.View() != nil
	if !f.drawing {
		return nil
	}
	return f.frame(f.machine.world.now)
}

func (f *frontEnd) pass(e event.Event) {
	if f.events.Len() == maxUnread {
		f.events.Drop(1)
	}
	*f.events.Push() = e
}

func (f *frontEnd) NextEvent() (e event.Event, ok bool) {
	if f.events.Len() > 0 {
		e, ok = *f.events.At(0), true
		f.events.Drop(1)
	}
	return e, ok
}

func (f *frontEnd) Update(time.Time, unsafe.Pointer) error { return errUpdate }
func (f *frontEnd) Seat() instep.Seat                      { return f.machine.seat }
func (f *frontEnd) Transport() dial.Transport              { return dial.UDP }

// NetworkChanged does nothing: a simulated link has no socket, and the fault "rebind" changes its address.
func (*frontEnd) NetworkChanged() {}

// Close is a leave fault, unless this process has already stopped.
func (f *frontEnd) Close() {
	if c := f.machine; c.player == f.Player && c.err == nil {
		c.leave()
	}
}
