package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/dial"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
)

const (
	joinTimeout   = 20 * time.Second // for all of Join, retries included
	refusedFor    = 10 * time.Second // how long Join tries an address at which nothing listens
	locateTimeout = 5 * time.Second
)

// Why a server may refuse a Join. Package player has the other reasons.
var (
	ErrVersion = errors.New("the match has another version of the game")
	ErrFull    = errors.New("the match is full")
	ErrSeated  = errors.New("the player already has a seat")
	ErrDenied  = errors.New("the server does not let this player in")
	ErrNoMatch = errors.New("the server has no such match")

	errBusy = errors.New("the server is busy")
	// errDown is a failure that a restart would explain: a connection that is refused or
	// breaks, or a proxy that has no server behind it.
	errDown = fmt.Errorf("%w", player.ErrUnreachable)
	// errRefused is an errDown that a wrong URL would explain as well.
	errRefused = fmt.Errorf("%w", errDown)
)

// A refusal is a server's own words for one of the errors above.
type refusal struct {
	kind    error
	message string
	outcome *match.Outcome // of a match that is over, if the server told it
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

// OutcomeOf returns the outcome that came with a server's refusal, or nil.
func OutcomeOf(err error) *match.Outcome {
	r, _ := errors.AsType[refusal](err)
	return r.outcome
}

// kindOf returns the error for the code of a [match.Problem], or nil.
func kindOf(code string) error {
	switch code {
	case "version":
		return ErrVersion
	case "full":
		return ErrFull
	case "seated":
		return ErrSeated
	case "unauthorized", "forbidden", "not_invited":
		return ErrDenied
	case "not_found":
		return ErrNoMatch
	case "kicked":
		return player.ErrKicked
	case "over":
		return player.ErrMatchOver
	case "busy", "draining", "rate_limited":
		return errBusy
	}
	return nil
}

// A Request asks for a ticket.
type Request struct {
	match.Join // the function Join fills in what the game says
	Token      string
	// SnapshotDir may hold the ticket of an earlier run. If that fits the request
	// and its match goes on, the request is for its seat.
	SnapshotDir string
}

// Join asks the server at url for a ticket, and tries again while it is busy or restarting.
func Join(ctx context.Context, url string, r *rules.Rules, req Request) (match.Ticket, error) {
	if scheme, _, _ := strings.Cut(strings.ToLower(url), "://"); scheme != "http" && scheme != "https" {
		return match.Ticket{}, fmt.Errorf("the server's URL is %q: it must look like http://127.0.0.1:7420", url)
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()

	join := req.Join
	join.Protocol, join.Game, join.Version, join.Layout = link.Version, r.Name, r.Version, r.Layout
	join.Mode, join.TickRate, join.Seats = cmp.Or(join.Mode, &r.Mode), cmp.Or(join.TickRate, r.TickRate), cmp.Or(join.Seats, r.Seats)

	// Joining a match that is gone would make a new one of its name, so ask first.
	old, err := SavedTicket(req.SnapshotDir)
	if err != nil || !fits(old, join) {
		return ask(ctx, url, req.Token, join)
	}
	located := patiently(ctx, url, "/v1/locate", "", match.Locate{Sealed: old.Sealed}, new(match.Addresses))
	if errors.Is(located, errDown) {
		return match.Ticket{}, fmt.Errorf("joining %s: %w", url, located)
	}
	if located == nil {
		again := join
		again.Match, again.Player, again.Proof = old.Match, old.Player, slices.Concat(old.Key, old.Sealed)
		t, err := ask(ctx, url, req.Token, again)
		if lost := errors.Is(err, ErrFull) || errors.Is(err, ErrDenied) || errors.Is(err, player.ErrKicked) || errors.Is(err, player.ErrMatchOver); !lost || join.Match != "" {
			return t, err
		}
	}
	t, err := ask(ctx, url, req.Token, join)
	if errors.Is(err, player.ErrMatchOver) && OutcomeOf(located) != nil {
		return t, fmt.Errorf("joining %s: %w", url, located)
	}
	return t, err
}

func ask(ctx context.Context, url, token string, join match.Join) (t match.Ticket, err error) {
	if err := patiently(ctx, url, "/v1/join", token, join, &t); err != nil {
		return match.Ticket{}, fmt.Errorf("joining %s: %w", url, err)
	}
	if len(t.URLs) == 0 {
		t.URLs = []string{url}
	}
	return t, nil
}

func fits(old match.Ticket, join match.Join) bool {
	return !join.Spectate && !join.Referee && old.Seat != instep.NoSeat && old.Game == join.Game &&
		cmp.Or(join.Match, old.Match) == old.Match && cmp.Or(join.Player, old.Player) == old.Player
}

// patiently is call, repeated with backoff while the server is busy or down.
func patiently(ctx context.Context, url, route, token string, question, answer any) error {
	var last error
	for began := time.Now(); ; {
		err := call(ctx, url, route, token, question, answer)
		if ctx.Err() != nil && last != nil && err != nil {
			return fmt.Errorf("%w (%w)", last, ctx.Err())
		}
		if !errors.Is(err, errBusy) && !errors.Is(err, errDown) || errors.Is(err, errRefused) && time.Since(began) > refusedFor {
			return err
		}
		last = err
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (%w)", err, ctx.Err())
		case <-time.After(backOff(time.Since(began))):
		}
	}
}

func call(ctx context.Context, url, route, token string, question, answer any) error {
	body, err := json.Marshal(question)
	if err != nil {
		return err
	}
	status, body, err := dial.Post(ctx, strings.TrimRight(url, "/")+route, token, body)
	if errors.Is(err, context.Canceled) {
		return err
	}
	if err != nil {
		kind := errRefused
		if dial.Permanent(err) {
			kind = player.ErrUnreachable
		}
		return fmt.Errorf("%w (%w)", refusal{kind: kind, message: "no server answers: start one, or check the URL"}, err)
	}
	if status == 200 && json.Unmarshal(body, answer) == nil {
		return nil
	}
	var p match.Problem
	switch ours := json.Unmarshal(body, &p) == nil && p.Code != ""; {
	case ours && (kindOf(p.Code) != nil || status < 502):
		return refusal{kindOf(p.Code), p.Message, p.Outcome}
	case status == 502, status == 503, status == 504:
		return refusal{kind: errDown, message: fmt.Sprintf("a proxy answers HTTP %d: the server behind it is down or restarting", status)}
	case status == 429:
		return refusal{kind: errBusy, message: "a proxy answers HTTP 429: too many requests"}
	}
	return fmt.Errorf("the answer (HTTP %d) is not an instep server's: check the URL", status)
}

// locate asks all of a ticket's servers at once where its match is, so that a
// dead one costs no time. With no answer, a refusal is the better error.
func locate(ctx context.Context, urls []string, sealed []byte) (match.Addresses, error) {
	ctx, cancel := context.WithTimeout(ctx, locateTimeout)
	defer cancel()
	type reply struct {
		at  match.Addresses
		err error
	}
	replies := make(chan reply, len(urls))
	for _, url := range urls {
		go func() {
			var r reply
			r.err = call(ctx, url, "/v1/locate", "", match.Locate{Sealed: sealed}, &r.at)
			replies <- r
		}()
	}
	err := player.ErrUnreachable
	for range urls {
		switch r := <-replies; {
		case r.err == nil:
			return r.at, nil
		case errors.Is(r.err, errBusy): // the match is moving, so ask again soon
			return r.at, r.err
		case !errors.Is(r.err, player.ErrUnreachable):
			err = r.err
		}
	}
	return match.Addresses{}, err
}
