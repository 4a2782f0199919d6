package player

import (
	"fmt"
	"slices"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
)

// read acts on a packet that has been opened.
func (p *Player) read(a link.Arrival) error {
	for conn := p.conn; ; {
		b, err := conn.Control.In.Message()
		if err != nil {
			return broken(err)
		} else if b == nil {
			break
		}
		m, err := p.coder.Decode(b)
		if err != nil {
			return broken(err)
		}
		if err := p.handle(m); err != nil || p.conn != conn {
			return err
		}
	}
	for _, d := range a.Datagrams {
		m, err := p.coder.Decode(d)
		if err != nil {
			p.stats.Dropped++
		}
		switch m := m.(type) {
		case *wire.Timing:
			p.takeTiming(m, a.RTT)
		case *wire.Fragment:
			if s, ok := p.follower.(*states); ok && p.started {
				s.takeFragment(m)
			}
		}
	}
	if !p.started {
		return nil
	}
	err := p.follower.read()
	p.arrived()
	return err
}

func broken(err error) error {
	return fmt.Errorf("the server sent what this client cannot read; check that their versions fit: %w", err)
}

func (p *Player) handle(m wire.Message) error {
	switch m := m.(type) {
	case *wire.Welcome:
		p.greet(m)
	case *wire.Close:
		p.hangUp()
		return refused(m.Why)
	}
	if !p.welcomed {
		return nil
	}
	switch m := m.(type) {
	case *wire.Start:
		return p.start(m)
	case *wire.Repair:
		if p.started {
			return p.follower.repair(m)
		}
	case *wire.Ask:
		if p.started && len(p.audit.asks) < maxAsks {
			p.audit.asks = append(p.audit.asks, *m)
		}
	case *wire.Dispute:
		p.disputed = true
	case *wire.Pause:
		p.pause = *m
	case *wire.Chat:
		p.chat.take(m)
	case *wire.Over:
		p.takeOutcome(m)
	}
	return nil
}

// resume opens a connection by saying what state the player could go on from.
func (p *Player) resume() {
	m := wire.Resume{Epoch: p.audit.epoch, Heard: p.chat.heard, Platform: p.Platform}
	if f, ok := p.follower.(*frames); ok {
		m.Has, m.Tick = !f.lost, f.line.Final()
	} else if p.restored != nil {
		m.Has, m.Tick = true, p.Saved.Tick
	}
	p.tell(&m)
	if p.ready && p.follower != nil {
		p.tell(&wire.Ready{})
	}
}

func (p *Player) greet(m *wire.Welcome) {
	if p.welcomed {
		return
	}
	if p.rate > 0 {
		p.stats.Reconnects++
	}
	if m.Epoch != p.welcome.Epoch {
		p.chat.heard = 0
	}
	p.welcome, p.welcomed, p.pause, p.wishEnd = *m, true, wire.Pause{}, 0
	p.welcome.Setup.Options, p.welcome.Player.Data = slices.Clone(m.Setup.Options), slices.Clone(m.Player.Data)
	p.clocks.placed = false
	p.inputs.restart(m.Next, m.Setup.TickRate)
	p.acts.restart(m.Next, m.Chain)
	p.chat.restart(m.Said)
	p.audit.restart()
	p.rate = clock.Rate(m.Setup.TickRate)
}

func (p *Player) start(m *wire.Start) error {
	f := p.follower
	if f == nil && p.welcome.Mode == instep.StateSync {
		f = newStates(p)
	} else if f == nil {
		f = newFrames(p)
	}
	source := m.Source
	if p.restored != nil && len(m.Packed) == 0 && m.Tick > 0 {
		source = match.FromDisk
	}
	if err := f.start(m); err != nil {
		return fmt.Errorf("cannot start from the state at tick %d: %w", m.Tick, err)
	}
	if !p.started {
		p.stats.RecoveredFrom = source
		p.settleDown()
		if p.ready && !p.spectating() {
			p.tell(&wire.Ready{})
		}
	}
	p.follower, p.started, p.restored, p.audit.epoch = f, true, nil, p.welcome.Epoch
	return nil
}

// rewind lets the picture and the events go back to a tick, after a server lost
// ticks that it had made final.
func (p *Player) rewind(tick instep.Tick) {
	p.clocks.playout, p.clocks.edge, p.picture.shown = clock.Playout{}, tick, instant{}
	p.events.final = min(p.events.final, tick)
}
