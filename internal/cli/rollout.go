package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
)

func newRollout() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Follow and steer a change that moves through stages",
		Long:  "A RolloutPolicy makes each change to an object reach its clusters stage by stage. These commands show how far one has come, and steer it.",
		Example: `  atoll rollout status deploy/cart -n shop
  atoll rollout undo deploy/cart -n shop`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		newRolloutStatus(),
		newRolloutVerb(v1alpha1.RolloutPause, "paused", "Let no more clusters get a change",
			"Clusters that have the change keep it. The pause holds for later changes too, until atoll rollout resume."),
		newRolloutVerb(v1alpha1.RolloutResume, "resumed", "Let a paused, halted or undone rollout go on",
			"A halted stage gets a new deadline, and an undone rollout starts over. No gate and no approval is skipped."),
		newRolloutVerb(v1alpha1.RolloutUndo, "undone", "Take every cluster back to the last good revision",
			"The object on the hub is not edited. Its clusters stay at the last revision that passed every stage,\nuntil the object is changed again or the rollout is resumed."),
	)
	return cmd
}

func newRolloutVerb(verb v1alpha1.RolloutVerb, done, short, long string) *cobra.Command {
	cmd := &cobra.Command{
		Use: string(verb) + " KIND/NAME", Short: short, Long: short + ".\n\n" + long,
		Example: "  atoll rollout " + string(verb) + " deploy/cart -n shop",
		Args:    cobra.RangeArgs(1, 2),
	}
	hub := addHubFlags(cmd)
	cmd.ValidArgsFunction = hub.completeObject
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		s, err := findStaged(ctx, hub, strings.Join(args, "/"))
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
		say(cmd.OutOrStdout(), "The rollout of %s is %s.", s.name, done)
		return nil
	}
	return cmd
}

// staged is an object on the hub whose rollout a command is about.
type staged struct {
	client *hubclient.Client
	// name is as the user wrote it.
	name   string
	source v1alpha1.ObjectRef
	// objects reads the object itself.
	objects metadata.ResourceInterface
}

func findStaged(ctx context.Context, hub *hubFlags, arg string) (*staged, error) {
	kind, name, _ := strings.Cut(arg, "/")
	if kind == "" || name == "" || strings.Contains(name, "/") {
		return nil, fmt.Errorf("%q does not name one object; write KIND/NAME, such as deploy/cart", arg)
	}
	config, err := hub.connect(ctx)
	if err != nil {
		return nil, err
	}
	mapping, err := (&statusReader{flags: hub}).mapping(kind)
	if err != nil {
		return nil, fmt.Errorf("the hub has no kind %q (%w); kubectl api-resources lists them", kind, err)
	}
	s := &staged{name: arg, source: v1alpha1.ObjectRef{Group: mapping.Resource.Group, Kind: mapping.GroupVersionKind.Kind, Name: name}}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		if s.source.Namespace, _, err = hub.ToRawKubeConfigLoader().Namespace(); err != nil {
			return nil, err
		}
	}
	objects, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s.objects = objects.Resource(mapping.Resource).Namespace(s.source.Namespace)
	s.client, err = hubclient.New(config)
	return s, err
}

func (s *staged) rollout(ctx context.Context) (*v1alpha1.Rollout, error) {
	found, err := s.client.Rollout(ctx, s.source)
	if !apierrors.IsNotFound(err) {
		return found, err
	}
	if _, err := s.objects.Get(ctx, s.source.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the hub has no %s; check its name and -n", s.name)
	}
	return nil, fmt.Errorf("%s %w: no RolloutPolicy selects it, or nothing places it; atoll status shows its copies", s.name, errNotStaged)
}

func (s *staged) steer(cmd *cobra.Command, verb v1alpha1.RolloutVerb, seen *v1alpha1.Rollout) error {
	defer waitingFor(cmd, "the hub to store the request")()
	if err := s.client.SteerRollout(cmd.Context(), verb, seen); err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}
