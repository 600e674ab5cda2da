package federated

import (
	"encoding/json"
	"slices"

	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
	"atoll.dev/atoll/internal/schedule"
)

// savedOverrides are those of a held revision, without any replica count. Their JSON is part of the data folder's format.
type savedOverrides struct {
	Target object.Ref `json:"target"`
	// Template has its identity.
	Template json.RawMessage        `json:"template"`
	Patches  map[string][]api.Patch `json:"patches"`
}

func (t tailoring) Save() ([]byte, error) {
	saved := savedOverrides{Target: t.target, Patches: map[string][]api.Patch{}}
	for cluster, patches := range t.patches {
		if patches = slices.DeleteFunc(slices.Clone(patches), func(p api.Patch) bool { _, scales := countIn(p); return scales }); len(patches) > 0 {
			saved.Patches[cluster] = patches
		}
	}
	if len(saved.Patches) == 0 || t.manifest == nil {
		return nil, nil
	}
	template, err := t.identified()
	if err != nil {
		return nil, err
	}
	if object.At[any](template, "spec", "replicas") != nil {
		object.Set(template, int64(1), "spec", "replicas")
	}
	if saved.Template, err = object.Encode(template); err != nil {
		return nil, err
	}
	return json.Marshal(saved)
}

func (t tailoring) Restore(data []byte) (override.Overrides, error) {
	earlier := restored{tailoring: t}
	if data == nil {
		return earlier, nil
	}
	err := json.Unmarshal(data, &earlier.saved)
	return earlier, err
}

// restored has an earlier revision's patches, and the present one's replica counts.
type restored struct {
	tailoring
	saved savedOverrides
}

func (r restored) Variant(c *schedule.Cluster) string {
	if _, counted := r.counts[c.Name]; counted || len(r.saved.Patches[c.Name]) > 0 {
		return c.Name
	}
	return ""
}

func (r restored) Apply(tree object.Tree, c *schedule.Cluster, _ func() object.Tree) ([]override.Applied, error) {
	if patches := r.saved.Patches[c.Name]; len(patches) > 0 {
		replicas := object.At[any](tree, "spec", "replicas")
		tailored, err := r.patched(patches, replicas)
		if err != nil {
			return nil, err
		}
		r.replace(tree, tailored)
	}
	if n, counted := r.counts[c.Name]; counted && !r.divided {
		object.Set(tree, int64(n), "spec", "replicas")
	}
	return nil, nil
}

func (r restored) patched(patches []api.Patch, replicas any) (object.Tree, error) {
	template, err := object.Decode(r.saved.Template)
	if err != nil {
		return nil, err
	}
	if replicas != nil {
		object.Set(template, replicas, "spec", "replicas")
	}
	if template, err = patch(template, patches); err != nil {
		return nil, err
	}
	manifest, err := r.renderer.Literal(r.saved.Target, kind.Of(r.saved.Target.GroupKind()), template)
	if err != nil {
		return nil, err
	}
	return object.Decode(manifest.JSON)
}
