package storetest

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
)

// A server is one process after another on the same storage.
type server struct {
	store.Store
	open func() store.Store
}

// crash drops the store with its journals still open, and opens it again.
func (s *server) crash() {
	s.Close()
	s.Store = s.open()
}

// Run tests a kind of store. fresh makes empty storage, and returns what opens it.
func Run(t *testing.T, fresh func(*testing.T) (open func() store.Store)) {
	for name, test := range map[string]func(*testing.T, *server){
		"a crash loses nothing that was written":     crashes,
		"the newest snapshot is the base":            snapshots,
		"an outcome outlives its server":             outcomes,
		"any ID is listed in order":                  listing,
		"a resume has a recent snapshot at any size": recentSnapshots,
		"a crash mark outlives its server":           crashMarks,
		"retention":                                  retention,
		"groups and states may be large":             large,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &server{open: fresh(t)}
			s.Store = s.open()
			defer func() { s.Close() }()
			test(t, s)
		})
	}
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.200v, want %.200v", what, got, want)
	}
}

func crashes(t *testing.T, s *server) {
	secret, m := s.Secret(), Create(t, s, "m")
	holder := match.Holder{Seat: 1, Player: instep.Player{ID: "ann"}, Oldest: 1, Newest: 2}
	m.Holder(match.Holder{Seat: 1, Player: instep.Player{ID: "bob"}})
	m.Holder(holder)
	for i, forks := 0, []instep.Tick(nil); i < 3; i++ {
		for range 300 {
			m.Save(1)
		}
		s.crash()
		o := Adopt(t, s)()
		forks = append(forks, m.Writer.Final())
		same(t, "log", o.Saved.Log, m.Bytes())
		same(t, "forks", o.Saved.Forks, forks)
		same(t, "holders", o.Saved.Holders, []match.Holder{holder})
		same(t, "options", string(o.Spec.Options), "options")
		same(t, "written", o.Journal.Written(), uint64(len(m.Bytes())))
		m = Resume(t, o)
	}
	same(t, "secret", s.Secret(), secret)
	if f := Replay(t, s, "m"); f.Whole || f.Last != 900 {
		t.Errorf("the replay of a running match: whole %v, last tick %d", f.Whole, f.Last)
	}
	m.End()
	f := Replay(t, s, "m")
	same(t, "whole", f.Whole, true)
	same(t, "replayed log", f.Log, m.Bytes())
}

func snapshots(t *testing.T, s *server) {
	m := Create(t, s, "m")
	var newest match.Snapshot
	for i := range 3 {
		m.Save(600)
		m.Checksum(m.Writer.Final(), 7)
		Eventually(t, "the snapshot is stored", func() bool {
			newest = m.Snap([]byte{1, byte(i)})
			Check(t, m.Sync(t.Context()))
			return len(Replay(t, s, "m").SeekPoints) == i+1
		})
	}
	m.Save(700)
	Check(t, m.Close(t.Context()))
	o := Adopt(t, s)()
	same(t, "base", o.Saved.Base, newest)
	same(t, "log", o.Saved.Log, m.Bytes()[newest.Key.Offset:])
	Resume(t, o).End()
	f := Replay(t, s, "m")
	same(t, "seek points and checksums", []int{len(f.SeekPoints), len(f.Checksums)}, []int{3, 3})
}

func recentSnapshots(t *testing.T, s *server) {
	m := Create(t, s, "m")
	state := bytes.Repeat([]byte{1}, 2<<20) // too large to keep as a seek point so soon
	Eventually(t, "the snapshot is the base of a resume", func() bool {
		m.Save(1)
		m.Snap(state)
		m.Save(1)
		time.Sleep(50 * time.Millisecond) // it is stored in the background, and given up at Close
		Check(t, m.Close(t.Context()))
		s.crash()
		o := Adopt(t, s)()
		m = Resume(t, o)
		return o.Saved.Base.Tick == o.Final()-1 && bytes.Equal(o.Saved.Base.Packed, state)
	})
	m.End()
}

func crashMarks(t *testing.T, s *server) {
	j := Create(t, s, "m").Journal
	for _, mark := range []store.CrashMark{{From: 3, To: 9, Deaths: 1}, {}} {
		Check(t, j.Mark(t.Context(), mark))
		s.crash()
		o := Adopt(t, s)()
		same(t, "mark", o.Mark, mark)
		j = o.Journal
	}
}

func outcomes(t *testing.T, s *server) {
	unreported := func(want ...string) {
		t.Helper()
		ids, err := s.Unreported(t.Context())
		Check(t, err)
		same(t, "unreported", ids, want)
	}
	m, outcome := Create(t, s, "m"), match.Outcome{Ending: match.Aborted, Tick: 5, Reason: "why"}
	m.Save(9)
	unreported()
	m.Outcome(outcome)
	m.Outcome(match.Outcome{Ending: match.Abandoned})
	Check(t, m.Sync(t.Context()))
	unreported("m")
	same(t, "last tick", Replay(t, s, "m").Last, instep.Tick(5))

	s.crash()
	o := Adopt(t, s)()
	same(t, "saved outcome", o.Saved.Outcome, &outcome)
	Check(t, o.Journal.Close(t.Context()))
	s.crash()
	e, err := s.Get(t.Context(), "m")
	Check(t, err)
	same(t, "outcome", e.Outcome, &outcome)
	unreported("m")
	Check(t, s.Reported(t.Context(), "m"))
	s.crash()
	unreported()
	if _, err := s.Create(t.Context(), Spec("m")); !errors.Is(err, store.ErrExists) {
		t.Errorf("making a finished match again: %v", err)
	}
}

func listing(t *testing.T, s *server) {
	ids := []string{"a", "A", "../../a", "/", ".", "..", "a.b", "a b", "*", ">", "nul", "ünï", `a\b`, strings.Repeat("É", match.MaxName/2)}
	for i, id := range ids {
		if m := Create(t, s, id); i%2 == 0 {
			m.End()
		}
		if _, err := s.Create(t.Context(), Spec(id)); !errors.Is(err, store.ErrExists) {
			t.Errorf("making %q again: %v", id, err)
		}
	}
	s.crash()
	var listed []string
	for after, more := "", true; more; {
		page, err := s.List(t.Context(), after, 4)
		Check(t, err)
		for _, e := range page {
			listed, after = append(listed, e.Spec.ID), e.Spec.ID
			same(t, "the replay's match", Replay(t, s, after).Spec, e.Spec)
			same(t, after+" is over", e.Outcome != nil, slices.Index(ids, after)%2 == 0)
		}
		more = len(page) == 4
	}
	same(t, "listed", listed, slices.Sorted(slices.Values(ids)))
	for _, id := range []string{"b", ""} {
		if _, err := s.Get(t.Context(), id); !errors.Is(err, store.ErrNotFound) || !errors.Is(s.Replay(t.Context(), id, io.Discard), store.ErrNotFound) {
			t.Errorf("the unknown match %q: %v", id, err)
		}
	}
}

func retention(t *testing.T, s *server) {
	prune := func(before time.Time, want ...string) {
		t.Helper()
		Check(t, s.Prune(t.Context(), before))
		entries, err := s.List(t.Context(), "", 10)
		Check(t, err)
		var ids []string
		for _, e := range entries {
			ids = append(ids, e.Spec.ID)
		}
		same(t, "kept", ids, want)
	}
	Create(t, s, "done").End()
	Create(t, s, "owed").End()
	Create(t, s, "running").Save(3)
	Check(t, s.Reported(t.Context(), "done"))
	if where, err := s.SaveBundle(t.Context(), Spec("done"), match.Evidence{}); err != nil || !strings.Contains(where, "done.tick0.seat0") {
		t.Errorf("bundle at %q: %v", where, err)
	}
	prune(time.Now().Add(-time.Hour), "done", "owed", "running")
	prune(time.Now().Add(time.Hour), "owed", "running")
	Create(t, s, "done").End() // its ID is free again

	s.crash()
	Check(t, s.Adopt(t.Context(), func(match.Spec) bool { return false }, func(store.Orphan) { t.Error("adopted a match that it cannot run") }))
	Eventually(t, "a match that nobody can run is aborted", func() bool {
		Check(t, s.Prune(t.Context(), time.Now().Add(time.Hour)))
		e, err := s.Get(t.Context(), "running")
		Check(t, err)
		return e.Outcome != nil && e.Outcome.Ending == match.Aborted && e.Outcome.Tick == 3
	})
}

func large(t *testing.T, s *server) {
	m := Create(t, s, "m")
	m.InputSize = 1000
	woken := make(chan struct{}, 1)
	m.Notify(func() {
		select {
		case woken <- struct{}{}:
		default:
		}
	})
	for m.Play(3000); m.Written() == 0; {
		<-woken
	}
	state := bytes.Repeat([]byte{1}, 1500<<10)
	Eventually(t, "the snapshot is stored", func() bool {
		m.Snap(state)
		Check(t, m.Sync(t.Context()))
		return len(Replay(t, s, "m").SeekPoints) == 1
	})
	m.End()
	f := Replay(t, s, "m")
	same(t, "the log and state survive", bytes.Equal(f.Log, m.Bytes()) && bytes.Equal(f.SeekPoints[0].Packed, state), true)
}
