//go:build unix

package crashtest

import (
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/instep/instep/internal/serve/cluster/natstest"
	. "github.com/instep/instep/internal/serve/store/storetest"
)

// newCluster starts three nodes on some NATS servers, with matches on each node.
func newCluster(t *testing.T, servers, matches int) (*natstest.Cluster, []*node, *crowd) {
	long(t)
	nats := natstest.Start(t, servers)
	nodes := []*node{newNode(t, "--nats", nats.URL), newNode(t, "--nats", nats.URL), newNode(t, "--nats", nats.URL)}
	c := newCrowd(t, matches, nodes...)
	for _, n := range nodes {
		if n.matches() == 0 {
			t.Fatalf("%s got none of %d matches", n.url, matches)
		}
	}
	t.Logf("the nodes have %d, %d and %d matches", nodes[0].matches(), nodes[1].matches(), nodes[2].matches())
	return nats, nodes, c
}

func TestANodeIsKilled(t *testing.T) {
	_, nodes, c := newCluster(t, 1, 30)
	nodes[0].kill()
	c.advance()
	t.Log(c.pauses(), "(target: 5s)")
	c.agree(nodes[1])
}

func TestRollingRestart(t *testing.T) {
	_, nodes, c := newCluster(t, 1, 30)
	for _, n := range nodes {
		Check(t, n.end(syscall.SIGTERM))
		n.start()
		c.advance()
		t.Log(c.pauses(), "(target: 1s)")
	}
	c.agree(nodes[0])
}

func TestANodeIsStoppedPastItsLease(t *testing.T) {
	_, nodes, c := newCluster(t, 1, 30)
	nodes[0].signal(syscall.SIGSTOP)
	c.advance()
	t.Log("while it was stopped,", c.pauses())
	nodes[0].signal(syscall.SIGCONT)
	Eventually(t, "it has let go of its matches", func() bool { return nodes[0].matches() == 0 })
	nodes[0].await("/readyz", http.StatusOK)
	c.advance()
	t.Log("once it went on,", c.pauses())
	c.agree(nodes[0])
}

// A node that wakes just as its lease lapses races the others for its matches.
func TestANodeIsStoppedForAboutItsLease(t *testing.T) {
	_, nodes, c := newCluster(t, 1, 12)
	for i, n := range nodes {
		n.signal(syscall.SIGSTOP)
		time.Sleep(2*time.Second + time.Duration(i)*250*time.Millisecond)
		n.signal(syscall.SIGCONT)
		c.advance()
	}
	t.Log(c.pauses())
	c.agree(nodes[0])
}

func TestNATSIsUnreachable(t *testing.T) {
	nats, nodes, c := newCluster(t, 1, 12)
	nats.Stop(0)
	for _, n := range nodes {
		n.await("/readyz", http.StatusServiceUnavailable)
		Eventually(t, "it has let go of its matches", func() bool { return n.matches() == 0 })
	}
	nats.Restart(0)
	back := time.Now()
	c.advance()
	t.Logf("all had played half a second %v after NATS was back", time.Since(back).Round(10*time.Millisecond))
	c.agree(nodes[0])
}

func TestEachNATSServerRestarts(t *testing.T) {
	nats, nodes, c := newCluster(t, 3, 12)
	for i := range 3 {
		nats.Stop(i)
		c.advance()
		nats.Restart(i)
		nats.Settle()
		c.advance()
		t.Log(c.pauses())
	}
	c.agree(nodes[0])
}
