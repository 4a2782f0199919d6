package command

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/core/player"
	"github.com/instep/instep/internal/play/guess"
	"github.com/instep/instep/internal/testkit/report"
	"github.com/instep/instep/internal/testkit/scenario"
	"github.com/instep/instep/internal/testkit/sim"
)

func (a *app) sim() *cobra.Command {
	var (
		s             scenario.Scenario
		keys          = scenario.Flags(&s)
		asJSON        bool
		record, model string
	)
	cmd := &cobra.Command{
		Use:   "sim [FILE.toml]",
		Short: "Play a whole match on a fake network, in virtual time",
		Long: `Play a whole match on a fake network, in virtual time, and report how each seat
fared. One build and one seed give one report.

A scenario file takes the flags below as keys (--late-window is late_window, and
--rtt to --preset go under [network]), and faults as [[fault]] tables. Flags
win over the file.

The exit status is 0 if all agree, 1 if not, and 2 for a wrong call.`,
		Example: fmt.Sprintf(`  %[1]s sim --game %[2]s --rtt 100ms --jitter 20ms --loss 0.05
  %[1]s sim scenario.toml --mode statesync --seed 7 --json`, a.name, a.exampleGame()),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("%d files given, and sim takes one scenario: put a pattern for --inputs in quotes", len(args))
			} else if len(args) == 1 {
				if err := scenario.ReadFile(&s, args[0], keys); err != nil {
					return err
				}
			}
			world, err := a.newWorld(s, model)
			if err != nil {
				return err
			}
			if record == "" {
				return a.simulate(cmd, world, asJSON)
			}
			file, err := os.Create(record) // now, and not after a long run
			if err != nil {
				return err
			}
			played := a.simulate(cmd, world, asJSON)
			if err := errors.Join(world.WriteReplay(file), file.Close()); err != nil {
				return failure{err}
			}
			return played
		},
	}
	cmd.Flags().SetNormalizeFunc(scenario.FlagName)
	cmd.Flags().SortFlags = false
	cmd.Flags().AddFlagSet(keys)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	cmd.Flags().StringVar(&record, "record", "", "write the match's replay to this `file`")
	cmd.Flags().StringVar(&model, "model", "", "guess others' inputs with the model in this `file`, from replay train")
	return cmd
}

func (a *app) newWorld(s scenario.Scenario, model string) (*sim.World, error) {
	game, r, err := a.game(s.Game)
	if err != nil {
		return nil, err
	}
	var hooks sim.Hooks
	if model != "" {
		m, err := guess.ReadFile(r, model)
		if err != nil {
			return nil, err
		}
		hooks.Player = func(_ instep.Seat, c *player.Config) { c.Guesser = m.NewGuesser() }
	}
	return sim.New(game, s, hooks)
}

// verdict prints a report, and returns a failure unless all agree.
func (a *app) verdict(cmd *cobra.Command, r *report.Report, asJSON bool) error {
	if err := report.Print(cmd.OutOrStdout(), r, asJSON); err != nil {
		return failure{err}
	}
	for i := 0; asJSON && i < len(r.Notes); i++ {
		cmd.PrintErrf("%s: note: %s\n", a.name, r.Notes[i])
	}
	switch {
	case r.Agree:
		return nil
	case asJSON:
		return failure{fmt.Errorf("no agreement: %s", strings.Join(r.Problems, "; "))}
	}
	return failure{errors.New("no agreement")}
}

func (a *app) simulate(cmd *cobra.Command, world *sim.World, asJSON bool) error {
	progress := report.NewProgress(cmd.ErrOrStderr())
	r, err := world.Play(cmd.Context(), progress.Show)
	progress.Clear()
	if err != nil {
		return failure{errors.New("stopped before the end of the match")}
	}
	return a.verdict(cmd, r, asJSON)
}
