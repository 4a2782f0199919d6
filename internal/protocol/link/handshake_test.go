package link

import (
	"slices"
	"testing"
	"time"
)

func TestCallerHasTheTicketsClaims(t *testing.T) {
	g, d := ticket(1)
	if c := call(t, g, d); c.Claims != claims || c.From != home {
		t.Errorf("caller is %+v from %v, want %+v from %v", c.Claims, c.From, claims, home)
	}
}

func TestEveryReplyIsShorterThanItsHello(t *testing.T) {
	g := NewGate(nil)
	key, sealed := g.Issue(Claims{Expires: claims.Expires}, seeded(0)) // the shortest ticket
	d := NewDialer(0, key, sealed, seeded(1))
	_, retry, _ := g.Handshake(wall, home, d.Hello())
	c := call(t, g, d)
	_, accept := c.Accept(0, ID(0, 0), seeded(2))
	for _, reply := range [][]byte{retry, accept, c.Refuse(Gone)} {
		if _, _, sealed := Route(reply); sealed || len(reply) == 0 || len(reply) >= len(d.Hello()) {
			t.Errorf("reply %x to a hello of %d bytes", reply, len(d.Hello()))
		}
	}
}

func TestCookieIsGoodForOneAddressAttemptAndTime(t *testing.T) {
	g, d := ticket(1)
	call(t, g, d)
	_, other := ticket(2)
	other.cookie = d.cookie
	for name, c := range map[string]struct {
		wall time.Time
		from Addr
		d    *Dialer
	}{
		"another address":   {wall, elsewhere, d},
		"another transport": {wall, Addr{home.AddrPort, 1}, d},
		"another attempt":   {wall, home, other},
		"too late":          {wall.Add(cookieLife + time.Second), home, d},
	} {
		if caller, reply, _ := g.Handshake(c.wall, c.from, c.d.Hello()); caller != nil || reply[0] != kindRetry {
			t.Errorf("%s: got caller %v and reply %x, want a retry", name, caller, reply)
		}
	}
}

func TestBadTickets(t *testing.T) {
	g, d := ticket(1)
	_, reply, _ := g.Handshake(claims.Expires.Add(time.Second), home, d.Hello())
	if _, err := d.Receive(0, reply); err != Expired {
		t.Errorf("an old ticket: %v", err)
	}
	if _, _, err := NewGate([]byte("other")).Handshake(wall, home, d.Hello()); err != Forged {
		t.Errorf("another server's ticket: %v", err)
	}
	eavesdropper := NewDialer(0, make([]byte, KeySize), d.sealed, seeded(2))
	if _, _, err := g.Handshake(wall, home, eavesdropper.Hello()); err != Forged {
		t.Errorf("the sealed part without its key: %v", err)
	}
	if _, _, err := g.Handshake(wall, home, append(d.Hello(), make([]byte, MaxPacket)...)); err != Oversized {
		t.Errorf("an oversized hello: %v", err)
	}
}

// damage yields a packet cut at every length, and with every byte changed.
func damage(packet []byte, try func([]byte)) {
	for i := range packet {
		try(packet[:i])
		changed := slices.Clone(packet)
		changed[i] ^= 1 << (i % 8)
		try(changed)
	}
	try(append(slices.Clone(packet), 0))
}

func TestDamagedHandshakePacketsAreDropped(t *testing.T) {
	g, d := ticket(1)
	c := call(t, g, d)
	damage(d.Hello(), func(b []byte) {
		if caller, reply, err := g.Handshake(wall, home, b); caller != nil || reply != nil || err == nil {
			t.Errorf("hello %x was not dropped", b)
		}
	})
	_, accept := c.Accept(0, ID(0, 0), seeded(2))
	for _, reply := range [][]byte{accept, c.Refuse(Kicked)} {
		damage(reply, func(b []byte) {
			if _, err := d.Receive(0, b); err != Forged && err != Malformed {
				t.Errorf("reply %x gave %v", b, err)
			}
		})
	}
}

// A client that restarts on the same port has the same ticket, address and connection ID.
func TestRestartIgnoresPacketsOfTheLastConnection(t *testing.T) {
	old, fresh := connect(t, 1), connect(t, 2)
	if _, err := fresh.server.Open(&fresh.scratch, 0, home, old.capture(old.client)[0]); err != Forged {
		t.Errorf("the server took an old packet: %v", err)
	}
	g, first := ticket(1)
	_, second := ticket(2)
	if _, err := second.Receive(0, call(t, g, first).Refuse(SeatLost)); err != Forged {
		t.Errorf("the client took an old refusal: %v", err)
	}
}

func TestRouteUndoesID(t *testing.T) {
	for _, want := range [][2]int{{0, 0}, {1, 2}, {MaxRoutes - 1, 0}, {0, MaxSlots - 1}, {MaxRoutes - 1, MaxSlots - 1}} {
		p := connect(t, 1)
		p.client.id = ID(want[0], want[1])
		if route, slot, ok := Route(p.capture(p.client)[0]); !ok || [2]int{route, slot} != want {
			t.Errorf("got route %d, slot %d, %v; want %v", route, slot, ok, want)
		}
	}
}

// FuzzHandshake signs what it is given, as anyone with a ticket can.
func FuzzHandshake(f *testing.F) {
	g, d := ticket(1)
	call(f, g, d)
	hello := d.Hello()
	f.Add(hello[:len(hello)-macSize])
	f.Add(append([]byte{kindRetry}, d.cookie[:]...))
	f.Add(append([]byte{kindAccept}, make([]byte, nonceSize+4)...))
	f.Add([]byte{kindRefuse, 200})
	f.Fuzz(func(t *testing.T, b []byte) {
		for _, packet := range [][]byte{b, slices.Concat(b, mac(d.key, b)), slices.Concat(b, mac(d.key, b, d.nonce))} {
			caller, reply, err := g.Handshake(wall, elsewhere, packet)
			if caller != nil || (reply == nil) == (err == nil) || reply != nil && len(reply) >= len(packet) {
				t.Fatalf("an unproven address got caller %v, reply %x, error %v", caller, reply, err)
			}
			dialer := *d
			if conn, err := dialer.Receive(0, packet); err != nil && (conn != nil || err.Error() == "") {
				t.Fatalf("the dialer gave %v and %q", conn, err)
			}
		}
	})
}
