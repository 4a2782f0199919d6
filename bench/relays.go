//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/instep/instep/bench/child"
	"github.com/instep/instep/bench/relay"
)

// byName holds a figure for each contender.
type byName map[string]float64

// relays is the relay workload at one size. Figures are per player and tick, or as named.
type relays struct {
	Players     int    `json:"players"`
	CPU         byName `json:"cpu_us"`
	Core        byName `json:"core_share"`
	Memory      byName `json:"kb_per_player"`
	PacketsUp   byName `json:"packets_up"`
	PacketsDown byName `json:"packets_down"`
	BytesUp     byName `json:"bytes_up"`
	BytesDown   byName `json:"bytes_down"`
	Delivered   byName `json:"delivered"`
	Lateness    byName `json:"p99_lateness_ms"` // an upper bound
	// Saturated names what, of "server", "generator" and "machine", could not keep up.
	// Such a contender's other figures are not fit to compare.
	Saturated map[string]string `json:"saturated"`

	names []string
	cores int // that the server may use
}

func measureRelays(o options) (*relays, error) {
	r := &relays{Players: o.players, Saturated: map[string]string{}, names: strings.Split(o.only, ","), cores: max(o.procs, 1)}
	for _, figure := range []*byName{&r.CPU, &r.Core, &r.Memory, &r.PacketsUp, &r.PacketsDown, &r.BytesUp, &r.BytesDown, &r.Delivered, &r.Lateness} {
		*figure = byName{}
	}
	for _, name := range r.names {
		if _, err := relay.Find(name); err != nil {
			return nil, err
		}
	}
	runs := map[string][]child.Run{}
	for range max(o.rounds, 1) {
		for _, name := range r.names {
			run, err := duel(o, name, 0)
			if err != nil {
				return nil, err
			}
			runs[name] = append(runs[name], run)
		}
	}
	for name, all := range runs {
		slices.SortFunc(all, func(a, b child.Run) int { return cmp.Compare(a.Server, b.Server) })
		r.add(name, all[len(all)/2])
	}
	return r, nil
}

func (r *relays) add(name string, run child.Run) {
	ticks := run.Took.Seconds() * relay.TickRate * float64(r.Players)
	r.CPU[name], r.Core[name] = micros(run.Server)/ticks, float64(run.Server)/float64(run.Took)
	r.Memory[name] = float64(run.Memory) / 1000 / float64(r.Players)
	r.PacketsUp[name], r.BytesUp[name] = float64(run.Up.Packets)/ticks, float64(run.Up.Bytes)/ticks
	r.PacketsDown[name], r.BytesDown[name] = float64(run.Down.Packets)/ticks, float64(run.Down.Bytes)/ticks
	r.Delivered[name], r.Lateness[name] = delivered(run), p99(run)
	busy := r.Core[name] / float64(r.cores)
	lost := r.Delivered[name] < 0.95 || float64(run.Inputs) < 0.95*ticks
	switch {
	case busy > 0.9, lost && busy > 0.75:
		r.Saturated[name] = "server"
	case run.Clients > run.Took*95/100, lost && run.Clients > run.Took*3/4:
		r.Saturated[name] = "generator"
	case lost: // neither had its core to itself
		r.Saturated[name] = "machine"
	}
}

// delivered returns the share of a run's inputs that reached the players of their rooms.
func delivered(run child.Run) float64 {
	return float64(run.Delivered) / float64(max(run.Inputs, 1)*relay.Seats)
}

func micros(d time.Duration) float64 { return d.Seconds() * 1e6 }

// p99 returns the milliseconds within which 99% of ticks ran, or a minute for more than a second.
func p99(run child.Run) float64 { return min(run.Lateness.Quantile(0.99), 60) * 1000 }

func (r *relays) String() string {
	var t table
	t.add("%d players|CPU, µs|Of a core|KB a player|Packets up, down|Bytes up, down|Delivered|p99 lateness", r.Players)
	for _, name := range r.names {
		if side := r.Saturated[name]; side != "" {
			t.add("%s|%s saturated|%.0f%%||||%.0f%%|", name, side, 100*r.Core[name], 100*r.Delivered[name])
			continue
		}
		t.add("%s|%.1f|%.0f%%|%.1f|%.2f, %.2f|%.0f, %.0f|%.1f%%|≤ %g ms", name, r.CPU[name], 100*r.Core[name], r.Memory[name],
			r.PacketsUp[name], r.PacketsDown[name], r.BytesUp[name], r.BytesDown[name], 100*r.Delivered[name], r.Lateness[name])
	}
	return t.String()
}

// capacity is the most players that instep held on one core with a p99 lateness under 5 ms.
type capacity struct {
	Players int       `json:"players"`
	Limit   string    `json:"limit"` // what gave out above that
	Runs    []*relays `json:"runs"`
}

func findCapacity(o options) (*capacity, error) {
	const tries, step = 5, 250
	c, failed := &capacity{Limit: "nothing that was tried"}, 0
	o.only, o.players = "instep", 2000
	for i := 0; i < tries && o.players > c.Players; i++ {
		r, err := measureRelays(o)
		if err != nil {
			return nil, err
		}
		c.Runs = append(c.Runs, r)
		switch side := r.Saturated["instep"]; {
		case side != "":
			failed, c.Limit = o.players, "the "+side
		case r.Lateness["instep"] > 5:
			failed, c.Limit = o.players, "tick lateness"
		default:
			c.Players = o.players
		}
		o.players *= 2
		if failed > 0 {
			o.players = (c.Players + failed) / 2 / step * step
		}
	}
	return c, nil
}

func (c *capacity) String() string {
	var t table
	t.add("Players|CPU, µs|Of a core|Delivered|p99 lateness|Saturated")
	for _, r := range c.Runs {
		t.add("%d|%.1f|%.0f%%|%.1f%%|≤ %g ms|%s", r.Players, r.CPU["instep"], 100*r.Core["instep"],
			100*r.Delivered["instep"], r.Lateness["instep"], r.Saturated["instep"])
	}
	return fmt.Sprintf("%v\nOne core held %d players. Above that, %s gave out first.\n", t, c.Players, c.Limit)
}

type ages []relay.Age

func measureAges(o options) (ages, error) {
	traces, err := relay.Traces(o.inputs)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "instep-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return relay.Ages(dir, traces, 5*time.Second, 3*time.Minute, 10*time.Minute, time.Hour)
}

func (a ages) String() string {
	var t table
	t.add("Age|CPU, µs|Live heap, KB a player")
	for _, age := range a {
		t.add("%v|%.2f|%.1f", age.Age, age.CPU, age.KB)
	}
	return t.String()
}
