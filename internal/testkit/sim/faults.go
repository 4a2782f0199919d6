package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/simnet"
)

// Apply makes a fault happen now, whatever its At. It must be valid, and may name only
// recorded links that the scenario names.
func (w *World) Apply(f scenario.Fault) {
	switch f.Kind {
	case scenario.Spectate:
		for range max(f.Count, 1) {
			c := w.newClient(instep.NoSeat, min(w.scenario.FPS, spectatorFPS))
			c.delay = f.Delay
			c.arrive()
		}
	case scenario.FreezeServer:
		w.server.frozen++
		w.endAfter(f.For, func() { w.server.frozen--; w.outage() })
	case scenario.CrashServer:
		w.server.crash()
		w.endAfter(max(f.For, 1), func() { w.server.recover(); w.outage() })
	case scenario.SlowJournal:
		w.endAfter(f.For, w.server.journal.slow(f.Delay))
	default:
		w.clients[f.Seat].apply(f)
	}
}

// endAfter ends a fault after a time, or never if that is 0.
func (w *World) endAfter(d time.Duration, end func()) {
	if d > 0 {
		w.lastFault = max(w.lastFault, w.now+d)
		w.after(d, end)
	}
}

// outage tells every seat's meter that the server is back.
func (w *World) outage() {
	for _, c := range w.clients[:w.scenario.Players] {
		c.outage()
	}
}

func (c *client) outage() {
	if c.present {
		c.meter.Outage(c.world.now)
	}
}

func (c *client) apply(f scenario.Fault) {
	w := c.world
	switch f.Kind {
	case scenario.Network:
		c.changes = append(c.changes, &f.Network)
		c.relink()
		w.endAfter(f.For, func() {
			c.changes = slices.DeleteFunc(c.changes, func(n *simnet.Conditions) bool { return n == &f.Network })
			c.relink()
		})
	case scenario.Cut:
		c.cuts++
		c.relink()
		w.endAfter(f.For, func() { c.cuts--; c.relink(); c.outage() })
	case scenario.Freeze:
		c.frozen++
		w.endAfter(f.For, func() {
			c.frozen, c.thawed = c.frozen-1, w.now
			c.meter.Thawed()
			c.outage()
		})
	case scenario.Pause:
		c.pause(f.For)
	case scenario.Drift:
		c.clock = localClock{since: w.now, was: c.clock.at(w.now), ppm: f.PPM}
	case scenario.Rebind:
		c.link.Rebind()
	case scenario.Restart, scenario.NewDevice:
		c.die(f)
	case scenario.Join:
		if !c.present {
			c.key = nil
			c.arrive()
			c.outage()
		}
	case scenario.Leave:
		c.leave()
	case scenario.Corrupt:
		c.corrupt(f.Field)
	}
}

// relink sets the link from the faults in force, of which the latest wins.
func (c *client) relink() {
	conditions := c.world.scenario.Network
	if n := len(c.changes); n > 0 {
		conditions = *c.changes[n-1]
	}
	c.link.Cut = c.cuts > 0
	c.link.Set(c.world.now, conditions)
}

// pause asks for a pause, as the seat's player would. The server may refuse.
func (c *client) pause(length time.Duration) {
	if c.player == nil {
		c.world.notes = append(c.world.notes, fmt.Sprintf("%v did not pause: %v", c, errNoProcess))
		return
	}
	c.pauses++
	c.player.SetPaused(true)
	c.world.endAfter(length, func() {
		c.pauses--
		if c.pauses == 0 && c.player != nil {
			c.player.SetPaused(false)
		}
	})
}

func (c *client) die(f scenario.Fault) {
	c.dead++
	c.kill()
	if f.Kind == scenario.NewDevice {
		c.key, c.disk = nil, nil
		c.link.Rebind()
	}
	c.world.endAfter(max(f.For, 1), func() {
		c.dead--
		c.boot()
		c.outage()
	})
}

func (c *client) corrupt(field string) {
	err := errNoProcess
	if c.player != nil {
		err = c.player.Corrupt(field)
	}
	if err != nil {
		c.world.notes = append(c.world.notes, fmt.Sprintf("%v was not corrupted: %v", c, err))
	}
}
