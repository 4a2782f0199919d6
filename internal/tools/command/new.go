package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/tools/scaffold"
)

func (a *app) newGame() *cobra.Command {
	var checkout string
	cmd := &cobra.Command{
		Use:     "new DIR",
		Short:   "Write a tiny playable game to start from",
		Long:    "Write a tiny playable game, with a test and a browser front end, in a new or empty folder.",
		Example: fmt.Sprintf("  %[1]s new mygame\n  %[1]s new mygame --instep ~/src/instep", a.name),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("new takes one folder, as in: %s new mygame", a.name)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[0]
			ready, err := scaffold.Write(cmd.Context(), dir, checkout)
			if err != nil {
				return err
			}
			next := "cd " + shellWord(dir)
			if !ready {
				next += "\n  go mod tidy"
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote a game: the rules are in game.go, and the drawing in draw.js. To play it:\n\n  %s\n  go run . demo\n", next)
			return nil
		},
	}
	cmd.Flags().StringVar(&checkout, "instep", "", "point go.mod at the checkout of instep at this `path` (default: the one that this is run from, if any)")
	return cmd
}
