package command

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/play/playback"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
	"github.com/instep/instep/internal/state/rules"
)

func (a *app) replay() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "replay",
		Short:   "Look into, check and learn from recorded matches",
		Example: fmt.Sprintf("  %[1]s sim --game %[2]s --record match.replay\n  %[1]s replay info match.replay", a.name, a.exampleGame()),
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.replayInfo(), a.replayVerify(), a.replayState(), a.replayExport(), a.replayDiff(), a.replayTrain(), a.watch())
	return cmd
}

// readRecords reads and parses a file. A file that exists but cannot be parsed is a failure.
func readRecords[T any](path string, parse func([]byte) (*T, error)) (*T, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := record.ReadAll(f)
	if err != nil {
		return nil, failure{fmt.Errorf("%s: %w", path, err)}
	}
	parsed, err := parse(data)
	if err != nil {
		return nil, failure{fmt.Errorf("%s: %w", path, err)}
	}
	return parsed, nil
}

// rulesOf finds the linked game that played a match.
func (a *app) rulesOf(spec *match.Spec) (*rules.Rules, error) {
	err := fmt.Errorf("it was recorded by the game %q, which this program does not have. For a game in Go, run this command with its own program, which calls cli.Main. "+
		"For a game in C#, run \"dotnet run -- verify FILE\" (or \"diff FILE\") in a project from \"%s new --csharp\", or call Replay.Verify: see docs/guides/unity.md", spec.Game, a.name)
	for _, r := range a.rules {
		if r.Name != spec.Game {
			continue
		}
		err = playback.Fits(r, spec)
		if err == nil {
			return r, nil
		}
	}
	return nil, err
}

// openReplay reads a replay and finds its game. It prints a warning if the file is cut or damaged.
func (a *app) openReplay(path string, warnings io.Writer) (*record.File, *rules.Rules, error) {
	f, err := readRecords(path, record.Read)
	if err != nil {
		return nil, nil, err
	}
	r, err := a.rulesOf(&f.Spec)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	if !f.Whole {
		fmt.Fprintf(warnings, "%s: %s\n", path, f.Shortfall())
	}
	return f, r, nil
}

func (a *app) replayVerify() *cobra.Command {
	return &cobra.Command{
		Use:   "verify FILE...",
		Short: "Re-run replays and compare them with their checksums",
		Long: "Re-run each replay from tick 0, and compare it with the recorded checksums, seek points\n" +
			"and outcome. The exit status is 1 if a file is damaged or a re-run differs.",
		Example: fmt.Sprintf("  %s replay verify data/replays/*.replay", a.name),
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			var errs []error
			for _, path := range paths {
				errs = append(errs, a.verify(cmd, path))
				if cmd.Context().Err() != nil {
					break
				}
			}
			return errors.Join(errs...)
		},
	}
}

func (a *app) verify(cmd *cobra.Command, path string) error {
	f, r, err := a.openReplay(path, cmd.OutOrStdout())
	if err != nil {
		return err
	}
	v, err := playback.Verify(cmd.Context(), r, f)
	if err != nil {
		return failure{fmt.Errorf("%s: %w", path, err)}
	}
	sums, points := count(v.Checksums, "checksum"), count(v.SeekPoints, "seek point")
	matched := fmt.Sprintf("%s and %s match", sums, points)
	if v.Outcome {
		matched = fmt.Sprintf("%s, %s and the outcome match", sums, points)
	} else if v.Checksums+v.SeekPoints == 0 {
		matched = "it has no checksums to compare"
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s: ok: %d ticks to hash %016x; %s\n", path, v.Tick, v.Hash, matched)
	if v.Ended && !v.Outcome { // which settles a disputed match
		fmt.Fprintf(cmd.OutOrStdout(), "%s: the game ends there, with the result %s\n", path, playback.Plain(string(v.Result)))
	}
	return nil
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
