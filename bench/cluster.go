//go:build linux

package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"

	"github.com/instep/instep/bench/child"
	"github.com/instep/instep/bench/relay"
	"github.com/instep/instep/internal/serve/cluster/natstest"
)

// A storeCost is the relay workload on one kind of store. CPU is per player and tick.
type storeCost struct {
	Players   int     `json:"players"`
	Replicas  int     `json:"nats_servers"` // 0 is the disk
	Node      float64 `json:"node_cpu_us"`
	NATS      float64 `json:"nats_cpu_us"` // of all its servers
	Median    float64 `json:"median_wait_ms"`
	Slow      float64 `json:"p95_wait_ms"`
	Delivered float64 `json:"delivered"`
}

type stores []storeCost

func measureStores(o options) (costs stores, err error) {
	for _, replicas := range []int{0, 1, 3} {
		cost, err := measureStore(o, replicas)
		if err != nil {
			return nil, err
		}
		costs = append(costs, cost)
	}
	return costs, nil
}

func measureStore(o options, replicas int) (storeCost, error) {
	run, err := duel(o, "probed", replicas)
	if err != nil {
		return storeCost{}, err
	} else if len(run.Waits) == 0 {
		return storeCost{}, errors.New("no tick became final: try fewer --players")
	}
	slices.Sort(run.Waits)
	wait := func(percent int) float64 { return micros(run.Waits[len(run.Waits)*percent/100]) / 1000 }
	ticks := run.Took.Seconds() * relay.TickRate * float64(o.players)
	return storeCost{
		Players: o.players, Replicas: replicas, Node: micros(run.Server) / ticks, NATS: micros(run.Store) / ticks,
		Median: wait(50), Slow: wait(95), Delivered: delivered(run),
	}, nil
}

func (costs stores) String() string {
	var t table
	t.add("%d players|Node's CPU, µs|Over the disk's|NATS's CPU, µs|Median wait|95th percentile|Delivered", costs[0].Players)
	for _, c := range costs {
		name := map[int]string{0: "disk", 1: "1 NATS server", 3: "3 NATS servers"}[c.Replicas]
		t.add("%s|%.1f|%.2f|%.1f|%.1f ms|%.1f ms|%.1f%%", name, c.Node, c.Node/costs[0].Node, c.NATS, c.Median, c.Slow, 100*c.Delivered)
	}
	return t.String()
}

// playProbed is the relay workload's clients, and a probe.
func playProbed(o options, url string) (func() (child.Counts, error), error) {
	traces, err := relay.Traces(o.inputs)
	if err != nil {
		return nil, err
	}
	load, err := relay.Contenders[0].Load(url, o.players, 0, traces)
	if err != nil {
		return nil, err
	}
	waits, err := relay.Probe(url, traces[0])
	if err != nil {
		return nil, err
	}
	return func() (child.Counts, error) {
		counts, err := load()
		counts.Waits = waits()
		return counts, err
	}, nil
}

func startNATS(replicas, dir string) (func() (child.Counts, error), error) {
	n, err := strconv.Atoi(replicas)
	if err != nil {
		return nil, fmt.Errorf("the number of NATS servers: %w", err)
	}
	nats := natstest.Start(natsHome(dir), n)
	nats.Settle()
	return func() (child.Counts, error) { return child.Counts{Addr: nats.URL}, nil }, nil
}

// A natsHome is a folder for NATS servers that run until the process ends.
type natsHome string

func (natsHome) Cleanup(func())    {}
func (natsHome) Fatal(args ...any) { log.Fatal(args...) }

func (h natsHome) TempDir() string {
	dir, err := os.MkdirTemp(string(h), "")
	if err != nil {
		h.Fatal(err)
	}
	return dir
}
