package link

import (
	"encoding/binary"
	"time"
)

func appendFrameHead(b []byte, kind byte, size int) []byte {
	return binary.AppendUvarint(b, uint64(size)<<3|uint64(kind))
}

// Datagram queues up to MaxDatagram bytes for the next Flush, to be sent once.
func (c *Conn) Datagram(b []byte) {
	if len(b) > MaxDatagram {
		panic("link: a datagram is larger than MaxDatagram")
	}
	c.datagrams.AppendMessage(b)
}

// PacedDatagram is Datagram for bulk: the bytes wait until the connection's rate allows
// them. The caller bounds the queue, by adding to it only while Ready.
func (c *Conn) PacedDatagram(b []byte) {
	if len(b) > MaxDatagram {
		panic("link: a datagram is larger than MaxDatagram")
	}
	c.paced.AppendMessage(b)
}

// Ready reports whether a paced datagram would start to go in the next Flush.
func (c *Conn) Ready(now time.Duration) bool {
	return c.pacer.first(c, now)&pacedDatagrams != 0 && c.paced.empty()
}

// Rate returns the bytes a second that a server's connection may send at present, and
// whether it has ever found the limit of its path. On a client it returns 0.
func (c *Conn) Rate() (rate float64, measured bool) {
	if p, ok := c.pacer.(*serverPacer); ok {
		return p.rate, p.capacity > 0
	}
	return 0, false
}

// SetFlushInterval tells a server's connection how often it gets the chance to send.
// It then sends in bursts no larger than they must be, which a short queue can take.
func (c *Conn) SetFlushInterval(d time.Duration) {
	if p, ok := c.pacer.(*serverPacer); ok {
		p.burst = max(d+d/8, 20*time.Millisecond)
	}
}

// waiting returns what is new or overdue.
func (c *Conn) waiting(now time.Duration, among cargo) (waiting cargo) {
	overdue := now - c.resendAfter()
	if among&liveBytes != 0 && c.Live.Out.due(overdue) {
		waiting |= liveBytes
	}
	if among&controlBytes != 0 && c.Control.Out.due(overdue) {
		waiting |= controlBytes
	}
	if among&pacedDatagrams != 0 && !c.paced.empty() {
		waiting |= pacedDatagrams
	}
	return waiting
}

// allowed returns what the first packet of a Flush may carry.
func (c *Conn) allowed(now time.Duration) cargo {
	if c.Quiet(now) {
		return 0
	}
	return c.pacer.first(c, now)
}

// Due reports whether the connection needs a Flush for its own sake: to keep
// alive, to acknowledge, to move bulk along or to make up for a loss.
func (c *Conn) Due(now time.Duration) bool {
	if now-c.spoke >= Heartbeat || len(c.response) > 0 || c.path.token != nil && c.path.credit >= maxChallenge {
		return true
	}
	waiting := c.waiting(now, controlBytes|pacedDatagrams)
	return !c.Quiet(now) && c.AckDue() || waiting != 0 && waiting&c.allowed(now) != 0
}

// Pending reports whether Live has bytes that are new, overdue or worth repeating, and may send them.
func (c *Conn) Pending(now time.Duration) bool {
	if c.Live.Out.Backlog() == 0 {
		return false
	}
	allowed := c.allowed(now)
	repeat := allowed&liveRepeats != 0 && c.Loss > Lossy && now-c.spoke >= RepeatAfter
	return allowed&liveBytes != 0 && (repeat || c.waiting(now, liveBytes) != 0)
}

// AckDue reports whether so many packets have come that an ack must go now, while one can still cover them all.
func (c *Conn) AckDue() bool { return c.unacked >= 16 }

// Flush sends one packet, and more for queued datagrams and, as fast as the connection's
// pace allows, for backlogs. Each packet is good only during its call of send.
func (c *Conn) Flush(s *Scratch, now time.Duration, send func(to Addr, packet []byte)) {
	if c.path.challenge(now) {
		b := append(appendFrameHead(c.begin(s, now), frameChallenge, tokenSize), c.path.token...)
		send(c.path.candidate, c.finish(s, now, b))
	}
	quiet := c.Quiet(now)
	if quiet {
		c.paced.Cut(c.paced.End()) // they would be stale by the time that the peer is back
	}
	c.pacer.flushing(c, now)
	c.Live.Out.grown = 0
	for load := c.allowed(now); ; {
		send(c.path.addr, c.finish(s, now, c.fill(c.begin(s, now), now, load)))
		load = 0
		if !quiet {
			load = c.pacer.next(c, now, c.waiting(now, liveBytes|controlBytes|pacedDatagrams))
		}
		if load == 0 && c.datagrams.empty() {
			break
		}
	}
	c.spoke, c.unacked = now, 0
}

// fill adds frames to a packet. While live bytes are a backlog, they take
// turns with other bulk, since a client may need that before it can read them.
func (c *Conn) fill(b []byte, now time.Duration, load cargo) []byte {
	if len(c.response) > 0 {
		b = append(appendFrameHead(b, frameResponse, len(c.response)), c.response...)
		c.response = c.response[:0]
	}
	b = fillDatagrams(b, &c.datagrams)
	copies, overdue := 0, now-c.resendAfter()
	if load&liveRepeats != 0 && c.RepeatUntilAcked {
		copies = 64
	} else if load&liveRepeats != 0 {
		copies = c.copies()
	}
	order := [...]cargo{pacedDatagrams, liveBytes, controlBytes}
	if load&pacedDatagrams != 0 && c.Live.Out.unsent() > smallBacklog && !c.RepeatUntilAcked {
		c.bulkFirst = !c.bulkFirst
		order = [...]cargo{liveBytes, pacedDatagrams, controlBytes}
		if c.bulkFirst {
			order = [...]cargo{pacedDatagrams, controlBytes, liveBytes}
		}
	}
	for _, kind := range order {
		switch kind & load {
		case liveBytes:
			b = c.Live.Out.fill(b, frameLive, c.number, copies, maxSpan, now, overdue)
		case controlBytes:
			b = c.Control.Out.fill(b, frameControl, c.number, 0, c.pacer.controlSpan(), now, overdue)
		case pacedDatagrams:
			b = fillDatagrams(b, &c.paced)
		}
	}
	return b
}

// fillDatagrams moves the datagrams that fit from the front of a queue to a packet.
func fillDatagrams(b []byte, queue *Tape) []byte {
	for {
		d, size, _ := SplitMessage(queue.Slice(queue.Start(), queue.End()), MaxDatagram)
		if size == 0 || len(b)+2+len(d) > MaxPacket-tagSize {
			return b
		}
		b = append(appendFrameHead(b, frameDatagram, len(d)), d...)
		queue.Cut(queue.Start() + uint64(size))
	}
}

func (c *Conn) begin(s *Scratch, now time.Duration) []byte {
	c.number++
	b := binary.BigEndian.AppendUint32(s.out[:0], c.id)
	b = binary.BigEndian.AppendUint16(b, uint16(c.number))
	return appendAck(b, c.taken, now-c.takenAt)
}

func (c *Conn) finish(s *Scratch, now time.Duration, b []byte) []byte {
	binary.BigEndian.PutUint64(s.nonce[4:], c.number)
	body := c.seal.Seal(b[headerSize:headerSize], s.nonce[:], b[headerSize:], b[:headerSize])
	size := headerSize + len(body) + udpHeaders
	c.flight.add(now, size, c.acked)
	c.pacer.sent(now, size)
	c.Sent.Packets++
	c.Sent.Bytes += int64(headerSize + len(body))
	return b[:headerSize+len(body)]
}
