package command

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/play/trace"
	"github.com/instep/instep/internal/serve/token"
	"github.com/instep/instep/internal/testkit/bots"
	"github.com/instep/instep/internal/testkit/report"
	"github.com/instep/instep/server"
)

type botsFlags struct {
	bots.Config
	game, mode, simulate, options string
	inputs                        []string
	seed                          uint64
	matches                       int
	asJSON                        bool
}

func (a *app) bots() *cobra.Command {
	var f botsFlags
	cmd := &cobra.Command{
		Use:   "bots",
		Short: "Play a match on a real server with bots",
		Long: `Play a match on a real server with bots, and print the same report as sim.

The bots make a match of the given duration, or join the one that --match names
and stay for that long. For a server with a secret, set INSTEP_SECRET: the bots
then make their own tokens.

The exit status is 0 if all agree, 1 if not, and 2 for a wrong call.`,
		Example: fmt.Sprintf("  %s bots --game %s --players 4 --duration 10s", a.name, a.exampleGame()),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.fillBots(cmd, &f); err != nil {
				return err
			}
			return a.runBots(cmd, &f)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.URL, "url", "http://"+server.DefaultListen, "the server's `URL`")
	flags.StringVar(&f.game, "game", "", "the game's `name`, if this program has several")
	flags.StringVar(&f.Match, "match", "", "the `ID` of a match to join or make (default: a new one)")
	flags.IntVar(&f.Players, "players", 0, "seats to play (default 4, or all if there are fewer)")
	flags.IntVar(&f.Spectators, "spectators", 0, "spectators to add")
	flags.DurationVar(&f.Duration, "duration", time.Minute, "game time to play; 0 is until the match ends")
	flags.StringVar(&f.mode, "mode", "", "rollback, lockstep, framesync or statesync (default: the game's)")
	flags.StringVar(&f.simulate, "simulate", "", "off, on-demand or live (default: the server's)")
	flags.Uint64Var(&f.seed, "seed", 0, "seed of the match and the bots (default: random)")
	flags.StringVar(&f.options, "options", "", "the game's own options, as `text` for its Init")
	flags.StringArrayVar(&f.inputs, "inputs", nil, "`pattern` of JSON Lines files, a file a seat and a line a tick; may be repeated (default: the game's Bot)")
	flags.IntVar(&f.FPS, "fps", 60, "how often each bot calls Update")
	flags.StringVar((*string)(&f.Transport), "transport", "", "udp or websocket (default: the first that works)")
	flags.IntVar(&f.matches, "matches", 1, "matches to play at once, each with a report of its own")
	flags.BoolVar(&f.asJSON, "json", false, "print the report as JSON")
	return cmd
}

// fillBots checks the flags, and turns them into the rest of the config.
func (a *app) fillBots(cmd *cobra.Command, f *botsFlags) (err error) {
	_, f.Rules, err = a.game(f.game)
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("players") {
		f.Players = min(4, f.Rules.Seats)
	}
	switch {
	case f.Players < 0 || f.Players > f.Rules.Seats || f.Spectators < 0 || f.Players == 0 && (f.Spectators == 0 || f.Match == ""):
		return fmt.Errorf("--players must be from 1 to %d, or 0 with --spectators and a --match to watch", f.Rules.Seats)
	case f.Duration < 0 || f.FPS < 1 || f.FPS > 1000 || f.matches < 1:
		return errors.New("--duration must be 0 or more, --fps from 1 to 1000, and --matches at least 1")
	}
	if f.mode != "" {
		f.Mode = new(instep.Mode)
		err = f.Mode.UnmarshalText([]byte(f.mode))
	}
	if f.simulate != "" {
		err = errors.Join(err, f.Simulate.UnmarshalText([]byte(f.simulate)))
	}
	if err != nil {
		return err
	}
	f.Options = []byte(f.options)
	if cmd.Flags().Changed("seed") {
		f.Seed = &f.seed
	}
	if secret := os.Getenv("INSTEP_SECRET"); secret != "" {
		f.Token = func(match, player string, spectator bool) (string, error) {
			claims := token.Claims{Role: token.Player, Match: match}
			claims.Subject = player
			if spectator {
				claims.Role = token.Spectator
			}
			return token.Sign(secret, claims, time.Now().Add(time.Hour))
		}
	}
	f.Traces, err = trace.Load(f.Rules.Input, f.inputs)
	return err
}

func (a *app) runBots(cmd *cobra.Command, f *botsFlags) error {
	progress := report.NewProgress(cmd.ErrOrStderr())
	reports, errs := make([]*report.Report, f.matches), make([]error, f.matches)
	var playing sync.WaitGroup
	for i := range f.matches {
		c := f.Config
		if i == 0 {
			c.Progress = func(played time.Duration) { progress.Show(played, c.Duration) }
		}
		if f.matches > 1 && c.Match != "" {
			c.Match = fmt.Sprintf("%s-%d", c.Match, i+1)
		}
		playing.Go(func() { reports[i], errs[i] = bots.Run(cmd.Context(), c) })
	}
	playing.Wait()
	progress.Clear()
	var first error
	for i, err := range errs {
		if err == nil {
			err = a.verdict(cmd, reports[i], f.asJSON)
		} else {
			err = failure{err}
		}
		if first == nil {
			first = err
		}
	}
	return first
}
