package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
)

// rolloutSettling is how long an edit that was just made may take to show as a rollout.
const rolloutSettling = 500 * time.Millisecond

var errNotStaged = errors.New("has no rollout")

func newRolloutStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [KIND/NAME]",
		Short: "Show a rollout stage by stage, or list them all",
		Long: `Without an argument, list the rollouts of all namespaces, or of the one given by -n.
With one, show each stage and its clusters. --wait first follows the rollout to its end, and fails if it halts or is undone.`,
		Example: `  atoll rollout status
  atoll rollout status deploy/cart -n shop
  atoll rollout status deploy/cart -n shop --wait --timeout 30m`,
		Args: takes("one object or none", 0, 2),
	}
	hub, format := addHubFlags(cmd), addOutputFlag(cmd)
	waits := cmd.Flags().BoolP("wait", "w", false, "wait until the rollout is complete, halted or undone")
	timeout := cmd.Flags().Duration("timeout", 0, "give up waiting after this long (default never)")
	cmd.ValidArgsFunction = hub.completeObject
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		switch {
		case *timeout > 0 && !*waits:
			return errors.New("--timeout goes with --wait")
		case len(args) == 0 && *waits:
			return errors.New("--wait is for one rollout; name it as KIND/NAME")
		case len(args) == 0:
			list, err := listRollouts(ctx, hub)
			if err != nil {
				return err
			}
			return printReport(cmd.OutOrStdout(), list, *format)
		}
		s, err := findStaged(ctx, hub, args)
		if err != nil {
			return err
		}
		var found *v1alpha1.Rollout
		if *waits {
			found, err = s.follow(cmd, *timeout)
		} else {
			found, err = s.rollout(ctx)
		}
		if found == nil {
			return err
		}
		return cmp.Or(printReport(cmd.OutOrStdout(), (*rolloutReport)(found), *format), err)
	}
	return cmd
}

// follow returns the rollout as last seen, and an error unless it is complete. It outlasts a restart of the hub.
func (s *staged) follow(cmd *cobra.Command, timeout time.Duration) (last *v1alpha1.Rollout, err error) {
	ctx, began, said := cmd.Context(), time.Now(), ""
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	defer waitingFor(cmd, "the rollout of %s to end", s.name)()
	// Zero, for a kind without generations or a caller who may not read it, waits for nothing.
	var generation int64
	if written, err := s.hub.Template(ctx, s.ref); err == nil {
		generation = written.Generation
	}
	err = hubclient.Poll(ctx, func() (bool, error) {
		settled := time.Since(began) > rolloutSettling
		found, err := s.rollout(ctx)
		if err != nil {
			if hubIsRestarting(err) || !settled && errors.Is(err, errNotStaged) {
				return false, nil
			}
			return false, err
		}
		last = found
		if status := &found.Status; status.Phase.GivenUp() || status.Phase == v1alpha1.RolloutComplete {
			return settled && status.ObservedGeneration >= generation, nil
		}
		if news := progressOf(&found.Status); news != said {
			say(cmd.ErrOrStderr(), "%s", news)
			said = news
		}
		return false, nil
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return last, fmt.Errorf("gave up waiting for the rollout of %s, which goes on without this command", s.name)
	case err != nil:
		return nil, err
	case last.Status.Phase.GivenUp():
		return last, errors.New(last.Status.Message)
	}
	return last, nil
}

func progressOf(status *v1alpha1.RolloutStatus) string {
	if status.Total == 0 {
		return status.Message
	}
	return fmt.Sprintf("%d of %d clusters updated: %s", status.Updated, status.Total, status.Message)
}

func hubIsRestarting(err error) bool {
	return utilnet.IsConnectionRefused(err) || utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err)
}

// readRollouts falls back to the context's namespace for a caller who may not list all.
func readRollouts(ctx context.Context, hub *connection) ([]v1alpha1.Rollout, error) {
	if !hub.narrowed {
		if all, err := hub.Rollouts(ctx, ""); !apierrors.IsForbidden(err) {
			return all, err
		}
	}
	return hub.Rollouts(ctx, hub.namespace)
}

func listRollouts(ctx context.Context, flags *hubFlags) (*rolloutList, error) {
	hub, err := flags.connect(ctx)
	if err != nil {
		return nil, err
	}
	found, err := readRollouts(ctx, hub)
	return &rolloutList{Items: append([]v1alpha1.Rollout{}, found...)}, err
}
