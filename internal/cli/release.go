package cli

import (
	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/cli/handover"
)

func newRelease() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release (KIND/NAME... | -l SELECTOR | --all)",
		Short: "Let go of an object's copies, and leave them running",
		Long: `Take the hub's marks off the copies of these objects, and leave the copies running.

The objects stay on the hub, where no policy matches them: editing or deleting one does nothing to any member.
atoll adopt undoes this.

After a restore, --strays lets go of objects that the backup does not know.`,
		Example: `  atoll release deploy/cart -n shop
  atoll release --all -n shop --dry-run
  atoll release --strays configmap/flags -n shop --cluster east`,
	}
	flags := addHandoverFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return flags.run(cmd, handover.Release, "released", "see to any reason above, and release again to wait for it")
	}
	return cmd
}
