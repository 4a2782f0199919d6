// Package sim plays a whole match in virtual time: the real room, gate and
// players, on a fake network, through the faults of a scenario. It runs on one
// goroutine, and one seed gives one match.
package sim

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/play/session"
	"github.com/instep/instep/internal/play/trace"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
	"github.com/instep/instep/internal/testkit/judge"
	"github.com/instep/instep/internal/testkit/meter"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/simnet"
)

// workTime is how long slow work takes, such as packing a snapshot.
const workTime = 5 * time.Millisecond

// Hooks let a caller watch a match and tamper with it. All are optional. A
// spectator's seat is NoSeat, and times are the world's.
type Hooks struct {
	// Judge checks every seat's pictures and events. That calls View in each frame.
	Judge bool
	// Spec may change the match before it is made.
	Spec func(*match.Spec)
	// Room and Player may change the config of each process as it starts. They
	// should call on to any callback that they replace.
	Room   func(*room.Config)
	Player func(instep.Seat, *player.Config)
	// Input gives a seat's *I, or nil, for each Update once it is playing.
	Input func(seat instep.Seat, now time.Duration, p *player.Player) any
	// FrontEnd is called as each process starts, a spectator's too. What it returns
	// gives that process its inputs, in place of Input and the game's Bot.
	FrontEnd func(session.Driver) Frame
	// Updated follows each Update, with what that returned.
	Updated func(seat instep.Seat, now time.Duration, p *player.Player, err error)
	// Packet sees each packet as it is sent, and returns what to send; nil drops it.
	Packet func(Packet) []byte
	// Final gets each tick of the plain re-run, as the log grows.
	Final func(tick instep.Tick, state *schema.State, frame []rules.Entry)
}

// A Packet is on its way between a client and the server.
type Packet struct {
	Seat instep.Seat
	Up   bool          // to the server
	At   time.Duration // when it is sent; for Inject, when it arrives
	Data []byte        // good only during the call
}

// A World is one simulated match.
type World struct {
	hooks    Hooks
	rules    *rules.Rules
	scenario scenario.Scenario
	spec     match.Spec

	now     time.Duration
	timers  simnet.Queue[func()]
	rand    *rand.Rand
	network *simnet.Network
	server  server
	clients []*client // the seats and then the spectators, like the network's links
	truth   *truth
	judge   *judge.Truth  // nil without that hook
	handed  []event.Event // by the last Update

	origin    time.Duration // of the match's tick 0
	begun     bool          // the faults are timed
	unstarted []int         // those that have not happened yet, by index
	lastFault time.Duration // when the last one is over
	endedAt   time.Duration // Never until the match is over
	desyncs   []match.Desync
	notes     []string
	failure   error // of the game or the server
}

// New sets up a scenario. It fails if that does not fit the game.
func New(game instep.AnyGame, s scenario.Scenario, hooks Hooks) (*World, error) {
	r, err := rules.Of(game)
	if err != nil {
		return nil, err
	}
	s, err = scenario.For(s, r)
	if err != nil {
		return nil, err
	}
	traces, err := trace.Load(r.Input, s.Inputs)
	if err != nil {
		return nil, err
	}
	w := &World{
		hooks: hooks, rules: r, scenario: s, spec: scenario.Spec(s, r), endedAt: simnet.Never,
		rand: rand.New(rand.NewPCG(s.Seed, 0x51)), network: simnet.New(s.Seed),
	}
	if err := w.loadLinks(); err != nil {
		return nil, err
	}
	if hooks.Spec != nil {
		hooks.Spec(&w.spec)
	}
	w.truth, err = newTruth(r, w.spec)
	if err != nil {
		return nil, err
	}
	if hooks.Judge {
		w.judge = judge.NewTruth(r, w.spec)
	}
	if err := w.server.open(w); err != nil {
		return nil, err
	}
	for seat := range instep.Seat(s.Players) {
		c := w.newClient(seat, s.FPS)
		c.meter, c.feed = meter.New(r, seat, w.truth.track), trace.NewFeed(r, traces, seat, s.Seed)
		if hooks.Judge {
			c.judge = w.judge.Seat(seat)
		}
		// Seats go in the order asked for, so even one that joins late is asked for now.
		if err := w.server.issue(c); err != nil {
			return nil, err
		}
		if !w.joinsLate(seat) {
			c.arrive()
		}
	}
	for i, f := range s.Faults {
		if f.At == 0 {
			w.Apply(f)
		} else {
			w.unstarted = append(w.unstarted, i)
		}
	}
	if !slices.ContainsFunc(w.clients[:s.Players], func(c *client) bool { return c.present }) {
		w.begin(0)
	}
	return w, nil
}

// loadLinks reads every recorded link now, so that a bad file stops the match before it starts.
func (w *World) loadLinks() error {
	for _, f := range w.scenario.Faults {
		if err := w.network.Load(f.Network); err != nil {
			return err
		}
	}
	return w.network.Load(w.scenario.Network)
}

// joinsLate reports whether a seat's first join comes before its first leave.
func (w *World) joinsLate(seat instep.Seat) bool {
	first := scenario.Fault{At: simnet.Never}
	for _, f := range w.scenario.Faults {
		if f.Seat == seat && f.At < first.At && (f.Kind == scenario.Join || f.Kind == scenario.Leave) {
			first = f
		}
	}
	return first.Kind == scenario.Join
}

// begin times the faults from the moment of the match's tick 0.
func (w *World) begin(origin time.Duration) {
	w.begun, w.origin = true, origin
	for _, i := range w.unstarted {
		f := w.scenario.Faults[i]
		at := max(origin+f.At, w.now)
		w.lastFault = max(w.lastFault, at)
		w.timers.Push(at, func() {
			if !w.over() {
				w.unstarted = slices.DeleteFunc(w.unstarted, func(j int) bool { return j == i })
				w.Apply(f)
			}
		})
	}
}

func (w *World) over() bool { return w.endedAt != simnet.Never }

func (w *World) after(d time.Duration, do func()) { w.timers.Push(w.now+d, do) }

// fail ends the match because the game or the server cannot go on.
func (w *World) fail(err error) { w.failure, w.endedAt = cmp.Or(w.failure, err), min(w.endedAt, w.now) }

// entropy returns the random bytes of one process.
func (w *World) entropy() *rand.ChaCha8 {
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], w.rand.Uint64())
	return rand.NewChaCha8(seed)
}

// step does the next thing that is due by a time, or else moves on to that time
// and reports false.
func (w *World) step(until time.Duration) bool {
	timer, server := w.timers.Next(), w.server.next()
	next := max(min(timer, server), w.now)
	w.now = min(next, until)
	if next > until {
		return false
	}
	if timer < server {
		w.timers.Pop()()
	} else {
		w.server.turn()
	}
	return true
}

// RunFor lets some time pass.
func (w *World) RunFor(d time.Duration) { w.RunUntil(d, func() bool { return false }) }

// RunUntil lets time pass until done, and reports false if that takes longer than limit.
func (w *World) RunUntil(limit time.Duration, done func() bool) bool {
	for until := w.now + limit; !done(); {
		if !w.step(until) {
			return false
		}
	}
	return true
}

// filter passes a packet through the hook.
func (w *World) filter(c *client, up bool, packet []byte) []byte {
	if w.hooks.Packet == nil {
		return packet
	}
	return w.hooks.Packet(Packet{Seat: c.seat, Up: up, At: w.now, Data: packet})
}

// Inject makes a packet arrive at or from a seat's address, past its link and the hook.
func (w *World) Inject(p Packet) {
	l := w.clients[p.Seat].link
	to := &l.Client
	if p.Up {
		to = &w.network.Server
	}
	to.Put(max(p.At, w.now), l.Addr(), p.Data)
}

// Now returns the time since the world was made.
func (w *World) Now() time.Duration { return w.now }

// Players returns how many seats are played.
func (w *World) Players() int { return w.scenario.Players }

// Spec returns the match.
func (w *World) Spec() match.Spec { return w.spec }

// Room returns the server's room, or nil while the server is down.
func (w *World) Room() *room.Room { return w.server.room }

// Player returns a seat's player, or nil while it has no process.
func (w *World) Player(seat instep.Seat) *player.Player { return w.clients[seat].player }

// Log returns the match's log so far, from its start.
func (w *World) Log() []byte { return w.truth.log }

// Final returns the newest final state, by a plain re-run of the log.
func (w *World) Final() (*schema.State, instep.Tick) { return w.truth.state, w.truth.tick }
