package sim

import (
	"errors"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/trace"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/judge"
	"github.com/instep/instep/internal/testkit/meter"
	"github.com/instep/instep/internal/testkit/simnet"
)

const (
	spectatorFPS = 20   // at most, since there may be thousands
	catchUpRate  = 3000 // ticks a second that a client has the CPU to catch up by
	joinTrips    = 2    // round trips for a ticket: one for TCP, one for HTTP
	joinRetry    = 100 * time.Millisecond
)

// A client is a player's or a spectator's machine.
type client struct {
	world *World
	seat  instep.Seat
	delay time.Duration // of a spectator
	fps   int
	link  *simnet.Link
	meter *meter.Meter // nil for a spectator, as is feed
	feed  *trace.Feed
	judge *judge.Seat // nil for a spectator, and without that hook

	present bool // it has come, and has not left
	dead    int  // faults in force
	frozen  int
	cuts    int
	pauses  int
	changes []*simnet.Conditions
	thawed  time.Duration
	clock   localClock

	key, sealed []byte           // the ticket; nil on a new device
	disk        *player.Snapshot // the newest
	lives       int              // processes so far; a timer of an earlier one does nothing
	player      *player.Player   // nil while there is no process
	front       *frontEnd        // nil without that hook
	work        simnet.Queue[func() (then func())]
	spare       int // catch-up ticks left in this Update
	err         error
}

// A localClock is a client's own, which may drift.
type localClock struct {
	since, was time.Duration // the world's time and its own, when it last changed pace
	ppm        int
}

func (c localClock) at(world time.Duration) time.Duration {
	passed := world - c.since
	return c.was + passed + time.Duration(float64(passed)*float64(c.ppm)/1e6)
}

func (w *World) newClient(seat instep.Seat, fps int) *client {
	c := &client{world: w, seat: seat, fps: fps, link: w.network.Attach(w.scenario.Network)}
	c.clock.was = time.Duration(w.rand.Int64N(int64(time.Hour))) // no two machines share an origin
	w.clients = append(w.clients, c)
	return c
}

func (c *client) String() string {
	if c.seat == instep.NoSeat {
		return "a spectator"
	}
	return fmt.Sprint("seat ", c.seat)
}

func (c *client) arrive() {
	c.present, c.err = true, nil
	c.boot()
}

// boot starts a process if one is wanted, by way of a join if there is no ticket.
func (c *client) boot() {
	w := c.world
	switch {
	case !c.present || c.dead > 0 || c.player != nil || c.err != nil:
	case c.key != nil:
		c.start()
	case !w.server.running() || c.link.Cut:
		c.after(joinRetry, c.boot)
	default:
		c.err = w.server.issue(c)
		if c.err == nil {
			c.after(joinTrips*c.link.Conditions().RTT, c.boot)
		}
	}
}

// after does something later, unless the process dies first.
func (c *client) after(d time.Duration, do func()) {
	life := c.lives
	c.world.after(d, func() {
		if c.lives == life {
			do()
		}
	})
}

func (c *client) leave() {
	if c.player != nil && c.err == nil {
		c.player.Leave()
	}
	c.present = false
	c.kill()
}

func (c *client) kill() {
	c.lives++
	c.player, c.work = nil, simnet.Queue[func() func()]{}
}

func (c *client) start() {
	w, s := c.world, &c.world.scenario
	config := player.Config{
		Rules: w.rules, Key: c.key, Sealed: c.sealed, Rand: w.entropy(), Send: c.send, Platform: "sim",
		Options: player.Options{InputDelay: s.InputDelay, SendRate: s.SendRate, InterpDelay: s.InterpDelay, Lean: s.Lean},
		Go:      func(work func() func()) { c.work.Push(w.now+workTime, work) },
		Spare:   func() bool { c.spare--; return c.spare >= 0 },
	}
	if c.meter != nil {
		config.Saved, config.Save = c.disk, c.save
		if c.judge != nil {
			c.judge.Start()
			config.OnView = c.judge.Received
		}
		c.meter.Watch(&config)
	}
	if w.hooks.Player != nil {
		w.hooks.Player(c.seat, &config)
	}
	c.link.Client.Discard(w.now)
	c.player = player.New(c.clock.at(w.now), config)
	if w.hooks.FrontEnd != nil {
		c.front = &frontEnd{Player: c.player, machine: c}
		c.front.frame = w.hooks.FrontEnd(c.front)
	}

	life, period := c.lives, time.Second/time.Duration(c.fps)
	var frame func()
	frame = func() {
		if c.lives != life || c.err != nil {
			return
		}
		w.after(period, frame)
		if c.frozen > 0 {
			return
		}
		c.err = c.update()
		if c.err != nil && c.front != nil {
			c.front.play()
		}
	}
	w.after(time.Duration(w.rand.Int64N(int64(period))), frame)
}

func (c *client) save(s player.Snapshot) {
	if d := c.disk; d == nil || s.Epoch > d.Epoch || s.Epoch == d.Epoch && s.Tick >= d.Tick {
		c.disk = &s
	}
}

func (c *client) send(packet []byte) {
	packet = c.world.filter(c, true, packet)
	if packet != nil {
		c.link.SendUp(c.world.now, packet)
	}
}

// update is one frame of the game's loop. It returns what stops the loop.
func (c *client) update() (err error) {
	w, p, inbox := c.world, c.player, &c.link.Client
	var input unsafe.Pointer
	if c.front != nil { // like a real one, it sees nothing that has come since the last Update
		input = c.front.play()
		if !c.present {
			return nil
		}
	}
	for c.work.Next() <= w.now {
		c.work.Pop()()()
	}
	for packet := inbox.Take(w.now); packet != nil; packet = inbox.Take(w.now) {
		p.Receive(c.clock.at(max(packet.At, c.thawed)), packet.Data)
	}
	if c.front == nil {
		input, err = c.input()
		if err != nil {
			return err
		}
	}
	c.spare = catchUpRate / c.fps
	if c.meter != nil {
		c.meter.Before(w.now, input)
	}
	err = p.Update(c.clock.at(w.now), input)
	if c.meter != nil {
		c.measure(err)
	}
	if w.hooks.Updated != nil {
		w.hooks.Updated(c.seat, w.now, p, err)
	}
	w.handed = w.handed[:0]
	for e, ok := p.NextEvent(); ok; e, ok = p.NextEvent() {
		w.handed = append(w.handed, e)
		if c.front != nil {
			c.front.pass(e)
		}
	}
	if c.judge != nil {
		c.judge.Updated(w.now, p, w.handed)
	}
	if errors.Is(err, player.ErrInputFull) {
		return nil
	} else if errors.Is(err, player.ErrMatchOver) {
		p.Leave()
	}
	return err
}

// measure shows the meter an Update that returned err.
func (c *client) measure(err error) {
	w := c.world
	if errors.Is(err, player.ErrInputFull) {
		c.meter.Refused()
	}
	c.meter.After(w.now, c.player)
	if at := w.server.matchTime(); at > 0 && !w.over() {
		_, others := c.player.Shown()
		c.meter.Behind(at - time.Duration(others*float64(time.Second)/float64(w.spec.TickRate)))
	}
}

func (c *client) input() (unsafe.Pointer, error) {
	w := c.world
	switch {
	case c.meter == nil || !c.meter.Playing():
		return nil, nil
	case w.hooks.Input == nil:
		return c.play()
	}
	if in := w.hooks.Input(c.seat, w.now, c.player); in != nil {
		return reflect.ValueOf(in).UnsafePointer(), nil
	}
	return nil, nil
}

func (c *client) play() (input unsafe.Pointer, err error) {
	defer rules.Catch(&err)
	return c.feed.Next(c.world.now, c.player), nil
}
