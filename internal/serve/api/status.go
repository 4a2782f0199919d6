package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/serve/host"
)

// A status is what the dashboard shows: this node, a page of its matches, and recent outcomes.
type status struct {
	Draining      bool    `json:"draining"`
	Warning       string  `json:"warning,omitempty"` // about the store
	Replays       bool    `json:"replays"`           // they are recorded
	Running       int     `json:"running"`
	Players       int     `json:"players"`
	Spectators    int     `json:"spectators"`
	BytesSent     int64   `json:"bytes_sent"`
	BytesReceived int64   `json:"bytes_received"`
	Dropped       int64   `json:"dropped_packets"`
	Desyncs       int64   `json:"desyncs"`
	Turns         uint64  `json:"turns"`
	Lateness      float64 `json:"lateness_ms"` // summed over the turns
	page
	Recent []description `json:"recent"`          // newest first
	Found  *description  `json:"found,omitempty"` // the stored match whose ID was searched for, if it is in neither list
}

// A search is text to look for in the IDs of matches and players, in any letter case.
type search string

func (s search) finds(id string, notes host.Notes) bool {
	has := func(name string) bool { return strings.Contains(strings.ToLower(name), strings.ToLower(string(s))) }
	return has(id) || slices.ContainsFunc(notes.Players, has)
}

func (a *API) status(ctx context.Context, c *call) error {
	after, limit, err := c.page()
	if err != nil {
		return err
	}
	wanted := search(c.URL.Query().Get("search"))
	if len(wanted) > match.MaxName {
		return badRequest.with("search has %d bytes, and no ID has more than %d", len(wanted), match.MaxName)
	}
	stats := a.Host.Stats()
	matches := a.localMatches(after, limit+1, func(m *host.Match) bool { return wanted.finds(m.Spec().ID, m.Notes()) })
	s := status{
		Draining: a.draining.Load(), Warning: a.warning(), Replays: a.Store != nil,
		Running: stats.Matches, Players: stats.Seats, Spectators: stats.Spectators,
		BytesSent: stats.BytesOut, BytesReceived: stats.BytesIn, Desyncs: stats.Desyncs,
		Turns: stats.Lateness.Count(), Lateness: 1000 * stats.Lateness.Sum,
		page: newPage(matches, limit, found.summarize), Recent: a.recent(wanted, limit),
	}
	for _, n := range stats.Drops {
		s.Dropped += n
	}
	var wg sync.WaitGroup // so that a stuck match holds up no other
	for i := range s.Matches {
		s.Matches[i].Desyncs = matches[i].live.Notes().Desyncs
		wg.Go(func() { s.Matches[i].Live = matches[i].look(ctx) })
	}
	wg.Wait()
	if id := string(wanted); id != "" && a.Host.Match(id) == nil && !slices.ContainsFunc(s.Recent, func(d description) bool { return d.ID == id }) {
		if entry, err := a.Ledger.Get(ctx, id); err == nil {
			s.Found = new(found{Entry: entry}.summarize())
			s.Found.Players = host.PlayersOf(entry)
		}
	}
	return c.answer(http.StatusOK, s)
}

func (a *API) recent(wanted search, limit int) []description {
	recent := []description{}
	for _, ended := range a.Host.Recent() {
		if len(recent) < limit && wanted.finds(ended.Spec.ID, ended.Notes) {
			d := found{Entry: ended.Entry}.summarize()
			d.Players, d.Desyncs = ended.Players, ended.Desyncs
			recent = append(recent, d)
		}
	}
	return recent
}

func (a *API) warning() string {
	if err := a.storeHealth(); err != nil {
		return err.Error()
	}
	if a.Cluster == nil {
		return ""
	}
	if u := a.Cluster.Usage(); u.NearlyFull() {
		return fmt.Sprintf("replays take %d%% of their quota in NATS", 100*u.Bytes/u.Quota)
	}
	return ""
}
