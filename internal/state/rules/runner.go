package rules

import (
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rewind"
	"github.com/instep/instep/internal/state/schema"
)

// Entry is one seat at one tick.
type Entry struct {
	Presence instep.Presence
	Input    []byte        // encoded; nil is the zero input
	Age      int           // 0: Input is this tick's. Else it is missing, and Input is the last real one, Age ticks old
	Player   instep.Player // on the tick when Joined
}

// Outcome is what a Step gave beside the new state.
type Outcome struct {
	Events []instep.Event
	Ended  bool
	Result []byte
}

// Runner calls a game's functions, with scratch memory for one goroutine. Its
// methods do not recover from the game's panics: see [Catch].
type Runner struct {
	rules   *Rules
	holdFor int // ticks for which the default guess repeats an input

	// The frame, by seat.
	inputs  []unsafe.Pointer
	seats   []instep.Presence
	joiners []instep.Player
	step    stepper

	// For instep.Seen, in a game that has fields to rewind.
	Rewinder *rewind.Rewinder
	stamps   []rewind.Stamp // by seat
	stepping *schema.State
	tick     instep.Tick

	workspace *schema.Workspace // lent to the scratch fields of each state that the game is called with

	// Inputs on the way to a guess. The game's answer may point into its state,
	// so nothing is ever decoded or copied into answer.
	last, held, answer unsafe.Pointer
	guess              []byte
}

// NewRunner returns a runner for a match, whose seats and tick rate may differ
// from the game's own.
func (r *Rules) NewRunner(seats, tickRate int) *Runner {
	run := &Runner{
		rules:   r,
		holdFor: tickRate / 4, // 250 ms
		inputs:  make([]unsafe.Pointer, seats),
		seats:   make([]instep.Presence, seats),
		joiners: make([]instep.Player, seats),
		last:    r.Input.New(),
		held:    r.Input.New(),
		answer:  r.Input.New(),

		workspace: r.State.NewWorkspace(),
	}
	for i := range run.inputs {
		run.inputs[i] = r.Input.New()
	}
	var seen func(instep.Seat) unsafe.Pointer
	if r.Rewind != nil {
		run.Rewinder, run.stamps = r.Rewind.NewRewinder(tickRate), make([]rewind.Stamp, seats)
		seen = func(seat instep.Seat) unsafe.Pointer {
			return run.Rewinder.Seen(run.stepping, int64(run.tick), uint8(seat), run.stamps[seat]).Ptr
		}
	}
	run.step = r.code.NewStepper(run.inputs, run.seats, run.joiners, seen)
	return run
}

// Guess appends the encoded stand-in for a missing input, given the seat's last
// real one and its age in ticks. It never holds a press or an order.
func (r *Runner) Guess(dst []byte, s *schema.State, seat instep.Seat, last []byte, age int) []byte {
	out := r.guessFields(dst, s, seat, last, age)
	r.rules.KeepStamp(out[len(dst):], last)
	return out
}

// KeepStamp gives a guessed input the stamp of the seat's last real one.
func (r *Rules) KeepStamp(guess, last []byte) {
	if r.Rewind != nil {
		r.Rewind.Write(guess, r.Rewind.Read(last))
	}
}

func (r *Runner) guessFields(dst []byte, s *schema.State, seat instep.Seat, last []byte, age int) []byte {
	input := r.rules.Input
	if !r.rules.HasGuess && age > r.holdFor {
		last = nil
	}
	input.Decode(r.last, last)
	input.Hold(r.held, r.last)
	if !r.rules.HasGuess {
		return input.Encode(dst, r.held)
	}
	r.workspace.Swap(s)
	r.rules.code.Guess(r.answer, s.Ptr, seat, r.held, age)
	r.workspace.Swap(s)
	input.Hold(r.last, r.answer)
	return input.Encode(dst, r.last)
}

// Step turns s, which must be in normal form, into the state of tick. frame has
// an entry for each seat; missing inputs are all guessed before s changes. out
// is overwritten, and its memory reused.
//
// If an opaque field of s could not be copied, Step panics with that error: the
// fault is in the game's code, and the match cannot go on.
func (r *Runner) Step(s *schema.State, tick instep.Tick, frame []Entry, out *Outcome) {
	r.setFrame(s, frame)
	r.workspace.Swap(s)
	r.run(s, tick, out)
	r.workspace.Swap(s)
	r.rules.State.Detach(s)
}

// StepRaw is Step for a check: s need not be in normal form, and is left just as
// the game left it. Slices of the frame that s keeps are overwritten by this
// runner's next step. Step finds in the scratch fields what s has there.
func (r *Runner) StepRaw(s *schema.State, tick instep.Tick, frame []Entry, out *Outcome) {
	r.setFrame(s, frame)
	r.run(s, tick, out)
}

func (r *Runner) setFrame(s *schema.State, frame []Entry) {
	if err := s.Err(); err != nil {
		panic(err)
	}
	for seat, in := range r.inputs {
		entry := &frame[seat]
		encoded := entry.Input
		switch {
		case entry.Presence == instep.Empty:
			encoded = nil
		case entry.Age > 0:
			r.guess = r.Guess(r.guess[:0], s, instep.Seat(seat), entry.Input, entry.Age)
			encoded = r.guess
		}
		r.rules.Input.Decode(in, encoded)
		if r.Rewinder != nil {
			r.stamps[seat] = r.rules.Rewind.Read(encoded)
		}
		r.seats[seat], r.joiners[seat] = entry.Presence, instep.Player{}
		if entry.Presence == instep.Joined {
			r.joiners[seat] = entry.Player
		}
	}
}

func (r *Runner) run(s *schema.State, tick instep.Tick, out *Outcome) {
	if r.Rewinder != nil {
		r.stepping, r.tick = s, tick
		r.Rewinder.Record(s)
	}
	events, ended, result := r.step(s.Ptr, tick)
	if steps := r.rules.steps; steps != nil {
		steps.Add(1)
	}
	*out = Outcome{Events: append(out.Events[:0], events...), Ended: ended, Result: append(out.Result[:0], result...)}
}

// Reveal lets the game blank what a seat may not know. view must be a copy.
func (r *Runner) Reveal(view *schema.State, to instep.Seat) {
	if r.rules.HasReveal {
		r.workspace.Swap(view)
		r.rules.code.Reveal(view.Ptr, to)
		r.workspace.Swap(view)
	}
}

// RevealEvent reports whether a seat may know of an event.
func (r *Runner) RevealEvent(s *schema.State, e instep.Event, to instep.Seat) bool {
	return r.rules.code.RevealEvent(s.Ptr, e, to)
}

// Team returns the number of a seat's team. In a game without teams, each seat has its own.
func (r *Runner) Team(s *schema.State, seat instep.Seat) int {
	if !r.rules.HasTeam {
		return int(seat)
	}
	return r.rules.code.Team(s.Ptr, seat)
}

// Bot sets the input at in to what the game's Bot plays, or else to a random
// one. Its slices may be the state's own: read it before s changes, and do not
// decode into it.
func (r *Runner) Bot(in unsafe.Pointer, s *schema.State, seat instep.Seat, rand *instep.Rand) {
	if r.rules.HasBot {
		r.workspace.Swap(s)
		r.rules.code.Bot(in, s.Ptr, seat, rand)
		r.workspace.Swap(s)
	} else {
		r.rules.Input.Random(in, rand.Uint64)
	}
}
