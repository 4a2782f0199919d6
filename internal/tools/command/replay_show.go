package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/playback"
	"github.com/instep/instep/internal/protocol/match"
	"github.com/instep/instep/internal/protocol/record"
)

func (a *app) replayInfo() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "info FILE",
		Short:   "Say what a replay holds; the game need not be linked in",
		Example: fmt.Sprintf("  %s replay info match.replay", a.name),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f, err := readRecords(args[0], record.Read)
			if err != nil {
				return err
			}
			stays, err := playback.Stays(f, false)
			if err != nil {
				return failure{fmt.Errorf("%s: %w", args[0], err)}
			}
			if !asJSON {
				return printInfo(cmd.OutOrStdout(), f, stays)
			}
			out := json.NewEncoder(cmd.OutOrStdout())
			out.SetIndent("", "  ")
			return out.Encode(struct {
				match.Spec
				Created    time.Time        `json:"created,omitzero"`
				FinalTick  instep.Tick      `json:"final_tick"`
				Whole      bool             `json:"whole"`
				Outcome    *match.Outcome   `json:"outcome"`
				Checksums  int              `json:"checksums"`
				SeekPoints int              `json:"seek_points"`
				Players    []*playback.Stay `json:"players"`
			}{f.Spec, f.Created, f.Last, f.Whole, f.Outcome, len(f.Checksums), len(f.SeekPoints), stays})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printInfo(out io.Writer, f *record.File, stays []*playback.Stay) error {
	w, s, plain := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), &f.Spec, playback.Plain
	fmt.Fprintf(w, "match\t%s\ngame\t%s, version %s\n", plain(s.ID), plain(s.Game), plain(s.Version))
	fmt.Fprintf(w, "setup\t%v, simulate %s, %d seats, %d ticks a second, seed %d\n", s.Mode, s.Simulate, s.Seats, s.TickRate, s.Seed)
	if !f.Created.IsZero() {
		fmt.Fprintf(w, "made\t%s\n", f.Created.Format(time.RFC3339))
	}
	played := time.Duration(f.Last) * time.Second / time.Duration(s.TickRate)
	fmt.Fprintf(w, "length\t%d ticks (%v), %s, %s\n", f.Last, played.Round(time.Second/10),
		count(len(f.Checksums), "checksum"), count(len(f.SeekPoints), "seek point"))
	if o := f.Outcome; o != nil {
		fmt.Fprintf(w, "outcome\t%s at tick %d", plain(string(o.Ending)), o.Tick)
		if o.Ending == match.Finished {
			fmt.Fprintf(w, ", hash %016x", o.Hash)
		}
		if len(o.Result) > 0 {
			fmt.Fprintf(w, ", result %.200s", plain(string(o.Result)))
		}
		if o.Reason != "" {
			fmt.Fprintf(w, ": %s", plain(o.Reason))
		}
		fmt.Fprintln(w)
	}
	if !f.Whole {
		fmt.Fprintf(w, "note\t%s\n", f.Shortfall())
	}
	fmt.Fprint(w, "\nseat\tplayer\tticks\tinputs missing\n")
	for _, p := range stays {
		fmt.Fprintf(w, "%d\t%s\t%d to %d\t%d\n", p.Seat, plain(p.Player), p.First, p.Last, p.Missing)
	}
	return w.Flush()
}

func (a *app) replayState() *cobra.Command {
	var tick int64
	cmd := &cobra.Command{
		Use:     "state FILE",
		Short:   "Print the game's state at a tick, as JSON",
		Example: fmt.Sprintf("  %s replay state match.replay --tick 600", a.name),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f, r, err := a.openReplay(args[0], cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			toTheEnd := !cmd.Flags().Changed("tick")
			if toTheEnd {
				tick = int64(f.Last)
			} else if tick < 0 || tick > int64(f.Last) {
				return fmt.Errorf("--tick is %d: the replay has ticks 0 to %d", tick, f.Last)
			}
			p, err := playback.New(r, f)
			if err == nil {
				err = p.Seek(instep.Tick(tick))
				if toTheEnd && p.Ended {
					err = nil // with no agreed outcome, the log runs on past the game's end
				}
			}
			if err != nil {
				return failure{fmt.Errorf("%s: %w", args[0], err)}
			}
			var out bytes.Buffer
			if err := json.Indent(&out, r.State.AppendJSON(nil, p.State), "", "  "); err != nil {
				return failure{err}
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), &out)
			return err
		},
	}
	cmd.Flags().Int64Var(&tick, "tick", 0, "the tick; 0 is the state after Init (default: the last)")
	return cmd
}

func (a *app) replayDiff() *cobra.Command {
	var limit, ticks int
	cmd := &cobra.Command{
		Use:   "diff BUNDLE",
		Short: "Print a desync bundle: what differed, on which builds, after which inputs",
		Long: "Print the bundle that a server with --data or --nats stores for each desync: the fields that\n" +
			"differ, both platforms and builds, which state a re-run gives, and the last inputs.",
		Example: fmt.Sprintf("  %s replay diff data/desyncs/m1.tick601.seat2.desync", a.name),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limit < 1 || ticks < 0 {
				return errors.New("--limit must be 1 or more, and --ticks 0 or more")
			}
			b, err := readRecords(args[0], record.ReadBundle)
			if err != nil {
				return err
			}
			r, err := a.rulesOf(&b.Spec)
			if err != nil {
				fmt.Fprintf(cmd.ErrOrStderr(), "%s: cannot compare the states: %v\n", args[0], err)
			}
			if err := playback.Explain(cmd.OutOrStdout(), r, b, min(limit, 1<<30), instep.Tick(ticks)); err != nil {
				return failure{fmt.Errorf("%s: %w", args[0], err)}
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&limit, "limit", 20, "the most fields to list")
	cmd.Flags().IntVar(&ticks, "ticks", 3, "how many ticks of inputs to list")
	return cmd
}
