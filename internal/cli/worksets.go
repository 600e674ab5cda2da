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
	"atoll.dev/atoll/internal/phrase"
)

const workSetResource = "manifestworkreplicasets"

// A workSetReport shows a ManifestWorkReplicaSet, cluster by cluster and manifest by manifest.
type workSetReport struct {
	objectRef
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

func (r *statusReader) namesWorkSet(kind string) bool {
	mapping, err := r.flags.mapping(kind)
	return err == nil && mapping.Resource == ocm.SetVersion.WithResource(workSetResource)
}

func (r *statusReader) workSet(ctx context.Context, name string) (*workSetReport, error) {
	report := &workSetReport{objectRef: objectRef{Kind: "ManifestWorkReplicaSet", Namespace: r.namespace, Name: name}}
	var set workv1alpha1.ManifestWorkReplicaSet
	err := decodeResponse(ctx, r.get(ocm.SetVersion, workSetResource, r.namespace).Name(name), &set)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the hub has no %s; check the name, and give its namespace with -n", report.objectRef)
	} else if err != nil {
		return nil, err
	}
	report.Summary, report.Notes = set.Status.Summary, setNotes(&set)

	works, err := listItems[workv1.ManifestWork](ctx, r.get(ocm.SetVersion, workSetResource, r.namespace).Name(name).SubResource("works"))
	if apierrors.IsForbidden(err) {
		report.Notes = append(report.Notes, "To see each cluster, you need the verb get on "+workSetResource+"/works.")
		return report, nil
	}
	for i := range works {
		report.Clusters = append(report.Clusters, reportSetCluster(&works[i]))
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
	p.line(fmt.Sprintf("%s: %d of %d clusters have the latest revision", r, r.Summary.Updated, r.Summary.DesiredTotal))
	type row [6]string
	var rows []row
	clusters := map[row][]string{}
	add := func(cluster string, cells row) {
		if clusters[cells] == nil {
			rows = append(rows, cells)
		}
		clusters[cells] = append(clusters[cells], cluster)
	}
	for _, c := range r.Clusters {
		revision := "latest"
		if c.Behind {
			revision = "earlier"
		}
		for _, m := range c.Manifests {
			add(c.Name, row(append([]string{revision}, m.cells()...)))
		}
		if len(c.Manifests) == 0 {
			add(c.Name, row{"-", "-", "-", "-", "-", c.Message})
		}
	}
	if len(rows) > 0 {
		p.line()
		p.line(slices.Concat([]string{"CLUSTERS", "REVISION"}, manifestHeadings)...)
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(clusters[a][0], clusters[b][0]) })
	for _, cells := range rows {
		p.line(append([]string{phrase.List(clusters[cells])}, cells[:]...)...)
	}
	p.paragraph(r.Notes...)
}
