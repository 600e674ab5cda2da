package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/join"
)

const drainPoll = 500 * time.Millisecond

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
		hub, err := hubFlags.membership(cmd.Context())
		if err != nil {
			return err
		}
		reader, err := newStatusReader(cmd.Context(), hubFlags)
		if err != nil {
			return err
		}
		if _, err := hub.Drain(cmd.Context(), args[0]); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		defer waitingFor(cmd, "the copies that leave %s to be healthy elsewhere", args[0])()
		return followDrain(ctx, cmd.OutOrStdout(), reader, args[0])
	}
	return cmd
}

// followDrain outlasts a restart of the hub.
func followDrain(ctx context.Context, out io.Writer, reader *statusReader, name string) error {
	var last drainReport
	var unread error
	for ctx.Err() == nil {
		began := time.Now()
		report, err := reader.drain(ctx, name)
		switch {
		case errors.Is(err, errDrainEnded), apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
			return err
		case err != nil && ctx.Err() == nil:
			unread = err
		case err == nil && len(report.moving) == 0:
			report.printEnd(out, name)
			return nil
		case err == nil:
			if len(report.moving) != len(last.moving) {
				say(out, "Waiting for %s to leave %s.", report.movingNames(), name)
			}
			last, unread = report, nil
		}
		// Listing every binding of a large hub must not keep it busy.
		select {
		case <-ctx.Done():
		case <-time.After(max(drainPoll, 2*time.Since(began))):
		}
	}
	printRemainders(out, "Still moving:", last.moving)
	printRemainders(out, "These stay:", last.staying)
	return fmt.Errorf("%s is not drained yet (%w); the hub goes on, so run atoll drain again to wait, or atoll uncordon to stop", name, cmp.Or(unread, ctx.Err()))
}

func (r *statusReader) drain(ctx context.Context, name string) (drainReport, error) {
	var c cluster.Cluster
	err := decodeResponse(ctx, r.get(cluster.GroupVersion, "clusters", "").Name(name), &c)
	if apierrors.IsNotFound(err) || err == nil && !join.Draining(&c) {
		return drainReport{}, fmt.Errorf("%s %w", name, errDrainEnded)
	}
	if err != nil {
		return drainReport{}, err
	}
	namespaced, err := listItems[binding.ResourceBinding](ctx, r.get(binding.GroupVersion, "resourcebindings", ""))
	if err != nil {
		return drainReport{}, err
	}
	clusterWide, err := listItems[binding.ResourceBinding](ctx, r.bindings(""))
	return reportDrain(name, slices.Concat(clusterWide, namespaced)), err
}
