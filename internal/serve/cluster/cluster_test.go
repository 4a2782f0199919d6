package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/serve/cluster/natstest"
	"github.com/instep/instep/internal/serve/store"
	. "github.com/instep/instep/internal/serve/store/storetest"
)

func node(t *testing.T, url string) *Store { return open(t, Config{URL: url}) }

func open(t testing.TB, c Config) *Store {
	t.Helper()
	s, err := Open(t.Context(), c)
	Check(t, err)
	t.Cleanup(func() { s.Close() })
	s.Announce(func() Node { return Node{URL: "http://" + s.Self()} })
	return s
}

func TestStore(t *testing.T) {
	t.Parallel()
	Run(t, func(t *testing.T) func() store.Store {
		url := natstest.Start(t, 1).URL
		return func() store.Store { return node(t, url) }
	})
}

// A wire is a way to NATS that can lose what goes in either direction.
type wire struct {
	url        string
	deaf, mute atomic.Bool
}

func newWire(t *testing.T, to string) *wire {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	t.Cleanup(func() { l.Close() })
	w := &wire{url: "nats://" + l.Addr().String()}
	pass := func(dst, src net.Conn, lost *atomic.Bool) {
		defer dst.Close()
		for b, broken := make([]byte, 64<<10), false; ; {
			n, err := src.Read(b)
			if err != nil || broken && !lost.Load() {
				return
			} else {
				broken = lost.Load()
				if !broken {
					_, _ = dst.Write(b[:n])
				}
			}
		}
	}
	go func() {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			if far, err := net.Dial("tcp", strings.TrimPrefix(to, "nats://")); err == nil {
				go pass(far, near, &w.mute)
				go pass(near, far, &w.deaf)
			}
		}
	}()
	return w
}

func (w *wire) cut(on bool) { w.deaf.Store(on); w.mute.Store(on) }

func TestHandOver(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, 1).URL
	a, b := node(t, url), node(t, url)
	m, adopted := Create(t, a, "m"), Adopt(t, b)
	m.Save(10)
	owner := func(want *Store) {
		Eventually(t, "b knows the owner", func() bool { n, _ := b.Owner(t.Context(), "m"); return n.URL == "http://"+want.Self() })
	}
	owner(a)
	Check(t, a.Drain(t.Context()))
	m.Play(10)
	Check(t, m.Close(t.Context()))
	o := adopted()
	if !bytes.Equal(o.Saved.Log, m.Bytes()) {
		t.Error("the new owner lacks the last ticks")
	}
	owner(b)
	Resume(t, o).End()
	Eventually(t, "the match has no owner", func() bool { _, err := b.Owner(t.Context(), "m"); return err == store.ErrNotFound })
	if info, err := b.journals.Info(t.Context()); err != nil || info.State.Msgs != 0 {
		t.Errorf("a finished match leaves messages in the stream: %v", err)
	}
}

func TestANodeThatIsCutOffLosesItsMatches(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, 1).URL
	w := newWire(t, url)
	a, b := node(t, w.url), node(t, url)
	stale, idle, adopted := Create(t, a, "busy"), Create(t, a, "idle"), Adopt(t, b)
	stale.Save(10)
	idle.Save(1)
	written := stale.Written()
	w.cut(true)
	stale.Play(10)
	orphans := map[string]store.Orphan{}
	for range 2 {
		o := adopted()
		orphans[o.Spec.ID] = o
	}
	m := Resume(t, orphans["busy"])
	m.Save(30)
	Eventually(t, "the old owner lets go", func() bool {
		return errors.Is(stale.Err(), store.ErrFenced) && errors.Is(idle.Err(), store.ErrFenced) && a.Health() != nil
	})
	w.cut(false)
	Eventually(t, "the old owner is back", func() bool { return a.Health() == nil && len(b.Nodes()) == 2 })
	stale.End()
	m.End()
	if stale.Written() != written || !bytes.Equal(Replay(t, a, "busy").Log, m.Bytes()) {
		t.Error("the match has two histories")
	}
}

// Leases play no part here: the stream alone refuses the stale writer.
func TestOnlyOneWriterCanFollowAPiece(t *testing.T) {
	t.Parallel()
	s := node(t, natstest.Start(t, 1).URL)
	m := Create(t, s, "m")
	m.Save(10)
	old := m.Journal.(*journal).tape
	rival := s.tape(old.spec)
	_, r, err := rival.recover(t.Context())
	Check(t, err)
	_, fork := store.Resume(r)
	Check(t, rival.append(t.Context(), fork))
	written := m.Written()
	m.Play(1)
	if err := m.Sync(t.Context()); !errors.Is(err, store.ErrFenced) || m.Written() != written {
		t.Errorf("the stale owner wrote: %v", err)
	}
	Check(t, rival.purge(t.Context()))
	if err := rival.append(t.Context(), fork); err != errOvertaken {
		t.Errorf("writing to a finished match: %v", err)
	}
}

func TestALostAckWritesNothingTwice(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, 1).URL
	w := newWire(t, url)
	a, b := node(t, w.url), node(t, url)
	tape := a.tape(Spec("m"))
	var file record.Buffer
	file.Header(record.Header{Spec: tape.spec})
	w.deaf.Store(true)
	if err := tape.try(t.Context(), "0 w", file); err == nil {
		t.Fatal("an ack came through a cut wire")
	}
	w.deaf.Store(false)
	Eventually(t, "the second try succeeds", func() bool { return tape.try(t.Context(), "0 w", file) == nil })
	if info, err := b.journals.Info(t.Context()); err != nil || info.State.Msgs != 1 || info.State.LastSeq != tape.last {
		t.Errorf("%+v, %v", info.State, err)
	}
}

func TestAWriterThatDiesInsideAGroupLeavesNoTrace(t *testing.T) {
	t.Parallel()
	s := node(t, natstest.Start(t, 1).URL)
	m := Create(t, s, "m")
	m.Save(10)
	var group record.Buffer
	group.Log(m.Bytes())
	Check(t, m.Journal.(*journal).tape.publish(t.Context(), group[:20]))
	Check(t, m.Close(t.Context()))
	m = Resume(t, Adopt(t, s)())
	m.Save(10)
	m.End()
	if f := Replay(t, s, "m"); f.Last != 20 || !bytes.Equal(f.Log, m.Bytes()) {
		t.Errorf("the replay has %d ticks", f.Last)
	}
}

func TestBatchesStandInForOldPieces(t *testing.T) {
	t.Parallel()
	s := node(t, natstest.Start(t, 1).URL)
	m := Create(t, s, "m")
	for range batchEach + 10 {
		m.Save(1)
	}
	pieces := m.Journal.(*journal).tape.pieces
	Check(t, s.journals.Purge(t.Context(), jetstream.WithPurgeSubject(pieces), jetstream.WithPurgeKeep(20)))
	if !bytes.Equal(Replay(t, s, "m").Log, m.Bytes()) {
		t.Error("the log differs")
	}
	Check(t, s.journals.Purge(t.Context(), jetstream.WithPurgeSubject(pieces), jetstream.WithPurgeKeep(5)))
	if err := s.Replay(t.Context(), "m", io.Discard); err == nil || !strings.Contains(err.Error(), "gap") {
		t.Errorf("with pieces missing: %v", err)
	}
}

// survive stops one NATS server under a match, and returns once play has gone on.
func survive(t *testing.T, s *Store, m *Match, adopted func() store.Orphan, outage func()) *Match {
	m.Save(10)
	outage()
	for m.Play(1); m.Sync(t.Context()) != nil; m.Play(1) {
		seen := bytes.Clone(m.Bytes()[:m.Written()])
		Check(t, m.Close(t.Context()))
		m = Resume(t, adopted())
		if !bytes.HasPrefix(m.Bytes(), seen) {
			t.Fatal("final ticks were lost")
		}
	}
	Eventually(t, "the node is healthy", func() bool { return s.Health() == nil })
	return m
}

func TestMatchesWaitOutAnOutage(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t, 1)
	s := node(t, nats.URL)
	m := Create(t, s, "m")
	m = survive(t, s, m, Adopt(t, s), func() {
		nats.Stop(0)
		written := m.Written()
		m.Play(5)
		Eventually(t, "the node lets go", func() bool { return m.Err() != nil })
		if _, err := s.Create(t.Context(), Spec("new")); err == nil || m.Written() != written {
			t.Error("something was written with NATS down")
		}
		nats.Restart(0)
	})
	m.End()
	if !bytes.Equal(Replay(t, s, "m").Log, m.Bytes()) {
		t.Error("the log differs")
	}
}

func TestMatchesOutliveEachNATSServer(t *testing.T) {
	if os.Getenv("INSTEP_LONG") == "" {
		t.Skip("set INSTEP_LONG=1: it waits for elections")
	}
	nats := natstest.Start(t, 3)
	s := node(t, nats.URL)
	m, adopted := Create(t, s, "m"), Adopt(t, s)
	for i := range 3 {
		m = survive(t, s, m, adopted, func() { nats.Stop(i) })
		nats.Restart(i)
		Eventually(t, "the server has caught up", func() bool {
			info, err := s.journals.Info(t.Context())
			return err == nil && strings.Count(fmt.Sprint(info.Cluster.Replicas[0].Current, info.Cluster.Replicas[1].Current), "true") == 2
		})
	}
	if !bytes.Equal(Replay(t, s, "m").Log, m.Bytes()) {
		t.Error("the log differs")
	}
}

func TestOpenSaysWhatIsWrongWithoutThePassword(t *testing.T) {
	_, err := Open(t.Context(), Config{URL: fmt.Sprintf("nats://me:hunter2@127.0.0.1:%d", natstest.FreePort(t))})
	if err == nil || !strings.Contains(err.Error(), "cannot connect to NATS") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
