package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/serve/store"
)

const (
	maxPiece  = 256 << 10 // well under the 1 MiB that NATS allows a message by default
	ackWithin = time.Second
	batchEach = 512 // pieces

	// atHeader is on every message: the offset of its bytes in the file, then for a
	// piece its writer, and for a batch the sequence of the last piece in it.
	atHeader = "At"
)

var (
	errOvertaken = errors.New("another node has written to its journal")
	errNoJournal = errors.New("the match has no journal")
)

// A tape is one match's journal file, kept in the stream as pieces. Each piece
// names the one before it, and is refused unless that is still the last.
//
// Now and then a batch repeats the latest pieces as one message on a second
// subject, so that a long match is quick to read. Batches may be lost or overlap.
type tape struct {
	store           *Store
	spec            match.Spec
	pieces, batches string // subjects
	writer          string

	last uint64 // the sequence of the last piece
	size int

	unbatched []byte // the end of the file
	count     int    // of the pieces in it
}

func (s *Store) tape(spec match.Spec) *tape {
	name := fmt.Sprintf("%s.%x", token(spec.ID), spec.Instance)
	return &tape{store: s, spec: spec, pieces: subjects + name + ".j", batches: subjects + name + ".d", writer: rand.Text()[:10]}
}

// append adds whole records to the file.
func (t *tape) append(ctx context.Context, records []byte) error {
	for rest := records; len(rest) > 0; {
		piece := rest[:min(len(rest), maxPiece)]
		if err := t.publish(ctx, piece); err != nil {
			return err
		}
		t.size, t.count, rest = t.size+len(piece), t.count+1, rest[len(piece):]
	}
	t.unbatched = append(t.unbatched, records...)
	if t.count >= batchEach || len(t.unbatched) >= maxPiece {
		t.batch()
	}
	return nil
}

// publish tries until it knows what became of a piece, or has been cut off too long.
func (t *tape) publish(ctx context.Context, piece []byte) error {
	at := fmt.Sprint(t.size, " ", t.writer)
	for began := time.Now(); ; {
		err := t.try(ctx, at, piece)
		t.store.noteWrite(err)
		if err == nil || errors.Is(err, errOvertaken) || time.Since(began) > silenceLimit || !pause(ctx, retryEvery/4) {
			return err
		}
	}
}

func (t *tape) try(ctx context.Context, at string, piece []byte) error {
	ctx, cancel := context.WithTimeout(ctx, ackWithin)
	defer cancel()
	m := &nats.Msg{Subject: t.pieces, Header: nats.Header{atHeader: {at}}, Data: piece}
	ack, err := t.store.js.PublishMsg(ctx, m, jetstream.WithExpectLastSequencePerSubject(t.last))
	if err == nil {
		t.last = ack.Sequence
		return nil
	}
	if _, refused := errors.AsType[*jetstream.APIError](err); !refused {
		return err
	}
	// The piece in the way may be this one, from a try whose ack was lost.
	switch last, readErr := t.store.journals.GetLastMsgForSubject(ctx, t.pieces); {
	case errors.Is(readErr, jetstream.ErrMsgNotFound) && t.last != 0:
		return errOvertaken // and has finished the match
	case readErr != nil || last.Sequence == t.last:
		return err
	case last.Header.Get(atHeader) != at:
		return errOvertaken
	default:
		t.last = last.Sequence
		return nil
	}
}

// batch does not wait for acks: without one, readers only have more pieces to read.
func (t *tape) batch() {
	for rest := t.unbatched; len(rest) > 0; {
		offset, part, upTo := t.size-len(rest), rest[:min(len(rest), maxPiece)], uint64(0)
		rest = rest[len(part):]
		if len(rest) == 0 {
			upTo = t.last
		}
		_ = t.store.conn.PublishMsg(&nats.Msg{Subject: t.batches, Header: nats.Header{atHeader: {fmt.Sprint(offset, " ", upTo)}}, Data: part})
	}
	t.unbatched, t.count = nil, 0
}

// recover reads the whole file, and readies the tape to go on after its last whole record.
// With a store.ErrDamaged it returns what came before the damage, if that includes the header.
func (t *tape) recover(ctx context.Context) (file []byte, r *record.Recovery, err error) {
	var batched int
	var upTo uint64
	err = t.read(ctx, t.batches, 0, func(offset int, rest string, m jetstream.Msg) error {
		var last uint64
		_, _ = fmt.Sscan(rest, &last)
		if offset <= len(file) && offset+len(m.Data()) >= len(file) {
			file = append(file[:offset], m.Data()...)
			if last > upTo {
				upTo, batched = last, len(file)
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, store.ErrDamaged) { // the pieces can stand in for damaged batches
		return nil, nil, err
	}
	file = file[:batched]
	err = t.read(ctx, t.pieces, upTo, func(offset int, _ string, m jetstream.Msg) error {
		if offset > len(file) || offset < batched {
			return fmt.Errorf("%w: its journal has a gap at byte %d: the stream %s must have no limits that discard messages", store.ErrDamaged, len(file), streamName)
		}
		file = append(file[:offset], m.Data()...) // over the cut record of a writer that died
		t.count++
		return nil
	})
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return nil, nil, err
	} else if t.last == 0 {
		return nil, nil, errNoJournal // any batches are left from a purge
	}
	r, readErr := record.Recover(bytes.NewReader(file))
	switch {
	case err != nil:
	case errors.Is(readErr, record.ErrNewer): // a newer node can read it
		return nil, nil, readErr
	case readErr != nil:
		err = fmt.Errorf("%w: %w", store.ErrDamaged, readErr)
	}
	if r == nil {
		return nil, nil, err
	}
	t.size, t.unbatched = int(r.Size), bytes.Clone(file[min(batched, int(r.Size)):r.Size])
	return file[:r.Size], r, err
}

// read visits a subject's messages after a sequence, and sets t.last to its last.
func (t *tape) read(ctx context.Context, subject string, after uint64, visit func(offset int, rest string, m jetstream.Msg) error) error {
	last, err := t.store.journals.GetLastMsgForSubject(ctx, subject)
	t.last = 0
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	t.last = last.Sequence
	if t.last <= after {
		return nil
	}
	consumer, err := t.store.journals.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{subject}, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		InactiveThreshold: 5 * time.Second, MaxResetAttempts: 3,
	})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(16 * maxPiece))
	if err != nil {
		return err
	}
	defer messages.Stop()
	for after < t.last {
		m, err := messages.Next(jetstream.NextMaxWait(silenceLimit))
		err = errors.Join(err, ctx.Err())
		if err != nil {
			return err
		}
		var offset int
		var rest string
		meta, err := m.Metadata()
		if _, atErr := fmt.Sscan(m.Headers().Get(atHeader), &offset, &rest); err != nil || atErr != nil || offset < 0 {
			return fmt.Errorf("%w: %s holds a message that is no part of a journal", store.ErrDamaged, subject)
		}
		if err := visit(offset, rest, m); err != nil {
			return err
		}
		after = meta.Sequence.Stream
	}
	return nil
}

// purge deletes the file. No writer can follow a piece that is gone.
func (t *tape) purge(ctx context.Context) error {
	both := t.pieces[:len(t.pieces)-1] + "*"
	return t.store.journals.Purge(ctx, jetstream.WithPurgeSubject(both))
}
