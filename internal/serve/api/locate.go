package api

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
)

// locate tells the holder of a ticket where its match is now.
func (a *API) locate(ctx context.Context, c *call) error {
	var l match.Locate
	if err := c.decode(&l); err != nil {
		return err
	}
	claims, _, err := a.Host.Unseal(l.Sealed)
	if err != nil {
		return notFound.with("this server did not issue the ticket, or has restarted without --data: join again")
	}
	f, err := a.find(ctx, claims.Match)
	switch {
	case errors.Is(err, store.ErrNotFound), err == nil && f.Spec.Instance != claims.Instance:
		return over.with("the match %q is over", claims.Match) // it existed, or there would be no ticket
	case err != nil:
		return err
	case f.live == nil && f.Outcome != nil && time.Since(f.Ended) >= claims.Delay: // a spectator does not learn it early
		return f.overWithOutcome()
	case f.live == nil:
		return f.absent()
	}
	return c.answer(http.StatusOK, a.addresses(c))
}

// addresses says how to reach this server: as advertised, or else by the name
// under which the caller just did.
func (a *API) addresses(c *call) match.Addresses {
	base := a.Advertise
	if base == nil {
		base = &url.URL{Scheme: "http", Host: cmp.Or(c.Host, a.Bound.String())}
		if c.TLS != nil || a.Proxy && !strings.EqualFold(c.Header.Get("X-Forwarded-Proto"), "http") {
			base.Scheme = "https"
		}
	}
	name := base.Hostname()
	if a.Advertise == nil && a.Bound.Addr().IsLoopback() && isLoopback(name) && !a.Proxy {
		name = a.Bound.Addr().String() // "localhost" may lead UDP to the other IP version, and it would never know
	}
	// A port that is mapped, as in a container, is mapped for both protocols. A proxy's is not.
	port := base.Port()
	if a.Proxy || port == "" {
		port = strconv.Itoa(int(a.Bound.Port()))
	}
	addresses := match.Addresses{
		UDP:       net.JoinHostPort(name, port),
		WebSocket: "ws" + strings.TrimPrefix(base.JoinPath("v1/ws").String(), "http"),
		URLs:      append([]string{base.String()}, a.peers.others()...),
	}
	if t := a.WebTransport; t != nil {
		addresses.CertHashes = t.Hashes()
		if addresses.CertHashes == nil {
			name = base.Hostname() // the one in the certificate
		}
		addresses.WebTransport = "https://" + net.JoinHostPort(name, strconv.Itoa(t.Port())) + "/v1/wt"
	}
	return addresses
}
