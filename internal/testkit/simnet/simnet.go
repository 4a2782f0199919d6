// Package simnet is a seeded fake network between one server and its clients.
// It has no clock: times are passed in, and one seed gives one fate to each packet.
package simnet

import (
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/instep/instep/internal/protocol/link"
)

// The most packets on their way to a client and to the server, or waiting there.
// More are lost, as at a full socket.
const (
	clientBuffer = 1 << 12
	serverBuffer = 1 << 17
)

// Conditions describe a link. The zero value is a perfect one.
type Conditions struct {
	RTT time.Duration
	// Jitter makes each packet take RTT/2 plus or minus this, evenly and never
	// below 0, so that packets reorder.
	Jitter time.Duration
	Loss   float64 // the share lost each way, in the long run
	// Burst is the mean length of a run of losses. At 1 or 0 they are independent.
	Burst     float64
	Duplicate float64 // the share that arrives twice
}

// A Network joins links to a server.
type Network struct {
	Server Inbox
	// MaxPacket is the size of the largest packet sent so far.
	MaxPacket int

	seed  uint64
	links []*Link
}

// New returns a network with no links.
func New(seed uint64) *Network { return &Network{Server: Inbox{limit: serverBuffer}, seed: seed} }

// A Link joins one client to the server. Its Conditions and Cut may change at any time.
type Link struct {
	Conditions
	Cut      bool // no packets are let in
	Client   Inbox
	Up, Down Lane

	network *Network
	addr    link.Addr
}

// A Lane is one direction of a link.
type Lane struct {
	Sent   link.Traffic // lost or not
	rand   *rand.Rand
	losing bool
}

// Attach adds a link. Each lane has its own random numbers, so that traffic on
// one does not change what is lost on another.
func (n *Network) Attach(c Conditions) *Link {
	i := len(n.links)
	ip := netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)})
	l := &Link{Conditions: c, Client: Inbox{limit: clientBuffer}, network: n, addr: link.Addr{AddrPort: netip.AddrPortFrom(ip, 1024)}}
	seeds := rand.NewPCG(n.seed, uint64(i))
	l.Up.rand, l.Down.rand = rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64())), rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
	n.links = append(n.links, l)
	return l
}

// Index returns which link has an address, counting from 0 in the order attached, or -1.
func (n *Network) Index(a link.Addr) int {
	if !a.Addr().Is4() {
		return -1
	}
	ip := a.Addr().As4()
	if i := int(ip[1])<<16 | int(ip[2])<<8 | int(ip[3]); i < len(n.links) && n.links[i].addr == a {
		return i
	}
	return -1
}

// Addr returns the client's address, as the server sees it.
func (l *Link) Addr() link.Addr { return l.addr }

// Rebind gives the client a new port. What is on its way to the old one is lost.
func (l *Link) Rebind() {
	l.addr.AddrPort = netip.AddrPortFrom(l.addr.Addr(), l.addr.Port()+1)
	l.Client.Discard(Never)
}

// SendUp sends a copy of a packet to the server.
func (l *Link) SendUp(now time.Duration, packet []byte) {
	l.send(&l.Up, &l.network.Server, now, packet)
}

// SendDown sends a copy of a packet to the client.
func (l *Link) SendDown(now time.Duration, packet []byte) { l.send(&l.Down, &l.Client, now, packet) }

func (l *Link) send(lane *Lane, to *Inbox, now time.Duration, packet []byte) {
	lane.Sent.Packets++
	lane.Sent.Bytes += int64(len(packet))
	l.network.MaxPacket = max(l.network.MaxPacket, len(packet))
	if l.Cut || lane.loses(&l.Conditions) {
		return
	}
	to.Put(now+lane.delay(&l.Conditions), l.addr, packet)
	if l.Duplicate > 0 && lane.rand.Float64() < l.Duplicate {
		to.Put(now+lane.delay(&l.Conditions), l.addr, packet)
	}
}

// loses steps a chain of two states, in one of which every packet is lost.
func (l *Lane) loses(c *Conditions) bool {
	chance := c.Loss
	if c.Burst > 1 && c.Loss > 0 && c.Loss < 1 {
		burst := max(c.Burst, c.Loss/(1-c.Loss)) // no shorter runs can add up to that loss
		chance = c.Loss / (burst * (1 - c.Loss))
		if l.losing {
			chance = 1 - 1/burst
		}
	}
	l.losing = chance > 0 && l.rand.Float64() < chance
	return l.losing
}

func (l *Lane) delay(c *Conditions) time.Duration {
	if c.Jitter <= 0 {
		return c.RTT / 2
	}
	return max(0, c.RTT/2-c.Jitter+time.Duration(l.rand.Int64N(int64(2*c.Jitter)+1)))
}
