package command_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/instep/instep"
	"github.com/instep/instep/client"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/internal/tools/command"
	"github.com/instep/instep/server"
)

// A desk is a folder in which a test types command lines.
type desk struct {
	*testing.T
	games []instep.AnyGame
}

func newDesk(t *testing.T, games ...instep.AnyGame) desk {
	t.Chdir(t.TempDir())
	return desk{t, games}
}

// run fails the test unless a line exits with a status and says some things. It returns its standard output.
func (d desk) run(line string, status int, says ...string) string {
	d.Helper()
	var out, errs strings.Builder
	got := command.Run(d.Context(), d.games, strings.Fields("instep "+line), &out, &errs)
	if all := out.String() + errs.String(); got != status || slices.ContainsFunc(says, func(s string) bool { return !strings.Contains(all, s) }) {
		d.Errorf("%s: status %d, want %d and %q\n%.3000s", line, got, status, says, all)
	}
	return out.String()
}

func (d desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d desk) read(name string) string {
	d.Helper()
	b, err := os.ReadFile(name)
	d.check(err)
	return string(b)
}

func (d desk) write(name, text string) { d.check(os.WriteFile(name, []byte(text), 0o666)) }

func TestReplayInfoVerifyAndState(t *testing.T) {
	d := newDesk(t, arena.Game)
	var played struct {
		Hash string `json:"final_hash"`
	}
	d.check(json.Unmarshal([]byte(d.run("sim --players 2 --duration 12s --seed 5 --record m.replay --json", 0)), &played))

	d.run("replay verify m.replay", 0, "m.replay: ok: 360 ticks to hash "+played.Hash, "1 seek point and the outcome match")
	gameless := desk{T: t}
	gameless.run("replay info m.replay", 0, "arena, version 1", "seed 5", "360 ticks (12s)", "finished at tick 360, hash "+played.Hash, "p1      1 to 360")
	var info struct {
		Game    string
		Final   int `json:"final_tick"`
		Whole   bool
		Players []struct{ Player string }
	}
	d.check(json.Unmarshal([]byte(gameless.run("replay info m.replay --json", 0)), &info))
	if fmt.Sprint(info) != "{arena 360 true [{p0} {p1}]}" {
		t.Errorf("%+v", info)
	}
	for flag, want := range map[string]int{"--tick 0": 0, "--tick 300": 300, "--tick 301": 301, "": 360} {
		var state struct{ Ticks int }
		d.check(json.Unmarshal([]byte(d.run("replay state m.replay "+flag, 0)), &state))
		if state.Ticks != want {
			t.Errorf("state %s is of tick %d", flag, state.Ticks)
		}
	}
	d.run("replay state m.replay --tick 361", 2, "the replay has ticks 0 to 360")

	changed := arena.Game
	changed.Step = func(s *arena.State, f *instep.Frame[arena.Input]) {
		arena.Game.Step(s, f)
		if f.Tick == 100 {
			s.Ticks++
		}
	}
	desk{t, []instep.AnyGame{changed}}.run("replay verify m.replay", 1, "after tick 90: at tick 120")
}

func TestExportedInputsPlayAgain(t *testing.T) {
	d := newDesk(t, arena.Game)
	d.run("sim --players 2 --duration 10s --record a.replay", 0)
	if listed := d.run("replay export a.replay", 0); filepath.ToSlash(listed) != "a-inputs/seat0.jsonl\na-inputs/seat1.jsonl\n" {
		t.Errorf("it wrote\n%s", listed)
	}
	d.run("sim --players 2 --duration 11s --inputs a-inputs/*.jsonl --record b.replay", 0)
	for seat := range 2 {
		first := d.read(fmt.Sprintf("a-inputs/seat%d.jsonl", seat))
		// Once the clock has settled, within 4 s, the lines land a tick apart, but not on their old ticks.
		again := d.run(fmt.Sprint("replay export b.replay --seat ", seat), 0)
		if lines := strings.SplitAfter(first, "\n"); len(lines) != 300+1 || !strings.Contains(again, strings.Join(lines[120:], "")) || len(slices.Compact(lines)) < 10 {
			t.Errorf("seat %d played\n%s\nand then\n%s", seat, first, again)
		}
	}
	d.run("replay export a.replay --seat 16", 2, "seats 0 to 15")
	d.run("replay export a.replay --out b.replay", 1, "b.replay")
}

func TestReplayTrain(t *testing.T) {
	d := newDesk(t, arena.Game)
	d.run("sim --players 2 --duration 20s --record m.replay", 0)
	d.run("replay export m.replay --out in", 0)
	d.run("replay train --out a.model m.replay", 0, "learned from 1200 ticks")
	d.run("replay train --out b.model m.replay in/*.jsonl", 0, "learned from 2400 ticks")
	d.run("sim --duration 2s --rtt 150ms --model a.model", 0, "all agree")

	d.run("replay train m.replay", 2, "out")
	d.run("replay train --out m.replay in/seat0.jsonl", 2, "is a recording")
	d.run("replay train --out in/seat0.jsonl m.replay", 2, "is a recording")
	d.write("bad.jsonl", "{\"Turn\":1000}")
	d.run("replay train --out c.model bad.jsonl", 2, "bad.jsonl:1")
	d.run("replay verify m.replay", 0)
}

func TestReplayCommandsSayWhatIsWrongWithAFile(t *testing.T) {
	d := newDesk(t, arena.Game)
	d.run("sim --players 2 --duration 25s --simulate off --record m.replay", 0)
	file := d.read("m.replay")
	d.write("cut", file[:len(file)-200])
	d.write("damaged", file[:len(file)-200]+string([]byte{^file[len(file)-200]})+file[len(file)-199:])
	d.write("newer", file[:7]+"\x02"+file[8:])
	d.write("empty", "")
	other, later := arena.Game, arena.Game
	other.Name, later.Version = "pong", "2"
	for _, name := range []string{"info", "verify", "state", "export", "train --out m.model"} {
		line := "replay " + name
		d.run(line+" cut", 0, "cut short of the match's end at tick 750: it plays to tick 600")
		d.run(line+" damaged", 1, "damaged: the record at byte", "fails its checksum", "play to tick 600")
		d.run(line+" newer", 1, "format 2", "use a newer one")
		d.run(line+" missing", 2, "missing")
		if name != "info" {
			desk{t, []instep.AnyGame{other}}.run(line+" m.replay", 2, `recorded by the game "arena"`)
			desk{t, []instep.AnyGame{later}}.run(line+" m.replay", 2, `version "1" of arena, and this is version "2"`)
		}
	}
	d.run("replay verify empty m.replay", 1, "empty: the file ends before its header", "m.replay: ok")
	d.run("replay diff m.replay", 1, "not a desync bundle")
	d.run("replay diff m.replay --limit 0", 2, "--limit")
}

func TestVerifySettlesADisputedMatch(t *testing.T) {
	ends := arena.Game
	ends.Step = func(s *arena.State, f *instep.Frame[arena.Input]) {
		arena.Game.Step(s, f)
		if s.Ticks == 90 {
			f.End([]byte("seat 0 won"))
		}
	}
	d := newDesk(t, ends)
	d.write("s.toml", "[[fault]]\nat = '1s'\nkind = 'corrupt'\nseat = 1\nfield = 'Ships[0].Score'\n")
	d.run("sim s.toml --players 2 --simulate off --rtt 200ms --record m.replay", 1, "disputed")
	d.run("replay verify m.replay", 0, "ok: 90 ticks", "with the result seat 0 won")
	d.run("replay state m.replay", 0, `"Ticks": 90`)
}

// A real server and client: the desync reaches the client's Stats, the log, a bundle, and replay diff.
func TestADesyncOnAServerIsKeptForReplayDiff(t *testing.T) {
	d := newDesk(t, arena.Game)
	log, err := os.Create("log")
	d.check(err)
	defer log.Close()
	srv, err := server.New(server.Config{Listen: "127.0.0.1:0", WebTransport: "off", Data: "data", Log: slog.New(slog.NewTextHandler(log, nil))}, arena.Game)
	d.check(err)
	stopped := make(chan error)
	go func() { stopped <- srv.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})

	ticket, err := client.Join(t.Context(), srv.URL(), arena.Game, client.Request{Match: "m1", Player: "ada"})
	d.check(err)
	c, err := client.Dial(t.Context(), arena.Game, ticket, client.Options{})
	d.check(err)
	defer c.Close()
	playUntil := func(done func() bool) {
		for limit := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
			d.check(c.Update(time.Now(), arena.Input{Forward: 50}))
			if time.Now().After(limit) {
				t.Fatalf("it took too long: %+v\n%s", c.Status(), d.read("log"))
			}
		}
	}
	playUntil(func() bool { _, tick := c.Confirmed(); return tick > 10 })
	playUntil(func() bool {
		state, _ := c.Confirmed()
		if c.Stats().Desyncs == 0 {
			state.Ships[15].Score = 99
		}
		return strings.Contains(d.read("log"), "desync bundle saved")
	})

	bundles, _ := filepath.Glob("data/desyncs/m1.tick*.seat0.desync")
	said := c.Stats().LastDesync.String()
	if len(bundles) != 1 || !strings.Contains(said, "Ships[15].Score is 99, want 0; repaired") || !strings.Contains(d.read("log"), said) {
		t.Fatalf("bundles %v; the client says %q; the log:\n%s", bundles, said, d.read("log"))
	}
	platform := runtime.GOOS + "/" + runtime.GOARCH
	d.run("replay diff "+bundles[0], 0, said, "client  "+platform, "server  "+platform, "gives the match's state", `"Forward":50`)
	desk{T: t}.run("replay diff "+bundles[0], 0, said, "cannot compare the states")
	d.run("replay info "+bundles[0], 1, "read it with replay diff")
	d.run("replay verify data/journals/m1.journal", 0, "still running", "ok: ")
}
