// Package cluster is a store that many servers share, on NATS JetStream.
//
// Leases in a key-value bucket say who should run each match, and may be wrong
// for a while. Safety never rests on them: a write to a match's journal names the
// write that it follows, so of two servers that think they own a match, only one
// can make another tick final.
package cluster

import (
	"context"
	"encoding/base64"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/serve/store"
)

// The names of things in NATS. The 1 is the version of all their contents.
const (
	bucket     = "instep1" // both the key-value bucket and the object store
	streamName = "INSTEP1"
	subjects   = "instep1."

	secretKey      = "secret"
	liveKeys       = "live." // what every node watches
	nodeKeys       = liveKeys + "node."
	leaseKeys      = liveKeys + "lease."
	entryKeys      = "match."
	crashKeys      = "crash."
	unreportedKeys = "unreported."
)

const (
	openWithin = 20 * time.Second // long enough for a new NATS cluster to elect its leaders
	retryEvery = 100 * time.Millisecond
)

// Store is a [store.Store], and this server's place in the cluster.
type Store struct {
	config Config
	id     string
	log    *slog.Logger
	secret []byte

	conn        *nats.Conn
	js          jetstream.JetStream
	journals    jetstream.Stream
	kv          jetstream.KeyValue
	kvData      jetstream.Stream // under kv
	objects     jetstream.ObjectStore
	objectsData jetstream.Stream // under objects

	ctx      context.Context // ends at Close
	cancel   func()
	work     sync.WaitGroup
	adopting chan struct{} // a semaphore
	beating  sync.Mutex    // keeps heartbeats in order

	index   *index
	replays *replayQuota

	mu               sync.Mutex
	connErr, beatErr error // the last of each
	fullErr          error // the last refusal for lack of storage
	fullAt           time.Time
	live             liveKeySet
	self             func() Node // nil until Announce
	draining         bool
	renewed          time.Time // when a heartbeat was last acknowledged
	unseen           int       // heartbeats acknowledged since the watch last showed one
	adopter          *adopter
	held             map[string]*journal // by lease key; nil while the journal is being opened
}

var _ store.Store = (*Store)(nil)

// Secret implements [store.Store].
func (s *Store) Secret() []byte { return s.secret }

// Close leaves the cluster. Other nodes take whatever this one still holds.
func (s *Store) Close() error {
	s.mu.Lock()
	s.cancel() // under the lock, so that no work starts after the wait
	s.mu.Unlock()
	s.fenceAll("it is stopping")
	s.work.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.kv.Delete(ctx, nodeKeys+s.id) // or else it lapses
	s.conn.Close()
	return nil
}

// purge deletes a key's values up to a revision, or with 0 all of them. Unlike a delete it
// writes nothing, so it works when JetStream is full, but no watch sees it.
func (s *Store) purge(ctx context.Context, key string, revision uint64) error {
	return purgeSubject(ctx, s.kvData, keySubject(key), revision)
}

func keySubject(key string) string { return "$KV." + bucket + "." + key }

func purgeSubject(ctx context.Context, stream jetstream.Stream, subject string, last uint64) error {
	options := []jetstream.StreamPurgeOpt{jetstream.WithPurgeSubject(subject)}
	if last > 0 {
		options = append(options, jetstream.WithPurgeSequence(last+1))
	}
	return stream.Purge(ctx, options...)
}

// token turns a match's ID into one token of a key or subject.
func token(id string) string { return base64.RawURLEncoding.EncodeToString([]byte(id)) }

// idOf undoes token.
func idOf(token string) (id string, ok bool) {
	b, err := base64.RawURLEncoding.DecodeString(token)
	return string(b), err == nil
}

// pause waits, and reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
