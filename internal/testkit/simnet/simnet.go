// Package simnet is a seeded fake network between one server and its clients.
// It has no clock: times are passed in, and the seed decides what happens to each packet.
package simnet

import (
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/instep/instep/internal/play/impair"
	"github.com/instep/instep/internal/protocol/link"
)

// The most packets on their way to a client and to the server, or waiting there.
// More are lost, as at a full socket.
const (
	clientBuffer = 1 << 12
	serverBuffer = 1 << 17
)

// Conditions describe a link. The zero value is a perfect one.
type Conditions = impair.Conditions

// A Network joins links to a server.
type Network struct {
	Server Inbox
	// MaxPacket is the size of the largest packet sent so far.
	MaxPacket int

	seed       uint64
	links      []*Link
	recordings map[string]*impair.Recording // by the name of the file
}

// New returns a network with no links.
func New(seed uint64) *Network {
	return &Network{Server: Inbox{limit: serverBuffer}, seed: seed, recordings: map[string]*impair.Recording{}}
}

// A Link joins one client to the server.
type Link struct {
	Cut      bool // no packets are let in
	Client   Inbox
	Up, Down Lane

	conditions Conditions
	blipPhase  float64
	network    *Network
	addr       link.Addr
}

// A Lane is one direction of a link.
type Lane struct {
	Sent  link.Traffic // lost or not
	model impair.Lane
	to    *Inbox
}

// Attach adds a link. Each lane has its own random numbers, so that traffic on
// one does not change what is lost on another.
func (n *Network) Attach(c Conditions) *Link {
	i := len(n.links)
	ip := netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)})
	l := &Link{Client: Inbox{limit: clientBuffer}, network: n, addr: link.Addr{AddrPort: netip.AddrPortFrom(ip, 1024)}}
	seeds := rand.NewPCG(n.seed, uint64(i))
	l.Up.to, l.Up.model.Rand = &n.Server, rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
	l.Down.to, l.Down.model.Rand = &l.Client, rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
	l.blipPhase = rand.New(seeds).Float64()
	l.Set(0, c)
	n.links = append(n.links, l)
	return l
}

// Conditions returns what the link is like now.
func (l *Link) Conditions() Conditions { return l.conditions }

// Set changes the link. Packets that are waiting in its queues leave at the new rate.
func (l *Link) Set(now time.Duration, c Conditions) {
	l.conditions = c
	up := impair.Limits{Queue: c.Queue, Blip: c.Blip, BlipEvery: c.BlipEvery, BlipPhase: l.blipPhase}
	down := up
	up.Rate, up.Recording = c.Up, l.network.recordings[c.UpTrace]
	down.Rate, down.Recording = c.Down, l.network.recordings[c.DownTrace]
	l.Up.limit(now, up)
	l.Down.limit(now, down)
}

func (l *Lane) limit(now time.Duration, limits impair.Limits) {
	if l.model.Limits == limits {
		return
	}
	l.model.Bottleneck = impair.Bottleneck{Limits: limits}
	l.to.reschedule(func(p *Packet) {
		if p.lane == l && p.leaves > now {
			leaves := l.model.Requeue(now, len(p.Data))
			p.At, p.leaves = p.At-p.leaves+leaves, leaves
		}
	})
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
func (l *Link) SendUp(now time.Duration, packet []byte) { l.send(&l.Up, now, packet) }

// SendDown sends a copy of a packet to the client.
func (l *Link) SendDown(now time.Duration, packet []byte) { l.send(&l.Down, now, packet) }

func (l *Link) send(lane *Lane, now time.Duration, packet []byte) {
	lane.Sent.Packets++
	lane.Sent.Bytes += int64(len(packet))
	l.network.MaxPacket = max(l.network.MaxPacket, len(packet))
	if l.Cut {
		return
	}
	lane.model.Send(&l.conditions, now, len(packet), func(leaves, arrives time.Duration) {
		lane.to.put(Packet{At: arrives, Addr: l.addr, Data: packet, lane: lane, leaves: leaves})
	})
}
