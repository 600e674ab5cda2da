package engine

import (
	"cmp"
	"maps"
	"slices"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/schedule"
)

// account decides once more, which changes nothing in a record that is at rest, for the sake of the verdicts.
func (s *situation) account(a *Account) []ClusterAccount {
	s.room.Free = func(cluster string) int32 {
		return s.fleet.peers[cluster].state.Capacity.Free(s.intent.Workload.Requirements)
	}
	clusters := map[string]*ClusterAccount{}
	for _, v := range s.decide().verdicts {
		clusters[v.Cluster] = &ClusterAccount{Reason: s.scheduled(v)}
	}
	for name := range s.fleet.peers {
		if clusters[name] == nil {
			clusters[name] = &ClusterAccount{Reason: s.unscheduled(name, a.Grounds)}
		}
	}
	for _, missed := range a.Outcome.Missed {
		if clusters[missed.Cluster] == nil {
			clusters[missed.Cluster] = &ClusterAccount{Reason: Reason{Field: "placement", Detail: "has not joined"}}
		}
	}
	for c := range a.Outcome.Asked() {
		if clusters[c.Cluster] != nil {
			clusters[c.Cluster].note(c, s)
		}
	}

	all := make([]ClusterAccount, 0, len(clusters))
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		c := clusters[name]
		share, targeted := s.last.Target(name)
		if c.Name, c.Chosen = name, s.last.Wants(name); c.Chosen && !targeted {
			c.Reason = Reason{Field: "propagateDeps", Detail: "has a workload that needs it"}
		}
		if targeted && (s.intent.Workload.Is || share.Replicas > 0) {
			c.Replicas = &share.Replicas
		}
		all = append(all, *c)
	}
	return all
}

func (s *situation) scheduled(v schedule.Verdict) Reason {
	rules := &s.last.Rules
	r := Reason{Field: v.Rule.Field(&rules.Placement, s.last.Affinity, s.intent.Workload.Is), Detail: v.Detail}
	if _, targeted := s.last.Target(v.Cluster); targeted && v.Rule != schedule.Chosen {
		r.Detail += ", but keeps what it had"
	}
	if v.Rule == schedule.Evicted && s.fleet.peers[v.Cluster].draining() {
		r.Field = "taints"
	}
	switch {
	case rules.Everywhere && v.Rule == schedule.Chosen:
		r.Field = "kind"
	case rules.Claim.Name != "":
		r.From = policyRef(rules.Claim.Namespace, rules.Claim.Name, "PropagationPolicy", "propagationpolicies")
	}
	return r
}

// unscheduled gives the reason for a cluster when the scheduler was not asked.
func (s *situation) unscheduled(cluster string, grounds Grounds) Reason {
	_, targeted := s.last.Target(cluster)
	switch {
	case s.intent.Deleted:
		return Reason{Field: "deletionTimestamp", Detail: "is to have no copy of this object"}
	case !s.fleet.stays(cluster):
		return s.scheduled(schedule.Verdict{Cluster: cluster, Rule: schedule.Terminating, Detail: "is being unjoined"})
	case s.intent.Frozen == "" && s.intent.Pin != nil && grounds.Cluster != nil:
		return grounds.Cluster(cluster)
	case s.intent.Frozen == "" && targeted:
		return Reason{Field: "status", Detail: "keeps its part, as work that is over or given out does not move"}
	case s.intent.Frozen == "":
		return Reason{Field: "status", Detail: "gets no part, as work that is over or given out does not move"}
	case targeted:
		return Reason{Field: "placement", Detail: "keeps what it had, as none is in force"}
	}
	return Reason{Field: "placement", Detail: "is not considered, as none is in force"}
}

// note takes in one of the cluster's copies. Of several objects, the first that waits speaks for all.
func (a *ClusterAccount) note(c *Copy, s *situation) {
	a.Holds, a.Overrides = true, overridesOf(c.Want.Manifest)
	if s.intent.Pin != nil && s.intent.Overrides != nil && !c.Want.Action.Removes() {
		a.OwnOverrides = s.intent.Overrides.Variant(s.fleet.cluster(c.Cluster)) != ""
	}
	waiting := cmp.Or(c.trouble(), c.Seen.Problem)
	switch {
	case waiting != "":
	case c.Phase == deliver.Unknown:
		waiting = "the member has yet to be looked at"
	case c.Want.Action.Removes():
		waiting = "the removal " + atoll.UnderWay
	case c.Phase == deliver.Working:
		waiting = "the delivery " + atoll.UnderWay
	case !c.Healthy():
		waiting = "the copy is not healthy yet"
	}
	if waiting != "" && s.intent.Pin != nil && len(s.intent.Handling) > 1 {
		waiting = c.Want.Key().String() + ": " + waiting
	}
	a.Waiting = cmp.Or(a.Waiting, waiting)
}

// overridesOf returns the policies that shaped a manifest, which may be nil, in order.
func overridesOf(m *render.Manifest) (policies []object.Ref) {
	if m == nil {
		return nil
	}
	for _, applied := range m.Applied {
		policies = append(policies, policyRef(applied.Namespace, applied.Policy, "OverridePolicy", "overridepolicies"))
	}
	return slices.Compact(policies)
}

// policyRef locates a policy of a namespaced kind or, with no namespace, of its cluster-wide twin.
func policyRef(namespace, name, kind, plural string) object.Ref {
	if namespace == "" {
		kind, plural = "Cluster"+kind, "cluster"+plural
	}
	resource := object.Resource{Group: policy.GroupVersion.Group, Version: policy.GroupVersion.Version, Kind: kind, Plural: plural}
	return object.Ref{Resource: resource, Namespace: namespace, Name: name}
}
