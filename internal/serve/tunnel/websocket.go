package tunnel

import (
	"bytes"
	"context"
	"net/http"
	"net/netip"

	"github.com/coder/websocket"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/serve/host"
)

// WebSocket upgrades a request, whose origin the caller has checked, and carries
// one packet a message until the connection or the request's context ends.
func WebSocket(h *host.Host, w http.ResponseWriter, r *http.Request, from netip.AddrPort) error {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return err
	}
	conn.SetReadLimit(2 * link.MaxPacket) // so that a slightly oversized packet reaches the host, which counts it
	return carry(r.Context(), h, from, &socket{conn: conn})
}

// A socket needs no contexts, which would cost allocations: close ends its calls.
type socket struct {
	conn *websocket.Conn
	buf  bytes.Buffer
}

func (s *socket) read() ([]byte, error) {
	_, message, err := s.conn.Reader(context.Background())
	if err != nil {
		return nil, err
	}
	s.buf.Reset()
	_, err = s.buf.ReadFrom(message)
	return s.buf.Bytes(), err
}

func (s *socket) write(packet []byte) error {
	return s.conn.Write(context.Background(), websocket.MessageBinary, packet)
}

func (s *socket) close() { _ = s.conn.CloseNow() }
