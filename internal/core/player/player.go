// Package player is one seat, or one spectator, on a client: it connects, turns
// sampled input into one command a tick, runs the game, and makes the picture.
//
// A Player has no sockets, clocks or goroutines, and belongs to one goroutine.
// Once a frame its driver passes in the packets that have come, then calls Update.
package player

import (
	"errors"
	"io"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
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
	ErrInputFull   = errors.New("too many orders and presses are waiting to land: give this input's again later")
)

// Config is what a Player needs from its driver.
type Config struct {
	Rules       *rules.Rules
	Key, Sealed []byte // from the ticket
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

// A follower keeps up with the match in the way of one mode.
type follower interface {
	start(*wire.Start) error
	repair(*wire.Repair) error
	// read takes in what has come on the live stream.
	read() error
	// edge returns the newest tick that the server has told of.
	edge() instep.Tick
	// run steps the game towards a time of the picture, and returns what can be shown.
	run(want instant) instant
	// draw makes a raw picture, and reports false if that time is not held.
	draw(dst *schema.State, at instant) bool
	confirmed() (*schema.State, instep.Tick)
	predicted() (*schema.State, instep.Tick)
	// finished reports whether it has reached the match's last tick, and agrees.
	finished(*match.Outcome) (reached, agrees bool)
}

// A Player is one client's part in a match.
type Player struct {
	Config
	now   time.Duration // of the call in progress
	err   error
	stats Stats

	connection
	welcome  wire.Welcome // the latest; its TickRate is 0 before the first
	rate     clock.Rate
	follower follower // nil before the first state
	restored *schema.State

	clocks  clocks
	inputs  inputs
	acts    acts
	events  events
	picture picture
	audit   audit
	chat    chat
	ending  ending

	ready    bool
	pause    wire.Pause  // as the server last told
	wish     *wire.Pause // not known to have arrived
	wishEnd  uint64      // its place in the control stream; 0 until it is posted
	disputed bool
}

// New returns a player that starts to connect at its first Update.
func New(now time.Duration, c Config) *Player {
	p := &Player{Config: c, now: now, ready: !c.ManualReady}
	p.welcome.Seat, p.clocks.updated, p.heard = instep.NoSeat, now, now
	p.acts.start(c.Rules.Input)
	p.restore()
	p.Redial(now)
	return p
}

// Update samples an input, which is a *I or nil, and brings the game up to now.
func (p *Player) Update(now time.Duration, input unsafe.Pointer) error {
	if p.err != nil {
		return p.err
	}
	p.now = max(now, p.clocks.updated)
	taken := p.spectating() && p.rate > 0 || input == nil || p.acts.take(p.now, input)
	p.fail(p.play(input))
	if p.err == nil {
		p.talk()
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
	elapsed := p.clocks.tick(p.now)
	if p.follower == nil {
		return nil
	}
	if p.started {
		if err := p.follower.read(); err != nil {
			return err
		}
	}
	want := p.steer(elapsed)
	p.issue(input)
	p.show(p.follower.run(want), elapsed)
	return nil
}

// fail ends the player with its first error.
func (p *Player) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *Player) spectating() bool { return p.welcome.Seat == instep.NoSeat }

// predicts reports whether the picture runs ahead of what the server has told.
func (p *Player) predicts() bool {
	return !p.spectating() && (p.welcome.Mode == instep.Rollback || p.welcome.Mode == instep.StateSync)
}

// within returns tick, or the match's last if that is earlier.
func (p *Player) within(tick instep.Tick) instep.Tick {
	if p.welcome.Length > 0 {
		return min(tick, p.welcome.Length)
	}
	return tick
}

// Seat returns the player's seat: NoSeat for a spectator, and before the server has answered.
func (p *Player) Seat() instep.Seat { return p.welcome.Seat }

// Setup returns the match's setup, once the server has answered.
func (p *Player) Setup() instep.Setup { return p.welcome.Setup }

// Length returns the match's last tick, or 0 while that is not known.
func (p *Player) Length() instep.Tick { return p.welcome.Length }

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

// Ready says that the game has loaded.
func (p *Player) Ready() {
	if !p.ready && p.started {
		p.tell(&wire.Ready{})
	}
	p.ready = true
}

// SetPaused asks for a pause, or for the end of this seat's.
func (p *Player) SetPaused(on bool) { p.wish, p.wishEnd = &wire.Pause{On: on}, 0 }

// postWish sends the last SetPaused on each connection, until one has delivered it.
func (p *Player) postWish() {
	switch out := &p.conn.Control.Out; {
	case p.wish == nil:
	case p.wishEnd == 0:
		p.tell(p.wish)
		p.wishEnd = out.Tape().End()
	case p.wishEnd <= out.Acked():
		p.wish = nil
	}
}
