package importer

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/phrase"
)

func requestAdoption(obj *unstructured.Unstructured) {
	annotate(obj, policy.ConflictResolutionAnnotation, "overwrite")
}

// withdrawAdoption keeps the hub from taking over the next stranger of that name unasked.
func withdrawAdoption(obj *unstructured.Unstructured) {
	annotate(obj, policy.ConflictResolutionAnnotation, "")
}

func asksToAdopt(obj *unstructured.Unstructured) bool {
	return obj != nil && obj.GetAnnotations()[policy.ConflictResolutionAnnotation] == "overwrite"
}

// move puts an item on the hub, and only then marks it on the host.
func (im *Importer) move(ctx context.Context, p *Plan, it *item) error {
	if err := im.create(ctx, it); err != nil {
		return err
	}
	if it.adopt && !it.imported && it.stored != nil && !asksToAdopt(it.stored) {
		if err := im.edit(ctx, it, requestAdoption); err != nil {
			return err
		}
	}
	if it.copy.GroupVersionKind().Group == federated.GroupVersion.Group {
		return im.mark(ctx, p, it, disarm)
	}
	return im.mark(ctx, p, it)
}

func (im *Importer) edit(ctx context.Context, it *item, change func(*unstructured.Unstructured)) error {
	edited := it.stored.DeepCopy()
	change(edited)
	if err := im.hub.Patch(ctx, edited, client.MergeFrom(it.stored)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("update %s on the hub: %w", it, err)
	}
	return nil
}

// awaitAdoption withdraws each request once it is met, and returns the items whose requests still stand.
func (im *Importer) awaitAdoption(ctx context.Context, items []*item) (unsettled []*item, err error) {
	unsettled = slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !it.adopt || it.imported && !asksToAdopt(it.stored) })
	if len(unsettled) > 0 {
		im.Say("Waiting for the hub to take over the copies of %d federated objects.", len(unsettled))
	}
	err = hubclient.PollFor(ctx, im.Timeout, func() (bool, error) {
		if err := im.refresh(ctx, unsettled); err != nil {
			return false, err
		}
		var settled []*item
		unsettled = slices.DeleteFunc(unsettled, func(it *item) bool {
			if it.stored != nil && it.settled() {
				settled = append(settled, it)
				return true
			}
			return it.stored == nil
		})
		return len(unsettled) == 0, hubclient.Each(ctx, settled, func(ctx context.Context, it *item) error { return im.edit(ctx, it, withdrawAdoption) })
	})
	return unsettled, err
}

// refresh reads the hub's objects again, with one list for each kind.
func (im *Importer) refresh(ctx context.Context, items []*item) (err error) {
	kinds := map[schema.GroupVersionKind]map[client.ObjectKey]*unstructured.Unstructured{}
	for _, it := range items {
		kind := it.copy.GroupVersionKind()
		if kinds[kind] == nil {
			if kinds[kind], err = index(ctx, im.hub, kind, ""); err != nil {
				return fmt.Errorf("list the hub's %s objects: %w", kind.Kind, err)
			}
		}
		it.stored = kinds[kind][client.ObjectKeyFromObject(it.copy)]
	}
	return nil
}

// settled reports whether the hub has every copy that KubeFed had. It need not succeed where KubeFed failed.
func (it *item) settled() bool {
	onHost, hostErr := decode[federated.Object](it.source)
	onHub, hubErr := decode[federated.Object](it.stored)
	switch {
	case hostErr != nil || hubErr != nil || onHub.Status.ObservedGeneration != onHub.Generation:
		return false
	case slices.ContainsFunc(onHub.Status.Clusters, func(c federated.ClusterStatus) bool { return c.Message == federated.Borrowed }):
		// This status is from before the request, which raises no generation.
		return false
	case propagation(onHub).Status == metav1.ConditionTrue:
		return true
	}
	return propagation(onHost).Status != "" && keepsUp(onHub, onHost)
}

// keepsUp reports whether the hub has written wherever KubeFed had, and sees nothing left to take over.
func keepsUp(onHub, onHost *federated.Object) bool {
	written := clustersWith(onHub, "")
	return len(clustersWith(onHub, federated.CodeExists, federated.CodeNotReady, federated.CodePending)) == 0 &&
		!slices.ContainsFunc(clustersWith(onHost, ""), func(name string) bool { return !slices.Contains(written, name) })
}

func propagation(obj *federated.Object) federated.Condition {
	for _, condition := range obj.Status.Conditions {
		if condition.Type == federated.ConditionPropagation {
			return condition
		}
	}
	return federated.Condition{}
}

func (im *Importer) reportUnsettled(items []*item) error {
	if len(items) == 0 {
		return nil
	}
	for _, it := range items {
		why := "the hub has not looked at it yet"
		if onHub, err := decode[federated.Object](it.stored); err == nil && propagation(onHub).Message != "" {
			why = phrase.Quote(propagation(onHub).Message)
		}
		im.Say("%s: %s", it, why)
	}
	return fmt.Errorf("the hub is still trying to take over %d federated objects, for the reasons above", len(items))
}
