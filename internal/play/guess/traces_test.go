package guess_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/guess"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
	"github.com/instep/instep/internal/testkit/simnet"
)

// BenchmarkTraces trains on all but one of the arena's input files that
// INSTEP_TRACES matches, and plays matches on that one, each in turn.
func BenchmarkTraces(b *testing.B) {
	files, _ := filepath.Glob(os.Getenv("INSTEP_TRACES"))
	if len(files) < 2 {
		b.Skip("set INSTEP_TRACES to a pattern that matches two or more input files")
	}
	game := must(rules.Of(arena.Game))
	runs := make([][][]byte, len(files))
	for i, file := range files {
		for line := range bytes.Lines(must(os.ReadFile(file))) {
			var in arena.Input
			if err := json.Unmarshal(line, &in); err != nil {
				b.Fatal(err)
			}
			runs[i] = append(runs[i], game.Input.Encode(nil, unsafe.Pointer(&in)))
		}
	}
	for i, file := range files {
		b.Run(filepath.Base(file), func(b *testing.B) {
			model := must(guess.Train(game, slices.Delete(slices.Clone(runs), i, i+1)))
			s := scenario.Scenario{Inputs: []string{file}, Duration: time.Duration(len(runs[i])) * time.Second / 30}
			plainError, plainRollbacks := play(b, s, nil, 10)
			viewError, rollbacks := play(b, s, model, 10)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(plainError, "default-error")
			b.ReportMetric(viewError/plainError, "error-ratio")
			b.ReportMetric(plainRollbacks, "default-rollbacks/s")
			b.ReportMetric(rollbacks/plainRollbacks, "rollback-ratio")
		})
	}
}

// play returns the view error and the rollbacks a second of four arena seats at
// 150 ms, over some seeds.
func play(t testing.TB, s scenario.Scenario, model *guess.Model, seeds int) (viewError, rollbacks float64) {
	s.Players, s.Network = 4, simnet.Conditions{RTT: 150 * time.Millisecond}
	for s.Seed = 1; s.Seed <= uint64(seeds); s.Seed++ {
		r := must(sim.New(arena.Game, s, sim.Hooks{Player: func(_ instep.Seat, c *player.Config) {
			if model != nil {
				c.Guesser = model.NewGuesser()
			}
		}})).Finish()
		if !r.Agree || len(r.Desyncs) > 0 {
			t.Fatalf("seed %d: %v", s.Seed, r)
		}
		for _, seat := range r.Seats {
			viewError, rollbacks = viewError+seat.ViewError*seat.ViewError, rollbacks+float64(seat.Rollbacks)
		}
	}
	n := float64(seeds * s.Players)
	return math.Sqrt(viewError / n), rollbacks / n / s.Duration.Seconds()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestModelChangesThePictureAndNoFinalTick(t *testing.T) {
	game := must(rules.Of(arena.Game))
	var run [][]byte
	var lines []byte
	for tick := range 600 { // weaves from side to side
		in := arena.Input{Strafe: [...]int8{40, 0, -40, 0}[tick/4%4]}
		run = append(run, game.Input.Encode(nil, unsafe.Pointer(&in)))
		lines = append(append(lines, must(json.Marshal(in))...), '\n')
	}
	s := scenario.Scenario{Inputs: []string{filepath.Join(t.TempDir(), "weave.jsonl")}, Duration: 10 * time.Second}
	if err := os.WriteFile(s.Inputs[0], lines, 0o600); err != nil {
		t.Fatal(err)
	}
	plain, _ := play(t, s, nil, 1)
	if learned, _ := play(t, s, must(guess.Train(game, [][][]byte{run})), 1); learned > 0.7*plain {
		t.Errorf("the view error is %.3f with a model and %.3f without", learned, plain)
	}
}
