package host

import (
	"errors"
	"time"

	"github.com/instep/instep/internal/protocol/link"
)

// receive takes any packet, and returns the reply if it has one. A reply is
// shorter than the packet, so nobody can use the server to amplify.
func (h *Host) receive(now time.Duration, from link.Addr, packet []byte) (reply []byte) {
	route, _, sealed := link.Route(packet)
	var m *Match
	if route < len(h.routes) {
		m = h.routes[route].Load()
	}
	switch {
	case len(packet) > link.MaxPacket:
		h.drop(link.Oversized)
	case !sealed:
		return h.handshake(now, from, packet)
	case m == nil:
		h.drop(link.Unknown)
	case !m.deliver(arrival{at: now, from: from}, packet):
		h.drop(link.Excess)
	}
	return nil
}

func (h *Host) drop(why link.Drop) { h.meters.drops[why].Add(1) }

func (h *Host) handshake(now time.Duration, from link.Addr, packet []byte) (reply []byte) {
	caller, reply, err := h.gate.Handshake(time.Now(), from, packet)
	if why, ok := errors.AsType[link.Drop](err); ok {
		h.drop(why)
	}
	if caller == nil {
		return reply
	}
	// Only a proven address is charged, or anyone could use up another's allowance.
	if !h.handshakes.Take(from.Addr()) {
		h.meters.refusedHandshakes.Add(1)
		return caller.Refuse(link.Busy)
	}
	if s := h.session(from.Via); s != nil {
		s.proven.Store(true)
	}
	switch m := h.reserved(caller.Match); {
	case m != nil && m.running() && m.deliver(arrival{at: now, caller: caller}, nil):
		return nil
	case (m == nil || isClosed(m.stopped)) && h.complete.Load():
		return caller.Refuse(link.Gone)
	}
	return caller.Refuse(link.Busy)
}
