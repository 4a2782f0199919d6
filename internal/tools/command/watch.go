package command

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/tools/demo"
)

func (a *app) watch() *cobra.Command {
	var site demo.Site
	cmd := &cobra.Command{
		Use:     "watch FILE",
		Short:   "Watch a replay in a browser, with pause, speed and a seek bar",
		Example: fmt.Sprintf("  %s replay watch match.replay", a.name),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, r, err := a.openReplay(args[0], cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			site.Page.Replay, err = os.ReadFile(args[0])
			if err != nil {
				return err
			}
			site.Page.Mode = file.Spec.Mode
			if err := prepareSite(cmd, &site, a.games[slices.Index(a.rules, r)], r, cmd.OutOrStdout(), "Watch it"); err != nil {
				return err
			}
			if err := site.Watch(cmd.Context()); err != nil {
				return failure{err}
			}
			return nil
		},
	}
	siteFlags(cmd, &site, "127.0.0.1:0")
	return cmd
}
