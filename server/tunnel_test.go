package server_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/quic-go/webtransport-go"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/server"
)

// An exchange sends a packet and returns the next that comes.
type exchange func(packet []byte) ([]byte, error)

func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func dialUDP(t *testing.T, ticket match.Ticket) exchange {
	conn := must(net.Dial("udp", ticket.UDP))
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return func(packet []byte) ([]byte, error) {
		_, _ = conn.Write(packet)
		b := make([]byte, link.MaxPacket)
		n, err := conn.Read(b)
		return b[:n], err
	}
}

func openWebSocket(t *testing.T, ticket match.Ticket) *websocket.Conn {
	conn, _, err := websocket.Dial(deadline(t), ticket.WebSocket, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}

func dialWebSocket(t *testing.T, ticket match.Ticket) exchange {
	conn, ctx := openWebSocket(t, ticket), deadline(t)
	return func(packet []byte) ([]byte, error) {
		_ = conn.Write(ctx, websocket.MessageBinary, packet)
		_, b, err := conn.Read(ctx)
		return b, err
	}
}

// pinned trusts a ticket's hashes, as a browser does.
func pinned(ticket match.Ticket) *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, VerifyPeerCertificate: func(chain [][]byte, _ [][]*x509.Certificate) error {
		sum := sha256.Sum256(chain[0])
		if !slices.ContainsFunc(ticket.CertHashes, func(h []byte) bool { return bytes.Equal(h, sum[:]) }) {
			return errors.New("the certificate is not in the ticket")
		}
		return nil
	}}
}

func dialWebTransport(t *testing.T, ticket match.Ticket, trust *tls.Config) exchange {
	dialer, ctx := &webtransport.Transport{TLSClientConfig: trust}, deadline(t)
	_, session, err := dialer.Dial(ctx, ticket.WebTransport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.CloseWithError(0, ""); dialer.Close() })
	return func(packet []byte) ([]byte, error) {
		_ = session.SendDatagram(packet)
		return session.ReceiveDatagram(ctx)
	}
}

func handshake(t *testing.T, ticket match.Ticket, exchange exchange) {
	t.Helper()
	dialer := link.NewDialer(0, ticket.Key, ticket.Sealed, rand.Reader)
	var conn *link.Conn
	for conn == nil {
		reply, err := exchange(dialer.Hello())
		if err == nil {
			conn, err = dialer.Receive(0, reply)
		}
		if err != nil {
			t.Fatalf("handshake: %v", err)
		}
	}
}

func TestEveryAddressInATicketWorks(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{}, game)
	ticket := s.join(nil).ticket()
	handshake(t, ticket, dialUDP(t, ticket))
	handshake(t, ticket, dialWebSocket(t, ticket))
	handshake(t, ticket, dialWebTransport(t, ticket, pinned(ticket)))

	dialer := &webtransport.Transport{TLSClientConfig: pinned(ticket)}
	defer dialer.Close()
	if resp, _, _ := dialer.Dial(deadline(t), ticket.WebTransport, http.Header{"Origin": {"https://example.com"}}); resp == nil || resp.StatusCode != 403 {
		t.Errorf("WebTransport from another origin: %v", resp)
	}
}

func TestAddresses(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{WebTransport: "off"}, game)
	got := s.join(nil, "Host: localhost:9000").ticket().Addresses // as through a container's mapped port
	if got.UDP != "127.0.0.1:9000" || got.WebSocket != "ws://localhost:9000/v1/ws" || got.WebTransport != "" {
		t.Errorf("asked by another name: %+v", got)
	}
	s = start(t, server.Config{Advertise: "https://[2001:db8::1]:8443/"}, game)
	ticket := s.join(nil).ticket()
	got = decode[match.Addresses](s.do("POST /v1/locate", object{"sealed": ticket.Sealed}).is(200).body)
	if got.UDP != "[2001:db8::1]:8443" || got.WebSocket != "wss://[2001:db8::1]:8443/v1/ws" || got.URLs[0] != "https://[2001:db8::1]:8443" {
		t.Errorf("advertised: %+v", got)
	}
}
