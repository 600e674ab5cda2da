package policy

import (
	"context"
	"fmt"

	"k8s.io/utils/ptr"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/source/custody"
)

func (p *policy) rules() binding.Rules {
	rules := binding.Rules{
		Claim:     p.Claim,
		Placement: p.spec.Placement,
		Adopt:     p.spec.ConflictResolution == api.ConflictOverwrite,
		Preserve:  ptr.Deref(p.spec.PreserveResourcesOnDeletion, false),
		Failover:  p.spec.Failover, PropagateDeps: ptr.Deref(p.spec.PropagateDeps, false),
	}
	if suspension := p.spec.Suspension; suspension != nil {
		rules.SuspendAll = ptr.Deref(suspension.Dispatching, false)
		if on := suspension.DispatchingOnClusters; on != nil && len(on.ClusterNames) > 0 {
			rules.Suspend = on.ClusterNames
		}
	}
	return rules
}

// completeRules completes a policy's rules with what depends on the template, or says what they wait for.
func (t *template) completeRules(rules *binding.Rules, spec *api.PropagationSpec) (waiting string) {
	if groups := rules.Placement.WorkloadAffinity; groups != nil && t.Namespace != "" {
		rules.Near, rules.Apart = t.group(groups.Affinity), t.group(groups.AntiAffinity)
	}
	if spec.SchedulePriority == nil {
		return ""
	}
	name := spec.SchedulePriority.PriorityClassName
	var class struct {
		Value int32 `json:"value"`
	}
	stored := t.source.follow(t.Ref.Key(), object.Key{Group: "scheduling.k8s.io", Kind: "PriorityClass", Name: name})
	if stored == nil || object.Unmarshal(stored.JSON, &class) != nil {
		return "waiting for PriorityClass " + name + " on the hub"
	}
	rules.Priority = class.Value
	return ""
}

func (t *template) awaitedOverrides(p *policy) (waiting string) {
	if missing := t.source.overrides.missing(p.Claim, p.spec.DependentOverrides); len(missing) > 0 {
		return "waiting for override policy " + phrase.List(missing)
	}
	return ""
}

func (t *template) group(term *api.WorkloadAffinityTerm) string {
	if term == nil {
		return ""
	}
	if value, labelled := t.Labels[term.GroupByLabelKey]; labelled {
		return term.GroupByLabelKey + "=" + value
	}
	return ""
}

// lastRules returns a record's rules with the last word of the template's policy on
// preserving and suspending. That is read from the store, because a user may edit the
// policy and delete the template in the very next request. In doubt, copies are preserved.
func (t *template) lastRules(ctx context.Context, last *binding.Record) (binding.Rules, error) {
	rules, claim := last.Rules, marksOf(t.Object).claim
	p, err := t.source.readPolicy(ctx, claim)
	if err != nil {
		return rules, fmt.Errorf("read policy %s: %w", claim.Name, err)
	}
	if p == nil {
		return custody.Released(rules), nil
	}
	now := p.rules()
	if p.deleting() || p.lazy() || claim != rules.Claim {
		now.Preserve = now.Preserve || rules.Preserve
	}
	rules.Claim, rules.Preserve, rules.SuspendAll, rules.Suspend = claim, now.Preserve, now.SuspendAll, now.Suspend
	if p.deleting() {
		return custody.Released(rules), nil
	}
	return rules, nil
}
