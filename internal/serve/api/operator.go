package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime/pprof"
	"strconv"
	"sync"
	"time"
)

const maxProfile = 120 // seconds

var errDraining = draining.with("the server is stopping and takes no new matches")

// healthy fails only for what a restart would cure.
func (a *API) healthy(c *call) error {
	if a.Cluster != nil {
		if err := a.Cluster.Closed(); err != nil {
			return busy.with("%w", err)
		}
	}
	fmt.Fprintln(c.w, "ok")
	return nil
}

func (a *API) ready(c *call) error {
	if a.draining.Load() {
		return errDraining
	}
	if err := a.storeHealth(); err != nil {
		return busy.with("%w", err)
	}
	return a.healthy(c)
}

func (a *API) storeHealth() error {
	if a.Store == nil {
		return nil
	}
	return a.Store.Health()
}

// A status is what the dashboard shows: this node, and a page of its matches.
type status struct {
	Draining      bool    `json:"draining"`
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
}

func (a *API) status(ctx context.Context, c *call) error {
	after, limit, err := c.page()
	if err != nil {
		return err
	}
	stats, matches := a.Host.Stats(), a.running(after, limit+1)
	s := status{
		Draining: a.draining.Load(), Running: stats.Matches, Players: stats.Seats, Spectators: stats.Spectators,
		BytesSent: stats.BytesOut, BytesReceived: stats.BytesIn, Desyncs: stats.Desyncs,
		Turns: stats.Lateness.Count(), Lateness: 1000 * stats.Lateness.Sum, page: newPage(matches, limit, found.summarize),
	}
	for _, n := range stats.Drops {
		s.Dropped += n
	}
	var wg sync.WaitGroup // so that a stuck match holds up no other
	for i := range s.Matches {
		wg.Go(func() { s.Matches[i].Live = matches[i].look(ctx) })
	}
	wg.Wait()
	return c.answer(http.StatusOK, s)
}

// profile serves what go tool pprof asks for. Importing net/http/pprof would
// also put it, unguarded, on the default mux of any program that embeds a server.
func profile(c *call) error {
	name := c.PathValue("name")
	if p := pprof.Lookup(name); p != nil {
		debug, _ := strconv.Atoi(c.FormValue("debug"))
		_ = p.WriteTo(c.w, debug)
		return nil
	}
	switch name {
	case "":
		fmt.Fprintln(c.w, "profile")
		for _, p := range pprof.Profiles() {
			fmt.Fprintln(c.w, p.Name())
		}
		return nil
	case "profile":
		return profileCPU(c)
	}
	return notFound.with("there is no profile %.40q: /debug/pprof/ lists them", name)
}

func profileCPU(c *call) error {
	seconds, err := strconv.Atoi(cmp.Or(c.FormValue("seconds"), "30"))
	if err != nil || seconds < 1 || seconds > maxProfile {
		return badRequest.with("seconds must be a number from 1 to %d", maxProfile)
	}
	if err := pprof.StartCPUProfile(c.w); err != nil {
		return conflict.with("%w", err)
	}
	defer pprof.StopCPUProfile()
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-c.Context().Done():
	}
	return nil
}
