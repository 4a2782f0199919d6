package command

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/tools/clib"
	"github.com/instep/instep/internal/tools/source"
)

func (a *app) buildNative() *cobra.Command {
	var name, out string
	var archive bool
	cmd := &cobra.Command{
		Use:   "native",
		Short: "Write a game's rules and the client as a C library, for any engine",
		Long: `Write a shared library that has the game's rules and the client, and one header with
the game's own types. This is the only command that needs a C compiler.

For another platform, set GOOS, GOARCH and CC, as for the go command.`,
		Example: fmt.Sprintf("  %s build native --game %s --out plugins", a.name, a.exampleGame()),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, r, err := a.game(name)
			if err != nil {
				return err
			} else if out == "" {
				return errors.New("name the folder to write with --out")
			}
			target := clib.Target{Program: source.Self(), Rules: r, Index: slices.Index(a.rules, r), Archive: archive}
			library, header, err := clib.Build(cmd.Context(), target, out)
			if err != nil {
				return failure{err}
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s and %s.\n", library, header)
			return nil
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&name, "game", "", "the game's `name`, if this program has several")
	f.StringVar(&out, "out", "", "the `folder` to write")
	f.BoolVar(&archive, "archive", false, "write a static library, as for iOS")
	return cmd
}
