package transport_test

import (
	"bytes"
	"net"
	"net/netip"
	"runtime"
	"testing"
	"time"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/serve/transport"
)

type listener = func(netip.AddrPort) (*transport.Port, error)

func bothWays(t *testing.T, test func(*testing.T, listener)) {
	t.Run("native", func(t *testing.T) { test(t, transport.Listen) })
	t.Run("portable", func(t *testing.T) { test(t, transport.ListenPortable) })
}

func open(t *testing.T, listen listener, addr string) *transport.Port {
	t.Helper()
	p, err := listen(netip.AddrPortFrom(netip.MustParseAddr(addr), 0))
	if err != nil && netip.MustParseAddr(addr).Is6() {
		t.Skip("no IPv6:", err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	return p
}

// dial returns a connected socket, which takes replies from that address alone.
func dial(t *testing.T, addr string, p *transport.Port) *net.UDPConn {
	t.Helper()
	c, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(addr), p.Addr().Port())))
	if err != nil {
		t.Skipf("cannot reach %s: %v", addr, err)
	}
	t.Cleanup(func() { c.Close() })
	if err := c.SetDeadline(time.Now().Add(20 * time.Second)); err != nil {
		t.Fatal(err)
	}
	return c
}

func send(t *testing.T, c *net.UDPConn, packet []byte) {
	t.Helper()
	if _, err := c.Write(packet); err != nil {
		t.Fatal(err)
	}
}

// echo sends every packet back until the test ends, sleeping on Ready between them.
func echo(t *testing.T, p *transport.Port) {
	for _, s := range p.Sockets {
		done := make(chan struct{})
		t.Cleanup(func() { <-done })
		go func() {
			defer close(done)
			for w := s.NewWriter(); t.Context().Err() == nil; {
				packets, more := s.Read()
				for _, p := range packets {
					if p.From.Addr().Is4In6() {
						t.Errorf("a packet is from %v, a mapped address", p.From)
					}
					w.Write(p.From, p.Local, p.Data)
				}
				if n := w.Flush(); n > 0 {
					t.Errorf("%d replies were dropped", n)
				}
				if !more {
					select {
					case <-s.Ready():
					case <-t.Context().Done():
					}
				}
			}
		}()
	}
}

func expect(t *testing.T, c *net.UDPConn, want []byte) {
	t.Helper()
	got := make([]byte, 2*link.MaxPacket)
	n, err := c.Read(got)
	if err != nil || !bytes.Equal(got[:n], want) {
		t.Fatalf("got %d bytes and %v, want the %d sent", n, err, len(want))
	}
}

func TestRepliesLeaveFromTheAddressAsked(t *testing.T) {
	cases := [][2]string{{"127.0.0.1", "127.0.0.1"}, {"::1", "::1"}, {"0.0.0.0", "127.0.0.1"}, {"0.0.0.0", "::1"}, {"::", "127.0.0.1"}}
	if runtime.GOOS == "linux" { // where all of 127/8 is local, and the system would answer from 127.0.0.1
		cases = append(cases, [2]string{"0.0.0.0", "127.0.0.2"}, [2]string{"::", "127.9.8.7"})
	}
	bothWays(t, func(t *testing.T, listen listener) {
		for _, c := range cases {
			t.Run(c[0]+" as "+c[1], func(t *testing.T) {
				p := open(t, listen, c[0])
				echo(t, p)
				for range 8 { // from several ports, to meet every socket
					conn := dial(t, c[1], p)
					send(t, conn, []byte("hello"))
					expect(t, conn, []byte("hello"))
				}
			})
		}
	})
}

func TestBatchesKeepOrderAndSizes(t *testing.T) {
	bothWays(t, func(t *testing.T, listen listener) {
		p := open(t, listen, "127.0.0.1")
		c := dial(t, "127.0.0.1", p)
		packet := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, 1+i) }
		const waiting = 100 // more than a batch
		for i := range waiting {
			send(t, c, packet(i))
		}
		send(t, c, make([]byte, link.MaxPacket))
		send(t, c, make([]byte, 5000))
		echo(t, p)
		for i := range waiting {
			expect(t, c, packet(i))
		}
		expect(t, c, make([]byte, link.MaxPacket))
		expect(t, c, make([]byte, link.MaxPacket+1)) // cut, but still too long
	})
}

func TestPacketsKnowTheirAge(t *testing.T) {
	bothWays(t, func(t *testing.T, listen listener) {
		p := open(t, listen, "127.0.0.1")
		c := dial(t, "127.0.0.1", p)
		const wait = 20 * time.Millisecond
		for range 200 { // the system begins to stamp a little after it is asked, and may be busy
			sent := time.Now()
			send(t, c, []byte("x"))
			time.Sleep(wait)
			for _, s := range p.Sockets {
				if packets, _ := s.Read(); len(packets) == 1 && packets[0].Age > wait/2 && packets[0].Age <= time.Since(sent) {
					return
				}
			}
		}
		t.Error("no packet had the age that it should")
	})
}

func TestAPortInUseIsRefused(t *testing.T) {
	bothWays(t, func(t *testing.T, listen listener) {
		p := open(t, listen, "127.0.0.1")
		if second, err := listen(p.Addr()); err == nil {
			second.Close()
			t.Fatal("two servers share a port")
		}
	})
}

func TestAPacketThatCannotGoCostsNoOther(t *testing.T) {
	bothWays(t, func(t *testing.T, listen listener) {
		p := open(t, listen, "127.0.0.1")
		c, w := dial(t, "127.0.0.1", p), p.Sockets[0].NewWriter()
		to := c.LocalAddr().(*net.UDPAddr).AddrPort()
		w.Write(to, 0, []byte("before"))
		w.Write(to, 0, make([]byte, 1<<16)) // too large for UDP
		w.Write(to, 0, []byte("after"))
		if n := w.Flush(); n != 1 {
			t.Errorf("%d packets dropped, want 1", n)
		}
		expect(t, c, []byte("before"))
		expect(t, c, []byte("after"))

		p.Sockets[0].Ready()
		if err := p.Close(); err != nil {
			t.Fatal(err)
		}
		w.Write(to, 0, []byte("closed"))
		if w.Flush() != 1 {
			t.Error("a closed port took a packet")
		}
	})
}
