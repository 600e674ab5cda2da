package policy

import (
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/custody"
)

var (
	namespacedPolicies = policyResource("PropagationPolicy", "propagationpolicies")
	clusterPolicies    = policyResource("ClusterPropagationPolicy", "clusterpropagationpolicies")
	overridePolicies   = policyResource("OverridePolicy", "overridepolicies")
	clusterOverrides   = policyResource("ClusterOverridePolicy", "clusteroverridepolicies")
)

func policyResource(kind, plural string) object.Resource {
	return object.Resource{Group: api.GroupVersion.Group, Version: api.GroupVersion.Version, Kind: kind, Plural: plural}
}

func policyRef(namespace, name string) object.Ref {
	if namespace == "" {
		return object.Ref{Resource: clusterPolicies, Name: name}
	}
	return object.Ref{Resource: namespacedPolicies, Namespace: namespace, Name: name}
}

func policyID(o *object.Object) string {
	if o.Namespace == "" {
		return o.Labels[api.ClusterIDLabel]
	}
	return o.Labels[api.IDLabel]
}

func decodePolicy(o *object.Object) (*policy, error) {
	spec, err := custody.Spec[api.PropagationSpec](o)
	if err != nil {
		return nil, err
	}
	return newPolicy(binding.Claim{Namespace: o.Namespace, Name: o.Name, ID: policyID(o)}, spec, deletedAt(o)), nil
}

// deletedAt is zero for an object that is not being deleted.
func deletedAt(o *object.Object) time.Time {
	at, _ := time.Parse(time.RFC3339, o.DeletionTimestamp)
	return at
}

// listeners returns who hears of each kind of policy.
func (s *Source) listeners() map[object.Resource]func(before, after *object.Object) {
	return map[object.Resource]func(before, after *object.Object){
		namespacedPolicies: s.policyChanged, clusterPolicies: s.policyChanged,
		overridePolicies: s.overrides.changed, clusterOverrides: s.overrides.changed,
		customizations: s.interpreters.customizationChanged,
	}
}

// watchPolicies returns once all are listed, and follows them until ctx ends.
func (s *Source) watchPolicies(ctx context.Context) error {
	s.policies = map[string]*mirror.Mirror{}
	for resource, changed := range s.listeners() {
		m := &mirror.Mirror{Client: s.hub, Resource: resource, Changed: changed}
		s.policies[resource.Plural] = m
		s.running.Go(func() { m.Run(ctx) })
	}
	return mirror.AwaitSight(ctx, slices.Collect(maps.Values(s.policies))...)
}

// CatchUp returns once the source has seen a write to a policy or a customization. Called
// before the write is answered, it makes sure that the writer's next template meets it.
func (s *Source) CatchUp(plural, resourceVersion string) {
	if m := s.policies[plural]; m != nil {
		m.CatchUp(resourceVersion)
	}
}

// policyChanged wakes the templates that a policy holds, and those that it may now match.
func (s *Source) policyChanged(before, after *object.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var terms []term
	if before != nil {
		s.matcher.remove(policyID(before))
		terms = append(terms, claimTerm(policyID(before)))
	}
	if after != nil {
		p, err := decodePolicy(after)
		if err != nil {
			klog.ErrorS(err, "Cannot read a policy", "policy", klog.KRef(after.Namespace, after.Name))
			return
		}
		s.matcher.add(p)
		for _, selector := range p.selectors {
			terms = append(terms, s.templates.narrowest(selector.terms)...)
		}
		s.queueRetirement(p)
	}
	s.wakeUnder(terms...)
}

// readPolicy reads a claim's policy from the store, past every cache. It returns nil if that is gone.
func (s *Source) readPolicy(ctx context.Context, claim binding.Claim) (*policy, error) {
	if claim.Name == "" {
		return nil, nil
	}
	stored, err := s.hub.Get(ctx, policyRef(claim.Namespace, claim.Name))
	if apierrors.IsNotFound(err) || err == nil && policyID(stored) != claim.ID {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return decodePolicy(stored)
}
