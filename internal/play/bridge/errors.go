package bridge

import (
	"errors"

	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/state/rules"
)

// ErrInput means that the image of an input could not be read. Play goes on.
var ErrInput = errors.New("the input cannot be read")

// errNotJoined means that a call needs the ticket, which has not come yet.
var errNotJoined = errors.New("the client has not joined yet: wait until its status says so")

// ErrPlayOnly means that a call was left out of this build: see [PlayOnly].
var ErrPlayOnly = errors.New("this client was built for a page that only plays: for replays, guess models and the calls for testing, use build web --client-only")

// A Code is a kind of error, for languages without errors.Is. The values never change.
type Code int32

// The values of Code. Most stand for the error of the same name in package client.
const (
	OK Code = iota
	Failed
	MatchOver
	Version
	Kicked
	SeatLost
	InputFull
	Expired
	Unreachable
	Full
	Seated
	Denied
	NoMatch
	Closed
	BadInput
	NotJoined
	Panicked // the game's code did
)

var codes = [...]struct {
	name string
	err  error
}{
	OK: {name: "ok"}, Failed: {name: "failed"}, Panicked: {name: "panicked"},

	MatchOver:   {"match_over", player.ErrMatchOver},
	Version:     {"version", session.ErrVersion},
	Kicked:      {"kicked", player.ErrKicked},
	SeatLost:    {"seat_lost", player.ErrSeatLost},
	InputFull:   {"input_full", player.ErrInputFull},
	Expired:     {"expired", player.ErrExpired},
	Unreachable: {"unreachable", player.ErrUnreachable},
	Full:        {"full", session.ErrFull},
	Seated:      {"seated", session.ErrSeated},
	Denied:      {"denied", session.ErrDenied},
	NoMatch:     {"no_match", session.ErrNoMatch},
	Closed:      {"closed", session.ErrClosed},
	BadInput:    {"bad_input", ErrInput},
	NotJoined:   {"not_joined", errNotJoined},
}

// CodeNames returns the name of each Code, by value, such as "match_over".
func CodeNames() (names []string) {
	for _, c := range codes {
		names = append(names, c.name)
	}
	return names
}

// CodeOf returns the kind of an error.
func CodeOf(err error) Code {
	if err == nil {
		return OK
	}
	for code, c := range codes {
		if c.err != nil && errors.Is(err, c.err) {
			return Code(code)
		}
	}
	if _, ok := errors.AsType[*rules.PanicError](err); ok {
		return Panicked
	}
	return Failed
}
