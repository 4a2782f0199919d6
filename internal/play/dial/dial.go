// Package dial is a client's way to a server: packets over UDP, WebSocket or
// WebTransport, and HTTP posts. In a browser it uses the browser's own fetch and
// sockets, since net/http would double the size of the download.
package dial

import (
	"context"
	"fmt"

	"github.com/instep/instep/internal/protocol/match"
)

// maxAnswer bounds the body of an HTTP answer, in bytes.
const maxAnswer = 1 << 20

// A Transport is a way to carry packets.
type Transport string

// The values of Transport.
const (
	UDP          Transport = "udp"
	WebSocket    Transport = "websocket"
	WebTransport Transport = "webtransport"
)

// Address returns where the transport finds a match, or "" if it is not offered.
func (t Transport) Address(at match.Addresses) string {
	switch t {
	case UDP:
		return at.UDP
	case WebSocket:
		return at.WebSocket
	case WebTransport:
		return at.WebTransport
	}
	return ""
}

// A Conn carries packets to a server. One that breaks just goes silent.
type Conn interface {
	// Send never blocks: it drops what the network cannot take. It does not keep packet.
	Send(packet []byte)
	// Close gives what was sent a moment to leave.
	Close()
}

// Open connects by one of [Transports], within ctx. Until the Conn is closed,
// another goroutine passes each packet to receive, which must not keep it.
func Open(ctx context.Context, t Transport, at match.Addresses, receive func(packet []byte)) (Conn, error) {
	if t.Address(at) == "" {
		return nil, fmt.Errorf("the server does not offer %s", t)
	}
	conn, err := open(ctx, t, at, receive)
	if err != nil {
		return nil, fmt.Errorf("connecting by %s: %w", t, err)
	}
	return conn, nil
}
