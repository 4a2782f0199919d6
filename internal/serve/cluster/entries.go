package cluster

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/serve/store"
)

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, id string) (e store.Entry, err error) {
	value, err := s.kv.Get(ctx, entryKeys+token(id))
	if errors.Is(err, jetstream.ErrKeyNotFound) || errors.Is(err, jetstream.ErrInvalidKey) {
		return e, store.ErrNotFound
	} else if err != nil {
		return e, err
	}
	err = json.Unmarshal(value.Value(), &e)
	return e, err
}

// changed returns the match IDs under a prefix, and when each key was last written.
func (s *Store) changed(ctx context.Context, prefix string) (map[string]time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, storeWithin)
	defer cancel()
	w, err := s.kv.Watch(ctx, prefix+"*", jetstream.MetaOnly(), jetstream.IgnoreDeletes())
	if err != nil {
		return nil, err
	}
	defer func() { _ = w.Stop() }()
	ids := map[string]time.Time{}
	for e := range w.Updates() {
		if e == nil {
			return ids, nil
		}
		if id, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(e.Key(), prefix)); err == nil {
			ids[string(id)] = e.Created()
		}
	}
	return nil, errors.Join(errors.New("NATS stopped before it had listed every match"), ctx.Err())
}

// entries returns, in order, up to limit entries of the IDs under a prefix that come after one.
func (s *Store) entries(ctx context.Context, prefix, after string, limit int) ([]store.Entry, error) {
	ids, err := s.changed(ctx, prefix)
	var entries []store.Entry
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		if id <= after || len(entries) >= limit {
			continue
		}
		if e, err := s.Get(ctx, id); err == nil {
			entries = append(entries, e)
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return entries, err
}

// List implements [store.Store]. NATS has no ordered scan, so it reads every key.
func (s *Store) List(ctx context.Context, after string, limit int) ([]store.Entry, error) {
	return s.entries(ctx, entryKeys, after, limit)
}

// Unreported implements [store.Store].
func (s *Store) Unreported(ctx context.Context) (ids []string, err error) {
	entries, err := s.entries(ctx, unreportedKeys, "", 1<<20)
	for _, e := range entries {
		if e.Outcome != nil { // the mark is written first
			ids = append(ids, e.Spec.ID)
		}
	}
	return ids, err
}

// Reported implements [store.Store].
func (s *Store) Reported(ctx context.Context, id string) error {
	return s.kv.Delete(ctx, unreportedKeys+token(id))
}

// Prune implements [store.Store].
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	return errors.Join(s.giveUpOrphans(ctx, before), s.pruneMatches(ctx, before), s.pruneBundles(ctx, before))
}

func (s *Store) giveUpOrphans(ctx context.Context, before time.Time) error {
	stale := map[string]*lease{}
	s.mu.Lock()
	for key, l := range s.view.leases {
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

func (s *Store) pruneMatches(ctx context.Context, before time.Time) error {
	// In this order, a match that ends meanwhile shows as running or as unreported.
	entries, err1 := s.changed(ctx, entryKeys)
	running, err2 := s.changed(ctx, leaseKeys)
	unreported, err3 := s.changed(ctx, unreportedKeys)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	for id, ended := range entries {
		if !ended.Before(before) || !running[id].IsZero() || !unreported[id].IsZero() {
			continue
		}
		if e, err := s.Get(ctx, id); err != nil || e.Outcome == nil || !e.Ended.Before(before) {
			continue
		}
		if err := s.deleteObject(ctx, replayName(id)); err != nil {
			return err
		}
		if err := s.kv.Delete(ctx, entryKeys+token(id)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) pruneBundles(ctx context.Context, before time.Time) error {
	objects, err := s.objects.List(ctx)
	if errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil
	}
	for _, o := range objects {
		if err == nil && strings.HasPrefix(o.Name, desyncNames) && o.ModTime.Before(before) {
			err = s.deleteObject(ctx, o.Name)
		}
	}
	return err
}
