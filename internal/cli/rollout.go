package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
)

func newRollout() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Follow and steer a change that moves through stages",
		Long:  "A RolloutPolicy makes each change to an object reach its clusters stage by stage. These commands show how far one has come, and steer it.",
		Example: `  atoll rollout status deploy/cart -n shop
  atoll rollout undo deploy/cart -n shop`,
		Args: onlySubcommands,
		RunE: showHelp,
	}
	cmd.AddCommand(
		newRolloutStatus(),
		newRolloutVerb(v1alpha1.RolloutPause, "Let no more clusters get a change",
			"Clusters that have the change keep it. The pause holds for later changes too, until atoll rollout resume."),
		newRolloutVerb(v1alpha1.RolloutResume, "Let a paused, halted or undone rollout go on",
			"A halted stage gets a new deadline, and an undone rollout starts over. No gate and no approval is skipped."),
		newRolloutVerb(v1alpha1.RolloutUndo, "Take every cluster back to the last good revision",
			"The object on the hub is not edited. Its clusters stay at the last revision that passed every stage,\nuntil the object is changed again or the rollout is resumed. A rollout that is complete cannot be\nundone, since the hub keeps no revision before the good one: apply the earlier manifest."),
	)
	return cmd
}

func newRolloutVerb(verb v1alpha1.RolloutVerb, short, long string) *cobra.Command {
	cmd := &cobra.Command{
		Use: string(verb) + " KIND/NAME", Short: short, Long: short + ".\n\n" + long,
		Example: "  atoll rollout " + string(verb) + " deploy/cart -n shop",
		Args:    oneObject,
	}
	hub := addHubFlags(cmd)
	cmd.ValidArgsFunction = hub.completeObject
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		s, err := findStaged(ctx, hub, args)
		if err != nil {
			return err
		}
		seen, err := s.rollout(ctx)
		if err != nil {
			return err
		}
		if verb != v1alpha1.RolloutResume {
			// Stopping is right whichever revision is the latest by now.
			seen.Status.Revision = ""
		}
		if err := s.steer(cmd, verb, seen); err != nil {
			return err
		}
		say(cmd.OutOrStdout(), "%s", steered(verb, s.name, &seen.Status))
		return nil
	}
	return cmd
}

// steered says what a request did to a rollout that stood as before.
func steered(verb v1alpha1.RolloutVerb, name string, before *v1alpha1.RolloutStatus) string {
	switch complete := before.Phase == v1alpha1.RolloutComplete; {
	case verb == v1alpha1.RolloutUndo:
		return fmt.Sprintf("The rollout of %s is undone: its clusters go back to revision %s. "+
			"The object on the hub still has the change. Edit it, or try the change again with atoll rollout resume.", name, before.GoodRevision)
	case verb == v1alpha1.RolloutPause && complete:
		return "No change to " + name + " is under way. The next will wait for atoll rollout resume."
	case verb == v1alpha1.RolloutPause:
		return "The rollout of " + name + " is paused. Clusters that have the change keep it."
	case complete:
		return "No change to " + name + " is under way. The next will start by itself."
	case before.Phase == v1alpha1.RolloutUndone:
		return "The rollout of " + name + " starts over at its first stage."
	case before.Phase == v1alpha1.RolloutAwaitingApproval:
		return "The rollout of " + name + " is not paused. It waits for atoll approve."
	}
	return "The rollout of " + name + " goes on."
}

// staged is an object on the hub whose rollout a command is about.
type staged struct {
	hub *connection
	ref object.Ref
	// name is as the user wrote it.
	name string
}

func findStaged(ctx context.Context, flags *hubFlags, args []string) (*staged, error) {
	hub, ref, err := flags.find(ctx, args...)
	return &staged{hub, ref, strings.Join(args, "/")}, err
}

func (s *staged) rollout(ctx context.Context) (*v1alpha1.Rollout, error) {
	found, err := s.hub.Rollout(ctx, v1alpha1.ObjectRef(s.ref.Key()))
	if !apierrors.IsNotFound(err) {
		return found, err
	}
	if _, err := s.hub.Template(ctx, s.ref); errors.As(err, new(hubclient.NotOnHub)) {
		return nil, err
	}
	return nil, fmt.Errorf("%s %w: no RolloutPolicy selects it, or nothing places it; atoll status shows its copies", s.name, errNotStaged)
}

func (s *staged) steer(cmd *cobra.Command, verb v1alpha1.RolloutVerb, seen *v1alpha1.Rollout) error {
	defer waitingFor(cmd, "the hub to store the request")()
	switch err := s.hub.SteerRollout(cmd.Context(), verb, seen); {
	case apierrors.IsForbidden(err) && verb == v1alpha1.RolloutApprove:
		return fmt.Errorf("%s: %w; ask for the role atoll-approver", s.name, err)
	case err != nil:
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}
