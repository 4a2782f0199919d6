package cluster

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/instep/instep/internal/serve/cluster/natstest"
	. "github.com/instep/instep/internal/serve/store/storetest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writeTemp(t *testing.T, text []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	Check(t, os.WriteFile(path, text, 0o600))
	return path
}

// works plays a match through a store.
func works(t *testing.T, s *Store) {
	t.Helper()
	m := Create(t, s, "m")
	m.Save(10)
	m.End()
	if page, err := s.List(t.Context(), "", 1); err != nil || len(page) != 1 || !Replay(t, s, "m").Whole {
		t.Errorf("listed %d: %v", len(page), err)
	}
	Check(t, s.Reported(t.Context(), "m"))
	Check(t, s.Prune(t.Context(), time.Now()))
	if _, err := s.Get(t.Context(), "m"); err == nil {
		t.Error("the match was not pruned")
	}
}

func refuses(t *testing.T, c Config, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	s, err := Open(ctx, c)
	if err == nil {
		s.Close()
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestRefusedLoginsAreTriedAgain(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t, 1, func(o *server.Options) { o.Username, o.Password = "me", "right" })
	s := node(t, strings.Replace(nats.URL, "//", "//me:right@", 1))
	restartWith := func(password string) {
		nats.Stop(0)
		nats.Options(0).Password = password
		nats.Restart(0)
	}
	restartWith("other")
	Eventually(t, "it names the cause", func() bool {
		return s.Health() != nil && strings.Contains(strings.ToLower(s.Health().Error()), "authorization")
	})
	time.Sleep(1500 * time.Millisecond) // several more tries
	Check(t, s.Closed())
	restartWith("right")
	Eventually(t, "it is back", func() bool { return s.Health() == nil })
	works(t, s)
	s.conn.Close()
	if s.Closed() == nil {
		t.Error("a connection that is closed for good is not reported")
	}
}

func TestCredentialsFileAndAccountLimit(t *testing.T) {
	t.Parallel()
	operator, account, system, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	claims, accounts := jwt.NewAccountClaims(must(account.PublicKey())), new(server.MemAccResolver)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: 64 << 20, MemoryStorage: -1, Streams: -1, Consumer: -1}
	Check(t, accounts.Store(claims.Subject, must(claims.Encode(operator))))
	Check(t, accounts.Store(must(system.PublicKey()), must(jwt.NewAccountClaims(must(system.PublicKey())).Encode(operator))))
	nats := natstest.Start(t, 1, func(o *server.Options) {
		o.TrustedKeys, o.AccountResolver, o.SystemAccount = []string{must(operator.PublicKey())}, accounts, must(system.PublicKey())
	})
	creds := must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed())))
	refuses(t, Config{URL: nats.URL}, "Authorization Violation")
	s := open(t, Config{URL: nats.URL, Credentials: writeTemp(t, creds)})
	works(t, s)
	if quota := s.Usage().Quota; quota != 32<<20 {
		t.Errorf("the quota is %d", quota)
	}
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	own := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	certFile := writeTemp(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, own, own, key.Public(), key))}))
	keyFile := writeTemp(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}))
	nats := natstest.Start(t, 1, func(o *server.Options) {
		o.TLSConfig = must(server.GenTLSConfig(&server.TLSConfigOpts{CertFile: certFile, KeyFile: keyFile, CaFile: certFile, Verify: true}))
		o.TLS, o.TLSVerify, o.TLSTimeout = true, true, Patience.Seconds()
	})
	refuses(t, Config{URL: nats.URL, CA: certFile}, "cannot connect to NATS")
	works(t, open(t, Config{URL: nats.URL, CA: certFile, Cert: certFile, Key: keyFile}))
}

func TestLeafNodes(t *testing.T) {
	t.Parallel()
	port := natstest.FreePort(t)
	natstest.Start(t, 1, func(o *server.Options) {
		o.ServerName, o.JetStreamDomain, o.LeafNode = "hub", "hub", server.LeafNodeOpts{Host: o.Host, Port: port}
	})
	leaf := natstest.Start(t, 1, func(o *server.Options) {
		o.JetStreamDomain = "leaf"
		o.LeafNode.Remotes = []*server.RemoteLeafOpts{{URLs: []*url.URL{{Scheme: "nats", Host: fmt.Sprint(o.Host, ":", port)}}}}
	})
	refuses(t, Config{URL: leaf.URL, Replicas: 3}, "replicas > 1 not supported")
	refuses(t, Config{URL: leaf.URL, Domain: "hbu"}, "--nats-domain")

	remote := open(t, Config{URL: leaf.URL, Domain: "hub"})
	works(t, remote)
	if account := must(remote.js.AccountInfo(t.Context())); account.Domain != "hub" {
		t.Errorf("it uses the domain %q", account.Domain)
	}
}

func TestALoneLeafNodeWithItsOwnJetStream(t *testing.T) {
	t.Parallel()
	leaf := natstest.Start(t, 1, func(o *server.Options) {
		o.LeafNode.Remotes = []*server.RemoteLeafOpts{{URLs: []*url.URL{{Scheme: "nats", Host: fmt.Sprint(o.Host, ":", natstest.FreePort(t))}}}}
	})
	works(t, node(t, leaf.URL))
}
