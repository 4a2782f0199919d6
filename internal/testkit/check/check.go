// Package check plays a game with bots in every way that the engine may run it,
// and reports the first tick and field on which two of those ways disagree.
package check

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/delta"
	"github.com/instep/instep/internal/state/interest"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// Options says what match to play. The zero value is a good choice.
type Options struct {
	Seed    uint64 // of the match, the bots, and their coming and going
	Ticks   int    // the least to play, and the most of one match; 0 is one minute's worth
	Players int    // 0 is four, or every seat if there are fewer
	Options []byte // the game's own, for Init
}

const (
	// maxRollback is the deepest rollback, in ticks.
	maxRollback = 8
	// retries is how often code is run again to find a result that is random. A
	// loop over a map of two entries takes the other order one time in eight.
	retries = 64
	// maxRecording is the most bytes kept for the second match, which is cut short if the first needs more.
	maxRecording = 64 << 20
)

// Run checks a game. It returns an *Error if the game is at fault, and another
// error if the options are, or Init refuses them.
//
// If the game ends a match early, more are played. In every other one nobody
// leaves, since a game that ends on a forfeit would never get to its later rules.
func Run(r *rules.Rules, o Options) error {
	o.Ticks = cmp.Or(o.Ticks, 60*r.TickRate)
	o.Players = cmp.Or(o.Players, min(4, r.Seats))
	if o.Ticks < 0 {
		return fmt.Errorf("cannot play %d ticks; ask for 1 or more", o.Ticks)
	}
	if o.Players < 0 || o.Players > r.Seats {
		return fmt.Errorf("cannot seat %d players; %s takes 1 to %d", o.Players, r.Name, r.Seats)
	}
	filter := delta.New(r.State)
	for number, played := 1, 0; played < o.Ticks; number++ {
		c := &checker{
			rules: r, plan: r.State, options: o,
			runner:  r.NewRunner(r.Seats, r.TickRate),
			filter:  filter,
			scratch: r.State.New(),
		}
		c.views = interest.NewBuilder(r, c.runner, r.Seats)
		c.options.Seed += uint64(number - 1)
		bots := NewBots(r, o.Players, c.options.Seed)
		bots.steady = number%2 == 0
		err := c.run(bots)
		_, explained := errors.AsType[*Error](err)
		if p, ok := errors.AsType[*rules.PanicError](err); ok && !explained {
			err = c.panicked(p)
		}
		if e, ok := errors.AsType[*Error](err); ok {
			e.Game, e.Seed, e.Match = r.Name, o.Seed, number
		}
		if err != nil {
			return err
		}
		played += int(c.last)
	}
	return nil
}

// A record is one tick as it first came out. All other runs must agree with it.
type record struct {
	tick    instep.Tick
	frame   []rules.Entry
	encoded []byte
	outcome rules.Outcome
}

type checker struct {
	rules   *rules.Rules
	plan    *schema.Plan
	options Options
	runner  *rules.Runner
	filter  *delta.Codec
	views   *interest.Builder

	recent    [maxRollback + 1]moment // by tick, in a ring
	last      instep.Tick             // played so far
	recording []*record               // from tick 0
	recorded  int                     // bytes
	dirty     *schema.State           // keeps its scratch fields from tick to tick; see stepOnRubbish
	untouched *schema.State           // never copied; see stepUntouched

	scratch *schema.State
	outcome rules.Outcome
	encoded []byte

	running activity // for the report of a panic
}

type moment struct {
	*record
	state *schema.State
}

func (c *checker) at(tick instep.Tick) *moment { return &c.recent[int(tick)%len(c.recent)] }

func (c *checker) run(bots *Bots) (err error) {
	defer rules.Catch(&err)
	if err := c.start(); err != nil {
		return err
	}
	for tick := instep.Tick(1); tick <= instep.Tick(c.options.Ticks) && !c.at(tick-1).outcome.Ended; tick++ {
		if err := c.advance(tick, bots); err != nil {
			return err
		}
		if err := c.crossCheck(tick); err != nil {
			return err
		}
		if err := c.filteredViews(tick); err != nil {
			return err
		}
		c.last = tick
	}
	return c.secondMatch()
}

func (c *checker) setup(seed uint64) instep.Setup {
	return instep.Setup{Seed: seed, Seats: c.rules.Seats, TickRate: c.rules.TickRate, Options: c.options.Options}
}

// start makes tick 0.
func (c *checker) start() error {
	c.running = activity{function: "Init"}
	first, err := c.rules.Init(c.setup(c.options.Seed))
	if err != nil {
		return err
	}
	c.recent[0] = moment{new(record), first}
	for i := 1; i < len(c.recent); i++ {
		c.recent[i].state = c.plan.New()
	}
	if err := c.keep(c.at(0)); err != nil {
		return err
	}
	for range retries {
		c.untouched, err = c.rules.InitRaw(c.setup(c.options.Seed))
		if err != nil {
			return err
		}
		if err := c.compare(c.untouched, new(rules.Outcome), c.at(0).record, Unrepeatable, initTwice); err != nil {
			return err
		}
	}
	return nil
}

// advance plays a tick for the first time.
func (c *checker) advance(tick instep.Tick, bots *Bots) error {
	before, now := c.at(tick-1), c.at(tick)
	now.record = &record{tick: tick}

	err := c.readOnly(before, "Bot", func() { now.frame = bots.Play(c.runner, before.state, tick) })
	if err != nil {
		return err
	}
	err = c.readOnly(before, "Guess", func() {
		for seat, e := range now.frame {
			if e.Age > 0 {
				c.runner.Guess(nil, before.state, instep.Seat(seat), e.Input, e.Age)
			}
		}
	})
	if err != nil {
		return err
	}

	c.running = activity{function: "Step", tick: tick}
	c.plan.Copy(now.state, before.state)
	c.runner.Step(now.state, tick, now.frame, &now.outcome)
	if c.plan.ConstChanged(now.state) {
		return c.constChanged(now.state, before.record, tick, ConstChanged, stepChangedConst)
	}
	return c.keep(now)
}

// keep encodes a new tick, and records it for the second match.
func (c *checker) keep(m *moment) (err error) {
	m.encoded, err = c.encode(nil, m.state, m.tick)
	if err != nil {
		return err
	}
	const perEntry = 128 // bytes, roughly
	if c.recorded < maxRecording {
		c.recorded += len(m.encoded) + perEntry*(len(m.frame)+len(m.outcome.Events))
		c.recording = append(c.recording, m.record)
	}
	return nil
}

// crossCheck reaches a tick in four more ways.
func (c *checker) crossCheck(tick instep.Tick) error {
	for _, way := range []func(instep.Tick) error{c.stepOnRubbish, c.rollBack, c.restore, c.stepUntouched} {
		if err := way(tick); err != nil {
			// A random result can show up in any of them, and may have started some ticks ago.
			return cmp.Or(c.blameScratch(tick), c.firstByChance(tick), err)
		}
	}
	return nil
}

// rewound returns where the rollback on a tick starts. The depths take turns.
func rewound(tick instep.Tick) instep.Tick { return tick - 1 - (tick-1)%maxRollback }

func (c *checker) rollBack(tick instep.Tick) error {
	if err := c.replay(tick-1, tick); err != nil {
		return err
	}
	err := c.replay(rewound(tick), tick)
	if e, ok := errors.AsType[*Error](err); ok && e.Tick < tick {
		e.Cause += fmt.Sprintf(" It showed in a rollback from tick %d, so a later tick may have done the writing.", tick)
	}
	return err
}

// replay steps again from one recent tick to a later one.
func (c *checker) replay(from, to instep.Tick) error {
	c.plan.Copy(c.scratch, c.at(from).state)
	for tick := from + 1; tick <= to; tick++ {
		if err := c.step(c.scratch, c.at(tick).record, Unrepeatable, stepTwice); err != nil {
			return err
		}
	}
	return nil
}

// firstByChance looks for a recent tick that comes out as recorded only some of the time.
func (c *checker) firstByChance(latest instep.Tick) error {
	for tick := max(1, latest-maxRollback+1); tick <= latest; tick++ {
		_ = c.replay(tick-1, tick) // this one may see what a later tick left behind, which is not chance
		var failure error
		agreed := false
		for range retries {
			err := c.replay(tick-1, tick)
			failure, agreed = cmp.Or(failure, err), agreed || err == nil
		}
		if failure != nil && agreed {
			return failure
		}
	}
	return nil
}

// restore steps from the bytes of the tick before, as a player who has just joined does.
func (c *checker) restore(tick instep.Tick) error {
	before := c.at(tick - 1).record
	restored, err := c.decode(before)
	if err != nil {
		return err
	}
	if err := c.compare(restored, &before.outcome, before, Unrestorable, restoredDiffers); err != nil {
		return err
	}
	return c.step(restored, c.at(tick).record, Unrestorable, restoredDiffers)
}

// secondMatch plays the match again from Init, with another begun beside it, as on a server.
func (c *checker) secondMatch() error {
	c.running = activity{function: "Init"}
	s, err := c.rules.Init(c.setup(c.options.Seed))
	if err != nil {
		return err
	}
	if err := c.compare(s, new(rules.Outcome), c.recording[0], Unrepeatable, secondMatch); err != nil {
		return err
	}
	if _, err := c.rules.Init(c.setup(c.options.Seed + 1)); err != nil {
		return err
	}
	for _, want := range c.recording[1:] {
		if err := c.step(s, want, Unrepeatable, secondMatch); err != nil {
			return err
		}
	}
	return nil
}

// step takes s to a recorded tick, and expects the same result.
func (c *checker) step(s *schema.State, want *record, fault Fault, cause string) error {
	c.running = activity{function: "Step", tick: want.tick}
	c.plan.Tidy(s)
	c.runner.Step(s, want.tick, want.frame, &c.outcome)
	return c.compare(s, &c.outcome, want, fault, cause)
}

// readOnly runs game code that must leave a tick's state as it is.
func (c *checker) readOnly(m *moment, function string, run func()) error {
	c.running = activity{function: function, tick: m.tick}
	run()
	return c.compare(m.state, &m.outcome, m.record, WroteState, fmt.Sprintf(wroteState, function))
}
