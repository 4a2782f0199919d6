package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/protocol/record"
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
	if err := json.Unmarshal(value.Value(), &e); err != nil {
		return e, fmt.Errorf("%w: %w", store.ErrDamaged, err)
	}
	return e, nil
}

// finish stores a match's outcome, unless it has one, and returns its entry.
func (s *Store) finish(ctx context.Context, id string, ending record.Ending) (store.Entry, error) {
	e, err := s.Get(ctx, id)
	if err != nil || e.Outcome != nil {
		return e, err
	}
	e.Outcome, e.Ended = &ending.Outcome, ending.Ended
	value, _ := json.Marshal(e) // it has just been unmarshalled
	_, err = s.kv.Put(ctx, unreportedKeys+token(id), nil)
	if err == nil {
		_, err = s.kv.Put(ctx, entryKeys+token(id), value)
	}
	s.noteWrite(err)
	return e, err
}

// List implements [store.Store]. It logs and leaves out an entry that is damaged.
func (s *Store) List(ctx context.Context, after string, limit int) (entries []store.Entry, _ error) {
	if err := s.awaitIndex(ctx); err != nil {
		return nil, err
	}
	for len(entries) < limit {
		m, ok := s.index.after(after)
		if !ok {
			break
		}
		after = m.id
		switch e, err := s.Get(ctx, m.id); {
		case errors.Is(err, store.ErrNotFound):
			s.index.remove(m)
		case errors.Is(err, store.ErrDamaged):
			s.log.Error("cannot list a match", "match", m.id, "error", err)
		case err != nil:
			return nil, err
		default:
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// Running is List for the matches that have no outcome. It goes through their leases.
func (s *Store) Running(ctx context.Context, after string, limit int) ([]store.Entry, error) {
	var ids []string
	s.mu.Lock()
	for _, l := range s.live.leases {
		if l.Spec.ID > after {
			ids = append(ids, l.Spec.ID)
		}
	}
	s.mu.Unlock()
	slices.Sort(ids)
	return s.entries(ctx, ids, limit, false)
}

// Recent implements [store.Store].
func (s *Store) Recent(ctx context.Context, limit int) ([]store.Entry, error) {
	if err := s.awaitIndex(ctx); err != nil {
		return nil, err
	}
	return s.entries(ctx, s.index.newestFirst(), limit, true)
}

// entries returns up to limit of some matches: those that are over, or those that are not.
func (s *Store) entries(ctx context.Context, ids []string, limit int, over bool) (entries []store.Entry, _ error) {
	for i := 0; i < len(ids) && len(entries) < limit; i++ {
		e, err := s.Get(ctx, ids[i])
		if err == nil && (e.Outcome != nil) == over {
			entries = append(entries, e)
		} else if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrDamaged) {
			return nil, err
		}
	}
	return entries, nil
}

// Unreported implements [store.Store].
func (s *Store) Unreported(ctx context.Context) (ids []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, storeWithin)
	defer cancel()
	w, err := s.kv.Watch(ctx, unreportedKeys+"*", jetstream.MetaOnly(), jetstream.IgnoreDeletes())
	if err != nil {
		return nil, err
	}
	defer func() { go drain(w.Updates()) }()
	for mark := range w.Updates() {
		if mark == nil {
			slices.Sort(ids)
			return ids, nil
		}
		id, _ := idOf(strings.TrimPrefix(mark.Key(), unreportedKeys))
		if e, err := s.Get(ctx, id); e.Outcome != nil { // the mark is written first
			ids = append(ids, id)
		} else if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrDamaged) {
			return ids, err
		}
	}
	return ids, errors.Join(errors.New("NATS stopped before it had listed every match"), ctx.Err())
}

// Reported implements [store.Store].
func (s *Store) Reported(ctx context.Context, id string) error {
	return s.purge(ctx, unreportedKeys+token(id), 0)
}
