package player

import (
	"errors"
	"fmt"
	"time"

	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
	"github.com/instep/instep/internal/state/rules"
)

const (
	redialAfter = 500 * time.Millisecond // of silence; the old connection is kept until a new one is up
	minBackoff  = 100 * time.Millisecond
	maxBackoff  = 400 * time.Millisecond
	giveUpAfter = 5 * time.Minute
	maxUnread   = 4 << 20 // bytes of the live stream; the server holds back the rest
)

// A connection is the link to the room, and any attempt at a new one.
type connection struct {
	conn     *link.Conn
	welcomed bool // on conn
	started  bool // conn has given a state to go on from
	heard    time.Duration
	flushed  time.Duration
	urgent   bool // something is queued that should not wait for SendRate

	dialer  *link.Dialer
	dialed  time.Duration // when the attempt began
	helloAt time.Duration

	scratch link.Scratch
	coder   wire.Coder
	sendTo  func(link.Addr, []byte)
}

// Redial starts a new handshake at the next Update. The driver calls it when it
// has changed the transport or the address.
func (p *Player) Redial(now time.Duration) {
	p.dialer, p.dialed, p.helloAt = link.NewDialer(now, p.Key, p.Sealed, p.Rand), now, now
}

// hangUp drops the connection in favour of a new one.
func (p *Player) hangUp() {
	p.conn, p.welcomed, p.started = nil, false, false
	p.Redial(p.now)
}

// Receive takes a packet and the time at which it arrived. A bad one is dropped and counted.
func (p *Player) Receive(at time.Duration, packet []byte) {
	if p.err != nil {
		return
	}
	p.now = at
	p.stats.Received.Packets++
	p.stats.Received.Bytes += int64(len(packet))
	p.stats.MaxPacket = max(p.stats.MaxPacket, len(packet))
	err := p.receive(packet)
	switch err.(type) {
	case link.Drop:
		p.stats.Dropped++
	default:
		p.fail(err)
	}
}

func (p *Player) receive(packet []byte) (err error) {
	defer rules.Catch(&err)
	_, _, sealed := link.Route(packet)
	switch {
	case !sealed && p.dialer != nil:
		return p.shake(packet)
	case !sealed || p.conn == nil:
		return link.Unknown
	}
	arrival, err := p.conn.Open(&p.scratch, p.now, link.Addr{}, packet)
	if err != nil {
		return err
	}
	if p.started && p.now-p.heard > outage {
		p.backInTouch()
	}
	p.heard, p.dialer = p.now, nil
	if err := p.read(arrival); err != nil {
		return err
	}
	if p.conn != nil && p.conn.AckDue() {
		p.flush()
	}
	return nil
}

// shake takes an answer to a hello.
func (p *Player) shake(packet []byte) error {
	conn, err := p.dialer.Receive(p.now, packet)
	if why, ok := errors.AsType[link.Refusal](err); ok {
		return refused(why)
	} else if err != nil {
		return err
	}
	if conn == nil {
		p.helloAt, p.dialed = p.now, p.now // at once, with the cookie
		return nil
	}
	conn.RepeatUntilAcked = true
	conn.Live.In.Limit, conn.Control.In.Limit = maxUnread, wire.MaxMessage
	p.conn, p.dialer, p.welcomed, p.started, p.heard = conn, nil, false, false, p.now
	p.clocks.sync, p.inputs.stream = clock.Sync{}, wire.InputStream{}
	p.resume()
	return nil
}

// refused returns the error for a refusal, or nil if it is worth trying again.
func refused(why link.Refusal) error {
	switch why {
	case link.Busy:
		return nil
	case link.Expired:
		return ErrExpired
	case link.Gone:
		return ErrMatchOver
	case link.SeatLost:
		return ErrSeatLost
	case link.Kicked:
		return ErrKicked
	}
	return why
}

// talk sends what is due.
func (p *Player) talk() {
	c := p.conn
	if p.dialer == nil && c.Silence(p.now) > redialAfter {
		p.Redial(p.now)
	}
	if trying := p.now - p.dialed; p.dialer != nil && p.now >= p.helloAt {
		if trying > giveUpAfter {
			p.fail(fmt.Errorf("%w: the server has not answered for five minutes", ErrUnreachable))
			return
		}
		p.send(p.dialer.Hello())
		p.helloAt = p.now + min(minBackoff+trying/16, maxBackoff)
	}
	if c == nil {
		return
	}
	if p.welcomed {
		p.post()
		p.postWish()
	}
	batching := p.SendRate > 0 && p.now-p.flushed < time.Second/time.Duration(p.SendRate)-p.clocks.frame/2
	if p.urgent || c.Due(p.now) || !batching && c.Pending(p.now) {
		p.flush()
	}
}

func (p *Player) flush() {
	if p.now-p.audit.sentAt >= sumsEvery {
		p.sendSums()
	}
	if s, ok := p.follower.(*states); ok && p.started {
		p.conn.Datagram(p.coder.Encode(&s.got))
	}
	if p.sendTo == nil {
		p.sendTo = func(_ link.Addr, packet []byte) { p.send(packet) }
	}
	p.conn.Flush(&p.scratch, p.now, p.sendTo)
	p.flushed, p.urgent = p.now, false
}

func (p *Player) send(packet []byte) {
	p.stats.Sent.Packets++
	p.stats.Sent.Bytes += int64(len(packet))
	p.stats.MaxPacket = max(p.stats.MaxPacket, len(packet))
	p.Send(packet)
}

// tell queues a reliable message on the present connection.
func (p *Player) tell(m wire.Message) {
	p.conn.Control.Out.Tape().AppendMessage(p.coder.Encode(m))
}

// Leave quits the match.
func (p *Player) Leave() {
	if p.err == nil {
		p.goodbye(ErrLeft)
	}
}

// goodbye tells the room that the player is gone. Nobody stays to send it again,
// so on a link that loses packets it goes several times.
func (p *Player) goodbye(why error) {
	p.fail(why)
	if p.conn == nil {
		return
	}
	p.tell(&wire.Leave{})
	copies := 1 + min(int(p.conn.Loss*100), 3)
	p.conn.Flush(&p.scratch, p.now, func(_ link.Addr, packet []byte) {
		for range copies {
			p.send(packet)
		}
	})
}
