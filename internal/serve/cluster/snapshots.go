package cluster

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/serve/store"
)

// newestSlot holds the newest snapshot, if that was too large to keep as a seek point.
const newestSlot = -1

// slot numbers the stretches of a match between seek points. A snapshot replaces
// the last one in its slot, so the highest is the newest, the others are the
// seek points, and their names can be worked out instead of listed.
func (t *tape) slot(tick instep.Tick) int {
	return int((tick - 1) / instep.Tick(t.spec.TickRate) / instep.Tick(record.SeekEvery/time.Second))
}

func (t *tape) slotName(slot int) string {
	return fmt.Sprintf("%s%s/%x/%d", snapshotNames, store.Name(t.spec.ID), t.spec.Instance, slot)
}

func (t *tape) putSnapshot(ctx context.Context, s match.Snapshot, slot, epoch int) error {
	var b record.Buffer
	b.Snapshot(s)
	meta := jetstream.ObjectMeta{Name: t.slotName(slot), Description: fmt.Sprintf("epoch %d tick %d", epoch, s.Tick)}
	_, err := t.store.objects.Put(ctx, meta, bytes.NewReader(b))
	return err
}

// snapshot returns the record in a slot, or nil: a match can do without any. One
// from beyond a later fork is of ticks that NATS lost.
func (t *tape) snapshot(ctx context.Context, slot int, r *record.Recovery) []byte {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit) // it may be replaced while it is read
	defer cancel()
	object, err := t.store.objects.Get(ctx, t.slotName(slot))
	if err != nil {
		return nil
	}
	defer object.Close()
	var epoch uint
	var tick instep.Tick
	info, _ := object.Info() // never fails after a Get
	if _, err := fmt.Sscanf(info.Description, "epoch %d tick %d", &epoch, &tick); err != nil || epoch > uint(len(r.Forks)) ||
		slices.ContainsFunc(r.Forks[epoch:], func(fork instep.Tick) bool { return fork < tick }) {
		return nil
	}
	b, err := io.ReadAll(object)
	if err != nil {
		return nil
	}
	return b
}

// useNewestSnapshot moves a recovery on to its newest snapshot.
func (t *tape) useNewestSnapshot(ctx context.Context, r *record.Recovery) {
	r.UseSnapshot(t.snapshot(ctx, newestSlot, r))
	for slot := t.slot(r.End.Final); slot >= t.slot(r.Base.Tick) && ctx.Err() == nil; slot-- {
		if r.UseSnapshot(t.snapshot(ctx, slot, r)) {
			return
		}
	}
}

// compact writes the replay of a file and its snapshots, which it fetches one at a time.
func (t *tape) compact(ctx context.Context, dst io.Writer, file []byte, r *record.Recovery) error {
	journal, w := io.Pipe()
	defer journal.Close()
	go func() {
		_, err := w.Write(file)
		for slot := 0; slot <= t.slot(r.End.Final) && err == nil; slot++ {
			if b := t.snapshot(ctx, slot, r); b != nil {
				_, err = w.Write(b)
			}
		}
		w.CloseWithError(ctx.Err())
	}()
	return record.Compact(dst, journal, r.Ending)
}

func (t *tape) deleteSnapshots(ctx context.Context, r *record.Recovery) (err error) {
	for slot := newestSlot; slot <= t.slot(r.End.Final) && err == nil; slot++ {
		err = t.store.deleteObject(ctx, t.slotName(slot))
	}
	return err
}
