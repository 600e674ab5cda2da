package hub

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"k8s.io/client-go/discovery"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/internal/controlplane"
	"atoll.dev/atoll/internal/kubefed"
)

// kubeFedPlane serves the federated kinds, and joins the members that KubeFedClusters name.
type kubeFedPlane struct {
	// namespace holds the type configs and KubeFedClusters that count.
	namespace string
	confined  bool
	// types is nil until the feature starts.
	types atomic.Pointer[kubefed.Types]
}

func newKubeFedPlane(options Options) *kubeFedPlane {
	return &kubeFedPlane{namespace: cmp.Or(options.KubeFedNamespace, core.DefaultNamespace), confined: options.KubeFedNamespace != ""}
}

func (k *kubeFedPlane) feature() feature { return feature{start: k.start, lead: k.lead} }

func (k *kubeFedPlane) start(ctx context.Context, hub *runningHub) error {
	client, err := kubefed.NewClient(hub.config, atoll.FieldManager)
	if err != nil {
		return err
	}
	types := &kubefed.Types{Client: client, Namespace: k.namespace}
	if types.Discovery, err = discovery.NewDiscoveryClientForConfig(hub.config); err != nil {
		return err
	}
	k.types.Store(types)
	if err := controlplane.Persist(ctx, func() error { return kubefed.Reserve(ctx, client, k.namespace, k.confined) }); err != nil {
		return err
	}
	if err := controlplane.Persist(ctx, func() error { return types.Start(ctx) }); err != nil {
		return fmt.Errorf("serve the federated kinds: %w", err)
	}
	return nil
}

func (k *kubeFedPlane) lead(ctx context.Context, term *term) error {
	clusters := &kubefed.Clusters{Client: k.types.Load().Client, Namespace: k.namespace}
	term.control(ctx, func() error { return clusters.Run(ctx, term.hub.config) })
	return nil
}
