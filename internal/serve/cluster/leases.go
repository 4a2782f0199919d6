package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/serve/store"
)

const (
	maxAdopting = 32 // at once
	adoptWithin = 15 * time.Second
	// The nodes try for an orphan one after another, each this long after the one before.
	takeoverDelay = 500 * time.Millisecond
	maxRank       = 4
)

// A lease names the owner of a running match. It is good while that node's key is there.
type lease struct {
	Owner string     `json:"owner"` // empty once its node has released it
	Spec  match.Spec `json:"spec"`  // without its roster and options

	revision uint64
	orphaned time.Time // when this node first saw it so
}

type adopter struct {
	ctx context.Context
	can func(match.Spec) bool
	run func(store.Orphan)
}

func leaseIn(e jetstream.KeyValueEntry) *lease {
	l := &lease{revision: e.Revision()}
	_ = json.Unmarshal(e.Value(), l) // what is not a lease has no owner, and no game that a node can run
	return l
}

func leaseFor(owner string, spec match.Spec) []byte {
	spec.Roster, spec.Options = nil, nil
	value, _ := json.Marshal(lease{Owner: owner, Spec: spec}) // a checked Spec cannot fail
	return value
}

// Create implements [store.Store].
func (s *Store) Create(ctx context.Context, spec match.Spec) (_ store.Journal, err error) {
	if err := spec.Check(); err != nil {
		return nil, err
	}
	key := leaseKeys + token(spec.ID)
	s.mu.Lock()
	reserved := s.reserve(key)
	s.mu.Unlock()
	if !reserved {
		return nil, store.ErrExists
	}
	defer s.unreserveUnlessOpen(key)
	defer func() { s.noteWrite(err) }()

	// The lease comes first, so that whoever adopts it clears up after a failure.
	revision, err := s.kv.Create(ctx, key, leaseFor(s.id, spec))
	if err != nil {
		return nil, exists(err)
	}
	header := record.Header{Spec: spec, Created: time.Now().UTC()}
	entry, _ := json.Marshal(store.NewEntry(header, nil))
	if _, err := s.kv.Create(ctx, entryKeys+token(spec.ID), entry); errors.Is(err, jetstream.ErrKeyExists) {
		return nil, errors.Join(store.ErrExists, s.kv.Delete(ctx, key, jetstream.LastRevision(revision)))
	} else if err != nil {
		return nil, err
	}
	var first record.Buffer
	first.Header(header)
	t := s.tape(spec)
	if err := t.append(ctx, first); err != nil {
		return nil, err
	}
	return s.open(t, revision, &record.Recovery{Header: header}, 0), nil
}

func exists(err error) error {
	if errors.Is(err, jetstream.ErrKeyExists) || errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
		return store.ErrExists
	}
	return err
}

// reserve notes, under the lock, that this node is taking a lease.
func (s *Store) reserve(key string) bool {
	_, held := s.held[key]
	if !held {
		s.held[key] = nil
	}
	return !held
}

func (s *Store) unreserveUnlessOpen(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[key] == nil {
		delete(s.held, key)
	}
}

// Adopt implements [store.Store]. The Spec that can gets has no roster or options.
func (s *Store) Adopt(ctx context.Context, can func(match.Spec) bool, run func(store.Orphan)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adopter = &adopter{ctx, can, run}
	for key, l := range s.live.leases {
		s.review(key, l.revision)
	}
	return nil
}

// orphaned reports, under the lock, whether nobody runs a lease's match.
func (s *Store) orphaned(key string, l *lease) bool {
	_, held := s.held[key]
	return !held && (l.Owner == s.id || s.live.members[l.Owner] == nil)
}

// review looks at one lease, under the lock: has this node lost it, or should it take it?
func (s *Store) review(key string, revision uint64) {
	if j := s.held[key]; j != nil && revision > j.lease {
		j.fence("another node has taken its lease")
	}
	l, a := s.live.leases[key], s.adopter
	if l == nil || a == nil || a.ctx.Err() != nil || s.ctx.Err() != nil || s.draining {
		return
	}
	if !s.orphaned(key, l) {
		l.orphaned = time.Time{}
		return
	}
	if l.orphaned.IsZero() {
		l.orphaned = time.Now()
	}
	if time.Since(l.orphaned) < time.Duration(s.rank(key, l))*takeoverDelay {
		return
	}
	s.reserve(key)
	s.work.Go(func() {
		defer s.unreserveUnlessOpen(key)
		if !a.can(l.Spec) {
			return
		}
		if o, err := s.take(key, l); err == nil {
			a.run(o)
		} else if !errors.Is(err, store.ErrExists) && !errors.Is(err, store.ErrNotFound) && s.ctx.Err() == nil {
			s.log.Warn("cannot take a match over yet", "match", l.Spec.ID, "error", err)
		}
	})
}

// rank returns how many nodes come before this one for an orphan. Every node
// works out the same order, and a dead node's matches spread evenly.
func (s *Store) rank(key string, l *lease) (rank int) {
	own := xxhash.Sum64String(s.id + key)
	for id, m := range s.live.members {
		if l.Owner != s.id && !m.Draining && xxhash.Sum64String(id+key) < own {
			rank++
		}
	}
	return min(rank, maxRank)
}

// take wins a reserved lease, then reads the journal and fences its last writer.
// It fails with ErrExists if another node was quicker, and with ErrNotFound if
// there is no match to go on with.
func (s *Store) take(key string, l *lease) (store.Orphan, error) {
	s.adopting <- struct{}{}
	defer func() { <-s.adopting }()
	ctx, cancel := context.WithTimeout(s.ctx, adoptWithin)
	defer cancel()
	revision, err := s.kv.Update(ctx, key, leaseFor(s.id, l.Spec), l.revision)
	if err != nil {
		return store.Orphan{}, exists(err)
	}
	mark, err := s.crashMark(ctx, l.Spec.ID)
	if err != nil {
		return store.Orphan{}, err
	}
	for {
		t := s.tape(l.Spec)
		file, r, err := t.recover(ctx)
		switch {
		case errors.Is(err, errNoJournal):
			return store.Orphan{}, s.dropLease(ctx, l.Spec, revision)
		case errors.Is(err, store.ErrDamaged):
			return s.endDamaged(ctx, t, file, r, revision, err)
		case err != nil:
			return store.Orphan{}, err
		}
		t.useNewestSnapshot(ctx, r)
		saved, fork := store.Resume(r)
		if err := t.append(ctx, fork); err == nil {
			return store.Orphan{Spec: r.Spec, Saved: saved, Journal: s.open(t, revision, r, len(saved.Forks)), Mark: mark}, nil
		} else if !errors.Is(err, errOvertaken) {
			return store.Orphan{}, err
		}
		// The last owner is still writing, or else a newer one is.
		if e, err := s.kv.Get(ctx, key); err != nil || e.Revision() != revision {
			return store.Orphan{}, store.ErrExists
		}
	}
}

func (s *Store) crashMark(ctx context.Context, id string) (mark store.CrashMark, _ error) {
	e, err := s.kv.Get(ctx, crashKeys+token(id))
	if err == nil {
		_ = json.Unmarshal(e.Value(), &mark) // anything else is no mark
	} else if !errors.Is(err, jetstream.ErrKeyNotFound) {
		return mark, err
	}
	return mark, nil
}

// endDamaged aborts a match whose journal cannot be read to its end, unless it has an
// outcome. Going on from before the damage would change ticks that players saw as final.
// file and r hold what can be read, which becomes the replay.
func (s *Store) endDamaged(ctx context.Context, t *tape, file []byte, r *record.Recovery, lease uint64, damage error) (store.Orphan, error) {
	s.log.Error("a journal is damaged, so its match cannot go on", "match", t.spec.ID, "error", damage)
	if r == nil {
		r = new(record.Recovery)
	}
	aborted := match.Outcome{Ending: match.Aborted, Tick: r.End.Final, Reason: "the match could not be resumed: " + damage.Error()}
	e, err := s.finish(ctx, t.spec.ID, *cmp.Or(r.Ending, &record.Ending{Outcome: aborted, Ended: time.Now().UTC()}))
	if err != nil {
		return store.Orphan{}, err
	}
	if file == nil {
		(*record.Buffer)(&file).Header(record.Header{Spec: e.Spec, Created: e.Created})
	}
	r.Ending = e.Ending()
	saved, _ := store.Resume(r)
	return store.Orphan{Spec: e.Spec, Saved: saved}, s.archive(ctx, t, file, r, lease)
}

// dropLease clears up after a node that died while it made a match, or just after
// it stored the replay.
func (s *Store) dropLease(ctx context.Context, spec match.Spec, revision uint64) error {
	e, err := s.Get(ctx, spec.ID)
	if err == nil && e.Outcome == nil && e.Spec.Instance == spec.Instance {
		err = s.kv.Delete(ctx, entryKeys+token(spec.ID))
	}
	if err == nil || errors.Is(err, store.ErrNotFound) {
		err = s.kv.Delete(ctx, leaseKeys+token(spec.ID), jetstream.LastRevision(revision))
	}
	if err != nil {
		return fmt.Errorf("clearing the lease of a match with no journal: %w", err)
	}
	return store.ErrNotFound
}

func (s *Store) fenceAll(why string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.held {
		if j != nil {
			j.fence(why)
		}
	}
}
