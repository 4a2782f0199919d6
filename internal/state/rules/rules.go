// Package rules is a game without its types: it checks an [instep.Game], and
// runs its functions on untyped states and encoded inputs, so that the cores
// need no type parameters.
package rules

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/hook"
	"github.com/instep/instep/internal/state/rewind"
	"github.com/instep/instep/internal/state/schema"
)

// The limits of a match.
const (
	MaxSeats    = 128
	MaxTickRate = 120 // ticks a second
)

// Rules is a checked game. It is safe for concurrent use.
type Rules struct {
	Name, Version   string
	Seats, TickRate int
	Mode            instep.Mode
	Layout          uint64 // fingerprint of the shape and tags of S and I; never 0
	State           *schema.Plan
	Input           *schema.InputPlan
	Rewind          *rewind.Plan // nil if no field is tagged rewind

	// Which of the optional functions the game has.
	HasGuess, HasReveal, HasTeam, HasBot bool

	code  code
	steps *atomic.Int64 // nil unless they are counted
}

// stepper runs Step, and returns what it emitted and whether it ended the match.
type stepper = func(s unsafe.Pointer, tick instep.Tick) (events []instep.Event, ended bool, result []byte)

// code is the root package's side of a game: each s points to a state, and the
// other pointers to inputs.
type code interface {
	Describe() (name, version string, seats, tickRate int, mode instep.Mode)
	Has() (step, guess, reveal, bot bool)
	Init(s unsafe.Pointer, setup instep.Setup) error
	NewStepper(inputs []unsafe.Pointer, seats []instep.Presence, joiners []instep.Player, seen func(instep.Seat) unsafe.Pointer) stepper
	MaxRewind() time.Duration
	Guess(guess, s unsafe.Pointer, seat instep.Seat, last unsafe.Pointer, age int)
	Reveal(s unsafe.Pointer, to instep.Seat)
	RevealEvent(s unsafe.Pointer, e instep.Event, to instep.Seat) bool
	HasTeam() bool
	Team(s unsafe.Pointer, seat instep.Seat) int
	Bot(in, s unsafe.Pointer, seat instep.Seat, r *instep.Rand)
}

// Of checks a game and returns its rules. An error names what is wrong and what
// to use in its place.
func Of(game instep.AnyGame) (*Rules, error) {
	erased := hook.Erase(game)
	if erased.Code == nil {
		return nil, errors.New("the game is nil: pass an instep.Game")
	}
	r := &Rules{code: erased.Code.(code)}
	r.Name, r.Version, r.Seats, r.TickRate, r.Mode = r.code.Describe()
	if r.Name == "" {
		return nil, errors.New("the game has no Name: give it one, such as \"pong\"")
	}
	var hasStep bool
	hasStep, r.HasGuess, r.HasReveal, r.HasBot = r.code.Has()
	r.HasTeam = r.code.HasTeam()

	p, typeErr := plansOf(erased.State, erased.Input)
	_, modeErr := r.Mode.MarshalText()
	err := errors.Join(typeErr, checkSize(r.Seats, r.TickRate), modeErr)
	if !hasStep {
		err = errors.Join(err, errors.New("it has no Step: set the function that moves the state on by a tick"))
	}
	if err != nil {
		return nil, fmt.Errorf("game %q: %w", r.Name, err)
	}
	r.State, r.Input, r.Layout = p.state, p.input, p.layout
	if err := r.planRewind(); err != nil {
		return nil, fmt.Errorf("game %q: %w", r.Name, err)
	}
	return r, nil
}

// planRewind makes room for a stamp in the inputs of a game that has fields to rewind.
func (r *Rules) planRewind() (err error) {
	r.Rewind, err = rewind.Compile(r.State, r.code.MaxRewind(), r.TickRate)
	if r.Rewind == nil {
		return err
	}
	r.Layout = max(r.Layout^uint64(r.Rewind.Max), 1) // builds that differ in it would desync
	r.Input, err = r.Input.WithPrefix(r.Rewind.StampSize)
	return err
}

// CountingSteps returns the same rules, but each Step that returns adds one to steps. With
// that a watchdog can tell many Steps from one that hangs.
func (r *Rules) CountingSteps(steps *atomic.Int64) *Rules {
	counting := *r
	counting.steps = steps
	return &counting
}

func checkSize(seats, tickRate int) error {
	if seats < 1 || seats > MaxSeats {
		return fmt.Errorf("its Seats is %d: use 1 to %d", seats, MaxSeats)
	}
	if tickRate < 1 || tickRate > MaxTickRate {
		return fmt.Errorf("its TickRate is %d: use 1 to %d ticks a second", tickRate, MaxTickRate)
	}
	return nil
}

type plans struct {
	state  *schema.Plan
	input  *schema.InputPlan
	layout uint64
}

// compiled maps a state type and an input type to their plans. It is bounded by
// the types in the program.
var compiled sync.Map

func plansOf(state, input reflect.Type) (p plans, err error) {
	key := [2]reflect.Type{state, input}
	if cached, ok := compiled.Load(key); ok {
		return cached.(plans), nil
	}
	p.input, err = schema.CompileInput(input)
	if err != nil {
		return p, err
	}
	p.state, err = schema.Compile(state, p.input.Root)
	if err != nil {
		return p, err
	}
	p.layout = schema.Fingerprint(p.state.Root, p.input.Root)
	cached, _ := compiled.LoadOrStore(key, p)
	return cached.(plans), nil
}

// Init returns the sealed state of tick 0. A panic in the game is an error, and
// so is a state that could not be sent.
func (r *Rules) Init(setup instep.Setup) (*schema.State, error) {
	s, err := r.InitRaw(setup)
	if err != nil {
		return nil, err
	}
	r.State.ClearScratch(s)
	r.State.Seal(s)
	if _, err := r.State.Encode(nil, s); err != nil {
		return nil, fmt.Errorf("game %q: after Init: %w", r.Name, err)
	}
	return s, nil
}

// InitRaw returns the state just as the game's Init left it, not sealed. With
// [Runner.StepRaw], it lets a check see what the normal form hides.
func (r *Rules) InitRaw(setup instep.Setup) (*schema.State, error) {
	// The game gets its own options, in one form however they were read.
	setup.Options = slices.Clip(bytes.Clone(setup.Options))
	if len(setup.Options) == 0 {
		setup.Options = nil
	}
	s := r.State.New()
	if err := r.init(s, setup); err != nil {
		return nil, fmt.Errorf("game %q: Init: %w", r.Name, err)
	}
	return s, nil
}

func (r *Rules) init(s *schema.State, setup instep.Setup) (err error) {
	defer Catch(&err)
	return r.code.Init(s.Ptr, setup)
}
