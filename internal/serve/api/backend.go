package api

import (
	"cmp"
	"context"
	"errors"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/instep/instep/internal/core/room"
	"github.com/instep/instep/internal/serve/host"
	"github.com/instep/instep/internal/serve/store"
)

const (
	defaultPage = 100
	maxPage     = 1000
	maxReason   = 500 // bytes
)

func (a *API) put(ctx context.Context, c *call) error {
	p, err := readPlan(c, a.NewPlan(c.PathValue("id")))
	if err != nil {
		return err
	}
	f, made, err := a.obtain(ctx, p, false, func() error { return a.peers.place(c, identify(p.Spec), p.ID) })
	switch {
	case err != nil:
		return err
	case made:
		return c.answer(http.StatusCreated, f.inspect(ctx))
	}
	if err := a.fulfils(f.Spec, p); err != nil {
		return err
	}
	return c.answer(http.StatusOK, f.inspect(ctx))
}

func (a *API) get(ctx context.Context, c *call) error {
	f, err := a.find(ctx, c.PathValue("id"))
	if err != nil {
		return err
	}
	if f.live != nil && f.Outcome != nil {
		entry, _ := a.Ledger.Get(ctx, f.Spec.ID)
		f.Ended = entry.Ended
	}
	return c.answer(http.StatusOK, f.inspect(ctx))
}

// page reads which part of a list is wanted.
func (c *call) page() (after string, limit int, err error) {
	query := c.URL.Query()
	limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPage)))
	if err != nil || limit < 1 || limit > maxPage {
		return "", 0, badRequest.with("limit must be a number from 1 to %d", maxPage)
	}
	return query.Get("after"), limit, nil
}

// localMatches returns up to limit of this server's matches whose IDs come after one, and that pass a filter.
func (a *API) localMatches(after string, limit int, filter func(*host.Match) bool) (matches []found) {
	for _, m := range a.Host.Matches() {
		if m.Spec().ID > after && len(matches) < limit && filter(m) {
			matches = append(matches, here(m))
		}
	}
	return matches
}

func (a *API) list(ctx context.Context, c *call) error {
	after, limit, err := c.page()
	if err != nil {
		return err
	}
	state := c.URL.Query().Get("state")
	matches := a.localMatches(after, limit+1, func(m *host.Match) bool { return state == "" || m.Status().Outcome == nil })
	var others []store.Entry
	switch {
	case state == "":
		others, err = a.Ledger.List(ctx, after, limit+1)
	case state != "running":
		err = badRequest.with("state is %.40q: it must be running, or left out", state)
	case a.Cluster != nil:
		others, err = a.Cluster.Running(ctx, after, limit+1)
	}
	if err != nil {
		return err
	}
	for _, entry := range others {
		matches = append(matches, found{Entry: entry})
	}
	slices.SortStableFunc(matches, func(f, g found) int { return strings.Compare(f.Spec.ID, g.Spec.ID) })
	matches = slices.CompactFunc(matches, func(f, g found) bool { return f.Spec.ID == g.Spec.ID })
	return c.answer(http.StatusOK, newPage(matches, limit, found.summarize))
}

// command runs an order from the backend on a match's room.
func (a *API) command(ctx context.Context, c *call, order func(now time.Duration, r *room.Room) error) error {
	f, err := a.find(ctx, c.PathValue("id"))
	if err != nil {
		return err
	}
	if f.Outcome == nil { // else there is nothing left to do
		if f.live == nil {
			return f.absent()
		}
		var refusal error
		if err := f.live.Do(ctx, func(now time.Duration, r *room.Room) { refusal, f.Outcome = order(now, r), r.Outcome() }); err != nil {
			return err
		}
		if refusal == nil && f.Outcome != nil {
			_, refusal = f.live.AwaitOutcome(ctx)
		}
		if refusal != nil {
			return refusal
		}
	}
	return c.answer(http.StatusOK, f.inspect(ctx))
}

func (a *API) kick(ctx context.Context, c *call) error {
	var body struct {
		Player string `json:"player"`
	}
	if err := c.decodeStrictly(&body); err != nil {
		return err
	}
	return a.command(ctx, c, func(now time.Duration, r *room.Room) error {
		for _, s := range r.Info().Seats {
			if s.Player == body.Player && r.Kick(now, s.Seat) {
				return nil
			}
		}
		return notFound.with("the match has no player %.128q", body.Player)
	})
}

func (a *API) abort(ctx context.Context, c *call) error {
	var body struct {
		Reason string `json:"reason"`
	}
	if len(c.body) > 0 {
		if err := c.decodeStrictly(&body); err != nil {
			return err
		}
	}
	if len(body.Reason) > maxReason {
		return badRequest.with("the reason has %d bytes: the most is %d", len(body.Reason), maxReason)
	}
	return a.command(ctx, c, func(now time.Duration, r *room.Room) error {
		r.Abort(now, cmp.Or(body.Reason, "aborted by the backend"))
		return nil
	})
}

func (a *API) replay(c *call) error {
	id := c.PathValue("id")
	file := &download{w: c.w, name: id + ".replay"}
	switch err := a.Ledger.Replay(c.Context(), id, file); {
	case err != nil && file.begun:
		panic(http.ErrAbortHandler) // so that half a file is not taken for a whole one
	case errors.Is(err, store.ErrNotFound):
		return noSuchMatch(id)
	default:
		return err
	}
}

// A download sends its headers with its first bytes, so until then it may fail.
type download struct {
	w     http.ResponseWriter
	name  string
	begun bool
}

func (d *download) Write(b []byte) (int, error) {
	if !d.begun {
		d.begun = true
		name := strings.NewReplacer("/", "_", `\`, "_").Replace(d.name)
		d.w.Header().Set("Content-Type", "application/octet-stream")
		d.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	}
	return d.w.Write(b)
}
