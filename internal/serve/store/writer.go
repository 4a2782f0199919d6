package store

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
)

// A Sink is where one journal's records go. A Writer makes one Append at a time.
type Sink interface {
	// Append stores whole records, which are good only during the call. Its only
	// errors are ErrFenced.
	Append(records []byte) error
	// Quick reports whether appending so many bytes takes only microseconds.
	Quick(size int) bool
	// Finish stores for good an ending that has been appended. After an error it is called again.
	Finish(ctx context.Context, e record.Ending) error
	// Release is the last call. ending is nil unless Finish has had it.
	Release(ctx context.Context, ending *record.Ending) error
}

// A Writer is the part of a Journal that all stores share: it gathers records into groups for a Sink.
type Writer struct {
	sink    Sink
	written atomic.Uint64
	err     atomic.Pointer[error]

	mu             sync.Mutex
	pending, spare record.Buffer
	given          uint64          // the end of the log, with what is pending
	waiters        []chan struct{} // for what is pending
	busy, closed   bool
	ending         *record.Ending
	notify         func()

	finishing sync.Mutex
	finished  *record.Ending
}

// NewWriter goes on with a journal that a sink holds; from is nil for a new one.
func NewWriter(sink Sink, from *record.Recovery) *Writer {
	w := &Writer{sink: sink, notify: func() {}}
	if from != nil {
		w.given, w.ending = from.End.Offset, from.Ending
		w.written.Store(w.given)
	}
	return w
}

// add lets put append to the pending group, unless it would never be written.
func (w *Writer) add(put func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed && w.Err() == nil {
		put()
	}
}

// Log implements [Journal].
func (w *Writer) Log(blocks []byte) {
	w.add(func() {
		w.pending.Log(blocks)
		w.given += uint64(len(blocks))
	})
}

// Snapshot implements [Journal].
func (w *Writer) Snapshot(s match.Snapshot) { w.add(func() { w.pending.Snapshot(s) }) }

// Checksum implements [Journal].
func (w *Writer) Checksum(tick instep.Tick, sum uint16) {
	w.add(func() { w.pending.Checksum(tick, sum) })
}

// Holder implements [Journal].
func (w *Writer) Holder(h match.Holder) { w.add(func() { w.pending.Holder(h) }) }

// Outcome implements [Journal]. Only the first counts.
func (w *Writer) Outcome(o match.Outcome) {
	w.add(func() {
		if w.ending == nil {
			w.ending = &record.Ending{Outcome: o, Ended: time.Now().UTC()}
			w.pending.Ending(*w.ending)
		}
	})
}

// Written implements [Journal].
func (w *Writer) Written() uint64 { return w.written.Load() }

// Notify implements [Journal].
func (w *Writer) Notify(f func()) { w.add(func() { w.notify = f }) }

// Err implements [Journal].
func (w *Writer) Err() error {
	if err := w.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Fence stops the journal for good with an error that is ErrFenced.
func (w *Writer) Fence(err error) {
	w.err.CompareAndSwap(nil, &err)
	w.mu.Lock()
	notify := w.notify
	w.mu.Unlock()
	notify()
}

// Commit implements [Journal].
func (w *Writer) Commit() {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.busy || len(w.pending) == 0:
	case w.sink.Quick(len(w.pending)):
		w.write(w.pending, w.given)
		w.pending = w.pending[:0]
	default:
		w.busy = true
		go w.drain()
	}
}

func (w *Writer) write(group []byte, end uint64) {
	if len(group) == 0 || w.Err() != nil {
		return
	}
	if err := w.sink.Append(group); err != nil {
		fenced := err // only a failure pays for the allocation
		w.err.CompareAndSwap(nil, &fenced)
		return
	}
	w.written.Store(end)
}

// drain writes in the background until nothing is left. What comes during one
// write is the next one's group.
func (w *Writer) drain() {
	const keep = 4 << 10 // a buffer that has held a snapshot is not kept
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.pending) > 0 || len(w.waiters) > 0 {
		group, end, waiters, notify := w.pending, w.given, w.waiters, w.notify
		w.pending, w.spare, w.waiters = w.spare[:0], nil, nil
		w.mu.Unlock()
		w.write(group, end)
		for _, done := range waiters {
			close(done)
		}
		notify()
		w.mu.Lock()
		if cap(group) <= keep {
			w.spare = group
		}
	}
	w.busy = false
}

// Sync implements [Journal].
func (w *Writer) Sync(ctx context.Context) error {
	done := make(chan struct{})
	w.mu.Lock()
	ending := w.ending
	w.waiters = append(w.waiters, done)
	if !w.busy {
		w.busy = true
		go w.drain()
	}
	w.mu.Unlock()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-done:
	}
	if err := w.Err(); err != nil || ending == nil {
		return err
	}
	w.finishing.Lock()
	defer w.finishing.Unlock()
	if w.finished == nil {
		if err := w.sink.Finish(ctx, *ending); err != nil {
			return err
		}
		w.finished = ending
	}
	return nil
}

// Close implements [Journal]. Calls after the first do nothing.
func (w *Writer) Close(ctx context.Context) error {
	w.mu.Lock()
	again := w.closed
	w.closed = true
	w.mu.Unlock()
	if again {
		return nil
	}
	synced := w.Sync(ctx)
	w.finishing.Lock()
	defer w.finishing.Unlock()
	if err := w.sink.Release(ctx, w.finished); err != nil {
		return err
	}
	if w.Err() != nil {
		return nil // Err has reported that, and another server has the match
	}
	return synced
}

// GiveUp ends a match that has long had no server able to run it.
func GiveUp(ctx context.Context, o Orphan, log *slog.Logger) error {
	const reason = "no server could resume it"
	if o.Journal == nil {
		return nil
	}
	log.Warn("aborting a stored match: "+reason, "match", o.Spec.ID, "game", o.Spec.Game, "version", o.Spec.Version)
	o.Journal.Outcome(match.Outcome{Ending: match.Aborted, Tick: o.Final(), Reason: reason})
	return o.Journal.Close(ctx)
}
