package command

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/protocol/clock"
	"github.com/instep/instep/internal/testkit/check"
)

func (a *app) check() *cobra.Command {
	var (
		name, options string
		duration      time.Duration
		o             check.Options
	)
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Play a game with bots, and find where it could fall out of step",
		Long: `Play a game with bots while rolling back every tick, restoring it from bytes and
running it on each seat's view, and then play it a second time. If the game ends
a match before --duration is up, more are played.

The exit status is 0 if the game is sound, 1 with the first tick and field that
differ, and 2 for a wrong call.`,
		Example: fmt.Sprintf("  %[1]s check --game %[2]s\n  %[1]s check --game %[2]s --duration 10m --seed 7", a.name, a.exampleGame()),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, r, err := a.game(name)
			if err != nil {
				return err
			}
			o.Ticks, o.Options = int(clock.Rate(r.TickRate).Floor(min(duration, 24*time.Hour))), []byte(options)
			if o.Ticks < 1 || duration > 24*time.Hour {
				return fmt.Errorf("--duration is %v: it must be from one tick to 24h", duration)
			}
			done := make(chan error, 1)
			go func() { done <- check.Run(r, o) }()
			select {
			case err = <-done:
			case <-cmd.Context().Done():
				return failure{errors.New("stopped before the end of the check")}
			}
			if _, ok := errors.AsType[*check.Error](err); ok {
				return failure{err}
			} else if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is deterministic over %d ticks of play, with seed %d\n", r.Name, o.Ticks, o.Seed)
			}
			return err
		},
	}
	f := cmd.Flags()
	f.StringVar(&name, "game", "", "the game's `name`, if this program has several")
	f.DurationVar(&duration, "duration", time.Minute, "game time to play")
	f.IntVar(&o.Players, "players", 0, "bots (default 4, or all seats if there are fewer)")
	f.Uint64Var(&o.Seed, "seed", 1, "seed of the match and the bots")
	f.StringVar(&options, "options", "", "the game's own options, as `text` for its Init")
	return cmd
}
