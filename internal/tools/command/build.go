package command

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) build() *cobra.Command {
	cmd := &cobra.Command{Use: "build", Short: "Build a game's client, to ship to players", Args: cobra.NoArgs}
	cmd.AddCommand(a.buildWeb(), a.buildNative())
	var targets, examples []string
	for _, target := range cmd.Commands() {
		targets, examples = append(targets, target.Name()), append(examples, target.Example)
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.RunE = func(*cobra.Command, []string) error {
		return fmt.Errorf("say what to build: %s build %s", a.name, strings.Join(targets, " or "))
	}
	return cmd
}
