package upgrade

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/instep/instep/internal/serve/cluster/natstest"
	. "github.com/instep/instep/internal/serve/store/storetest"
)

var (
	versions = []string{"released", "today"}
	modes    = []string{"rollback", "lockstep", "framesync", "statesync"}
)

// program returns a command for "instep", or for the "go" or "csharp" player, of one version.
func program(t *testing.T, version, name string, args ...string) *exec.Cmd {
	built := os.Getenv("INSTEP_BUILDS")
	if built == "" {
		t.Skip("run .ci/upgrade: it builds the release from the history")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	path := filepath.Join(built, version, name)
	if name == "csharp" {
		path, args = "dotnet", append([]string{filepath.Join(path, "Player.dll")}, args...)
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stderr = t.Output()
	return cmd
}

type server struct {
	t    *testing.T
	url  string
	kill func()
}

func serve(t *testing.T, version, address, data string) server {
	cmd := program(t, version, "instep", "serve", "--listen", address, "--data", data, "--webtransport", "off", "--log-level", "warn")
	out, err := cmd.StdoutPipe()
	Check(t, err)
	Check(t, cmd.Start())
	s := server{t: t, kill: sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })}
	t.Cleanup(s.kill)
	line, err := bufio.NewReader(out).ReadString('\n')
	Check(t, err)
	s.url = strings.TrimSpace(line[strings.LastIndex(line, " "):])
	return s
}

func (s server) call(method, path, body string) []byte {
	s.t.Helper()
	request, err := http.NewRequest(method, s.url+"/v1/matches/"+path, strings.NewReader(body))
	Check(s.t, err)
	answer, err := http.DefaultClient.Do(request)
	Check(s.t, err)
	defer answer.Body.Close()
	data, err := io.ReadAll(answer.Body)
	if err != nil || answer.StatusCode >= 300 {
		s.t.Fatalf("%s %s: %s %s %v", method, path, answer.Status, data, err)
	}
	return data
}

// A match has a player of each version, in each of its languages.
type match struct {
	id, game, mode, simulate string
	languages                []string
	length                   int
}

func (s server) create(m match) {
	var roster []map[string]string
	for _, language := range m.languages {
		for _, version := range versions {
			roster = append(roster, map[string]string{"id": version + "-" + language})
		}
	}
	terms := map[string]any{"game": m.game, "mode": m.mode, "simulate": m.simulate, "roster": roster, "length": m.length}
	if m.game == "coins" {
		terms["version"], terms["tick_rate"] = "1", 30
	}
	body, err := json.Marshal(terms)
	Check(s.t, err)
	s.call("PUT", m.id, string(body))
}

type matchInfo struct {
	Live    struct{ Tick int }
	Outcome *struct {
		Ending, Hash string
		Tick         int
	}
}

func (s server) info(m match) (info matchInfo) {
	Check(s.t, json.Unmarshal(s.call("GET", m.id, ""), &info))
	return info
}

// play makes the matches and starts their players. The function that it returns waits for them,
// and requires that each ended as the server says, with no desync and with its inputs in the match.
func (s server) play(matches []match) (finish func()) {
	type player struct {
		name    string
		matches []match
		cmd     *exec.Cmd
		out     bytes.Buffer
	}
	for _, m := range matches {
		s.create(m)
	}
	var players []*player
	for _, language := range []string{"go", "csharp"} {
		for _, version := range versions {
			p := &player{name: version + "-" + language}
			args := []string{p.name}
			for _, m := range matches {
				if slices.Contains(m.languages, language) {
					p.matches, args = append(p.matches, m), append(args, s.url, m.id)
				}
			}
			p.cmd = program(s.t, version, language, args...)
			p.cmd.Stdout = &p.out
			Check(s.t, p.cmd.Start())
			players = append(players, p)
		}
	}
	return func() {
		for _, p := range players {
			if err := p.cmd.Wait(); err != nil {
				s.t.Fatalf("%s: %v", p.name, err)
			}
			for _, m := range p.matches {
				_, line, _ := strings.Cut("\n"+p.out.String(), "\n"+m.id+" ")
				var tick, desyncs, missed int
				var hash string
				_, err := fmt.Sscan(line, &tick, &hash, &desyncs, &missed)
				Eventually(s.t, m.id+" has an outcome", func() bool { return s.info(m).Outcome != nil })
				want := s.info(m).Outcome
				if err != nil || want.Ending != "finished" || tick != m.length || hash != want.Hash || desyncs > 0 || missed > m.length*3/4 {
					s.t.Errorf("%s in %s: tick %d, hash %s, %d desyncs, %d inputs missed, %v; the server has %+v", p.name, m.id, tick, hash, desyncs, missed, err, want)
				}
			}
		}
	}
}

// verify has today's program run each replay of the arena again, against its checksums.
func (s server) verify(matches []match) {
	for _, m := range matches {
		if m.game == "arena" {
			file := filepath.Join(s.t.TempDir(), m.id+".replay")
			Check(s.t, os.WriteFile(file, s.call("GET", m.id+"/replay", ""), 0o666))
			if out, err := program(s.t, "today", "instep", "replay", "verify", file).Output(); err != nil {
				s.t.Errorf("%s: %v\n%s", m.id, err, out)
			}
		}
	}
}

// everyKind returns a match of each mode, for each language, simulated and relayed.
func everyKind(prefix string, length int) (all []match) {
	add := func(game, mode, simulate string, languages ...string) {
		all = append(all, match{strings.Join([]string{prefix, game, mode, simulate}, "-"), game, mode, simulate, languages, length})
	}
	for _, mode := range modes {
		if mode == "statesync" {
			add("arena", mode, "live", "go", "csharp")
			continue
		}
		add("arena", mode, "live", "go")
		add("arena", mode, "off", "go")
		add("coins", mode, "off", "csharp")
	}
	return all
}

func TestBothVersionsPlayOnTodaysServer(t *testing.T) {
	s := serve(t, "today", "127.0.0.1:0", t.TempDir())
	matches := everyKind("whole", 180)
	s.play(matches)()
	s.verify(matches)
}

func TestBothVersionsPlayOnTheReleasedServerAndThroughItsUpgrade(t *testing.T) {
	address, data := fmt.Sprint("127.0.0.1:", natstest.FreePort(t)), t.TempDir()
	s := serve(t, "released", address, data)
	whole, resumed := everyKind("whole", 180), everyKind("resumed", 450)
	s.play(whole)()

	finish := s.play(resumed)
	for _, m := range resumed {
		Eventually(t, m.id+" is under way", func() bool { return s.info(m).Live.Tick > 60 })
	}
	s.kill()
	s = serve(t, "today", address, data)
	finish()
	s.verify(slices.Concat(whole, resumed))
}
