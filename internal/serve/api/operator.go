package api

import (
	"cmp"
	"fmt"
	"runtime/pprof"
	"strconv"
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
