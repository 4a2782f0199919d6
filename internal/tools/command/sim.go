package command

import (
	"errors"
	"fmt"
	"io"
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
		s                   scenario.Scenario
		keys                = scenario.Flags(&s)
		asJSON              bool
		record, model, plot string
		plotSeat            int
	)
	cmd := &cobra.Command{
		Use:   "sim [FILE.toml]",
		Short: "Play a whole match on a fake network, in virtual time",
		Long: `Play a whole match on a fake network, in virtual time, and report how each seat
fared. One build and one seed give one report.

A scenario file takes the flags below as keys (--late-window is late_window, and
--rtt to --preset go under [network]), and faults as [[fault]] tables. Flags
win over the file.

The exit status is 0 if all agree and no order was lost or doubled, 1 if not, and
2 for a wrong call.`,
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
			if plotSeat < 0 || plotSeat >= world.Players() {
				return fmt.Errorf("--plot-seat is %d: it must be from 0 to %d", plotSeat, world.Players()-1)
			}
			play := func() error { return a.simulate(cmd, world, asJSON) }
			draw := func(w io.Writer) error { return world.WritePlot(w, instep.Seat(plotSeat)) }
			return thenWrite(record, world.WriteReplay, func() error { return thenWrite(plot, draw, play) })
		},
	}
	cmd.Flags().SetNormalizeFunc(scenario.FlagName)
	cmd.Flags().SortFlags = false
	cmd.Flags().AddFlagSet(keys)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	cmd.Flags().StringVar(&record, "record", "", "write the match's replay to this `file`")
	cmd.Flags().StringVar(&plot, "plot", "", "draw a seat's round trip, latency, buffer, stalls and bytes over time in this SVG `file`")
	cmd.Flags().IntVar(&plotSeat, "plot-seat", 0, "the `seat` that --plot draws")
	cmd.Flags().StringVar(&model, "model", "", "guess others' inputs with the model in this `file`, from replay train")
	return cmd
}

// thenWrite calls run, and then writes a file unless its name is empty. It makes the
// file first, so that a wrong name is not found only after a long run.
func thenWrite(name string, write func(io.Writer) error, run func() error) error {
	if name == "" {
		return run()
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	ran := run()
	if err := errors.Join(write(file), file.Close()); err != nil {
		return failure{err}
	}
	return ran
}

func (a *app) newWorld(s scenario.Scenario, model string) (*sim.World, error) {
	game, r, err := a.game(s.Game)
	if err != nil {
		return nil, err
	}
	hooks := sim.Hooks{Judge: true}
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
