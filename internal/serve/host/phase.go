package host

import (
	"math/bits"
	"slices"
	"time"

	"github.com/instep/instep/internal/protocol/match"
)

const (
	phaseBits = 4
	// phaseSeats is how many relayed seats a core serves in about a millisecond.
	phaseSeats = 100
)

// phases holds the load at each of the times within a tick at which matches run.
// Few are used while there are few matches.
type phases [1 << phaseBits]int

// take picks the first phase that has room for a match, or else the emptiest.
func (p *phases) take(spec match.Spec, cores int) int {
	i := slices.IndexFunc(p[:], func(load int) bool { return load == 0 || load+weight(spec) <= phaseSeats*cores })
	if i < 0 {
		i = slices.Index(p[:], slices.Min(p[:]))
	}
	p[i] += weight(spec)
	return i
}

func (p *phases) give(phase int, spec match.Spec) { p[phase] -= weight(spec) }

// weight guesses a match's work in relayed seats.
func weight(spec match.Spec) int {
	if spec.Simulate == match.Live {
		return spec.Seats + phaseSeats/5
	}
	return spec.Seats
}

// phaseTime returns the time of one of a match's ticks. The phases are numbered
// so that each halves the widest gap between the ones before it.
func phaseTime(phase int, spec match.Spec) time.Duration {
	part := time.Duration(bits.Reverse8(uint8(phase)))
	return time.Second + part*time.Second/time.Duration(256*max(spec.TickRate, 1))
}
