package api

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/serve/metrics"
	"github.com/instep/instep/internal/serve/tunnel"
)

const (
	headerTimeout = 5 * time.Second
	readTimeout   = 10 * time.Second // for a whole request
	writeTimeout  = 30 * time.Second
	idleTimeout   = time.Minute
	maxHeader     = 32 << 10
)

// Server returns an HTTP server for the API that slow and numerous connections
// cannot tie up. WebSockets, which Shutdown overlooks, last until ctx ends.
func (a *API) Server(ctx context.Context) *http.Server {
	return &http.Server{
		Handler:           a,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeader,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnState:         a.watchConnections(),
		ErrorLog:          slog.NewLogLogger(a.Log.Handler(), slog.LevelDebug), // anyone can cause these
	}
}

// watchConnections bounds the connections of an address, and counts those that
// never finish their first headers.
func (a *API) watchConnections() func(net.Conn, http.ConnState) {
	var counted, silent sync.Map // by connection: its address; when it opened
	return func(conn net.Conn, state http.ConnState) {
		if opened, ok := silent.LoadAndDelete(conn); ok && time.Since(opened.(time.Time)) >= headerTimeout {
			a.Metrics.Refused(metrics.SlowHTTP)
		}
		switch state {
		case http.StateNew:
			silent.Store(conn, time.Now())
			addr := conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
			switch {
			case a.Proxy || a.isProxy(addr): // its connections carry many clients
			case a.connections.Add(addr, 1):
				counted.Store(conn, addr)
			default:
				a.Metrics.Refused(metrics.Connections)
				conn.Close()
			}
		case http.StateHijacked, http.StateClosed:
			if addr, ok := counted.LoadAndDelete(conn); ok {
				a.connections.Add(addr.(netip.Addr), -1)
			}
		}
	}
}

// ServeWebTransport serves that port, under the limits of HTTP, until it is closed.
func (a *API) ServeWebTransport() error {
	handler := a.handler(a.checkOrigin, a.tunnel(a.WebTransport.Carry))
	return a.WebTransport.Serve(handler, func(ctx context.Context, from netip.Addr) error {
		if !a.locates.Take(from) || !a.connections.Add(from, 1) {
			a.Metrics.Refused(metrics.Connections)
			return errors.New("too many connections")
		}
		context.AfterFunc(ctx, func() { a.connections.Add(from, -1) })
		return nil
	})
}

// tunnel hands a call over to WebSocket or WebTransport, which answers it.
func (a *API) tunnel(carry func(*host.Host, http.ResponseWriter, *http.Request, netip.AddrPort) error) step {
	return func(c *call) error {
		if c.ProtoMajor == 1 && c.Header.Get("Upgrade") == "" {
			return badRequest.with("this route takes only a WebSocket")
		}
		if !a.tunnels.Add(c.from.Addr(), 1) {
			return rateLimited.with("this address has its limit of %d connections", a.tunnels.Most()).counted(metrics.Connections)
		}
		defer a.tunnels.Add(c.from.Addr(), -1)
		switch err := carry(a.Host, c.w, c.Request, c.from); {
		case errors.Is(err, tunnel.ErrSlow):
			a.Metrics.Refused(metrics.SlowTunnel)
		case errors.Is(err, tunnel.ErrFlood):
			a.Metrics.Refused(metrics.TunnelFlood)
		}
		return nil
	}
}
