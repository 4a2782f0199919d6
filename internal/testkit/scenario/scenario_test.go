package scenario

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/play/impair"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/testkit/simnet"
)

const ms = time.Millisecond

var game, _ = rules.Of(arena.Game)

const sample = `game = "arena"
mode = "lockstep"
simulate = "on-demand"
players = 3
duration = "2m"
seed = 7
inputs = ["traces/*.jsonl"]
options = { score_limit = 10 }
late_window = "0s"

[network]
rtt = "100ms"
loss = 0.05

[[fault]]
at = "20s"
seat = 1
kind = "network"
loss = 1
for = "5s"
`

// load reads text as a file, after some flags, and checks it against the arena.
func load(t *testing.T, text string, args ...string) (s Scenario, dir string, err error) {
	t.Helper()
	dir = t.TempDir()
	name, flags := filepath.Join(dir, "s.toml"), Flags(&s)
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	err = flags.Parse(args)
	if err == nil {
		err = ReadFile(&s, name, flags)
	}
	if err == nil {
		_, err = For(s, game)
	}
	return s, dir, err
}

func TestFilesReadAlikeHoweverSaved(t *testing.T) {
	for _, text := range []string{
		sample,
		"\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n\r\n"),
		strings.NewReplacer("players", "Players", "lockstep", "Lockstep", "[network]", "[NETWORK]", `"network"`, `"Network"`, "late_", "late-").Replace(sample),
		strings.Replace(sample, "[network]\nrtt = \"100ms\"\nloss = 0.05", `network = { loss = 5e-2, rtt = "0.1s" }`, 1),
	} {
		got, dir, err := load(t, text)
		want := Scenario{
			Game: "arena", Mode: new(instep.Lockstep), Simulate: match.OnDemand, Players: 3, Duration: 2 * time.Minute, Seed: 7,
			Inputs: []string{filepath.Join(dir, "traces", "*.jsonl")}, Options: `{"score_limit":10}`, Settings: new(match.Defaults()),
			Network: simnet.Conditions{RTT: 100 * ms, Loss: 0.05},
			Faults:  []Fault{{At: 20 * time.Second, Seat: 1, Kind: Network, For: 5 * time.Second, Network: simnet.Conditions{RTT: 100 * ms, Loss: 1}}},
		}
		want.Settings.LateWindow = 0
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\nreads as\n%v\n%v", text, got, err)
		}
	}
}

func TestFlagsWin(t *testing.T) {
	s, _, err := load(t, sample, "--mode", "rollback", "--rtt=0", "--inputs", "mine.jsonl", "--late_window", "1s")
	if err != nil || *s.Mode != instep.Rollback || s.Network != (simnet.Conditions{Loss: 0.05}) || s.Faults[0].Network.RTT != 0 ||
		!reflect.DeepEqual(s.Inputs, []string{"mine.jsonl"}) || s.Settings.LateWindow != time.Second || s.Players != 3 {
		t.Errorf("%v\n%v", s, err)
	}
}

func TestPresetsAndRecordedLinks(t *testing.T) {
	const fault = "\n[[fault]]\nkind = 'network'\nseat = 0\n"
	train, _ := impair.Named("train")
	adjusted := train
	adjusted.Loss, adjusted.Up = 0, 9000
	for _, c := range []struct {
		text, flags string
		base, fault simnet.Conditions
	}{
		{"[network]\nloss = 0\npreset = 'Train'\nup = 9000" + fault + "preset = 'train'", "", adjusted, train},
		{"[network]\nduplicate = 0.5" + fault, "--loss 0 --preset train --up 9000", adjusted, adjusted},
		{"[network]\npreset = 'train'" + fault + "preset = 'perfect'", "--loss 0 --up 9000", adjusted, simnet.Conditions{}},
		{"[network]\nup_trace = 'a'" + fault + "up = 5\ndown_trace = 'b'", "", simnet.Conditions{UpTrace: "DIR/a"}, simnet.Conditions{Up: 5, DownTrace: "DIR/b"}},
		{"[network]\nup_trace = 'a'\ndown_trace = 'b'" + fault, "--up 5 --down-trace c", simnet.Conditions{Up: 5, DownTrace: "c"}, simnet.Conditions{Up: 5, DownTrace: "c"}},
	} {
		s, dir, err := load(t, c.text, strings.Fields(c.flags)...)
		for _, name := range []*string{&c.base.UpTrace, &c.fault.DownTrace} {
			*name = strings.Replace(*name, "DIR/", dir+string(filepath.Separator), 1)
		}
		if err != nil || s.Network != c.base || s.Faults[0].Network != c.fault {
			t.Errorf("%s\nwith %q reads as\n%v\n%v", c.text, c.flags, s, err)
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	const fault = "\n[[fault]]\nkind = 'rebind'\nseat = 0\n\n[[fault]]\n"
	for text, want := range map[string]string{
		"\nplayres = 2":                              `s.toml:2: unknown key "playres": a scenario takes game, mode,`,
		"\n\nplayers = ":                             "s.toml:3:",
		"players = 0":                                "s.toml:1: players = 0: it must be above 0",
		"players = 2.5":                              "s.toml:1: players = 2.5: use a whole number",
		"players = [1]":                              "s.toml:1: players = [1]: use one plain value",
		"players = 17":                               "players is 17: it must be from 1 to 16",
		"seed = 1\nSeed = 2":                         "seed is given twice",
		"duration = 60":                              "s.toml:1: duration = 60: use a time with its unit",
		"mode = 'fast'":                              `s.toml:1: mode = fast: unknown mode "fast": use rollback,`,
		"mode = 'statesync'\nsimulate = 'off'":       "statesync needs simulate = live",
		"game = 'swarm'":                             `the scenario is for game "swarm", not "arena"`,
		"late_window = '1m'":                         "late_window is 1m0s: it must be from 0s to 2s",
		"rtt = '1s'":                                 "s.toml:1: rtt belongs under [network]",
		"network = 3":                                "s.toml:1: network must be a table",
		"[network]\nlos = 0.1":                       `s.toml:2: unknown key "los": [network] takes rtt, jitter, loss, burst, duplicate`,
		"[network]\nloss = 5":                        "loss is 5: it must be from 0 to 1",
		"[network]\npreset = '5g'":                   `s.toml:2: preset = 5g: unknown preset "5g": use one of perfect, wifi,`,
		"[network]\ndown = '64KB'":                   "s.toml:2: down = 64KB: use a whole number",
		"[network]\nqueue = -1":                      "queue is -1",
		"[network]\nblip = '1s'":                     "blip_every is 0s: it must be longer than blip",
		fault + "kind = 'slow-journal'":              "s.toml:6: fault 2 (slow-journal) needs a delay",
		"[network]\nloss = nan":                      "loss is NaN",
		"\n[fault]\nkind = 'cut'":                    "s.toml:2: start each fault with [[fault]]",
		"[[faults]]\nkind = 'cut'":                   `s.toml:1: unknown key "faults"`,
		fault + "seat = 1":                           "s.toml:6: fault 2 needs a kind",
		fault + "kind = 'cutt'":                      `s.toml:7: unknown kind "cutt": use one of network, cut,`,
		fault + "kind = 'cut'":                       "s.toml:6: fault 2 (cut) needs a seat",
		fault + "kind = 'cut'\nseat = 4":             "fault 2: seat is 4: it must be from 0 to 3",
		fault + "kind = 'cut'\nseat = 1\nppm = 3":    `s.toml:9: unknown key "ppm": a cut fault takes at, kind, seat, for`,
		fault + "kind = 'crash-server'\nat = '-1s'":  "fault 2: at is -1s",
		fault + "kind = 'spectate'\ncount = 2001":    "the number of spectators is 2001",
		fault + "kind='corrupt'\nseat=0\nfield='Hp'": "Hp",
		strings.Repeat("#\n", 1<<20):                 "at most 1 MiB",
	} {
		if _, _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %s", text, err, want)
		}
	}
}

func TestAPrintedScenarioReadsBack(t *testing.T) {
	for seed := range uint64(100) {
		want := Random(game, []string{"Ticks"}, seed)
		want.Options = `{"score_limit": 3}`
		var got Scenario
		if err := got.read("s.toml", []byte(want.String()), Flags(&got)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d:\n%v\nreads as\n%v\n%v", seed, want, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("fault = [{kind = 'leave', 'seat' = 1}, 3]\nnetwork.\"rtt\" = '1s'"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var s Scenario
		if err := s.read("s.toml", text, Flags(&s)); err == nil {
			_, _ = For(s, game)
		} else if !strings.HasPrefix(err.Error(), "s.toml") {
			t.Errorf("the error names no place: %v", err)
		}
	})
}
