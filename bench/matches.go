//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/bench/child"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/insteptest"
)

// wire holds the sealed bytes a tick of the worst of ten arena seats, by mode.
type wire []wireMode

type wireMode struct {
	Mode instep.Mode `json:"mode"`
	Up   float64     `json:"bytes_up"`
	Down float64     `json:"bytes_down"`
}

func measureWire(o options) (w wire, _ error) {
	s := insteptest.Scenario{Players: 10, Duration: time.Minute, Network: insteptest.Network{RTT: 60 * time.Millisecond, Loss: 0.01}}
	s.Inputs, _ = filepath.Glob(o.inputs)
	for mode := range instep.StateSync + 1 {
		s.Mode = &mode
		report, err := insteptest.Run(arena.Game, s)
		if err != nil {
			return nil, err
		} else if !report.Agree {
			return nil, fmt.Errorf("%v: %v", mode, report.Problems)
		}
		m, rate := wireMode{Mode: mode}, float64(arena.Game.TickRate)
		for _, seat := range report.Seats {
			m.Up, m.Down = max(m.Up, seat.UpBytesPerS/rate), max(m.Down, seat.DownBytesPerS/rate)
		}
		w = append(w, m)
	}
	return w, nil
}

func (w wire) String() string {
	var t table
	t.add("Mode|Bytes up a tick|Bytes down a tick")
	for _, m := range w {
		t.add("%v|%.1f|%.1f", m.Mode, m.Up, m.Down)
	}
	return t.String()
}

// crowds are a refereed match of 128 seats, and a relayed one with 1,000 spectators.
type crowds struct {
	Rate     float64 `json:"ticks_per_s"` // made final at each of the 128
	Landed   float64 `json:"inputs_landed"`
	Desyncs  int64   `json:"desyncs"`
	Core     float64 `json:"core_share"`
	Lateness float64 `json:"p99_lateness_ms"`
	Watched  *relays `json:"watched"`
}

func measureCrowds(o options) (c *crowds, err error) {
	o.players = 128
	run, err := duel(o, "128 seats", 0)
	if err != nil {
		return nil, err
	}
	c = &crowds{
		Rate: float64(run.States) / 128 / run.Took.Seconds(), Landed: float64(run.Landed) / float64(max(run.States, 1)),
		Desyncs: run.Desyncs, Core: float64(run.Server) / float64(run.Took), Lateness: p99(run),
	}
	o.players, o.spectators, o.only = 10, 1000, "instep"
	c.Watched, err = measureRelays(o)
	return c, err
}

func (c *crowds) String() string {
	var t table
	t.add("Match|Inputs that counted|p99 lateness|Of a core")
	t.add("128 seats, refereed: %.1f ticks a second of 30, %d desyncs|%.1f%%|≤ %g ms|%.0f%%", c.Rate, c.Desyncs, 100*c.Landed, c.Lateness, 100*c.Core)
	w := c.Watched
	t.add("10 seats and 1,000 spectators, relayed|%.1f%%|≤ %g ms|%.0f%%", 100*w.Delivered["instep"], w.Lateness["instep"], 100*w.Core["instep"])
	return t.String()
}

// stateSync is ten rooms of ten clients and the herd, on each server.
type stateSync struct {
	CPU    byName `json:"cpu_us"`       // per state sent to a client
	Bytes  byName `json:"bytes"`        // per entity in it
	States byName `json:"states_per_s"` // that a client got
}

var stateSyncNames = []string{"instep", "instep, one list", "colyseus float32", "colyseus int16"}

func installColyseus() error {
	if _, err := os.Stat("colyseus/node_modules"); err == nil {
		return nil
	}
	if out, err := exec.Command("npm", "ci", "--prefix", "colyseus").CombinedOutput(); err != nil {
		return fmt.Errorf("installing Colyseus with npm: %w\n%s", err, out)
	}
	return nil
}

func measureStateSync(o options) (*stateSync, error) {
	if err := installColyseus(); err != nil {
		return nil, err
	}
	o.players = 100
	colyseus := func(fields string) (child.Run, error) {
		fmt.Fprintln(os.Stderr, "measuring Colyseus with", fields)
		return child.Measure([]string{"node", "colyseus/server.js", fields}, []string{"node", "colyseus/clients.js", "herd"}, nil, o.length())
	}
	ours, err1 := duel(o, "statesync", 0)
	mixed, err2 := duel(o, "statesync in one list", 0)
	wide, err3 := colyseus("float32")
	narrow, err4 := colyseus("int16")
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	s := &stateSync{byName{}, byName{}, byName{}}
	for i, run := range []child.Run{ours, mixed, wide, narrow} {
		name, states := stateSyncNames[i], float64(run.States)
		if run.States == 0 || run.Desyncs > 0 {
			return nil, fmt.Errorf("%s sent %d states, with %d desyncs", name, run.States, run.Desyncs)
		}
		s.CPU[name], s.Bytes[name] = micros(run.Server)/states, float64(run.Down.Bytes)/states/herdSize
		s.States[name] = states / float64(o.players) / run.Took.Seconds()
	}
	return s, nil
}

func (s *stateSync) String() string {
	var t table
	t.add("Server|Bytes an entity-update|CPU a client-patch, µs|States a second")
	for _, name := range stateSyncNames {
		t.add("%s|%.2f|%.1f|%.1f", name, s.Bytes[name], s.CPU[name], s.States[name])
	}
	return t.String()
}
