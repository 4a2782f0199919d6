package release

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/spf13/cobra"

	"github.com/instep/instep"
	"github.com/instep/instep/examples/arena"
	"github.com/instep/instep/examples/swarm"
	"github.com/instep/instep/internal/tools/command"
	"github.com/instep/instep/server"
)

const (
	module = "github.com/instep/instep"
	secret = "a secret for these tests only"
)

var (
	checkout = must(filepath.Abs("../../.."))
	games    = []instep.AnyGame{arena.Game, swarm.Game}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// tempFile writes a file in a new folder, and returns its path.
func tempFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func openAPI() *openapi3.T {
	return must(openapi3.NewLoader().LoadFromFile(filepath.Join(checkout, "docs/openapi.yaml")))
}

// commands returns instep's, from its root down.
func commands() []*cobra.Command {
	all := []*cobra.Command{must(command.New("instep", games))}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Commands()...)
	}
	return all
}

// parse takes an instep command as far as its work: through its flags, its
// arguments and, for serve, its settings.
func parse(args ...string) error {
	all := commands()
	for _, cmd := range all {
		if cmd.Runnable() {
			cmd.RunE = func(*cobra.Command, []string) error { return nil }
		}
	}
	all[0].SetArgs(append([]string{}, args...))
	all[0].SetOut(io.Discard)
	return all[0].Execute()
}

// serve runs a server on a free port until the end of the test.
func serve(t *testing.T, c server.Config) *server.Server {
	c.Listen, c.WebTransport, c.Log = "127.0.0.1:0", "off", slog.New(slog.DiscardHandler)
	srv := must(server.New(c, games...))
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- srv.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return srv
}
