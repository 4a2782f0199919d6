package api

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/instep/instep/internal/serve/metrics"
	"github.com/instep/instep/internal/serve/quota"
	"github.com/instep/instep/internal/serve/token"
)

// Limits on one address.
const (
	defaultJoinRate    = 20 // a second
	defaultConnections = 256
	locatesPerJoin     = 10 // cut-off clients ask often, and it costs little
	matchCost          = 10 // in joins
	burst              = 5 * time.Second
)

// throttle refuses a call that is over a rate. One from another node was counted there.
func throttle(rate *quota.Rate, name metrics.Limit) step {
	return func(c *call) error {
		if c.hops == 0 && !rate.Take(c.from.Addr()) {
			return rateLimited.with("over %d %s a second from this address: wait, and try again", rate.Most(), name).counted(name)
		}
		return nil
	}
}

// isProxy reports whether the operator has named an address as a proxy's.
func (a *API) isProxy(addr netip.Addr) bool {
	return slices.ContainsFunc(a.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// sender returns the client's address. Each proxy appends the address that it saw to
// X-Forwarded-For, so the client's is the last one that is not a proxy's. The client
// may have made up those before it.
func (a *API) sender(r *http.Request) netip.AddrPort {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	addr := peer.Addr().Unmap()
	trusted := (a.Proxy || a.isProxy(addr)) && r.ProtoMajor < 3 // WebTransport passes through no proxy
	for chain := strings.Join(r.Header.Values("X-Forwarded-For"), ","); trusted && chain != ""; {
		comma := strings.LastIndex(chain, ",")
		hop, ok := parseHop(chain[comma+1:])
		if !ok {
			break
		}
		addr, trusted, chain = hop, a.isProxy(hop), chain[:max(comma, 0)]
	}
	return netip.AddrPortFrom(addr, peer.Port())
}

// parseHop reads one entry of X-Forwarded-For, which may have a port.
func parseHop(text string) (netip.Addr, bool) {
	text = strings.TrimSpace(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap(), true
	}
	addr, err := netip.ParseAddr(strings.Trim(text, "[]"))
	return addr.Unmap(), err == nil
}

func hostname(hostport string) string { return strings.ToLower((&url.URL{Host: hostport}).Hostname()) }

// originName returns the host name in an Origin header, or "".
func originName(origin string) string {
	u, err := url.Parse(origin)
	if err != nil {
		return ""
	}
	return hostname(u.Host)
}

func isLoopback(name string) bool {
	addr, err := netip.ParseAddr(name)
	return err == nil && addr.IsLoopback() || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

func (a *API) advertises(name string) bool {
	return a.Advertise != nil && hostname(a.Advertise.Host) == name
}

// checkOrigin keeps out the pages of other sites. On loopback it checks Host as
// well, since any site can point a name of its own at 127.0.0.1.
func (a *API) checkOrigin(c *call) error {
	header, name := c.w.Header(), hostname(c.Host)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Vary", "Origin")
	private := a.Bound.Addr().IsLoopback() && !a.Proxy
	if private && !isLoopback(name) && !a.advertises(name) {
		return forbidden.with("this server is on loopback and does not answer to the Host %.200q: behind a proxy, start it with --proxy", c.Host).counted(metrics.Origin)
	}
	origin := c.Header.Get("Origin")
	if origin == "" {
		return nil
	}
	from := originName(origin)
	own := from != "" && (from == name || a.advertises(from) || private && isLoopback(from))
	listed := slices.ContainsFunc(a.Origins, func(o string) bool { return o == "*" || strings.EqualFold(o, origin) })
	if !own && !listed {
		return forbidden.with("the Origin %.200q is not allowed: list it with --origins", origin).counted(metrics.Origin)
	}
	header.Set("Access-Control-Allow-Origin", origin)
	return nil
}

func preflight(c *call) error {
	c.w.Header().Set("Access-Control-Allow-Methods", "GET, POST, PUT")
	c.w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
	c.w.Header().Set("Access-Control-Max-Age", "7200")
	c.w.WriteHeader(http.StatusNoContent)
	return nil
}

// authenticate demands a good token, if the server has a secret.
func (a *API) authenticate(c *call) (err error) {
	if a.Secret == "" {
		return nil
	}
	scheme, text, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return unauthorized.with("this server needs a token: send Authorization: Bearer and a JWT").counted(metrics.Token)
	}
	c.claims, err = token.Verify(a.Secret, a.Audience, strings.TrimSpace(text))
	if err != nil {
		return unauthorized.with("%.200s", err).counted(metrics.Token)
	}
	return nil
}

// admin lets through an admin's token or, with no secret, the server's own machine.
func (a *API) admin(c *call) error { return a.allow(c, token.Admin) }

// adminOrReferee also lets through a referee, which has to find the matches to follow.
func (a *API) adminOrReferee(c *call) error { return a.allow(c, token.Admin, token.Referee) }

func (a *API) allow(c *call, roles ...token.Role) error {
	if a.Secret == "" {
		if !a.local(c) && c.hops == 0 {
			return forbidden.with("with no secret this route answers only on loopback: set INSTEP_SECRET and send an admin's token").counted(metrics.Token)
		}
		return nil
	}
	if err := a.authenticate(c); err != nil {
		return err
	}
	return c.permit(c.PathValue("id"), roles...)
}

// local reports whether a call began on this machine, and not in a page from another.
func (a *API) local(c *call) bool {
	origin, relayed := c.Header.Get("Origin"), a.Proxy || c.Header.Get("X-Forwarded-For") != ""
	return !relayed && c.from.Addr().IsLoopback() && isLoopback(hostname(c.Host)) && (origin == "" || isLoopback(originName(origin)))
}

// permit checks that the call's token has one of some roles in a match.
func (c *call) permit(id string, roles ...token.Role) error {
	switch {
	case !slices.Contains(roles, c.claims.Role):
		return forbidden.with("this needs the role %s, and the token's is %s", roles[0], c.claims.Role).counted(metrics.Token)
	case c.claims.Match != "" && c.claims.Match != id:
		return forbidden.with("the token is only for the match %q", c.claims.Match).counted(metrics.Token)
	}
	return nil
}
