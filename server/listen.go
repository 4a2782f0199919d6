package server

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/instep/instep/internal/serve/transport"
	"github.com/instep/instep/internal/serve/tunnel"
)

const (
	portTries  = 20          // to find a number that is free for both TCP and UDP
	reloadCert = time.Minute // how often the TLS files are read
)

func resolve(hostport string) (netip.AddrPort, error) {
	addr, err := net.ResolveTCPAddr("tcp", hostport)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("cannot listen on %q: %w; give a host and port, such as %s", hostport, err, DefaultListen)
	}
	if addr.IP == nil {
		addr.IP = net.IPv4zero
	}
	return netip.AddrPortFrom(addr.AddrPort().Addr().Unmap(), uint16(addr.Port)), nil
}

// listen binds one port number for both HTTP and UDP.
func listen(addr netip.AddrPort) (tcp net.Listener, udp *transport.Port, err error) {
	for range portTries {
		tcp, err = net.Listen("tcp", addr.String())
		if err != nil {
			break
		}
		udp, err = transport.Listen(netip.AddrPortFrom(addr.Addr(), uint16(tcp.Addr().(*net.TCPAddr).Port)))
		if err == nil {
			return tcp, udp, nil
		}
		tcp.Close()
		if addr.Port() != 0 {
			break
		}
	}
	return nil, nil, fmt.Errorf("%w: stop what has that port, or choose another with --listen", err)
}

// listenWebTransport binds the port that the settings ask for, if any.
func (s *settings) listenWebTransport(config *tls.Config) (*tunnel.WebTransport, error) {
	switch s.WebTransport {
	case "off":
		return nil, nil
	case "":
		if port := s.listen.Port(); port != 0 {
			t, err := tunnel.ListenWebTransport(netip.AddrPortFrom(s.listen.Addr(), port+1), config)
			if err == nil {
				return t, nil
			}
			s.Log.Warn("WebTransport will use another port", "error", err)
		}
		return tunnel.ListenWebTransport(netip.AddrPortFrom(s.listen.Addr(), 0), config)
	}
	addr, err := resolve(s.WebTransport)
	if err != nil {
		return nil, err
	}
	t, err := tunnel.ListenWebTransport(addr, config)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another port with --webtransport, or turn it off", err)
	}
	return t, nil
}

// A keyPair follows the files of a certificate as they are renewed.
type keyPair struct {
	certFile, keyFile string
	log               *slog.Logger

	mu     sync.Mutex
	cert   tls.Certificate
	loaded time.Time
}

// loadTLS returns nil if the settings name no certificate.
func (s *settings) loadTLS() (*tls.Config, error) {
	if s.TLSCert == "" {
		return nil, nil
	}
	cert, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("cannot load tls-cert and tls-key: %w", err)
	}
	pair := &keyPair{certFile: s.TLSCert, keyFile: s.TLSKey, log: s.Log, cert: cert, loaded: time.Now()}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return pair.at(time.Now()), nil }}, nil
}

func (p *keyPair) at(now time.Time) *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Sub(p.loaded) > reloadCert {
		p.loaded = now
		if cert, err := tls.LoadX509KeyPair(p.certFile, p.keyFile); err == nil {
			p.cert = cert
		} else {
			p.log.Warn("keeping the old TLS certificate", "error", err)
		}
	}
	return new(p.cert)
}
