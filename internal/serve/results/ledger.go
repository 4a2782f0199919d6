// Package results keeps how matches ended, and tells the backend of each one.
package results

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
)

// A Ledger is the part of a [store.Store] that only looks back.
type Ledger interface {
	Get(ctx context.Context, id string) (store.Entry, error)
	List(ctx context.Context, after string, limit int) ([]store.Entry, error)
	Replay(ctx context.Context, id string, w io.Writer) error
	Unreported(ctx context.Context) ([]string, error)
	Reported(ctx context.Context, id string) error
}

// ErrNoReplays is what a Memory answers to Replay.
var ErrNoReplays = errors.New("this server records no replays: start it with --data or --nats")

// capacity is the number of matches that a Memory holds. The oldest makes way.
const capacity = 1000

// Memory is the ledger of a server with no store. It holds only matches that
// have ended. The zero value is ready, and safe for concurrent use.
type Memory struct {
	mu    sync.Mutex
	lines []line // oldest first
}

type line struct {
	store.Entry
	reported bool
}

// Add records the end of a match, in place of any that had its ID.
func (m *Memory) Add(spec match.Spec, outcome match.Outcome, at time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := m.index(spec.ID); i >= 0 {
		m.lines = slices.Delete(m.lines, i, i+1)
	} else if len(m.lines) == capacity {
		m.lines = slices.Delete(m.lines, 0, 1)
	}
	m.lines = append(m.lines, line{Entry: store.Entry{Spec: spec, Outcome: &outcome, Ended: at}})
}

func (m *Memory) index(id string) int {
	return slices.IndexFunc(m.lines, func(l line) bool { return l.Spec.ID == id })
}

// Get returns a match, or store.ErrNotFound.
func (m *Memory) Get(_ context.Context, id string) (store.Entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := m.index(id); i >= 0 {
		return m.lines[i].Entry, nil
	}
	return store.Entry{}, store.ErrNotFound
}

// List returns up to limit matches whose IDs come after one, in order.
func (m *Memory) List(_ context.Context, after string, limit int) (entries []store.Entry, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, l := range m.lines {
		if l.Spec.ID > after {
			entries = append(entries, l.Entry)
		}
	}
	slices.SortFunc(entries, func(a, b store.Entry) int { return strings.Compare(a.Spec.ID, b.Spec.ID) })
	return entries[:min(len(entries), limit)], nil
}

// Replay returns ErrNoReplays.
func (m *Memory) Replay(context.Context, string, io.Writer) error { return ErrNoReplays }

// Unreported returns the IDs for which Reported has not been called.
func (m *Memory) Unreported(context.Context) (ids []string, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, l := range m.lines {
		if !l.reported {
			ids = append(ids, l.Spec.ID)
		}
	}
	return ids, nil
}

// Reported notes that the backend knows how a match ended.
func (m *Memory) Reported(_ context.Context, id string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := m.index(id); i >= 0 {
		m.lines[i].reported = true
	}
	return nil
}
