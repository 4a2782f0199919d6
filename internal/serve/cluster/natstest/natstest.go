// Package natstest runs real NATS servers inside a test or benchmark, on loopback.
package natstest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// T is the part of a test that a Cluster needs.
type T interface {
	TempDir() string
	Cleanup(func())
	Fatal(...any)
}

// A Cluster is one NATS server with JetStream, or several joined together.
type Cluster struct {
	URL string // of them all, with commas between

	t       T
	options []*server.Options
	servers []*server.Server
}

// Start runs n servers until the test ends. Each of adjust may change their options.
func Start(t T, n int, adjust ...func(*server.Options)) *Cluster {
	c := &Cluster{t: t, servers: make([]*server.Server, n)}
	var urls, routes []string
	for i := range n {
		o := &server.Options{
			ServerName: fmt.Sprint("n", i), Host: "127.0.0.1", Port: FreePort(t),
			JetStream: true, StoreDir: t.TempDir(), NoLog: true, NoSigs: true,
		}
		if n > 1 {
			o.Cluster = server.ClusterOpts{Name: "test", Host: o.Host, Port: FreePort(t)}
			routes = append(routes, fmt.Sprintf("nats://%s:%d", o.Host, o.Cluster.Port))
		}
		for _, f := range adjust {
			f(o)
		}
		c.options, urls = append(c.options, o), append(urls, fmt.Sprintf("nats://%s:%d", o.Host, o.Port))
	}
	c.URL = strings.Join(urls, ",")
	t.Cleanup(func() {
		for i := range n {
			c.Stop(i)
		}
	})
	for i, o := range c.options {
		if n > 1 {
			o.Routes = server.RoutesFromStr(strings.Join(routes, ","))
		}
		c.Restart(i)
	}
	return c
}

// Stop shuts a server down, and keeps its data.
func (c *Cluster) Stop(i int) {
	if s := c.servers[i]; s != nil {
		s.Shutdown()
		s.WaitForShutdown()
		c.servers[i] = nil
	}
}

// Options returns those with which a server will next start.
func (c *Cluster) Options(i int) *server.Options { return c.options[i] }

// Restart starts a stopped server, on the same port and data.
func (c *Cluster) Restart(i int) {
	s, err := server.NewServer(c.options[i].Clone())
	if err != nil {
		c.t.Fatal(err)
	}
	c.servers[i] = s
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		c.t.Fatal("NATS did not start")
	}
}

// Settle waits until every server runs and has caught up with its streams.
func (c *Cluster) Settle() {
	for began, i := time.Now(), 0; i < len(c.servers); time.Sleep(10 * time.Millisecond) {
		health := c.servers[i].Healthz(nil)
		if health.StatusCode == http.StatusOK {
			i++
		} else if time.Since(began) > time.Minute {
			c.t.Fatal("NATS did not settle: ", health.Error)
		}
	}
}

// FreePort returns a loopback port that was free for TCP and UDP a moment ago.
// It is below those that systems hand out, so it stays free while its server restarts.
func FreePort(t T) int {
	var err error
	for range 100 {
		port := 10_000 + rand.IntN(20_000)
		err = free(fmt.Sprint("127.0.0.1:", port))
		if err == nil {
			return port
		}
	}
	t.Fatal(err)
	return 0
}

func free(addr string) error {
	tcp, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", addr)
	if err != nil {
		return err
	}
	return udp.Close()
}
