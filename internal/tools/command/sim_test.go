package command_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/testkit/report"
	"github.com/instep/instep/internal/tools/command"
)

// runOffline runs a command line of a program with both examples and a faulty game.
func runOffline(t *testing.T, args ...string) (status int, stdout, stderr string) {
	steps, leaky := uint32(0), arena.Game
	leaky.Name, leaky.Step = "leaky", func(s *arena.State, _ *instep.Frame[arena.Input]) { steps++; s.Ticks = steps }
	var out, errs strings.Builder
	status = command.Run(t.Context(), []instep.AnyGame{arena.Game, swarm.Game, leaky}, append([]string{"instep"}, args...), &out, &errs)
	return status, out.String(), errs.String()
}

func TestSimPrintsTheKeysOfTheContract(t *testing.T) {
	status, stdout, stderr := runOffline(t, "sim", "../../../examples/scenarios/desync.toml", "--duration", "23s", "--players", "3", "--json")
	var report map[string]json.RawMessage
	var seats, desyncs []map[string]any
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || status != 0 || stderr != "" ||
		json.Unmarshal(report["seats"], &seats) != nil || len(seats) != 3 || json.Unmarshal(report["desyncs"], &desyncs) != nil || len(desyncs) != 1 {
		t.Fatalf("status %d, %v\n%s%s", status, err, stdout, stderr)
	}
	got := slices.Concat(slices.Sorted(maps.Keys(report)), slices.Sorted(maps.Keys(desyncs[0])), slices.Sorted(maps.Keys(seats[0])))
	want := strings.Fields(`agree desyncs final_hash final_tick max_packet_bytes seats
		field got repaired seat tick want
		down_bytes_per_s input_latency_ms inputs_missed max_rollback orders_doubled orders_expired orders_lost orders_pending
		picture presses_doubled presses_lost recovered_from recovered_ms
		rollbacks seat stalled_ms stalls up_bytes_per_s view_error`)
	if !slices.Equal(got, want) || string(report["final_tick"]) != "690" || len(report["final_hash"]) != 16+2 {
		t.Errorf("keys %v in\n%s", got, stdout)
	}
}

func TestSimRecordsAReplay(t *testing.T) {
	name := filepath.Join(t.TempDir(), "match.replay")
	_, stdout, stderr := runOffline(t, "sim", "--game", "arena", "--duration", "7s", "--record", name)
	data, _ := os.ReadFile(name)
	file, err := record.Read(data)
	if err != nil || !file.Whole || file.Last != 210 || !strings.Contains(stdout, report.Hash(file.Outcome.Hash)) {
		t.Errorf("%v\n%s%s", err, stdout, stderr)
	}
}

func TestOfflineCommandsExitByTheirVerdict(t *testing.T) {
	bad := filepath.Join(t.TempDir(), "bad.jsonl")
	if err := os.WriteFile(bad, []byte("{}\n{\"Turn\":1000}"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		line   string
		status int
		says   string
	}{
		{"sim --game arena --duration 2s", 0, "all agree at tick 60"},
		{"sim --game swarm --duration 2s --json", 0, `"desyncs": []`},
		{"sim --game leaky --duration 2s", 1, "NO AGREEMENT"},
		{"sim --game leaky --duration 2s --json", 1, "no agreement: seat 0: at tick 60, Ticks is"},
		{"sim", 2, "choose a game with --game"},
		{"sim a.toml b.toml", 2, "in quotes"},
		{"sim missing.toml", 2, "missing.toml"},
		{"sim --game arena --loss 5", 2, "loss is 5"},
		{"sim --game arena --players 0", 2, "above 0"},
		{"sim --game arena --inputs BAD", 2, "bad.jsonl:2: Turn is 1000"},
		{"sim --game arena --record missing/match.replay", 2, "match.replay"},
		{"sim --game arena --plot missing/plot.svg", 2, "plot.svg"},
		{"sim --game arena --plot-seat 4", 2, "--plot-seat is 4: it must be from 0 to 3"},
		{"sim --game arena --down-trace BAD", 2, `bad.jsonl:1: "{}" is not a time`},
		{"sim --game arena --model BAD", 2, "bad.jsonl"},
		{"sim --game swarm --options {\"units\":1}", 2, "takes 200 to 5000"},
		{"check --game arena --duration 2s", 0, "arena is deterministic"},
		{"check --game leaky", 1, "Ticks"},
		{"check --game arena --duration 0s", 2, "--duration is 0s"},
		{"check --game pong", 2, `unknown game "pong"`},
		{"vet ../vet/testdata/sound", 0, ""},
		{"vet ../vet/testdata/faulty", 1, "faulty.go:"},
		{"vet ./missing", 2, "missing"},
	} {
		args := strings.Fields(c.line)
		if i := slices.Index(args, "BAD"); i >= 0 {
			args[i] = bad
		}
		if status, stdout, stderr := runOffline(t, args...); status != c.status || !strings.Contains(stdout+stderr, c.says) {
			t.Errorf("%s: status %d, want %d and %q\n%s%s", c.line, status, c.status, c.says, stdout, stderr)
		}
	}
}
