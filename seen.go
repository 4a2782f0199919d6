package instep

import "fmt"

// Seen returns the state as a seat had it on its screen when it gave this frame's input. Test a shot
// against it, and apply the damage to s. That is lag compensation.
//
// Fields tagged rewind are as they were drawn, between two ticks and at most [Game.MaxRewind] ago.
// All else is as in s, and so is which rows exist: a row that is gone is not there, and one that is
// newer than the picture is where it is now. The result is read-only, and good until the next call.
// A frame made by hand gives s.
func Seen[S, I any](s *S, f *Frame[I], seat Seat) *S {
	if f.seen == nil || int(seat) >= len(f.Seats) {
		return s
	}
	seen, ok := f.seen.(func(Seat) *S)
	if !ok {
		panic(fmt.Sprintf("instep: Seen got a %T: pass it the state that Step was given", s))
	}
	return seen(seat)
}
