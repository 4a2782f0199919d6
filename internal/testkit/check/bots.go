package check

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rewind"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// Bots makes the frames of a match on a poor network, in which seats join, lose
// inputs, go away, come back and leave. Seat 0 stays throughout.
type Bots struct {
	rules *rules.Rules
	dice  instep.Rand
	seats []bot

	steady bool // all join at once and stay, though they still lose inputs
}

type bot struct {
	input  unsafe.Pointer
	entry  rules.Entry // its latest
	silent int         // ticks until its inputs come again
	joins  int
}

// How long each thing takes on average, in ticks.
const (
	untilJoin   = 20
	untilLoss   = 30
	untilAway   = 200
	untilReturn = 20
	untilLeave  = 300
)

// NewBots returns bots for the first players seats of a game.
func NewBots(r *rules.Rules, players int, seed uint64) *Bots {
	b := &Bots{rules: r, dice: instep.NewRand(^seed), seats: make([]bot, players)}
	for i := range b.seats {
		b.seats[i].input = r.Input.New()
	}
	return b
}

func (b *Bots) oneIn(n uint32) bool { return b.dice.Below(n) == 0 }

// Play returns the frame of a tick, given the state before it.
func (b *Bots) Play(runner *rules.Runner, s *schema.State, tick instep.Tick) []rules.Entry {
	frame := make([]rules.Entry, b.rules.Seats)
	for seat := range b.seats {
		bot := &b.seats[seat]
		e := rules.Entry{Presence: b.nextPresence(seat, tick)}
		if e.Presence == instep.Joined {
			bot.silent = 0
			bot.joins++
			e.Player.ID = fmt.Sprintf("bot-%d-%d", seat, bot.joins)
		} else if bot.silent == 0 && b.oneIn(untilLoss) {
			bot.silent = 1 + int(b.dice.Below(uint32(b.rules.TickRate/2+1))) // often longer than the default Guess repeats an input
		}
		switch {
		case e.Presence == instep.Empty:
		case e.Presence == instep.Away || e.Presence == instep.Left || bot.silent > 0:
			e.Input, e.Age = bot.entry.Input, bot.entry.Age+1
			bot.silent = max(0, bot.silent-1)
		default:
			runner.Bot(bot.input, s, instep.Seat(seat), &b.dice)
			e.Input = b.rules.Input.Encode(nil, bot.input)
			if plan := b.rules.Rewind; plan != nil {
				plan.Write(e.Input, rewind.Stamp{Lag: plan.Max * time.Duration(b.dice.Below(101)) / 100, Predicted: b.oneIn(2)})
			}
		}
		bot.entry, frame[seat] = e, e
	}
	return frame
}

func (b *Bots) nextPresence(seat int, tick instep.Tick) instep.Presence {
	switch was := b.seats[seat].entry.Presence; {
	case was == instep.Empty && (b.steady || tick == 1 && seat < 2 || b.oneIn(untilJoin)):
		return instep.Joined
	case was == instep.Empty, was == instep.Left:
		return instep.Empty
	case b.steady:
	case seat > 0 && b.oneIn(untilLeave):
		return instep.Left
	case was == instep.Away && !b.oneIn(untilReturn), was == instep.Present && b.oneIn(untilAway):
		return instep.Away
	}
	return instep.Present
}
