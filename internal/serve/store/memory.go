package store

import (
	"bytes"
	"io"

	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
)

// Memory is a room.Journal for a simulated server: it has the same records as a
// real one, and writes them at once. It belongs to one goroutine.
type Memory struct {
	record.Buffer
	written uint64
	ending  *record.Ending
}

// NewMemory starts a match's journal.
func NewMemory(spec match.Spec) *Memory {
	m := new(Memory)
	m.Header(record.Header{Spec: spec})
	return m
}

// Log implements [room.Journal].
func (m *Memory) Log(blocks []byte) {
	m.Buffer.Log(blocks)
	m.written += uint64(len(blocks))
}

// Written implements [room.Journal].
func (m *Memory) Written() uint64 { return m.written }

// Outcome implements [room.Journal].
func (m *Memory) Outcome(o match.Outcome) {
	if m.ending == nil {
		m.ending = &record.Ending{Outcome: o}
		m.Ending(*m.ending)
	}
}

// Restart reads the journal as a new server would, and starts an epoch.
func (m *Memory) Restart() (room.Saved, error) {
	r, err := record.Recover(bytes.NewReader(m.Buffer))
	if err != nil {
		return room.Saved{}, err
	}
	saved, fork := Resume(r)
	m.Buffer = append(m.Buffer, fork...)
	return saved, nil
}

// WriteReplay writes the match so far as a replay file.
func (m *Memory) WriteReplay(w io.Writer) error {
	return record.Compact(w, bytes.NewReader(m.Buffer), m.ending)
}

// Resume returns what a room needs to go on from a journal, and the record of the
// new epoch, which must be appended before it does.
func Resume(r *record.Recovery) (saved room.Saved, fork record.Buffer) {
	fork.Fork(r.End.Final)
	saved = room.Saved{Base: r.Base, Log: r.Log, Holders: r.Holders, Forks: append(r.Forks, r.End.Final)}
	if r.Ending != nil {
		saved.Outcome = &r.Ending.Outcome
	}
	return saved, fork
}
