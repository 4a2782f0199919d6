package command

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/tools/scaffold"
)

func (a *app) newGame() *cobra.Command {
	var checkout string
	var csharp bool
	cmd := &cobra.Command{
		Use:   "new DIR",
		Short: "Write a tiny playable game to start from",
		Long: "Write a tiny playable game, with a test and a browser front end, in a new or empty folder.\n" +
			"With --csharp the game is in C#, for Unity, and needs no Go.",
		Example: fmt.Sprintf("  %[1]s new mygame\n  %[1]s new mygame --instep ~/src/instep\n  %[1]s new --csharp mygame", a.name),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("new takes one folder, as in: %s new mygame", a.name)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[0]
			if csharp {
				return newCSharpGame(cmd.OutOrStdout(), dir)
			}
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
	cmd.Flags().BoolVar(&csharp, "csharp", false, "write the game in C#, with its tests and the Unity package")
	cmd.MarkFlagsMutuallyExclusive("csharp", "instep")
	return cmd
}

func newCSharpGame(out io.Writer, dir string) error {
	if err := scaffold.WriteCSharp(dir); err != nil {
		return err
	}
	fmt.Fprintf(out, "Wrote a game: the rules are in Assets/Game/Rules.cs. To test it:\n\n  cd %s\n  dotnet run\n\n"+
		"To play it, copy Assets and Packages into a Unity project, as README.md says.\n", shellWord(dir))
	return nil
}
