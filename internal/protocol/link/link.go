// Package link turns unreliable packets into a sealed connection: tickets and
// the handshake, encryption, acks, two reliable streams, and address changes.
// It has no sockets or clocks; times are durations from any fixed origin.
package link

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"time"
)

const (
	// Version is the version of the wire protocol.
	Version = 1
	// MaxPacket is the size of the largest packet, in bytes.
	MaxPacket = 1200
	// MaxDatagram is the most that one call of Conn.Datagram may carry.
	MaxDatagram = 1120

	// Overhead is the size of a sealed packet that carries nothing.
	Overhead = headerSize + 3 + tagSize

	// A connection ID is a set top bit, a route that names the match within its
	// server, and a slot within the match.
	slotBits = 14
	// MaxRoutes is the number of matches that one address can tell apart.
	MaxRoutes = 1 << (31 - slotBits)
	// MaxSlots is the number of connections that one match can tell apart.
	MaxSlots = 1 << slotBits

	headerSize = 6
	tagSize    = 16
)

// An Addr is where a packet came from or goes to.
type Addr struct {
	netip.AddrPort
	Via uint64 // the way in: one of the server's own addresses, or a WebSocket or WebTransport session
}

// A Drop says why a packet was ignored.
type Drop uint8

// The reasons for a Drop.
const (
	Malformed Drop = iota + 1
	Oversized
	Forged
	Replayed
	Unknown // no such match or connection
	Excess  // over a rate or size limit
	NumDrops
)

func (d Drop) String() string {
	return [NumDrops]string{"", "malformed", "oversized", "forged", "replayed", "unknown", "excess"}[d]
}

func (d Drop) Error() string { return d.String() + " packet" }

// A Refusal says why a server will not, or will no longer, serve a ticket.
type Refusal uint8

// The reasons for a Refusal. A client tries again after Busy and gives up after the others.
const (
	Busy     Refusal = iota + 1 // not now, or not on this connection
	Expired                     // the ticket is too old
	Gone                        // the match is over and closed
	SeatLost                    // a newer ticket or connection has the seat
	Kicked
)

func (r Refusal) Error() string {
	switch r {
	case Busy:
		return "the server cannot serve this connection now"
	case Expired:
		return "the ticket has expired: join again"
	case Gone:
		return "the match is over"
	case SeatLost:
		return "the seat was taken by a newer connection or ticket"
	case Kicked:
		return "kicked from the match"
	}
	return fmt.Sprintf("refused by the server for reason %d: update the client", uint8(r))
}

// ID returns the connection ID for a slot of a route.
func ID(route, slot int) uint32 { return 1<<31 | uint32(route)<<slotBits | uint32(slot) }

// Route reads the address of a sealed packet. It reports false for anything
// else, which is for the handshake to judge.
func Route(packet []byte) (route, slot int, ok bool) {
	if len(packet) < headerSize || packet[0]&0x80 == 0 {
		return 0, 0, false
	}
	id := binary.BigEndian.Uint32(packet)
	return int(id << 1 >> (slotBits + 1)), int(id % MaxSlots), true
}

// A Bucket limits a rate. It starts full.
type Bucket struct {
	Rate, Burst float64 // units a second, and at once
	used        float64
	at          time.Duration
}

// Has reports whether any allowance is left.
func (b *Bucket) Has(now time.Duration) bool {
	b.Charge(now, 0)
	return b.used+1 <= b.Burst
}

// Charge spends n units, whatever is left.
func (b *Bucket) Charge(now time.Duration, n int) {
	if now > b.at {
		b.used, b.at = max(0, b.used-b.Rate*(now-b.at).Seconds()), now
	}
	b.used += float64(n)
}

// Take spends n units if any allowance is left. It may run into debt, so that
// one large item passes and is paid for afterwards.
func (b *Bucket) Take(now time.Duration, n int) bool {
	if !b.Has(now) {
		return false
	}
	b.used += float64(n)
	return true
}
