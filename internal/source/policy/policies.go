package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

var (
	namespacedPolicies = object.Resource{
		Group: api.GroupVersion.Group, Version: api.GroupVersion.Version, Kind: "PropagationPolicy", Plural: "propagationpolicies",
	}
	clusterPolicies = object.Resource{
		Group: api.GroupVersion.Group, Version: api.GroupVersion.Version, Kind: "ClusterPropagationPolicy", Plural: "clusterpropagationpolicies",
	}
)

const (
	// catchUpLimit bounds how long the answer to a policy's write waits for the watch.
	catchUpLimit = 2 * time.Second
	retirePoll   = 100 * time.Millisecond
	// linger is how long a deleted policy that preserves copies keeps its templates from other policies.
	linger = 15 * time.Second
)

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
	var decoded struct {
		Metadata struct {
			Deleted time.Time `json:"deletionTimestamp"`
		} `json:"metadata"`
		Spec api.PropagationSpec `json:"spec"`
	}
	if err := json.Unmarshal(o.JSON, &decoded); err != nil {
		return nil, err
	}
	return newPolicy(binding.Claim{Namespace: o.Namespace, Name: o.Name, ID: policyID(o)}, &decoded.Spec, decoded.Metadata.Deleted), nil
}

func (s *Source) watchPolicies(ctx context.Context) error {
	s.policies = map[string]*mirror.Mirror{}
	for _, resource := range []object.Resource{namespacedPolicies, clusterPolicies} {
		m := &mirror.Mirror{Client: s.hub, Resource: resource, Changed: s.policyChanged, Sight: func(error) {}}
		s.policies[resource.Plural] = m
		s.running.Go(func() { m.Run(ctx) })
	}
	return s.listed(ctx, slices.Collect(maps.Values(s.policies))...)
}

// listed returns once the mirrors can see the hub.
func (s *Source) listed(ctx context.Context, mirrors ...*mirror.Mirror) error {
	return wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(mirrors, func(m *mirror.Mirror) bool { return m.Err() != nil }), nil
	})
}

// CatchUp returns once the source has seen a write to a policy or a customization. Called
// before the write is answered, it makes sure that the writer's next template meets it.
func (s *Source) CatchUp(plural, resourceVersion string) {
	m := cmp.Or(s.policies[plural], s.overrides.mirrors()[plural], s.interpreters.mirrors()[plural])
	_ = wait.PollUntilContextTimeout(context.Background(), time.Millisecond, catchUpLimit, true, func(context.Context) (bool, error) {
		return m == nil || m.Reached(resourceVersion), nil
	})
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
	s.options.Wake(queue.Backlog, slices.Collect(s.templates.find(terms...))...)
}

func (s *Source) queueRetirement(p *policy) {
	if retirements := s.retirements.Load(); retirements != nil && p.deleting() {
		retirements.Add(queue.Routine, policyRef(p.Namespace, p.Name).Key())
	}
}

// retire lets a deleted policy go once no template bears its claim. Until then its last
// word on preserving copies can still be read.
func (s *Source) retire(ctx context.Context, key object.Key) time.Duration {
	ref := policyRef(key.Namespace, key.Name)
	stored, err := s.policies[ref.Plural].Get(key.Namespace, key.Name)
	if err == nil && (stored == nil || !stored.Deleting()) {
		return 0
	}
	if err != nil {
		return retirePoll
	}
	if id := policyID(stored); s.mayHaveClaims(id) {
		if deleted, _ := time.Parse(time.RFC3339, stored.DeletionTimestamp); time.Since(deleted) < linger {
			return retirePoll
		}
		s.mu.RLock()
		defer s.mu.RUnlock()
		s.options.Wake(queue.Backlog, slices.Collect(s.templates.find(claimTerm(id)))...)
		return time.Second
	}
	finalizers := slices.DeleteFunc(slices.Clone(stored.Finalizers), func(f string) bool { return f == api.Finalizer || f == api.ClusterFinalizer })
	if len(finalizers) == len(stored.Finalizers) {
		return 0
	}
	_, err = s.hub.Patch(ctx, ref, "", types.MergePatchType, object.Tree{
		"metadata": object.Tree{"resourceVersion": stored.ResourceVersion, "finalizers": finalizers},
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return time.Second
	}
	return 0
}

func (s *Source) mayHaveClaims(id string) bool {
	for _, k := range s.servedKinds() {
		if errors.Is(k.mirror.Err(), mirror.ErrCold) {
			return true
		}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.templates.under(claimTerm(id))) > 0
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
