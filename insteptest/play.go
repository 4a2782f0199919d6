package insteptest

import (
	"errors"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/testkit/sim"
)

// Play is [Run] with the caller at the controls, in place of the game's Bot.
//
// frame is called before each Update of each client, from that client's first
// picture on, in virtual time and on the caller's goroutine. It may do all that a
// front end can, except call Update, and it returns the input. After the Update
// that ends a client, frame is called once more, to see the last events and the outcome.
//
// now counts from when the first clients start to connect, a moment before the
// match's tick 0. A spectator's Seat is instep.NoSeat, and its input is ignored. A
// seat whose process starts again, as after a "restart" fault, gets a new Client.
// To Close a client is to leave the match.
func Play[S, I any](game instep.Game[S, I], s Scenario, frame func(now time.Duration, c *client.Client[S, I]) I) (*Report, error) {
	if frame == nil {
		return nil, errors.New("insteptest.Play needs a frame function: to let the game's Bot play, use Run")
	} else if len(s.Inputs) > 0 {
		return nil, errors.New("insteptest.Play takes its inputs from the frame function: leave Scenario.Inputs empty, or use Run")
	}
	return run(game, s, sim.Hooks{FrontEnd: func(d session.Driver) sim.Frame {
		c, input := new(client.Client[S, I]), new(I)
		session.Attach(c, d)
		return func(now time.Duration) unsafe.Pointer {
			*input = frame(now, c)
			return unsafe.Pointer(input)
		}
	}})
}
