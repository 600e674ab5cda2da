package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
)

func newWhy() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why KIND/NAME",
		Short: "Explain why an object is on some clusters and not on others",
		Long: `Show the policy that claims an object and those that lost or, if none matches, the closest.
Then show each cluster: the field that decided, its replicas, its overrides and what it waits for.
Clusters that have one reason share a line.`,
		Example: `  atoll why deploy/cart -n shop
  atoll why deploy/cart -n shop --diff
  atoll why federateddeployment/cart -n shop --all
  atoll why manifestwork/shop -n east -o json`,
		Args: oneObject,
	}
	hub, format := addHubFlags(cmd), addOutputFlag(cmd)
	all := cmd.Flags().Bool("all", false, "name every cluster and give every reason, however long that is")
	diffs := cmd.Flags().Bool("diff", false, "also show how each cluster's copy differs from the template")
	cmd.ValidArgsFunction = hub.completeObject
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		done := waitingFor(cmd, "the hub to give its reasons")
		explanation, err := readExplanation(cmd.Context(), hub, args, *diffs)
		if done(); err != nil {
			return err
		}
		return printReport(cmd.OutOrStdout(), whyReport{explanation, *all}, *format)
	}
	return cmd
}

func readExplanation(ctx context.Context, flags *hubFlags, args []string, diffs bool) (*v1alpha1.Explanation, error) {
	hub, ref, err := flags.find(ctx, args...)
	if err != nil {
		return nil, err
	}
	explanation, err := hub.Why(ctx, v1alpha1.ObjectRef(ref.Key()), diffs)
	if apierrors.IsNotFound(err) {
		return nil, hubclient.NoSuch(ref.Key())
	} else if err != nil {
		return nil, fmt.Errorf("cannot explain %s: %w", ref.Key(), err)
	}
	return explanation, nil
}
