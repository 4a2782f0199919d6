package host_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/serve/store"
	"github.com/instep/instep/internal/serve/transport"
)

func disk(t *testing.T, dir string) store.Store {
	s := must(store.OpenDisk(dir, slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { s.Close() })
	return s
}

func TestMatchesOutliveTheirHost(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := disk(t, dir)
	old := start(t, host.Config{Store: s})
	relayed, refereed := old.fill(old.create(spec("relayed", match.Off, 150))), old.fill(old.create(spec("refereed", match.Live, 150)))
	unused := old.ticket(old.create(spec("waiting", match.Off, 0)), "p")
	old.reach(20, relayed[0], refereed[0])
	if err := old.Close(); err != nil {
		t.Fatal(err)
	}
	s.Close()

	s = disk(t, dir)
	r := start(t, host.Config{Store: s, Port: must(transport.Listen(old.addr))})
	if err := r.udp().shake(unused); err != link.Busy {
		t.Errorf("an old ticket before Resume: %v", err)
	}
	if err := r.Resume(t.Context()); err != nil {
		t.Fatal(err)
	}
	must(r.Await(t.Context(), "waiting"))
	if err := r.udp().shake(unused); err != nil {
		t.Errorf("an old ticket after Resume: %v", err)
	}
	r.agree("relayed", relayed...)
	r.agree("refereed", refereed...)
	if e, err := s.Get(t.Context(), "relayed"); err != nil || e.Outcome == nil {
		t.Errorf("the outcome was told before it was stored: %+v, %v", e, err)
	}
	eventually(t, "the match has closed", func() bool { return r.Match("relayed") == nil })
	if _, err := r.Create(t.Context(), spec("relayed", match.Off, 0)); err != host.ErrExists {
		t.Errorf("the ID of a stored match: %v", err)
	}
}

// A faultyStore has one journal, which another server can take, and whose disk can stall.
type faultyStore struct {
	store.Store
	journal faultyJournal
}

type faultyJournal struct {
	store.Journal
	notify         func()
	fenced, closed atomic.Bool
	stall          atomic.Int64 // of the next Commit
}

func (s *faultyStore) Create(ctx context.Context, spec match.Spec) (_ store.Journal, err error) {
	s.journal.Journal, err = s.Store.Create(ctx, spec)
	return &s.journal, err
}

func (j *faultyJournal) Notify(f func()) { j.notify = f; j.Journal.Notify(f) }

func (j *faultyJournal) Commit() {
	time.Sleep(time.Duration(j.stall.Swap(0)))
	j.Journal.Commit()
}

func (j *faultyJournal) Err() error {
	if j.fenced.Load() {
		return store.ErrFenced
	}
	return nil
}

func (j *faultyJournal) Close(ctx context.Context) error {
	defer j.closed.Store(true)
	return j.Journal.Close(ctx)
}

func TestAFencedMatchIsLetGoWithoutAnOutcome(t *testing.T) {
	t.Parallel()
	s := &faultyStore{Store: disk(t, t.TempDir())}
	r := start(t, host.Config{Store: s, Clustered: true})
	m := r.create(spec("m", match.Off, 120))
	clients := r.fill(m)
	r.reach(10, clients...)
	s.journal.fenced.Store(true)
	s.journal.notify()
	eventually(t, "the journal is closed", s.journal.closed.Load)
	if r.Match("m") != nil || m.Status().Outcome != nil || r.Stats().LostMatches != 1 {
		t.Errorf("status %+v, stats %+v", m.Status(), r.Stats())
	}

	// The clients are kept waiting, so it can even come back here.
	if err := r.Resume(t.Context()); err != nil {
		t.Fatal(err)
	}
	r.agree("m", clients...)
}

func TestAStalledDiskIsNotBlamedOnTheGame(t *testing.T) {
	t.Parallel()
	s := &faultyStore{Store: disk(t, t.TempDir())}
	r := start(t, host.Config{Store: s, StepLimit: time.Second})
	clients := r.fill(r.create(spec("m", match.Live, 40)))
	r.reach(5, clients...)
	s.journal.stall.Store(int64(1500 * time.Millisecond))
	r.agree("m", clients...)
}
