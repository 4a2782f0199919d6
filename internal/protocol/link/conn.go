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
)

// Scratch is working memory that the connections of one goroutine share.
type Scratch struct {
	in, out   [MaxPacket]byte
	nonce     [12]byte
	datagrams [][]byte
	sample    ackSample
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
	controlTape   Tape // what Control sends; it lies here so that it is in the cache with the rest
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

	number           uint64 // of the last packet sent
	acked            uint64 // the newest that the peer has acknowledged
	flight           flight
	spoke            time.Duration
	datagrams, paced Tape // that wait for a Flush
	pacer            pacer
	bulkFirst        bool // in the last packet that had to choose

	seen, taken window // all authentic packets; those that may be acknowledged
	takenAt     time.Duration
	unacked     int
	heard       time.Duration
}

func newConn(now time.Duration, id uint32, seal, open cipher.AEAD, p pacer) *Conn {
	c := &Conn{
		id: id, seal: seal, open: open, heard: now, spoke: now - Heartbeat, pacer: p,
		Quality: Quality{Loss: 2.5 * Lossy}, // assume some loss until it has been measured
	}
	c.Live.Out.tape, c.Control.Out.tape = new(Tape), &c.controlTape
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
	a.RTT = c.learn(s, now, acks, hold)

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
func (c *Conn) learn(s *Scratch, now time.Duration, acks window, hold time.Duration) (rtt time.Duration) {
	untimed := hold == noHold*time.Millisecond
	if untimed && c.number-c.acked >= 1<<ackBits {
		return 0 // it may be of an earlier packet with the same low bits
	}
	c.Live.Out.ack(acks)
	c.Control.Out.ack(acks)
	c.controlTape.freeIfLarge()
	a := &s.sample
	*a = ackSample{}
	if p := c.flight.find(acks.newest); p != nil && acks.newest > c.acked && !untimed {
		a.rtt, a.sentAt, a.size = max(now-p.at-hold, time.Microsecond), p.at, int(p.size)
		c.timed(a.rtt, hold)
	}
	a.tally = c.flight.ack(acks, c.acked)
	a.since = now - hold
	c.pacer.acked(now, a)
	if acks.newest > c.acked && !c.pacer.overflowing() {
		c.count(acks)
	}
	c.acked = max(c.acked, acks.newest)
	return a.rtt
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
			c.Control.In.freeIfLarge()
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
