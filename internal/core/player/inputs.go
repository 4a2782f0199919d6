package player

import (
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
)

const (
	inputsKept = 10 // seconds of own inputs that are remembered
	// tooLate is how far behind the match clock an input is still worth sending.
	tooLate = 200 * time.Millisecond
)

// A sentInput is the seat's own input for one tick. It never changes once sent.
type sentInput struct {
	tick   instep.Tick
	data   []byte
	ahead  time.Duration // of the match clock, when it was sampled
	offset time.Duration // the pacer's, then
}

// inputs turns the samples of each frame into one input a tick, and remembers them.
type inputs struct {
	match    *matchInfo
	onInput  func(instep.Tick, []byte) // may be nil
	commands commands
	stamper  stamper
	next     instep.Tick
	settled  instep.Tick // the newest tick that is known to be final
	history  []sentInput // by tick, wrapping
	stream   wire.InputStream
	missed   int
}

// An inputTime is where the clocks are when inputs are issued.
type inputTime struct {
	now          time.Duration
	match, clock time.Duration // the server's clock and the input clock
	offset       time.Duration // the pacer's
	transit      time.Duration // how long an input may take to reach the server
}

func (in *inputs) init(r *rules.Rules, m *matchInfo, onInput func(instep.Tick, []byte)) {
	in.match, in.onInput, in.stamper = m, onInput, stamper{plan: r.Rewind, match: m}
	in.commands.init(r.Input)
}

// restart forgets the inputs that a new connection's Welcome says never came.
func (in *inputs) restart() {
	in.next, in.settled, in.stream = in.match.Next, 0, wire.InputStream{}
	if in.history == nil {
		in.history = make([]sentInput, inputsKept*in.match.Setup.TickRate)
	}
	for i := range in.history {
		if sent := &in.history[i]; sent.tick >= in.next {
			sent.tick = 0
		}
	}
	in.commands.restart(in.next, in.match.Chain)
}

func (in *inputs) slot(tick instep.Tick) *sentInput {
	return &in.history[tick%instep.Tick(len(in.history))]
}

// at returns the input for a tick, or nil.
func (in *inputs) at(tick instep.Tick) *sentInput {
	if tick <= 0 || in.history == nil || in.slot(tick).tick != tick {
		return nil
	}
	return in.slot(tick)
}

// take queues a sample's presses and orders, and reports false if there is no room for them.
// seen is the picture that the player had when it gave the sample.
func (in *inputs) take(now time.Duration, sample unsafe.Pointer, seen instant) bool {
	in.commands.seen = seen
	return in.commands.take(now, sample)
}

// issue writes an input for each tick that the input clock has come to, and reports
// whether there was one, and whether any has a command.
func (in *inputs) issue(out *link.Tape, sample unsafe.Pointer, t inputTime) (issued, commands bool) {
	rate := in.match.rate
	in.commands.now = t.now
	last := in.match.within(rate.Floor(t.clock) + 1)
	if in.match.Mode != instep.Lockstep {
		in.next = max(in.next, min(rate.Floor(t.match-tooLate), last))
	}
	// A command in a tick that is already settled would wait for ever, and hold up all later orders.
	for in.next = max(in.next, in.settled+1, last-rate.Ceil(wire.MaxAhead)); in.next <= last; in.next++ {
		sent := in.slot(in.next)
		sent.tick, sent.ahead, sent.offset = in.next, rate.At(in.next)-t.match, t.offset
		// Of a burst, only the ticks that can be on time carry presses and orders.
		timely := sent.tick == last || sent.ahead >= t.transit
		record, carries := in.commands.fill(t.now, sent, sample, timely)
		in.stamper.stamp(sent, in.commands.seenAt(sent.tick), carries)
		in.stream.Write(out, record)
		issued, commands = true, commands || carries
		if in.onInput != nil {
			in.onInput(sent.tick, sent.data)
		}
	}
	return issued, commands
}

// skipTo notes that the ticks up to one are final, and that settle will not hear of them.
func (in *inputs) skipTo(tick instep.Tick) { in.settled = tick }

// settle notes whether the seat's own input counted at a tick that is final.
func (in *inputs) settle(tick instep.Tick, landed bool) {
	in.settled = tick
	if !landed && in.at(tick) != nil {
		in.missed++
	}
	in.commands.settle(tick, landed)
}
