package playback_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/play/playback"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/internal/testkit/simnet"
)

// BenchmarkHour records an hour of four arena seats, played by people if their
// recordings are at hand and else by bots. It reports the replay's size, and what
// share of a full re-run the slowest seek takes.
func BenchmarkHour(b *testing.B) {
	traces, _ := filepath.Glob("../../../../shared/traces/*.jsonl")
	w := must(sim.New(arena.Game, scenario.Scenario{
		Players: 4, Duration: time.Hour, Inputs: traces, Seed: 1,
		Network: simnet.Conditions{RTT: 100 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.03},
	}, sim.Hooks{}))
	var data bytes.Buffer
	if report, err := w.Finish(), w.WriteReplay(&data); !report.Agree || err != nil {
		b.Fatal(report, err)
	}
	r, f := must(rules.Of(arena.Game)), must(record.Read(data.Bytes()))

	// A seek plays from the point before its tick, so it is longest to the tick of the next.
	var stops []instep.Tick
	for _, point := range f.SeekPoints {
		stops = append(stops, point.Tick)
	}
	stops = append(stops, f.Last)
	// The re-run is timed in legs as short as the seeks, so that a busy machine slows both alike.
	legs, seeks := make([]time.Duration, len(stops)), make([]time.Duration, len(stops))
	var open, rerun time.Duration
	for b.Loop() {
		for range 9 {
			keepBest(&open, func() { must(record.Read(data.Bytes())) })
			plain := must(playback.New(r, f)).Rerun
			for i, tick := range stops {
				p := must(playback.New(r, f))
				keepBest(&legs[i], func() { check(b, plain.To(tick)) })
				keepBest(&seeks[i], func() { check(b, p.Seek(tick)) })
			}
		}
	}
	for _, leg := range legs {
		rerun += leg
	}
	b.ReportMetric(float64(data.Len()), "bytes")
	b.ReportMetric(float64(rerun)/float64(slices.Max(seeks)), "rerun/slowest-seek")
	b.Logf("%d recordings of people; re-run %v, slowest seek %v, opening %v", len(traces), rerun, slices.Max(seeks), open)
	if data.Len() >= 1e6 || 100*slices.Max(seeks) > rerun {
		b.Errorf("the replay has %d bytes: want under 1 MB, and no seek above 1/100 of the re-run", data.Len())
	}
}

func keepBest(best *time.Duration, run func()) {
	began := time.Now()
	run()
	if took := time.Since(began); *best == 0 || took < *best {
		*best = took
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
