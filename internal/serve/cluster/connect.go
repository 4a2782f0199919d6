package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/serve/store"
)

// JetStream's error codes that nats.go has no name for.
const (
	codeAccountFull   jetstream.ErrorCode = 10002
	codeServerFull    jetstream.ErrorCode = 10023
	codeNoPeers       jetstream.ErrorCode = 10005
	codeNoStorage     jetstream.ErrorCode = 10047
	codeNotClustered  jetstream.ErrorCode = 10074
	codeStoreFailed   jetstream.ErrorCode = 10077
	codeStreamTooWide jetstream.ErrorCode = 10122
)

// Config says where NATS is and how to use it. Package server documents the settings.
type Config struct {
	URL                        string // one or more, with commas between
	Credentials, Cert, Key, CA string // files
	Domain                     string
	Replicas                   int
	ReplayQuota                int64 // in bytes
	EvictReplays               bool
	Log                        *slog.Logger
}

// Open joins a cluster, and makes its streams if this is the first node.
func Open(ctx context.Context, c Config) (*Store, error) {
	s := &Store{
		config: c, id: rand.Text()[:12], log: cmp.Or(c.Log, slog.New(slog.DiscardHandler)),
		held: map[string]*journal{}, adopting: make(chan struct{}, maxAdopting), index: newIndex(),
	}
	s.replays = newReplayQuota(s)
	var err error
	s.conn, err = nats.Connect(c.URL, s.options()...)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS: %w", err) // without the URL, which may hold a password
	}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.join(ctx); err != nil {
		s.cancel()
		s.conn.Close()
		s.work.Wait()
		return nil, fmt.Errorf("cannot use JetStream: %w%s", err, s.advice(err))
	}
	return s, nil
}

func (s *Store) options() []nats.Option {
	options := []nats.Option{
		nats.Name("instep " + s.id), nats.MaxReconnects(-1), nats.ReconnectWait(2 * retryEvery), nats.PingInterval(time.Second),
		nats.ReconnectBufSize(-1),   // fail at once, rather than send stale writes later
		nats.IgnoreAuthErrorAbort(), // credentials may be refused for a while, as when they are rotated
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { s.noteConnErr(err) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { s.noteConnErr(err) }),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { s.noteConnErr(err) }),
	}
	c := s.config
	if c.Credentials != "" {
		options = append(options, nats.UserCredentials(c.Credentials))
	}
	if c.Cert != "" {
		options = append(options, nats.ClientCert(c.Cert, c.Key))
	}
	if c.CA != "" {
		options = append(options, nats.RootCAs(c.CA))
	}
	return options
}

// advice returns what to add to an error of Open.
func (s *Store) advice(err error) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.connErr != nil: // such as a missing permission, which a request sees only as a timeout
		return "; " + s.connErr.Error()
	case hasCode(err, codeNotClustered, codeNoPeers):
		return "; start more NATS servers, or set --nats-replicas to their number"
	case errors.Is(err, nats.ErrNoResponders) && s.config.Domain != "":
		return "; check --nats-domain"
	case errors.Is(err, nats.ErrNoResponders):
		return "; start NATS with --jetstream, or name JetStream's domain with --nats-domain"
	}
	return ""
}

func (s *Store) join(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, openWithin)
	defer cancel()
	if s.config.Domain == "" {
		s.js, err = jetstream.New(s.conn)
	} else {
		s.js, err = jetstream.NewWithDomain(s.conn, s.config.Domain)
	}
	if err != nil {
		return err
	}
	if err := s.bindPatiently(ctx); err != nil {
		return err
	}
	ready := make(chan struct{})
	s.work.Go(func() { s.watch(sync.OnceFunc(func() { close(ready) })) })
	s.work.Go(s.heartbeat)
	s.work.Go(s.followIndex)
	s.work.Go(s.replays.watch)
	select {
	case <-ready:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// bindPatiently tries again while a new NATS cluster elects its leaders.
func (s *Store) bindPatiently(ctx context.Context) (last error) {
	for {
		err := s.bind(ctx)
		hopeless := hasCode(err, codeNotClustered) || errors.Is(err, nats.ErrNoResponders) && s.conn.ConnectedClusterName() == ""
		if err == nil || hopeless {
			return err
		}
		if last == nil || ctx.Err() == nil { // NATS's own error says more than that time ran out
			last = err
		}
		if !pause(ctx, retryEvery) {
			return last
		}
	}
}

// bind finds or makes the streams. It leaves those that exist as operators set them.
func (s *Store) bind(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	s.journals, err = s.stream(ctx, streamName, func(replicas int) (any, error) {
		return s.js.CreateStream(ctx, jetstream.StreamConfig{Name: streamName, Subjects: []string{subjects + ">"}, Replicas: replicas})
	})
	if err != nil {
		return err
	}
	s.kvData, err = s.stream(ctx, "KV_"+bucket, func(replicas int) (any, error) {
		return s.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: bucket, Replicas: replicas})
	})
	if err != nil {
		return err
	}
	s.objectsData, err = s.stream(ctx, "OBJ_"+bucket, func(replicas int) (any, error) {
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
	if err := s.loadSecret(ctx); err != nil {
		return err
	}
	if err := s.beat(ctx); !isFull(err) { // a node must be able to start then, so that it can prune
		return err
	}
	return nil
}

// stream returns a stream whose reads go to its leader: a replica's may be stale.
func (s *Store) stream(ctx context.Context, name string, create func(replicas int) (any, error)) (jetstream.Stream, error) {
	stream, err := s.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = create(cmp.Or(s.config.Replicas, 3))
		if s.config.Replicas == 0 && hasCode(err, codeNotClustered) {
			_, err = create(1)
		}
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

// state returns a stream's present state. Its own Info would race with its other methods.
func (s *Store) state(ctx context.Context, stream jetstream.Stream) (*jetstream.StreamInfo, error) {
	fresh, err := s.js.Stream(ctx, stream.CachedInfo().Config.Name)
	if err != nil {
		return nil, err
	}
	return fresh.CachedInfo(), nil
}

func (s *Store) loadSecret(ctx context.Context) error {
	e, err := s.kv.Get(ctx, secretKey)
	if err == nil {
		s.secret = e.Value()
	} else if errors.Is(err, jetstream.ErrKeyNotFound) {
		s.secret = make([]byte, store.SecretSize)
		rand.Read(s.secret)
		_, err = s.kv.Create(ctx, secretKey, s.secret) // if another node was quicker, bind runs again
	}
	return err
}

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	e, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, e.ErrorCode)
}

// isFull reports whether JetStream refused a write for lack of storage.
func isFull(err error) bool {
	return hasCode(err, codeAccountFull, codeServerFull, codeNoStorage) ||
		hasCode(err, codeStoreFailed) && (strings.Contains(err.Error(), "maximum") || strings.Contains(err.Error(), "no space"))
}

func (s *Store) noteConnErr(err error) {
	if err == nil {
		return
	}
	s.log.Debug("NATS", "error", err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connErr = err
}

// noteWrite remembers for Health whether a write found JetStream full.
func (s *Store) noteWrite(err error) {
	if isFull(err) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.fullErr, s.fullAt = err, time.Now()
	}
}

// Health implements [store.Store].
func (s *Store) Health() error {
	connected := s.conn.IsConnected()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !connected:
		return fmt.Errorf("NATS is unreachable: %w", cmp.Or(s.connErr, nats.ErrDisconnected))
	case s.fullErr != nil && time.Since(s.fullAt) < silenceLimit:
		return fmt.Errorf("JetStream is full: give it more storage, or shorten --retention: %w", s.fullErr)
	case time.Since(s.renewed) > silenceLimit:
		return fmt.Errorf("NATS takes no writes: %w", cmp.Or(s.beatErr, nats.ErrTimeout))
	}
	return nil
}

// Closed returns an error if NATS has closed the connection for good, so that only a
// restart can help.
func (s *Store) Closed() error {
	if !s.conn.IsClosed() {
		return nil
	}
	return fmt.Errorf("NATS has closed the connection: restart this server: %w", cmp.Or(s.conn.LastError(), nats.ErrConnectionClosed))
}
