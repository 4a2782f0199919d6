//go:build linux

package main

import (
	"encoding/xml"
	"os"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for the program as a child.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "child" {
		main()
		return
	}
	m.Run()
}

func TestEveryContenderDelivers(t *testing.T) {
	for _, name := range []string{"instep", "floor", "kcp", "quic", "websocket"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, err := measureRelays(options{players: 20, seconds: 1, only: name})
			if err != nil {
				t.Fatal(err)
			}
			if r.CPU[name] <= 0 || r.Delivered[name] < 0.5 || r.Delivered[name] > 1 || r.BytesDown[name] < 20 {
				t.Errorf("%+v", *r)
			}
		})
	}
}

func TestTheProbeHearsTicksThroughNATS(t *testing.T) {
	t.Parallel()
	c, err := measureStore(options{players: 20, seconds: 1}, 1)
	if err != nil || c.NATS <= 0 || c.Median <= 0 || c.Delivered < 0.5 {
		t.Errorf("%+v, %v", c, err)
	}
}

func TestPlotLeavesOutSaturatedRuns(t *testing.T) {
	svg := plot(map[int]*relays{
		100:  {CPU: byName{"instep": 20, "kcp": 70}},
		1000: {CPU: byName{"instep": 10, "kcp": 33}, Saturated: map[string]string{"kcp": "server"}},
	})
	if err := xml.Unmarshal(svg, new(struct{})); err != nil || strings.Count(string(svg), "<circle") != 3 {
		t.Errorf("%v in\n%s", err, svg)
	}
}

func TestTheLargeStateIsPlayed(t *testing.T) {
	t.Parallel()
	l, err := measureTown(true, 20, 5)
	if err != nil || len(l) != 5 {
		t.Fatalf("%v, %v", l, err)
	}
	for _, r := range l {
		if r.Time <= 0 {
			t.Errorf("%+v", r)
		}
	}
}

func TestEachSectionIsWrittenAlone(t *testing.T) {
	page, err := os.ReadFile(pageFile)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range sections {
		got, err := replaceSection(page, name, "new figures\n")
		if err != nil || commands[name] == nil || !strings.Contains(string(got), "new figures") {
			t.Errorf("%s: %v", name, err)
		}
		if got, want := strings.Count(string(got), "<!--"), 2*len(sections); got != want {
			t.Errorf("after writing %s the page has %d marks, want %d", name, got, want)
		}
	}
}
