package api

import (
	"bytes"
	"context"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/serve/metrics"
	"github.com/instep/instep/internal/serve/results"
	"github.com/instep/instep/internal/serve/store"
)

const maxBody = 1 << 20

// A kind of problem: its status, and its code in a match.Problem.
type kind struct {
	status int
	code   string
}

var (
	badRequest   = kind{http.StatusBadRequest, "bad_request"}
	unauthorized = kind{http.StatusUnauthorized, "unauthorized"}
	forbidden    = kind{http.StatusForbidden, "forbidden"}
	kicked       = kind{http.StatusForbidden, "kicked"}
	notInvited   = kind{http.StatusForbidden, "not_invited"}
	notFound     = kind{http.StatusNotFound, "not_found"}
	badMethod    = kind{http.StatusMethodNotAllowed, "method"}
	tooSlow      = kind{http.StatusRequestTimeout, "too_slow"}
	wrongVersion = kind{http.StatusConflict, "version"}
	full         = kind{http.StatusConflict, "full"}
	seated       = kind{http.StatusConflict, "seated"}
	conflict     = kind{http.StatusConflict, "conflict"}
	over         = kind{http.StatusGone, "over"}
	tooLarge     = kind{http.StatusRequestEntityTooLarge, "too_large"}
	rateLimited  = kind{http.StatusTooManyRequests, "rate_limited"}
	damaged      = kind{http.StatusInternalServerError, "damaged"}
	busy         = kind{http.StatusServiceUnavailable, "busy"}
	draining     = kind{http.StatusServiceUnavailable, "draining"}
)

// A problem is an error with its HTTP status and code.
type problem struct {
	kind
	error
	limit   metrics.Limit  // to count, if any
	outcome *match.Outcome // to tell, if any
}

func (k kind) with(format string, args ...any) problem {
	return problem{kind: k, error: fmt.Errorf(format, args...)}
}

func (p problem) counted(l metrics.Limit) problem {
	p.limit = l
	return p
}

func (p problem) Unwrap() error { return p.error }

// kinds gives the answers to other packages' errors.
var kinds = map[error]kind{
	room.ErrOver:         over,
	room.ErrFull:         full,
	room.ErrSimulated:    conflict,
	room.ErrSeated:       seated,
	room.ErrKicked:       kicked,
	room.ErrNotInvited:   notInvited,
	host.ErrTooMany:      busy,
	host.ErrBusy:         busy,
	host.ErrGone:         busy, // over or moved: asking again tells which
	host.ErrResuming:     busy,
	host.ErrUnstored:     busy,
	store.ErrDamaged:     damaged,
	store.ErrNoReplay:    notFound,
	host.ErrClosed:       draining,
	results.ErrNoReplays: notFound,
}

// explain finds the answer to an error. One that it does not know, such as the
// store's, is for the log and not for the client.
func (a *API) explain(c *call, err error) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	for known, k := range kinds {
		if errors.Is(err, known) {
			return k.with("%w", err)
		}
	}
	if c.Context().Err() == nil {
		a.Log.Warn("a request failed", "route", c.Pattern, "error", err)
	}
	return busy.with("the server cannot do this now: try again")
}

// invalid makes a bad request of an error, unless the server is at fault.
func invalid(err error) error {
	for _, own := range []error{host.ErrStore, host.ErrExists, context.DeadlineExceeded, context.Canceled} {
		if errors.Is(err, own) {
			return err
		}
	}
	for known := range kinds {
		if errors.Is(err, known) {
			return err
		}
	}
	return badRequest.with("%w", err)
}

func noSuchMatch(id string) error {
	return problem{kind: notFound, error: missing(id)}
}

// missing is a store.ErrNotFound that names the match.
type missing string

func (id missing) Error() string { return fmt.Sprintf("there is no match %.128q", string(id)) }
func (missing) Unwrap() error    { return store.ErrNotFound }

func (a *API) refuse(c *call, err error) {
	if to, ok := errors.AsType[elsewhere](err); ok {
		err = a.peers.forward(c, to)
		if err == nil {
			return
		}
	}
	p := a.explain(c, err)
	if p.limit != "" {
		a.Metrics.Refused(p.limit)
	}
	switch p.status {
	case http.StatusUnauthorized:
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		c.w.Header().Set("Retry-After", "1")
	}
	_ = c.answer(p.status, match.Problem{Code: p.code, Message: strings.ReplaceAll(p.Error(), "\n", "; "), Outcome: p.outcome})
}

// unrouted puts a ServeMux's own 404 or 405 in our form.
func unrouted(c *call, refusal http.Handler) error {
	refusal.ServeHTTP(headersOnly{c.w}, c.Request)
	if allow := c.w.Header().Get("Allow"); allow != "" {
		return badMethod.with("this route takes %s", allow)
	}
	return notFound.with("there is no route %.200q: this is an instep server, and its dashboard is at /dashboard/", c.URL.Path)
}

type headersOnly struct{ http.ResponseWriter }

func (headersOnly) WriteHeader(int)             {}
func (headersOnly) Write(b []byte) (int, error) { return len(b), nil }

func (c *call) answer(status int, body any) error {
	c.w.Header().Set("Content-Type", "application/json")
	c.w.Header().Set("Cache-Control", "no-store")
	c.w.WriteHeader(status)
	_ = json.NewEncoder(c.w).Encode(body) // fails only if the client has gone
	return nil
}

func readBody(c *call) (err error) {
	if c.ContentLength <= maxBody {
		c.body, err = io.ReadAll(io.LimitReader(c.Body, maxBody+1))
	}
	switch {
	case c.ContentLength > maxBody || len(c.body) > maxBody:
		c.w.Header().Set("Connection", "close")
		return tooLarge.with("the body is over the limit of 1 MiB").counted(metrics.Body)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return tooSlow.with("the request took more than %v to arrive", readTimeout).counted(metrics.SlowHTTP)
	case err != nil:
		return badRequest.with("cannot read the body: %w", err)
	}
	c.body = bytes.TrimPrefix(c.body, []byte("\uFEFF")) // as in a file saved on Windows
	return nil
}

// decode reads a player's JSON. Fields that it does not know are a newer client's.
func (c *call) decode(into any) error { return badJSON(json.Unmarshal(c.body, into)) }

// decodeStrictly reads a backend's JSON, in which an unknown field is a mistake.
func (c *call) decodeStrictly(into any) error {
	if err := c.decode(new(json.RawMessage)); err != nil {
		return err
	}
	d := json.NewDecoder(bytes.NewReader(c.body))
	d.DisallowUnknownFields()
	return badJSON(d.Decode(into))
}

func badJSON(err error) error {
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && e.Field != "" {
		return badRequest.with("%s cannot be this %.40s: give %s", e.Field, e.Value, spelling(e.Type))
	}
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return badRequest.with("a field of bytes, such as options or data, is not in base64: %w", err)
	}
	if err != nil {
		return badRequest.with("the body is not the JSON that this route takes: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// spelling says how JSON writes a value of a type.
func spelling(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[millis]():
		return "milliseconds"
	case t == reflect.TypeFor[jsonUint64]():
		return "0 to 2^64-1"
	case t == reflect.TypeFor[instep.Tick]():
		return "a number of ticks"
	case t == reflect.TypeFor[player]():
		return `each player as {"id": "ada"}`
	case t == reflect.TypeFor[[]byte]():
		return "its bytes as a string in base64"
	case kind == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Struct:
		return "an object"
	}
	return "a whole number"
}
