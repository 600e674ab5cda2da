package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/join"
	"atoll.dev/atoll/internal/phrase"
)

const (
	// rotationsAtOnce keeps a large fleet from reconnecting all together.
	rotationsAtOnce = 8
	rotationTimeout = 2 * time.Minute
)

func newRotateToken() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token (NAME... | --all)",
		Short: "Give the hub a new token for a member, and revoke the old ones",
		Long: `Give the hub a new token for a member, and revoke every earlier one. The member stays Ready.

The command calls the member itself, with the hub's token. For a member that gave
the hub a narrow role, it needs an administrator's kubeconfig of that member.`,
		Example: "  atoll rotate token --all\n  atoll rotate token paris --member-kubeconfig paris.yaml",
	}
	hubFlags := addHubFlags(cmd)
	cmd.ValidArgsFunction = hubFlags.completeAny(memberResource)
	memberFlags := addMemberFlags(cmd, "the kubeconfig of an administrator of the member (default: use the hub's own token)")
	all := cmd.Flags().Bool("all", false, "rotate the token of every member that has one from atoll join")

	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		if *all == (len(names) > 0) {
			return errors.New("give the names of members, or --all")
		}
		var admin *rest.Config
		if memberFlags.given() {
			if len(names) != 1 {
				return errors.New("--member-kubeconfig is that of one member; give that member's name alone")
			}
			if admin, err = memberFlags.config(); err != nil {
				return err
			}
		}
		hub, err := hubFlags.activeMembership(cmd.Context())
		if err == nil && *all {
			names, err = hub.Members(cmd.Context())
		}
		if err != nil {
			return err
		}
		return rotateTokens(cmd, hub, slices.Compact(slices.Sorted(slices.Values(names))), admin, *all)
	}
	return cmd
}

// rotateTokens lets no member's failure stop the others.
func rotateTokens(cmd *cobra.Command, hub *join.Hub, names []string, admin *rest.Config, skipOthers bool) error {
	defer waitingFor(cmd, "the hub to change over to the new tokens")()
	var (
		mu     sync.Mutex
		failed []string
		group  errgroup.Group
	)
	group.SetLimit(rotationsAtOnce)
	for _, name := range names {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(cmd.Context(), rotationTimeout)
			defer cancel()
			err := hub.RotateToken(ctx, name, admin)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case err == nil:
				say(cmd.OutOrStdout(), "%s: the hub has a new token, and the old ones are revoked.", name)
			case skipOthers && errors.Is(err, join.ErrNoToken):
				say(cmd.OutOrStdout(), "%s: skipped, as %s.", name, join.ErrNoToken)
			case len(names) == 1:
				return fmt.Errorf("cannot rotate the token of %s: %w", name, err)
			default:
				failed = append(failed, name)
				say(cmd.ErrOrStderr(), "%s: %s.", name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); len(failed) == 0 {
		return err
	}
	slices.Sort(failed)
	return fmt.Errorf("the rotation failed for %s; mend what is said above, and run it again for those", phrase.List(failed))
}
