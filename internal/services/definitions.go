package services

import (
	"context"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"sigs.k8s.io/mcs-api/config/crd"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/merge"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/render"
)

var definitions = object.Resource{Group: kind.CRD.Group, Version: "v1", Kind: kind.CRD.Kind, Plural: "customresourcedefinitions"}

// define creates the API's definitions where a server lacks them, and upgrades those that this hub
// made. It changes no other, and removes none.
func (a *API) define(ctx context.Context, server mirror.Client) error {
	for _, manifest := range a.definitions {
		if err := a.defineOne(ctx, server, manifest); err != nil {
			return fmt.Errorf("define %s: %w", manifest.Name, err)
		}
	}
	return nil
}

func (a *API) defineOne(ctx context.Context, server mirror.Client, manifest *render.Manifest) error {
	live, err := server.Get(ctx, manifest.Ref)
	if apierrors.IsNotFound(err) {
		if _, err = server.Create(ctx, manifest.Ref, manifest.JSON); apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	}
	if err != nil || live.Labels[atoll.HubLabel] != a.renderer.Mark() {
		return err
	}
	ours, err := object.Parse(manifest.JSON)
	if err != nil || !older(live.Labels, ours.Labels) {
		return err
	}
	before, err := object.Decode(live.JSON)
	if err != nil {
		return err
	}
	want, err := object.Decode(manifest.JSON)
	if err != nil {
		return err
	}
	_, err = server.Patch(ctx, manifest.Ref, "", types.JSONPatchType, merge.Patch(before, merge.Merge(before, want, merge.Update).Tree))
	return err
}

// keepDefined brings back the hub's own definitions when they are deleted, as along with a user's copy of them.
func (s *Set) keepDefined(ctx context.Context) {
	q := queue.New()
	watch := &mirror.Mirror{
		Client: s.options.Hub, Resource: definitions, Selector: atoll.DerivedLabel,
		Sight: func(error) { q.Add(queue.Fresh, object.Key{}) }, // One may have gone unseen.
		Changed: func(_, after *object.Object) {
			if after == nil {
				q.Add(queue.Fresh, object.Key{})
			}
		},
	}
	s.running.Go(func() { watch.Run(ctx) })
	q.Run(ctx, 1, func(ctx context.Context, _ object.Key) time.Duration {
		if err := s.define(ctx, s.options.Hub); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot restore a definition of the cluster set")
			return time.Minute
		}
		return 0
	})
}

// awaitEstablished gives a server the moment that it takes to serve a new definition.
// One that a user has spoilt must not keep the hub from starting, so there is no failure.
func (a *API) awaitEstablished(ctx context.Context, server mirror.Client) {
	for _, manifest := range a.definitions {
		_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, 5*time.Second, true, func(ctx context.Context) (bool, error) {
			live, err := server.Get(ctx, manifest.Ref)
			return err == nil && manifest.Rules.Observe(live).Healthy, err
		})
	}
}

// older compares the labels of two definitions. One that does not tell its release is not known to be older.
func older(a, b map[string]string) bool {
	release, err := version.ParseSemantic(a[crd.ReleaseVersionLabel])
	if err != nil {
		return false
	}
	if order, _ := release.Compare(b[crd.ReleaseVersionLabel]); order != 0 {
		return order < 0
	}
	revision := func(labels map[string]string) int {
		n, _ := strconv.Atoi(labels[crd.CustomResourceDefinitionSchemaRevisionLabel])
		return n
	}
	return revision(a) < revision(b)
}

// renderDefinitions returns the definitions that the API's module holds.
func renderDefinitions(renderer render.Renderer) (manifests []*render.Manifest, _ error) {
	for _, text := range [][]byte{crd.ServiceImportCRD, crd.ServiceExportCRD} {
		var tree object.Tree
		if err := yaml.Unmarshal(text, &tree); err != nil {
			return nil, fmt.Errorf("read a definition: %w", err)
		}
		object.Set(tree, object.At[string](tree, "spec", "names", "plural"), "metadata", "labels", atoll.DerivedLabel)
		manifest, err := renderer.Literal(object.Ref{Resource: definitions, Name: object.At[string](tree, "metadata", "name")}, kind.Of(kind.CRD), tree)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, manifest)
	}
	return manifests, nil
}
