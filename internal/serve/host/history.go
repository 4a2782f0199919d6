package host

import (
	"context"
	"slices"
	"sync"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/store"
)

// How much a host remembers for its operator. Past each bound the oldest is forgotten.
const (
	maxRecent  = 500 // matches that have ended
	maxPlayers = 2 * match.MaxSeats
	maxDesyncs = 8
)

// Notes are what a host remembers of a match beside its outcome. Their slices are read-only.
type Notes struct {
	Players []string // who have had, or are to have, a seat
	Desyncs []match.Desync
}

// A notebook holds one match's Notes, and outlives the match.
type notebook struct {
	mu    sync.Mutex
	notes Notes
}

func (b *notebook) read() Notes {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.notes
}

func (b *notebook) addPlayer(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if id != "" && !slices.Contains(b.notes.Players, id) {
		b.notes.Players = appendBounded(b.notes.Players, id, maxPlayers)
	}
}

func (b *notebook) addDesync(d match.Desync) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notes.Desyncs = appendBounded(b.notes.Desyncs, d, maxDesyncs)
}

// appendBounded changes no element, so a slice that was handed out stays as it is.
func appendBounded[T any](s []T, v T, most int) []T {
	return append(s[max(0, len(s)+1-most):], v)
}

// Notes returns what the host remembers of the match.
func (m *Match) Notes() Notes { return m.notebook.read() }

// NotePlayer notes that a player has been given a seat.
func (m *Match) NotePlayer(id string) { m.notebook.addPlayer(id) }

// PlayersOf returns the players that a stored match names.
func PlayersOf(e store.Entry) []string { return newNotebook(e).notes.Players }

func newNotebook(e store.Entry) *notebook {
	b := new(notebook)
	for _, p := range e.Spec.Roster {
		b.addPlayer(p.ID)
	}
	if e.Outcome != nil {
		for _, vote := range e.Outcome.Votes {
			b.addPlayer(vote.Player)
		}
	}
	return b
}

// An Ended is a match that has an outcome. It lacks the options, roster, result and votes.
type Ended struct {
	store.Entry
	Notes
}

// A history is the matches that ended last.
type history struct {
	mu    sync.Mutex
	lines []historyLine // oldest first
}

type historyLine struct {
	store.Entry
	notebook *notebook
}

// add ignores a match that it has already, which a resume may bring up again.
func (h *history) add(e store.Entry, b *notebook) {
	outcome := *e.Outcome
	e.Spec.Options, e.Spec.Roster, e.Outcome, outcome.Result, outcome.Votes = nil, nil, &outcome, nil, nil
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.ContainsFunc(h.lines, func(l historyLine) bool { return l.Spec.Instance == e.Spec.Instance }) {
		return
	}
	i, _ := slices.BinarySearchFunc(h.lines, e, func(l historyLine, e store.Entry) int { return l.Ended.Compare(e.Ended) })
	h.lines = slices.Insert(h.lines, i, historyLine{e, b})
	h.lines = slices.Delete(h.lines, 0, max(0, len(h.lines)-maxRecent))
}

// load adds what ended before this server started.
func (h *history) load(ctx context.Context, from store.Store) error {
	entries, err := from.Recent(ctx, maxRecent/5)
	for _, e := range entries {
		h.add(e, newNotebook(e))
	}
	return err
}

// Recent returns the matches that ended last, the newest first.
func (h *Host) Recent() []Ended {
	h.history.mu.Lock()
	defer h.history.mu.Unlock()
	recent := make([]Ended, 0, len(h.history.lines))
	for _, l := range slices.Backward(h.history.lines) {
		recent = append(recent, Ended{l.Entry, l.notebook.read()})
	}
	return recent
}
