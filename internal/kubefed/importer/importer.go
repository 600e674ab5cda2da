// Package importer moves a KubeFed control plane to a hub, leaving the members' objects running.
//
// The order of the steps is what makes that safe:
//
//  1. The hub gets the types and the clusters, and tries each federated object as a dry run.
//     KubeFed is still in charge, so a failure here changes nothing for the members.
//  2. KubeFed's type configs are disabled. A KubeFed that still propagated would take each object back.
//  3. Each federated object is copied with a request to adopt. On the host it loses KubeFed's finalizer
//     and is marked to be orphaned, so that deleting it there neither hangs nor reaches a member.
//  4. Once the hub has an object's copies, the request is withdrawn.
//  5. Preferences come last, so that their first division starts from the replicas that run.
//
// Each step finds what an earlier run did, and nothing that the hub has is overwritten.
package importer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/kubefed"
	"atoll.dev/atoll/internal/object"
)

const fieldManager = "atoll-cli"

// Options say what to import, and where to.
type Options struct {
	Host, Hub *rest.Config
	// HostNamespace is the one that KubeFed runs in.
	HostNamespace string
	// Timeout bounds each wait for the hub.
	Timeout time.Duration
	// Say is told of progress.
	Say func(format string, args ...any)
}

// Importer carries out one import.
type Importer struct {
	Options
	host, hub client.Client
}

// New returns an Importer, which has not called either server yet.
func New(options Options) (*Importer, error) {
	host, err := kubefed.NewClient(options.Host, fieldManager)
	if err != nil {
		return nil, err
	}
	hub, err := kubefed.NewClient(options.Hub, fieldManager)
	return &Importer{Options: options, host: host, hub: hub}, err
}

// Run carries out a plan that has no obstacles.
func (im *Importer) Run(ctx context.Context, plan *Plan) error {
	if err := im.prepare(ctx, plan); err != nil {
		return fmt.Errorf("%w; KubeFed has not been touched by this run", err)
	}
	if err := im.handOver(ctx, plan); err != nil {
		return fmt.Errorf("%w; the members' objects keep running, and running this again goes on from here", err)
	}
	return nil
}

func (im *Importer) handOver(ctx context.Context, plan *Plan) error {
	if err := im.unmark(ctx, plan); err != nil {
		return err
	}
	if err := im.pause(ctx, plan); err != nil {
		return err
	}
	// Until now, KubeFed may have delivered edits that the plan does not have.
	plan, err := im.Plan(ctx)
	if err != nil {
		return err
	}
	if len(plan.Obstacles) > 0 {
		return fmt.Errorf("the host has changed meanwhile: %s", plan.Obstacles[0])
	}
	if err := im.createNamespaces(ctx, plan); err != nil {
		return err
	}
	for _, items := range [][]*item{plan.clusters, plan.namespaces, plan.objects} {
		if err := hubclient.Each(ctx, items, func(ctx context.Context, it *item) error { return im.move(ctx, plan, it) }); err != nil {
			return err
		}
	}
	unsettled, err := im.awaitAdoption(ctx, slices.Concat(plan.namespaces, plan.objects))
	if err != nil {
		return err
	}
	preferences := withoutThoseFor(unsettled, plan.preferences)
	if err := hubclient.Each(ctx, preferences, func(ctx context.Context, it *item) error { return im.move(ctx, plan, it) }); err != nil {
		return err
	}
	return im.reportUnsettled(unsettled)
}

// withoutThoseFor returns the preferences that target none of the workloads.
func withoutThoseFor(workloads, preferences []*item) []*item {
	key := func(kind string, it *item) object.Key {
		return object.Key{Kind: kind, Namespace: it.copy.GetNamespace(), Name: it.copy.GetName()}
	}
	targets := sets.New[object.Key]()
	for _, it := range workloads {
		targets.Insert(key(it.copy.GetKind(), it))
	}
	return slices.DeleteFunc(slices.Clone(preferences), func(it *item) bool {
		return targets.Has(key(object.At[string](it.copy.Object, "spec", "targetKind"), it))
	})
}
