package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/instep/instep/internal/serve/cluster"
	"github.com/instep/instep/internal/serve/store"
)

const (
	hopHeader   = "Instep-Hops" // a count, and a password that the nodes share
	maxHops     = 2             // to the node that should make a match, and on to one that just did
	hopTimeout  = 3 * time.Second
	locateHop   = time.Second             // a client asks just when the owner may be dead, and must soon ask again
	heartbeats  = 1500 * time.Millisecond // within which the other nodes' figures show a new match
	maxAnnounce = 64                      // kinds of match with a free seat
)

// A Cluster is the other nodes, as a *cluster.Store knows them.
type Cluster interface {
	Secret() []byte
	Self() string
	Nodes() []cluster.Node
	Owner(ctx context.Context, id string) (cluster.Node, error)
	Running(ctx context.Context, after string, limit int) ([]store.Entry, error)
	Closed() error
	Usage() cluster.Usage
}

// An elsewhere is the error of a call that another node must answer.
type elsewhere cluster.Node

func (e elsewhere) Error() string { return "this is for the node at " + e.URL }

// peers routes calls among nodes. It is nil on one machine, where every call stays.
type peers struct {
	Cluster
	password  string
	transport *http.Transport

	mu     sync.Mutex
	recent []placement // oldest first
}

// A placement is a new match that this node sent to another, or kept.
type placement struct {
	subject string // the match's ID, or its queue
	node    string
	at      time.Time
}

func newPeers(c Cluster) *peers {
	if c == nil {
		return nil
	}
	mac := hmac.New(sha256.New, c.Secret())
	mac.Write([]byte(hopHeader))
	return &peers{
		Cluster: c, password: hex.EncodeToString(mac.Sum(nil)),
		transport: &http.Transport{MaxIdleConnsPerHost: 16, MaxConnsPerHost: 64, IdleConnTimeout: idleTimeout / 2},
	}
}

// hops returns how many nodes have passed a request on: 0 for any client's.
func (p *peers) hops(r *http.Request) int {
	count, password, _ := strings.Cut(r.Header.Get(hopHeader), " ")
	if p == nil || !hmac.Equal([]byte(password), []byte(p.password)) {
		return 0
	}
	n, _ := strconv.Atoi(count)
	return n
}

// others returns the URLs of the other nodes.
func (p *peers) others() (urls []string) {
	if p == nil {
		return nil
	}
	for _, n := range p.Nodes() {
		if n.ID != p.Self() && !n.Draining {
			urls = append(urls, n.URL)
		}
	}
	return urls
}

// owner returns an elsewhere if another node runs a match, and nil if none does.
func (p *peers) owner(ctx context.Context, id string) error {
	if p == nil {
		return nil
	}
	switch node, err := p.Owner(ctx, id); {
	case errors.Is(err, store.ErrNotFound):
		return nil
	case errors.Is(err, cluster.ErrNoOwner), err == nil && node.ID == p.Self():
		return busy.with("the match %q is moving to another node: try again", id)
	case err != nil:
		return err
	default:
		return elsewhere(node)
	}
}

// vacancy returns an elsewhere if another node has a free seat of a kind.
func (p *peers) vacancy(c *call, queue string) error {
	if p == nil || c.hops > 0 {
		return nil
	}
	for _, n := range p.Nodes() {
		if n.ID != p.Self() && !n.Draining && slices.Contains(n.Vacant, queue) {
			return elsewhere(n)
		}
	}
	return nil
}

// place returns an elsewhere if another node should make a match: the least
// loaded of those best able to run it. Until heartbeats show its last choices it
// goes by memory, so that a burst spreads out and players who belong together meet.
func (p *peers) place(c *call, game identity, subject string) error {
	if p == nil || c.hops > 0 {
		return nil
	}
	nodes := slices.DeleteFunc(slices.Clone(p.Nodes()), func(n cluster.Node) bool { return n.Draining })
	if len(nodes) == 0 {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recent = slices.DeleteFunc(p.recent, func(r placement) bool { return time.Since(r.at) > heartbeats })
	added, chosen := map[string]int{}, ""
	for _, r := range p.recent {
		added[r.node]++
		if r.subject == subject {
			chosen = r.node
		}
	}
	i := slices.IndexFunc(nodes, func(n cluster.Node) bool { return n.ID == chosen })
	if i < 0 {
		slices.SortFunc(nodes, func(m, n cluster.Node) int {
			return cmp.Or(fitness(n, game)-fitness(m, game), m.Load+added[m.ID]-n.Load-added[n.ID], strings.Compare(m.ID, n.ID))
		})
		i, p.recent = 0, append(p.recent, placement{subject, nodes[0].ID, time.Now()})
	}
	if nodes[i].ID == p.Self() {
		return nil
	}
	return elsewhere(nodes[i])
}

// fitness is highest for a node that has a game. One with another version of it
// comes next: it refuses, where a relay would let the match run with no simulation.
func fitness(n cluster.Node, game identity) int {
	switch {
	case slices.Contains(n.Games, gameName(game.game, game.version)):
		return 2
	case slices.ContainsFunc(n.Games, func(g string) bool { return strings.HasPrefix(g, gameName(game.game, "")) }):
		return 1
	}
	return 0
}

func gameName(game, version string) string { return fmt.Sprintf("%q %s", game, version) }

// forward passes a call on, and its answer back.
func (p *peers) forward(c *call, to elsewhere) error {
	target, err := url.Parse(to.URL)
	if err != nil || c.hops >= maxHops {
		return busy.with("the match is moving between nodes: try again")
	}
	proxy := httputil.ReverseProxy{
		Transport: p.transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Origin") // this node has judged it
			r.Out.Header.Set(hopHeader, fmt.Sprint(c.hops+1, " ", p.password))
			r.Out.Body, r.Out.ContentLength, r.Out.TransferEncoding = http.NoBody, int64(len(c.body)), nil
			if len(c.body) > 0 {
				r.Out.Body = io.NopCloser(bytes.NewReader(c.body))
			}
		},
		ModifyResponse: func(r *http.Response) error {
			for name := range c.w.Header() {
				r.Header.Del(name)
			}
			return nil
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) {
			err = busy.with("the node at %s does not answer: try again", to.URL)
		},
	}
	timeout := hopTimeout
	if c.URL.Path == "/v1/locate" {
		timeout = locateHop
	}
	ctx, cancel := context.WithTimeout(c.Context(), timeout)
	defer cancel()
	proxy.ServeHTTP(c.w, c.WithContext(ctx))
	return err
}

// Node describes this server to the others.
func (a *API) Node() cluster.Node {
	stats := a.Host.Stats()
	n := cluster.Node{URL: a.Advertise.String(), Load: stats.Seats + stats.Spectators, Draining: a.draining.Load()}
	for _, g := range a.Games {
		n.Games = append(n.Games, gameName(g.Name, g.Version))
	}
	for _, m := range a.Host.Matches() {
		n.Load++
		if !m.Status().Free || len(n.Vacant) == maxAnnounce {
			continue
		}
		s := m.Spec()
		if queue := queueName(s.Game, s.Version, s.Mode); !slices.Contains(n.Vacant, queue) {
			n.Vacant = append(n.Vacant, queue)
		}
	}
	return n
}

// Close closes the connections to the other nodes.
func (a *API) Close() {
	if a.peers != nil {
		a.peers.transport.CloseIdleConnections()
	}
}
