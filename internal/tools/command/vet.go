package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/tools/vet"
)

func (a *app) vet() *cobra.Command {
	return &cobra.Command{
		Use:   "vet [PACKAGES]",
		Short: "Read a game's source for code that is not deterministic",
		Long: `Follow all that a game's Init, Step and Guess can reach, across packages, and
report floats, map order, clocks, global randomness, goroutines, unstable sorts,
written package variables and I/O. The packages default to ./... and need Go.

The exit status is 0 with no findings, 1 with some, and 2 for a wrong call.`,
		Example: fmt.Sprintf("  %[1]s vet\n  %[1]s vet ./game\n  go vet -vettool=$(which %[1]s) ./...", a.name),
		RunE: func(cmd *cobra.Command, args []string) error {
			findings, err := vet.Run("", args, cmd.OutOrStdout())
			if err == nil && findings > 0 {
				return failure{fmt.Errorf("findings: %d", findings)}
			}
			return err
		},
	}
}
