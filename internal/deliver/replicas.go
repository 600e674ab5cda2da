package deliver

import (
	"context"
	"errors"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/object"
)

var autoscalers = object.Resource{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler", Plural: "horizontalpodautoscalers"}

// retain copies into want what belongs to the member. An autoscaler's ownership of the replicas
// outlives it, so a count that was changed on the hub is sent after all if none is left.
func (a *attempt) retain(ctx context.Context, want, live object.Tree) error {
	if a.how.Manager == "" {
		// Finalizers are sent at creation, and from then on are their controllers'.
		object.Remove(want, []string{"metadata"}, "finalizers")
		if held := object.At[[]any](live, "metadata", "finalizers"); held != nil {
			object.Set(want, held, "metadata", "finalizers")
		}
	}
	if replicas := object.At[any](live, "spec", "replicas"); replicas != nil && a.how.KeepReplicas {
		object.Set(want, replicas, "spec", "replicas")
	}
	asked, counted := object.At[any](want, "spec", "replicas").(int64)
	if err := a.Rules.Retain(want, live); err != nil {
		return refused{Other, err.Error()}
	}
	if !counted {
		asked = -1
	}
	retained := counted && object.At[int64](want, "spec", "replicas") != asked &&
		object.At[string](want, "metadata", "labels", policy.RetainReplicasLabel) != "true"
	a.contested = retained && a.replicas != nil && *a.replicas != asked
	if a.contested && !a.autoscaled(ctx, live) {
		object.Set(want, asked, "spec", "replicas")
		return nil
	}
	if !a.contested {
		a.replicas = &asked
	}
	return nil
}

// autoscaled reports whether an autoscaler has, or may have, taken over the copy's replicas.
func (a *attempt) autoscaled(ctx context.Context, live object.Tree) bool {
	scaled := false
	for _, owner := range object.Owners(live) {
		scaled = scaled || owner.Subresource == "scale"
	}
	if !scaled {
		// Something else, such as a script, retained them.
		return true
	}
	_, err := a.client.List(ctx, autoscalers, a.Namespace, "", func(item *object.Object) error {
		tree, err := object.Decode(item.JSON)
		if target := object.At[object.Tree](tree, "spec", "scaleTargetRef"); target["kind"] == a.Kind && target["name"] == a.Name {
			return errors.New("found")
		}
		return err
	})
	return err != nil
}
