// Package watch follows a hub's rollout policies.
package watch

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	api "atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/rollout"
)

// Kinds are those of the policies.
var Kinds = []object.Resource{
	{Group: api.GroupVersion.Group, Version: api.GroupVersion.Version, Kind: "RolloutPolicy", Plural: "rolloutpolicies"},
	{Group: api.GroupVersion.Group, Version: api.GroupVersion.Version, Kind: "ClusterRolloutPolicy", Plural: "clusterrolloutpolicies"},
}

// Watch tells of the policies as a whole, so that nobody acts on half a listing.
type Watch struct {
	mirrors map[string]*mirror.Mirror // by plural

	mu       sync.Mutex
	policies map[types.NamespacedName]*rollout.Policy
	// tell is nil until both kinds are listed.
	tell func(rollout.Policies)
}

// Start returns once it has told of all the policies, and tells of them again after each change until
// ctx ends. While the hub cannot be watched, it tells nothing, so the last policies stand.
func Start(ctx context.Context, hub mirror.Client, tasks *sync.WaitGroup, tell func(rollout.Policies)) (*Watch, error) {
	w := &Watch{mirrors: map[string]*mirror.Mirror{}, policies: map[types.NamespacedName]*rollout.Policy{}}
	for _, kind := range Kinds {
		m := &mirror.Mirror{Client: hub, Resource: kind, Changed: w.changed}
		w.mirrors[kind.Plural] = m
		tasks.Go(func() { m.Run(ctx) })
	}
	if err := mirror.AwaitSight(ctx, slices.Collect(maps.Values(w.mirrors))...); err != nil {
		return nil, fmt.Errorf("list the rollout policies: %w", err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tell = tell
	w.announce()
	return w, nil
}

// CatchUp returns once a write to a policy has been told of, so that the writer's next edit meets it.
func (w *Watch) CatchUp(plural, resourceVersion string) {
	if m := w.mirrors[plural]; m != nil {
		m.CatchUp(resourceVersion)
	}
}

// Read returns the policy that an object of either kind is.
func Read(o *object.Object) (*rollout.Policy, error) {
	var written api.RolloutPolicy
	if err := json.Unmarshal(o.JSON, &written); err != nil {
		return nil, err
	}
	return rollout.NewPolicy(o.Namespace, o.Name, &written.Spec)
}

func (w *Watch) changed(before, after *object.Object) {
	if before != nil && after != nil && before.UID == after.UID && before.Generation == after.Generation {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if after == nil {
		delete(w.policies, types.NamespacedName{Namespace: before.Namespace, Name: before.Name})
	} else if policy, err := Read(after); err == nil {
		w.policies[types.NamespacedName{Namespace: after.Namespace, Name: after.Name}] = policy
	} else {
		klog.ErrorS(err, "Cannot read a rollout policy", "policy", klog.KRef(after.Namespace, after.Name))
	}
	if w.tell != nil {
		w.announce()
	}
}

func (w *Watch) announce() {
	w.tell(rollout.NewPolicies(slices.Collect(maps.Values(w.policies))))
}
