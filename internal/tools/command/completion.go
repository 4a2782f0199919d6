package command

import (
	"fmt"

	"github.com/spf13/cobra"
)

// completion replaces cobra's own, which has no example and takes an unknown shell for a call for help.
func (a *app) completion() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print a completion script for bash, zsh, fish or powershell",
		Example: fmt.Sprintf(`  %[1]s completion bash > ~/.local/share/bash-completion/completions/%[1]s
  %[1]s completion fish > ~/.config/fish/completions/%[1]s.fish`, a.name),
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root, out := cmd.Root(), cmd.OutOrStdout(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			default:
				return root.GenPowerShellCompletionWithDesc(out)
			}
		},
	}
}

// completeValues adds shell completion to the flags of cmd that take one of a few values.
func (a *app) completeValues(cmd *cobra.Command) {
	for flag, values := range map[string][]string{
		"game":      a.gameNames(),
		"mode":      {"rollback", "lockstep", "framesync", "statesync"},
		"simulate":  {"off", "on-demand", "live"},
		"role":      {"player", "spectator", "admin"},
		"transport": {"udp", "websocket"},
		"log-level": {"debug", "info", "warn", "error"},
	} {
		// This fails only where cmd has no such flag.
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
}
