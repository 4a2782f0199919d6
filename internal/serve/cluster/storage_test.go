package cluster

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/cluster/natstest"
	"github.com/instep/instep/internal/serve/store"
	. "github.com/instep/instep/internal/serve/store/storetest"
)

const smallStorage = 4 << 20

func small(o *server.Options) { o.JetStreamMaxStore, o.JetStreamMaxMemory = smallStorage, 1<<20 }

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// playLarge plays a match whose replay has about 200 KB.
func playLarge(t *testing.T, s *Store, id string) {
	m := Create(t, s, id)
	m.InputSize = 1000
	m.Save(200)
	m.End()
	Check(t, s.Reported(t.Context(), id))
}

func TestReplaysNeverStopPlay(t *testing.T) {
	t.Parallel()
	for _, evict := range []bool{false, true} {
		var log logBuffer
		s := open(t, Config{URL: natstest.Start(t, 1, small).URL, EvictReplays: evict, Log: slog.New(slog.NewTextHandler(&log, nil))})
		const matches = 25 // more than JetStream could hold
		for i := range matches {
			playLarge(t, s, fmt.Sprint("m", i))
		}
		kept, lost := "m0", fmt.Sprint("m", matches-1)
		if evict {
			kept, lost = lost, kept
		}
		e, err := s.Get(t.Context(), lost)
		if !Replay(t, s, kept).Whole || err != nil || e.Outcome == nil || !errors.Is(s.Replay(t.Context(), lost, io.Discard), store.ErrNoReplay) {
			t.Errorf("evicting: %v: %s should have lost only its replay, and has %+v, %v", evict, lost, e.Outcome, err)
		}
		if u := s.Usage(); s.Health() != nil || u.Dropped == 0 || u.Quota > smallStorage/2 || u.Quota < smallStorage*3/8 {
			t.Errorf("evicting: %v: health %v, usage %+v", evict, s.Health(), u)
		}
		warned, dropped := strings.Index(log.String(), "near their quota"), strings.Index(log.String(), "replay is not kept")
		if !evict && (warned < 0 || warned > dropped) {
			t.Errorf("there was no early warning:\n%s", &log)
		}
	}
}

// The first release had no quota, so a cluster may be full when it is upgraded.
func TestAFullJetStreamIsNamedAndCanBePruned(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, 1, small).URL
	s := open(t, Config{URL: url, ReplayQuota: 1 << 30})
	for i := range 3 {
		playLarge(t, s, fmt.Sprint("m", i))
	}
	filler, err := s.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "OTHER"})
	Check(t, err)
	for size := 256 << 10; size > 0; {
		if _, err := s.js.Publish(t.Context(), filler.CachedInfo().Config.Name, make([]byte, size)); err != nil {
			size /= 2
		}
	}
	s.Close()
	nc, err := nats.Connect(url)
	Check(t, err)
	defer nc.Close()
	for range 5 { // into the room that the node's heartbeat had
		_, _ = nc.Request("OTHER", make([]byte, 50), time.Second)
	}

	s = node(t, url)
	Eventually(t, "it says why it is not ready", func() bool {
		return s.Health() != nil && strings.Contains(s.Health().Error(), "JetStream is full")
	})
	if entries, err := s.List(t.Context(), "", 10); err != nil || len(entries) != 3 {
		t.Errorf("listed %d matches: %v", len(entries), err)
	}
	Check(t, s.Prune(t.Context(), time.Now()))
	Eventually(t, "it is ready again", func() bool { return s.Health() == nil })
	playLarge(t, s, "m0")
}

func TestTheQuotaIsFoundInACluster(t *testing.T) {
	if os.Getenv("INSTEP_LONG") == "" {
		t.Skip("set INSTEP_LONG=1: it waits for elections")
	}
	s := node(t, natstest.Start(t, 3, small).URL)
	Eventually(t, "the quota is known", func() bool { return s.Usage().Quota > 0 })
	if quota, replicas := s.Usage().Quota, s.journals.CachedInfo().Config.Replicas; quota > smallStorage/2 || quota < smallStorage/3 || replicas != 3 {
		t.Errorf("the quota is %d, with %d replicas", quota, replicas)
	}
}

func TestAMatchWithADamagedJournalIsAborted(t *testing.T) {
	t.Parallel()
	s := node(t, natstest.Start(t, 1).URL)
	adopted := Adopt(t, s)
	for id, damage := range map[string]func(*tape) error{
		"a bad record": func(j *tape) error { return j.publish(t.Context(), []byte("not a record at all")) },
		"a lost start": func(j *tape) error {
			return s.journals.Purge(t.Context(), jetstream.WithPurgeSubject(j.pieces), jetstream.WithPurgeKeep(1))
		},
		"a stray message": func(j *tape) error {
			_, err := s.js.Publish(t.Context(), j.pieces, []byte("hello"))
			return err
		},
	} {
		m := Create(t, s, id)
		m.Save(10)
		m.Save(10)
		Check(t, damage(m.Journal.(*journal).tape))
		Check(t, m.Close(t.Context()))
		if o := adopted().Saved.Outcome; o == nil || o.Ending != match.Aborted || !strings.Contains(o.Reason, "damaged") {
			t.Fatalf("%s: the outcome is %+v", id, o)
		}
		if f := Replay(t, s, id); f.Outcome.Ending != match.Aborted || !bytes.HasPrefix(m.Bytes(), f.Log) {
			t.Errorf("%s: the replay has the outcome %+v", id, f.Outcome)
		}
		Eventually(t, "the match has no lease", func() bool { _, err := s.Owner(t.Context(), id); return errors.Is(err, store.ErrNotFound) })
	}
	if ids, err := s.Unreported(t.Context()); err != nil || len(ids) != 3 {
		t.Errorf("the webhook is owed %q: %v", ids, err)
	}
}

func TestADamagedReplayIsNamed(t *testing.T) {
	t.Parallel()
	s := node(t, natstest.Start(t, 1).URL)
	Create(t, s, "m").End()
	object, err := s.objects.GetInfo(t.Context(), replayName("m"))
	Check(t, err)
	Check(t, purgeSubject(t.Context(), s.objectsData, chunkSubjects+object.NUID, 0))
	lostChunk := s.Replay(t.Context(), "m", io.Discard)
	_, err = s.objects.PutBytes(t.Context(), replayName("m"), nil)
	Check(t, err)
	if empty := s.Replay(t.Context(), "m", io.Discard); !errors.Is(lostChunk, store.ErrDamaged) || !errors.Is(empty, store.ErrDamaged) {
		t.Errorf("with a chunk lost: %v; empty: %v", lostChunk, empty)
	}
}

// fill stores finished matches as the first release did, with no node's help.
func fill(t testing.TB, url string, from, to int) {
	nc, err := nats.Connect(url)
	Check(t, err)
	defer nc.Close()
	js, err := jetstream.New(nc, jetstream.WithPublishAsyncMaxPending(1000))
	Check(t, err)
	for i := from; i < to; i++ {
		id := strconv.Itoa(i * 7919 % 1_000_003)
		value, _ := json.Marshal(store.Entry{Spec: Spec(id), Outcome: &match.Outcome{Ending: match.Finished}, Ended: time.Now()})
		_, err := js.PublishAsync(keySubject(entryKeys+token(id)), value, jetstream.WithStallWait(Patience))
		Check(t, err)
	}
	<-js.PublishAsyncComplete()
}

func TestAPageAndAPruneReadOnlyWhatTheyNeed(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, 1).URL
	a := node(t, url)
	fill(t, url, 0, 20)
	old := time.Now()
	fill(t, url, 20, 2000)
	b := node(t, url)
	_, err := b.Recent(t.Context(), 1)
	Check(t, err)

	before := b.conn.Stats().InMsgs
	page, err := b.List(t.Context(), "5", 10)
	Check(t, errors.Join(err, b.Prune(t.Context(), old)))
	if read := b.conn.Stats().InMsgs - before; len(page) != 10 || read > 1000 {
		t.Errorf("a page of %d and a prune of 20 took %d messages", len(page), read)
	}
	Check(t, a.Prune(t.Context(), old))
	if len(a.index.all()) > 1980 || len(b.index.all()) != 1980 {
		t.Errorf("the nodes' indexes hold %d and %d matches", len(a.index.all()), len(b.index.all()))
	}
}

// BenchmarkPage lists one row among few matches and among INSTEP_MATCHES, by default 100,000.
func BenchmarkPage(b *testing.B) {
	most, err := strconv.Atoi(cmp.Or(os.Getenv("INSTEP_MATCHES"), "100000"))
	Check(b, err)
	url := natstest.Start(b, 1).URL
	open(b, Config{URL: url}).Close()
	stored := 0
	for _, matches := range []int{100, most} {
		fill(b, url, stored, matches)
		stored = matches
		began := time.Now()
		s := open(b, Config{URL: url})
		_, err := s.Recent(b.Context(), 1)
		Check(b, err)
		indexed := time.Since(began)
		b.Run(strconv.Itoa(matches), func(b *testing.B) {
			for b.Loop() {
				_, err := s.List(b.Context(), "5", 1)
				Check(b, err)
			}
			b.ReportMetric(indexed.Seconds(), "s-to-index")
		})
		s.Close()
	}
}
