package federated

import (
	"context"
	"slices"
	"strings"
	"time"

	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/api/kubefed/scheduling"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/schedule"
)

// reportPatience is how long a division waits for a member to report.
const reportPatience = 30 * time.Second

// division is one weighing of where an object's replicas belong.
type division struct {
	*subject
	// last is empty for an object that has no record of its own.
	last   *binding.Record
	bounds bounds
	fleet  *fleet
	now    time.Time
}

// allot returns the object's clusters, and their replicas.
func (t *subject) allot(ctx context.Context, last *binding.Record, b bounds) (allotment, error) {
	preference, err := t.preference(ctx, last == nil && t.content.spec.RetainReplicas)
	if err != nil {
		return allotment{}, err
	}
	if last == nil {
		last = &binding.Record{}
	}
	d := &division{subject: t, last: last, bounds: b, fleet: t.source.fleet.Load(), now: time.Now()}
	if preference != nil {
		t.divided = d.now
		return d.preferred(preference), nil
	}
	t.unheardSince = time.Time{}
	if layout, _ := d.revision(); d.wasDivided() && last.Source.UID == t.UID && layout == t.content.layout() {
		a := d.standing()
		a.message = phrase.Join("; ", a.message, "it keeps the shares of a deleted preference until its placement or its replicas are edited")
		return a, nil
	}
	return d.own(), nil
}

func (d *division) wasDivided() bool {
	return d.last.Rules.Divided && len(d.last.Targets) > 0
}

// revision returns digests of the object's layout, and of all else that the last shares followed from.
func (d *division) revision() (layout, inputs string) {
	layout, inputs, _ = strings.Cut(d.last.Source.Revision, "/")
	return layout, inputs
}

// own goes by the object's spec.
func (d *division) own() allotment {
	v := place(d.content.spec.Placement, d.bounds, d.fleet)
	if v.keep {
		return d.unchanged(v)
	}
	return allot(v, d.content.replicas)
}

// unchanged is for a verdict that keeps the last decision, and so its shares.
func (d *division) unchanged(v verdict) allotment {
	return allotment{verdict: v, divided: d.last.Rules.Divided, total: d.last.Replicas, revision: d.last.Source.Revision}
}

// standing is the last division, as far as the namespace still allows it.
func (d *division) standing() allotment {
	var same api.Placement
	for _, target := range d.last.Targets {
		same.Clusters = append(same.Clusters, api.ClusterReference{Name: target.Name})
	}
	a := d.unchanged(place(same, d.bounds, d.fleet))
	a.targets = allot(a.verdict, func(cluster string) int32 {
		share, _ := d.last.Target(cluster)
		return share.Replicas
	}).targets
	return a
}

// preferred goes by a preference, and notes what its status is to say.
func (d *division) preferred(p *scheduling.ReplicaSchedulingPreference) allotment {
	v := place(everywhere, d.bounds, d.fleet)
	if p.Spec.IntersectWithClusterSelector {
		v = placeBySelectors(d.content.spec.Placement, d.bounds, d.fleet)
	}
	covers := func(cluster string) bool { _, found := entryFor(&p.Spec, cluster); return found }
	if len(v.clusters) > 0 && !slices.ContainsFunc(v.clusters, covers) {
		v = keeping(reasonNoCluster, "its preference names no joined cluster that it may use")
	}
	if len(v.clusters) == 0 {
		return d.withoutClusters(p, v)
	}

	candidates, unheard := d.survey(v.clusters)
	if d.awaits(unheard) {
		if d.wasDivided() {
			return d.standing()
		}
		return d.unchanged(keeping(engine.ReasonWaiting, "its preference waits for a report from "+phrase.List(unheard)))
	}
	if !slices.ContainsFunc(candidates, func(c candidate) bool { return covers(c.name) && d.fleet.member(c.name).Conn != nil }) {
		v = keeping(reasonNoCluster, "none of the clusters that its preference can use is ready")
		d.ruling = rule(p, v.reason, v.message)
		return d.unchanged(v)
	}

	a := allotment{divided: true, total: *p.Spec.TotalReplicas}
	inputs := inputsOf(p, candidates)
	// Without rebalance the shares follow from what runs, and replicas that are merely starting must not move them.
	if _, before := d.revision(); inputs == before && !p.Spec.Rebalance &&
		slices.EqualFunc(d.last.Targets, candidates, func(t schedule.Target, c candidate) bool { return t.Name == c.name }) {
		a.targets = d.last.Targets
	} else {
		a.targets = plan(&p.Spec, d.Namespace+"/"+d.Name, candidates)
	}
	a.revision, d.ruling = d.content.layout()+"/"+inputs, judge(p, a.targets, candidates, v.clusters)
	return a
}

// withoutClusters is for a preference that can use no cluster.
func (d *division) withoutClusters(p *scheduling.ReplicaSchedulingPreference, v verdict) allotment {
	d.unheardSince, d.ruling = time.Time{}, rule(p, v.reason, v.message)
	switch {
	case !v.keep:
		return allotment{verdict: v}
	case d.wasDivided() || v.reason != reasonNoCluster:
		return d.unchanged(v)
	}
	// As in KubeFed, a preference that has never had a candidate changes nothing.
	a := d.own()
	a.message = phrase.Join("; ", a.message, "its preference can use no cluster, and its status says why")
	return a
}

// awaits reports whether nothing may move yet, for lack of news from some members.
func (d *division) awaits(unheard []string) bool {
	if len(unheard) == 0 {
		d.unheardSince = time.Time{}
		return false
	}
	if d.unheardSince.IsZero() {
		d.unheardSince = d.now
	}
	return d.now.Sub(d.unheardSince) < reportPatience
}

func inputsOf(p *scheduling.ReplicaSchedulingPreference, candidates []candidate) string {
	capacities := map[string]int64{}
	for _, c := range candidates {
		capacities[c.name] = c.capacity
	}
	return digest(p.Spec, capacities)
}
