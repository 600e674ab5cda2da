package cli

import (
	"context"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func newStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [KIND/NAME]",
		Short: "Show the fleet, or one object cluster by cluster",
		Long: `Without an argument, show each cluster and the objects that are stuck, in all namespaces or the one given by -n,
and what waits for a person: held removals, stopped rollouts, and all that a restored hub would change.
COPIES counts those that are applied at their latest version, out of all on the cluster.
With an argument, show the policy that claims the object and the state of its copy in each cluster.
For a ServiceExport, show who exports and imports the service, its ready endpoints and its conflicts.`,
		Example: `  atoll status
  atoll status deploy/cart -n shop
  atoll status manifestwork/shop -n east
  atoll status serviceexport/api -n shop
  atoll status namespace shop -o yaml`,
		Args: takes("one object or none", 0, 2),
	}
	hub := addHubFlags(cmd)
	format := addOutputFlag(cmd)
	cmd.ValidArgsFunction = hub.completeObject
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		done := waitingFor(cmd, "the hub to report")
		r, err := readStatus(cmd.Context(), hub, args)
		if done(); err != nil {
			return err
		}
		return printReport(cmd.OutOrStdout(), r, *format)
	}
	return cmd
}

func readStatus(ctx context.Context, flags *hubFlags, args []string) (report, error) {
	if len(args) == 0 {
		hub, err := flags.connect(ctx)
		if err != nil {
			return nil, err
		}
		return readFleet(ctx, hub)
	}
	hub, ref, err := flags.find(ctx, args...)
	if err != nil {
		return nil, err
	}
	switch (schema.GroupResource{Group: ref.Group, Resource: ref.Plural}) {
	case works.GroupResource():
		return readWork(ctx, hub, ref.Key())
	case workSets.GroupResource():
		return readWorkSet(ctx, hub, ref.Key())
	case exports.GroupResource():
		return readService(ctx, hub, ref)
	}
	return readObject(ctx, hub, ref)
}
