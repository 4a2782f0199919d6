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
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/btree"

	"github.com/instep/instep/internal/protocol/match"
)

// SecretSize is the length of a store's secret.
const SecretSize = 32

const (
	// syncEvery is how often journals are forced to the disk, and so about how much a
	// power loss can take. A killed process loses nothing.
	syncEvery = 2 * time.Second
	// probeEvery is how often a Disk tests that it can still write.
	probeEvery = time.Second
)

// A fileKind is a folder in the data folder, and how its files' names end.
type fileKind struct{ folder, suffix string }

var (
	journals   = fileKind{"journals", ".journal"}
	replays    = fileKind{"replays", ".replay"}
	unreported = fileKind{"unreported", ".mark"} // an empty file for each
	desyncs    = fileKind{"desyncs", ".desync"}
	snapshots  = fileKind{"resume", ".snapshot"} // the newest, if the journal left it out
	crashMarks = fileKind{"resume", ".crash"}
)

// Disk is a Store in a folder, which one server has to itself.
type Disk struct {
	dir    string
	log    *slog.Logger
	lock   *flock.Flock
	secret []byte
	stop   func() // ends the background work

	indexed chan struct{} // closed once matches has every replay

	mu      sync.Mutex
	matches map[string]*stored
	ids     *btree.BTreeG[string] // of matches
	failing map[any]error         // by journal, and under nil the probe's
}

// OpenDisk opens a data folder, which it makes if need be. The time that it takes does not
// depend on how many finished matches there are.
func OpenDisk(dir string, log *slog.Logger) (*Disk, error) {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	d := &Disk{
		dir: dir, log: log, lock: flock.New(filepath.Join(dir, "lock")), indexed: make(chan struct{}),
		matches: map[string]*stored{}, ids: btree.NewOrderedG[string](32), failing: map[any]error{},
	}
	if err := d.open(); err != nil {
		d.lock.Close()
		return nil, fmt.Errorf("data folder %s: %w", dir, err)
	}
	d.probe()
	ctx, cancel := context.WithCancel(context.Background())
	var work sync.WaitGroup
	work.Go(func() { d.indexReplays(ctx) })
	work.Go(func() { d.syncJournals(ctx) })
	work.Go(func() {
		for sleepUntil(ctx, time.Now().Add(probeEvery)) {
			d.probe()
		}
	})
	d.stop = func() { cancel(); work.Wait() }
	return d, nil
}

func (d *Disk) open() error {
	for _, kind := range []fileKind{journals, replays, unreported, desyncs} {
		if err := os.MkdirAll(filepath.Join(d.dir, kind.folder), 0o750); err != nil {
			return err
		}
	}
	if locked, err := d.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("another server has it open: stop that one, or give this one a folder of its own")
	}
	return errors.Join(d.loadSecret(), d.each(unreported, d.loadUnreported), d.each(journals, d.loadJournal))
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
		return fmt.Errorf("%s is damaged: restore it, or delete it, which makes every ticket invalid", path)
	}
	return err
}

func (d *Disk) path(kind fileKind, id string) string {
	return filepath.Join(d.dir, kind.folder, Name(id)+kind.suffix)
}

// Secret implements [Store].
func (d *Disk) Secret() []byte { return d.secret }

// Health implements [Store].
func (d *Disk) Health() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, err := range d.failing {
		return unwritable(err)
	}
	return nil
}

// unwritable gives the cause of a failed write without the file's path.
func unwritable(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("the data folder cannot be written: %w", err)
}

// setFailing records how the last write of a journal or of the probe went, and reports
// whether that is a change.
func (d *Disk) setFailing(writer any, err error) (changed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	changed = (d.failing[writer] == nil) != (err == nil)
	if err == nil {
		delete(d.failing, writer)
	} else {
		d.failing[writer] = err
	}
	return changed
}

// probe finds a full or read-only folder even while no match writes to it. It also makes
// the folder that a data folder of the first release lacks, which a full disk may refuse.
func (d *Disk) probe() {
	err := os.MkdirAll(filepath.Join(d.dir, snapshots.folder), 0o750)
	for _, kind := range []fileKind{journals, replays} {
		path := filepath.Join(d.dir, kind.folder, ".probe")
		err = errors.Join(err, os.WriteFile(path, []byte{0}, 0o600), remove(path))
	}
	switch {
	case !d.setFailing(nil, err):
	case err != nil:
		d.log.Error("the data folder cannot be written", "error", err)
	default:
		d.log.Info("the data folder can be written again")
	}
}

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

// syncJournals forces the journals to the disk, and retries their failed writes. It spreads
// them over each round: all at once, they would delay the matches' writes and ticks.
func (d *Disk) syncJournals(ctx context.Context) {
	for began := time.Now(); sleepUntil(ctx, began.Add(syncEvery)); {
		began = time.Now()
		open := d.where(func(m *stored) bool { return m.file != nil })
		for i, id := range slices.Sorted(maps.Keys(open)) {
			if !sleepUntil(ctx, began.Add(syncEvery*time.Duration(i)/time.Duration(len(open)))) {
				return
			}
			open[id].file.maintain()
		}
	}
}

// sleepUntil reports false if ctx ends first.
func sleepUntil(ctx context.Context, t time.Time) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Until(t)):
		return true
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

// syncFolder makes a file's name survive a power loss, on the systems that need and allow it.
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
