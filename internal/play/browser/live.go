package browser

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/dial"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/play/trace"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// A Request is the page's wish to join a match.
type Request struct {
	Match, Player string
	Mode          instep.Mode
	Spectate      bool
	Transport     dial.Transport
}

// Live is a seat, or a spectator's place, in a running match.
type Live struct {
	*session.Session
	config    session.Config
	input     unsafe.Pointer
	inputJSON string // what input was set from
	autopilot *trace.Feed
}

// Join joins a match on the server at url. A player's ticket is kept under the
// name storage, so that a reload comes back to the same seat.
func Join(ctx context.Context, url, storage string, r *rules.Rules, req Request) (*Live, error) {
	if req.Spectate {
		storage = ""
	}
	ticket, err := session.Join(ctx, url, r, session.Request{
		Join:        match.Join{Match: req.Match, Player: req.Player, Mode: &req.Mode, Spectate: req.Spectate},
		SnapshotDir: storage,
	})
	if err != nil {
		return nil, err
	}
	l := &Live{
		config: session.Config{Config: player.Config{Rules: r}, Ticket: ticket, SnapshotDir: storage, Transport: req.Transport},
		input:  r.Input.New(),
	}
	l.Session, err = session.Open(l.config)
	if err != nil {
		return nil, err
	}
	return l, nil
}

// NewDevice drops the connection and the state without a word, as a lost phone
// would, and starts again from the ticket.
func (l *Live) NewDevice() error {
	l.Drop()
	fresh, err := session.Open(l.config)
	if err == nil {
		l.Session, l.autopilot = fresh, nil
	}
	return err
}

// Corrupt adds one to a field of the next final state, and returns the field.
// If that is empty, it takes the first that is not const.
func (l *Live) Corrupt(field string) (string, error) {
	if state, _ := l.Confirmed(); field == "" && state != nil {
		field = firstLeaf(l.config.Rules.State.Root, state.Ptr, "")
	}
	return field, l.Session.Corrupt(field)
}

// firstLeaf returns the path of the first number at p that is not const, or "".
func firstLeaf(n *schema.Node, p unsafe.Pointer, path string) string {
	switch {
	case n.Const, n.Owner:
	case n.Kind.Scalar():
		return path[1:]
	case n.Kind == schema.Table:
		if rows := n.Rows(p); rows.Next() {
			return firstLeaf(n.Elem, rows.Ptr, fmt.Sprintf("%s[%d]", path, rows.ID))
		}
	case n.Elem != nil && n.Len(p) > 0:
		return firstLeaf(n.Elem, n.Index(p, 0), path+"[0]")
	default:
		for _, f := range n.Fields {
			if leaf := firstLeaf(f, f.At(p), path+"."+f.Name); leaf != "" {
				return leaf
			}
		}
	}
	return ""
}

// Update moves the match on to now with an input in JSON, or with the game's
// Bot at the controls. The error is the input's: the match's is in the report.
func (l *Live) Update(now time.Time, inputJSON string, autopilot bool) (Report, error) {
	if inputJSON != l.inputJSON {
		l.inputJSON = ""
		if err := setInput(l.config.Rules.Input.Root, l.input, inputJSON); err != nil {
			return Report{}, fmt.Errorf("the drawing's input: %w", err)
		}
		l.inputJSON = inputJSON
	}
	input := l.input
	if autopilot && l.Seat() != instep.NoSeat && l.Status().Stage == player.Playing {
		if l.autopilot == nil {
			l.autopilot = trace.NewFeed(l.config.Rules, nil, l.Seat(), rand.Uint64())
		}
		input = l.autopilot.Next(l.Now(), l)
	} else {
		l.autopilot = nil
	}
	err := l.Session.Update(now, input)
	report := l.report()
	if err != nil && !errors.Is(err, player.ErrInputFull) {
		report.Error = err.Error()
	}
	return report, nil
}

// A Report tells how a live match stands. Times are in milliseconds.
type Report struct {
	Moment
	Stage         string         `json:"stage"`
	Error         string         `json:"error,omitempty"`
	Seat          instep.Seat    `json:"seat"`
	Transport     dial.Transport `json:"transport"`
	Paused        bool           `json:"paused"`
	Final         instep.Tick    `json:"final"`
	Behind        instep.Tick    `json:"behind"`
	RTT           int64          `json:"rtt"`
	Buffer        int64          `json:"buffer"`
	Rollbacks     int            `json:"rollbacks"`
	LastRollback  int            `json:"lastRollback"`
	Sent          int64          `json:"sent"`
	Received      int64          `json:"received"`
	RecoveredFrom match.Source   `json:"recoveredFrom"`
	Desyncs       int            `json:"desyncs"`
	Desync        match.Desync   `json:"desync"`
	Outcome       *outcome       `json:"outcome,omitempty"`
}

type outcome struct {
	Ending match.Ending `json:"ending"`
	Tick   instep.Tick  `json:"tick"`
	Hash   string       `json:"hash"` // of this client's own last state; empty for a view
	Result string       `json:"result"`
	Reason string       `json:"reason"`
}

func (l *Live) report() Report {
	status, stats := l.Status(), l.Stats()
	state, final := l.Confirmed()
	r := Report{
		Stage: status.Stage.String(), Seat: l.Seat(), Transport: l.Transport(), Paused: status.Paused,
		Final: final, Behind: status.Behind, RTT: stats.RTT.Milliseconds(), Buffer: stats.Buffer.Milliseconds(),
		Rollbacks: stats.Rollbacks, LastRollback: stats.LastRollback, Sent: stats.Sent.Bytes, Received: stats.Received.Bytes,
		RecoveredFrom: stats.RecoveredFrom, Desyncs: stats.Desyncs, Desync: stats.LastDesync,
	}
	r.Tick, _ = l.Shown()
	for e, ok := l.NextEvent(); ok; e, ok = l.NextEvent() {
		r.add(e)
	}
	if o := status.Outcome; o != nil && status.Stage == player.Over {
		r.Outcome = &outcome{Ending: o.Ending, Tick: o.Tick, Result: string(o.Result), Reason: o.Reason}
		if state != nil && l.config.Ticket.Mode != instep.StateSync {
			r.Outcome.Hash = fmt.Sprintf("%016x", l.config.Rules.State.Hash(state))
		}
	}
	return r
}
