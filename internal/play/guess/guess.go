// Package guess predicts a player's next inputs better than repeating the last.
//
// Each number that an input holds down is predicted by itself. Its situation (at
// rest or not, and for how long unchanged) picks one small linear regression, which
// maps the number's recent past to its change at each of the next ticks. A model
// stores the sums behind those regressions, so a Guesser adapts to a player by
// adding to them, and by measuring how often the player changes an input.
//
// Guesses shape only predictions, so they may use floats.
package guess

import (
	"bytes"
	"math"
	"unsafe"

	"github.com/instep/instep"
)

// ownWeight is how many ticks of training one tick of the player's own is worth.
const ownWeight = 2

// A Guesser guesses for all the seats of one client. It belongs to one goroutine.
type Guesser struct {
	model *Model
	seats map[instep.Seat]*seatGuesser
	in    unsafe.Pointer // scratch
}

// A seatGuesser holds what has been learned about the player in one seat.
type seatGuesser struct {
	tick   instep.Tick
	last   []byte
	tracks []track // by field
	fresh  bool    // the tracks' forecasts are from last
}

// NewGuesser returns a guesser that starts each seat from the model, and leaves the model as it is.
func (m *Model) NewGuesser() *Guesser {
	return &Guesser{model: m, seats: make(map[instep.Seat]*seatGuesser), in: m.plan.New()}
}

// Observe takes a seat's real input. Ticks come in order, and may have gaps.
func (g *Guesser) Observe(seat instep.Seat, tick instep.Tick, input []byte) {
	m, f := g.model, g.seats[seat]
	if f == nil {
		f = &seatGuesser{tracks: make([]track, len(m.fields))}
		for i := range f.tracks {
			f.tracks[i] = newTrack(&m.fields[i], m.fits[i].clone(), m.horizon)
		}
		g.seats[seat] = f
	}
	m.plan.Decode(g.in, input)
	for i := range f.tracks {
		if tick != f.tick+1 {
			f.tracks[i].interrupt()
		}
		f.tracks[i].observe(g.in, ownWeight)
	}
	f.tick, f.last, f.fresh = tick, append(f.last[:0], input...), false
}

// Guess appends the input that is likeliest to put the seat's piece in the right
// place, age ticks after its last one. It has no presses or orders. Beyond a
// quarter of a second it reports false, which leaves the guess to the game.
func (g *Guesser) Guess(dst []byte, seat instep.Seat, last []byte, age int) (guess []byte, ok bool) {
	m, f := g.model, g.seats[seat]
	if f == nil || age < 1 || age > m.horizon || !bytes.Equal(last, f.last) {
		return dst, false
	}
	m.plan.Decode(g.in, last)
	m.plan.Hold(g.in, g.in)
	for i := range f.tracks {
		t := &f.tracks[i]
		if !f.fresh {
			t.forecast()
		}
		t.store(g.in, t.ahead[age-1])
	}
	f.fresh = true
	return m.plan.Encode(dst, g.in), true
}

// finite returns x, or 0 if it is huge or not a number, as a damaged model can make it.
func finite(x float64) float64 {
	if math.Abs(x) < 1<<62 {
		return x
	}
	return 0
}
