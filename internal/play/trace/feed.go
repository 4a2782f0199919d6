package trace

import (
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/base/ring"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

const (
	// maxGap is the longest time between two frames for which a feed gives the missed
	// inputs. A longer one means that the process was frozen, so nobody pressed anything.
	maxGap = 1100 * time.Millisecond
	// maxWaiting bounds the presses that a low frame rate holds back. At the
	// bound the feed takes no new inputs.
	maxWaiting = 1024
)

// A Source has the state for a Bot to look at. A *player.Player is one.
type Source interface {
	Predicted() (*schema.State, instep.Tick)
}

// A Feed gives one seat its input for each frame. It takes a new input every
// tick, whatever the frame rate, and gives each press and order exactly once.
type Feed struct {
	plan  *schema.InputPlan
	rate  clock.Rate
	trace Trace

	seat   instep.Seat
	runner *rules.Runner
	rand   instep.Rand
	bot    unsafe.Pointer // the Bot's last input
	played tick           // the same, taken apart

	last, elapsed time.Duration
	taken         instep.Tick // inputs so far
	held          []byte
	waiting       ring.Deque[command]
	in            unsafe.Pointer
	stale         bool // in must be decoded from held again
}

// NewFeed returns the feed of a seat. Seats take the traces in turn, and a trace
// starts again at its end. With no traces the game's Bot plays, from the seed.
func NewFeed(r *rules.Rules, traces []Trace, seat instep.Seat, seed uint64) *Feed {
	f := &Feed{plan: r.Input, rate: clock.Rate(r.TickRate), seat: seat, in: r.Input.New()}
	if len(traces) > 0 {
		f.trace = traces[int(seat)%len(traces)]
	} else {
		f.runner, f.rand, f.bot = r.NewRunner(0, r.TickRate), instep.NewRand(seed<<8^seed>>56^uint64(seat)), r.Input.New()
	}
	return f
}

// Next returns the *I for the frame at now, good until the next call. The first
// call starts the feed. A panic in the Bot is not recovered.
func (f *Feed) Next(now time.Duration, game Source) unsafe.Pointer {
	if gap := now - f.last; f.taken > 0 && gap > 0 && gap <= maxGap && f.waiting.Len() < maxWaiting {
		f.elapsed += gap
	}
	f.last = now
	for ; f.taken <= f.rate.Floor(f.elapsed); f.taken++ {
		t := f.take(game)
		f.held, f.stale = t.held, true
		for _, a := range t.commands {
			*f.waiting.Push() = a
		}
	}
	if f.stale {
		f.plan.Decode(f.in, f.held)
		f.stale = f.waiting.Len() > 0
	}
	for f.waiting.Len() > 0 && f.plan.Put(f.in, f.waiting.At(0).field, f.waiting.At(0).value) {
		f.waiting.Drop(1)
	}
	return f.in
}

func (f *Feed) take(game Source) *tick {
	if f.trace != nil {
		return &f.trace[f.taken%instep.Tick(len(f.trace))]
	}
	state, _ := game.Predicted()
	if state == nil {
		return new(tick)
	}
	f.runner.Bot(f.bot, state, f.seat, &f.rand)
	f.played.set(f.plan, f.bot, f.in)
	return &f.played
}
