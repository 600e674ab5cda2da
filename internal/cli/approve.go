package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
)

func newApprove() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve (HOLD... | KIND/NAME... | --all)",
		Short: "Let held removals, or the stage of a rollout, go ahead",
		Long: `With the name of a hold, let the removals that the removal guard has stopped go ahead. --all does so for every hold, and for no rollout.
With KIND/NAME, start the stage of that object's rollout that waits for approval. The approval is for one revision
and one stage: a later edit waits again. --revision refuses any revision but the one that you looked at.

atoll status shows what waits.`,
		Example: `  atoll approve hold-x7k2p
  atoll approve --all
  atoll approve deploy/cart -n shop --revision 3f9c2a71d0`,
	}
	hub := addHubFlags(cmd)
	all := cmd.Flags().Bool("all", false, "approve every hold of the removal guard")
	revision := cmd.Flags().String("revision", "", "approve the rollout only if it is of this revision (default the one that waits now)")
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if holds, directive := hub.completeAny("holds.atoll.dev")(cmd, args, typed); len(holds) > 0 {
			return holds, directive
		}
		return hub.completeObject(cmd, args, typed)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		namesRollout := func(arg string) bool { return strings.Contains(arg, "/") }
		switch {
		case *all == (len(args) > 0):
			return errors.New("name what to approve, or pass --all for every hold, but not both; atoll status shows what waits")
		case cmd.Flag("revision").Changed && (*revision == "" || len(args) != 1 || !namesRollout(args[0])):
			return errors.New("--revision takes the revision of one rollout, which is named as KIND/NAME")
		}
		connected, err := hub.connect(cmd.Context())
		if err != nil {
			return err
		}
		if holds := slices.DeleteFunc(slices.Clone(args), namesRollout); *all || len(holds) > 0 {
			if err := approveHolds(cmd, connected, holds); err != nil {
				return err
			}
		}
		for _, arg := range args {
			if namesRollout(arg) {
				if err := approveStage(cmd, connected, arg, *revision); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return cmd
}

// approveHolds approves all if none is named, and none if a name is wrong.
func approveHolds(cmd *cobra.Command, hub *connection, names []string) error {
	ctx := cmd.Context()
	holds, err := hub.Holds(ctx)
	if err != nil {
		return fmt.Errorf("cannot list the holds: %w", err)
	}
	for _, name := range names {
		if !slices.ContainsFunc(holds, func(h v1alpha1.Hold) bool { return h.Name == name }) {
			return fmt.Errorf("there is no hold %q; atoll status shows the holds, and a rollout is named as KIND/NAME", name)
		}
	}
	if len(holds) == 0 {
		say(cmd.OutOrStdout(), "No removal is held.")
	}
	defer waitingFor(cmd, "the hub to store the approval")()
	for i := range holds {
		hold := &holds[i]
		if len(names) > 0 && !slices.Contains(names, hold.Name) {
			continue
		}
		if err := hub.ApproveHold(ctx, hold.Name); apierrors.IsNotFound(err) {
			say(cmd.OutOrStdout(), "%s has ended meanwhile.", hold.Name)
		} else if err != nil {
			return fmt.Errorf("cannot approve %s: %w", hold.Name, err)
		} else {
			say(cmd.OutOrStdout(), "Approved %s: %d objects leave their clusters, because %s.", hold.Name, hold.Objects, hold.Cause())
		}
	}
	return nil
}

func approveStage(cmd *cobra.Command, hub *connection, arg, revision string) error {
	subject, err := hubclient.ParseSubject(arg)
	if err != nil {
		return err
	}
	s := &staged{hub: hub, name: arg}
	if s.ref, err = hub.Locate(cmd.Context(), subject, hub.namespace); err != nil {
		return err
	}
	seen, err := s.rollout(cmd.Context())
	if err != nil {
		return err
	}
	if seen.Status.Stage == "" {
		return fmt.Errorf("%s: the rollout is %s, and no stage waits for approval", arg, seen.Status.Phase)
	}
	seen.Status.Revision = cmp.Or(revision, seen.Status.Revision)
	if err := s.steer(cmd, v1alpha1.RolloutApprove, seen); err != nil {
		return err
	}
	say(cmd.OutOrStdout(), "Approved stage %s of %s for revision %s.", seen.Status.Stage, arg, seen.Status.Revision)
	return nil
}
