package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/play/trace"
	"github.com/instep/instep/internal/state/flat"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

const idleHold = 250 * time.Millisecond

// A Client is one seat or spectator in a match. Its methods are those of client.Client.
type Client struct {
	game    *Game
	config  session.Config
	joining *joining         // until the ticket has been taken
	session *session.Session // nil before that, and after Close
	err     error            // final

	input     unsafe.Pointer
	holdUntil time.Time // how long UpdateIdle repeats input
	autopilot *trace.Feed

	outputs   outputs
	states    [Predicted + 1]*flat.Writer
	positions positions
	status    output[Status]
	stats     output[Stats]
	events    output[[]Event]
	messages  output[[]Message]
}

// Which names one of a client's three states.
type Which uint8

// The values of Which.
const (
	Picture   Which = iota // blended for the instant of the last Update
	Confirmed              // the newest final state; in StateSync, the newest view
	Predicted              // the newest that has been simulated
)

func (g *Game) newClient(o Options) (*Client, error) {
	config, err := g.sessionConfig(o)
	if err != nil {
		return nil, err
	}
	c := &Client{game: g, config: config, input: g.Rules.Input.New(), outputs: outputs{game: g}}
	for i := range c.states {
		c.states[i] = c.outputs.writer(g.State)
	}
	c.positions = newPositions(&c.outputs)
	c.status.writer, c.stats.writer = c.outputs.writer(Records.Status), c.outputs.writer(Records.Stats)
	c.events.writer, c.messages.writer = c.outputs.writer(Records.Events), c.outputs.writer(Records.Messages)
	return c, nil
}

// Update samples an input and brings the game up to now. It never blocks. input is an
// image of the game's input, which flat.Read takes with resolve, or nil for the zero input.
//
// Errors are final, except those with the codes InputFull and BadInput. After either the
// game has still moved on: without the presses and orders, or with the zero input.
func (c *Client) Update(now time.Time, input []byte, resolve flat.Resolver) error {
	c.autopilot, c.holdUntil = nil, time.Time{}
	if input == nil {
		return c.update(now, nil)
	}
	if err := flat.Read(c.game.Input, c.input, input, resolve); err != nil {
		return cmp.Or(c.update(now, nil), fmt.Errorf("%w: %w", ErrInput, err))
	}
	c.holdUntil = now.Add(idleHold)
	return c.update(now, c.input)
}

// UpdateIdle is Update for a front end that has missed a frame, such as a hidden tab. It
// repeats the last input for a moment, without its presses and orders, and then sends zero.
func (c *Client) UpdateIdle(now time.Time) error {
	if !now.Before(c.holdUntil) {
		return c.update(now, nil)
	}
	c.game.Rules.Input.Hold(c.input, c.input)
	return c.update(now, c.input)
}

func (c *Client) update(now time.Time, input unsafe.Pointer) error {
	c.takeTicket()
	if c.err != nil || c.session == nil {
		return c.err
	}
	err := c.session.Update(now, input)
	if !errors.Is(err, player.ErrInputFull) {
		c.err = err
	}
	return err
}

// UpdateByBot is Update with the input of the game's Bot.
func (c *Client) UpdateByBot(now time.Time) error {
	s := c.session
	if s == nil || s.Seat() == instep.NoSeat || s.Status().Stage != player.Playing {
		return c.Update(now, nil, nil)
	}
	if c.autopilot == nil {
		c.autopilot = trace.NewFeed(c.game.Rules, nil, s.Seat(), uint64(now.UnixNano()))
	}
	input, err := c.botInput()
	if err != nil {
		c.err = err
	}
	return c.update(now, input)
}

func (c *Client) botInput() (_ unsafe.Pointer, err error) {
	defer rules.Catch(&err)
	return c.autopilot.Next(c.session.Now(), c.session), nil
}

// State returns the image of a state, or nil before the first. Each of the three has memory of its own.
func (c *Client) State(which Which) []byte { return stateImage(c.states[which], c.state(which)) }

// Points returns the image of a state's position fields, as a []Point.
func (c *Client) Points(which Which) []byte { return c.positions.of(c.state(which)) }

func (c *Client) state(which Which) (s *schema.State) {
	switch {
	case c.session == nil:
	case which == Confirmed:
		s, _ = c.session.Confirmed()
	case which == Predicted:
		s, _ = c.session.Predicted()
	default:
		s = c.session.View()
	}
	return s
}

// Events takes the unread events, and returns their image as an []Event.
func (c *Client) Events() []byte {
	c.events.value = c.events.value[:0]
	for c.session != nil {
		e, ok := c.session.NextEvent()
		if !ok {
			break
		}
		c.events.value = append(c.events.value, eventOf(e))
	}
	return c.events.image()
}

// Messages takes the unread messages, and returns their image as a []Message.
func (c *Client) Messages() []byte {
	c.messages.value = c.messages.value[:0]
	for c.session != nil {
		m, ok := c.session.NextMessage()
		if !ok {
			break
		}
		c.messages.value = append(c.messages.value, Message(m))
	}
	return c.messages.image()
}

// Status returns the image of a Status.
func (c *Client) Status() []byte {
	out := &c.status.value
	*out = Status{Seat: instep.NoSeat, TickRate: int32(c.game.Rules.TickRate), Error: out.Error, Code: out.Code, WaitingFor: out.WaitingFor[:0]}
	if s := c.session; s != nil {
		status, ticket := s.Status(), &c.config.Ticket
		out.Joined, out.Match, out.Player, out.Mode, out.Seat = true, ticket.Match, ticket.Player, ticket.Mode, ticket.Seat
		out.Stage, out.Behind, out.Silence = status.Stage, status.Behind, milliseconds(status.Silence)
		out.Paused, out.PausedBy, out.Disputed, out.Outcome = status.Paused, status.PausedBy, status.Disputed, outcomeOf(status.Outcome)
		for seat := range status.WaitingFor.All() {
			out.WaitingFor = append(out.WaitingFor, seat)
		}
		out.TickRate = cmp.Or(int32(s.Setup().TickRate), out.TickRate)
		out.OwnTick, out.OthersTick = s.Shown()
		_, out.Final = s.Confirmed()
		_, out.Predicted = s.Predicted()
	}
	if c.err != nil {
		out.Stage = player.Over
		if out.Code == OK {
			out.Code, out.Error = CodeOf(c.err), c.err.Error()
		}
		if c.session == nil {
			out.Outcome = outcomeOf(session.OutcomeOf(c.err))
		}
	}
	out.StageName = out.Stage.String()
	return c.status.image()
}

// Stats returns the image of a Stats.
func (c *Client) Stats() []byte {
	if c.session != nil {
		s := c.session.Stats()
		c.stats.value = Stats{
			Transport: string(c.session.Transport()),
			RTT:       milliseconds(s.RTT), Jitter: milliseconds(s.Jitter), Loss: s.Loss, Buffer: milliseconds(s.Buffer),
			Rollbacks: int64(s.Rollbacks), MaxRollback: int64(s.MaxRollback), LastRollback: int64(s.LastRollback),
			Stalls: int64(s.Stalls), Stalled: milliseconds(s.Stalled), InputsMissed: int64(s.InputsMissed),
			BytesSent: s.Sent.Bytes, BytesReceived: s.Received.Bytes, Dropped: int64(s.Dropped), Reconnects: int64(s.Reconnects),
			RecoveredFrom: string(s.RecoveredFrom), Desyncs: int64(s.Desyncs), LastDesync: s.LastDesync, OrdersExpired: int64(s.OrdersExpired),
		}
	}
	return c.stats.image()
}

// Ready says that the game has loaded, if Options.ManualReady is set. It may come before the ticket.
func (c *Client) Ready() {
	c.config.ManualReady = false
	if c.session != nil {
		c.session.Ready()
	}
}

// NetworkChanged says that the device has moved to another network, so that the client takes a new socket at once.
func (c *Client) NetworkChanged() {
	if c.usable() == nil {
		c.session.NetworkChanged()
	}
}

// SetPaused asks to pause the match, or to end this seat's pause.
func (c *Client) SetPaused(paused bool) error {
	if err := c.usable(); err != nil {
		return err
	}
	c.session.SetPaused(paused)
	return nil
}

// Send sends a message to some seats, or with none to all the others.
func (c *Client) Send(data []byte, to []instep.Seat) error {
	if err := c.usable(); err != nil {
		return err
	}
	return c.session.Say(data, to)
}

// usable returns an error unless the client has a session that goes on.
func (c *Client) usable() error {
	if c.err == nil && c.session == nil {
		return errNotJoined
	}
	return c.err
}
