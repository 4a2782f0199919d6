package command

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/tools/page"
	"github.com/instep/instep/internal/tools/source"
)

func (a *app) buildWeb() *cobra.Command {
	var name, out, server, tokenURL string
	var clientOnly bool
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Write a game's web page into a folder, for any static host",
		Long: `Write index.html and all that it loads: this program as WebAssembly, the game's
draw.js and its controls. Put the folder on any static host, or give it to serve --web.

config.js in that folder holds the server's URL, and the way to get a token. It is
kept when you build again, and --server and --token-url change only their own lines.`,
		Example: fmt.Sprintf(`  %[1]s build web --game %[2]s --out site
  %[1]s build web --game %[2]s --out site --server https://play.example.com:7420 --token-url /token
  %[1]s build web --game %[2]s --out public --client-only`, a.name, a.exampleGame()),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if name == "" && len(a.rules) > 0 {
				name = a.rules[0].Name
			}
			game, r, err := a.game(name)
			if err != nil {
				return err
			}
			constants := map[string]string{}
			if cmd.Flags().Changed("server") {
				constants["server"] = server
			}
			if cmd.Flags().Changed("token-url") {
				constants["tokenURL"] = tokenURL
			}
			switch {
			case out == "":
				return errors.New("name the folder to write with --out")
			case server != "" && !isWebURL(server):
				return fmt.Errorf("--server is %q: it must look like https://play.example.com:7420", server)
			case clientOnly && len(constants) > 0:
				return errors.New("--client-only writes no config.js, so it takes no --server or --token-url")
			}
			if err := page.CheckFolder(out); err != nil && !clientOnly {
				return err
			}

			program := source.Self()
			if !clientOnly {
				program = page.PlayOnly(program)
			}
			client, err := browserClient(cmd, program)
			if err != nil {
				return err
			}
			client = client.Stripped(program.Module.Path)
			files := client.Files()
			if !clientOnly {
				files, err = page.Site(page.Config{Game: game, Name: r.Name, Client: client}, out, constants)
			}
			if err == nil {
				err = files.Write(out)
			}
			if err != nil {
				return failure{err}
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s to %s: %d files, %.2f MB gzipped.\n", r.Name, out, len(files), float64(files.GzipSize())/1e6)
			if !clientOnly {
				fmt.Fprintf(cmd.OutOrStdout(), "Its config.js says which server it joins. To try it:\n\n  %s serve --web %s\n", a.name, shellWord(out))
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&name, "game", "", "the game's `name` (default: the first)")
	f.StringVar(&out, "out", "", "the `folder` to write")
	f.StringVar(&server, "server", "", "the server's `URL` (default: the site that the page is on)")
	f.StringVar(&tokenURL, "token-url", "", "the `URL` at which your backend gives the page a token")
	f.BoolVar(&clientOnly, "client-only", false, "write only client.wasm and wasm_exec.js, with all that the JavaScript package can call")
	return cmd
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
