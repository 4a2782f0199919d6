// Package client plays one seat of a match, or watches one, from a game's own loop.
//
// [Join] gets a ticket, [Dial] makes a [Client] of it, and the game calls
// [Client.Update] and draws [Client.View] once a frame. The same code runs
// natively and, compiled for js/wasm, in a browser.
package client

import (
	"context"
	"iter"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/dial"
	"github.com/instep/instep/internal/play/guess"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// Options tune a Client. The zero value is a good choice.
type Options struct {
	// InputDelay is the ticks between sampling an input and showing it. In Rollback
	// each one makes rollbacks a tick shallower. Lockstep and FrameSync take what
	// their link needs, and at least this.
	InputDelay int
	// SendRate is how many packets of inputs go in a second. Zero is one a tick. A
	// press or an order never waits for a batch.
	SendRate int
	// InterpDelay fixes how far behind the newest state StateSync draws what others
	// own. Zero adapts to the send rate, jitter and loss.
	InterpDelay time.Duration
	// Lean chooses between a quick answer and a smooth picture on an uneven link.
	Lean Lean
	// CatchUpBudget is the time that one Update may spend on catching up. Zero is 8 ms.
	CatchUpBudget time.Duration
	// SnapshotDir is a folder, for this client alone, in which it keeps its ticket
	// and recent states for the next run. See [Request.SnapshotDir].
	SnapshotDir string
	// ManualReady leaves it to the game to call [Client.Ready] when it has loaded.
	ManualReady bool
	// Transport forces "udp", "websocket" or, in a browser, "webtransport". By
	// default the client takes the best that works.
	Transport string
	// Model holds a file from "replay train", with which Rollback guesses others' inputs.
	Model []byte
}

// A Lean says how much delay a client accepts to hide the jitter and loss of its link.
// On an even link they all give the same.
type Lean = clock.Lean

// The values of Lean.
const (
	// Balanced waits for what is often late, and dead-reckons over the rest.
	Balanced = clock.Balanced
	// Quick answers sooner. More inputs come too late, and more pictures are dead-reckoned.
	Quick = clock.Quick
	// Smooth answers later, so that few inputs are late and the picture seldom stalls.
	Smooth = clock.Smooth
)

// A Client is one seat or spectator in a match of a game with state S and input I.
// It is for one goroutine. The states that it returns are read-only, and good
// until the next Update.
type Client[S, I any] struct {
	session session.Driver
	input   I
}

func init() {
	session.Attach = func(client any, d session.Driver) { client.(interface{ attach(session.Driver) }).attach(d) }
}

func (c *Client[S, I]) attach(d session.Driver) { c.session = d }

// Dial starts to connect with a ticket. It does not wait for the network: Update
// goes on from here, and Status tells how far it is.
func Dial[S, I any](ctx context.Context, game instep.Game[S, I], ticket Ticket, o Options) (*Client[S, I], error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r, err := rules.Of(game)
	if err != nil {
		return nil, err
	}
	c := session.Config{Ticket: match.Ticket(ticket), CatchUpBudget: o.CatchUpBudget, SnapshotDir: o.SnapshotDir, Transport: dial.Transport(o.Transport)}
	c.Rules, c.Options = r, player.Options{InputDelay: o.InputDelay, SendRate: o.SendRate, InterpDelay: o.InterpDelay, Lean: o.Lean, ManualReady: o.ManualReady}
	if o.Model != nil {
		model, err := guess.Decode(r, o.Model)
		if err != nil {
			return nil, err
		}
		c.Guesser = model.NewGuesser()
	}
	s, err := session.Open(c)
	if err != nil {
		return nil, err
	}
	return &Client[S, I]{session: s}, nil
}

// Update samples the player's input and brings the game up to now. Call it once a
// frame, at any rate. It never blocks, and it reconnects by itself.
//
// Set a press in only the one Update in which it happens, and give each order once.
//
// Every error but [ErrInputFull] is final. The usual one is [ErrMatchOver], after
// which Confirmed has the last state and Status the outcome.
func (c *Client[S, I]) Update(now time.Time, input I) error {
	c.input = input
	return c.session.Update(now, unsafe.Pointer(&c.input))
}

// View returns the state to draw, blended for the instant of the last Update. It
// is nil before the first state.
func (c *Client[S, I]) View() *S { return typed[S](c.session.View()) }

// Shown returns the ticks, with fractions, at which View draws what the seat owns and
// what others own. They differ only in StateSync, and are 0 before the first state.
func (c *Client[S, I]) Shown() (own, others float64) { return c.session.Shown() }

// Confirmed returns the newest final state and its tick, or nil before the first.
// In StateSync it is the newest view that the server has sent.
func (c *Client[S, I]) Confirmed() (*S, instep.Tick) {
	state, tick := c.session.Confirmed()
	return typed[S](state), tick
}

// Predicted returns the newest state that has been simulated, and its tick. In
// Lockstep and FrameSync that is the confirmed one.
func (c *Client[S, I]) Predicted() (*S, instep.Tick) {
	state, tick := c.session.Predicted()
	return typed[S](state), tick
}

func typed[S any](s *schema.State) *S {
	if s == nil {
		return nil
	}
	return (*S)(s.Ptr)
}

// Seat returns the client's seat, or instep.NoSeat for a spectator.
func (c *Client[S, I]) Seat() instep.Seat { return c.session.Seat() }

// Ready says that the game has loaded, if Options.ManualReady is set. Until then
// the seat sends no input, and a match with a roster does not start.
func (c *Client[S, I]) Ready() { c.session.Ready() }

// NetworkChanged says that the device has moved to another network, as from Wi-Fi to
// cellular. The client then takes a new socket at once, and not after 300 ms of silence.
func (c *Client[S, I]) NetworkChanged() { c.session.NetworkChanged() }

// SetPaused asks to pause the match, or to end this seat's pause. The server
// grants it while the seat has allowance left; Status tells whether it did.
func (c *Client[S, I]) SetPaused(paused bool) { c.session.SetPaused(paused) }

// Send sends a message of up to 1,000 bytes to some seats, or with none to all the
// others. Messages arrive once and in order, and are no part of the game or its
// replay. It fails past 5 a second, or 20 at once.
//
// An empty slice of seats also means all the others. For a list that may be
// empty, such as the player's team, use [Client.SendTo].
func (c *Client[S, I]) Send(data []byte, to ...instep.Seat) error { return c.session.Say(data, to) }

// SendTo is Send to exactly the seats given. With none, nobody gets the message.
func (c *Client[S, I]) SendTo(data []byte, seats []instep.Seat) error {
	if len(seats) == 0 {
		return nil
	}
	return c.Send(data, seats...)
}

// A Message is what another seat has sent.
type Message struct {
	From instep.Seat
	Data []byte
}

// Messages takes the unread messages, of which the newest 256 are kept.
func (c *Client[S, I]) Messages() iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for {
			if m, ok := c.session.NextMessage(); !ok || !yield(Message(m)) {
				return
			}
		}
	}
}

// Close leaves the match, so that Step sees the seat as Left, and frees the client.
// The ticket still works until another player takes the seat.
func (c *Client[S, I]) Close() error {
	c.session.Close()
	return nil
}
