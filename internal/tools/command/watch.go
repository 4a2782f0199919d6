package command

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/play/playback"
	"github.com/instep/instep/internal/tools/demo"
)

func (a *app) watch() *cobra.Command {
	var site demo.Site
	cmd := &cobra.Command{
		Use:     "watch FILE",
		Short:   "Watch a replay in a browser, tick by tick if you like, with its state and inputs",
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
			// The page says the same, but the terminal is where a developer has just changed the rules.
			ctx, stop := context.WithCancel(cmd.Context())
			var verifying sync.WaitGroup
			defer verifying.Wait()
			defer stop()
			verifying.Go(func() {
				if _, err := playback.Verify(ctx, r, file); err != nil && ctx.Err() == nil {
					fmt.Fprintf(site.Status, "warning: %s: %v\n", args[0], err)
				}
			})
			if err := site.Watch(cmd.Context()); err != nil {
				return failure{err}
			}
			return nil
		},
	}
	siteFlags(cmd, &site, "127.0.0.1:0")
	return cmd
}
