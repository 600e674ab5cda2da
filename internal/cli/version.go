package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/version"
)

func newVersion() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Show this program's version",
		Long:    "Show this program's version. It calls no hub: atoll doctor shows the versions of a hub, its agents and its members.",
		Example: "  atoll version\n  atoll version -o json",
		Args:    noArguments,
	}
	format := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return printReport(cmd.OutOrStdout(), versionReport{
			Atoll: version.Get(), Kubernetes: version.Kubernetes(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		}, *format)
	}
	return cmd
}

type versionReport struct {
	Atoll      string `json:"atoll"`
	Kubernetes string `json:"kubernetes"`
	Go         string `json:"go"`
	Platform   string `json:"platform"`
}

func (r versionReport) write(p *page) {
	p.line("atoll " + r.Atoll + " (Kubernetes " + r.Kubernetes + ", " + r.Go + ", " + r.Platform + ")")
}
