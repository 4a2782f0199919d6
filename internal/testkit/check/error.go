package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// Fault is a way in which a game breaks the rules of determinism.
type Fault string

// The faults that Run tells apart.
const (
	Unrepeatable Fault = "unrepeatable"  // the same state and inputs gave two results
	Unrestorable Fault = "unrestorable"  // the state does not survive a trip through bytes
	Aliased      Fault = "aliased"       // a write through one slice showed in another
	ConstChanged Fault = "const changed" // Step wrote to a const field
	WroteState   Fault = "wrote state"   // Guess, Reveal, RevealEvent or Bot changed the real state
	ReadScratch  Fault = "read scratch"  // a result depends on what a scratch field held
	TeamDiffers  Fault = "team differs"  // Reveal gave two seats of one team different views
	Panicked     Fault = "panicked"
)

// Each cause ends by saying what to do.
const (
	findIt = " Keep all that the game remembers in the state, and run `instep vet` to find the line."

	initTwice = "Init gave two results for one Setup. It probably uses a package variable, " +
		"the order of a map, a clock or global randomness." + findIt
	stepTwice = "Step gave two results for the same state and inputs. It, or Guess, probably uses a package variable, " +
		"a captured one, the order of a map, a clock or global randomness." + findIt
	secondMatch = "A second match in this process differs from the first. It probably uses a package variable " +
		"that another match has changed, perhaps through a slice that the state shares with it." + findIt
	restoredDiffers = "A state restored from bytes differs from the original. " +
		"Make each opaque field's AppendBinary and UnmarshalBinary carry all of it."
	aliased = "It seems that %s share memory, and a write to one shows in the other. " +
		"That link is lost in each snapshot and rollback. Give each its own array with slices.Clone, or keep an index."
	stepChangedConst = "Step changed a const field. Those are shared by all copies of the state, and never rolled back. " +
		"Set it only in Init, or take off the const tag."
	revealChangedConst = "Reveal changed a const field, which the view shares with the real state. " +
		"Leave it alone, and tag it secret to hide it."
	revealWroteState = "Reveal changed the real state. Write only to the view that it is given."
	wroteState       = "%s changed the state. It runs on some machines and not on others, so it may only read; move the write to Step."
	readScratch      = "Step depends on what the scratch field %s held before the tick. That differs between machines, and after a rollback. " +
		"Set all that Step reads of it in the same tick, or take off the scratch tag."
	teamViewsDiffer = "Reveal gives seat %d another view than seat %d, though Team gives them one number. " +
		"A server runs Reveal once for a team, so one of them would get the other's view. Make it depend on the team alone, or leave Team nil."
	blankView = " In StateSync, Step runs on what Reveal left: make it bear missing rows, blank secrets and a zero Rand."
)

// Error is the first fault found in a game.
type Error struct {
	Game  string
	Seed  uint64      // of the run
	Match int         // of those that the run played, from 1
	Tick  instep.Tick // 0 is the state after Init
	Fault Fault

	// Field is a path in the state, or names an event or the result. Want is
	// its value in the first run. All three are empty if nothing was compared.
	Field, Got, Want string

	Cause string // the likely one, and what to do
	Err   error  // a *rules.PanicError, or the failure of encoding; else nil
}

func (e *Error) Error() string {
	at := fmt.Sprintf("%s, seed %d, tick %d", e.Game, e.Seed, e.Tick)
	if e.Match > 1 {
		at += fmt.Sprintf(" of match %d", e.Match)
	}
	if p, ok := errors.AsType[*rules.PanicError](e.Err); ok {
		return fmt.Sprintf("%s: panic: %v\n%s\n\n%s", at, p.Value, e.Cause, p.Stack)
	}
	if e.Err != nil {
		return fmt.Sprintf("%s: %v\n%s", at, e.Err, e.Cause)
	}
	return fmt.Sprintf("%s: %s is %s, want %s\n%s", at, e.Field, e.Got, e.Want, e.Cause)
}

func (e *Error) Unwrap() error { return e.Err }

// An activity is a call into the game.
type activity struct {
	function string
	tick     instep.Tick
	view     bool // on seat's filtered view
	seat     instep.Seat
}

func (c *checker) panicked(p *rules.PanicError) *Error {
	a := c.running
	e := &Error{Tick: a.tick, Fault: Panicked, Err: p, Cause: a.function + " panicked, which would end the match."}
	switch {
	case a.view && a.seat == instep.NoSeat:
		e.Cause = a.function + " panicked for a spectator. Make it bear instep.NoSeat."
	case a.view && a.function == "Step":
		e.Cause = fmt.Sprintf("Step panicked on seat %d's filtered view.%s", a.seat, blankView)
	}
	return e
}

func unrestorable(tick instep.Tick, err error) *Error {
	return &Error{Tick: tick, Fault: Unrestorable, Err: err,
		Cause: "The state cannot be saved and restored, so nobody could join or rejoin. Bound its size, and check its opaque fields."}
}

func (c *checker) encode(dst []byte, s *schema.State, tick instep.Tick) ([]byte, error) {
	dst, err := c.plan.Encode(dst, s)
	err = cmp.Or(s.Err(), err)
	if err != nil {
		return nil, unrestorable(tick, err)
	}
	return dst, nil
}

// decode returns a recorded state in memory that it shares with no other.
func (c *checker) decode(r *record) (*schema.State, error) {
	s := c.plan.New()
	if err := c.plan.Decode(s, r.encoded); err != nil {
		return nil, unrestorable(r.tick, err)
	}
	return s, nil
}

// compare returns an *Error with the first difference between a run of a tick and its record.
func (c *checker) compare(s *schema.State, out *rules.Outcome, want *record, fault Fault, cause string) (err error) {
	c.encoded, err = c.encode(c.encoded[:0], s, want.tick)
	if err != nil {
		return err
	}
	d, differs := outcomeDifference(out, &want.outcome)
	if !bytes.Equal(c.encoded, want.encoded) {
		original, err := c.decode(want)
		if err != nil {
			return err
		}
		diffs := c.plan.Diff(s, original, 1)
		if len(diffs) == 0 {
			return unrestorable(want.tick, errors.New("an opaque field gives other bytes once it has been restored"))
		}
		d, differs = diffs[0], true
	}
	if !differs {
		return nil
	}
	return &Error{Tick: want.tick, Fault: fault, Field: d.Field, Got: d.Got, Want: d.Want, Cause: cause}
}

func outcomeDifference(got, want *rules.Outcome) (d schema.Difference, differs bool) {
	event := func(o *rules.Outcome, i int) string {
		if i >= len(o.Events) {
			return "missing"
		}
		return fmt.Sprintf("%+v", o.Events[i])
	}
	if !slices.Equal(got.Events, want.Events) {
		i := 0
		for event(got, i) == event(want, i) {
			i++
		}
		return schema.Difference{Field: fmt.Sprint("event ", i), Got: event(got, i), Want: event(want, i)}, true
	}
	result := func(o *rules.Outcome) string {
		if !o.Ended {
			return "missing"
		}
		return fmt.Sprintf("%q", o.Result)
	}
	d = schema.Difference{Field: "the result", Got: result(got), Want: result(want)}
	return d, d.Got != d.Want
}

// constChanged names the first const field in which s differs from an earlier record.
func (c *checker) constChanged(s *schema.State, earlier *record, tick instep.Tick, fault Fault, cause string) error {
	original, err := c.decode(earlier)
	if err != nil {
		return err
	}
	var consts []string
	c.plan.Root.Walk(func(n *schema.Node) {
		if n.Const {
			consts = append(consts, n.Path)
		}
	})
	e := &Error{Tick: tick, Fault: fault, Cause: cause}
	for _, d := range c.plan.Diff(s, original, math.MaxInt) {
		if slices.ContainsFunc(consts, func(path string) bool { return within(d.Field, path) }) {
			e.Field, e.Got, e.Want = d.Field, d.Got, d.Want
			break
		}
	}
	return e
}
