package command_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/protocol/link"
	"github.com/instep/instep/internal/tools/command"
)

func TestEveryCommandHasAnExampleAndRefusesAWrongFlag(t *testing.T) {
	root, err := command.New("instep", nil)
	if err != nil {
		t.Fatal(err)
	}
	for queue := []*cobra.Command{root}; len(queue) > 0; queue = append(queue[1:], queue[0].Commands()...) {
		path := queue[0].CommandPath()
		words := strings.Fields(path)[1:]
		status, help, _ := runOffline(t, append(words, "--help")...)
		_, examples, _ := strings.Cut(help, "\nExamples:\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		if status != 0 || !strings.Contains(examples, path) {
			t.Errorf("%s --help: status %d, and no example of it in\n%s", path, status, help)
		}
		if status, stdout, stderr := runOffline(t, append(words, "--wrong")...); status != 2 || stdout != "" || !strings.Contains(stderr, "see "+path+" --help") {
			t.Errorf("%s --wrong: status %d\n%s%s", path, status, stdout, stderr)
		}
	}
}

// TestOfflineCommandsExitByTheirVerdict has sim, check and vet.
func TestExitStatuses(t *testing.T) {
	t.Setenv("INSTEP_SECRET", "")
	stranger := httptest.NewServer(http.NotFoundHandler())
	defer stranger.Close()
	for _, c := range []struct {
		line   string
		status int
		says   string
	}{
		{"", 0, "Available Commands"},
		{"help sim", 0, "instep sim [FILE.toml]"},
		{"simm", 2, "Did you mean this?\n\tsim"},
		{"replay rewind", 2, `unknown command "rewind"`},
		{"replay info", 2, "see instep replay info --help"},
		{"replay info command.go", 1, "command.go"},
		{"version", 0, fmt.Sprintf("(protocol %d, go", link.Version)},
		{"version", 0, `game swarm "1" (layout `},
		{"--version", 0, `game arena "1" (layout `},
		{"completion bash", 0, "__start_instep"},
		{"completion zsh", 0, "#compdef instep"},
		{"completion fish", 0, "complete -c instep"},
		{"completion powershell", 0, "Register-ArgumentCompleter"},
		{"completion csh", 2, `"csh"`},
		{"__complete rep", 0, "replay\t"},
		{"__complete sim --late", 0, "--late-window\t"},
		{"__complete sim --mode l", 0, "lockstep\n"},
		{"__complete gen csharp --game s", 0, "swarm\n"},
		{"gen csharp --game arena", 0, "namespace Arena"},
		{"gen typescript --game swarm", 0, "Units: Map<number, Unit>"},
		{"build", 2, "say what to build"},
		{"build web", 2, "--out"},
		{"build web --out .", 2, "which build web did not write"},
		{"build web --out site --server play.example.com", 2, "must look like https://"},
		{"serve --web .", 2, "has no index.html"},
		{"gen", 2, "name a language"},
		{"token --sub ada", 2, "set INSTEP_SECRET"},
		{"serve --config missing.toml", 2, "missing.toml"},
		{"serve --simulate maybe", 2, "maybe"},
		{"demo --bots 99", 2, "--bots is 99"},
		{"new", 2, "new takes one folder"},
		{"bots --game arena --players 99", 2, "--players must be"},
		{"bots --game arena --url " + stranger.URL, 1, "404"},
	} {
		status, stdout, stderr := runOffline(t, strings.Fields(c.line)...)
		said := stdout
		if c.status != 0 {
			said = stderr
		}
		if status != c.status || !strings.Contains(said, c.says) {
			t.Errorf("%s: status %d, want %d and %q\n%.500s%s", c.line, status, c.status, c.says, stdout, stderr)
		}
	}
}

func TestAProgramGoesByItsOwnName(t *testing.T) {
	var stderr strings.Builder
	faulty := instep.Game[struct{ X float64 }, struct{}]{Name: "pong", Version: "1", Seats: 2, TickRate: 30, Step: func(*struct{ X float64 }, *instep.Frame[struct{}]) {}}
	status := command.Run(t.Context(), []instep.AnyGame{faulty}, []string{filepath.Join("bin", "pong.exe"), "sim"}, nil, &stderr)
	if got := stderr.String(); status != 2 || !strings.HasPrefix(got, "pong: ") || !strings.Contains(got, "float64") {
		t.Errorf("status %d: %s", status, got)
	}
}
