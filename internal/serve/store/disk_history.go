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

// Get implements [Store].
func (d *Disk) Get(_ context.Context, id string) (Entry, error) {
	switch e, err := d.lookup(id); {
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
	if err == nil && ending == nil {
		err = errors.New("the file ends before its outcome")
	}
	return NewEntry(header, ending), damaged(err)
}

// damaged makes an ErrDamaged of an error about a file's contents, but not of one about reading it.
func damaged(err error) error {
	if _, unread := errors.AsType[*fs.PathError](err); err == nil || unread {
		return err
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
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
	if err := d.awaitIndex(ctx); err != nil {
		return nil, err
	}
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

// Recent implements [Store].
func (d *Disk) Recent(ctx context.Context, limit int) (entries []Entry, _ error) {
	if err := d.awaitIndex(ctx); err != nil {
		return nil, err
	}
	over := d.where(func(m *stored) bool { return m.entry == nil })
	ids := slices.SortedFunc(maps.Keys(over), func(a, b string) int { return over[b].changed.Compare(over[a].changed) })
	for _, id := range ids[:min(len(ids), limit)] {
		if e, err := d.Get(ctx, id); err == nil {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// Replay implements [Store].
func (d *Disk) Replay(_ context.Context, id string, w io.Writer) error {
	e, err := d.lookup(id)
	if err != nil {
		return err
	}
	if e != nil {
		err := readChecked(d.path(journals, id), func(f io.Reader) error { return record.Compact(w, f, e.Ending()) })
		if !errors.Is(err, ErrNotFound) {
			return err
		} // else the journal has just become a replay
	}
	return readChecked(d.path(replays, id), func(f io.Reader) error {
		_, err := io.Copy(w, f)
		return err
	})
}

// readChecked calls read with a file of records, unless that is damaged.
func readChecked(path string, read func(io.Reader) error) error {
	f, err := openStored(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := record.Check(f); err != nil {
		return damaged(err)
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return read(f)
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
	if err := d.awaitIndex(ctx); err != nil {
		return err
	}
	var errs []error
	stale := func(m *stored) bool { return !m.taken && m.changed.Before(before) }
	over := func(m *stored) bool { return m.entry == nil || m.entry.Outcome != nil }
	for _, o := range d.takeOrphans(func(m *stored) bool { return stale(m) && !over(m) }) {
		errs = append(errs, GiveUp(ctx, o, d.log))
	}
	old := d.where(func(m *stored) bool {
		expired := stale(m) && over(m) && !m.unreported
		m.taken = m.taken || expired
		return expired
	})
	for id := range old {
		errs = append(errs, remove(d.path(replays, id)), d.removeJournal(id))
		d.forget(id)
	}
	return errors.Join(append(errs, d.each(desyncs, func(path string) error {
		info, err := os.Stat(path)
		if err == nil && info.ModTime().Before(before) {
			return os.Remove(path)
		}
		return err
	}))...)
}
