//go:build !js

package dial

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/instep/instep/internal/protocol/link"
)

// maxRaced is the most addresses of one family that are tried at once.
const maxRaced = 4

func openUDP(ctx context.Context, address string, receive func([]byte)) (Conn, error) {
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "udp", service)
	if err != nil {
		return nil, err
	}
	if host == "" {
		host = "localhost"
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	var servers []netip.AddrPort
	count := map[bool]int{}
	for _, ip := range ips {
		ip = ip.Unmap()
		count[ip.Is4()]++
		if count[ip.Is4()] <= maxRaced {
			servers = append(servers, netip.AddrPortFrom(ip, uint16(port)))
		}
	}
	return raceUDP(servers, receive)
}

// A race sends each packet to all the addresses of a server, until one of them
// answers. UDP has no other way to tell a dead address from a live one.
type race struct {
	sockets []*net.UDPConn
	winner  atomic.Pointer[net.UDPConn]
}

func raceUDP(servers []netip.AddrPort, receive func([]byte)) (Conn, error) {
	r := new(race)
	var errs []error
	for _, server := range servers {
		socket, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(server))
		if err != nil { // such as no route for its family
			errs = append(errs, err)
			continue
		}
		r.sockets = append(r.sockets, socket)
	}
	if len(r.sockets) == 0 {
		return nil, errors.Join(errs...)
	}
	for _, socket := range r.sockets {
		go r.read(socket, receive)
	}
	return newWriter(r.write, func() {}, func() { r.closeAllBut(nil) }), nil
}

func (r *race) read(socket *net.UDPConn, receive func([]byte)) {
	packet := make([]byte, link.MaxPacket+1) // so that the link sees an oversized one as such
	for {
		n, err := socket.Read(packet)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // such as "port unreachable" while the server restarts
			time.Sleep(5 * time.Millisecond)
			continue
		}
		if r.winner.CompareAndSwap(nil, socket) {
			r.closeAllBut(socket)
		}
		if r.winner.Load() == socket {
			receive(packet[:n])
		}
	}
}

// write ignores errors: a failure is a lost packet.
func (r *race) write(packet []byte) {
	winner := r.winner.Load()
	for _, socket := range r.sockets {
		if winner == nil || winner == socket {
			_, _ = socket.Write(packet)
		}
	}
}

func (r *race) closeAllBut(kept *net.UDPConn) {
	for _, socket := range r.sockets {
		if socket != kept {
			socket.Close()
		}
	}
}
