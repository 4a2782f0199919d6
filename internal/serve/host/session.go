package host

import (
	"context"
	"math"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/instep/instep/internal/protocol/link"
)

const (
	// A link.Addr's Via is a transport.Local up to here, and above that a Session.
	maxLocal = math.MaxUint16
	// maxQueued is how many bytes may wait for a session. Packets beyond them are lost.
	maxQueued = 128 << 10
)

// A Session carries one client's packets over something other than the UDP port:
// a WebSocket or a WebTransport session. It is safe for concurrent use.
type Session struct {
	host   *Host
	addr   link.Addr
	proven atomic.Bool
	wake   chan struct{}

	mu     sync.Mutex
	queue  *link.Tape // of packets to send
	closed bool
}

// Attach starts a session with a client, whose address counts for Config.HandshakeRate.
func (h *Host) Attach(from netip.AddrPort) *Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastSession++
	addr := link.Addr{AddrPort: netip.AddrPortFrom(from.Addr().Unmap(), from.Port()), Via: h.lastSession}
	s := &Session{host: h, addr: addr, wake: make(chan struct{}, 1), queue: new(link.Tape)}
	h.sessions[addr.Via] = s
	return s
}

func (h *Host) session(via uint64) *Session {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.sessions[via]
}

// Receive takes a packet from the client, and does not keep the slice.
func (s *Session) Receive(packet []byte) {
	h := s.host
	h.meters.in.add(1, len(packet))
	if reply := h.receive(h.now(), s.addr, packet); reply != nil {
		h.meters.out.add(1, len(reply))
		s.send(reply)
	}
}

// Proven reports whether the client has shown a good ticket.
func (s *Session) Proven() bool { return s.proven.Load() }

func (s *Session) send(packet []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queue.End()-s.queue.Start() > maxQueued {
		s.host.meters.sendDrops.Add(1)
		return
	}
	s.queue.AppendMessage(packet)
	signal(s.wake)
}

// Pump calls write with each packet for the client, which is good only during the
// call. It returns the error of write or of the context, or net.ErrClosed once the
// session or the host is closed and all is written.
func (s *Session) Pump(ctx context.Context, write func(packet []byte) error) error {
	taken := new(link.Tape)
	for closed := false; !closed; {
		select {
		case <-s.wake:
		case <-s.host.ctx.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
		s.mu.Lock()
		taken, s.queue, closed = s.queue, taken, s.closed || s.host.ctx.Err() != nil
		s.mu.Unlock()
		for b := taken.Slice(taken.Start(), taken.End()); len(b) > 0; {
			packet, size, _ := link.SplitMessage(b, link.MaxPacket)
			if err := write(packet); err != nil {
				return err
			}
			b = b[size:]
		}
		taken.Cut(taken.End())
	}
	return net.ErrClosed
}

// Close ends the session. The client's seat waits for it to come back.
func (s *Session) Close() {
	s.host.mu.Lock()
	delete(s.host.sessions, s.addr.Via)
	s.host.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	signal(s.wake)
}
