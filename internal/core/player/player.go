// Package player is one seat, or one spectator, on a client: it connects, turns
// the game's samples into one input a tick, runs the game, and makes the picture.
//
// A Player has no sockets, clocks or goroutines, and belongs to one goroutine.
// Once a frame its driver passes in the packets that have come, then calls Update.
//
// A Player only coordinates. Its parts own the state, and none of them sees it:
//
//	channel    the connection, and any attempt at a new one
//	pacer      the input clock and the playout
//	inputs     the seat's own inputs, with their commands (presses and orders)
//	follower   the game's states: from the log, or from StateSync's views
//	picture    what is drawn
//	events     the game's events, each handed over once
//	audit      checksums and reports of a desync
//	chat       messages to and from other seats
//	pause      the match's pause, and this seat's request for one
package player

import (
	"errors"
	"io"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/event"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/state/schema"
)

// What Update may return. All but ErrInputFull are final.
var (
	ErrMatchOver   = errors.New("the match is over")
	ErrKicked      = errors.New("kicked from the match")
	ErrSeatLost    = errors.New("the seat was taken by a newer connection or ticket")
	ErrExpired     = errors.New("the ticket has expired: join again")
	ErrUnreachable = errors.New("the match cannot be reached")
	ErrLeft        = errors.New("the client has left the match")
	ErrInputFull   = errors.New("too many orders and presses are waiting: call Update with them again later")
)

// Config is what a Player needs from its driver.
type Config struct {
	Rules       *rules.Rules
	Key, Sealed []byte // from the ticket
	Referee     bool   // from the ticket too
	Rand        io.Reader
	// Send gets each packet, which is good only during the call.
	Send func(packet []byte)
	// Go runs slow work elsewhere, and later calls what that returns on the
	// player's goroutine, but not from inside a call to the player.
	Go func(work func() (then func()))
	Options

	// Optional.
	Platform string
	Saved    *Snapshot      // ignored if it does not load
	Save     func(Snapshot) // called from work given to Go, so it may block
	Spare    func() bool    // whether this Update may run one more tick to catch up
	Guesser  Guesser
	OnInput  func(tick instep.Tick, input []byte)
	OnFinal  func(Final)
	OnView   func(tick instep.Tick, view *schema.State) // each one that StateSync receives
}

// Options tune a Player. The zero value is a good choice.
type Options struct {
	InputDelay  int           // ticks between sampling an input and showing it
	SendRate    int           // packets of inputs a second; 0 is one a tick
	InterpDelay time.Duration // StateSync: how far others are drawn behind the newest state; 0 adapts
	Lean        clock.Lean
	ManualReady bool
	NoFade      bool // show corrections at once
}

// A Snapshot is a final state for a client's own disk.
type Snapshot struct {
	Key    bool // its checksum was found right; else it is a timed one
	Epoch  uint32
	Tick   instep.Tick
	Packed []byte
}

// Final tells of a tick that has become final here. Ticks are skipped over a
// snapshot, and come again after a repair.
type Final struct {
	Tick   instep.Tick
	Landed bool          // the seat's own input counted
	State  *schema.State // nil in StateSync
	Frame  []rules.Entry // as logged; nil in StateSync
}

// A Guesser stands in for the game's Guess on ticks that are not final.
type Guesser interface {
	// Observe gets each other seat's real inputs, in tick order.
	Observe(seat instep.Seat, tick instep.Tick, input []byte)
	// Guess appends the input that it expects age ticks after the last real one.
	Guess(dst []byte, seat instep.Seat, last []byte, age int) (guess []byte, ok bool)
}

// A Player is one client's part in a match.
type Player struct {
	Config
	now time.Duration // of the call in progress
	err error

	match    matchInfo
	channel  channel
	pacer    clock.Pacer
	inputs   inputs
	follower follower // nil before the first state
	picture  picture
	events   event.Stream
	audit    audit
	chat     chat
	pause    pause

	restored   *savedState // from the disk, until the first state
	epoch      uint32      // of the server, when it gave the state
	welcomed   bool        // on the present connection
	started    bool        // the present connection has given a state to go on from
	ready      bool
	caughtUp   bool // it has been near the match's time, and so may send inputs
	disputed   bool
	waitingFor match.SeatSet

	outcome   *match.Outcome
	outcomeAt time.Duration

	reconnects    int
	recoveredFrom match.Source
}

// New returns a player that starts to connect at its first Update.
func New(now time.Duration, c Config) *Player {
	p := &Player{Config: c, now: now, ready: !c.ManualReady}
	p.match.Seat, p.match.referee = instep.NoSeat, c.Referee
	p.channel.init(now, c.Key, c.Sealed, c.Rand, c.Send)
	p.pacer = clock.NewPacer(now)
	p.inputs.init(c.Rules, &p.match, c.OnInput)
	p.picture = picture{plan: c.Rules.State, match: &p.match, noFade: c.NoFade}
	p.audit = audit{plan: c.Rules.State, match: &p.match, server: &p.channel}
	p.restored = restore(c.Rules.State, c.Saved)
	if p.restored != nil {
		p.epoch = c.Saved.Epoch
	}
	return p
}

// Update samples an input, which is a *I or nil, and brings the game up to now.
func (p *Player) Update(now time.Duration, input unsafe.Pointer) error {
	if p.err != nil {
		return p.err
	}
	p.now = max(now, p.pacer.Updated())
	taken := p.match.known() && p.match.spectating() || input == nil || p.inputs.take(p.now, input, p.picture.shown)
	p.fail(p.play(input))
	if p.err == nil {
		p.sendDue()
		p.watchEnding()
	}
	if p.err == nil && !taken {
		return ErrInputFull
	}
	return p.err
}

// play does all the work of an Update that can reach the game's code.
func (p *Player) play(input unsafe.Pointer) (err error) {
	defer rules.Catch(&err)
	elapsed := p.pacer.BeginFrame(p.now)
	if p.follower == nil {
		return nil
	}
	if p.started {
		if err := p.follower.read(&p.channel.conn.Live.In); err != nil {
			return err
		}
	}
	own, others := p.pacer.Steer(p.now, clock.Progress{
		Edge: p.follower.edge(), Last: p.match.Length, Started: p.started, Decided: p.outcome != nil,
		Paused: p.pause.current.On, Quiet: p.started && p.channel.conn.Quiet(p.now),
	})
	want := instant{own: max(own, p.picture.shown.own), others: max(others, p.picture.shown.others)}
	p.issue(input)
	p.events.FirstRecent = p.match.rate.Floor(others - event.Life)
	if p.timed() && p.outcome == nil { // while a long log comes in, the playout is behind too
		p.events.FirstRecent = max(p.events.FirstRecent, p.match.rate.Floor(p.pacer.Match(p.now)-p.pacer.Buffer()-time.Second))
	}
	frame := frame{now: p.now, elapsed: elapsed, want: want, live: p.started}
	p.picture.show(p.follower, frame, p.follower.run(frame), p.pause.current.On)
	p.events.Release(p.match.rate.Floor(p.picture.shown.others))
	return nil
}

// issue sends the inputs that are due.
func (p *Player) issue(input unsafe.Pointer) {
	at, placed := p.pacer.Input()
	if !p.timed() || !placed || !p.ready || p.outcome != nil {
		return
	}
	// A newcomer first catches up, so that it does not join blind.
	p.caughtUp = p.caughtUp || p.match.rate.At(p.behind()) <= time.Second
	if !p.caughtUp {
		return
	}
	t := inputTime{now: p.now, match: p.pacer.Match(p.now), clock: at, offset: p.pacer.Offset(), transit: p.pacer.Transit()}
	issued, commands := p.inputs.issue(p.channel.conn.Live.Out.Tape(), input, t)
	if commands {
		p.channel.hurry()
	}
	// A copy a few milliseconds later costs less than leading by a lost packet would. On a
	// lossy link it pays for a command, and for any input that the picture waits for.
	q := &p.channel.conn.Quality
	awaited := issued && !p.match.predicts() && p.SendRate == 0
	if p.match.rate.At(1) >= minRepeatedTick && (commands && q.Loss > link.Lossy || awaited && q.MeasuredLoss > repeatLoss) {
		p.channel.repeatSoon(p.now, p.pacer.Frame())
	}
}

// sendDue sends what is due: a hello, or a packet on the connection.
func (p *Player) sendDue() {
	p.fail(p.channel.dial(p.now))
	if p.err != nil || p.channel.conn == nil {
		return
	}
	if p.welcomed {
		p.chat.post(&p.channel)
		p.pause.post(&p.channel)
	}
	var batch time.Duration
	if p.SendRate > 0 {
		batch = time.Second/time.Duration(p.SendRate) - p.pacer.Frame()/2
	}
	if p.channel.due(p.now, batch) {
		p.flush()
	}
	p.channel.repeatIfDue(p.now)
}

func (p *Player) flush() {
	if !p.started {
		p.audit.discard()
	}
	p.audit.sendIfDue(p.now)
	if p.started {
		p.channel.sendOnce(p.follower.ack())
	}
	p.channel.flush(p.now)
}

// fail ends the player with its first error.
func (p *Player) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// timed reports whether the match has started and its time is known.
func (p *Player) timed() bool { return p.started && p.pacer.Timed() }

// Redial starts a new handshake at the next Update. The driver calls it when it
// has changed the transport or the address.
func (p *Player) Redial(now time.Duration) { p.channel.redial(now) }

// Seat returns the player's seat: NoSeat for a spectator, and before the server has answered.
func (p *Player) Seat() instep.Seat { return p.match.Seat }

// Setup returns the match's setup, once the server has answered.
func (p *Player) Setup() instep.Setup { return p.match.Setup }

// Length returns the match's last tick, or 0 while that is not known.
func (p *Player) Length() instep.Tick { return p.match.Length }

// Confirmed returns the newest final state, or in StateSync the newest view.
func (p *Player) Confirmed() (*schema.State, instep.Tick) {
	if p.follower == nil {
		return nil, 0
	}
	return p.follower.confirmed()
}

// Predicted returns the newest state that has been simulated.
func (p *Player) Predicted() (*schema.State, instep.Tick) {
	if p.follower == nil {
		return nil, 0
	}
	return p.follower.predicted()
}

// View returns the picture of the last Update, or nil before the first state.
func (p *Player) View() *schema.State {
	if p.follower == nil {
		return nil
	}
	p.fail(p.picture.paint(p.follower, p.pacer.Updated()))
	return p.picture.faded
}

// Shown returns the ticks at which View draws the seat's own part and the rest.
// They differ only in StateSync.
func (p *Player) Shown() (own, others float64) {
	if p.follower == nil {
		return 0, 0
	}
	return p.match.rate.Ticks(p.picture.shown.own), p.match.rate.Ticks(p.picture.shown.others)
}

// NextEvent takes the oldest unread event.
func (p *Player) NextEvent() (e event.Event, ok bool) { return p.events.Next() }

// Ready says that the game has loaded.
func (p *Player) Ready() {
	if !p.ready && p.started {
		p.channel.tell(&wire.Ready{})
	}
	p.ready = true
}

// SetPaused asks for a pause, or for the end of this seat's.
func (p *Player) SetPaused(on bool) { p.pause.request(on) }

// Say queues a message for some seats; none means all the others.
func (p *Player) Say(data []byte, to []instep.Seat) error {
	switch {
	case p.err != nil:
		return p.err
	case p.match.known() && p.match.spectating():
		return errors.New("a spectator cannot send messages")
	}
	return p.chat.say(p.now, data, to)
}

// NextMessage takes the oldest unread message.
func (p *Player) NextMessage() (m Message, ok bool) { return p.chat.next() }

// Corrupt adds one to a field of the next final state that has it, to show or to
// test how a desync is repaired.
func (p *Player) Corrupt(field string) error { return p.audit.corruptNext(field) }
