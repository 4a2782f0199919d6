package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/btree"
	"github.com/nats-io/nats.go/jetstream"
)

// markerLife is how long the marker of a deleted key is kept, for every watch to see it.
const markerLife = 30 * time.Minute

// An index holds the IDs of all stored matches in order, which NATS cannot list. Each node
// reads the bucket once in the background, and then follows its changes.
type index struct {
	mu       sync.Mutex
	matches  *btree.BTreeG[indexed]
	revision uint64    // of the last change that it has seen
	changed  time.Time // when it saw that
	loaded   bool      // it has seen all that the bucket held at the start
}

type indexed struct {
	id       string
	revision uint64
}

func newIndex() *index {
	return &index{matches: btree.NewG(32, func(a, b indexed) bool { return a.id < b.id })}
}

// apply takes a change from a watch, or nil for the end of the keys that there were.
func (x *index) apply(e jetstream.KeyValueEntry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.changed = time.Now()
	if e == nil {
		x.loaded = true
		return
	}
	x.revision = e.Revision()
	name, isEntry := strings.CutPrefix(e.Key(), entryKeys)
	switch id, ok := idOf(name); {
	case !isEntry || !ok:
	case e.Operation() == jetstream.KeyValuePut:
		x.matches.ReplaceOrInsert(indexed{id, e.Revision()})
	default:
		x.matches.Delete(indexed{id: id})
	}
}

// progress returns the last revision seen and when, and whether the first reading is done.
func (x *index) progress() (revision uint64, changed time.Time, loaded bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.revision, x.changed, x.loaded
}

// after returns the first match whose ID comes after one.
func (x *index) after(id string) (next indexed, ok bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.matches.AscendGreaterOrEqual(indexed{id: id + "\x00"}, func(first indexed) bool {
		next, ok = first, true
		return false
	})
	return next, ok
}

// all returns every match, without holding up the watch.
func (x *index) all() []indexed {
	x.mu.Lock()
	matches := x.matches.Clone() // which shares its nodes
	x.mu.Unlock()
	all := make([]indexed, 0, matches.Len())
	matches.Ascend(func(m indexed) bool {
		all = append(all, m)
		return true
	})
	return all
}

// newestFirst returns the IDs in the order of their last change.
func (x *index) newestFirst() (ids []string) {
	all := x.all()
	slices.SortFunc(all, func(a, b indexed) int { return cmp.Compare(b.revision, a.revision) })
	for _, m := range all {
		ids = append(ids, m.id)
	}
	return ids
}

// remove takes out a match that has been purged, unless its ID has been used again.
func (x *index) remove(m indexed) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if held, ok := x.matches.Get(m); ok && held.revision <= m.revision {
		x.matches.Delete(m)
	}
}

// removeBefore takes out the matches that were last written before a revision, except some.
// That is how a node learns of what others have purged.
func (x *index) removeBefore(revision uint64, except map[string]bool) {
	for _, m := range x.all() {
		if m.revision < revision && !except[m.id] {
			x.remove(m)
		}
	}
}

// A marker is what a deleted key leaves in the bucket.
type marker struct {
	key      string
	revision uint64
	at       time.Time
}

// followIndex keeps the index up to date, and purges old markers.
func (s *Store) followIndex() {
	markers := make(chan marker)
	s.work.Go(func() { s.sweep(markers) })
	for ok := true; ok; ok = pause(s.ctx, retryEvery) {
		ctx, cancel := context.WithCancel(s.ctx)
		revision, _, _ := s.index.progress()
		w, err := s.kv.WatchAll(ctx, jetstream.MetaOnly(), jetstream.IncludeHistory(), jetstream.ResumeFromRevision(revision+1))
		if err == nil {
			s.readIndex(w.Updates(), markers)
			go drain(w.Updates())
		}
		cancel()
	}
}

// readIndex reads a watch until it falls silent, which with the heartbeats means that it is broken.
func (s *Store) readIndex(updates <-chan jetstream.KeyValueEntry, markers chan<- marker) {
	for silence := time.NewTimer(silenceLimit); ; silence.Reset(silenceLimit) {
		select {
		case <-s.ctx.Done():
			return
		case <-silence.C:
			return
		case e, open := <-updates:
			if !open {
				return
			}
			s.index.apply(e)
			if e == nil || e.Operation() == jetstream.KeyValuePut {
				continue
			}
			select {
			case markers <- marker{e.Key(), e.Revision(), e.Created()}:
			case <-s.ctx.Done():
			}
		}
	}
}

// sweep purges markers once they are old. It does one at a time, so a backlog is no burden.
func (s *Store) sweep(markers <-chan marker) {
	var queue []marker
	var purged chan struct{} // nil unless a purge is under way
	for check := time.NewTicker(markerLife / 10); ; {
		if purged == nil && len(queue) > 0 && time.Since(queue[0].at) > markerLife {
			oldest, done := queue[0], make(chan struct{})
			queue, purged = queue[1:], done
			s.work.Go(func() {
				defer close(done)
				_ = s.purge(s.ctx, oldest.key, oldest.revision) // or else the next node to start does it
			})
		}
		select {
		case <-s.ctx.Done():
			return
		case m := <-markers:
			queue = append(queue, m)
		case <-purged:
			purged = nil
		case <-check.C:
		}
	}
}

// awaitIndex waits until the index has all that was written before the call.
func (s *Store) awaitIndex(ctx context.Context) error {
	info, err := s.state(ctx, s.kvData)
	if err != nil {
		return err
	}
	for began := time.Now(); ; {
		revision, changed, loaded := s.index.progress()
		// The last revision may have been purged, and in a full JetStream none follows it.
		idle := loaded && time.Since(began) > 2*beatEvery && time.Since(changed) > 2*beatEvery && s.Health() != nil
		if revision >= info.State.LastSeq || idle {
			return nil
		}
		if !pause(ctx, time.Millisecond) {
			return fmt.Errorf("the stored matches are still being indexed: %w", ctx.Err())
		}
	}
}

// drain lets a watch that has been stopped finish sending.
func drain(updates <-chan jetstream.KeyValueEntry) {
	for range updates {
	}
}
