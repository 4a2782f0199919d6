package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/serve/store"
)

const (
	snapshotBytesPerSecond = 256 << 10 // of game time
	storeWithin            = time.Minute
)

// A journal is a match that this node holds. It is its own Writer's Sink.
type journal struct {
	*store.Writer
	store *Store
	tape  *tape
	lease uint64 // its revision
	epoch int

	ctx    context.Context // ends when the journal is fenced or released
	cancel func()

	pace      record.Pace
	uploading sync.Mutex // a snapshot
	fenced    atomic.Bool
}

func (s *Store) open(t *tape, lease uint64, from *record.Recovery, epoch int) *journal {
	j := &journal{store: s, tape: t, lease: lease, epoch: epoch, pace: record.Pace{BytesPerSecond: snapshotBytesPerSecond}}
	j.Writer = store.NewWriter(j, from)
	j.ctx, j.cancel = context.WithCancel(s.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held[j.key()] = j
	return j
}

func (j *journal) key() string { return leaseKeys + token(j.tape.spec.ID) }

// fence does not block, so it may be called under the store's lock.
func (j *journal) fence(why string) {
	if !j.fenced.Swap(true) {
		go func() {
			j.Fence(fmt.Errorf("%w: %s", store.ErrFenced, why))
			j.cancel()
		}()
	}
}

// Snapshot goes to the object store, unless the last is still on its way there.
func (j *journal) Snapshot(s match.Snapshot) {
	if j.ctx.Err() != nil || !j.uploading.TryLock() {
		return
	}
	go func() {
		defer j.uploading.Unlock()
		ctx, cancel := context.WithTimeout(j.ctx, storeWithin)
		defer cancel()
		if j.Sync(ctx) != nil { // after a Sync the snapshot is of the one history, whoever owns that by now
			return
		}
		slot := newestSlot
		if j.pace.Keep(s, j.tape.spec.TickRate) {
			slot = j.tape.slot(s.Tick)
		}
		if err := j.tape.putSnapshot(ctx, s, slot, j.epoch); err != nil && j.ctx.Err() == nil {
			j.store.log.Warn("snapshot not stored", "match", j.tape.spec.ID, "error", err)
		}
	}()
}

func (j *journal) Quick(int) bool { return false }

func (j *journal) Append(records []byte) error {
	if err := j.tape.append(j.ctx, records); err != nil {
		return fmt.Errorf("%w: %w", store.ErrFenced, err)
	}
	return nil
}

func (j *journal) Finish(ctx context.Context, ending record.Ending) error {
	for began := time.Now(); ; {
		_, err := j.store.finish(ctx, j.tape.spec.ID, ending)
		if err == nil || time.Since(began) > silenceLimit || !pause(ctx, retryEvery) {
			return err
		}
	}
}

// Mark implements [store.Journal].
func (j *journal) Mark(ctx context.Context, m store.CrashMark) error {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	key := crashKeys + token(j.tape.spec.ID)
	if m == (store.CrashMark{}) {
		return j.store.purge(ctx, key, 0)
	}
	value, _ := json.Marshal(m) // cannot fail
	_, err := j.store.kv.Put(ctx, key, value)
	return err
}

// Release leaves the lease as it is after a failure. This node then sees a lease
// of its own with no journal, and so an orphan to try again with.
func (j *journal) Release(ctx context.Context, ending *record.Ending) error {
	s, spec := j.store, j.tape.spec
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.held, j.key())
	}()
	j.cancel()
	if j.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeWithin)
	defer cancel()
	if ending == nil {
		_, err := s.kv.Update(ctx, j.key(), leaseFor("", spec), j.lease)
		if errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			return nil // it has an owner already
		}
		return err
	}
	j.uploading.Lock()
	defer j.uploading.Unlock()
	t := s.tape(spec)
	file, r, err := t.recover(ctx)
	if err != nil {
		return err
	}
	return s.archive(ctx, t, file, r, j.lease)
}
