package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/serve/store"
)

const (
	beatEvery = 400 * time.Millisecond
	// A node's leases lapse when another has seen this many of its own heartbeats
	// and none of that node's. So no clocks are compared, and time in which the
	// observer was itself frozen or cut off counts against nobody.
	lapseBeats = 5
	// silenceLimit is how long a node keeps its matches without an answer from NATS. By
	// then they may have moved, and their clients should go and look.
	silenceLimit = 3 * time.Second
)

// ErrNoOwner says that a match runs, but on no node just now.
var ErrNoOwner = errors.New("the match is moving to another node")

// A Node is one server, as it describes itself.
type Node struct {
	ID       string   `json:"id"`
	URL      string   `json:"url"`
	Load     int      `json:"load"`
	Games    []string `json:"games,omitempty"`
	Vacant   []string `json:"vacant,omitempty"` // the kinds of match in which it has a free seat
	Draining bool     `json:"draining,omitempty"`
}

// A liveKeySet holds the live keys, as far as the watch has shown them.
type liveKeySet struct {
	members map[string]*member // by ID
	leases  map[string]*lease  // by key
}

type member struct {
	Node
	revision uint64
	missed   int // of the observer's heartbeats, since its own last
}

// Self returns this node's ID, which is new at each start.
func (s *Store) Self() string { return s.id }

// Announce sets what this node says of itself in each heartbeat. Until then it
// counts as draining.
func (s *Store) Announce(self func() Node) {
	s.mu.Lock()
	s.self = self
	s.mu.Unlock()
	_ = s.beat(s.ctx) // or else the next heartbeat does it
}

// Drain stops adopting, and tells the others not to wait for this node.
func (s *Store) Drain(ctx context.Context) error {
	s.mu.Lock()
	s.draining = true
	s.mu.Unlock()
	return s.beat(ctx)
}

// Nodes returns the live nodes, by ID.
func (s *Store) Nodes() []Node {
	s.mu.Lock()
	defer s.mu.Unlock()
	var nodes []Node
	for _, m := range s.live.members {
		if m.URL != "" {
			nodes = append(nodes, m.Node)
		}
	}
	slices.SortFunc(nodes, func(a, b Node) int { return strings.Compare(a.ID, b.ID) })
	return nodes
}

// Owner returns the node that runs a match, or ErrNoOwner, or store.ErrNotFound
// if the match is not running.
func (s *Store) Owner(ctx context.Context, id string) (Node, error) {
	key := leaseKeys + token(id)
	s.mu.Lock()
	l := s.live.leases[key]
	s.mu.Unlock()
	if l == nil { // it may be newer than what the watch has shown
		e, err := s.kv.Get(ctx, key)
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			return Node{}, store.ErrNotFound
		} else if err != nil {
			return Node{}, errors.Join(ErrNoOwner, err)
		}
		l = leaseIn(e)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.live.members[l.Owner]; m != nil {
		return m.Node, nil
	}
	return Node{}, ErrNoOwner
}

// beat renews all of this node's leases with one write.
func (s *Store) beat(ctx context.Context) error {
	s.beating.Lock()
	defer s.beating.Unlock()
	s.mu.Lock()
	self, draining := s.self, s.draining
	s.mu.Unlock()
	n := Node{Draining: true}
	if self != nil {
		n = self()
	}
	n.ID, n.Draining = s.id, n.Draining || draining
	value, _ := json.Marshal(n) // cannot fail
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := s.kv.Put(ctx, nodeKeys+s.id, value)
	s.noteWrite(err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.beatErr = err
	if err == nil {
		s.renewed = time.Now()
		s.unseen++
	}
	return err
}

func (s *Store) heartbeat() {
	lost := false
	for pause(s.ctx, beatEvery) {
		err := s.beat(s.ctx)
		s.mu.Lock()
		silence := time.Since(s.renewed)
		s.mu.Unlock()
		switch {
		case err != nil && silence > silenceLimit && !lost:
			lost = true
			s.log.Error("giving up every match until NATS takes writes again", "error", cmp.Or(s.Health(), err))
			s.fenceAll("it cannot write to NATS")
		case err == nil && lost:
			lost = false
			s.log.Info("NATS takes writes again")
		}
	}
}

// watch keeps s.live up to date, and calls ready whenever it has read all the keys.
func (s *Store) watch(ready func()) {
	for ok := true; ok; ok = pause(s.ctx, retryEvery) {
		ctx, cancel := context.WithCancel(s.ctx)
		if w, err := s.kv.Watch(ctx, liveKeys+">"); err == nil {
			s.follow(w.Updates(), ready)
			go drain(w.Updates())
		}
		cancel()
	}
}

// follow reads a watch until it fails to show this node's own heartbeats, which
// after a NATS server dies is much sooner than the watch notices by itself.
func (s *Store) follow(updates <-chan jetstream.KeyValueEntry, ready func()) {
	v, whole := liveKeySet{map[string]*member{}, map[string]*lease{}}, false
	check := time.NewTicker(beatEvery)
	defer check.Stop()
	for unseen, busy := 0, false; unseen < 3 || busy; {
		select {
		case <-s.ctx.Done():
			return
		case <-check.C:
			s.mu.Lock()
			unseen, busy = s.unseen, len(updates) > 0
			if unseen >= 3 {
				s.unseen = 0
			}
			s.mu.Unlock()
		case e, open := <-updates:
			if !open {
				return
			}
			s.mu.Lock()
			if e == nil { // the end of the keys that there were
				s.live, whole = v, true
				ready()
			} else {
				v.apply(e)
				if whole {
					s.react(e.Key(), e.Revision())
				} else {
					s.unseen = 0
				}
			}
			s.mu.Unlock()
		}
	}
}

func (v liveKeySet) apply(e jetstream.KeyValueEntry) {
	id, isNode := strings.CutPrefix(e.Key(), nodeKeys)
	m := &member{revision: e.Revision()}
	switch put := e.Operation() == jetstream.KeyValuePut; {
	case isNode && put && json.Unmarshal(e.Value(), &m.Node) == nil:
		v.members[id] = m
	case isNode:
		delete(v.members, id)
	case put:
		v.leases[e.Key()] = leaseIn(e)
	default:
		delete(v.leases, e.Key())
	}
}

// react acts on a key that has changed, under the lock.
func (s *Store) react(key string, revision uint64) {
	id, isNode := strings.CutPrefix(key, nodeKeys)
	switch {
	case s.ctx.Err() != nil:
	case !isNode:
		s.review(key, revision)
	case id == s.id:
		s.unseen = 0
		s.expireNodes()
		fallthrough
	case s.live.members[id] == nil:
		for key, l := range s.live.leases {
			s.review(key, l.revision)
		}
	}
}

// expireNodes deletes the nodes whose heartbeats have stopped, unless one has just come.
func (s *Store) expireNodes() {
	for id, m := range s.live.members {
		m.missed++
		if m.missed > lapseBeats {
			s.work.Go(func() {
				if s.kv.Delete(s.ctx, nodeKeys+id, jetstream.LastRevision(m.revision)) == nil {
					s.log.Warn("a node has gone quiet, so its leases lapse", "node", id, "url", m.URL)
				}
			})
		}
	}
}
