package bundle

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/merge"
	"atoll.dev/atoll/internal/object"
)

// method returns how a manifest is applied, and takes out of tree what is an instruction and not content.
func (p *planner) method(ctx context.Context, e *entry, raw []byte, tree object.Tree) (*deliver.Method, error) {
	m := deliver.Method{
		CreateOnly: e.strategy.Type == workv1.UpdateStrategyTypeCreateOnly,
		Stays:      p.Intent.Rules.Executor != "" && p.Intent.Orphans(e.Ref),
	}
	_, m.Finished = p.completed(e)
	if e.strategy.Type == workv1.UpdateStrategyTypeServerSideApply {
		options := ptr.Deref(e.strategy.ServerSideApply, workv1.ServerSideApplyConfig{})
		selected, err := e.Ignores.Select(ctx, raw)
		if err != nil {
			return nil, err
		}
		m.Manager, m.Force = cmp.Or(options.FieldManager, workv1.DefaultFieldManager), options.Force
		m.Ignored, m.Yielded = asSent(e.Ref, selected[workv1.IgnoreFieldsConditionOnSpokePresent]), asSent(e.Ref, selected[workv1.IgnoreFieldsConditionOnSpokeChange])
	} else {
		m.UnsetLabels, m.UnsetAnnotations = takeRemovals(tree, "labels"), takeRemovals(tree, "annotations")
	}
	if reflect.ValueOf(m).IsZero() {
		return nil, nil
	}
	return &m, nil
}

// asSent follows a Secret's stringData to the data that it is sent as.
func asSent(ref object.Ref, paths []merge.Path) []merge.Path {
	for i, path := range paths {
		if ref.GroupKind() == kind.Secret && len(path) > 0 && path[0] == "stringData" {
			paths[i] = slices.Concat(merge.Path{"data"}, path[1:])
		}
	}
	return paths
}

// takeRemovals returns the labels or annotations that a manifest names with a trailing dash.
func takeRemovals(tree object.Tree, group string) (keys []string) {
	pairs := object.At[object.Tree](tree, "metadata", group)
	for _, spelled := range slices.Sorted(maps.Keys(pairs)) {
		if key, removes := strings.CutSuffix(spelled, "-"); removes {
			object.Remove(pairs, nil, spelled, key)
			if !strings.HasPrefix(key, atoll.Group+"/") {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// adopts reports whether a manifest may take over an object that is not the hub's.
// Its own annotation overrules the work's, and either overrules force.
func adopts(work map[string]string, manifest object.Tree, strategy workv1.UpdateStrategy) bool {
	switch cmp.Or(resolution(manifest), work[policy.ConflictResolutionAnnotation]) {
	case "overwrite":
		return true
	case "abort":
		return false
	}
	return forces(strategy)
}

func resolution(manifest object.Tree) string {
	return object.At[string](manifest, "metadata", "annotations", policy.ConflictResolutionAnnotation)
}

func forces(strategy workv1.UpdateStrategy) bool {
	return strategy.Type == workv1.UpdateStrategyTypeServerSideApply && strategy.ServerSideApply != nil && strategy.ServerSideApply.Force
}

// MayAdopt reports whether a work could take over an object, whatever kinds its cluster turns out to serve.
func MayAdopt(annotations map[string]string, spec *workv1.ManifestWorkSpec) bool {
	var boldest workv1.UpdateStrategy
	for _, config := range spec.ManifestConfigs {
		if config.UpdateStrategy != nil && forces(*config.UpdateStrategy) {
			boldest = *config.UpdateStrategy
		}
	}
	// Validation refuses a work whose manifests do not decode.
	trees, _ := decodeManifests(spec)
	return slices.ContainsFunc(trees, func(tree object.Tree) bool { return adopts(annotations, tree, boldest) })
}
