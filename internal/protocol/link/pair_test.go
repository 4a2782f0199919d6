package link

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"
)

var (
	wall      = time.Unix(1_800_000_000, 0)
	home      = Addr{AddrPort: netip.MustParseAddrPort("192.0.2.1:4000")}
	elsewhere = Addr{AddrPort: netip.MustParseAddrPort("192.0.2.9:5000")}
	claims    = Claims{Match: "m1", Instance: 77, Seat: 3, Grant: 9, Delay: 2 * time.Second, Expires: wall.Add(time.Hour)}
)

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func seeded(seed byte) *rand.ChaCha8 { return rand.NewChaCha8([32]byte{seed}) }

// ticket returns a gate and a dialer that holds one of its tickets.
func ticket(seed byte) (*Gate, *Dialer) {
	g := NewGate([]byte("secret"))
	key, sealed := g.Issue(claims, seeded(0))
	return g, NewDialer(0, key, sealed, seeded(seed))
}

// call takes a dialer as far as the gate's trust.
func call(t fataler, g *Gate, d *Dialer) *Caller {
	t.Helper()
	_, retry, _ := g.Handshake(wall, home, d.Hello())
	if conn, err := d.Receive(0, retry); conn != nil || err != nil {
		t.Fatalf("the answer to a first hello gave %v, %v", conn, err)
	}
	caller, _, err := g.Handshake(wall, home, d.Hello())
	if caller == nil {
		t.Fatalf("a hello with a cookie gave no caller: %v", err)
	}
	return caller
}

// A pair is a client and a server, and a network between them.
type pair struct {
	t              fataler
	client, server *Conn
	scratch        Scratch
	now            time.Duration
	clientAt       Addr // packets for any other address are lost

	rand            *rand.Rand
	loss, duplicate float64
	delay, jitter   time.Duration
	flights         []transit
	onDatagram      func([]byte)
}

type transit struct {
	at     time.Duration
	to     *Conn
	from   Addr
	packet []byte
}

func connect(t fataler, seed byte) *pair {
	t.Helper()
	g, d := ticket(seed)
	server, accept := call(t, g, d).Accept(0, ID(5, 6), seeded(seed+100))
	client, err := d.Receive(0, accept)
	if err != nil {
		t.Fatalf("accept: %v", err)
	}
	for _, c := range []*Conn{client, server} {
		c.Live.In.Limit, c.Control.In.Limit = 1<<20, 1<<20
	}
	return &pair{t: t, client: client, server: server, clientAt: home, rand: rand.New(seeded(seed))}
}

// capture flushes a connection and returns its packets, which go nowhere.
func (p *pair) capture(c *Conn) (packets [][]byte) {
	c.Flush(&p.scratch, p.now, func(_ Addr, b []byte) { packets = append(packets, slices.Clone(b)) })
	return packets
}

func (p *pair) flush(c *Conn) {
	c.Flush(&p.scratch, p.now, func(to Addr, packet []byte) {
		if len(packet) > MaxPacket {
			p.t.Fatalf("a packet of %d bytes", len(packet))
		}
		f := transit{to: p.server, from: p.clientAt, packet: slices.Clone(packet)}
		if c == p.server {
			f.to, f.from = p.client, (Addr{})
			if to != p.clientAt {
				return
			}
		}
		for again := p.rand.Float64() >= p.loss; again; again = p.rand.Float64() < p.duplicate {
			f.at = p.now + p.delay + time.Duration(p.rand.Int64N(int64(p.jitter)+1))
			p.flights = append(p.flights, f)
		}
	})
}

// step lets 10 ms pass, in which both ends send if they have cause to.
func (p *pair) step() {
	p.now += 10 * time.Millisecond
	slices.SortStableFunc(p.flights, func(a, b transit) int { return int(min(max(a.at-b.at, -1), 1)) })
	for len(p.flights) > 0 && p.flights[0].at <= p.now {
		f := p.flights[0]
		p.flights = p.flights[1:]
		a, err := f.to.Open(&p.scratch, p.now, f.from, f.packet)
		if err != nil && err != Replayed {
			p.t.Fatalf("an honest packet was dropped: %v", err)
		}
		for _, d := range a.Datagrams {
			p.onDatagram(d)
		}
	}
	for _, c := range []*Conn{p.client, p.server} {
		if c.Due(p.now) || c.Pending(p.now) {
			p.flush(c)
		}
	}
}

func (p *pair) run(d time.Duration) {
	for end := p.now + d; p.now < end; {
		p.step()
	}
}

func (p *pair) noise(n int) []byte { return random(seeded(byte(p.rand.Uint32())), n) }

func drain(dst []byte, r *Receiver) []byte {
	dst = append(dst, r.Bytes()...)
	r.Discard(len(r.Bytes()))
	return dst
}
