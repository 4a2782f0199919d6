package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/instep/instep/client"
	"github.com/instep/instep/internal/serve/cluster/natstest"
	"github.com/instep/instep/server"
)

func TestPlayersBehindAProxyHaveTheirOwnLimits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		config server.Config
		header string // with the client's number
		shared bool
	}{
		"a port":                {server.Config{Proxy: true}, "192.0.2.%d:50123", false},
		"IPv6 and a port":       {server.Config{Proxy: true}, "[2001:db8:%d::1]:443", false},
		"the balancer last":     {server.Config{Proxy: true, TrustedProxies: []string{"198.51.100.7", "10.0.0.0/8"}}, "192.0.2.%d,198.51.100.7, 10.1.2.3:80", false},
		"a named peer":          {server.Config{TrustedProxies: []string{"127.0.0.1"}}, "192.0.2.%d", false},
		"a peer that is not":    {server.Config{TrustedProxies: []string{"10.0.0.0/8"}}, "192.0.2.%d", true},
		"hops that are made up": {server.Config{Proxy: true, TrustedProxies: []string{"10.0.0.0/8"}}, "192.0.2.%d, 203.0.113.9, 10.0.0.1", true},
	} {
		c.config.Secret, c.config.JoinRate, c.config.WebTransport = secret, 1, "off"
		s := start(t, c.config, game)
		join := func(n int) int { return s.join(nil, "X-Forwarded-For: "+fmt.Sprintf(c.header, n)).StatusCode }
		eventually(t, "the first client to reach its limit", func() bool { return join(1) == 429 })
		if limited := join(2) == 429 || join(3) == 429; limited != c.shared {
			t.Errorf("%s: other clients are limited: %v", name, limited)
		}
	}
	if _, err := server.New(server.Config{TrustedProxies: []string{"balancer"}}); err == nil || !strings.Contains(err.Error(), "10.0.0.0/8") {
		t.Errorf("a name for a proxy: %v", err)
	}
}

func TestAJoinOutlastsARestart(t *testing.T) {
	t.Parallel()
	addr := fmt.Sprint("127.0.0.1:", natstest.FreePort(t))
	var asked atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n := asked.Add(1); n <= 3 {
			http.Error(w, "<html>no healthy upstream</html>", 501+int(n))
		} else {
			httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addr}).ServeHTTP(w, r)
		}
	}))
	defer proxy.Close()
	joined := make(chan error)
	for _, to := range []string{proxy.URL, "http://" + addr} {
		go func() {
			_, err := client.Join(t.Context(), to, game, client.Request{})
			joined <- err
		}()
	}
	eventually(t, "three failures", func() bool { return asked.Load() >= 3 })
	s := start(t, server.Config{Listen: addr}, game)
	if err := errors.Join(<-joined, <-joined); err != nil {
		t.Error(err)
	}

	s.stop()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := client.Join(ctx, s.URL(), game, client.Request{}); !errors.Is(err, client.ErrUnreachable) {
		t.Errorf("with the server gone for good: %v", err)
	}
}

func TestTheStandardLibraryAcceptsTheWebhook(t *testing.T) {
	t.Parallel()
	const standard = "whsec_dGhlIGtleSBvZiBhIHdlYmhvb2sgaW4gYSB0ZXN0"
	for text, verifier := range map[string]*webhooks.Webhook{
		standard: must(webhooks.NewWebhook(standard)),
		secret:   must(webhooks.NewWebhookRaw([]byte(secret))),
	} {
		verdict := make(chan error, 10)
		backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			verdict <- verifier.Verify(must(io.ReadAll(r.Body)), r.Header)
		}))
		defer backend.Close()
		s := start(t, server.Config{Webhook: backend.URL, WebhookSecret: text}, game)
		s.do("PUT /v1/matches/m", object{"game": "tug"}).is(201)
		s.stop()
		if err := <-verdict; err != nil {
			t.Errorf("with the secret %q: %v", text, err)
		}
	}
}

func TestAudienceAndShortSecrets(t *testing.T) {
	t.Parallel()
	s := start(t, server.Config{Secret: secret, Audience: "instep"}, game)
	s.do("GET /v1/matches", nil, admin).is(401, "aud")
	s.do("GET /v1/matches", nil, bearer(object{"role": "admin", "aud": "shop"})).is(401, "audience")
	s.do("GET /v1/matches", nil, bearer(object{"role": "admin", "aud": []string{"shop", "instep"}})).is(200)

	short := start(t, server.Config{Secret: strings.Repeat("s", 31)}, game)
	short.do("GET /healthz", nil).is(200)
	if !strings.Contains(short.logged(), "under 32 bytes") || strings.Contains(s.logged(), "under 32 bytes") {
		t.Errorf("only a short secret should get a warning:\n%s", short.logged())
	}
}
