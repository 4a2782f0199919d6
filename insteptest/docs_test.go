package insteptest_test

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/insteptest"
)

func readScenario(t *testing.T, name string) insteptest.Scenario {
	t.Helper()
	s, err := insteptest.ReadScenario(name)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestTheSampleScenariosAgree(t *testing.T) {
	t.Parallel()
	names, _ := filepath.Glob("../examples/scenarios/*.toml")
	if len(names) == 0 {
		t.Fatal("there are no samples")
	}
	for _, name := range names {
		s := readScenario(t, name)
		if r := play(t, map[string]instep.AnyGame{"arena": arena.Game, "swarm": swarm.Game}[s.Game], s); len(r.Notes) > 0 {
			t.Errorf("%s: %q", name, r.Notes)
		}
	}
}

// The figures may be a little off, so that the page outlasts fine tuning.
func TestTheTableOfModesIsTrue(t *testing.T) {
	page, err := os.ReadFile("../docs/start/modes.md")
	if err != nil {
		t.Fatal(err)
	}
	eachMode(t, func(t *testing.T, of insteptest.Scenario) {
		s := readScenario(t, "../examples/scenarios/typical.toml")
		s.Mode = of.Mode
		var got [6]float64
		for _, seat := range play(t, arena.Game, s).Seats[:3] {
			for i, v := range [...]float64{seat.InputLatencyMS, float64(seat.Stalls), seat.StalledMS, seat.ViewError, seat.UpBytesPerS, seat.DownBytesPerS} {
				got[i] += v / 3
			}
		}
		row := regexp.MustCompile(`(?mi)^\| .` + s.Mode.String() + `. \| (\d+) ms \| (\d+) \((\d+) ms\) \| ([\d.]+) \| (\d+) \| (\d+) \|`).FindSubmatch(page)
		slack := [...]float64{5, 1, 150, 0.3, 0, 0}
		if row == nil || slices.ContainsFunc([]int{0, 1, 2, 3, 4, 5}, func(i int) bool {
			want, _ := strconv.ParseFloat(string(row[i+1]), 64)
			return math.Abs(got[i]-want) > want/10+slack[i]
		}) {
			t.Errorf("docs/start/modes.md should say: | %.0f ms | %.0f (%.0f ms) | %.2f | %.0f | %.0f |", got[0], got[1], got[2], got[3], got[4], got[5])
		}
	}, allModes...)
}
