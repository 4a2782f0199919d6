package instep

import (
	"bytes"
	"fmt"
)

const (
	// MaxEvents is the most events that one tick keeps.
	MaxEvents = 4096
	// MaxResult is the most bytes in a match's result.
	MaxResult = 64 << 10
)

// Frame is all that Step learns about one tick. It is valid until Step returns.
// A test may make one by hand, and read back [Frame.Events] and [Frame.Result].
type Frame[I any] struct {
	Tick   Tick
	Inputs []I        // by seat; zero for an empty one
	Seats  []Presence // by seat

	joiners []Player // by seat
	events  []Event
	ended   bool
	result  []byte
	seen    any // a func(Seat) *S, if the game has fields to rewind
}

// Joiner returns who takes a seat, on the tick when the seat is [Joined]. On
// other ticks it returns the zero Player.
func (f *Frame[I]) Joiner(seat Seat) Player {
	if int(seat) >= len(f.joiners) {
		return Player{}
	}
	// The tick may run again, so the game must not reach the log's own bytes.
	p := f.joiners[seat]
	data := bytes.Clone(p.Data)
	if len(data) == 0 {
		data = nil
	}
	return Player{ID: p.ID, Data: data[:len(data):len(data)]}
}

// SetJoiner sets what Joiner returns, for a test that makes its own frame.
func (f *Frame[I]) SetJoiner(seat Seat, p Player) {
	for len(f.joiners) <= int(seat) {
		f.joiners = append(f.joiners, Player{})
	}
	f.joiners[seat] = p
}

// Emit reports an event, for sounds and effects. A client gets it once, when its
// picture reaches the tick, however often that is simulated.
// Events past [MaxEvents] in one tick are dropped.
func (f *Frame[I]) Emit(e Event) {
	if len(f.events) < MaxEvents {
		f.events = append(f.events, e)
	}
}

// Events returns what has been emitted in this frame, in order.
func (f *Frame[I]) Events() []Event { return f.events[:len(f.events):len(f.events)] }

// End ends the match when this tick is final, with a copy of result. The first
// call in a tick counts. It panics if result is longer than [MaxResult], since
// a shortened result would look like a complete one.
func (f *Frame[I]) End(result []byte) {
	if len(result) > MaxResult {
		panic(fmt.Sprintf("instep: End got a result of %d bytes, and the most is %d", len(result), MaxResult))
	}
	if !f.ended {
		f.ended, f.result = true, append(f.result, result...)
	}
}

// Result returns what End was given in this frame, and whether it was called.
func (f *Frame[I]) Result() (result []byte, ended bool) {
	if len(f.result) == 0 {
		return nil, f.ended
	}
	return f.result[:len(f.result):len(f.result)], f.ended
}
