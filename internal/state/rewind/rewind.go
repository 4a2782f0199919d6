// Package rewind is lag compensation: it gives instep.Seen the state as a seat had it on its screen.
//
// In a game that has fields tagged rewind, each input starts with a stamp that says how far behind
// its tick the player's picture was. Each state carries a record of those fields for every tick within
// MaxRewind. So the answer follows from the log and a snapshot, like everything else in a match.
package rewind

import (
	"fmt"
	"time"

	"github.com/instep/instep/internal/state/schema"
)

// Bounds on Game.MaxRewind.
const (
	defaultMax = 500 * time.Millisecond
	longestMax = 10 * time.Second
)

// A Plan is how one game is rewound. It is safe for concurrent use.
type Plan struct {
	// Max is the longest lag.
	Max time.Duration
	// StampSize is the bytes of a stamp: 1, or 2 if the longest lag has more than 127 steps.
	StampSize int

	step  time.Duration // of a stamp's lag
	state *schema.Plan
	root  *shape
}

// Compile returns the plan of a game, or nil if its state has no field to rewind.
func Compile(state *schema.Plan, maxRewind time.Duration, tickRate int) (*Plan, error) {
	if maxRewind < 0 || maxRewind > longestMax {
		return nil, fmt.Errorf("its MaxRewind is %v: use up to %v, or 0 for %v", maxRewind, longestMax, defaultMax)
	}
	if !state.Root.Rewinds() {
		return nil, nil
	}
	p := &Plan{Max: maxRewind, StampSize: 1, step: 4 * time.Millisecond, state: state, root: compile(state.Root)}
	if p.Max == 0 {
		p.Max = defaultMax
	}
	if tickRate > 60 {
		p.step /= 2
	}
	if p.Max/p.step > 127 {
		p.StampSize = 2
	}
	return p, nil
}

// A Stamp says what the player saw when it gave an input.
type Stamp struct {
	// Lag is how long before the input's tick the picture was.
	Lag time.Duration
	// Predicted says that the seat's own things were drawn at its own time, as in StateSync.
	Predicted bool
}

// Read returns the stamp of an encoded input. Any bytes give a lag within Max.
func (p *Plan) Read(input []byte) Stamp {
	code := 0
	for i, b := range input[:min(len(input), p.StampSize)] {
		code |= int(b) << (8 * i)
	}
	return Stamp{Lag: min(time.Duration(code>>1), p.Max/p.step) * p.step, Predicted: code&1 != 0}
}

// Write sets the stamp of an encoded input, with its lag rounded to a step and kept within Max.
func (p *Plan) Write(input []byte, s Stamp) {
	code := min(max(s.Lag+p.step/2, 0)/p.step, p.Max/p.step) << 1
	if s.Predicted {
		code |= 1
	}
	for i := range min(len(input), p.StampSize) {
		input[i] = byte(code >> (8 * i))
	}
}
