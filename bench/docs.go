//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const (
	pageFile = "../docs/reference/performance.md"
	plotFile = "../docs/reference/relay-cost.svg"
)

// sections are the commands whose results the page shows.
var sections = []string{"relay", "capacity", "scale", "age", "crowds", "cluster", "statesync", "world", "wire", "cores", "large", "paths", "walkers"}

// writeDocs measures the named sections, or all if none is named. It writes each one as
// soon as it is measured, with a line that names the machine.
func writeDocs(o options, names []string) error {
	for _, name := range names {
		if !slices.Contains(sections, name) {
			return fmt.Errorf("the page has no section %q: use %s", name, strings.Join(sections, ", "))
		}
	}
	if len(names) == 0 {
		names = sections
	}
	for _, name := range names {
		measure := commands[name]
		if name == "relay" {
			measure = measureAndPlotRelays
		}
		r, err := measure(o)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Println(r)
		page, err := os.ReadFile(pageFile)
		if err != nil {
			return err
		}
		page, err = replaceSection(page, name, fmt.Sprintf("%v\n%s", r, machine(name)))
		if err != nil {
			return err
		}
		if err := os.WriteFile(pageFile, page, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// replaceSection puts text between a section's two marks.
func replaceSection(page []byte, name, text string) ([]byte, error) {
	section := regexp.MustCompile(fmt.Sprintf(`(?s)<!-- %[1]s -->.*<!-- /%[1]s -->`, name))
	if !section.Match(page) {
		return nil, fmt.Errorf("%s has no marks for %q", pageFile, name)
	}
	return section.ReplaceAllLiteral(page, fmt.Appendf(nil, "<!-- %[1]s -->\n%[2]s<!-- /%[1]s -->", name, text)), nil
}

// relaysBySize is the relay workload at each number of players.
type relaysBySize map[int]*relays

func (r relaysBySize) String() string { return fmt.Sprintf("%v\n%v", r[300], r[1000]) }

func measureAndPlotRelays(o options) (result, error) {
	const everyone = "instep,floor,kcp,quic,websocket"
	all := relaysBySize{}
	for players, only := range map[int]string{100: everyone, 200: "instep,floor", 300: everyone, 1000: everyone, 2000: "instep,floor"} {
		o.players, o.only, o.rounds = players, only, max(o.rounds, 3)
		r, err := measureRelays(o)
		if err != nil {
			return nil, err
		}
		all[players] = r
	}
	return all, os.WriteFile(plotFile, plot(all), 0o644)
}

// machine describes what a section was measured on.
func machine(section string) string {
	cpu, _ := os.ReadFile("/proc/cpuinfo")
	model := regexp.MustCompile(`model name\s*: (.*)|$`).FindSubmatch(cpu)[1]
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	release, _, _ := strings.Cut(strings.TrimSpace(string(kernel)), "-")
	tools := runtime.Version()
	if section == "statesync" || section == "world" {
		node, _ := exec.Command("node", "--version").Output()
		tools += ", Node.js " + strings.TrimSpace(string(node))
	}
	return fmt.Sprintf("Measured on %d cores of an %s (%s), Linux %s, %s.\n", runtime.NumCPU(), model, runtime.GOARCH, release, tools)
}
