package command

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/instep/instep/internal/protocol/link"
)

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the versions of instep, its protocol and this program's games",
		Example: "  " + a.name + " version",
		Args:    cobra.NoArgs,
		Run:     func(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), a.versions()) },
	}
}

func (a *app) versions() string {
	text := fmt.Sprintf("instep %s (protocol %d, %s %s/%s)\n", instepVersion(), link.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	for _, r := range a.rules {
		text += fmt.Sprintf("game %s %q (layout %016x)\n", r.Name, r.Version, r.Layout)
	}
	return text
}

func instepVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == "github.com/instep/instep" && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
