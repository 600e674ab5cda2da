package federated

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/api/kubefed/scheduling"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/custody"
)

// Explain implements engine.Explainer.
func (s *Source) Explain(key object.Key, outcome *engine.Outcome) engine.Grounds {
	unknown := engine.Grounds{Summary: "has yet to be looked at"}
	if why := s.whyLeft(key); why != "" {
		return engine.Grounds{Summary: "is left as it is, because " + why}
	}
	// The notes are its own, since the engine may be at work on the real ones.
	t, m := &subject{notes: &notes{}, source: s}, s.watchOf(key.Kind)
	if t.config, _ = s.typeOf(key.Kind); m == nil || outcome == nil {
		return unknown
	}
	var err error
	if t.inCustody, err = custody.Get(m, key.Namespace, key.Name); err != nil || t.Object == nil || t.render() != nil {
		return unknown
	}
	a, err := t.account(outcome.Record)
	if err != nil {
		return unknown
	}
	if a.preference != nil {
		return engine.Grounds{Summary: "is divided by the ReplicaSchedulingPreference of its name", Cluster: a.reason}
	}
	return engine.Grounds{Summary: "is placed by its own spec.placement", Cluster: a.reason}
}

// account has what the reasons for an object's clusters follow from.
type account struct {
	*subject
	record     *binding.Record
	bounds     bounds
	preference *scheduling.ReplicaSchedulingPreference
	// own is the placement that counts. It selects some clusters, and the bounds allow some.
	own               api.Placement
	selected, allowed []string
}

func (t *subject) account(record *binding.Record) (a *account, err error) {
	a = &account{subject: t, record: record, own: t.content.spec.Placement}
	// With a record, the bounds come from the mirror alone.
	if a.bounds, err = t.bounds(context.Background(), record); err != nil {
		return nil, err
	}
	if _, a.preference, err = t.readPreference(); a.preference != nil {
		if a.own = everywhere; a.preference.Spec.IntersectWithClusterSelector {
			a.own = api.Placement{ClusterSelector: t.content.spec.Placement.ClusterSelector}
		}
	}
	// An invalid selector selects nothing, and the outcome says so.
	a.selected, _, _ = choose(a.own, t.source.fleet.Load())
	a.allowed, _, _ = choose(a.bounds.placement, t.source.fleet.Load())
	return a, err
}

func (a *account) reason(cluster string) engine.Reason {
	_, selected := slices.BinarySearch(a.selected, cluster)
	_, allowed := slices.BinarySearch(a.allowed, cluster)
	share, targeted := a.record.Target(cluster)
	r := placedBy(a.own, selected)
	switch {
	case a.preference == nil && a.record.Rules.Divided && targeted:
		return engine.Reason{Field: preferences.Kind, Detail: fmt.Sprintf("keeps its share of %d from a deleted preference", share.Replicas)}
	case !selected:
	case a.bounds.missing:
		r = engine.Reason{Field: api.NamespaceKind, Detail: "is allowed by none, as the namespace has none"}
	case !allowed:
		r = engine.Reason{Field: api.NamespaceKind, Detail: "is outside the placement of its namespace"}
	case a.preference != nil:
		return a.preferred(cluster, share.Replicas, targeted)
	case a.content.workload.Is:
		from := "the template"
		if _, overridden := a.content.counts[cluster]; overridden {
			from = "its overrides"
		}
		r.Detail += fmt.Sprintf("; its count of %d is from %s", share.Replicas, from)
	}
	if targeted && (!selected || !allowed) {
		r.Detail += ", but keeps what it had"
	}
	return r
}

func placedBy(p api.Placement, selected bool) engine.Reason {
	switch {
	case p.Clusters != nil && selected:
		return engine.Reason{Field: "clusters", Detail: "is listed"}
	case p.Clusters != nil:
		return engine.Reason{Field: "clusters", Detail: "is not listed"}
	case p.ClusterSelector == nil:
		return engine.Reason{Field: "placement", Detail: "is selected by neither clusters nor clusterSelector"}
	case selected:
		return engine.Reason{Field: "clusterSelector", Detail: "matches"}
	}
	return engine.Reason{Field: "clusterSelector", Detail: "does not match the labels " + metav1.FormatLabelSelector(p.ClusterSelector)}
}

func (a *account) preferred(cluster string, share int32, targeted bool) engine.Reason {
	entry, covered := entryFor(&a.preference.Spec, cluster)
	r := engine.Reason{Field: "weight", From: object.Ref{Resource: preferences, Namespace: a.Namespace, Name: a.Name}}
	switch {
	case !targeted:
		r.Field, r.Detail = preferences.Kind, "was not ready, or not selected, when the replicas were divided"
		return r
	case !covered:
		r.Field, r.Detail = "clusters", "gets no replica, as the preference has no entry for it"
		return r
	case entry.MaxReplicas != nil && int64(share) == *entry.MaxReplicas:
		r.Field = "maxReplicas"
	case entry.MinReplicas > 0 && int64(share) == entry.MinReplicas:
		r.Field = "minReplicas"
	}
	r.Detail = fmt.Sprintf("gets %d of %d replicas: its weight is %d", share, a.record.Replicas, entry.Weight)
	if !a.preference.Spec.Rebalance {
		r.Detail += ", and what runs stays without rebalance"
	}
	return r
}
