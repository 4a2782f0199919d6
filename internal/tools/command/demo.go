package command

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/instep/instep"
	"github.com/instep/instep/internal/state/rules"
	"github.com/instep/instep/internal/tools/demo"
	"github.com/instep/instep/internal/tools/page"
	"github.com/instep/instep/internal/tools/source"
	"github.com/instep/instep/server"
)

func (a *app) demo() *cobra.Command {
	var (
		site                demo.Site
		matches             demo.Matches
		name, mode, options string
		asJSON              bool
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Play in a browser, against bots",
		Long: `Start a server with bots in a match, and a web page on which to join them, try
each mode, make the link worse and watch the replay. Each tab is a player.

The page runs this program, compiled to WebAssembly. That is built at the start,
which takes Go and the source, unless it came with the program.`,
		Example: fmt.Sprintf("  %[1]s demo\n  %[1]s demo --game %[2]s --mode statesync --bots 2 --duration 30s", a.name, a.exampleGame()),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if name == "" && len(a.rules) > 0 {
				name = a.rules[0].Name
			}
			game, r, err := a.game(name)
			if err != nil {
				return err
			}
			site.Page.Mode = r.Mode
			if mode != "" {
				if err := site.Page.Mode.UnmarshalText([]byte(mode)); err != nil {
					return err
				}
			}
			matches.Rules, matches.Options = r, []byte(options)
			if !cmd.Flags().Changed("bots") {
				matches.Bots = usualBots(r, matches.Duration)
			}
			if err := checkMatches(matches); err != nil {
				return err
			}
			say := cmd.OutOrStdout()
			if asJSON {
				say = cmd.ErrOrStderr()
			}
			if err := prepareSite(cmd, &site, game, r, say, "Play "+r.Name); err != nil {
				return err
			}
			if r.Seats == 2 && !cmd.Flags().Changed("bots") {
				fmt.Fprintln(say, "A bot has one of the two seats. To play in two tabs, add --bots 0.")
			}
			report, err := site.Play(cmd.Context(), matches)
			if err != nil {
				return failure{err}
			} else if report == nil {
				return nil
			}
			return a.verdict(cmd, report, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&name, "game", "", "the game's `name` (default: the first)")
	flags.StringVar(&mode, "mode", "", "the `mode` to start in: rollback, lockstep, framesync or statesync (default: the game's)")
	flags.IntVar(&matches.Bots, "bots", 0, "`number` of bots in each match (default: up to 5, leaving two seats free; 1 in a game for two)")
	flags.StringVar(&options, "options", "", "`text` for the game's Init, as Setup.Options")
	flags.DurationVar(&matches.Duration, "duration", 0, "end after this much play, and print the report")
	flags.BoolVar(&asJSON, "json", false, "print the report as JSON")
	siteFlags(cmd, &site, server.DefaultListen)
	return cmd
}

// usualBots leaves seats for two tabs, but a duel gets an opponent. A timed match has
// at least one bot, since its clock starts with its first player.
func usualBots(r *rules.Rules, duration time.Duration) int {
	if r.Seats == 2 || r.Seats == 1 && duration > 0 {
		return 1
	}
	return min(max(r.Seats-2, 0), 5)
}

func checkMatches(m demo.Matches) error {
	switch {
	case m.Bots < 0 || m.Bots > m.Rules.Seats:
		return fmt.Errorf("--bots is %d: %s has seats for 0 to %d", m.Bots, m.Rules.Name, m.Rules.Seats)
	case m.Duration < 0 || m.Duration > 24*time.Hour:
		return errors.New("--duration must be from 0 to 24h")
	}
	_, err := m.Rules.Init(instep.Setup{Seats: m.Rules.Seats, TickRate: m.Rules.TickRate, Options: m.Options})
	return err
}

func siteFlags(cmd *cobra.Command, site *demo.Site, listen string) {
	cmd.Flags().StringVar(&site.Listen, "listen", listen, "the `host:port` of the page; port 0 picks a free one")
	cmd.Flags().BoolVar(&site.Open, "open", false, "allow a --listen that other machines can reach, such as a phone")
}

// prepareSite builds the browser client, and makes the site print its URL when it starts.
func prepareSite(cmd *cobra.Command, site *demo.Site, game instep.AnyGame, r *rules.Rules, say io.Writer, offer string) (err error) {
	site.Page.Game, site.Page.Name, site.Status = game, r.Name, &demo.Status{To: cmd.ErrOrStderr()}
	site.Ready = func(url string) { fmt.Fprintf(say, "%s at %s (Ctrl-C stops)\n", offer, url) }

	site.Page.Client, err = browserClient(cmd, source.Self())
	return err
}

// browserClient builds this program as WebAssembly, and says so if that takes a while.
func browserClient(cmd *cobra.Command, program source.Program) (page.Client, error) {
	slow := time.AfterFunc(time.Second, func() { fmt.Fprintln(cmd.ErrOrStderr(), "Building the browser client...") })
	defer slow.Stop()
	client, err := page.OwnClient(cmd.Context(), program)
	if err != nil {
		return client, failure{err}
	}
	return client, nil
}
