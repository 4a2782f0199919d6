//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"

	"github.com/instep/instep"
)

const (
	pageFile = "../docs/reference/performance.md"
	plotFile = "../docs/reference/relay-cost.svg"
)

// figures are all that the page shows.
type figures struct {
	Relays    map[int]*relays `json:"relays"` // by the number of players
	Capacity  *capacity       `json:"capacity"`
	Ages      ages            `json:"ages"`
	Wire      wire            `json:"wire"`
	Crowds    *crowds         `json:"crowds"`
	StateSync *stateSync      `json:"statesync"`
	Worlds    *worlds         `json:"world"`
	Stores    stores          `json:"stores"`
	Cores     cores           `json:"cores"`
	Paths     paths           `json:"paths"`
	Walkers   walkers         `json:"walkers"`
}

// writeDocs measures everything, and puts each table between its two marks in the page.
func writeDocs(o options) (*figures, error) {
	page, err := os.ReadFile(pageFile)
	if err != nil {
		return nil, err
	}
	f, err := measureAll(o)
	if err != nil {
		return nil, err
	}
	for mark, text := range map[string]any{
		"targets": f, "machine": machine(o), "300": f.Relays[300], "1000": f.Relays[1000], "capacity": f.Capacity,
		"age": f.Ages, "wire": f.Wire, "crowds": f.Crowds, "statesync": f.StateSync, "cores": f.Cores, "cluster": f.Stores,
		"paths": f.Paths, "walkers": f.Walkers, "world": f.Worlds,
	} {
		section := regexp.MustCompile(fmt.Sprintf(`(?s)<!-- %[1]s -->.*<!-- /%[1]s -->`, mark))
		if !section.Match(page) {
			return nil, fmt.Errorf("%s has no marks for %q", pageFile, mark)
		}
		page = section.ReplaceAllLiteral(page, fmt.Appendf(nil, "<!-- %[1]s -->\n%[2]v<!-- /%[1]s -->", mark, text))
	}
	return f, errors.Join(os.WriteFile(pageFile, page, 0o644), os.WriteFile(plotFile, plot(f.Relays), 0o644))
}

func measureAll(o options) (f *figures, err error) {
	f = &figures{Relays: map[int]*relays{}}
	const everyone = "instep,floor,kcp,quic,websocket"
	for players, only := range map[int]string{100: everyone, 200: "instep,floor", 300: everyone, 1000: everyone, 2000: "instep,floor"} {
		o := o
		o.players, o.only, o.rounds = players, only, max(o.rounds, 3)
		f.Relays[players], err = measureRelays(o)
		if err != nil {
			return nil, err
		}
	}
	var errs [10]error
	f.StateSync, errs[0] = measureStateSync(o)
	f.Capacity, errs[1] = findCapacity(o)
	f.Ages, errs[2] = measureAges(o)
	f.Wire, errs[3] = measureWire(o)
	f.Crowds, errs[4] = measureCrowds(o)
	f.Cores, errs[5] = measureCores(o)
	f.Worlds, errs[9] = measureWorlds(o)
	o.players = 1000
	f.Stores, errs[6] = measureStores(o)
	f.Paths, errs[7] = measurePaths(o)
	f.Walkers, errs[8] = measureWalkers(o)
	return f, errors.Join(errs[:]...)
}

func machine(o options) string {
	cpu, _ := os.ReadFile("/proc/cpuinfo")
	model := regexp.MustCompile(`model name\s*: (.*)|$`).FindSubmatch(cpu)[1]
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	release, _, _ := strings.Cut(strings.TrimSpace(string(kernel)), "-")
	node, _ := exec.Command("node", "--version").Output()
	return fmt.Sprintf("These are from %d cores of an %s (%s), Linux %s, %s and Node.js %s, at %g s a measurement.\n",
		runtime.NumCPU(), model, runtime.GOARCH, release, runtime.Version(), strings.TrimSpace(string(node)), o.seconds)
}

// String sets each figure beside its target.
func (f *figures) String() string {
	var t table
	t.add("Figure|Measured|Target|Met")
	target := func(name string, got, most float64) {
		t.add("%s|%.3g|≤ %.3g|%s", name, got, most, map[bool]string{true: "yes", false: "**no**"}[got <= most])
	}
	relayed := func(name string, players int, peer string, peerPlayers int, most float64) {
		if ours, theirs := f.Relays[players], f.Relays[peerPlayers]; ours.Saturated["instep"]+theirs.Saturated[peer] == "" {
			target(name, ours.CPU["instep"]/theirs.CPU[peer], most)
		} else {
			t.add("%s|saturated|≤ %.3g|not comparable", name, most)
		}
	}
	worst := func(suffix string) (most float64) {
		for _, r := range f.Cores {
			if strings.HasSuffix(r.Name, suffix) {
				most = max(most, r.Ratio)
			}
		}
		return most
	}
	relayed("Relay CPU over bare sealed UDP's, 1,000 players", 1000, "floor", 1000, 1.5)
	relayed("Relay CPU over kcp-go's, 300 players", 300, "kcp", 300, 1./3)
	relayed("Relay CPU over quic-go's, 300 players", 300, "quic", 300, 1./4)
	target("KB a player, 1,000 players", f.Relays[1000].Memory["instep"], 24)
	relayed("CPU a player at 2,000 players over that at 200", 2000, "instep", 200, 1)
	target("CPU of a match an hour old over a new one's", f.Ages[len(f.Ages)-1].CPU/f.Ages[0].CPU, 1.05)
	inputs := f.Wire[instep.Rollback]
	target("Bytes up a tick, ten arena seats in Rollback", inputs.Up, 40)
	target("Bytes down a tick", inputs.Down, 64)
	s := f.StateSync
	target("State sync: bytes an entity-update", s.Bytes["instep"], 2)
	target("State sync: CPU over Colyseus's", s.CPU["instep"]/s.CPU["colyseus float32"], 0.5)
	target("State sync: CPU over Colyseus's with 16-bit fields", s.CPU["instep"]/s.CPU["colyseus int16"], 0.5)
	target("State sync: CPU over Colyseus's if no list is alike for all seats", s.CPU["instep, one list"]/s.CPU["colyseus float32"], 0.5)
	w := f.Worlds
	target("A large world: KB a second to a seat", w.Bytes["instep"]/1000, 10)
	target("A large world: bytes over Colyseus's", w.Bytes["instep"]/w.Bytes["colyseus float32"], 0.2)
	target("A large world: bytes over Colyseus's with 16-bit fields", w.Bytes["instep"]/w.Bytes["colyseus int16"], 0.2)
	target("A large world: CPU over Colyseus's", w.CPU["instep"]/w.CPU["colyseus float32"], 1./3)
	target("Copying 5,000 entities over `copy()`", worst("Copy"), 1.5)
	target("Hashing them over XXH64", worst("Hash"), 2)
	target("An 8-tick rollback over its 8 `Step`s", worst("walk"), 1.25)
	target("`fixed` `Mul`, `Div` and `Sqrt` over float64's", max(worst("Mul"), worst("Div"), worst("Sqrt")), 4)
	target("`fixed` `Sin` and `Atan2` over package math's", max(worst("Sin"), worst("Atan2")), 1)
	return t.String()
}
