package command

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/instep/instep/internal/tools/page"
	"github.com/instep/instep/server"
)

// unreadyFor is how long a server that has had SIGTERM keeps its port open even with no
// players, so that load balancers see /readyz fail before connections do.
const unreadyFor = 2 * time.Second

type serveSettings struct {
	server.Config
	web      string
	drain    time.Duration
	logLevel slog.Level
	logJSON  bool
}

func (a *app) serve() *cobra.Command {
	var s serveSettings
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a server: it simulates this program's games, and relays any other",
		Long: `Run a server: it simulates this program's games, and relays any other.

Each flag is also an environment variable (INSTEP_MAX_MATCHES) and a key in the
--config file (max-matches). A flag beats the environment, which beats the file.

Ctrl-C stops the server at once. SIGTERM first fails /readyz and gives the matches
--drain to end, or in a cluster hands them to the other nodes.`,
		Example: fmt.Sprintf(`  %[1]s serve --data ./matches
  %[1]s serve --listen :7420 --open
  INSTEP_SECRET=... %[1]s serve --listen :7420 --tls-cert cert.pem --tls-key key.pem`, a.name),
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return fillSettings(cmd.Flags()) },
		RunE:    func(cmd *cobra.Command, _ []string) error { return s.run(cmd, a) },
	}
	s.define(cmd.Flags())
	return cmd
}

func (s *serveSettings) define(f *pflag.FlagSet) {
	f.SortFlags = false
	f.String("config", "", "a TOML `file` of these settings")
	f.StringVar(&s.Listen, "listen", server.DefaultListen, "the `host:port` for HTTP and UDP")
	f.StringVar(&s.WebTransport, "webtransport", "", "the UDP `host:port` for browsers, or off (default: the next port)")
	f.StringVar(&s.Advertise, "advertise", "", "this server's `URL` as clients and other nodes reach it (default: as each request did)")
	f.StringVar(&s.Simulate, "simulate", "", "how much of a linked game to run: off, on-demand or live (default live)")
	f.StringVar(&s.Data, "data", "", "a `folder` for journals and replays, so that matches outlive a restart")
	f.StringVar(&s.NATS, "nats", "", "the `URL` of a cluster's JetStream, in place of --data")
	f.StringVar(&s.NATSCreds, "nats-creds", "", "a NATS credentials `file`")
	f.StringVar(&s.NATSCert, "nats-cert", "", "the PEM `file` of a client certificate for NATS")
	f.StringVar(&s.NATSKey, "nats-key", "", "the PEM `file` of its key")
	f.StringVar(&s.NATSCA, "nats-ca", "", "the PEM `file` of the authority that signed NATS's certificates")
	f.StringVar(&s.NATSDomain, "nats-domain", "", "the JetStream `domain`")
	f.IntVar(&s.NATSReplicas, "nats-replicas", 0, "copies of each new stream (default 3, or 1 if JetStream is not clustered)")
	f.IntVar(&s.ReplayQuotaMiB, "replay-quota-mib", 0, "room for replays in NATS (default: up to half of JetStream's storage)")
	f.BoolVar(&s.EvictReplays, "evict-replays", false, "when that room is used up, delete the oldest replays rather than keep no new ones")
	f.DurationVar(&s.Retention, "retention", 30*24*time.Hour, "how long finished matches are stored; 0 is for ever")
	f.StringVar(&s.Secret, "secret", "", "signs tokens; other users can see flags, so prefer INSTEP_SECRET")
	f.StringVar(&s.Audience, "audience", "", "a `name` that every token must have in its aud claim")
	f.StringVar(&s.TLSCert, "tls-cert", "", "the PEM `file` of the certificate chain")
	f.StringVar(&s.TLSKey, "tls-key", "", "the PEM `file` of its key")
	f.BoolVar(&s.Proxy, "proxy", false, "all HTTP comes through a proxy that ends TLS and appends to X-Forwarded-For")
	f.StringSliceVar(&s.TrustedProxies, "trusted-proxies", nil, "addresses or ranges of proxies, which are skipped in X-Forwarded-For")
	f.BoolVar(&s.Open, "open", false, "allow a public address with no secret, or with no TLS")
	f.StringVar(&s.web, "web", "", "a `folder` to host, such as one from build web; it is read once, at the start")
	f.StringSliceVar(&s.Origins, "origins", nil, "other sites whose pages may call the server, or *")
	f.StringVar(&s.Webhook, "webhook", "", "a `URL` to which each outcome is posted")
	f.StringVar(&s.WebhookSecret, "webhook-secret", "", "signs those posts; after whsec_ comes base64 (default: the secret)")
	f.DurationVar(&s.drain, "drain", 5*time.Second, "how long matches may go on after SIGTERM; make it 5s less than the time to SIGKILL")
	f.IntVar(&s.MinWitnesses, "min-witnesses", 0, "players who must agree on a relayed match's result, unless its backend says otherwise")
	f.IntVar(&s.MaxMatches, "max-matches", 0, "matches at once (default 10000)")
	f.IntVar(&s.MaxSpectators, "max-spectators", 0, "spectators of one match (default 2000)")
	f.DurationVar(&s.StepLimit, "step-limit", 0, "how long one call of a game may take before its match is aborted (default 5s)")
	f.IntVar(&s.JoinRate, "join-rate", 0, "joins a second from one address; -1 is no limit (default 20)")
	f.IntVar(&s.HandshakeRate, "handshake-rate", 0, "handshakes a second from one address; -1 is no limit (default 50)")
	f.IntVar(&s.MaxConnections, "max-connections", 0, "open connections of one address; -1 is no limit (default 256)")
	f.TextVar(&s.logLevel, "log-level", slog.LevelInfo, "the lowest `level` to log: debug, info, warn or error")
	f.BoolVar(&s.logJSON, "log-json", false, "log JSON lines")
}

func (s *serveSettings) run(cmd *cobra.Command, a *app) error {
	options := &slog.HandlerOptions{Level: s.logLevel}
	s.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
	if s.logJSON {
		s.Log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
	}
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	defer signal.Stop(terminated)

	var site page.Files
	var err error
	if s.web != "" {
		site, err = page.ReadFolder(s.web)
		if err != nil {
			return fmt.Errorf("--web: %w", err)
		}
	}
	srv, err := server.New(s.Config, a.games...)
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return failure{err}
	} else if err != nil {
		return err
	}
	if site != nil {
		srv.Handle("GET /", site.Handler())
	}
	fmt.Fprintln(cmd.OutOrStdout(), "listening on", srv.URL())
	s.Log.Info("serving", "games", a.gameNames(), "tokens", s.Secret != "", "dashboard", strings.Replace(srv.URL(), "//0.0.0.0", "//localhost", 1)+"/dashboard/")

	running, stop := context.WithCancel(context.WithoutCancel(cmd.Context()))
	defer stop()
	defer context.AfterFunc(cmd.Context(), func() {
		defer stop()
		signal.Stop(terminated)
		if len(terminated) > 0 {
			s.Log.Info("draining", "for", s.drain)
			ctx, cancel := context.WithTimeout(running, s.drain)
			defer cancel()
			unready, cancel := context.WithTimeout(ctx, unreadyFor)
			defer cancel()
			srv.Drain(ctx)
			<-unready.Done()
		}
	})()
	if err := srv.Run(running); err != nil {
		return failure{err}
	}
	s.Log.Info("stopped")
	return nil
}
