package link

import (
	"crypto/cipher"
	"encoding/binary"
	"time"
)

// A frame starts with one varint: its length, shifted over these three bits.
const (
	frameLive = iota
	frameControl
	frameDatagram
	frameChallenge
	frameResponse
)

const (
	// Heartbeat is the longest that a connection sends nothing.
	Heartbeat = 100 * time.Millisecond
	// quietAfter is the silence after which only heartbeats are sent.
	quietAfter = time.Second
	// Lossy is the Quality.Loss above which it pays to repeat more.
	Lossy = 0.018
	// RepeatAfter is how soon live bytes go again on a lossy link, if no tick comes sooner.
	RepeatAfter = 48 * time.Millisecond

	maxInFlight      = sentSlots - 64 // packets
	minPace, maxPace = 160, 640       // packets a second of Control's backlog
)

// Scratch is working memory that the connections of one goroutine share.
type Scratch struct {
	in, out   [MaxPacket]byte
	nonce     [12]byte
	datagrams [][]byte
}

// A Stream is one reliable byte stream in each direction.
type Stream struct {
	Out Sender
	In  Receiver
}

// Traffic counts sealed bytes and packets in one direction.
type Traffic struct{ Packets, Bytes int64 }

// A Conn is one end of a sealed connection.
type Conn struct {
	// Live is for what the match waits on: its bytes are repeated in following
	// packets without waiting to learn of a loss. Control is for the rest.
	Live, Control Stream
	// RepeatUntilAcked repeats Live bytes until they are acknowledged, even on a clean link.
	RepeatUntilAcked bool
	// Allowance, if set, limits the authentic packets taken from the peer.
	Allowance *Bucket
	Quality
	Sent, Received Traffic

	id         uint32
	seal, open cipher.AEAD
	path       path
	response   []byte // a challenge to echo

	number                uint64            // of the last packet sent
	acked                 uint64            // the newest that the peer has acknowledged
	sentAt                [sentSlots]uint32 // in microseconds, wrapping
	spoke                 time.Duration
	datagrams             Tape
	livePace, controlPace Bucket // for packets beyond the first of a Flush

	seen, taken window // all authentic packets; those that may be acknowledged
	takenAt     time.Duration
	unacked     int
	heard       time.Duration
}

func newConn(now time.Duration, id uint32, seal, open cipher.AEAD) *Conn {
	c := &Conn{
		id: id, seal: seal, open: open, heard: now, spoke: now - Heartbeat,
		Quality:     Quality{Loss: 2.5 * Lossy}, // careful until the link has shown itself
		livePace:    Bucket{Rate: 480, Burst: 16},
		controlPace: Bucket{Rate: minPace},
	}
	c.Live.Out.tape, c.Control.Out.tape = new(Tape), new(Tape)
	return c
}

// Addr returns where a server's packets go.
func (c *Conn) Addr() Addr { return c.path.addr }

// Silence returns how long the peer has not been heard.
func (c *Conn) Silence(now time.Duration) time.Duration { return now - c.heard }

// Quiet reports whether the peer has been silent for quietAfter.
func (c *Conn) Quiet(now time.Duration) bool { return c.Silence(now) > quietAfter }

// An Arrival is what a packet brought beside stream bytes.
type Arrival struct {
	Datagrams [][]byte      // good until the Scratch next opens a packet
	RTT       time.Duration // the round trip that this packet closed, or 0
	Newest    bool          // no later packet overtook it
}

// Open takes in a packet, or returns a Drop. A client passes the zero Addr.
func (c *Conn) Open(s *Scratch, now time.Duration, from Addr, packet []byte) (a Arrival, err error) {
	switch {
	case len(packet) > MaxPacket:
		return a, Oversized
	case len(packet) < headerSize+tagSize:
		return a, Malformed
	case binary.BigEndian.Uint32(packet) != c.id:
		return a, Unknown
	}
	n := c.seen.newest + uint64(int16(binary.BigEndian.Uint16(packet[4:])-uint16(c.seen.newest)))
	binary.BigEndian.PutUint64(s.nonce[4:], n)
	body, err := c.open.Open(s.in[:0], s.nonce[:], packet[headerSize:], packet[:headerSize])
	switch {
	case err != nil:
		return a, Forged
	case n == 0 || c.seen.stale(n):
		return a, Replayed
	case c.Allowance != nil && !c.Allowance.Take(now, 1):
		return a, Excess
	}
	acks, hold, body, ok := readAck(body, c.number)
	if !ok {
		return a, Malformed
	}
	a.Newest = n > c.seen.newest
	if a.Newest {
		c.path.saw(from, n, len(packet))
	}
	c.seen.add(n)
	c.heard = now
	c.Received.Packets++
	c.Received.Bytes += int64(len(packet))
	a.RTT = c.learn(now, acks, hold)

	kept, err := c.readFrames(s, from, body)
	if kept {
		if n > c.taken.newest {
			c.takenAt = now
		}
		c.taken.add(n)
		c.unacked++
	}
	a.Datagrams = s.datagrams
	return a, err
}

// learn applies an ack, and returns the round trip that it measures, or 0.
func (c *Conn) learn(now time.Duration, acks window, hold time.Duration) (rtt time.Duration) {
	untimed := hold == noHold*time.Millisecond
	if untimed && c.number-c.acked >= 1<<ackBits {
		return 0 // it may be of an earlier packet with the same low bits
	}
	c.Live.Out.ack(acks)
	c.Control.Out.ack(acks)
	if acks.newest <= c.acked {
		return 0
	}
	c.acked = acks.newest
	c.count(acks)
	if untimed || c.number-c.acked >= sentSlots {
		return 0
	}
	flight := int32(uint32(now.Microseconds()) - c.sentAt[c.acked%sentSlots])
	rtt = max(time.Duration(flight)*time.Microsecond-hold, time.Microsecond)
	c.sample(rtt, hold)
	return rtt
}

// readFrames reports whether every stream byte of the packet found room.
func (c *Conn) readFrames(s *Scratch, from Addr, b []byte) (kept bool, err error) {
	s.datagrams, kept = s.datagrams[:0], true
	for len(b) > 0 {
		head, n := binary.Uvarint(b)
		if n <= 0 {
			return false, Malformed
		}
		kind, size, offset := head&7, head>>3, uint64(0)
		b = b[n:]
		if kind == frameLive || kind == frameControl {
			offset, n = binary.Uvarint(b)
			if n <= 0 || offset >= 1<<62 {
				return false, Malformed
			}
			b = b[n:]
		}
		if size > uint64(len(b)) {
			return false, Malformed
		}
		switch body := b[:size]; kind {
		case frameLive:
			kept = c.Live.In.put(offset, body) && kept
		case frameControl:
			kept = c.Control.In.put(offset, body) && kept
		case frameDatagram:
			s.datagrams = append(s.datagrams, body)
		case frameChallenge:
			c.response = append(c.response[:0], body[:min(len(body), tokenSize)]...)
		case frameResponse:
			c.path.answered(from, body)
		}
		b = b[size:]
	}
	return kept, nil
}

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

// Due reports whether the connection needs a Flush for its own sake: to keep
// alive, to acknowledge, to move Control along or to make up for a loss.
func (c *Conn) Due(now time.Duration) bool {
	if now-c.spoke >= Heartbeat || len(c.response) > 0 || c.path.token != nil && c.path.credit >= maxChallenge {
		return true
	}
	return !c.Quiet(now) && (c.AckDue() || c.Control.Out.due(now-c.patience()))
}

// AckDue reports whether so many packets have come that an ack must go now to cover them.
func (c *Conn) AckDue() bool { return c.unacked >= 16 }

// Pending reports whether Live has bytes that are new, overdue or worth repeating.
func (c *Conn) Pending(now time.Duration) bool {
	repeat := c.Loss > Lossy && now-c.spoke >= RepeatAfter && c.Live.Out.Backlog() > 0
	return !c.Quiet(now) && (repeat || c.Live.Out.due(now-c.patience()))
}

// pace speeds a long transfer up while the path shows no queue, and else slows it.
func (c *Conn) pace() {
	p := &c.controlPace
	if c.Control.Out.Backlog() > 16*MaxPacket && c.RTT < c.floor+2*c.Jitter+20*time.Millisecond && c.Loss < 0.2 {
		p.Rate = min(p.Rate+8, maxPace)
	} else {
		p.Rate = max(p.Rate*0.9, minPace)
	}
	p.Burst = p.Rate / 20
}

// Flush sends one packet, and more for queued datagrams and, at a steady pace,
// for streams with a backlog. Each packet is good only during its call of send.
func (c *Conn) Flush(s *Scratch, now time.Duration, send func(to Addr, packet []byte)) {
	if c.path.challenge(now) {
		b := append(appendFrameHead(c.begin(s, now), frameChallenge, tokenSize), c.path.token...)
		send(c.path.candidate, c.finish(s, b))
	}
	quiet, overdue := c.Quiet(now), now-c.patience()
	copies := c.copies()
	if c.RepeatUntilAcked {
		copies = 64
	}
	c.pace()
	live, control := !quiet, !quiet
	for more := true; more; copies = 0 {
		b := c.begin(s, now)
		if len(c.response) > 0 {
			b = append(appendFrameHead(b, frameResponse, len(c.response)), c.response...)
			c.response = c.response[:0]
		}
		b = c.fillDatagrams(b)
		if live {
			b = c.Live.Out.fill(b, frameLive, c.number, copies, now, overdue)
		}
		if control {
			b = c.Control.Out.fill(b, frameControl, c.number, 0, now, overdue)
		}
		send(c.path.addr, c.finish(s, b))

		open := !quiet && c.number-c.acked < maxInFlight
		live = open && c.Live.Out.due(overdue) && c.livePace.Take(now, 1)
		control = open && !c.congested() && c.Control.Out.due(overdue) && c.controlPace.Take(now, 1)
		more = live || control || c.datagrams.Start() < c.datagrams.End()
	}
	c.spoke, c.unacked = now, 0
}

func (c *Conn) fillDatagrams(b []byte) []byte {
	for q := &c.datagrams; ; {
		d, size, _ := SplitMessage(q.Slice(q.Start(), q.End()), MaxDatagram)
		if size == 0 || len(b)+2+len(d) > MaxPacket-tagSize {
			return b
		}
		b = append(appendFrameHead(b, frameDatagram, len(d)), d...)
		q.Cut(q.Start() + uint64(size))
	}
}

func (c *Conn) begin(s *Scratch, now time.Duration) []byte {
	c.number++
	c.sentAt[c.number%sentSlots] = uint32(now.Microseconds())
	b := binary.BigEndian.AppendUint32(s.out[:0], c.id)
	b = binary.BigEndian.AppendUint16(b, uint16(c.number))
	return appendAck(b, c.taken, now-c.takenAt)
}

func (c *Conn) finish(s *Scratch, b []byte) []byte {
	binary.BigEndian.PutUint64(s.nonce[4:], c.number)
	body := c.seal.Seal(b[headerSize:headerSize], s.nonce[:], b[headerSize:], b[:headerSize])
	c.Sent.Packets++
	c.Sent.Bytes += int64(headerSize + len(body))
	return b[:headerSize+len(body)]
}
