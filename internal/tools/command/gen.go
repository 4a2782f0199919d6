package command

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/tools/clib"
	"github.com/instep/instep/internal/tools/csharp"
)

func (a *app) gen() *cobra.Command {
	example := fmt.Sprintf("  %s gen csharp --game %s --out Assets/Game.g.cs", a.name, a.exampleGame())
	var name, namespace, out string
	var native bool
	sharp := &cobra.Command{
		Use:   "csharp",
		Short: "Write a game's state and input types in C#, for the Unity SDK",
		Long: `Write a game's state and input types in C#, with all that the Unity SDK needs to
encode, hash and blend them. Run it again whenever the types or the version change:
a server refuses a client that was built from others.`,
		Example: example,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, r, err := a.game(name)
			if err != nil {
				return err
			}
			var source []byte
			if native {
				source, err = csharp.GenerateNative(r, namespace, clib.Name(r))
			} else {
				source, err = csharp.Generate(r, namespace)
			}
			if err != nil {
				return err
			}
			if out != "" {
				return os.WriteFile(out, source, 0o666)
			}
			_, err = cmd.OutOrStdout().Write(source)
			return err
		},
	}
	f := sharp.Flags()
	f.StringVar(&name, "game", "", "the game's `name`, if this program has several")
	f.StringVar(&namespace, "namespace", "", "the C# namespace (default: the game's `name`, capitalised)")
	f.StringVar(&out, "out", "", "the `file` to write (default: standard output)")
	f.BoolVar(&native, "native", false, "write them for NativeClient, which runs the Go rules in the library from build native")

	cmd := &cobra.Command{Use: "gen", Short: "Write a game's types in another language", Example: example, Args: cobra.NoArgs}
	cmd.RunE = func(*cobra.Command, []string) error {
		return fmt.Errorf("name a language: %s gen csharp or typescript", a.name)
	}
	cmd.AddCommand(sharp, a.genTypeScript())
	return cmd
}
