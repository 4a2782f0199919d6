package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/instep/instep/internal/tools/command"
	"github.com/instep/instep/server"
)

// A shell runs the manual's commands in a scratch folder. It starts no program:
// exec has a stand-in for each that the manual may name.
type shell struct {
	t      *testing.T
	runner *interp.Runner
	dry    bool           // only parse instep's commands
	server *server.Server // for curl

	mu   sync.Mutex
	errs []error // of each command, even one in the background
}

func newShell(t *testing.T) *shell {
	t.Chdir(t.TempDir())
	must(0, os.CopyFS("examples/scenarios", os.DirFS(filepath.Join(checkout, "examples/scenarios"))))
	sh := &shell{t: t}
	sh.runner = must(interp.New(
		interp.Env(expand.ListEnviron("HOME=/home/you")),
		interp.CallHandler(func(_ context.Context, args []string) ([]string, error) {
			if args[0] == "cd" { // into a folder that a command which is only parsed would have made
				return []string{"true"}, nil
			}
			return args, nil
		}),
		interp.OpenHandler(func(_ context.Context, path string, flag int, perm os.FileMode) (io.ReadWriteCloser, error) {
			if !filepath.IsLocal(path) {
				path = os.DevNull
			}
			return os.OpenFile(path, flag, perm)
		}),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
			return func(ctx context.Context, args []string) error {
				if err := sh.exec(ctx, args); err != nil {
					sh.mu.Lock()
					defer sh.mu.Unlock()
					sh.errs = append(sh.errs, fmt.Errorf("%s: %w", strings.Join(args, " "), err))
				}
				return nil
			}
		})))
	return sh
}

func (sh *shell) run(script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script+"\nwait"), "")
	if err != nil {
		return err
	}
	sh.errs = nil
	err = sh.runner.Run(sh.t.Context(), file)
	return errors.Join(append(sh.errs, err)...)
}

func (sh *shell) exec(ctx context.Context, args []string) error {
	switch line := strings.Join(args, " "); {
	case args[0] == "instep":
		return sh.instep(ctx, args[1:])
	case strings.HasPrefix(line, "go run ./cmd/instep "):
		return sh.instep(ctx, args[3:])
	case strings.HasPrefix(line, "go run . "): // a game's own program
		return parse(args[3:]...)
	case args[0] == "go":
		return checkGoCommand(args[1:])
	case args[0] == "curl":
		return sh.curl(interp.HandlerCtx(ctx), args[1:])
	case args[0] == "openssl":
		_, err := io.WriteString(interp.HandlerCtx(ctx).Stdout, secret)
		return err
	case slices.Contains([]string{"cp", "git", "nats-server", "npm", "sleep", "which"}, args[0]):
		return nil
	case strings.Contains(args[0], "/"): // a script of ours
		_, err := os.Stat(filepath.Join(checkout, args[0]))
		return err
	}
	return errors.New("nothing checks this program")
}

// instep runs a command that needs no network, browser or Go, and parses any other.
func (sh *shell) instep(ctx context.Context, args []string) error {
	cmd, _, _ := commands()[0].Find(args)
	if sh.dry || slices.Contains([]string{"serve", "bots", "demo", "watch", "web", "native", "new", "vet"}, cmd.Name()) {
		if err := parse(args...); !errors.Is(err, fs.ErrNotExist) { // such as the reader's own --config
			return err
		}
		return nil
	}
	process := interp.HandlerCtx(ctx)
	sh.t.Setenv("INSTEP_SECRET", process.Env.Get("INSTEP_SECRET").String())
	var stderr strings.Builder
	if status := command.Run(ctx, games, append([]string{"instep"}, args...), process.Stdout, &stderr); status != 0 {
		return fmt.Errorf("exit status %d: %s", status, &stderr)
	}
	return nil
}

// curl sends a request to a server of the test's own, whatever host it names.
func (sh *shell) curl(process interp.HandlerContext, args []string) error {
	flags := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	method, body := flags.StringP("request", "X", "GET", ""), flags.StringP("data", "d", "", "")
	headers := flags.StringArrayP("header", "H", nil, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if sh.server == nil {
		sh.server = serve(sh.t, server.Config{Secret: process.Env.Get("INSTEP_SECRET").String()})
	}
	_, path, _ := strings.Cut(strings.TrimPrefix(flags.Arg(0), "http://"), "/")
	request := must(http.NewRequest(*method, sh.server.URL()+"/"+path, strings.NewReader(*body)))
	for _, header := range *headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	answer := must(http.DefaultClient.Do(request))
	defer answer.Body.Close()
	if answer.StatusCode/100 != 2 {
		return fmt.Errorf("%s: %s", answer.Status, must(io.ReadAll(answer.Body)))
	}
	return nil
}

// checkGoCommand requires that the folders, tests and benchmarks that it names exist.
func checkGoCommand(args []string) error {
	dir := checkout
	for i, arg := range args {
		var before string
		if i > 0 {
			before = args[i-1]
		}
		if local, ok := strings.CutPrefix(arg, module); ok {
			arg, _, _ = strings.Cut("."+local, "@")
		}
		if before == "-C" || strings.HasPrefix(arg, "./") {
			dir = filepath.Join(dir, strings.TrimSuffix(arg, "..."))
			if _, err := os.Stat(dir); err != nil {
				return err
			} else if before != "-C" && i+1 < len(args) && strings.HasPrefix(args[i+1], "./") {
				dir = checkout
			}
		}
		if kind := map[string]string{"-run": "Test", "-bench": "Benchmark", "-fuzz": "Fuzz"}[before]; kind != "" && arg != "^$" && !hasTest(dir, kind, arg) {
			return fmt.Errorf("no %s there matches %s", kind, arg)
		}
	}
	return nil
}

func hasTest(dir, kind, pattern string) bool {
	pattern, _, _ = strings.Cut(pattern, "/")
	for _, file := range must(filepath.Glob(filepath.Join(dir, "*_test.go"))) {
		for _, m := range regexp.MustCompile(`(?m)^func (`+kind+`\w*)`).FindAllSubmatch(must(os.ReadFile(file)), -1) {
			if must(regexp.Match(pattern, m[1])) {
				return true
			}
		}
	}
	return false
}
