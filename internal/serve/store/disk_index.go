package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/instep/instep/internal/protocol/record"
)

// readers is how many files a Disk reads at once when it starts.
const readers = 8

// stored is what a Disk remembers of a match.
type stored struct {
	entry      *Entry    // nil once the replay has it
	changed    time.Time // when the match ended, or else was last written to
	unreported bool
	taken      bool         // its journal is, or is about to be, open
	file       *journalFile // if it is
}

// add puts a match in the index, unless that has its ID.
func (d *Disk) add(id string, m *stored) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.matches[id] != nil {
		return false
	}
	d.matches[id] = m
	d.ids.ReplaceOrInsert(id)
	return true
}

func (d *Disk) forget(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.matches, id)
	d.ids.Delete(id)
}

// edit changes what is known of a match, if it is in the index.
func (d *Disk) edit(id string, change func(*stored)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if m := d.matches[id]; m != nil {
		change(m)
	}
}

// where returns copies of the matches for which pick, which may change them, returns true.
func (d *Disk) where(pick func(*stored) bool) map[string]stored {
	d.mu.Lock()
	defer d.mu.Unlock()
	picked := map[string]stored{}
	for id, m := range d.matches {
		if pick(m) {
			picked[id] = *m
		}
	}
	return picked
}

// lookup returns a match's entry, or nil if it has a replay, or ErrNotFound. It also finds a
// replay that is not in the index yet.
func (d *Disk) lookup(id string) (entry *Entry, err error) {
	err = ErrNotFound
	d.edit(id, func(m *stored) { entry, err = m.entry, nil })
	if err == nil {
		return entry, nil
	}
	if _, err := os.Stat(d.path(replays, id)); err != nil {
		return nil, ErrNotFound
	}
	return nil, nil
}

// after returns the first ID that comes after one.
func (d *Disk) after(id string) (next string, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ids.AscendGreaterOrEqual(id+"\x00", func(first string) bool {
		next, ok = first, true
		return false
	})
	return next, ok
}

// each calls visit for the files of a kind, several at a time, and logs its errors.
func (d *Disk) each(kind fileKind, visit func(path string) error) error {
	files, err := os.ReadDir(filepath.Join(d.dir, kind.folder))
	var wg sync.WaitGroup
	for first := range readers {
		wg.Go(func() {
			for i := first; i < len(files); i += readers {
				path := filepath.Join(d.dir, kind.folder, files[i].Name())
				if !strings.HasSuffix(path, kind.suffix) {
					continue
				}
				if err := visit(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
					d.log.Error("skipping a file in the data folder", "file", path, "error", err)
				}
			}
		})
	}
	wg.Wait()
	return err
}

// indexReplays runs in the background, since only List and Prune need all the replays, and
// an ID that is not its own file name has to be read from its file.
func (d *Disk) indexReplays(ctx context.Context) {
	defer close(d.indexed)
	err := d.each(replays, func(path string) error {
		if ctx.Err() != nil {
			return nil
		}
		return d.loadReplay(path, false)
	})
	if err != nil {
		d.log.Error("cannot list the stored replays", "error", err)
	}
}

func (d *Disk) awaitIndex(ctx context.Context) error {
	select {
	case <-d.indexed:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the stored matches are still being indexed: %w", ctx.Err())
	}
}

func (d *Disk) loadUnreported(mark string) error {
	name := strings.TrimSuffix(filepath.Base(mark), unreported.suffix)
	return d.loadReplay(filepath.Join(d.dir, replays.folder, name+replays.suffix), true)
}

func (d *Disk) loadReplay(path string, unreported bool) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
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
	d.add(id, &stored{changed: info.ModTime(), unreported: unreported})
	return nil
}

func (d *Disk) loadJournal(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	r, err := recoverFile(path)
	switch {
	case errors.Is(err, record.ErrNoHeader):
		return os.Remove(path) // the server died while making it
	case r == nil:
		return err
	case path != d.path(journals, r.Spec.ID):
		return fmt.Errorf("it is not named for its match, %q", r.Spec.ID)
	}
	if _, err := d.lookup(r.Spec.ID); err == nil {
		return d.removeJournal(r.Spec.ID) // the server died just after writing its replay
	}
	e := NewEntry(r.Header, r.Ending)
	d.add(e.Spec.ID, &stored{entry: &e, changed: info.ModTime(), unreported: e.Outcome != nil})
	return nil
}
