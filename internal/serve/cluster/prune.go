package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/serve/store"
)

// Prune implements [store.Store]. It reads only what is old enough to go. It deletes by
// purging, which needs no write and so works when JetStream is full.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	return errors.Join(s.pruneMatches(ctx, before), s.pruneBundles(ctx, before), s.giveUpOrphans(ctx, before))
}

// oldestFirst yields a stream's messages on some subjects in the order of their writing. It
// stops after an error.
func oldestFirst(ctx context.Context, stream jetstream.Stream, subjects string) iter.Seq2[*jetstream.RawStreamMsg, error] {
	return func(yield func(*jetstream.RawStreamMsg, error) bool) {
		for next := uint64(1); ; {
			m, err := stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(subjects))
			if errors.Is(err, jetstream.ErrMsgNotFound) || !yield(m, err) || err != nil {
				return
			}
			next = m.Sequence + 1
		}
	}
}

func (s *Store) pruneMatches(ctx context.Context, before time.Time) error {
	examined, _, _ := s.index.progress() // all revisions up to here, unless the loop stops sooner
	kept := map[string]bool{}
	for m, err := range oldestFirst(ctx, s.kvData, keySubject(entryKeys+"*")) {
		if err != nil {
			return err
		}
		if !m.Time.Before(before) {
			examined = min(examined, m.Sequence-1)
			break
		}
		name := strings.TrimPrefix(m.Subject, keySubject(entryKeys))
		id, _ := idOf(name)
		expired, err := s.expired(ctx, name, m.Data, before)
		if err == nil && expired {
			err = s.deleteObject(ctx, replayName(id))
		}
		if err == nil && expired {
			err = s.purge(ctx, entryKeys+name, m.Sequence)
		}
		if err != nil {
			return err
		}
		if expired {
			s.index.remove(indexed{id, m.Sequence})
		} else {
			kept[id] = true
		}
	}
	s.index.removeBefore(examined+1, kept)
	return nil
}

// expired reports whether an entry is of a match that ended before a time, has been
// reported, and is closed.
func (s *Store) expired(ctx context.Context, name string, value []byte, before time.Time) (bool, error) {
	var e store.Entry
	if json.Unmarshal(value, &e) != nil || e.Outcome == nil || !e.Ended.Before(before) {
		return false, nil
	}
	for _, key := range []string{leaseKeys + name, unreportedKeys + name} {
		if _, err := s.kv.Get(ctx, key); !errors.Is(err, jetstream.ErrKeyNotFound) {
			return false, err
		}
	}
	return true, nil
}

func (s *Store) pruneBundles(ctx context.Context, before time.Time) error {
	for object, err := range s.oldestObjects(ctx) {
		if err != nil || !object.ModTime.Before(before) {
			return err
		}
		if strings.HasPrefix(object.Name, desyncNames) {
			if err := s.purgeObject(ctx, object); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) giveUpOrphans(ctx context.Context, before time.Time) error {
	stale := map[string]*lease{}
	s.mu.Lock()
	for key, l := range s.live.leases {
		if !l.orphaned.IsZero() && l.orphaned.Before(before.Add(-adoptWithin)) && s.orphaned(key, l) && s.reserve(key) {
			stale[key] = l
		}
	}
	s.mu.Unlock()
	var errs []error
	for key, l := range stale {
		o, err := s.take(key, l)
		s.unreserveUnlessOpen(key)
		if err == nil {
			errs = append(errs, store.GiveUp(ctx, o, s.log))
		}
	}
	return errors.Join(errs...)
}
