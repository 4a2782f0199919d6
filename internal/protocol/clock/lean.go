package clock

import (
	"fmt"
	"slices"
	"time"

	"github.com/instep/instep"
)

// A Lean says whether a client would rather answer quickly or play smoothly.
type Lean uint8

// The values of Lean.
const (
	Balanced Lean = iota
	Quick
	Smooth
)

var leanNames = []string{"balanced", "quick", "smooth"}

// String returns the lean's name in lower case.
func (l Lean) String() string {
	if l > Smooth {
		return fmt.Sprintf("Lean(%d)", uint8(l))
	}
	return leanNames[l]
}

// MarshalText is String.
func (l Lean) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads what String gives.
func (l *Lean) UnmarshalText(text []byte) error {
	i := slices.Index(leanNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown lean %.40q: use balanced, quick or smooth", text)
	}
	*l = Lean(i)
	return nil
}

// prices returns what a late input and a late tick or view are worth avoiding.
func (s *Settings) prices() (input, arrival price) {
	const ms = time.Millisecond
	input, arrival = price{late: 2 * ms}, price{late: ms / 2, stall: 20 * ms, grace: s.MaxReckon()}
	if s.Mode != instep.FrameSync {
		input.late = 12 * ms // Lockstep halts for a late input, and the others simulate again
	}
	if s.Predicts() || s.Spectating {
		arrival.late = 12 * ms // the playout does not delay the answer to an input
	}
	scale := func(d time.Duration) time.Duration {
		switch s.Lean {
		case Quick:
			return d / 4
		case Smooth:
			return d * 8
		}
		return d
	}
	input.late, arrival.late, arrival.stall = scale(input.late), scale(arrival.late), scale(arrival.stall)
	return input, arrival
}
