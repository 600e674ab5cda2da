package importer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/internal/hubclient"
)

// pausePatience is far longer than a KubeFed that runs needs to answer.
const pausePatience = 30 * time.Second

// pause stops KubeFed from propagating, in a way that outlasts its restarts.
func (im *Importer) pause(ctx context.Context, p *Plan) error {
	err := hubclient.Each(ctx, p.types, func(ctx context.Context, it *item) error { return im.mark(ctx, p, it, disable) })
	if err != nil {
		return err
	}
	var configs core.FederatedTypeConfigList
	running := func(config core.FederatedTypeConfig) bool { return config.Status.PropagationController == core.Running }
	err = hubclient.PollFor(ctx, pausePatience, func() (bool, error) {
		configs = core.FederatedTypeConfigList{}
		err := im.host.List(ctx, &configs, client.InNamespace(im.HostNamespace))
		return !slices.ContainsFunc(configs.Items, running), err
	})
	if err != nil {
		return fmt.Errorf("wait for KubeFed to stop propagating: %w", err)
	}
	if slices.ContainsFunc(configs.Items, running) {
		im.Say("KubeFed has not answered in %s, so it is taken not to be running.", pausePatience)
	} else {
		im.Say("KubeFed has stopped propagating.")
	}
	return hubclient.Each(ctx, configs.Items, im.acknowledge)
}

// acknowledge answers for a KubeFed that is not running. On its return it would start to
// propagate a type whose generation it has not observed, even a disabled one.
func (im *Importer) acknowledge(ctx context.Context, config core.FederatedTypeConfig) error {
	if config.Status.ObservedGeneration == config.Generation && config.Status.PropagationController == core.NotRunning {
		return nil
	}
	patch := client.MergeFrom(config.DeepCopy())
	config.Status.ObservedGeneration, config.Status.PropagationController = config.Generation, core.NotRunning
	if err := im.host.Status().Patch(ctx, &config, patch); err != nil {
		return fmt.Errorf("record on the host that %s is disabled: %w", config.Name, err)
	}
	return nil
}
