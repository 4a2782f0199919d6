package cluster

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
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

const desyncNames = "desyncs/"

func replayName(id string) string { return "replays/" + store.Name(id) + ".replay" }

// slot numbers the stretches of a match between seek points. A snapshot replaces
// the last one in its slot, so the highest is the newest, the others are the
// seek points, and their names can be worked out instead of listed.
func (t *tape) slot(tick instep.Tick) int {
	return int((tick - 1) / instep.Tick(t.spec.TickRate) / instep.Tick(record.SeekEvery/time.Second))
}

func (t *tape) slotName(slot int) string {
	return fmt.Sprintf("snapshots/%s/%x/%d", store.Name(t.spec.ID), t.spec.Instance, slot)
}

func (t *tape) putSnapshot(ctx context.Context, s match.Snapshot, epoch int) error {
	var b record.Buffer
	b.Snapshot(s)
	meta := jetstream.ObjectMeta{Name: t.slotName(t.slot(s.Tick)), Description: fmt.Sprintf("epoch %d tick %d", epoch, s.Tick)}
	_, err := t.store.objects.Put(ctx, meta, bytes.NewReader(b))
	return err
}

// snapshot returns the record in a slot, or nil: a match can do without any. One
// from beyond a later fork tells of ticks that NATS lost.
func (t *tape) snapshot(ctx context.Context, slot int, r *record.Recovery) []byte {
	ctx, cancel := context.WithTimeout(ctx, cutOff) // it may be replaced while it is read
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

// withNewestSnapshot returns r, the recovery of a file, moved on to its newest snapshot.
func (t *tape) withNewestSnapshot(ctx context.Context, file []byte, r *record.Recovery) *record.Recovery {
	for slot := t.slot(r.End.Final); slot >= 0 && ctx.Err() == nil; slot-- {
		if b := t.snapshot(ctx, slot, r); b != nil {
			if with, err := record.Recover(io.MultiReader(bytes.NewReader(file), bytes.NewReader(b))); err == nil && with.Base.Tick > 0 {
				return with
			}
		}
	}
	return r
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
	for slot := 0; slot <= t.slot(r.End.Final) && err == nil; slot++ {
		err = t.store.deleteObject(ctx, t.slotName(slot))
	}
	return err
}

// deleteObject also removes the marker that the object store would keep for ever.
func (s *Store) deleteObject(ctx context.Context, name string) error {
	if err := s.objects.Delete(ctx, name); errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	marker := fmt.Sprintf("$O.%s.M.%s", bucket, base64.URLEncoding.EncodeToString([]byte(name)))
	return s.objectsData.Purge(ctx, jetstream.WithPurgeSubject(marker))
}

// Replay implements [store.Store].
func (s *Store) Replay(ctx context.Context, id string, w io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, 10*storeWithin) // without a deadline, nats.go allows five seconds
	defer cancel()
	e, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	object, err := s.objects.Get(ctx, replayName(id))
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		t := s.tape(e.Spec)
		file, r, readErr := t.recover(ctx)
		if readErr == nil {
			return t.compact(ctx, w, file, r)
		}
		object, err = s.objects.Get(ctx, replayName(id))
		if err != nil { // it may have just become one
			return readErr
		}
	}
	if err != nil {
		return err
	}
	defer object.Close()
	_, err = io.Copy(w, object)
	return err
}

// SaveBundle implements [store.Store].
func (s *Store) SaveBundle(ctx context.Context, spec match.Spec, e match.Evidence) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, storeWithin)
	defer cancel()
	name, file := store.Bundle(spec, e)
	_, err := s.objects.PutBytes(ctx, desyncNames+name, file)
	return fmt.Sprintf("nats object get %s %s%s", bucket, desyncNames, name), err
}
