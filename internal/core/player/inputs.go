package player

import (
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	commandsFor = 10 // seconds of own inputs that are remembered
	// tooLate is how far behind the match clock an input is still worth sending.
	tooLate = 200 * time.Millisecond
)

// A command is the seat's own input for one tick. It never changes once sent.
type command struct {
	tick  instep.Tick
	data  []byte
	ahead time.Duration // of the match clock, when it was sampled
}

// inputs are the commands that the seat has issued.
type inputs struct {
	next     instep.Tick
	begun    bool
	commands []command // by tick, wrapping
	stream   wire.InputStream
}

// restart forgets the commands from next on, which a new connection says never came.
func (in *inputs) restart(next instep.Tick, tickRate int) {
	in.next = next
	if in.commands == nil {
		in.commands = make([]command, commandsFor*tickRate)
	}
	for i := range in.commands {
		if c := &in.commands[i]; c.tick >= next {
			c.tick = 0
		}
	}
}

func (in *inputs) slot(tick instep.Tick) *command {
	return &in.commands[tick%instep.Tick(len(in.commands))]
}

// at returns the command for a tick, or nil.
func (in *inputs) at(tick instep.Tick) *command {
	if tick <= 0 || in.commands == nil || in.slot(tick).tick != tick {
		return nil
	}
	return in.slot(tick)
}

// issue sends a command for each tick that the input clock has come to.
func (p *Player) issue(input unsafe.Pointer) {
	in := &p.inputs
	if !p.timed() || !p.clocks.placed || !p.ready || p.ending.outcome != nil {
		return
	}
	// A newcomer first catches up, so that it does not join blind.
	in.begun = in.begun || p.rate.At(p.behind()) <= time.Second
	if !in.begun {
		return
	}
	now, last := p.matchTime(), p.within(p.rate.Floor(p.clocks.input)+1)
	if p.welcome.Mode != instep.Lockstep {
		in.next = max(in.next, min(p.rate.Floor(now-tooLate), last))
	}
	if p.welcome.Mode != instep.StateSync {
		in.next = max(in.next, p.follower.edge()+1)
	}
	for in.next = max(in.next, last-p.rate.Ceil(wire.MaxAhead), 1); in.next <= last; in.next++ {
		c := in.slot(in.next)
		c.tick, c.ahead = in.next, p.rate.At(in.next)-now
		// Of a burst, only the ticks that can be on time carry presses and orders.
		record, acted := p.acts.fill(c, input, c.tick == last || c.ahead >= p.transit(), p.now-max(pressLife, p.rate.At(2)))
		in.stream.Write(p.conn.Live.Out.Tape(), record)
		p.urgent = p.urgent || acted
		if p.OnInput != nil {
			p.OnInput(c.tick, c.data)
		}
	}
}

// settle notes whether the seat's own input counted at a tick that is final.
func (p *Player) settle(tick instep.Tick, landed bool) {
	if !landed && p.inputs.at(tick) != nil {
		p.stats.InputsMissed++
	}
	p.acts.settle(tick, landed)
}
