package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/join"
)

var errDrainEnded = errors.New("was uncordoned or removed before it was drained; run atoll drain again if that was a mistake")

func newDrain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drain NAME",
		Short: "Move everything that can move off a member",
		Long: `Move everything that can move off a member, and keep new copies off it until atoll uncordon.

Each copy keeps running until its replacement is healthy. One that has nowhere to go stays,
as does a workload with volume claims whose policy has no failover. The command lists what stays.
The hub goes on draining if the command is interrupted or times out.`,
		Example: "  atoll drain paris\n  atoll drain paris --timeout 1h",
		Args:    oneMember,
	}
	hubFlags := addHubFlags(cmd)
	cmd.ValidArgsFunction = hubFlags.completeMember
	timeout := cmd.Flags().Duration("timeout", 10*time.Minute, "how long to wait for the copies to leave")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		hub, err := hubFlags.connect(cmd.Context())
		if err != nil {
			return err
		}
		members, err := join.NewHub(hub.config)
		if err != nil {
			return err
		}
		if _, err := members.Drain(cmd.Context(), args[0]); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		defer waitingFor(cmd, "the copies that leave %s to be healthy elsewhere", args[0])()
		return followDrain(ctx, cmd.OutOrStdout(), hub, args[0])
	}
	return cmd
}

// followDrain outlasts a restart of the hub.
func followDrain(ctx context.Context, out io.Writer, hub *connection, name string) error {
	var last drainReport
	var unread error
	err := hubclient.Poll(ctx, func() (bool, error) {
		report, err := readDrain(ctx, hub, name)
		switch {
		case errors.Is(err, errDrainEnded), apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
			return false, err
		case err != nil && ctx.Err() == nil:
			unread = err
		case err == nil:
			if len(report.moving) > 0 && len(report.moving) != len(last.moving) {
				say(out, "Waiting for %s to leave %s.", report.movingNames(), name)
			}
			last, unread = report, nil
		}
		return err == nil && len(report.moving) == 0, nil
	})
	switch {
	case err == nil:
		say(out, "%s is drained, and takes no new copies until atoll uncordon.", name)
	case ctx.Err() == nil:
		return err
	default:
		err = fmt.Errorf("%s is not drained yet (%w); the hub goes on, so run atoll drain again to wait, or atoll uncordon to stop", name, cmp.Or(unread, err))
	}
	printRemainders(out, "Still moving:", last.moving)
	printRemainders(out, "These stay:", last.staying)
	return err
}

func readDrain(ctx context.Context, hub *connection, name string) (drainReport, error) {
	c, err := hub.Cluster(ctx, name)
	if apierrors.IsNotFound(err) || err == nil && !join.Draining(c) {
		return drainReport{}, fmt.Errorf("%s %w", name, errDrainEnded)
	}
	if err != nil {
		return drainReport{}, err
	}
	summaries, err := hub.AllSummaries(ctx)
	return reportDrain(name, summaries), err
}
