// Package transport is a server's UDP port, read and written in batches.
//
// Waking a thread costs more than a packet does, so a busy reader looks at its
// socket on a timer and takes all that has come. On Linux that is one system
// call, on a socket that Go's poller never sees.
package transport

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/instep/instep/internal/protocol/link"
)

const (
	batchSize = 64
	// readSize is one more than the largest packet, so that a longer one can be detected.
	readSize    = link.MaxPacket + 1
	controlSize = 96
	// bufferSize is asked of the kernel, which may give less.
	bufferSize = 4 << 20
)

// A Packet is a datagram that has come.
type Packet struct {
	From  netip.AddrPort // never an IPv4 address mapped into IPv6
	Local Local
	Age   time.Duration // how long it had waited when it was read
	Data  []byte
}

// A Socket gets a share of a port's packets: all those from any one address.
// Only one goroutine at a time may Read.
type Socket interface {
	// Read returns some of the packets that have come, without waiting, and
	// whether there may be more. They are good until the next Read.
	Read() (packets []Packet, more bool)
	// Ready returns a channel that gets a value once there is something to read,
	// and now and then when there is not.
	Ready() <-chan struct{}
	NewWriter() Writer
	close() error
}

// A Writer sends packets from a port. It belongs to one goroutine.
type Writer interface {
	// Write sends a packet by the next Flush, and does not keep the slice.
	Write(to netip.AddrPort, from Local, packet []byte)
	// Flush returns how many packets the system has refused since the last Flush.
	Flush() (dropped int)
}

// A Port is a bound UDP address.
type Port struct {
	Sockets []Socket // at least one, and at most one a core
	addr    netip.AddrPort
}

// Listen binds a port in the system's fastest way. An unspecified address means
// all of the machine's, IPv4 and IPv6.
func Listen(addr netip.AddrPort) (*Port, error) { return listen(addr, fastSockets) }

// ListenPortable is Listen as it works on systems other than Linux.
func ListenPortable(addr netip.AddrPort) (*Port, error) { return listen(addr, portableSockets) }

func listen(addr netip.AddrPort, open func(*net.UDPConn) ([]Socket, error)) (*Port, error) {
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(addr))
	if err != nil {
		return nil, err
	}
	p := &Port{addr: unmap(boundTo(conn))}
	err = prepare(conn)
	if err == nil {
		p.Sockets, err = open(conn)
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("listen udp %v: %w", addr, err)
	}
	return p, nil
}

func prepare(conn *net.UDPConn) error {
	// Some systems refuse a size that is too large, and then keep their default.
	_, _ = conn.SetReadBuffer(bufferSize), conn.SetWriteBuffer(bufferSize)
	addr := boundTo(conn).Addr()
	if !addr.IsUnspecified() {
		return nil
	}
	return control(conn, func(fd uintptr) error { return askForLocal(fd, addr.Is6()) })
}

func control(conn *net.UDPConn, f func(fd uintptr) error) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	failed := raw.Control(func(fd uintptr) { err = f(fd) })
	return errors.Join(failed, err)
}

// Addr returns the bound address.
func (p *Port) Addr() netip.AddrPort { return p.addr }

// Close frees the port. Its sockets must be out of use; writers then drop their packets.
func (p *Port) Close() (err error) {
	for _, s := range p.Sockets {
		err = errors.Join(err, s.close())
	}
	return err
}

func boundTo(conn *net.UDPConn) netip.AddrPort { return conn.LocalAddr().(*net.UDPAddr).AddrPort() }

func unmap(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }

// signal puts a value in a channel with room for one, unless it has one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
