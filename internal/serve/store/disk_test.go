package store_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/serve/store"
	. "github.com/instep/instep/internal/serve/store/storetest"
)

func open(t testing.TB, dir string) *store.Disk {
	t.Helper()
	d, err := store.OpenDisk(dir, nil)
	Check(t, err)
	t.Cleanup(func() { d.Close() })
	return d
}

func TestDisk(t *testing.T) {
	Run(t, func(t *testing.T) func() store.Store {
		dir := t.TempDir()
		return func() store.Store { return open(t, dir) }
	})
}

func TestTwoServersCannotOpenOneFolder(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	if _, err := store.OpenDisk(dir, nil); err == nil || !strings.Contains(err.Error(), "another server") {
		t.Fatalf("got %v", err)
	}
	first.Close()
	open(t, dir)
}

func TestNamesAreSafeAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, id := range []string{"m1", "M1", "m/1", "m_1", "../m1", "..", "", "con", "CON", "a\x00", "é", "è", store.Name("M1"), strings.Repeat("/", 128)} {
		name := store.Name(id)
		if seen[strings.ToLower(name)] || !filepath.IsLocal(name) || strings.ContainsAny(name, "/\\.:\x00") || len(name) > 128 {
			t.Errorf("%q is named %q", id, name)
		}
		seen[strings.ToLower(name)] = true
	}
	if !seen["m1"] {
		t.Error("a plain ID is not its own name")
	}
}

// A power loss leaves a journal short, or with zeros for its last pages.
func TestPowerLossStartsAnEpochBeforeWhatClientsSaw(t *testing.T) {
	for name, lose := range map[string]func(b []byte, keep int) []byte{
		"cut":   func(b []byte, keep int) []byte { return b[:keep+3] },
		"zeros": func(b []byte, keep int) []byte { clear(b[keep+3:]); return b },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			d, path := open(t, dir), filepath.Join(dir, "journals", "m.journal")
			m := Create(t, d, "m")
			m.Save(100)
			kept, _ := os.ReadFile(path)
			m.Save(50)
			m.Snap([]byte{1})
			Check(t, m.Close(t.Context()))
			d.Close()
			all, _ := os.ReadFile(path)
			Check(t, os.WriteFile(path, lose(all, len(kept)), 0o600))

			d = open(t, dir)
			o := Adopt(t, d)()
			if !slices.Equal(o.Saved.Forks, []instep.Tick{100}) || o.Saved.Base.Tick != 0 {
				t.Fatalf("forks %v, base at tick %d", o.Saved.Forks, o.Saved.Base.Tick)
			}
			if _, err := os.Stat(path + ".damaged"); (err == nil) != (name == "zeros") {
				t.Errorf("a copy is kept only of a damaged journal: %v", err)
			}
			m = Resume(t, o)
			m.Save(10)
			m.End()
			if f := Replay(t, d, "m"); !f.Whole || !bytes.Equal(f.Log, m.Bytes()) {
				t.Error("the replay is not of the new history")
			}
		})
	}
}

func TestFilesThatCannotBeReadAreLeftAlone(t *testing.T) {
	dir := t.TempDir()
	open(t, dir).Close()
	newer := filepath.Join(dir, "journals", "m.journal")
	Check(t, os.WriteFile(newer, []byte("INSTEP\n\x09from the future"), 0o600))
	Check(t, os.WriteFile(filepath.Join(dir, "replays", "junk.replay"), []byte("junk"), 0o600))
	var log bytes.Buffer
	d, err := store.OpenDisk(dir, slog.New(slog.NewTextHandler(&log, nil)))
	Check(t, err)
	defer d.Close()
	Create(t, d, "z").End()
	if _, err := d.Create(t.Context(), Spec("m")); err != store.ErrExists || !strings.Contains(log.String(), "format 9") {
		t.Errorf("%v\n%s", err, &log)
	}
	if entries, err := d.List(t.Context(), "", 9); err != nil || len(entries) != 1 {
		t.Errorf("listed %d: %v", len(entries), err)
	}
}

func TestCommitDoesNotAllocate(t *testing.T) {
	m := Create(t, open(t, t.TempDir()), "m")
	defer m.End()
	m.Play(1)
	block := m.Bytes()
	if n := testing.AllocsPerRun(100, func() { m.Log(block); m.Commit() }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkCommit(b *testing.B) {
	m := Create(b, open(b, b.TempDir()), "m")
	m.InputSize = 20
	for b.Loop() {
		m.Play(1)
	}
}

// storeReplays writes finished matches whose IDs are not their file names.
func storeReplays(t testing.TB, dir string, n int) {
	open(t, dir).Close()
	for i := range n {
		var file record.Buffer
		spec := Spec(fmt.Sprint("Match", i))
		file.Header(record.Header{Spec: spec})
		file.Ending(record.Ending{Outcome: match.Outcome{Ending: match.Aborted}})
		Check(t, os.WriteFile(filepath.Join(dir, "replays", store.Name(spec.ID)+".replay"), file, 0o600))
	}
}

func TestStoredMatchesAreKnownBeforeTheyAreIndexed(t *testing.T) {
	dir := t.TempDir()
	storeReplays(t, dir, 500)
	d := open(t, dir)
	_, taken := d.Create(t.Context(), Spec("Match99"))
	e, err := d.Get(t.Context(), "Match98")
	if !errors.Is(taken, store.ErrExists) || err != nil || e.Outcome == nil {
		t.Errorf("making a stored match: %v; getting one: %+v, %v", taken, e.Outcome, err)
	}
	if page, err := d.List(t.Context(), "Match97", 9); err != nil || len(page) != 2 || page[1].Spec.ID != "Match99" {
		t.Errorf("listed %d: %v", len(page), err)
	}
}

// BenchmarkOpen opens a folder with INSTEP_MATCHES finished matches, by default 20,000.
func BenchmarkOpen(b *testing.B) {
	n, err := strconv.Atoi(cmp.Or(os.Getenv("INSTEP_MATCHES"), "20000"))
	Check(b, err)
	dir := b.TempDir()
	storeReplays(b, dir, n)
	for b.Loop() {
		began := time.Now()
		d := open(b, dir)
		b.ReportMetric(time.Since(began).Seconds(), "s-to-open")
		_, err := d.List(b.Context(), "", 1)
		Check(b, errors.Join(err, d.Close()))
	}
}
