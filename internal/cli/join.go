package cli

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/duration"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/join"
)

const joinTimeout = 30 * time.Second

func newJoin() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "join NAME --member-kubeconfig FILE",
		Short: "Add a cluster to the fleet",
		Long: `Add a cluster to the fleet, and wait until the hub finds it Ready.

The hub gets a ServiceAccount of its own on the member; your credential is not stored.
Join again to repair its token or to change its labels, role or endpoint.

With --mode pull the hub gets no credential: an agent is installed in the member, and dials out.`,
		Example: "  atoll join paris --member-kubeconfig paris.yaml --label region=eu\n" +
			"  atoll join shop --member-kubeconfig shop.yaml --mode pull --image registry.example/atoll --hub https://hub.example:7443",
		Args: oneMember,
	}
	var req join.Installation
	hubFlags := addHubFlags(cmd)
	memberFlags := addMemberFlags(cmd, "the kubeconfig of an administrator of the member")
	addLabelFlag(cmd, &req.Labels)
	cmd.Flags().StringVar(&req.Role, "role", "", "the member's ClusterRole to give the hub (default: the one it has, or "+join.AdminRole+")")
	cmd.Flags().StringVar(&req.Endpoint, "endpoint", "", "the `URL` at which the hub reaches the member (default: the kubeconfig's server)")
	mode := cmd.Flags().String("mode", "push", "push, for the hub to call the member, or pull, for an agent there to call the hub")
	_ = cmd.RegisterFlagCompletionFunc("mode", cobra.FixedCompletions([]string{"push", "pull"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().StringVar(&req.Image, "image", "", "in pull mode, the container image of Atoll that the agent runs")
	cmd.Flags().StringVar(&req.Hub, "hub", "", "in pull mode, "+hubUsage)
	cmd.Flags().StringVar(&req.StorageClass, "storage-class", "", "in pull mode, keep the agent's state on a volume of this class, where it outlasts a Pod")
	dryRun := cmd.Flags().Bool("dry-run", false, "in pull mode, print the agent's manifests and change nothing")
	timeout := cmd.Flags().Duration("timeout", 0, "how long to wait for the member to be Ready (default 30s, or 3m in pull mode)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		req.Name = args[0]
		pull, err := checkMode(cmd, *mode, req.Image)
		if err == nil && !*dryRun {
			req.Member, err = memberFlags.config()
		}
		if err != nil {
			return err
		}
		hub, err := hubFlags.membership(cmd.Context())
		switch {
		case err != nil:
			return err
		case *dryRun:
			warnOfLoopback(cmd.ErrOrStderr(), cmp.Or(req.Hub, hub.URL()))
			return printManifests(cmd.Context(), cmd.OutOrStdout(), hub, req)
		case pull:
			return joinByPull(cmd, hub, req, cmp.Or(*timeout, installTimeout))
		}
		return joinByPush(cmd, hub, req.Request, cmp.Or(*timeout, joinTimeout))
	}
	return cmd
}

func joinByPush(cmd *cobra.Command, hub *join.Hub, req join.Request, timeout time.Duration) error {
	done := waitingFor(cmd, "%s to give the hub an account", req.Name)
	grant, err := hub.Join(cmd.Context(), req)
	if done(); err != nil {
		return err
	}
	printGrant(cmd.OutOrStdout(), req.Name, grant)
	if req.Member.Insecure {
		say(cmd.OutOrStdout(), "The hub does not check the member's certificate, because its kubeconfig does not.")
	}
	return awaitReady(cmd, hub, req.Name, timeout)
}

func awaitReady(cmd *cobra.Command, hub *join.Hub, name string, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
	defer cancel()
	done := waitingFor(cmd, "%s to be Ready", name)
	c, err := hub.AwaitReady(ctx, name)
	if done(); err != nil {
		return err
	}
	say(cmd.OutOrStdout(), "%s is Ready: Kubernetes %s %s.", c.Name, c.Status.KubernetesVersion, join.Whereabouts(c))
	if works := meta.FindStatusCondition(c.Status.Conditions, atoll.TakesWorksCondition); works != nil {
		say(cmd.OutOrStdout(), "Note: %s.", works.Message)
	}
	return nil
}

func printGrant(w io.Writer, name string, g *join.Grant) {
	say(w, "On %s the hub acts as ServiceAccount %s, with these rights:", name, g.Account)
	if g.Role == join.AdminRole {
		say(w, "  ClusterRole %s, which allows everything (--role grants less)", g.Role)
	} else {
		say(w, "  ClusterRole %s, in every namespace", g.Role)
	}
	for _, rule := range g.Rules {
		what := strings.Join(slices.Concat(rule.Resources, rule.NonResourceURLs), ", ")
		if len(rule.ResourceNames) > 0 {
			what += " named " + strings.Join(rule.ResourceNames, " or ")
		}
		say(w, "  %s: %s", strings.Join(rule.Verbs, ", "), what)
	}
	if g.Life > 0 {
		say(w, "The member limits a token to %s. The hub renews it; after more than %s without the hub, join again.",
			duration.HumanDuration(g.Life), duration.HumanDuration(g.Life/4*3))
	}
}
