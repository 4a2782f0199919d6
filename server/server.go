// Package server runs matches, and the HTTP routes by which players, a studio's
// backend and its operators reach them.
//
// A server simulates the games that are linked into it, and is a relay for
// any other. docs/operating/backend.md describes its routes, and docs/operating/server.md how to
// put it on the internet.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/api"
	"github.com/instep/instep/internal/serve/cluster"
	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/serve/metrics"
	"github.com/instep/instep/internal/serve/results"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/serve/tunnel"
	"github.com/instep/instep/internal/state/rules"
)

const connectTimeout = 15 * time.Second // to NATS, at start

// A Server holds its ports and its store from New until Run returns.
type Server struct {
	config   settings
	url      *url.URL
	listener net.Listener
	quic     *tunnel.WebTransport // nil if off
	store    store.Store          // nil if there is none
	cluster  *cluster.Store       // the store, if it is NATS
	memory   results.Memory       // stands in for the store
	metrics  *metrics.Metrics
	webhook  *results.Webhook
	host     *host.Host
	api      *api.API
}

// New checks the settings and the games, binds the ports and opens the store.
// Requests that come before Run wait for it.
func New(c Config, games ...instep.AnyGame) (_ *Server, err error) {
	s := &Server{metrics: metrics.New()}
	s.config, err = c.check()
	if err != nil {
		return nil, err
	}
	linked, err := link(games)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			briefly(context.Background(), stopTimeout, func(ctx context.Context) { _ = s.release(ctx) })
		}
	}()
	if err := s.openStore(); err != nil {
		return nil, err
	}
	if err := s.start(linked); err != nil {
		return nil, err
	}
	return s, nil
}

func link(games []instep.AnyGame) (linked []*rules.Rules, _ error) {
	for _, game := range games {
		r, err := rules.Of(game)
		if err != nil {
			return nil, err
		}
		for _, other := range linked {
			if other.Name == r.Name && other.Version == r.Version {
				return nil, fmt.Errorf("the game %q version %q is given twice", r.Name, r.Version)
			}
		}
		linked = append(linked, r)
	}
	return linked, nil
}

func (s *Server) openStore() error {
	switch c := &s.config; {
	case c.Data != "":
		disk, err := store.OpenDisk(c.Data, c.Log)
		if err != nil {
			return err
		}
		s.store = disk
	case c.NATS != "":
		ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
		defer cancel()
		shared, err := cluster.Open(ctx, cluster.Config{
			URL: c.NATS, Credentials: c.NATSCreds, Cert: c.NATSCert, Key: c.NATSKey, CA: c.NATSCA, Domain: c.NATSDomain,
			Replicas: c.NATSReplicas, ReplayQuota: int64(c.ReplayQuotaMiB) << 20, EvictReplays: c.EvictReplays, Log: c.Log,
		})
		if err != nil {
			return err
		}
		s.store, s.cluster = shared, shared
	}
	return nil
}

// start binds the ports, and puts the host and the API behind them.
func (s *Server) start(games []*rules.Rules) error {
	c := &s.config
	secure, err := c.loadTLS()
	if err != nil {
		return err
	}
	tcp, udp, err := listen(c.listen)
	if err != nil {
		return err
	}
	bound := netip.AddrPortFrom(c.listen.Addr(), udp.Addr().Port())
	s.listener, s.url = tcp, &url.URL{Scheme: "http", Host: bound.String()}
	if secure != nil {
		s.listener, s.url.Scheme = tls.NewListener(tcp, secure), "https"
	}

	engine := host.Config{
		Port: udp, Games: games, Store: s.store, Clustered: s.cluster != nil, Log: c.Log, OnOutcome: s.report,
		MaxMatches: c.MaxMatches, HandshakeRate: c.HandshakeRate, StepLimit: c.StepLimit,
	}
	routes := api.Config{
		Ledger: &s.memory, Metrics: s.metrics, Log: c.Log, Games: games, Bound: bound,
		Advertise: c.advertise, Secret: c.Secret, Audience: c.Audience, Proxy: c.Proxy, TrustedProxies: c.proxies,
		Origins: c.Origins, Simulate: c.simulate,
		MinWitnesses: c.MinWitnesses, MaxSpectators: c.MaxSpectators, JoinRate: c.JoinRate, MaxConnections: c.MaxConnections,
		// A token outlives its match, and must not open a second one whose result could be taken for the first's.
		ReuseIDs: s.store == nil && c.Secret == "" && c.Webhook == "",
	}
	if s.store != nil {
		routes.Ledger, routes.Store = s.store, s.store
	}
	if s.cluster != nil {
		routes.Cluster = s.cluster
		s.metrics.WatchReplays(s.cluster.Usage)
		if c.advertise == nil {
			routes.Advertise = s.url
		}
	}
	s.host, err = host.New(engine)
	if err != nil {
		return errors.Join(err, udp.Close())
	}
	s.quic, err = c.listenWebTransport(secure)
	if err != nil {
		return err
	}
	s.webhook = results.StartWebhook(results.WebhookConfig{
		URL: c.Webhook, Key: c.webhookKey, Ledger: routes.Ledger, Body: api.Describe, OnAttempt: s.metrics.Posted, Log: c.Log,
	})
	routes.Host, routes.WebTransport = s.host, s.quic
	s.api = api.New(routes)
	return nil
}

func (s *Server) report(spec match.Spec, outcome match.Outcome) {
	if s.store == nil {
		s.memory.Add(spec, outcome, time.Now())
	}
	s.metrics.Ended(outcome.Ending)
	s.webhook.Report(spec.ID)
}

// URL returns the address that is bound, such as "http://127.0.0.1:7420".
func (s *Server) URL() string { return s.url.String() }

// Handle adds a route of the caller's own, such as a game's web page. The pattern
// is an http.ServeMux's. The route needs no token, but is behind the server's Host
// and Origin checks.
func (s *Server) Handle(pattern string, h http.Handler) { s.api.Handle(pattern, h) }
