package command

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/play/guess"
	"github.com/instep/instep/internal/play/playback"
	"github.com/instep/instep/internal/play/trace"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/state/rules"
)

func (a *app) replayExport() *cobra.Command {
	var dir string
	var seat int
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write each seat's inputs as the JSON Lines that --inputs reads",
		Long: "Write a file for each seat that was played, in which line N is the input at tick N: zero\n" +
			"while the seat was empty, and the game's guess where the input was missing.",
		Example: fmt.Sprintf("  %[1]s replay export match.replay --out inputs\n  %[1]s sim --game %[2]s --inputs 'inputs/*.jsonl'", a.name, a.exampleGame()),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f, r, err := a.openReplay(args[0], cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("seat") {
				if dir == "" {
					dir = strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0])) + "-inputs"
				}
				err = exportFiles(cmd.OutOrStdout(), r, f, dir)
			} else if seat < 0 || seat >= f.Spec.Seats {
				return fmt.Errorf("--seat is %d: the match has seats 0 to %d", seat, f.Spec.Seats-1)
			} else {
				err = playback.Export(r, f, append(make([]io.Writer, seat), cmd.OutOrStdout()))
			}
			if err != nil {
				return failure{fmt.Errorf("%s: %w", args[0], err)}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&dir, "out", "", "the folder for seat0.jsonl, seat1.jsonl… (default: the replay's name and -inputs)")
	cmd.Flags().IntVar(&seat, "seat", 0, "print this seat's inputs, and write no files")
	cmd.MarkFlagsMutuallyExclusive("out", "seat")
	return cmd
}

func exportFiles(list io.Writer, r *rules.Rules, f *record.File, dir string) (err error) {
	stays, err := playback.Stays(f, false)
	if err != nil {
		return err
	} else if len(stays) == 0 {
		return errors.New("nobody played, so there are no inputs")
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	seats, highest := make([]io.Writer, f.Spec.Seats), 0
	for _, s := range stays {
		highest = max(highest, int(s.Seat))
	}
	for seat := range seats {
		if !slices.ContainsFunc(stays, func(s *playback.Stay) bool { return int(s.Seat) == seat }) {
			continue
		}
		// Padded, since --inputs takes files in the order of their names.
		file, createErr := os.Create(filepath.Join(dir, fmt.Sprintf("seat%0*d.jsonl", len(fmt.Sprint(highest)), seat)))
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		seats[seat] = file
		fmt.Fprintln(list, file.Name())
	}
	return playback.Export(r, f, seats)
}

func (a *app) replayTrain() *cobra.Command {
	var game, out string
	cmd := &cobra.Command{
		Use:   "train --out MODEL FILE...",
		Short: "Learn to guess players' inputs from replays or input files",
		Long: "Build a small model that guesses a player's next inputs better than repeating the last.\n" +
			"Each FILE is a replay, or the JSON Lines that --inputs reads.",
		Example: fmt.Sprintf("  %[1]s replay train --game %[2]s --out guess.model data/replays/*.replay\n  %[1]s sim --game %[2]s --rtt 150ms --model guess.model", a.name, a.exampleGame()),
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			_, r, err := a.game(game)
			if err != nil {
				return err
			}
			if recorded(out) || strings.EqualFold(filepath.Ext(out), ".jsonl") {
				return fmt.Errorf("--out %s is a recording: name the model's file after --out, and then the recordings", out)
			}
			var runs [][][]byte
			for _, path := range paths {
				more, err := runsIn(r, path, cmd.ErrOrStderr())
				if err != nil {
					return err
				}
				runs = append(runs, more...)
			}
			model, err := guess.Train(r, runs)
			if err == nil {
				err = os.WriteFile(out, model.Encode(), 0o666)
			}
			if err != nil {
				return failure{err}
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %v\n", out, model)
			return nil
		},
	}
	cmd.Flags().StringVar(&game, "game", "", "the game, if this program has several")
	cmd.Flags().StringVar(&out, "out", "", "the model's file")
	_ = cmd.MarkFlagRequired("out") // fails only for an unknown flag
	return cmd
}

// recorded reports whether a file starts as a replay does.
func recorded(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return record.Sniff(f)
}

// runsIn returns each player's encoded inputs in a replay or in files of inputs.
func runsIn(r *rules.Rules, path string, warnings io.Writer) (runs [][][]byte, err error) {
	if !recorded(path) {
		traces, err := trace.Load(r.Input, []string{path})
		for _, t := range traces {
			runs = append(runs, t.Held())
		}
		return runs, err
	}
	f, err := readRecords(path, record.Read)
	if err != nil {
		return nil, err
	}
	if err := playback.Fits(r, &f.Spec); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if f.Spec.TickRate != r.TickRate {
		return nil, fmt.Errorf("%s: it has %d ticks a second, and a model is for the game's own %d", path, f.Spec.TickRate, r.TickRate)
	}
	if !f.Whole {
		fmt.Fprintf(warnings, "%s: %s\n", path, f.Shortfall())
	}
	stays, err := playback.Stays(f, true)
	if err != nil {
		return nil, failure{fmt.Errorf("%s: %w", path, err)}
	}
	for _, s := range stays {
		runs = append(runs, s.Inputs)
	}
	return runs, nil
}
