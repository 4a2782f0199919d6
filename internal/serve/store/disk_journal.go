package store

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
)

const (
	// quickWrite is the most that a room's own goroutine copies to the page cache.
	quickWrite = 16 << 10
	// snapshotBytesPerSecond bounds what snapshots add to a journal, in game time.
	snapshotBytesPerSecond = 64 << 10
)

// A journalFile is the Sink of one match on disk.
type journalFile struct {
	disk          *Disk
	id            string
	log           *slog.Logger
	f             *os.File // nil if it could not be opened
	size          atomic.Int64
	dirty, failed atomic.Bool
}

// A diskJournal is a Writer that leaves out some of a large state's snapshots.
type diskJournal struct {
	*Writer
	tickRate int
	pace     record.Pace
}

func (j *diskJournal) Snapshot(s match.Snapshot) {
	j.add(func() {
		if j.pace.Keep(s, j.tickRate) {
			j.pending.Snapshot(s)
		}
	})
}

// Create implements [Store].
func (d *Disk) Create(_ context.Context, spec match.Spec) (Journal, error) {
	if err := spec.Check(); err != nil {
		return nil, err
	}
	header := record.Header{Spec: spec, Created: time.Now().UTC()}
	entry := NewEntry(header, nil)
	_, err := os.Lstat(d.path(journals, spec.ID)) // one that could not be read is not in the index
	d.mu.Lock()
	exists := d.matches[spec.ID] != nil || err == nil
	if !exists {
		d.put(spec.ID, &stored{entry: &entry, changed: header.Created, taken: true})
	}
	d.mu.Unlock()
	if exists {
		return nil, ErrExists
	}
	var first record.Buffer
	first.Header(header)
	j, _ := d.openJournal(&record.Recovery{Header: header}, first)
	return j, nil
}

// openJournal opens a journal after its last whole record, and appends first.
func (d *Disk) openJournal(from *record.Recovery, first []byte) (Journal, *journalFile) {
	id := from.Spec.ID
	j := &journalFile{disk: d, id: id, log: d.log.With("match", id)}
	j.size.Store(from.Size)
	var err error
	j.f, err = os.OpenFile(d.path(journals, id), os.O_WRONLY|os.O_CREATE, 0o640)
	if err == nil {
		err = j.rewind()
	}
	if err != nil {
		j.fail(err)
	}
	_ = j.Append(first)
	d.edit(id, func(m *stored) { m.file = j })
	return &diskJournal{NewWriter(j, from), from.Spec.TickRate, record.Pace{BytesPerSecond: snapshotBytesPerSecond}}, j
}

// Adopt implements [Store].
func (d *Disk) Adopt(_ context.Context, can func(match.Spec) bool, run func(Orphan)) error {
	able := map[*Entry]bool{}
	for id, m := range d.where(func(m *stored) bool { return m.entry != nil && !m.taken }) {
		able[m.entry] = can(m.entry.Spec)
		if !able[m.entry] {
			d.log.Warn("this server cannot resume a stored match, and leaves it for one that can",
				"match", id, "game", m.entry.Spec.Game, "version", m.entry.Spec.Version)
		}
	}
	for _, o := range d.takeOrphans(func(m *stored) bool { return able[m.entry] }) {
		run(o)
	}
	return nil
}

// takeOrphans reopens the journals that are not open and that pick picks.
func (d *Disk) takeOrphans(pick func(*stored) bool) (orphans []Orphan) {
	var syncing sync.WaitGroup
	defer syncing.Wait()
	for id := range d.where(func(m *stored) bool {
		take := m.entry != nil && !m.taken && pick(m)
		m.taken = m.taken || take
		return take
	}) {
		r, err := d.recover(id)
		if err != nil {
			d.log.Error("cannot resume a match", "match", id, "error", err)
			d.edit(id, func(m *stored) { m.taken = false })
			continue
		}
		saved, fork := Resume(r)
		j, file := d.openJournal(r, fork)
		syncing.Go(file.sync) // or a second power loss could make two epochs with one number
		orphans = append(orphans, Orphan{Spec: r.Spec, Saved: saved, Journal: j})
	}
	return orphans
}

// recover reads a journal. A damaged record ends it, as a power loss would have,
// but only once a copy is made.
func (d *Disk) recover(id string) (*record.Recovery, error) {
	path := d.path(journals, id)
	r, err := recoverFile(path)
	if _, damaged := errors.AsType[*record.DamageError](err); !damaged || r == nil {
		return r, err
	}
	d.log.Error("a journal is damaged, so its match goes on from before the damage", "match", id, "error", err, "copy", path+".damaged")
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return r, writeFile(path+".damaged", 0o640, func(w io.Writer) error {
		_, err := io.Copy(w, f)
		return err
	})
}

func recoverFile(path string) (*record.Recovery, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return record.Recover(f)
}

// rewind cuts off whatever follows the last whole record.
func (j *journalFile) rewind() error {
	_, err := j.f.Seek(j.size.Load(), io.SeekStart)
	return errors.Join(err, j.f.Truncate(j.size.Load()))
}

func (j *journalFile) fail(err error) {
	if !errors.Is(err, os.ErrClosed) && !j.failed.Swap(true) {
		j.log.Error("recording has stopped: play goes on, but the rest of this match will not be in its replay or survive a restart", "error", err)
	}
}

func (j *journalFile) Quick(size int) bool { return size <= quickWrite }

func (j *journalFile) Append(records []byte) error {
	if j.failed.Load() {
		return nil
	}
	if _, err := j.f.Write(records); err != nil {
		j.fail(err)
		return nil
	}
	j.size.Add(int64(len(records)))
	j.dirty.Store(true)
	return nil
}

func (j *journalFile) sync() {
	if j.dirty.Swap(false) {
		if err := j.f.Sync(); err != nil {
			j.fail(err)
		}
	}
}

func (j *journalFile) Finish(_ context.Context, e record.Ending) error {
	if j.failed.Load() && j.size.Load() > 0 && j.rewind() == nil {
		var last record.Buffer // the disk may have room again for what matters most
		last.Ending(e)
		_, err := j.f.Write(last)
		j.dirty.Store(err == nil)
	}
	j.sync()
	j.disk.edit(j.id, func(m *stored) {
		m.changed = e.Ended
		if m.entry.Outcome == nil {
			entry := NewEntry(record.Header{Spec: m.entry.Spec, Created: m.entry.Created}, &e)
			m.entry, m.unreported = &entry, true
		}
	})
	return nil
}

func (j *journalFile) Release(_ context.Context, ending *record.Ending) (err error) {
	d := j.disk
	j.sync()
	j.f.Close()
	defer d.edit(j.id, func(m *stored) { m.taken, m.file = false, nil })
	if ending == nil {
		d.edit(j.id, func(m *stored) { m.changed = time.Now() })
		return nil
	}
	d.edit(j.id, func(m *stored) {
		if m.unreported {
			err = os.WriteFile(d.path(unreported, j.id), nil, 0o640)
		}
	})
	if err == nil {
		err = writeFile(d.path(replays, j.id), 0o640, func(w io.Writer) error { return d.compact(w, j.id, ending) })
	}
	if err != nil {
		return err
	}
	d.edit(j.id, func(m *stored) { m.entry = nil })
	return os.Remove(d.path(journals, j.id))
}
