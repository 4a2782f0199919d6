// Package bridge is the Go client for front ends in other languages. It takes inputs as
// bytes, and gives pictures, events and status as bytes, in the layout of package flat.
// The WebAssembly and C bindings sit on it, and hold no netcode of their own.
//
// A [Client] or a [Replay] belongs to one goroutine at a time. An image that a method
// returns is read-only, and good until the next call of that method, or Close.
package bridge

import (
	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/flat"
	"github.com/instep/instep/internal/state/rules"
)

// A Game opens matches and replays. It is safe for concurrent use.
type Game struct {
	Rules        *rules.Rules
	State, Input *flat.Type

	allocate flat.Allocator
}

// NewGame checks a game. All the images of its clients and replays are in memory from
// allocate, and refer to their parts by address. If allocate is nil they are on Go's heap,
// and refer to their parts by offset.
func NewGame(game instep.AnyGame, allocate flat.Allocator) (*Game, error) {
	r, err := rules.Of(game)
	if err != nil {
		return nil, err
	}
	return &Game{Rules: r, State: flat.Of(r.State.Root), Input: flat.Of(r.Input.Root), allocate: allocate}, nil
}
