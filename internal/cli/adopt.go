package cli

import (
	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/cli/handover"
)

func newAdopt() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt (KIND/NAME... | -l SELECTOR | --all)",
		Short: "Take over objects that members already run",
		Long: `Take over, once, the objects on members that have the names of these objects on the hub, with their Namespaces
and dependencies. This also undoes atoll release.

Each object is changed in place to match the hub's, and loses the marks by which another hub would delete it.
Its Pods keep running if its Pod template and replica count are already those that the hub would send.

After a restore, --strays takes objects that the backup does not know. Each goes, as it is, into a ManifestWork for its cluster.`,
		Example: `  atoll adopt deploy/cart svc/cart -n shop
  atoll adopt --all -A --dry-run
  atoll adopt --strays --all -A`,
	}
	flags := addHandoverFlags(cmd)
	cmd.Flags().BoolVar(&flags.AcceptShares, "accept-shares", false, "also adopt divided workloads, which are scaled to the hub's shares")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return flags.run(cmd, handover.Adopt, "adopted", "see to the reasons above, and adopt again")
	}
	return cmd
}
