// Package doctor examines a hub and its members, and says what to do about each thing that is wrong.
// It only reads, and asks members about its own rights.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/version"
	"atoll.dev/atoll/internal/vitals"
)

const (
	membersAtOnce = 64
	// memberTimeout bounds the calls to one member, and checkupTimeout those to all, within the time that a request may take.
	memberTimeout  = 10 * time.Second
	checkupTimeout = 45 * time.Second
)

// Examine checks the leader's replica, and every member.
func Examine(ctx context.Context, r vitals.Replica) *v1alpha1.Checkup {
	ctx, cancel := context.WithTimeout(ctx, checkupTimeout)
	defer cancel()
	outcomes := r.Engine.Outcomes()
	loads, charts := loadsOf(outcomes), make([]chart, len(r.Members))
	var examining errgroup.Group
	examining.SetLimit(membersAtOnce)
	var hub chart
	hub.examineHub(ctx, r, outcomes)
	for i, state := range r.Members {
		name := state.Cluster.Name
		examining.Go(func() error {
			charts[i].cluster = name
			charts[i].examineMember(ctx, state, r.Engine.Deliverer(name), cmp.Or(loads[name], &load{}))
			return nil
		})
	}
	_ = examining.Wait() // None fails.

	findings := append([]v1alpha1.Finding{}, hub.findings...)
	for _, c := range charts {
		findings = append(findings, c.findings...)
	}
	return &v1alpha1.Checkup{
		ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.HubName}, Version: version.Get(), Time: metav1.Now(),
		Members: int32(len(r.Members)), Findings: findings, //nolint:gosec // Each is in memory.
	}
}

// chart collects the findings about the hub, or about one member.
type chart struct {
	cluster  string
	findings []v1alpha1.Finding
}

const fault, warning = true, false

func (c *chart) note(isFault bool, check, advice, format string, args ...any) {
	c.findings = append(c.findings, v1alpha1.Finding{Fault: isFault, Check: check, Cluster: c.cluster, Message: fmt.Sprintf(format, args...), Advice: advice})
}

func day(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }
