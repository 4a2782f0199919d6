// Package instep is the vocabulary in which a game's rules are written.
//
// A [Game] is a state struct, an input struct and a deterministic Step function
// that moves the state on by one tick. Packages client and server keep every
// player in step by lockstep, frame sync, rollback or state sync, with the same
// game code. Rules import this package and package fixed, and nothing else of
// the module.
package instep

import (
	"fmt"
	"strings"

	"github.com/instep/instep/fixed"
)

// Tick counts steps. Tick 0 is the state after Init, and the Step of tick N
// turns state N-1 into state N.
type Tick int64

// Seat is a player's place in a match, from 0.
type Seat uint8

// NoSeat stands for a spectator, or for the owner of what nobody owns.
const NoSeat Seat = 255

// ID names a row of a [Table]. No ID is 0, so 0 can mean none.
type ID uint32

// Mode is how a match keeps its players in step.
type Mode uint8

const (
	// Rollback predicts missing inputs, and simulates again when a guess was wrong.
	Rollback Mode = iota
	// Lockstep waits for every player's input before each tick.
	Lockstep
	// FrameSync makes a tick final when the server's clock reaches it.
	FrameSync
	// StateSync sends each player a view of the server's state, not the inputs.
	StateSync
)

var modeNames = [...]string{"rollback", "lockstep", "framesync", "statesync"}

// String returns the mode's name in lower case.
func (m Mode) String() string {
	if int(m) < len(modeNames) {
		return modeNames[m]
	}
	return fmt.Sprintf("Mode(%d)", uint8(m))
}

// MarshalText returns the mode's name, or an error if it has none.
func (m Mode) MarshalText() ([]byte, error) {
	if int(m) >= len(modeNames) {
		return nil, fmt.Errorf("unknown mode %d: use Rollback, Lockstep, FrameSync or StateSync", uint8(m))
	}
	return []byte(modeNames[m]), nil
}

// UnmarshalText reads a mode's name in any letter case.
func (m *Mode) UnmarshalText(text []byte) error {
	for i, name := range modeNames {
		if strings.EqualFold(string(text), name) {
			*m = Mode(i)
			return nil
		}
	}
	return fmt.Errorf("unknown mode %q: use rollback, lockstep, framesync or statesync", text)
}

// Presence says who is in a seat at one tick.
type Presence uint8

const (
	// Empty is a seat with no player. Its input is zero.
	Empty Presence = iota
	// Joined is a player's first tick; [Frame.Joiner] says who it is.
	Joined
	// Present is a player in the match.
	Present
	// Away is a player who lost the connection and may come back.
	Away
	// Left is a player's last tick.
	Left
)

// String returns the presence's name in lower case.
func (p Presence) String() string {
	if p > Left {
		return fmt.Sprintf("Presence(%d)", uint8(p))
	}
	return [...]string{"empty", "joined", "present", "away", "left"}[p]
}

// Setup is what a match starts from. It is the same for every player.
type Setup struct {
	Seed     uint64 // for NewRand
	Seats    int
	TickRate int    // ticks a second
	Options  []byte // chosen by whoever made the match; the game gives them meaning
}

// Player is who took a seat. It comes from the roster or the token, not from
// the client, so it can be trusted.
type Player struct {
	ID   string
	Data []byte
}

// Event is something to show or play once, such as a sound. The game gives the
// fields their meaning. After a rollback, events are told apart by Kind,
// Subject and order.
type Event struct {
	Kind    uint16
	Subject ID
	Value   int64
	At      fixed.Vec3
}
