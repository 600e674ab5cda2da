package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	workv1 "open-cluster-management.io/api/work/v1"
	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

var workSets = ocm.SetVersion.WithResource("manifestworkreplicasets")

// A workSetReport shows a ManifestWorkReplicaSet, cluster by cluster and manifest by manifest.
type workSetReport struct {
	object.Key
	Summary  workv1alpha1.ManifestWorkReplicaSetSummary `json:"summary"`
	Clusters []setClusterReport                         `json:"clusters,omitempty"`
	Notes    []string                                   `json:"notes,omitempty"`
}

type setClusterReport struct {
	Name      string `json:"name"`
	Placement string `json:"placement,omitempty"`
	// Behind says that a rollout keeps the cluster at an earlier revision.
	Behind    bool             `json:"behind,omitempty"`
	Manifests []manifestReport `json:"manifests,omitempty"`
	// Message is about a cluster that is not chosen.
	Message string `json:"message,omitempty"`
}

func readWorkSet(ctx context.Context, hub *connection, key object.Key) (*workSetReport, error) {
	report := &workSetReport{Key: key}
	var set workv1alpha1.ManifestWorkReplicaSet
	err := hub.Read(ctx, &set, workSets, key.Namespace, key.Name)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the hub has no %s; check the name, and give its namespace with -n", report.Key)
	} else if err != nil {
		return nil, err
	}
	report.Summary, report.Notes = set.Status.Summary, setNotes(&set)

	var shown workv1.ManifestWorkList
	err = hub.Read(ctx, &shown, workSets, key.Namespace, key.Name, "works")
	if apierrors.IsForbidden(err) {
		report.Notes = append(report.Notes, "To see each cluster, you need the verb get on "+workSets.Resource+"/works.")
		return report, nil
	}
	for i := range shown.Items {
		report.Clusters = append(report.Clusters, reportSetCluster(&shown.Items[i]))
	}
	return report, err
}

func setNotes(set *workv1alpha1.ManifestWorkReplicaSet) (notes []string) {
	conditions := set.Status.Conditions
	switch deleting := meta.FindStatusCondition(conditions, workv1.WorkDeleting); {
	case deleting != nil:
		return []string{"It is being deleted. " + deleting.Message}
	case set.DeletionTimestamp != nil:
		return []string{"It is being deleted."}
	case len(conditions) == 0 || conditions[0].ObservedGeneration != set.Generation:
		return []string{"The clusters have yet to report on the latest edit."}
	}
	for _, c := range conditions {
		notes = append(notes, fmt.Sprintf("%s is %s: %s.", c.Type, c.Status, c.Message))
	}
	return notes
}

func reportSetCluster(work *workv1.ManifestWork) setClusterReport {
	c := setClusterReport{Name: work.Namespace, Placement: work.Labels[workv1alpha1.ManifestWorkReplicaSetPlacementNameLabelKey]}
	for _, m := range work.Status.ResourceStatus.Manifests {
		c.Manifests = append(c.Manifests, reportManifest(&m))
	}
	if conditions := work.Status.Conditions; len(conditions) > 0 && len(c.Manifests) == 0 {
		c.Message = conditions[0].Message
	} else if len(conditions) > 0 {
		c.Behind = conditions[0].ObservedGeneration != work.Generation
	}
	return c
}

// write gives one line to all the clusters on which an object is alike.
func (r *workSetReport) write(p *page) {
	p.linef("%s: %d of %d clusters have the latest revision", r, r.Summary.Updated, r.Summary.DesiredTotal)
	type row [6]string
	var groups alike[row]
	for _, c := range r.Clusters {
		revision := "latest"
		if c.Behind {
			revision = "earlier"
		}
		for _, m := range c.Manifests {
			groups.add(c.Name, row(append([]string{revision}, m.cells()...)))
		}
		if len(c.Manifests) == 0 {
			groups.add(c.Name, row{"-", "-", "-", "-", "-", c.Message})
		}
	}
	slices.SortStableFunc(groups.rows, func(a, b row) int { return cmp.Compare(groups.clusters[a][0], groups.clusters[b][0]) })
	var rows [][]string
	for _, cells := range groups.rows {
		rows = append(rows, append([]string{phrase.List(groups.clusters[cells])}, cells[:]...))
	}
	p.table(rows, slices.Concat([]string{"CLUSTERS", "REVISION"}, manifestHeadings)...)
	p.paragraph(r.Notes...)
}
