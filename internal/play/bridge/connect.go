package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/dial"
	"github.com/instep/instep/internal/play/guess"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/match"
)

// A Request is client.Request, with the server's URL.
type Request struct {
	URL                  string
	Match, Player, Token string
	Spectate, Referee    bool
	Delay                time.Duration
	Mode                 *instep.Mode // nil is the game's
	Options              []byte
}

// Options are those of client.Options.
type Options struct {
	InputDelay, SendRate       int
	InterpDelay, CatchUpBudget time.Duration
	SnapshotDir                string // in a browser, a name in sessionStorage
	ManualReady                bool
	Lean                       clock.Lean
	Transport                  string
	Model                      []byte
}

// Join returns a client at once, which asks for a ticket in the background and then
// connects. If that fails, Update and Status give the error.
func (g *Game) Join(req Request, o Options) (*Client, error) {
	c, err := g.newClient(o)
	if err != nil {
		return nil, err
	}
	ask := session.Request{
		Join:  match.Join{Match: req.Match, Player: req.Player, Spectate: req.Spectate, Referee: req.Referee, DelayMS: req.Delay.Milliseconds(), Mode: req.Mode, Options: req.Options},
		Token: req.Token, SnapshotDir: o.SnapshotDir,
	}
	ctx, cancel := context.WithCancel(context.Background())
	j := &joining{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(j.done)
		defer cancel()
		j.ticket, j.err = session.Join(ctx, req.URL, g.Rules, ask)
	}()
	c.joining = j
	return c, nil
}

// Connect starts to connect with a ticket, which is the JSON that POST /v1/join answers.
func (g *Game) Connect(ticket []byte, o Options) (*Client, error) {
	c, err := g.newClient(o)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(ticket, &c.config.Ticket); err != nil {
		return nil, fmt.Errorf("the ticket must be the JSON that POST /v1/join answers: %w", err)
	}
	if err := c.open(); err != nil {
		return nil, err
	}
	return c, nil
}

// joining is a request for a ticket. Its result may be read once done is closed.
type joining struct {
	cancel context.CancelFunc
	done   chan struct{}
	ticket match.Ticket
	err    error
}

func (g *Game) sessionConfig(o Options) (session.Config, error) {
	c := session.Config{CatchUpBudget: o.CatchUpBudget, SnapshotDir: o.SnapshotDir, Transport: dial.Transport(o.Transport)}
	c.Rules, c.Options = g.Rules, player.Options{Lean: o.Lean, InputDelay: o.InputDelay, SendRate: o.SendRate, InterpDelay: o.InterpDelay, ManualReady: o.ManualReady}
	if len(o.Model) > 0 {
		if PlayOnly {
			return c, ErrPlayOnly
		}
		model, err := guess.Decode(g.Rules, o.Model)
		if err != nil {
			return c, err
		}
		c.Guesser = model.NewGuesser()
	}
	return c, nil
}

// WaitForTicket blocks until Join has its answer, and returns the client's final error, if it has one.
func (c *Client) WaitForTicket() error {
	if c.joining != nil {
		<-c.joining.done
		c.takeTicket()
	}
	return c.err
}

// takeTicket opens the session if Join has its answer.
func (c *Client) takeTicket() {
	j := c.joining
	if j == nil {
		return
	}
	select {
	case <-j.done:
	default:
		return
	}
	c.joining, c.config.Ticket, c.err = nil, j.ticket, j.err
	if c.err == nil {
		c.err = c.open()
	}
}

func (c *Client) open() error {
	s, err := session.Open(c.config)
	if err == nil {
		c.session, c.autopilot = s, nil
	}
	return err
}

// Ticket returns the ticket as JSON, for Connect. It admits its holder to the seat, so it is a secret.
func (c *Client) Ticket() ([]byte, error) {
	if c.session == nil {
		return nil, cmp.Or[error](c.err, errNotJoined)
	}
	return json.Marshal(c.config.Ticket)
}

// Close leaves the match, so that Step sees the seat as Left, and frees the client and its
// images. It waits a moment for sockets to close. It may be called more than once.
func (c *Client) Close() { c.end((*session.Session).Close) }

// Drop is Close without a word to the server, as when a process is killed. The seat is Away.
func (c *Client) Drop() { c.end((*session.Session).Drop) }

func (c *Client) end(how func(*session.Session)) {
	if c.joining != nil {
		c.joining.cancel()
		<-c.joining.done
	}
	if c.session != nil {
		how(c.session)
	}
	c.joining, c.session, c.err = nil, nil, session.ErrClosed
	c.outputs.free()
}
