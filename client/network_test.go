package client_test

import (
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/instep/instep/client"
)

// A nat forwards UDP to a server, from a port of its own for each port of the client.
type nat struct {
	front *net.UDPConn
	mu    sync.Mutex
	backs map[netip.AddrPort]net.Conn
}

func newNAT(t *testing.T, server string) *nat {
	front, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	n, done := &nat{front: front, backs: map[netip.AddrPort]net.Conn{}}, make(chan struct{})
	go func() {
		defer close(done)
		for packet := make([]byte, 2000); ; {
			size, from, err := front.ReadFromUDPAddrPort(packet)
			if err != nil {
				return
			}
			if back := n.back(from, server); back != nil {
				_, _ = back.Write(packet[:size]) // fails once the port is cut off
			}
		}
	}()
	t.Cleanup(func() {
		front.Close()
		<-done
		n.cutOff()
	})
	return n
}

func (n *nat) back(from netip.AddrPort, server string) net.Conn {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.backs[from] != nil {
		return n.backs[from]
	}
	back, err := net.Dial("udp", server)
	if err != nil {
		return nil
	}
	n.backs[from] = back
	go func() {
		for packet := make([]byte, 2000); ; {
			size, err := back.Read(packet)
			if err != nil {
				return
			}
			_, _ = n.front.WriteToUDPAddrPort(packet[:size], from)
		}
	}()
	return back
}

// cutOff silences every port that the client has used so far, and returns their number.
func (n *nat) cutOff() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, back := range n.backs {
		back.Close()
	}
	return len(n.backs)
}

func (n *nat) ports() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.backs)
}

// The ticket has no URL, so asking a server where the match is cannot be what helps.
func TestAChangeOfNetworkNeedsOnlyANewSocket(t *testing.T) {
	ticket := join(t, serve(t), client.Request{})
	n := newNAT(t, ticket.UDP)
	ticket.UDP, ticket.URLs = n.front.LocalAddr().String(), nil
	c := dial(t, ticket, client.Options{Transport: "udp"})
	mustFly(t, c)
	playOn := func(ports int) {
		t.Helper()
		began := time.Now()
		_, from := c.Confirmed()
		err := play(c, func() bool {
			_, tick := c.Confirmed()
			return n.ports() > ports && tick > from+3 && c.Status().Stage == client.Playing
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("back in play after %v", time.Since(began))
	}
	playOn(n.cutOff())

	ports := n.ports() // the old socket still works, so only the call can move the client
	c.NetworkChanged()
	playOn(ports)
}
