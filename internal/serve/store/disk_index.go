package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/instep/instep/internal/protocol/record"
)

// put adds a match to the index, under the lock.
func (d *Disk) put(id string, m *stored) {
	d.matches[id] = m
	i, _ := slices.BinarySearch(d.ids, id)
	d.ids = slices.Insert(d.ids, i, id)
}

// edit changes what is known of a match, if it is known.
func (d *Disk) edit(id string, change func(*stored)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if m := d.matches[id]; m != nil {
		change(m)
	}
}

// where returns copies of the matches that pick picks, and may change, under the lock.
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

// running returns a match's entry if it has no replay yet.
func (d *Disk) running(id string) (entry *Entry, err error) {
	err = ErrNotFound
	d.edit(id, func(m *stored) { entry, err = m.entry, nil })
	return entry, err
}

// Get implements [Store].
func (d *Disk) Get(_ context.Context, id string) (Entry, error) {
	switch e, err := d.running(id); {
	case err != nil:
		return Entry{}, err
	case e != nil:
		return *e, nil
	}
	return readEntry(d.path(replays, id))
}

func readEntry(replay string) (Entry, error) {
	f, err := openStored(replay)
	if err != nil {
		return Entry{}, err
	}
	defer f.Close()
	header, ending, err := record.Summary(f)
	if err != nil {
		return Entry{}, fmt.Errorf("%s: %w", replay, err)
	}
	return NewEntry(header, ending), nil
}

// openStored opens a file that an operator may have deleted.
func openStored(path string) (*os.File, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	}
	return f, err
}

// List implements [Store]. It logs and leaves out a replay that it cannot read.
func (d *Disk) List(ctx context.Context, after string, limit int) ([]Entry, error) {
	var entries []Entry
	for len(entries) < limit && ctx.Err() == nil {
		id, ok := d.after(after)
		after = id
		if !ok {
			break
		}
		if e, err := d.Get(ctx, id); err == nil {
			entries = append(entries, e)
		} else if !errors.Is(err, ErrNotFound) {
			d.log.Error("cannot list a match", "match", id, "error", err)
		}
	}
	return entries, ctx.Err()
}

func (d *Disk) after(id string) (next string, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if i, _ := slices.BinarySearch(d.ids, id+"\x00"); i < len(d.ids) {
		return d.ids[i], true
	}
	return "", false
}

// Replay implements [Store].
func (d *Disk) Replay(_ context.Context, id string, w io.Writer) error {
	e, err := d.running(id)
	if err != nil {
		return err
	}
	if e != nil {
		if err := d.compact(w, id, e.Ending()); !errors.Is(err, ErrNotFound) {
			return err
		} // else the journal has just become a replay
	}
	f, err := openStored(d.path(replays, id))
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}

func (d *Disk) compact(w io.Writer, id string, ending *record.Ending) error {
	f, err := openStored(d.path(journals, id))
	if err != nil {
		return err
	}
	defer f.Close()
	return record.Compact(w, f, ending)
}

// Unreported implements [Store].
func (d *Disk) Unreported(context.Context) ([]string, error) {
	return slices.Sorted(maps.Keys(d.where(func(m *stored) bool { return m.unreported }))), nil
}

// Reported implements [Store].
func (d *Disk) Reported(_ context.Context, id string) (err error) {
	d.edit(id, func(m *stored) { m.unreported, err = false, remove(d.path(unreported, id)) })
	return err
}

// Prune implements [Store].
func (d *Disk) Prune(ctx context.Context, before time.Time) error {
	var errs []error
	stale := func(m *stored) bool { return !m.taken && m.changed.Before(before) }
	over := func(m *stored) bool { return m.entry == nil || m.entry.Outcome != nil }
	for _, o := range d.takeOrphans(func(m *stored) bool { return stale(m) && !over(m) }) {
		errs = append(errs, GiveUp(ctx, o, d.log))
	}
	old := d.where(func(m *stored) bool {
		doomed := stale(m) && over(m) && !m.unreported
		m.taken = m.taken || doomed
		return doomed
	})
	for id := range old {
		errs = append(errs, remove(d.path(replays, id)), remove(d.path(journals, id)))
	}
	d.mu.Lock()
	d.ids = slices.DeleteFunc(d.ids, func(id string) bool {
		_, gone := old[id]
		if gone {
			delete(d.matches, id)
		}
		return gone
	})
	d.mu.Unlock()
	return errors.Join(append(errs, d.each(desyncs, func(path string, changed time.Time) error {
		if changed.Before(before) {
			return os.Remove(path)
		}
		return nil
	}))...)
}
