package tunnel

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/instep/instep/internal/serve/host"
)

// WebTransport is an HTTP/3 server on a UDP port of its own.
type WebTransport struct {
	port   quic.Transport
	tls    *tls.Config
	self   *selfSigned // nil if there is a real certificate
	server webtransport.Server
}

// A visit is a QUIC connection, which is closed unless it opens a session.
type visit struct {
	conn *quic.Conn
	idle *time.Timer
}

type visitKey struct{}

func hangUp(conn *quic.Conn) {
	_ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "")
}

// ListenWebTransport binds a port. With no TLS configuration it signs its own
// certificates, which a browser accepts by their Hashes.
func ListenWebTransport(addr netip.AddrPort, config *tls.Config) (*WebTransport, error) {
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(addr))
	if err != nil {
		return nil, err
	}
	t := new(WebTransport)
	if config == nil {
		t.self = new(selfSigned)
		config = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			return t.self.at(time.Now())[0], nil
		}}
	}
	t.tls, t.port.Conn = http3.ConfigureTLSConfig(config), conn
	// QUIC would answer an unproven address with three times its bytes.
	t.port.VerifySourceAddress = func(net.Addr) bool { return true }
	t.server.CheckOrigin = func(*http.Request) bool { return true } // the handler has checked it
	t.server.H3 = &http3.Server{MaxHeaderBytes: 16 << 10, ConnContext: func(ctx context.Context, c *quic.Conn) context.Context {
		return context.WithValue(ctx, visitKey{}, visit{c, time.AfterFunc(idleTimeout, func() { hangUp(c) })})
	}}
	return t, nil
}

// Port returns the port that is bound.
func (t *WebTransport) Port() int { return t.port.Conn.LocalAddr().(*net.UDPAddr).Port }

// Hashes returns the SHA-256 of the self-signed certificate and of the one that
// will follow it, or nil.
func (t *WebTransport) Hashes() [][]byte {
	if t.self == nil {
		return nil
	}
	return t.self.hashes(time.Now())
}

// Serve passes requests to a handler, which may call Carry, until Close. Before
// each TLS handshake it asks admit, with a context that ends with the connection.
func (t *WebTransport) Serve(handler http.Handler, admit func(context.Context, netip.Addr) error) error {
	t.server.H3.Handler = handler
	t.port.ConnContext = func(ctx context.Context, client *quic.ClientInfo) (context.Context, error) {
		return ctx, admit(ctx, client.RemoteAddr.(*net.UDPAddr).AddrPort().Addr().Unmap())
	}
	listener, err := t.port.Listen(t.tls, &quic.Config{
		EnableDatagrams: true, EnableStreamResetPartialDelivery: true, RequireStreamCreditRelease: true,
		MaxIdleTimeout: idleTimeout, MaxIncomingStreams: 4, MaxIncomingUniStreams: 8,
		InitialConnectionReceiveWindow: 64 << 10, MaxConnectionReceiveWindow: 64 << 10, // streams carry only headers
	})
	var wg sync.WaitGroup
	for err == nil {
		var conn *quic.Conn
		conn, err = listener.Accept(context.Background())
		if err == nil {
			wg.Go(func() { _ = t.server.ServeQUICConn(conn) })
		}
	}
	wg.Wait()
	return err
}

// Close ends every session and frees the port.
func (t *WebTransport) Close() error {
	return errors.Join(t.server.Close(), t.port.Close(), t.port.Conn.Close())
}

// Carry upgrades a request, whose origin the caller has checked, and carries one
// packet a datagram until the session ends.
func (t *WebTransport) Carry(h *host.Host, w http.ResponseWriter, r *http.Request, from netip.AddrPort) error {
	session, err := t.server.Upgrade(w, r)
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return err
	}
	v := r.Context().Value(visitKey{}).(visit)
	v.idle.Stop()
	return carry(session.Context(), h, from, datagrams{session, v.conn})
}

type datagrams struct {
	session *webtransport.Session
	conn    *quic.Conn
}

func (d datagrams) read() ([]byte, error) { return d.session.ReceiveDatagram(d.session.Context()) }

func (d datagrams) write(packet []byte) error {
	err := d.session.SendDatagram(packet)
	if _, ok := errors.AsType[*quic.DatagramTooLargeError](err); ok {
		return nil // it is lost, as on any path with a small MTU
	}
	return err
}

// close ends the whole connection, since nothing less frees a blocked write.
func (d datagrams) close() { hangUp(d.conn) }
