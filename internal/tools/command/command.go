// Package command is the command line behind package cli. Each command has its own file.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/tools/vet"
)

// An app is one binary: its name and the games linked into it.
type app struct {
	name  string
	games []instep.AnyGame
	rules []*rules.Rules // of each game
}

// A failure is an error in the work of a command whose arguments were valid: exit status 1.
// Any other error is a usage error: exit status 2.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Main runs the process's command line and returns its exit status. The first
// interrupt or SIGTERM asks the command to stop; a second one kills it.
func Main(games []instep.AnyGame) int {
	vet.ServeGoVet()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return Run(ctx, games, os.Args, os.Stdout, os.Stderr)
}

// Run runs one command line, whose first word is the program.
func Run(ctx context.Context, games []instep.AnyGame, args []string, stdout, stderr io.Writer) int {
	name := strings.TrimSuffix(filepath.Base(args[0]), ".exe")
	root, err := New(name, games)
	if err == nil {
		root.SetArgs(args[1:])
		root.SetOut(stdout)
		root.SetErr(stderr)
		err = root.ExecuteContext(ctx)
	}
	if err == nil {
		return 0
	}
	fmt.Fprintf(stderr, "%s: %v\n", name, err)
	if _, ok := errors.AsType[failure](err); ok {
		return 1
	}
	return 2
}

// New returns the commands of a program that has the games linked in. They can
// be run only once.
func New(name string, games []instep.AnyGame) (*cobra.Command, error) {
	a := &app{name: name, games: games}
	for _, game := range games {
		r, err := rules.Of(game)
		if err != nil {
			return nil, err
		}
		a.rules = append(a.rules, r)
	}
	root := &cobra.Command{
		Use:           name,
		Short:         "Serve, simulate, check and replay multiplayer matches",
		Example:       fmt.Sprintf("  %[1]s demo\n  %[1]s sim --game %[2]s --rtt 100ms --loss 0.05", name, a.exampleGame()),
		Version:       instepVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(a.newGame(), a.demo(), a.serve(), a.token(), a.bots(), a.sim(), a.check(), a.vet(), a.replay(), a.gen(), a.build(), a.version(), a.completion())
	root.Flags().Bool("version", false, "print the versions")
	root.SetVersionTemplate(fmt.Sprintf("{{%q}}", a.versions()))
	root.SetFlagErrorFunc(seeHelp)
	a.finish(root)
	return root, nil
}

// finish applies the settings that all commands share to cmd and its subcommands.
func (a *app) finish(cmd *cobra.Command) {
	a.completeValues(cmd)
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error { return seeHelp(cmd, check(cmd, args)) }
	}
	for _, below := range cmd.Commands() {
		a.finish(below)
	}
}

func seeHelp(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
}

func (a *app) gameNames() (names []string) {
	for _, r := range a.rules {
		names = append(names, r.Name)
	}
	return names
}

// exampleGame returns a game's name for help texts.
func (a *app) exampleGame() string { return append(a.gameNames(), "NAME")[0] }

// game finds a linked game by name. The name may be empty if there is only one.
func (a *app) game(name string) (instep.AnyGame, *rules.Rules, error) {
	for i, r := range a.rules {
		if strings.EqualFold(r.Name, name) || name == "" && len(a.rules) == 1 {
			return a.games[i], r, nil
		}
	}
	names := a.gameNames()
	switch {
	case len(names) == 0:
		return nil, nil, errors.New("this program has no game linked in: pass one to cli.Main")
	case name == "":
		return nil, nil, fmt.Errorf("choose a game with --game: %s", strings.Join(names, ", "))
	}
	return nil, nil, fmt.Errorf("unknown game %q: this program has %s", name, strings.Join(names, ", "))
}
