package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/phrase"
)

// prepare does all that can be done while KubeFed is in charge.
func (im *Importer) prepare(ctx context.Context, p *Plan) error {
	if err := hubclient.Each(ctx, p.types, func(ctx context.Context, it *item) error { return im.create(ctx, it) }); err != nil {
		return err
	}
	if err := hubclient.Each(ctx, slices.Collect(maps.Keys(p.tokens)), func(ctx context.Context, name string) error { return im.storeToken(ctx, p, name) }); err != nil {
		return err
	}
	if err := hubclient.Each(ctx, p.clusters, func(ctx context.Context, it *item) error { return im.create(ctx, it) }); err != nil {
		return err
	}
	if err := im.awaitClusters(ctx, p); err != nil {
		return err
	}
	if err := im.createNamespaces(ctx, p); err != nil {
		return err
	}
	return hubclient.Each(ctx, p.tenants(), func(ctx context.Context, it *item) error { return im.create(ctx, it, client.DryRunAll) })
}

func (im *Importer) storeToken(ctx context.Context, p *Plan, name string) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.hubNamespace, Name: name}, Data: map[string][]byte{cluster.SecretTokenKey: p.tokens[name]}}
	if err := im.hub.Create(ctx, secret); err != nil {
		return fmt.Errorf("store the Secret %s on the hub: %w", name, err)
	}
	return nil
}

// tenants returns the items that are not the administrator's.
func (p *Plan) tenants() []*item {
	return slices.Concat(p.namespaces, p.objects, p.preferences)
}

// create gives the hub an item's copy, if it is new.
func (im *Importer) create(ctx context.Context, it *item, options ...client.CreateOption) error {
	if !it.isNew() {
		return nil
	}
	written := it.copy.DeepCopy()
	if it.adopt {
		requestAdoption(written)
	}
	// Strict, so that a field which the hub does not know is refused and not dropped.
	if err := im.hub.Create(ctx, written, append(options, client.FieldValidation(metav1.FieldValidationStrict))...); err != nil {
		return fmt.Errorf("the hub does not take %s: %w", it, err)
	}
	return nil
}

// createNamespaces keeps each one from going to every member, as it would until its FederatedNamespace came.
func (im *Importer) createNamespaces(ctx context.Context, p *Plan) error {
	names := sets.New[string]()
	for _, it := range p.tenants() {
		if it.isNew() && it.copy.GetNamespace() != "" {
			names.Insert(it.copy.GetNamespace())
		}
	}
	return hubclient.Each(ctx, sets.List(names), func(ctx context.Context, name string) error {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{policy.SkipAutoPropagationLabel: "true"}}}
		if err := im.hub.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("create namespace %s on the hub: %w", name, err)
		}
		return nil
	})
}

// awaitClusters makes sure that the hub reaches every member but those that KubeFed has lost too.
func (im *Importer) awaitClusters(ctx context.Context, p *Plan) error {
	awaited := map[string]string{}
	for _, it := range p.clusters {
		onHost, err := decode[core.KubeFedCluster](it.source)
		if err != nil {
			return fmt.Errorf("%s: %w", it, err)
		}
		if !it.imported && onHost.Status.Ready().Status != metav1.ConditionFalse {
			awaited[onHost.Name] = "it has not answered yet"
		}
	}
	err := hubclient.PollFor(ctx, im.Timeout, func() (bool, error) {
		var members cluster.ClusterList
		err := im.hub.List(ctx, &members)
		for _, member := range members.Items {
			switch ready := meta.FindStatusCondition(member.Status.Conditions, cluster.ConditionReady); {
			case ready == nil || awaited[member.Name] == "":
			case ready.Status == metav1.ConditionTrue:
				delete(awaited, member.Name)
			case ready.Message != "":
				awaited[member.Name] = ready.Message
			}
		}
		return len(awaited) == 0, err
	})
	if names := slices.Sorted(maps.Keys(awaited)); err == nil && len(names) > 0 {
		return fmt.Errorf("the hub cannot use %s (%s: %s)", phrase.List(names), names[0], awaited[names[0]])
	}
	return err
}
