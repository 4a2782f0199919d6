package store

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
)

// snapshotBytesPerSecond bounds what snapshots add to a journal, in game time.
const snapshotBytesPerSecond = 64 << 10

// A diskJournal is the Journal of a Disk.
type diskJournal struct {
	*Writer
	file     *journalFile
	tickRate int
	pace     record.Pace
	saving   sync.Mutex // held while the snapshot file is written
}

// Snapshot appends only some of a large state's snapshots. Each of the others replaces the
// last in a file of its own, so that a resume always has a recent one.
func (j *diskJournal) Snapshot(s match.Snapshot) {
	j.add(func() {
		switch {
		case j.file.isFailing(): // what memory there is for a backlog is kept for the log
		case j.pace.Keep(s, j.tickRate):
			j.pending.Snapshot(s)
		case j.saving.TryLock():
			go j.saveApart(s)
		}
	})
}

func (j *diskJournal) saveApart(s match.Snapshot) {
	defer j.saving.Unlock()
	var b record.Buffer
	b.Snapshot(s)
	if err := writeFile(j.file.disk.path(snapshots, j.file.id), 0o640, bytesOf(b)); err != nil {
		j.file.log.Warn("snapshot not stored", "error", err)
	}
}

// Mark implements [Journal]. It does not wait for the disk, since a game cannot cut the power.
func (j *diskJournal) Mark(_ context.Context, m CrashMark) error {
	path := j.file.disk.path(crashMarks, j.file.id)
	if m == (CrashMark{}) {
		return remove(path)
	}
	text, _ := json.Marshal(m) // cannot fail
	return os.WriteFile(path, text, 0o640)
}

// Close implements [Journal].
func (j *diskJournal) Close(ctx context.Context) error {
	j.saving.Lock()
	defer j.saving.Unlock()
	return j.Writer.Close(ctx)
}

// Create implements [Store].
func (d *Disk) Create(_ context.Context, spec match.Spec) (Journal, error) {
	if err := spec.Check(); err != nil {
		return nil, err
	}
	header := record.Header{Spec: spec, Created: time.Now().UTC()}
	entry := NewEntry(header, nil)
	_, noJournal := os.Lstat(d.path(journals, spec.ID)) // one that could not be read is not in the index
	_, unknown := d.lookup(spec.ID)
	if noJournal == nil || unknown == nil || !d.add(spec.ID, &stored{entry: &entry, changed: header.Created, taken: true}) {
		return nil, ErrExists
	}
	var first record.Buffer
	first.Header(header)
	file := openJournalFile(d, spec.ID, 0)
	_ = file.Append(first)
	if err := file.failure(); err != nil { // its outcome could not be stored either
		file.close()
		_ = d.removeJournal(spec.ID)
		d.forget(spec.ID)
		return nil, unwritable(err)
	}
	return d.newJournal(file, &record.Recovery{Header: header}), nil
}

func (d *Disk) newJournal(file *journalFile, from *record.Recovery) Journal {
	d.edit(file.id, func(m *stored) { m.file = file })
	return &diskJournal{Writer: NewWriter(file, from), file: file, tickRate: from.Spec.TickRate, pace: record.Pace{BytesPerSecond: snapshotBytesPerSecond}}
}

// removeJournal deletes all that a match has only while it runs.
func (d *Disk) removeJournal(id string) error {
	return errors.Join(remove(d.path(snapshots, id)), remove(d.path(crashMarks, id)), remove(d.path(journals, id)))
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

// takeOrphans reopens the journals that are not open and for which pick returns true.
func (d *Disk) takeOrphans(pick func(*stored) bool) (orphans []Orphan) {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(8 * readers) // they mostly wait for a sync, which the system can do for many at once
	for id := range d.where(func(m *stored) bool {
		take := m.entry != nil && !m.taken && pick(m)
		m.taken = m.taken || take
		return take
	}) {
		group.Go(func() error {
			o, err := d.reopen(id)
			if err != nil {
				d.log.Error("cannot resume a match", "match", id, "error", err)
				d.edit(id, func(m *stored) { m.taken = false })
				return nil
			}
			mu.Lock()
			defer mu.Unlock()
			orphans = append(orphans, o)
			return nil
		})
	}
	_ = group.Wait()
	return orphans
}

// reopen starts a new epoch in a journal.
func (d *Disk) reopen(id string) (Orphan, error) {
	r, err := d.recover(id)
	if err != nil {
		return Orphan{}, err
	}
	// A snapshot from beyond the journal is of ticks that were lost, and will now be played differently.
	if b, err := os.ReadFile(d.path(snapshots, id)); err == nil && !r.UseSnapshot(b) {
		if err := remove(d.path(snapshots, id)); err != nil {
			return Orphan{}, err
		}
	}
	saved, fork := Resume(r)
	file := openJournalFile(d, id, r.Size)
	_ = file.Append(fork)
	_ = file.sync() // or a second power loss could make two epochs with one number
	o := Orphan{Spec: r.Spec, Saved: saved, Journal: d.newJournal(file, r)}
	if text, err := os.ReadFile(d.path(crashMarks, id)); err == nil {
		_ = json.Unmarshal(text, &o.Mark) // one that was cut short is no mark
	}
	return o, nil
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
