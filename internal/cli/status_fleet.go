package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
)

// A fleetReport shows each cluster, and the objects that are stuck.
type fleetReport struct {
	Clusters []clusterReport `json:"clusters"`
	Stuck    []stuckObject   `json:"stuck"`
	Notes    []string        `json:"notes,omitempty"`
	waitingReport
}

type clusterReport struct {
	Name string `json:"name"`
	// Ready is empty for a cluster that the caller knows only from the copies in it.
	Ready         metav1.ConditionStatus `json:"ready,omitempty"`
	Message       string                 `json:"message,omitempty"`
	Cordoned      bool                   `json:"cordoned,omitempty"`
	Draining      bool                   `json:"draining,omitempty"`
	Unjoining     bool                   `json:"unjoining,omitempty"`
	Version       string                 `json:"version,omitempty"`
	ReadyNodes    *tally                 `json:"readyNodes,omitempty"`
	AppliedCopies tally                  `json:"appliedCopies"`
}

type stuckObject struct {
	object.Key
	Message string `json:"message"`

	onlyPaused bool
}

// readFleet shows what the caller may see, and notes what it leaves out.
func readFleet(ctx context.Context, hub *connection) (*fleetReport, error) {
	var (
		clusters                  []hubclient.Cluster
		summaries                 []v1alpha1.PlacementSummary
		waiting                   waitingReport
		clustersNote, objectsNote string
	)
	reads, ctx := errgroup.WithContext(ctx)
	reads.Go(func() (err error) {
		if clusters, err = hub.Clusters(ctx); apierrors.IsForbidden(err) {
			clustersNote, err = "You may not list Clusters, so only the copies in them are shown.", nil
		} else if len(clusters) == 0 {
			clustersNote = "No cluster has joined; add one with atoll join."
		}
		return err
	})
	reads.Go(func() (err error) {
		if !hub.narrowed {
			if summaries, err = hub.AllSummaries(ctx); !apierrors.IsForbidden(err) {
				return err
			}
			objectsNote = fmt.Sprintf("You may not list all placement summaries, so only namespace %s is shown; choose another with -n.", hub.namespace)
		}
		summaries, err = hub.Summaries(ctx, hub.namespace)
		return err
	})
	reads.Go(func() (err error) {
		waiting, err = readWaiting(ctx, hub)
		return err
	})
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	r := reportFleet(clusters, summaries)
	r.waitingReport, r.Notes = waiting, slices.DeleteFunc([]string{clustersNote, objectsNote}, func(note string) bool { return note == "" })
	return r, nil
}

func reportFleet(clusters []hubclient.Cluster, summaries []v1alpha1.PlacementSummary) *fleetReport {
	r := &fleetReport{Clusters: []clusterReport{}, Stuck: []stuckObject{}}
	rows := map[string]*clusterReport{}
	for i := range clusters {
		rows[clusters[i].Name] = reportCluster(&clusters[i])
	}
	for i := range summaries {
		s := &summaries[i].Summary
		if why := whyStuck(s); why != "" {
			r.Stuck = append(r.Stuck, stuckObject{object.Key(s.Source), why, onlyPaused(s)})
		}
		for _, group := range s.Copies {
			for _, name := range group.Clusters {
				if rows[name] == nil {
					rows[name] = &clusterReport{Name: name}
				}
				copies := &rows[name].AppliedCopies
				if copies.Total++; group.Applied {
					copies.Count++
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		r.Clusters = append(r.Clusters, *rows[name])
	}
	return r
}

// whyStuck is empty for an object that is everywhere it should be, or that is on its way there.
func whyStuck(s *v1alpha1.Summary) string {
	if s.Applied {
		return ""
	}
	return s.Problem
}

func onlyPaused(s *v1alpha1.Summary) bool {
	reasons := map[v1alpha1.CopyReason]bool{}
	for _, group := range s.Copies {
		if !group.Applied && group.Reason != v1alpha1.ReasonUnderWay && group.Reason != v1alpha1.ReasonBehind {
			reasons[group.Reason] = true
		}
	}
	return s.State != v1alpha1.CopyStuck && len(reasons) == 1 && reasons[v1alpha1.ReasonPaused]
}

func reportCluster(c *hubclient.Cluster) *clusterReport {
	ready, why := c.Readiness()
	r := &clusterReport{
		Name: c.Name, Ready: cmp.Or(ready, metav1.ConditionUnknown), Message: why,
		Version: c.Status.KubernetesVersion, Cordoned: c.Cordoned(), Draining: c.Draining(), Unjoining: c.DeletionTimestamp != nil,
	}
	if nodes := c.Status.NodeSummary; nodes != nil && ready == metav1.ConditionTrue {
		r.ReadyNodes = &tally{Count: nodes.ReadyNum, Total: nodes.TotalNum}
	}
	return r
}

func (r *fleetReport) write(p *page) {
	p.line("CLUSTER", "STATUS", "VERSION", "NODES", "COPIES", "MESSAGE")
	for _, c := range r.Clusters {
		p.line(c.Name, c.status(), cmp.Or(c.Version, "-"), c.ReadyNodes.String(), c.AppliedCopies.String(), c.Message)
	}
	// The pause and the rollouts have tables of their own.
	told := map[object.Key]string{}
	for i := range r.Rollouts {
		told[object.Key(r.Rollouts[i].Source)] = r.Rollouts[i].Status.Message
	}
	pauseTold := r.Recovery != nil && r.Recovery.Resumption != nil
	var stuck [][]string
	for _, o := range r.Stuck {
		if told[o.Key] != o.Message && (!pauseTold || !o.onlyPaused) {
			stuck = append(stuck, []string{o.String(), o.Message})
		}
	}
	if writeSome(p, firstRows(stuck), len(stuck), "STUCK", "MESSAGE"); len(r.Stuck) == 0 {
		p.paragraph("Nothing is stuck.")
	}
	r.waitingReport.write(p)
	p.paragraph(r.Notes...)
}

// status reads as a node's does in kubectl.
func (c *clusterReport) status() string {
	status := map[metav1.ConditionStatus]string{
		metav1.ConditionTrue: "Ready", metav1.ConditionFalse: "NotReady", metav1.ConditionUnknown: "Unknown",
	}[c.Ready]
	if c.Cordoned {
		status += ",Cordoned"
	}
	if c.Draining {
		status += ",Draining"
	}
	if c.Unjoining {
		status += ",Unjoining"
	}
	return cmp.Or(status, "-")
}
