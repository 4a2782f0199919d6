package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/instep/instep/internal/protocol/record"
)

const (
	// quickWrite is the most that a room's own goroutine copies to the page cache.
	quickWrite = 16 << 10
	// maxBacklog is how many bytes of a journal may wait in memory for a disk that fails.
	// Past that the journal takes only its ending.
	maxBacklog = 8 << 20
)

// A journalFile is the Sink of one match on disk. It keeps each record in memory until the
// disk has confirmed it, so it can write again whatever a failed write or sync has lost.
type journalFile struct {
	disk *Disk
	id   string
	log  *slog.Logger

	syncing sync.Mutex // held while the file is synced or closed

	mu      sync.Mutex
	f       *os.File // nil if it could not be opened, or is closed
	closed  bool
	synced  int64  // the size that the disk has confirmed
	tail    []byte // the records after that
	written int    // how much of tail is in the file
	err     error  // of the last write or sync
	dropped bool   // the backlog has passed its limit

	unarchived *record.Ending // of a released match whose replay is not written yet
}

// openJournalFile opens a journal to go on after its first size bytes.
func openJournalFile(d *Disk, id string, size int64) *journalFile {
	j := &journalFile{disk: d, id: id, log: d.log.With("match", id), synced: size}
	j.setErr(j.rewind())
	return j
}

// rewind opens the file if need be, and cuts off whatever follows its last whole record.
// Like write and setErr, it is called under mu.
func (j *journalFile) rewind() (err error) {
	if j.f == nil {
		j.f, err = os.OpenFile(j.disk.path(journals, j.id), os.O_WRONLY|os.O_CREATE, 0o640)
		if err != nil {
			return err
		}
	}
	return j.f.Truncate(j.synced + int64(j.written))
}

// write puts the tail in the file up to an index.
func (j *journalFile) write(end int) error {
	_, err := j.f.WriteAt(j.tail[j.written:end], j.synced+int64(j.written))
	if err == nil {
		j.written = end
	}
	return err
}

func (j *journalFile) setErr(err error) {
	switch {
	case err != nil && j.err == nil:
		j.log.Error("the journal cannot be written: play goes on, and its records wait in memory for the disk", "error", err)
	case err == nil && j.err != nil:
		j.log.Info("the journal is being written again")
	case err == nil:
		return
	}
	j.err = err
	j.disk.setFailing(j, err)
}

func (j *journalFile) failure() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

func (j *journalFile) isFailing() bool { return j.failure() != nil }

func (j *journalFile) Quick(size int) bool { return size <= quickWrite }

func (j *journalFile) Append(records []byte) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.dropped || j.closed:
	case j.err == nil:
		j.tail = append(j.tail, records...)
		j.setErr(j.write(len(j.tail)))
	case len(j.tail)+len(records) <= maxBacklog:
		j.tail = append(j.tail, records...)
	default:
		j.dropped = true
		j.log.Error("recording has stopped: the rest of this match will not be in its replay or survive a restart", "error", j.err)
	}
	return nil
}

// sync writes what a failure has left, and forces all to the disk.
func (j *journalFile) sync() error { return j.syncUpTo(func() int { return len(j.tail) }) }

// syncUpTo is sync for the tail up to an index, which end gives under mu.
func (j *journalFile) syncUpTo(end func() int) (err error) {
	j.syncing.Lock()
	defer j.syncing.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return os.ErrClosed
	}
	n := end()
	if j.err != nil {
		err = j.rewind()
	}
	if err == nil && j.written < n {
		err = j.write(n)
	}
	if err == nil && n > 0 {
		j.mu.Unlock() // so that the match can append meanwhile
		err = j.f.Sync()
		j.mu.Lock()
		if err != nil {
			j.written = 0 // the system may have dropped the pages that it could not write
		}
	}
	if err != nil {
		j.setErr(err)
		return err
	}
	j.synced, j.written, j.tail = j.synced+int64(n), j.written-n, slices.Delete(j.tail, 0, n)
	if cap(j.tail) > quickWrite { // it has held a snapshot or a backlog
		j.tail = bytes.Clone(j.tail)
	}
	if j.written == len(j.tail) {
		j.setErr(nil)
	}
	return nil
}

func (j *journalFile) Finish(_ context.Context, e record.Ending) error {
	if err := j.sync(); err != nil || j.hasDropped() {
		if err := j.syncEndingAlone(e); err != nil {
			return unwritable(err)
		}
	}
	j.disk.edit(j.id, func(m *stored) {
		m.changed = e.Ended
		if m.entry.Outcome == nil {
			entry := NewEntry(record.Header{Spec: m.entry.Spec, Created: m.entry.Created}, &e)
			m.entry, m.unreported = &entry, true
		}
	})
	return nil
}

func (j *journalFile) hasDropped() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.dropped
}

// syncEndingAlone moves an ending ahead of the backlog, for a disk that has room for only
// that. Readers take the first ending in a file, and read on after it.
func (j *journalFile) syncEndingAlone(e record.Ending) error {
	var ending record.Buffer
	ending.Ending(e)
	return j.syncUpTo(func() int {
		if i := bytes.Index(j.tail, ending); i >= 0 && i <= j.written { // from an earlier try
			return max(j.written, i+len(ending))
		}
		j.tail = slices.Insert(j.tail, j.written, ending...)
		return j.written + len(ending)
	})
}

func (j *journalFile) Release(_ context.Context, ending *record.Ending) error {
	if ending != nil {
		return j.archive(ending)
	}
	err := j.sync()
	j.close()
	j.disk.edit(j.id, func(m *stored) { m.changed, m.taken, m.file = time.Now(), false, nil })
	return err
}

// maintain is called every few seconds, until the file is closed.
func (j *journalFile) maintain() {
	j.mu.Lock()
	ending := j.unarchived
	j.mu.Unlock()
	if ending != nil {
		_ = j.archive(ending)
	} else {
		_ = j.sync()
	}
}

// archive turns the journal into a replay. If the disk fails, maintain tries again.
func (j *journalFile) archive(ending *record.Ending) error {
	d := j.disk
	err := j.sync()
	if err == nil {
		err = j.writeReplay(ending)
	}
	if _, hopeless := errors.AsType[*record.DamageError](err); err != nil && !hopeless && !errors.Is(err, ErrNotFound) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.unarchived = ending
		d.setFailing(j, err)
		return err
	}
	j.close()
	if err == nil {
		d.edit(j.id, func(m *stored) { m.entry = nil })
		err = d.removeJournal(j.id)
	}
	d.edit(j.id, func(m *stored) { m.taken, m.file = false, nil })
	return err
}

func (j *journalFile) writeReplay(ending *record.Ending) (err error) {
	d := j.disk
	d.edit(j.id, func(m *stored) {
		if m.unreported {
			err = os.WriteFile(d.path(unreported, j.id), nil, 0o640)
		}
	})
	if err != nil {
		return err
	}
	journal, err := openStored(d.path(journals, j.id))
	if err != nil {
		return err
	}
	defer journal.Close()
	return writeFile(d.path(replays, j.id), 0o640, func(w io.Writer) error { return record.Compact(w, journal, ending) })
}

func (j *journalFile) close() {
	j.syncing.Lock()
	defer j.syncing.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.f.Close()
	j.f, j.closed, j.tail, j.unarchived = nil, true, nil, nil
	j.disk.setFailing(j, nil)
}
