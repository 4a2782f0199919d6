package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	usageEvery = 10 * time.Second
	// From nearlyFull of the quota on, the log has a warning at each warnEvery.
	nearlyFull = 0.8
	warnEvery  = 10 * time.Minute

	probeName = streamName + "_PROBE"
)

var errQuota = errors.New("the quota for replays is used up")

// Usage tells how much of their quota the replays take.
type Usage struct {
	Bytes   int64 // with bundles, and the snapshots of running matches
	Quota   int64 // 0 while it is not known
	Dropped int64 // replays that this node did not keep, or deleted early
}

// NearlyFull reports whether the operator should act.
func (u Usage) NearlyFull() bool {
	return u.Quota > 0 && float64(u.Bytes) >= nearlyFull*float64(u.Quota)
}

// A replayQuota keeps replays and bundles from taking the storage that running matches
// need. The nodes enforce it themselves. As a limit on the stream it would refuse snapshots
// too, and NATS would delete old replays if it were ever set below their size.
type replayQuota struct {
	store    *Store
	measured chan struct{} // closed after the first try
	evicting sync.Mutex

	mu        sync.Mutex
	usage     Usage
	uploading int64 // bytes
	warned    time.Time
}

func newReplayQuota(s *Store) *replayQuota {
	return &replayQuota{store: s, measured: make(chan struct{})}
}

// Usage returns figures that are at most some seconds old.
func (s *Store) Usage() Usage {
	s.replays.mu.Lock()
	defer s.replays.mu.Unlock()
	return s.replays.usage
}

// watch works out the quota, and again while it is nearly used, since JetStream may have grown.
func (q *replayQuota) watch() {
	s, first := q.store, sync.OnceFunc(func() { close(q.measured) })
	defer first()
	var measured time.Time
	for ok := true; ok; ok = pause(s.ctx, usageEvery) {
		info, err := s.state(s.ctx, s.objectsData)
		if u := s.Usage(); err == nil && (u.Quota == 0 || u.NearlyFull()) && time.Since(measured) > time.Minute {
			measured = time.Now()
			q.measure(info)
		}
		if err == nil {
			q.observe(info)
		}
		first()
	}
}

func (q *replayQuota) measure(info *jetstream.StreamInfo) {
	s, quota := q.store, q.store.config.ReplayQuota
	if quota == 0 {
		storage, err := s.storage(info)
		for try := 0; errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) && try < 10 && pause(s.ctx, retryEvery); try++ {
			storage, err = s.storage(info) // another node was measuring
		}
		if err != nil && s.ctx.Err() == nil {
			s.log.Warn("cannot tell how much storage JetStream has, so replays have no quota: set --replay-quota-mib", "error", err)
		}
		quota = storage / 2
	}
	if limit := info.Config.MaxBytes; limit > 0 && (quota == 0 || limit < quota) {
		quota = limit
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.usage.Quota = max(q.usage.Quota, quota)
}

// storage returns at least three quarters of what JetStream would let the object store
// hold. Only the system account may ask a server for its limit, so this finds the largest
// empty stream that can be reserved, and deletes it at once.
func (s *Store) storage(objects *jetstream.StreamInfo) (int64, error) {
	ctx, cancel := context.WithTimeout(s.ctx, adoptWithin)
	defer cancel()
	account, err := s.js.AccountInfo(ctx)
	if err != nil {
		return 0, err
	}
	replicas, most := objects.Config.Replicas, int64(1<<46)
	if tier, ok := account.Tiers[fmt.Sprint("R", replicas)]; ok && tier.Limits.MaxStore > 0 {
		most = tier.Limits.MaxStore
	} else if limit := account.Limits.MaxStore; limit > 0 {
		most = limit / int64(replicas)
	}
	removeProbe := func() { _ = s.js.DeleteStream(context.WithoutCancel(ctx), probeName) }
	if left, err := s.js.Stream(ctx, probeName); err == nil && time.Since(left.CachedInfo().Created) > adoptWithin {
		removeProbe() // a node died before it could
	}
	for size := most; size >= 64<<10; size -= size / 4 {
		_, err = s.js.CreateStream(ctx, jetstream.StreamConfig{Name: probeName, MaxBytes: size, Replicas: replicas})
		if isFull(err) || hasCode(err, codeStreamTooWide) || hasCode(err, codeNoPeers) && strings.Contains(err.Error(), "insufficient storage") {
			continue
		}
		if !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			removeProbe()
		}
		if err != nil {
			return 0, err
		}
		if objects.Cluster != nil && objects.Cluster.RaftGroup != "" { // a cluster reserves only from what is free
			size += int64(objects.State.Bytes)
		}
		return min(size, most), nil
	}
	return 0, err
}

// observe notes how much the object store holds, and warns early.
func (q *replayQuota) observe(info *jetstream.StreamInfo) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.usage.Bytes = int64(info.State.Bytes)
	if q.usage.NearlyFull() && !q.store.config.EvictReplays && time.Since(q.warned) > warnEvery {
		q.warned = time.Now()
		q.store.log.Warn("replays are near their quota, past which new ones are not kept: give JetStream more storage, "+
			"shorten --retention, raise --replay-quota-mib, or pass --evict-replays", "bytes", q.usage.Bytes, "quota", q.usage.Quota)
	}
}

// put stores a replay or a bundle, or returns errQuota.
func (q *replayQuota) put(ctx context.Context, name string, file []byte) error {
	select {
	case <-q.measured:
	case <-ctx.Done():
		return ctx.Err()
	}
	size := int64(len(file))
	for {
		fits, err := q.reserve(ctx, size)
		if err != nil {
			return err
		} else if fits {
			break
		}
		if !q.store.config.EvictReplays || size > q.store.Usage().Quota {
			return errQuota
		}
		if err := q.evictOldest(ctx); err != nil {
			return err
		}
	}
	defer q.change(func() { q.uploading -= size })
	_, err := q.store.objects.PutBytes(ctx, name, file)
	if isFull(err) {
		return fmt.Errorf("%w: %w", errQuota, err)
	}
	return err
}

// reserve adds a size to the uploads under way, if the quota has room for it.
func (q *replayQuota) reserve(ctx context.Context, size int64) (fits bool, _ error) {
	info, err := q.store.state(ctx, q.store.objectsData)
	if err != nil {
		return false, err
	}
	q.observe(info)
	q.change(func() {
		fits = q.usage.Quota == 0 || q.usage.Bytes+q.uploading+size <= q.usage.Quota
		if fits {
			q.uploading += size
		}
	})
	return fits, nil
}

// evictOldest deletes one replay or bundle. The match's outcome stays.
func (q *replayQuota) evictOldest(ctx context.Context) error {
	q.evicting.Lock()
	defer q.evicting.Unlock()
	for object, err := range q.store.oldestObjects(ctx) {
		if err != nil {
			return err
		}
		if !strings.HasPrefix(object.Name, snapshotNames) {
			q.store.log.Info("deleting the oldest replay or bundle to make room", "name", object.Name)
			q.change(func() { q.usage.Dropped++ })
			return q.store.purgeObject(ctx, object)
		}
	}
	return errQuota
}

func (q *replayQuota) change(f func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	f()
}
