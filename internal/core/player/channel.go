package player

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/wire"
)

const (
	redialAfter = 500 * time.Millisecond // of silence; the old connection is kept until a new one is up
	minBackoff  = 100 * time.Millisecond
	maxBackoff  = 400 * time.Millisecond
	giveUpAfter = 5 * time.Minute
	// An input's copy goes repeatAfter or more later, if the next Update comes within
	// maxRepeatWait, and otherwise at once. Ticks shorter than minRepeatedTick need no copy.
	repeatAfter, maxRepeatWait, minRepeatedTick = 4 * time.Millisecond, 20 * time.Millisecond, 25 * time.Millisecond

	// repeatLoss is the share of lost packets above which an input without a command gets a copy.
	repeatLoss = 0.03

	maxUnread = 4 << 20 // bytes of the live stream; the server holds back the rest
)

// An uplink is how the parts of a Player speak to the server.
type uplink interface {
	// tell queues a reliable message on the present connection, and returns where it ends in the stream.
	tell(wire.Message) (end uint64)
	// delivered reports whether the server has the stream up to end.
	delivered(end uint64) bool
	// replier returns a tell for later, which does nothing if the connection has changed by then.
	replier() func(wire.Message)
	// hurry makes the next packet go in this Update, whatever SendRate is.
	hurry()
}

// A channel is the connection to the room, and any attempt at a new one.
type channel struct {
	key, sealed []byte
	rand        io.Reader
	send        func(link.Addr, []byte)

	conn    *link.Conn
	heard   time.Duration
	flushed time.Duration
	urgent  bool

	repeating bool // the newest input is to go once more
	repeatAt  time.Duration
	measured  link.Quality // of the last connection that had a round trip

	dialer  *link.Dialer  // nil unless it is trying to connect
	dialed  time.Duration // when the attempt began
	helloAt time.Duration

	sent, received     link.Traffic
	maxPacket, dropped int

	scratch link.Scratch
	coder   wire.Coder
}

func (c *channel) init(now time.Duration, key, sealed []byte, rand io.Reader, send func([]byte)) {
	c.key, c.sealed, c.rand, c.heard = key, sealed, rand, now
	c.send = func(_ link.Addr, packet []byte) {
		c.count(&c.sent, packet)
		send(packet)
	}
	c.redial(now)
}

func (c *channel) count(t *link.Traffic, packet []byte) {
	t.Packets++
	t.Bytes += int64(len(packet))
	c.maxPacket = max(c.maxPacket, len(packet))
}

func (c *channel) dialing() bool { return c.dialer != nil }

// redial starts a new handshake. The old connection stays until that succeeds.
func (c *channel) redial(now time.Duration) {
	c.dialer, c.dialed, c.helloAt = link.NewDialer(now, c.key, c.sealed, c.rand), now, now
}

// hangUp drops the connection in favour of a new one.
func (c *channel) hangUp(now time.Duration) {
	c.conn = nil
	c.redial(now)
}

// dial sends a hello if the connection is missing or silent, and it is time for one.
func (c *channel) dial(now time.Duration) error {
	if !c.dialing() && c.conn.Silence(now) > redialAfter {
		c.redial(now)
	}
	if !c.dialing() || now < c.helloAt {
		return nil
	}
	trying := now - c.dialed
	if trying > giveUpAfter {
		return fmt.Errorf("%w: the server has not answered for five minutes", ErrUnreachable)
	}
	c.send(link.Addr{}, c.dialer.Hello())
	c.helloAt = now + min(minBackoff+trying/16, maxBackoff)
	return nil
}

// A packetKind says what a packet was to a channel.
type packetKind uint8

const (
	ignoredPacket  packetKind = iota // dropped, or a step of the handshake
	acceptedPacket                   // the end of a handshake: the connection is a new one
	sealedPacket                     // one of the connection's
)

// receive takes in a packet. A bad one is dropped and counted; an error is final.
func (c *channel) receive(now time.Duration, packet []byte) (kind packetKind, a link.Arrival, err error) {
	c.count(&c.received, packet)
	_, _, sealed := link.Route(packet)
	switch {
	case !sealed && c.dialing():
		kind, err = c.handshake(now, packet)
	case !sealed || c.conn == nil:
		err = link.Unknown
	default:
		a, err = c.conn.Open(&c.scratch, now, link.Addr{}, packet)
		if err == nil {
			kind, c.heard, c.dialer = sealedPacket, now, nil
			if c.conn.RTT > 0 {
				c.measured = c.conn.Quality
			}
		}
	}
	if _, drop := errors.AsType[link.Drop](err); drop {
		c.dropped++
		err = nil
	}
	return kind, a, err
}

// handshake takes an answer to a hello.
func (c *channel) handshake(now time.Duration, packet []byte) (packetKind, error) {
	conn, err := c.dialer.Receive(now, packet)
	if why, ok := errors.AsType[link.Refusal](err); ok {
		return ignoredPacket, refused(why)
	} else if err != nil {
		return ignoredPacket, err
	}
	if conn == nil {
		c.helloAt, c.dialed = now, now // at once, with the cookie
		return ignoredPacket, nil
	}
	conn.RepeatUntilAcked = true
	conn.Live.In.Limit, conn.Control.In.Limit = maxUnread, wire.MaxMessage
	c.conn, c.dialer, c.heard = conn, nil, now
	return acceptedPacket, nil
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

func (c *channel) tell(m wire.Message) (end uint64) {
	tape := c.conn.Control.Out.Tape()
	tape.AppendMessage(c.coder.Encode(m))
	return tape.End()
}

func (c *channel) delivered(end uint64) bool { return end <= c.conn.Control.Out.Acked() }

func (c *channel) replier() func(wire.Message) {
	asker := c.conn
	return func(m wire.Message) {
		if c.conn == asker {
			c.tell(m)
		}
	}
}

func (c *channel) hurry() { c.urgent = true }

// sendOnce puts a message, unless it is nil, in the next packet only.
func (c *channel) sendOnce(m wire.Message) {
	if m != nil {
		c.conn.Datagram(c.coder.Encode(m))
	}
}

// due reports whether a packet should go now. Inputs alone wait until batch has passed since the last.
func (c *channel) due(now, batch time.Duration) bool {
	batching := batch > 0 && now-c.flushed < batch
	return c.urgent || c.conn.Due(now) || !batching && c.conn.Pending(now)
}

func (c *channel) flush(now time.Duration) {
	c.conn.Flush(&c.scratch, now, c.send)
	c.flushed, c.urgent = now, false
}

// repeatSoon asks for a copy of the newest input. frame is the time to the next Update.
func (c *channel) repeatSoon(now, frame time.Duration) {
	c.repeating, c.repeatAt = true, now
	if frame <= maxRepeatWait {
		c.repeatAt += repeatAfter
	}
}

// repeatIfDue sends that copy, unless a later packet has carried the input.
func (c *channel) repeatIfDue(now time.Duration) {
	if !c.repeating || now < c.repeatAt {
		return
	}
	c.repeating = false
	if c.flushed <= c.repeatAt {
		c.conn.Repeat(&c.scratch, now, c.send)
	}
}

// sayGoodbye tells the room that the player is gone. The client does not stay to
// send that again, so on a link that loses packets it goes several times.
func (c *channel) sayGoodbye(now time.Duration) {
	if c.conn == nil {
		return
	}
	c.tell(&wire.Leave{})
	c.conn.Control.Out.ResendAll() // a lost message would hold this one up for good
	copies := 1 + min(int(c.conn.Loss*100), 3)
	c.conn.Flush(&c.scratch, now, func(to link.Addr, packet []byte) {
		for range copies {
			c.send(to, packet)
		}
	})
}

func (c *channel) addStats(s *Stats) {
	s.Sent, s.Received, s.MaxPacket = c.sent, c.received, c.maxPacket
	s.RTT, s.Jitter, s.Loss = c.measured.RTT, c.measured.Jitter, c.measured.MeasuredLoss
	s.Dropped += c.dropped
}
