package cluster

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/serve/store"
)

// How the names in the object store start, and the subjects under which NATS keeps them.
const (
	replayNames   = "replays/"
	desyncNames   = "desyncs/"
	snapshotNames = "snapshots/"

	metaSubjects  = "$O." + bucket + ".M."
	chunkSubjects = "$O." + bucket + ".C."
)

func replayName(id string) string { return replayNames + store.Name(id) + ".replay" }

// oldestObjects yields the objects in the order of their writing. It stops after an error.
func (s *Store) oldestObjects(ctx context.Context) iter.Seq2[*jetstream.ObjectInfo, error] {
	return func(yield func(*jetstream.ObjectInfo, error) bool) {
		for m, err := range oldestFirst(ctx, s.objectsData, metaSubjects+">") {
			object := new(jetstream.ObjectInfo)
			if err == nil {
				if json.Unmarshal(m.Data, object) != nil {
					continue
				}
				object.ModTime = m.Time
			}
			if !yield(object, err) {
				return
			}
		}
	}
}

// deleteObject deletes an object that may not be there.
func (s *Store) deleteObject(ctx context.Context, name string) error {
	object, err := s.objects.GetInfo(ctx, name, jetstream.GetObjectInfoShowDeleted())
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return s.purgeObject(ctx, object)
}

// purgeObject needs no write and leaves no marker, unlike the object store's own Delete.
func (s *Store) purgeObject(ctx context.Context, object *jetstream.ObjectInfo) error {
	if err := purgeSubject(ctx, s.objectsData, chunkSubjects+object.NUID, 0); err != nil {
		return err
	}
	return purgeSubject(ctx, s.objectsData, metaSubjects+base64.URLEncoding.EncodeToString([]byte(object.Name)), 0)
}

// archive replaces a finished match's journal by its replay, and ends its lease. A replay
// that is over the quota is dropped, since keeping the journal instead would stop play.
func (s *Store) archive(ctx context.Context, t *tape, file []byte, r *record.Recovery, lease uint64) error {
	var replay bytes.Buffer
	if err := t.compact(ctx, &replay, file, r); err != nil {
		return err
	}
	if err := t.deleteSnapshots(ctx, r); err != nil {
		return err
	}
	id := t.spec.ID
	if err := s.replays.put(ctx, replayName(id), replay.Bytes()); errors.Is(err, errQuota) {
		s.replays.change(func() { s.replays.usage.Dropped++ })
		s.log.Error("the replay is not kept; the outcome is", "match", id, "error", err)
	} else if err != nil {
		return err
	}
	if err := errors.Join(t.purge(ctx), s.purge(ctx, crashKeys+token(id), 0)); err != nil {
		return err
	}
	return s.kv.Delete(ctx, leaseKeys+token(id), jetstream.LastRevision(lease))
}

// Replay implements [store.Store].
func (s *Store) Replay(ctx context.Context, id string, w io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, 10*storeWithin) // without a deadline, nats.go allows five seconds
	defer cancel()
	e, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	if err := s.copyReplay(ctx, id, w); !errors.Is(err, jetstream.ErrObjectNotFound) {
		return err
	}
	t := s.tape(e.Spec)
	file, r, readErr := t.recover(ctx)
	if readErr == nil {
		return t.compact(ctx, w, file, r)
	}
	if err := s.copyReplay(ctx, id, w); !errors.Is(err, jetstream.ErrObjectNotFound) { // it may have just become one
		return err
	}
	if errors.Is(readErr, errNoJournal) && e.Outcome != nil {
		return store.ErrNoReplay
	}
	return readErr
}

// copyReplay writes a stored replay, unless it is damaged.
func (s *Store) copyReplay(ctx context.Context, id string, w io.Writer) error {
	object, err := s.objects.GetInfo(ctx, replayName(id))
	if err != nil {
		return err
	}
	var file []byte
	for m, err := range oldestFirst(ctx, s.objectsData, chunkSubjects+object.NUID) { // Get would wait for a chunk that is lost
		if err != nil {
			return err
		}
		file = append(file, m.Data...)
	}
	if uint64(len(file)) != object.Size {
		return fmt.Errorf("%w: NATS has %d of the replay's %d bytes", store.ErrDamaged, len(file), object.Size)
	}
	if err := record.Check(bytes.NewReader(file)); err != nil {
		return fmt.Errorf("%w: %w", store.ErrDamaged, err)
	}
	_, err = w.Write(file)
	return err
}

// SaveBundle implements [store.Store].
func (s *Store) SaveBundle(ctx context.Context, spec match.Spec, e match.Evidence) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, storeWithin)
	defer cancel()
	name, file := store.Bundle(spec, e)
	return fmt.Sprintf("nats object get %s %s%s", bucket, desyncNames, name), s.replays.put(ctx, desyncNames+name, file)
}
