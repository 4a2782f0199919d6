package player

import (
	"errors"
	"fmt"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
)

// Receive takes a packet and the time at which it arrived. A bad one is dropped and counted.
func (p *Player) Receive(at time.Duration, packet []byte) {
	if p.err == nil {
		p.now = at
		p.fail(p.receive(packet))
	}
}

func (p *Player) receive(packet []byte) (err error) {
	defer rules.Catch(&err)
	silence := p.now - p.channel.heard
	kind, arrival, err := p.channel.receive(p.now, packet)
	if kind == acceptedPacket {
		p.resume()
	}
	if kind != sealedPacket {
		return err
	}
	conn := p.channel.conn
	p.pacer.Link = clock.Link{RTT: conn.RTT, Jitter: conn.Jitter, Loss: conn.MeasuredLoss}
	if p.started && silence > clock.Outage {
		p.recovered(p.follower.source())
	}
	if err := p.readControl(conn); err != nil || p.channel.conn != conn {
		return err
	}
	p.readDatagrams(arrival)
	if p.started {
		if err := p.follower.read(&conn.Live.In); err != nil {
			return err
		}
		p.pacer.Arrived(p.now, p.follower.edge())
	}
	if conn.AckDue() {
		p.flush()
	}
	return nil
}

// readControl acts on a connection's reliable messages, until one of them ends it.
func (p *Player) readControl(conn *link.Conn) error {
	for p.channel.conn == conn {
		b, err := conn.Control.In.Message()
		if err != nil {
			return unreadable(err)
		} else if b == nil {
			break
		}
		m, err := p.channel.coder.Decode(b)
		if err != nil {
			return unreadable(err)
		}
		if err := p.handle(m); err != nil {
			return err
		}
	}
	return nil
}

func (p *Player) readDatagrams(a link.Arrival) {
	for _, d := range a.Datagrams {
		m, err := p.channel.coder.Decode(d)
		if err != nil {
			p.channel.dropped++
		}
		switch m := m.(type) {
		case *wire.Timing:
			p.takeTiming(m, a.RTT)
		case *wire.Fragment:
			if p.started {
				p.follower.take(p.now, m)
			}
		}
	}
}

func (p *Player) takeTiming(m *wire.Timing, rtt time.Duration) {
	p.pacer.Observe(p.now, rtt, m.Reading, m.Slowest)
	if sent := p.inputs.at(m.Input); sent != nil {
		p.pacer.InputArrived(p.now, m.Input, sent.ahead-m.Early, sent.offset)
	}
	p.audit.checked = max(p.audit.checked, m.Checked)
}

func unreadable(err error) error {
	return fmt.Errorf("the server sent what this client cannot read; check that their versions fit: %w", err)
}

func (p *Player) handle(m wire.Message) error {
	switch m := m.(type) {
	case *wire.Welcome:
		p.takeWelcome(m)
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
		return p.repair(m)
	case *wire.Ask, *wire.Compare:
		if p.started {
			p.follower.take(p.now, m)
		}
	case *wire.Dispute:
		p.disputed = m.Tick != 0
	case *wire.Pause:
		p.pause.current = *m
	case *wire.Waiting:
		p.waitingFor = m.Seats
	case *wire.Chat:
		p.chat.take(m)
	case *wire.Over:
		p.takeOutcome(m)
	}
	return nil
}

// hangUp drops the connection in favour of a new one.
func (p *Player) hangUp() {
	p.welcomed, p.started = false, false
	p.channel.hangUp(p.now)
}

// resume opens a new connection by saying what state the player could go on from.
func (p *Player) resume() {
	p.welcomed, p.started = false, false
	m := wire.Resume{Epoch: p.epoch, Heard: p.chat.heard, Platform: p.Platform, Features: wire.Supported}
	if p.follower != nil {
		m.Tick, m.Has = p.follower.held()
	} else if p.restored != nil {
		m.Tick, m.Has = p.restored.tick, true
	}
	p.channel.tell(&m)
	if p.ready && p.follower != nil {
		p.channel.tell(&wire.Ready{})
	}
}

func (p *Player) takeWelcome(m *wire.Welcome) {
	if p.welcomed {
		return
	}
	if p.match.known() {
		p.reconnects++
	}
	if m.Epoch != p.match.Epoch {
		p.chat.heard = 0
	}
	p.welcomed = true
	p.match.set(m, p.Options)
	p.pacer.Restart(p.match.pacing)
	p.pause.restart()
	p.waitingFor = match.SeatSet{}
	p.inputs.restart()
	p.chat.restart(m.Said)
	p.audit.restart()
}

func (p *Player) newFollower() follower {
	parts := followerParts{
		rules: p.Rules, match: &p.match, server: &p.channel, inputs: &p.inputs,
		events: &p.events, audit: &p.audit, picture: &p.picture, onFinal: p.OnFinal,
	}
	if p.match.Mode == instep.StateSync {
		return newViewFollower(parts, p.OnView)
	}
	return newLogFollower(parts, snapshots{restored: p.restored, save: p.Save, background: p.Go}, p.Guesser, p.Spare)
}

func (p *Player) start(m *wire.Start) error {
	f := p.follower
	if f == nil {
		f = p.newFollower()
	}
	replaced, err := f.start(m, !p.started)
	if err != nil {
		return fmt.Errorf("cannot start from the state at tick %d: %w", m.Tick, err)
	}
	if replaced && p.epoch != p.match.Epoch {
		// The server has restarted, and may have lost ticks that it had made final.
		p.pacer.Rewind(m.Tick)
		p.events.Reopen(m.Tick)
		p.picture.shown = instant{}
	}
	if !p.started {
		source := m.Source
		if p.restored != nil && len(m.Packed) == 0 && m.Tick > 0 {
			source = match.FromDisk
		}
		p.recovered(source)
		if p.ready && !p.match.spectating() {
			p.channel.tell(&wire.Ready{})
		}
	}
	p.follower, p.started, p.restored, p.epoch = f, true, nil, p.match.Epoch
	return nil
}

func (p *Player) repair(m *wire.Repair) error {
	if !p.started {
		return nil
	}
	err := p.follower.repair(m)
	if errors.Is(err, errStartOver) {
		p.hangUp()
		return nil
	}
	return err
}

// recovered notes that the player has a state to go on from, at first or after an outage.
func (p *Player) recovered(from match.Source) {
	p.recoveredFrom = from
	p.pacer.IgnoreBacklog(p.now, p.inputs.next)
}
