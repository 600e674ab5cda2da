package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/phrase"
)

const (
	rolloutPoll = 250 * time.Millisecond
	// rolloutSettling is how long an edit that was just made may take to show as a rollout.
	rolloutSettling = 500 * time.Millisecond
)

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
		Args: cobra.MaximumNArgs(2),
	}
	hub, format := addHubFlags(cmd), addOutputFlag(cmd)
	waits := cmd.Flags().BoolP("wait", "w", false, "wait until the rollout is complete, halted or undone")
	timeout := cmd.Flags().Duration("timeout", 0, "give up waiting after this long (default never)")
	cmd.ValidArgsFunction = hub.completeObject
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		switch {
		case *timeout < 0 || *timeout > 0 && !*waits:
			return errors.New("--timeout takes a time above zero, and goes with --wait")
		case len(args) == 0 && *waits:
			return errors.New("--wait is for one rollout; name it as KIND/NAME")
		case len(args) == 0:
			list, err := listRollouts(ctx, hub)
			if err != nil {
				return err
			}
			return printReport(cmd.OutOrStdout(), list, string(*format))
		}
		s, err := findStaged(ctx, hub, strings.Join(args, "/"))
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
		return cmp.Or(printReport(cmd.OutOrStdout(), (*rolloutReport)(found), string(*format)), err)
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
	if written, err := s.objects.Get(ctx, s.source.Name, metav1.GetOptions{}); err == nil {
		generation = written.Generation
	}
	for {
		settled := time.Since(began) > rolloutSettling
		found, err := s.rollout(ctx)
		switch {
		case err == nil:
			last = found
			if over, err := rolloutEnd(&found.Status); over && settled && found.Status.ObservedGeneration >= generation {
				return found, err
			}
			if news := progressOf(&found.Status); news != said && !found.Status.Phase.GivenUp() && found.Status.Phase != v1alpha1.RolloutComplete {
				say(cmd.ErrOrStderr(), "%s", news)
				said = news
			}
		case ctx.Err() == nil && !hubIsRestarting(err) && (settled || !errors.Is(err, errNotStaged)):
			return nil, err
		}
		select {
		case <-ctx.Done():
			return last, fmt.Errorf("gave up waiting for the rollout of %s, which goes on without this command", s.name)
		case <-time.After(rolloutPoll):
		}
	}
}

func rolloutEnd(status *v1alpha1.RolloutStatus) (over bool, failure error) {
	if status.Phase.GivenUp() {
		return true, errors.New(status.Message)
	}
	return status.Phase == v1alpha1.RolloutComplete, nil
}

func progressOf(status *v1alpha1.RolloutStatus) string {
	return fmt.Sprintf("%d of %d clusters updated: %s", status.Updated, status.Total, status.Message)
}

func hubIsRestarting(err error) bool {
	return utilnet.IsConnectionRefused(err) || utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err)
}

// rolloutReport is one rollout, with the clusters that stand alike on one line.
type rolloutReport v1alpha1.Rollout

func (r *rolloutReport) write(p *page) {
	status := &r.Status
	p.line("Object:", namedRef(r.Source).String())
	if status.Policy != "" {
		p.line("Policy:", status.Policy)
	}
	p.line("Phase:", string(status.Phase))
	if p.line("Revision:", status.Revision); status.GoodRevision != status.Revision {
		p.line("Last good:", status.GoodRevision)
	}
	if len(status.Stages) > 0 {
		p.line()
		p.line("STAGE", "PHASE", "CLUSTERS", "STATE", "REVISION", "DETAIL")
	}
	for i := range status.Stages {
		writeRolloutStage(p, &status.Stages[i])
	}
	if status.Message != "" {
		p.paragraph(strings.ToUpper(status.Message[:1]) + status.Message[1:] + ".")
	}
}

func writeRolloutStage(p *page, stage *v1alpha1.RolloutStageStatus) {
	var states []v1alpha1.RolloutClusterStatus
	clusters := map[v1alpha1.RolloutClusterStatus][]string{}
	for _, c := range stage.Clusters {
		state := c
		if state.Name = ""; clusters[state] == nil {
			states = append(states, state)
		}
		clusters[state] = append(clusters[state], c.Name)
	}
	name, phase := stage.Name, string(stage.Phase)
	if len(states) == 0 {
		p.line(name, "-", "none", "", "", "")
	}
	for _, state := range states {
		p.line(name, phase, phrase.List(clusters[state]), string(state.Phase), cmp.Or(state.Revision, "-"), state.Message)
		name, phase = "", ""
	}
}

type rolloutList struct {
	Items []v1alpha1.Rollout `json:"items"`
}

// readRollouts falls back to the context's namespace for a caller who may not list all.
func readRollouts(ctx context.Context, client *hubclient.Client, namespace string, narrowed bool) ([]v1alpha1.Rollout, error) {
	if !narrowed {
		if all, err := client.Rollouts(ctx, ""); !apierrors.IsForbidden(err) {
			return all, err
		}
	}
	return client.Rollouts(ctx, namespace)
}

func listRollouts(ctx context.Context, hub *hubFlags) (*rolloutList, error) {
	client, err := hub.client(ctx)
	if err != nil {
		return nil, err
	}
	namespace, narrowed, err := hub.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	found, err := readRollouts(ctx, client, namespace, narrowed)
	return &rolloutList{Items: append([]v1alpha1.Rollout{}, found...)}, err
}

func (l *rolloutList) write(p *page) {
	if len(l.Items) == 0 {
		p.line("Nothing is rolled out in stages; a RolloutPolicy selects what should be.")
		return
	}
	p.line("OBJECT", "PHASE", "STAGE", "UPDATED", "REVISION")
	for i := range l.Items {
		status := &l.Items[i].Status
		p.line(namedRef(l.Items[i].Source).String(), string(status.Phase), cmp.Or(status.Stage, "-"), fmt.Sprintf("%d/%d", status.Updated, status.Total), status.Revision)
	}
}
