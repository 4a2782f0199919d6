// Package cluster is a store that many servers share, on NATS JetStream.
//
// Leases in a key-value bucket say who should run each match, and may be wrong
// for a while. Safety never rests on them: a write to a match's journal names the
// write that it follows, so of two servers that think they own a match, only one
// can make another tick final.
package cluster

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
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
	unreportedKeys = "unreported."
)

const (
	openWithin = 20 * time.Second // long enough for a new NATS cluster to elect its leaders
	retryEvery = 100 * time.Millisecond
)

// Config says where NATS is.
type Config struct {
	URL string // one or more, with commas between
	Log *slog.Logger
}

// Store is a [store.Store], and this server's place in the cluster.
type Store struct {
	id     string
	log    *slog.Logger
	secret []byte

	conn        *nats.Conn
	js          jetstream.JetStream
	journals    jetstream.Stream
	kv          jetstream.KeyValue
	objects     jetstream.ObjectStore
	objectsData jetstream.Stream // under objects

	ctx      context.Context // ends at Close
	cancel   func()
	work     sync.WaitGroup
	adopting chan struct{} // a semaphore
	beating  sync.Mutex    // keeps heartbeats in order

	mu       sync.Mutex
	view     view
	self     func() Node // nil until Announce
	draining bool
	renewed  time.Time // when a heartbeat was last acknowledged
	unseen   int       // heartbeats acknowledged since the watch last showed one
	adopter  *adopter
	held     map[string]*journal // by lease key; nil while the journal is being opened
}

var _ store.Store = (*Store)(nil)

// Open joins a cluster, and makes its streams if this is the first node.
func Open(ctx context.Context, c Config) (*Store, error) {
	s := &Store{id: rand.Text()[:12], log: c.Log, held: map[string]*journal{}, adopting: make(chan struct{}, maxAdopting)}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	var err error
	s.conn, err = nats.Connect(c.URL, nats.Name("instep "+s.id),
		nats.MaxReconnects(-1), nats.ReconnectWait(2*retryEvery), nats.PingInterval(time.Second),
		nats.ReconnectBufSize(-1), // fail at once, rather than send stale writes later
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { s.log.Debug("NATS", "error", err) }))
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS: %w", err) // without the URL, which may hold a password
	}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.join(ctx); err != nil {
		s.cancel()
		s.conn.Close()
		s.work.Wait()
		return nil, fmt.Errorf("cannot use NATS, which needs JetStream (nats-server -js) and, as a cluster, three servers: %w", err)
	}
	return s, nil
}

func (s *Store) join(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, openWithin)
	defer cancel()
	s.js, err = jetstream.New(s.conn)
	if err != nil {
		return err
	}
	for err = s.bind(ctx); err != nil; err = s.bind(ctx) {
		if s.conn.ConnectedClusterName() == "" && errors.Is(err, nats.ErrNoResponders) || !pause(ctx, retryEvery) {
			return err
		}
	}
	ready := make(chan struct{})
	s.work.Go(func() { s.watch(sync.OnceFunc(func() { close(ready) })) })
	s.work.Go(s.heartbeat)
	select {
	case <-ready:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// bind finds or makes the streams. It leaves those that exist as operators set them.
func (s *Store) bind(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	replicas := 1
	if s.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	s.journals, err = s.stream(ctx, streamName, func() (any, error) {
		return s.js.CreateStream(ctx, jetstream.StreamConfig{Name: streamName, Subjects: []string{subjects + ">"}, Replicas: replicas})
	})
	if err != nil {
		return err
	}
	_, err = s.stream(ctx, "KV_"+bucket, func() (any, error) {
		return s.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: bucket, Replicas: replicas})
	})
	if err != nil {
		return err
	}
	s.objectsData, err = s.stream(ctx, "OBJ_"+bucket, func() (any, error) {
		return s.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: bucket, Replicas: replicas})
	})
	if err != nil {
		return err
	}
	s.kv, err = s.js.KeyValue(ctx, bucket)
	if err != nil {
		return err
	}
	s.objects, err = s.js.ObjectStore(ctx, bucket)
	if err != nil {
		return err
	}
	err = s.loadSecret(ctx)
	if err != nil {
		return err
	}
	return s.beat(ctx)
}

// stream returns a stream whose reads go to its leader: a replica's may be stale.
func (s *Store) stream(ctx context.Context, name string, create func() (any, error)) (jetstream.Stream, error) {
	stream, err := s.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = create()
		if err == nil {
			stream, err = s.js.Stream(ctx, name)
		}
	}
	if err != nil || !stream.CachedInfo().Config.AllowDirect {
		return stream, err
	}
	config := stream.CachedInfo().Config
	config.AllowDirect = false
	return s.js.UpdateStream(ctx, config)
}

func (s *Store) loadSecret(ctx context.Context) error {
	s.secret = make([]byte, store.SecretSize)
	rand.Read(s.secret)
	if _, err := s.kv.Create(ctx, secretKey, s.secret); !errors.Is(err, jetstream.ErrKeyExists) {
		return err
	}
	e, err := s.kv.Get(ctx, secretKey)
	if err == nil {
		s.secret = e.Value()
	}
	return err
}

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

// token turns a match's ID into one token of a key or subject.
func token(id string) string { return base64.RawURLEncoding.EncodeToString([]byte(id)) }

// pause waits, and reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
