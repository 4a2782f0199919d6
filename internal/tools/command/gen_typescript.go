package command

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/tools/typescript"
)

func (a *app) genTypeScript() *cobra.Command {
	var name, out string
	cmd := &cobra.Command{
		Use:   "typescript",
		Short: "Write a game's state and input types in TypeScript, for the JavaScript package",
		Long: `Write the types State and Input, as the JavaScript package gives and takes them:
loadGame<State, Input>(...). Run it again whenever the Go types change.`,
		Example: fmt.Sprintf("  %s gen typescript --game %s --out game.d.ts", a.name, a.exampleGame()),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, r, err := a.game(name)
			if err != nil {
				return err
			}
			if out != "" {
				return os.WriteFile(out, typescript.Generate(r), 0o666)
			}
			_, err = cmd.OutOrStdout().Write(typescript.Generate(r))
			return err
		},
	}
	cmd.Flags().StringVar(&name, "game", "", "the game's `name`, if this program has several")
	cmd.Flags().StringVar(&out, "out", "", "the `file` to write (default: standard output)")
	return cmd
}
