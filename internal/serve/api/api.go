// Package api is the HTTP side of a server: tickets for players, matches for the
// backend, and figures for operators. docs/openapi.yaml describes its routes.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/serve/metrics"
	"github.com/instep/instep/internal/serve/quota"
	"github.com/instep/instep/internal/serve/results"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/serve/token"
	"github.com/instep/instep/internal/serve/tunnel"
	"github.com/instep/instep/internal/state/rules"
)

const (
	workTimeout     = 8 * time.Second  // for an answer that waits on a match, the store or another node
	downloadTimeout = 10 * time.Minute // for a replay, a profile, or a route of the embedder's
)

// Config holds what an API depends on, and the operator's settings, which package
// server documents.
type Config struct {
	Host         *host.Host
	Ledger       results.Ledger
	Store        store.Store          // nil if there is none
	Cluster      Cluster              // nil on one machine
	WebTransport *tunnel.WebTransport // nil if off
	Metrics      *metrics.Metrics
	Log          *slog.Logger
	Games        []*rules.Rules
	Bound        netip.AddrPort // of HTTP and UDP

	Advertise      *url.URL // may be nil on one machine
	Secret         string
	Audience       string
	Proxy          bool
	TrustedProxies []netip.Prefix
	Origins        []string
	Simulate       match.Simulate // empty: not set
	ReuseIDs       bool           // a join may make a match under the ID of one that has closed

	MinWitnesses, MaxSpectators, JoinRate, MaxConnections int
}

// An API is an http.Handler.
type API struct {
	Config
	mux      *http.ServeMux
	draining atomic.Bool
	making   locks // by match ID
	queues   locks // by game, for joins that name no match
	peers    *peers

	joins, locates       *quota.Rate
	connections, tunnels *quota.Gauge
}

// A call is one request, with what is known of its sender.
type call struct {
	*http.Request
	w      http.ResponseWriter
	from   netip.AddrPort
	hops   int           // the nodes that it has passed through
	claims *token.Claims // nil on a server with no secret
	body   []byte
}

// A step does its part of a call, or refuses it.
type step func(*call) error

// New returns the API of a host.
func New(c Config) *API {
	a := &API{Config: c, mux: http.NewServeMux(), peers: newPeers(c.Cluster)}
	a.joins = quota.NewRate(c.JoinRate, defaultJoinRate, burst)
	a.locates = quota.NewRate(locatesPerJoin*c.JoinRate, locatesPerJoin*defaultJoinRate, burst)
	a.connections, a.tunnels = quota.NewGauge(c.MaxConnections, defaultConnections), quota.NewGauge(c.MaxConnections, defaultConnections)
	for pattern, steps := range a.routes() {
		a.mux.Handle(pattern, a.handler(steps...))
	}
	return a
}

func (a *API) routes() map[string][]step {
	return map[string][]step{
		"POST /v1/join":   {throttle(a.joins, metrics.Joins), a.authenticate, readBody, timed(a.join)},
		"POST /v1/locate": {throttle(a.locates, metrics.Locates), readBody, timed(a.locate)},
		"GET /v1/ws":      {throttle(a.locates, metrics.Locates), a.tunnel(tunnel.WebSocket)},

		"GET /v1/matches":             {a.adminOrReferee, timed(a.list)},
		"PUT /v1/matches/{id}":        {a.admin, readBody, timed(a.put)},
		"GET /v1/matches/{id}":        {a.admin, timed(a.get)},
		"POST /v1/matches/{id}/kick":  {a.admin, readBody, timed(a.kick)},
		"POST /v1/matches/{id}/abort": {a.admin, readBody, timed(a.abort)},
		"GET /v1/matches/{id}/replay": {a.admin, allowLongWrite, a.replay},

		"GET /healthz":               {a.healthy},
		"GET /readyz":                {a.ready},
		"GET /metrics":               {a.admin, serve(a.Metrics.Handler(a.Host))},
		"GET /v1/status":             {a.admin, timed(a.status)},
		"GET /debug/pprof/{name...}": {a.admin, allowLongWrite, profile},
		"GET /dashboard/{file...}":   {serve(http.StripPrefix("/dashboard", dashboard()))},
	}
}

// Handle adds a route that anyone may use who passes the Host and Origin checks.
func (a *API) Handle(pattern string, h http.Handler) {
	a.mux.Handle(pattern, a.handler(allowLongWrite, serve(h)))
}

// ServeHTTP checks where a request comes from, and routes it.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.handler(a.checkOrigin, a.route).ServeHTTP(w, r)
}

func (a *API) route(c *call) error {
	if c.Method == http.MethodOptions && c.Header.Get("Origin") != "" {
		return preflight(c)
	}
	if h, pattern := a.mux.Handler(c.Request); pattern == "" {
		return unrouted(c, h)
	}
	a.mux.ServeHTTP(c.w, c.Request)
	return nil
}

func (a *API) handler(steps ...step) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, w: w, from: a.sender(r), hops: a.peers.hops(r)}
		for _, step := range steps {
			if err := step(c); err != nil {
				a.refuse(c, err)
				return
			}
		}
	})
}

func serve(h http.Handler) step {
	return func(c *call) error {
		h.ServeHTTP(c.w, c.Request)
		return nil
	}
}

func timed(work func(context.Context, *call) error) step {
	return func(c *call) error {
		ctx, cancel := context.WithTimeout(c.Context(), workTimeout)
		defer cancel()
		return work(ctx, c)
	}
}

func allowLongWrite(c *call) error {
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(downloadTimeout))
	return nil
}

// Drain makes the server unready, so that new matches are made elsewhere.
func (a *API) Drain() { a.draining.Store(true) }
