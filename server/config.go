package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/results"
	"github.com/instep/instep/internal/serve/token"
)

// DefaultListen is where a server listens unless told otherwise.
const DefaultListen = "127.0.0.1:7420"

// Config holds a server's settings. The zero value serves anyone on loopback and
// stores nothing. Each field is also a flag of the serve command.
type Config struct {
	// Listen is the host and port for both HTTP and UDP. Port 0 picks a free one.
	// Anywhere but on loopback it needs a Secret with TLS or a Proxy, or else Open.
	Listen string
	// WebTransport is the host and UDP port for browsers, or "off". By default it
	// is the port after Listen's, or any if that is taken.
	WebTransport string
	// Advertise is this server's own URL, as clients and other nodes reach it. By
	// default tickets use the name under which they were asked for.
	Advertise string
	// Simulate says how much of a linked game to run: "off", "on-demand" or "live".
	// By default it is live, unless the maker of a match says otherwise.
	Simulate string

	// Data is a folder for journals and replays. With one, matches outlive a restart.
	Data string
	// NATS is the URL of the JetStream that a cluster's nodes share, in place of Data.
	NATS string
	// Retention is how long finished matches are stored. Zero is for ever.
	Retention time.Duration

	// NATSCreds names a NATS credentials file, which is read again at each connection.
	NATSCreds string
	// NATSCert and NATSKey name the PEM files of a client certificate, for mutual TLS.
	// NATSCA names that of the authority that signed the NATS servers' certificates.
	NATSCert, NATSKey, NATSCA string
	// NATSDomain is the JetStream domain, for one that is reached through a leaf node.
	NATSDomain string
	// NATSReplicas is how many copies NATS keeps of the streams that this server makes. By
	// default it is 3, or 1 if JetStream is not clustered.
	NATSReplicas int
	// ReplayQuotaMiB bounds the replays in NATS, so that they leave room for running
	// matches. By default it is at most half of JetStream's storage. Past it, new replays
	// are not kept, unless EvictReplays allows the oldest to be deleted early.
	ReplayQuotaMiB int
	EvictReplays   bool

	// Secret signs tokens. With one, joining and the admin routes need a token.
	Secret string
	// Audience, if set, must be in the aud claim of every token. Use it if the Secret
	// also signs tokens for another service.
	Audience string
	// TLSCert and TLSKey name PEM files, which are read again as they are renewed.
	TLSCert, TLSKey string
	// Proxy declares that all HTTP comes through a proxy that ends TLS and appends
	// to X-Forwarded-For.
	Proxy bool
	// TrustedProxies lists the addresses or ranges of proxies, such as "10.0.0.0/8". The
	// client's address is the last in X-Forwarded-For that is none of these.
	TrustedProxies []string
	// Open allows a public address with no Secret, or with no TLS.
	Open bool
	// Origins lists other sites whose pages may call the server, such as
	// "https://play.example.com", or "*" for all.
	Origins []string

	// Webhook is a URL to which each match's outcome is posted until it answers 2xx.
	Webhook string
	// WebhookSecret signs those posts. By default it is Secret. One that starts with
	// "whsec_" holds its key in base64, as in Standard Webhooks.
	WebhookSecret string

	// MinWitnesses is how many players must report the same result for their vote to
	// finish a match, unless its backend says otherwise. It counts as at most the match's seats.
	MinWitnesses int

	// MaxMatches bounds the matches that run at once. By default it is 10,000.
	MaxMatches int
	// MaxSpectators bounds those of one match. By default a match has up to 2,000,
	// and its backend may ask for more.
	MaxSpectators int
	// StepLimit is how long one call of Init or Step may take before its match is
	// aborted. By default it is 5 seconds.
	StepLimit time.Duration

	// Limits on one client address. Zero is the default, from which loopback is
	// exempt, and a negative number is no limit.
	JoinRate       int // joins a second; by default 20
	HandshakeRate  int // handshakes a second; by default 50
	MaxConnections int // HTTP connections, and again tunnels; by default 256

	// Log is slog.Default() by default.
	Log *slog.Logger
}

// settings are a Config that has been checked.
type settings struct {
	Config
	listen     netip.AddrPort
	advertise  *url.URL
	simulate   match.Simulate
	proxies    []netip.Prefix
	webhookKey []byte
}

func (c Config) check() (s settings, err error) {
	c.Listen, c.WebhookSecret, c.Log = cmp.Or(c.Listen, DefaultListen), cmp.Or(c.WebhookSecret, c.Secret), cmp.Or(c.Log, slog.Default())
	s.Config = c
	s.listen, err = resolve(c.Listen)
	if err != nil {
		return s, err
	}
	errs := []error{s.checkExposure()}
	if c.Simulate != "" {
		errs = append(errs, s.simulate.UnmarshalText([]byte(c.Simulate)))
	}
	if c.Advertise != "" {
		s.advertise = webURL(strings.TrimSuffix(c.Advertise, "/"))
		if s.advertise == nil || s.advertise.User != nil {
			errs = append(errs, errors.New("advertise must be a plain URL, such as https://play.example.com:7420"))
		}
	}
	for _, origin := range c.Origins {
		if u := webURL(origin); origin != "*" && (u == nil || u.Path != "") {
			errs = append(errs, fmt.Errorf("the origin %q must be like https://play.example.com, with no path, or *", origin))
		}
	}
	for _, text := range c.TrustedProxies {
		prefix, err := parseRange(text)
		s.proxies, errs = append(s.proxies, prefix), append(errs, err)
	}
	errs = append(errs, s.checkSecrets())
	for _, rule := range []struct {
		broken bool
		advice string
	}{
		{c.Webhook != "" && webURL(c.Webhook) == nil, "webhook must be an http or https URL"},
		{c.Webhook != "" && len(c.WebhookSecret) < token.MinSecret, "a webhook is signed: set INSTEP_WEBHOOK_SECRET or INSTEP_SECRET, of 16 bytes or more"},
		{c.Audience != "" && c.Secret == "", "an audience is checked in tokens, which need a secret: set INSTEP_SECRET"},
		{(c.TLSCert == "") != (c.TLSKey == ""), "tls-cert and tls-key go together: give both"},
		{(c.NATSCert == "") != (c.NATSKey == ""), "nats-cert and nats-key go together: give both"},
		{c.NATSReplicas < 0 || c.NATSReplicas > 5, "nats-replicas must be from 1 to 5"},
		{c.ReplayQuotaMiB < 0 || c.ReplayQuotaMiB > 1<<30, "replay-quota-mib must be from 0 to 1073741824"},
		{c.NATS == "" && (c.ReplayQuotaMiB != 0 || c.EvictReplays), "replay-quota-mib and evict-replays apply only to NATS: give nats, or leave them out"},
		{c.Data != "" && c.NATS != "", "data and nats are two kinds of store: choose one"},
		{c.NATS != "" && c.Advertise == "" && s.listen.Addr().IsUnspecified(), "a node that listens on all addresses must say how to reach it: give advertise"},
		{c.Retention < 0 || c.StepLimit < 0 || c.MaxMatches < 0 || c.MinWitnesses < 0, "retention, step-limit, max-matches and min-witnesses cannot be negative"},
		{c.MaxSpectators < 0 || c.MaxSpectators > 10_000, "max-spectators must be from 0 to 10000"},
	} {
		if rule.broken {
			errs = append(errs, errors.New(rule.advice))
		}
	}
	return s, errors.Join(errs...)
}

// checkSecrets works out the webhook's key, and warns of secrets that work but are unwise.
func (s *settings) checkSecrets() (err error) {
	s.webhookKey, err = results.SigningKey(s.WebhookSecret)
	if err != nil && s.Webhook != "" {
		s.Log.Warn("the Standard Webhooks libraries will refuse the webhook's secret, so its text is used as the key", "error", err)
	}
	if s.Secret == "" {
		return nil
	}
	if err := token.CheckSecret(s.Secret); err != nil {
		return err
	}
	if len(s.Secret) < token.GoodSecret {
		s.Log.Warn("the secret has under 32 bytes, which is too short for HS256 and which some JWT libraries refuse: make one with `openssl rand -hex 32`", "bytes", len(s.Secret))
	}
	return nil
}

// parseRange reads a range of addresses, or a single address.
func parseRange(text string) (netip.Prefix, error) {
	text = strings.TrimSpace(text)
	if addr, err := netip.ParseAddr(text); err == nil {
		return addr.Unmap().Prefix(addr.Unmap().BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return prefix, fmt.Errorf("the trusted proxy %q must be an address or a range, such as 10.0.0.7 or 10.0.0.0/8", text)
	}
	return prefix, nil
}

// checkExposure refuses a public address that has no secret or no TLS, unless Open allows it.
func (s *settings) checkExposure() error {
	switch private := s.listen.Addr().IsLoopback() && !s.Proxy; {
	case private || s.Open:
		return nil
	case s.Secret == "":
		return fmt.Errorf("other machines could reach %s: set INSTEP_SECRET so that joining takes a token, or pass --open to let anyone join", s.Listen)
	case s.TLSCert == "" && !s.Proxy:
		return fmt.Errorf("tokens and tickets would reach %s in the clear: give --tls-cert and --tls-key, or --proxy if one ends TLS, or --open on a trusted network", s.Listen)
	}
	return nil
}

// webURL returns nil for anything but an http or https URL.
func webURL(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	return u
}
