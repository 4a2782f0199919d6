package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
)

// SecretSize is the length of a store's secret.
const SecretSize = 32

// syncEvery is how often journals are forced to the disk, and so about how much a
// power loss can take. A killed process loses nothing.
const syncEvery = 2 * time.Second

// A shelf is a folder in the data folder, and how its files' names end.
type shelf struct{ folder, suffix string }

var (
	journals   = shelf{"journals", ".journal"}
	replays    = shelf{"replays", ".replay"}
	unreported = shelf{"unreported", ".mark"} // an empty file for each
	desyncs    = shelf{"desyncs", ".desync"}
)

// Disk is a Store in a folder, which one server has to itself.
type Disk struct {
	dir    string
	log    *slog.Logger
	lock   *flock.Flock
	secret []byte
	stop   func() // the syncing

	mu      sync.Mutex
	matches map[string]*stored
	ids     []string // of matches, sorted
}

// stored is what a Disk remembers of a match.
type stored struct {
	entry      *Entry    // nil once the replay has it
	changed    time.Time // when the match ended, or else was last written to
	unreported bool
	taken      bool         // its journal is, or is about to be, open
	file       *journalFile // if it is
}

// OpenDisk opens a data folder, which it makes if need be.
func OpenDisk(dir string, log *slog.Logger) (*Disk, error) {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	d := &Disk{dir: dir, log: log, lock: flock.New(filepath.Join(dir, "lock")), matches: map[string]*stored{}}
	if err := d.open(); err != nil {
		d.lock.Close()
		return nil, fmt.Errorf("data folder %s: %w", dir, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var syncing sync.WaitGroup
	syncing.Go(func() { d.syncJournals(ctx) })
	d.stop = func() { cancel(); syncing.Wait() }
	return d, nil
}

func (d *Disk) open() error {
	for _, s := range []shelf{journals, replays, unreported, desyncs} {
		if err := os.MkdirAll(filepath.Join(d.dir, s.folder), 0o750); err != nil {
			return err
		}
	}
	if locked, err := d.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("another server has it open: stop that one, or give this one a folder of its own")
	}
	return errors.Join(d.loadSecret(), d.loadIndex())
}

func (d *Disk) loadSecret() (err error) {
	path := filepath.Join(d.dir, "secret")
	d.secret, err = os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		d.secret = make([]byte, SecretSize)
		rand.Read(d.secret)
		return writeFile(path, 0o600, bytesOf(d.secret))
	}
	if err == nil && len(d.secret) != SecretSize {
		return fmt.Errorf("%s is damaged: restore it, or delete it and so void every ticket", path)
	}
	return err
}

func (d *Disk) loadIndex() error {
	return errors.Join(
		d.each(replays, d.loadReplay),
		d.each(journals, d.loadJournal),
	)
}

// each calls visit for the files on a shelf, and logs what it cannot take.
func (d *Disk) each(s shelf, visit func(path string, changed time.Time) error) error {
	files, err := os.ReadDir(filepath.Join(d.dir, s.folder))
	for _, f := range files {
		path := filepath.Join(d.dir, s.folder, f.Name())
		if info, err := f.Info(); err == nil && strings.HasSuffix(path, s.suffix) {
			if err := visit(path, info.ModTime()); err != nil {
				d.log.Error("skipping a file in the data folder", "file", path, "error", err)
			}
		}
	}
	return err
}

func (d *Disk) loadReplay(path string, changed time.Time) error {
	id := strings.TrimSuffix(filepath.Base(path), replays.suffix)
	if Name(id) != id { // only then must the file be opened
		e, err := readEntry(path)
		id = e.Spec.ID
		if err != nil {
			return err
		} else if path != d.path(replays, id) {
			return fmt.Errorf("it is not named for its match, %q", id)
		}
	}
	_, err := os.Stat(d.path(unreported, id))
	d.put(id, &stored{changed: changed, unreported: err == nil})
	return nil
}

func (d *Disk) loadJournal(path string, changed time.Time) error {
	r, err := recoverFile(path)
	switch {
	case errors.Is(err, record.ErrNoHeader):
		return os.Remove(path) // the server died while making it
	case r == nil:
		return err
	case path != d.path(journals, r.Spec.ID):
		return fmt.Errorf("it is not named for its match, %q", r.Spec.ID)
	case d.matches[r.Spec.ID] != nil:
		return os.Remove(path) // the server died just after writing its replay
	}
	e := NewEntry(r.Header, r.Ending)
	d.put(e.Spec.ID, &stored{entry: &e, changed: changed, unreported: e.Outcome != nil})
	return nil
}

func (d *Disk) path(s shelf, id string) string {
	return filepath.Join(d.dir, s.folder, Name(id)+s.suffix)
}

// Secret implements [Store].
func (d *Disk) Secret() []byte { return d.secret }

// SaveBundle implements [Store].
func (d *Disk) SaveBundle(_ context.Context, spec match.Spec, e match.Evidence) (string, error) {
	name, file := Bundle(spec, e)
	path := filepath.Join(d.dir, desyncs.folder, name)
	return path, writeFile(path, 0o640, bytesOf(file))
}

// Close implements [Store].
func (d *Disk) Close() error {
	d.stop()
	return d.lock.Close()
}

// syncJournals gives each journal its own moment in a round. All at once, they
// would hold up the matches' writes, and on a small machine their ticks.
func (d *Disk) syncJournals(ctx context.Context) {
	until := func(t time.Time) bool {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(time.Until(t)):
			return true
		}
	}
	for began := time.Now(); until(began.Add(syncEvery)); {
		began = time.Now()
		open := d.where(func(m *stored) bool { return m.file != nil })
		for i, id := range slices.Sorted(maps.Keys(open)) {
			if !until(began.Add(syncEvery * time.Duration(i) / time.Duration(len(open)))) {
				return
			}
			open[id].file.sync()
		}
	}
}

// writeFile makes a file that, even after a power loss, is whole or is not there.
func writeFile(path string, perm fs.FileMode, write func(io.Writer) error) error {
	temp := path + ".tmp"
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
	if err != nil {
		return err
	}
	err = errors.Join(write(f), f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		os.Remove(temp)
		return err
	}
	syncFolder(path)
	return nil
}

// syncFolder makes a file's name last, on the systems that need and allow it.
func syncFolder(file string) {
	if f, err := os.Open(filepath.Dir(file)); err == nil {
		_ = f.Sync()
		f.Close()
	}
}

func bytesOf(b []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(b)
		return err
	}
}

// remove deletes a file that may not be there.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
