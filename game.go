package instep

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/instep/instep/internal/base/hook"
)

// Game is the rules of a game whose whole state is an S, and in which one
// seat's input for one tick is an I.
//
// S and I are plain structs of sized integers, bools, fixed types, arrays,
// structs, slices and strings, exported or not; S may also hold [Table] and
// [Rand]. Anything else is refused at start, with the field's name.
type Game[S, I any] struct {
	Name     string
	Version  string // change it with the rules or content: other versions are refused at join
	Seats    int    // the most that a match may have, 1 to 128
	TickRate int    // ticks a second, 1 to 120; a match may choose another
	Mode     Mode   // a match may choose another

	// MaxRewind is how far back [Seen] goes, up to 10 s. 0 means 500 ms.
	MaxRewind time.Duration

	// Init fills in the zero state. If it is nil, a match starts from zero.
	Init func(s *S, setup Setup) error
	// Step moves s on by one tick. It must depend on s and f alone, since it
	// runs on every machine, and often more than once for a tick.
	Step func(s *S, f *Frame[I])

	// Guess stands in for an input that has not come; last is the seat's latest
	// real one, age ticks old. It must not change s. Presses, orders and
	// sums are never guessed. If it is nil, last is repeated for 250 ms, then zero.
	Guess func(s *S, seat Seat, last I, age int) I
	// Reveal blanks, in a copy of the state, what a seat may not know. Only
	// StateSync calls it; a spectator is NoSeat. It must leave const fields
	// alone. If it is nil, all but secret fields are sent.
	Reveal func(view *S, to Seat)
	// RevealEvent reports whether StateSync sends an event to a seat; a
	// spectator is NoSeat. If it is nil, every event is sent.
	RevealEvent func(s *S, e Event, to Seat) bool
	// Team gives each seat a number, and seats with one number see the same in
	// StateSync: Reveal runs once for them, with any one of their seats, and each
	// gets the rows near what the others own. It is also called for seats that
	// have not joined, and must not change s. If it is nil, each seat is alone.
	Team func(s *S, seat Seat) int
	// Bot plays a seat in sim, bots and demo, once a tick. s is what the seat's
	// Client.Predicted gives, and not the picture. It must not change s. If it is
	// nil, bots send random valid inputs.
	Bot func(s *S, seat Seat, r *Rand) I
}

// AnyGame is a [Game] of any types, or a pointer to one.
type AnyGame interface {
	erase() hook.Game
}

func init() {
	hook.Erase = func(game any) hook.Game {
		if v := reflect.ValueOf(game); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
			return hook.Game{}
		}
		return game.(AnyGame).erase()
	}
}

func (g Game[S, I]) erase() hook.Game {
	return hook.Game{State: reflect.TypeFor[S](), Input: reflect.TypeFor[I](), Code: &erased[S, I]{g}}
}

// erased is a game as package rules calls it: s points to an S, and the other
// pointers to an I. Guess, Reveal and Bot may be called only if Has says so.
type erased[S, I any] struct{ game Game[S, I] }

func (e *erased[S, I]) Describe() (name, version string, seats, tickRate int, mode Mode) {
	return e.game.Name, e.game.Version, e.game.Seats, e.game.TickRate, e.game.Mode
}

func (e *erased[S, I]) Has() (step, guess, reveal, bot bool) {
	return e.game.Step != nil, e.game.Guess != nil, e.game.Reveal != nil, e.game.Bot != nil
}

func (e *erased[S, I]) Init(s unsafe.Pointer, setup Setup) error {
	if e.game.Init == nil {
		return nil
	}
	return e.game.Init((*S)(s), setup)
}

// NewStepper returns a function that runs Step on a frame of its own, and gives
// back what Step emitted, valid until the next call. seen answers Seen, and may be nil.
func (e *erased[S, I]) NewStepper(inputs []unsafe.Pointer, seats []Presence, joiners []Player, seen func(Seat) unsafe.Pointer) func(unsafe.Pointer, Tick) ([]Event, bool, []byte) {
	var typedSeen any
	if seen != nil {
		typedSeen = func(seat Seat) *S { return (*S)(seen(seat)) }
	}
	typed := make([]I, len(inputs))
	f := new(Frame[I])
	return func(s unsafe.Pointer, tick Tick) ([]Event, bool, []byte) {
		for i, in := range inputs {
			typed[i] = *(*I)(in)
		}
		*f = Frame[I]{Tick: tick, Inputs: typed, Seats: seats, joiners: joiners, events: f.events[:0], result: f.result[:0], seen: typedSeen}
		e.game.Step((*S)(s), f)
		return f.events, f.ended, f.result
	}
}

func (e *erased[S, I]) Guess(guess, s unsafe.Pointer, seat Seat, last unsafe.Pointer, age int) {
	*(*I)(guess) = e.game.Guess((*S)(s), seat, *(*I)(last), age)
}

func (e *erased[S, I]) Reveal(s unsafe.Pointer, to Seat) { e.game.Reveal((*S)(s), to) }

func (e *erased[S, I]) RevealEvent(s unsafe.Pointer, event Event, to Seat) bool {
	return e.game.RevealEvent == nil || e.game.RevealEvent((*S)(s), event, to)
}

func (e *erased[S, I]) MaxRewind() time.Duration { return e.game.MaxRewind }

func (e *erased[S, I]) HasTeam() bool { return e.game.Team != nil }

func (e *erased[S, I]) Team(s unsafe.Pointer, seat Seat) int { return e.game.Team((*S)(s), seat) }

func (e *erased[S, I]) Bot(in, s unsafe.Pointer, seat Seat, r *Rand) {
	*(*I)(in) = e.game.Bot((*S)(s), seat, r)
}
