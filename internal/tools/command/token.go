package command

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/serve/token"
)

func (a *app) token() *cobra.Command {
	var claims token.Claims
	var role, data, audience string
	var ttl time.Duration
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Make a token for a server that has a secret",
		Long: `Print a JWT, signed with INSTEP_SECRET, for the Authorization: Bearer header.
A studio's backend makes the same with any JWT library.`,
		Example: fmt.Sprintf("  %[1]s token --sub ada --match m1\n  %[1]s token --role admin --ttl 24h", a.name),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			secret := os.Getenv("INSTEP_SECRET")
			claims.Role, claims.Data = token.Role(strings.ToLower(role)), []byte(data)
			switch {
			case secret == "":
				return errors.New("set INSTEP_SECRET to the server's secret")
			case claims.Role == token.Player && claims.Subject == "":
				return errors.New("name the player with --sub, or choose another --role")
			case ttl <= 0:
				return errors.New("--ttl must be more than zero")
			}
			if audience != "" {
				claims.Audience = []string{audience}
			}
			text, err := token.Sign(secret, claims, time.Now().Add(ttl))
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), text)
			}
			return err
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&role, "role", string(token.Player), "player, spectator, referee or admin")
	f.StringVar(&claims.Subject, "sub", "", "the player's `ID`")
	f.StringVar(&claims.Match, "match", "", "the `ID` of the one match that it is good for (default: any)")
	f.StringVar(&audience, "audience", os.Getenv("INSTEP_AUDIENCE"), "the `name` that the server's --audience requires")
	f.StringVar(&data, "data", "", "the player's data, which the game gets from Frame.Joiner")
	f.DurationVar(&ttl, "ttl", time.Hour, "how long it is good for")
	return cmd
}
