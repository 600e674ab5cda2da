package federated

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
	"atoll.dev/atoll/internal/schedule"
)

// indexOverrides returns each cluster's patches, and the replicas that they set. Admission has checked them.
func indexOverrides(overrides []api.Override) (patches map[string][]api.Patch, counts map[string]int32) {
	patches, counts = map[string][]api.Patch{}, map[string]int32{}
	for _, entry := range overrides {
		patches[entry.ClusterName] = entry.ClusterOverrides
		for _, p := range entry.ClusterOverrides {
			if n, scales := countIn(p); scales {
				counts[entry.ClusterName] = n
			}
		}
	}
	return patches, counts
}

// countIn returns the replicas that a patch sets, if it does.
func countIn(p api.Patch) (n int32, scales bool) {
	scales = p.Path == "/spec/replicas" && json.Unmarshal(p.Value, &n) == nil
	return max(n, 0), scales
}

// tailoring implements override.Overrides.
type tailoring struct {
	*content
	// divided says that the replicas are a share, which no override may change.
	divided bool
}

func (t tailoring) Variant(c *schedule.Cluster) string {
	if len(t.patches[c.Name]) == 0 {
		return ""
	}
	return c.Name
}

// Apply starts again from the template, since paths are about that, and rendering drops what is empty.
func (t tailoring) Apply(tree object.Tree, c *schedule.Cluster, _ func() object.Tree) ([]override.Applied, error) {
	tailored, err := t.tailor(t.patches[c.Name])
	if err != nil {
		return nil, fmt.Errorf("cannot apply its overrides: %w", err)
	}
	t.replace(tree, tailored)
	return nil, nil
}

// replace puts a tailored object in place of tree. A share of the replicas stays.
func (t tailoring) replace(tree, tailored object.Tree) {
	if t.divided {
		object.Set(tailored, object.At[any](tree, "spec", "replicas"), "spec", "replicas")
	}
	clear(tree)
	maps.Copy(tree, tailored)
}

func (c *content) identified() (object.Tree, error) {
	template, err := c.template()
	if err != nil {
		return nil, err
	}
	return template, c.identify(template)
}

func (c *content) tailor(patches []api.Patch) (object.Tree, error) {
	template, err := c.identified()
	if err != nil {
		return nil, err
	}
	patched, err := patch(template, patches)
	if err != nil {
		return nil, err
	}
	manifest, err := c.literal(patched)
	if err != nil {
		return nil, err
	}
	return object.Decode(manifest.JSON)
}

// patch returns a changed copy of tree. Its errors name paths, and never values.
// This version of the library, like KubeFed, lets a replace add a key to a map.
func patch(tree object.Tree, patches []api.Patch) (object.Tree, error) {
	steps := make(jsonpatch.Patch, len(patches))
	for i, p := range patches {
		steps[i] = jsonpatch.Operation{"op": quoted(cmp.Or(p.Op, api.Replace)), "path": quoted(p.Path), "value": nil}
		if len(p.Value) > 0 && string(p.Value) != "null" {
			steps[i]["value"] = &p.Value
		}
	}
	data, err := object.Encode(tree)
	if err != nil {
		return nil, err
	}
	if data, err = steps.Apply(data); err != nil {
		return nil, err
	}
	patched, err := object.Decode(data)
	if err != nil {
		return nil, errors.New("a value holds a number that is out of range")
	}
	return patched, nil
}

func quoted(text string) *json.RawMessage {
	data, _ := json.Marshal(text)
	return new(json.RawMessage(data))
}
